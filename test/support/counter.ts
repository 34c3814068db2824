// The counter job on real pods in one cluster: edits of its spec, and checks that its output is exactly once.
import { expect, onTestFailed, onTestFinished } from 'vitest';
import { formatVerdict } from '../../sandbox/counter/checker.ts';
import { readExample } from '../../sandbox/counter/manifests.ts';
import { settledVerdict } from '../../sandbox/counter/output.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { killContainer } from './kill.ts';
import { openNamespace, type Namespace } from './namespace.ts';

const PATIENCE_MS = 300_000;
const [example, ...companions]: any[] = ['flink/counter.yaml', 'flink/flink-account.yaml'].flatMap(
  readExample,
);

export const COUNTER_JAR = Buffer.from(companions[1].binaryData['counter.jar'], 'base64');

export const jobOf = (resource: any) =>
  resource.status.spillway?.job ?? resource.status.job ?? resource.status.components.job;

export const counterArgs = (label: string, ...more: string[]) => [
  '--output',
  '/data/output',
  '--label',
  label,
  ...more,
];

type Mode = 'Application' | 'Detached' | 'Blocking';

export function setMode({ job }: any, mode: Mode) {
  if (mode === 'Application') return;
  Object.assign(job, {
    mode,
    jarFile: '/job/counter.jar',
    resources: { requests: { cpu: '50m' } },
    volumes: [{ name: 'job', configMap: { name: 'counter-job' } }],
    volumeMounts: [{ name: 'job', mountPath: '/job' }],
  });
}

export function setHighAvailability(spec: any) {
  spec.serviceAccountName = 'flink';
  Object.assign(spec.flinkProperties, {
    'high-availability.type': 'kubernetes',
    'high-availability.storageDir': 'file:///data/ha',
  });
}

/** Leaves the pods with no copy of the jar, so that the job can only run from the one it is given. */
export function removeJar(spec: any) {
  for (const manager of [spec.jobManager, spec.taskManager])
    manager.volumeMounts = manager.volumeMounts.filter(({ name }) => name !== 'job');
}

export function makeSession(spec: any) {
  delete spec.job;
  removeJar(spec);
  spec.flinkProperties['execution.checkpointing.savepoint-dir'] = 'file:///data/savepoints';
}

/** Leaves only the checkpoints that a test asks for. */
export function setManualCheckpoints({ flinkProperties }: any) {
  flinkProperties['execution.checkpointing.interval'] = '1 h';
  flinkProperties['execution.checkpointing.min-pause'] = '1 h';
}

export type Counter = Awaited<ReturnType<typeof startCounter>>;

