// A live simulation of a Flink job. The cluster is one that an offline simulation has built, and the JobManager
// is a fake that injects faults.
import { beforeAll, expect, test } from 'vitest';
import { flinkCluster } from '../../test/support/manifests.ts';
import { merged } from '../../test/support/spark.ts';
import { flinkClusterAdapter } from '../apis/flinkoperator/adapter.ts';
import { flinkClusterDefinition } from '../apis/flinkoperator/definition.ts';
import { summarize } from '../contracts/preview.ts';
import { clusterPreviewer } from '../engines/flink/preview/worlds.ts';
import type { ServiceRoute } from '../kube/service-route.ts';
import { listChildChanges } from './child-changes.ts';
import { startOffline } from './offline.ts';
import { Simulator } from './simulator.ts';

const previewer = clusterPreviewer(flinkClusterDefinition, flinkClusterAdapter);

let cluster: Simulator;

beforeAll(async () => {
  const job = { mode: 'Application', className: 'a.B', savepointsDir: 's3://saved' };
  const manifest = flinkCluster('wc', { job }, { namespace: 'shop' });
  cluster = startOffline({ before: manifest, after: manifest }, previewer);
  await cluster.run();
});

async function simulate(spec: object, route: ServiceRoute) {
  const { memory, resource: before } = cluster;
  const { version } = memory;
  const after = merged(before, { metadata: { generation: 2 }, spec });
  const simulator = new Simulator(previewer, before, after, { backend: memory, route });
  const trace = await simulator.run();
  expect(memory.version).toBe(version);
  return { ...simulator.world.describe(trace), children: listChildChanges(simulator, trace) };
}

function jobManager(runningTasks: number) {
  const requests: string[] = [];
  const { id: jid } = (cluster.resource as any).status.components.job;
  const completed = { id: 7, external_path: 's3://state/chk-7', trigger_timestamp: Date.now() };
  const answers: Record<string, object> = {
    '/jobs/overview': { jobs: [{ jid, state: 'RUNNING', tasks: { total: 2, running: runningTasks } }] },
    [`/jobs/${jid}/checkpoints`]: { latest: { completed } },
    [`/jobs/${jid}/checkpoints/config`]: {
      interval: 60_000,
      externalization: { enabled: true, delete_on_cancellation: false },
    },
  };
  const route: ServiceRoute = async (_, { method, path }) => {
    requests.push(`${method} ${path}`);
    return { statusCode: 200, text: JSON.stringify(answers[path]) };
  };
  return { route, requests };
}

const UPGRADE = { job: { args: ['new'] } };

test('an upgrade sends Flink nothing but reads, each of them once', async () => {
  const { route, requests } = jobManager(2);
  const preview = await simulate(UPGRADE, route);
  expect([summarize(preview), preview.notes]).toEqual(['savepoint, then restart', []]);
  expect(preview.children).toContainEqual({ action: 'replace', kind: 'StatefulSet', name: 'wc-jobmanager' });
  expect(requests).toContain('GET /jobs/overview');
  expect(requests).toEqual([...new Set(requests)].filter((request) => request.startsWith('GET ')));
});

test("Flink's word counts over the status: a job whose tasks are down resumes from its real checkpoint", async () => {
  const { route, requests } = jobManager(1);
  const { steps } = await simulate(UPGRADE, route);
  expect(steps.map(({ detail }) => detail)).toEqual([
    expect.stringMatching(/^Wait: /),
    expect.stringMatching(/^Cancel job /),
    'Start a new job from s3://state/chk-7',
  ]);
  expect(requests.filter((request) => !request.startsWith('GET '))).toEqual([]);
});

test.each<[string, ServiceRoute]>([
  ['you may not use services/proxy', async () => ({ statusCode: 403, text: '{"kind":"Status"}' })],
  ['connection refused', () => Promise.reject(new Error('connection refused'))],
])('a Flink that cannot be asked is taken to be as status says: %s', async (cause, route) => {
  const preview = await simulate(UPGRADE, route);
  expect([summarize(preview), preview.notes]).toEqual([
    'savepoint, then restart',
    [expect.stringContaining(cause)],
  ]);
});

test('an edit that needs no restart changes no child, though the tasks are down', async () => {
  expect(await simulate({ job: { savepointHistoryLimit: 3 } }, jobManager(0).route)).toEqual({
    steps: [],
    notes: [],
    children: [],
  });
});
