// The pause in a job's output over an upgrade, against a script that does no more than it must.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import type { IPodTemplateSpec } from 'kubernetes-models/v1';
import { startSandbox, type Cluster } from '../../sandbox/cluster.ts';
import { formatVerdict } from '../../sandbox/counter/checker.ts';
import { asList, counterWithLabel } from '../../sandbox/counter/manifests.ts';
import { settledVerdict } from '../../sandbox/counter/output.ts';
import { spillwayImage } from '../../sandbox/images/spillway.ts';
import { kubectl } from '../../sandbox/kubectl.ts';
import { installCrds, startOperator, type Operator } from '../../sandbox/operator.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { digest } from '../../src/schema/json.ts';
import type { KubeObject } from '../../src/schema/object.ts';
import { KubeClient } from '../../src/kube/client.ts';
import { accessFromKubeconfig } from '../../src/kube/kubeconfig.ts';
import { PODS, STATEFUL_SETS } from '../../src/kube/resources.ts';
import { routeThroughApiServer } from '../../src/kube/service-route.ts';
import { median, type Row } from '../row.ts';

type Sample = Record<'operator' | 'script', number[]>;
type StatefulSet = KubeObject & { spec: { template: Required<IPodTemplateSpec> } };

const NAMESPACE = 'default';
const UPGRADES = 3;
const PATIENCE = { timeoutMs: 300_000, intervalMs: 100 };

/** A commit is a rename, so a file's change time is when its lines became visible. */
function commitTimes(output: string, label: string): number[] {
  return readdirSync(output)
    .filter((name) => name.startsWith('part-'))
    .filter((name) => readFileSync(`${output}/${name}`, 'utf8').endsWith(`,${label}\n`))
    .map((name) => statSync(`${output}/${name}`).ctimeMs);
}

/** The workload's own pod, with no guard and no pause before it stops. */
function barePod(
  { metadata, spec: { template } }: StatefulSet,
  label: string,
  savepoint: string,
): KubeObject {
  const [main] = template.spec.containers;
  const job = [
    // The cluster's configuration demands a fixed one.
    '--job-id',
    digest(label, 32),
    '--job-classname',
    'dev.spillway.examples.Counter',
    '--',
    '--output',
    '/data/output',
    '--label',
    label,
  ];
  const args =
    main?.name === 'jobmanager'
      ? ['standalone-job', '-Dparallelism.default=2', '--fromSavepoint', savepoint, ...job]
      : main?.args;
  const pod = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { namespace: NAMESPACE, name: `${metadata.name}-${label}`, labels: template.metadata.labels },
    spec: {
      ...template.spec,
      restartPolicy: 'Never',
      containers: [
        {
          ...main,
          args,
          env: main?.env?.filter(({ name }) => !name.startsWith('SPILLWAY_')),
          lifecycle: undefined,
        },
      ],
    },
  };
  return pod;
}

/** Stops the job with a savepoint, and replaces its pods with two that start from it. */
async function upgradeByScript(client: KubeClient, workloads: StatefulSet[], label: string): Promise<void> {
  const service = { namespace: NAMESPACE, name: 'counter-jobmanager', port: 8081 };
  const flink = async <T>(path: string, body?: object): Promise<T> => {
    const request = { path, timeoutMs: 10_000, headers: { 'content-type': 'application/json' } };
    const { text } = await routeThroughApiServer(client)(service, {
      ...request,
      method: body ? 'POST' : 'GET',
      body: body && JSON.stringify(body),
    });
    return JSON.parse(text) as T;
  };
  const { items: pods } = await client.list(PODS, NAMESPACE, { labelSelector: 'cluster=counter' });
  const job = `/jobs/${(await flink<{ jobs: { id: string }[] }>('/jobs')).jobs[0]?.id}`;
  const stop = await flink<Record<string, string>>(`${job}/stop`, {
    targetDirectory: 'file:///data/savepoints',
  });
  const savepoint = await waitFor(
    'the savepoint',
    async () =>
      (await flink<{ operation?: { location?: string } }>(`${job}/savepoints/${stop['request-id']}`))
        .operation?.location,
    PATIENCE,
  );
  await Promise.all(pods.map(({ metadata }) => client.delete(PODS, metadata, 0)));
  await Promise.all(workloads.map((workload) => client.create(PODS, barePod(workload, label, savepoint))));
}

async function measure(
  { kubeconfig, sharedDirectory }: Cluster,
  client: KubeClient,
  operator: Operator,
): Promise<Sample> {
  const output = `${sharedDirectory}/${NAMESPACE}/counter-data/output`;
  const call = (args: string[], input?: string): Promise<string> =>
    kubectl(kubeconfig, args, { input, timeoutMs: 330_000 });
  const apply = (label: string): Promise<string> => {
    const [cluster, claim, jar] = counterWithLabel(label);
    claim.spec.accessModes = ['ReadWriteMany'];
    return call(['apply', '-f', '-'], asList([cluster, claim, jar]));
  };
  const untilSteady = async (label: string): Promise<void> => {
    const verdict = await settledVerdict(output, ({ byLabel }) => (byLabel[label] ?? 0) >= 500);
    if (verdict.lost + verdict.duplicated + verdict.wrongTotals > 0)
      throw new Error(`The upgrade to ${label} ended with ${formatVerdict(verdict)}`);
  };
  let version = 1;
  async function pausesOf(upgrade: (label: string) => Promise<unknown>): Promise<number[]> {
    const pauses: number[] = [];
    while (pauses.length < UPGRADES) {
      const [from, to] = [`v${version}`, `v${++version}`];
      await upgrade(to);
      await untilSteady(to);
      pauses.push((Math.min(...commitTimes(output, to)) - Math.max(...commitTimes(output, from))) / 1000);
    }
    return pauses;
  }

  await apply('v1');
  await untilSteady('v1');
  const byOperator = await pausesOf(apply);
  await operator.stop();
  const { items } = await client.list<StatefulSet>(STATEFUL_SETS, NAMESPACE, {});
  await call(['delete', 'statefulsets', '--all', '--cascade=orphan']);
  return { operator: byOperator, script: await pausesOf((label) => upgradeByScript(client, items, label)) };
}

export const upgrade: Row<Sample> = {
  name: 'Upgrade',
  async measure() {
    const sandbox = await startSandbox({ images: ['flink:1.20.0', spillwayImage.name] });
    const [cluster] = sandbox.clusters as [Cluster];
    const client = new KubeClient(await accessFromKubeconfig(cluster.kubeconfig, undefined), {
      timeoutMs: 60_000,
    });
    let operator: Operator | undefined;
    try {
      await installCrds(cluster.kubeconfig);
      return await measure(cluster, client, (operator = startOperator(cluster.kubeconfig)));
    } finally {
      await operator?.stop();
      await client.close();
      await sandbox.stop();
    }
  },
  summarize(samples) {
    const of = (side: keyof Sample): number =>
      median(
        samples.flatMap((sample) => sample[side]),
        (seconds) => seconds,
      );
    return [
      { name: 'pause in output', value: of('operator'), unit: 's' },
      { name: 'pause, by script', value: of('script'), unit: 's' },
      { name: 'over the script', value: of('operator') - of('script'), unit: 's', atMost: 3 },
    ];
  },
};