/** Runs the example in a namespace of its own, which goes when the test ends. */
export async function startCounter(
  kubeconfig: string,
  edit: (spec: any, ns: Namespace, cluster: any) => unknown = () => undefined,
) {
  const ns = await openNamespace(kubeconfig);
  const apply = (items: object[]) =>
    ns.kubectl(['apply', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  const cluster = structuredClone(example);

  let evidence = '';
  onTestFailed(() => console.error(evidence));
  onTestFinished(async ({ task }) => {
    if (task.result?.state === 'fail') {
      const commands = [
        ['get', 'pods,events'],
        ['get', `${cluster.kind},flinkjobs`, '-o', 'jsonpath={.items[*].status}'],
        [
          'logs',
          '-l',
          'spillway.dev/owner-kind,component!=taskmanager',
          '--tail=40',
          '--prefix',
          '--all-containers',
          '--ignore-errors',
        ],
        ['logs', '-l', 'component=jobmanager', '--tail=40', '--previous'],
        ['logs', '-l', 'component=taskmanager', '--tail=20', '--prefix'],
      ];
      evidence = (await Promise.all(commands.map((args) => ns.kubectl(args).catch(String)))).join('\n');
    }
    // The machine has no room for two jobs, so the next test waits until these pods have gone.
    for (const kind of new Set(['FlinkJob', 'FlinkCluster', cluster.kind])) {
      for (const { metadata } of await ns.list(kind)) {
        await ns.remove(kind, metadata.name);
        await ns.patch(kind, metadata.name, { metadata: { finalizers: null } }).catch(() => undefined);
      }
    }
    await waitFor('the pods to go', async () => {
      await ns.kubectl(['delete', 'pods', '--all', '--grace-period=0', '--force']);
      const left = await Promise.all(['Pod', 'StatefulSet', 'Deployment'].map((kind) => ns.list(kind)));
      return left.flat().length === 0;
    });
    await ns.kubectl(['delete', 'namespace', ns.name, '--wait=false', '--ignore-not-found']);
    await ns.close();
  });

  await apply(companions);
  await edit(cluster.spec, ns, cluster);
  await apply([cluster]);

  const [service, podSelector] =
    cluster.kind === 'FlinkDeployment'
      ? ['counter-rest', 'app=counter']
      : ['counter-jobmanager', 'cluster=counter'];
  const rest = (path: string) => `/api/v1/namespaces/${ns.name}/services/${service}:8081/proxy${path}`;
  const flink = async (path: string) => JSON.parse(await ns.kubectl(['get', '--raw', rest(path)]));
  const activeJobs = async () =>
    (await flink('/jobs/overview')).jobs.filter(({ state }) => !/^(FINISHED|CANCELED|FAILED)$/.test(state));

  /** Judges all output, once enough of it has this label. */
  const verdictAfter = (label: string, atLeast = 100) =>
    settledVerdict({ kubeconfig, namespace: ns.name }, ({ byLabel }) => (byLabel[label] ?? 0) >= atLeast);

  async function expectExactlyOnce(label: string, atLeast?: number) {
    const verdict = await verdictAfter(label, atLeast);
    expect(formatVerdict(verdict)).toMatch(/^lost=0 duplicated=0 wrongTotals=0 /);
    return verdict;
  }

  return {
    ...ns,
    verdictAfter,
    edit: (spec: object) => ns.patch(cluster.kind, 'counter', { spec }),
    reaches: (reason: string | string[]) => ns.reaches('counter', reason, PATIENCE_MS, cluster.kind),
    reachesAs: (kind: string, name: string, reason: string) => ns.reaches(name, reason, PATIENCE_MS, kind),
    expectExactlyOnce,
    apply,
    flink,
    activeJobs,
    /** Waits until the job runs, and the output with that label is exact, and checks that no other job does. */
    async expectRunning(label: string, reason = 'JobRunning', kind: string = cluster.kind) {
      const resource = await ns.reaches('counter', reason, PATIENCE_MS, kind);
      // What was committed before a crash proves nothing about what follows it.
      await expectExactlyOnce(label, ((await verdictAfter(label, 0)).byLabel[label] ?? 0) + 100);
      expect(await activeJobs()).toMatchObject([{ jid: jobOf(resource).id, state: 'RUNNING' }]);
      return resource;
    },
    async post(path: string, body: object = {}) {
      return JSON.parse(await ns.kubectl(['create', '--raw', rest(path), '-f', '-'], JSON.stringify(body)));
    },
    /** Kills the JobManager with SIGKILL, from outside its container. */
    async killJobManager(pod?: string) {
      const pods = await ns.list('Pod', `${podSelector},component=jobmanager`);
      const { status } = pods.find(({ metadata }) => metadata.name === pod) ?? pods[0];
      const { containerID } = status.containerStatuses.find(({ name }) => !name.startsWith('spillway-'));
      await killContainer(ns, containerID, 'flink:1.20.0');
    },
    /** Waits until the job has started again since `before`. */
    restarted: (before: any) =>
      ns.until(
        before.kind,
        'counter',
        (found) => jobOf(found).startTime > jobOf(before).startTime && jobOf(found).state === 'Running',
        PATIENCE_MS,
      ),
    /** Runs a shell command where the job's volume is mounted. Output must have been read first. */
    onVolume: async (command: string) =>
      (await ns.kubectl(['exec', 'counter-data-reader', '--', 'sh', '-c', command])).trim(),
    /** Texts that change if any of the cluster's pods is replaced or restarted. */
    async podIdentities() {
      const pods = await ns.list('Pod', `${podSelector},component`);
      return pods.map(
        ({ metadata, status }) =>
          `${metadata.name} ${metadata.uid} ${status.containerStatuses?.map(({ restartCount }) => restartCount)}`,
      );
    },
  };
}
