import { readFileSync } from 'node:fs';
import { expect, onTestFailed, onTestFinished } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { formatVerdict } from '../../sandbox/counter/checker.ts';
import { settledVerdict } from '../../sandbox/counter/output.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { openNamespace } from './namespace.ts';

const PATIENCE_MS = 300_000;
const [example, ...companions] = parseAllDocuments(readFileSync('examples/flink/counter.yaml', 'utf8')).map(
  (document) => JSON.parse(JSON.stringify(document.toJS())),
);

export const counterArgs = (label: string, ...more: string[]) => [
  '--output',
  '/data/output',
  '--label',
  label,
  ...more,
];

/** The example's job as a submitter runs it. */
export const submitted = (mode: 'Detached' | 'Blocking') => ({
  mode,
  jarFile: '/job/counter.jar',
  resources: { requests: { cpu: '50m' } },
  volumes: [{ name: 'job', configMap: { name: 'counter-job' } }],
  volumeMounts: [{ name: 'job', mountPath: '/job' }],
});

export type Counter = Awaited<ReturnType<typeof startCounter>>;

/** Runs the example in a namespace of its own, which goes when the test ends. */
export async function startCounter(kubeconfig: string, edit: (spec: any) => void = () => undefined) {
  const ns = await openNamespace(kubeconfig);
  const cluster = structuredClone(example);
  edit(cluster.spec);
  await ns.kubectl(
    ['apply', '-f', '-'],
    JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [...companions, cluster] }),
  );

  let evidence = '';
  onTestFailed(() => console.error(evidence));
  onTestFinished(async ({ task }) => {
    if (task.result?.state === 'fail') {
      const commands = [
        ['get', 'pods,events'],
        ['logs', '-l', 'cluster=counter', '--tail=60', '--prefix'],
      ];
      evidence = (await Promise.all(commands.map((args) => ns.kubectl(args).catch(String)))).join('\n');
    }
    // The machine has no room for two jobs, so the next test waits until these pods have gone.
    await ns.kubectl(['delete', 'flinkcluster', '--all']);
    await waitFor('the pods to go', async () => {
      await ns.kubectl(['delete', 'pods', '--all', '--grace-period=1']);
      return (await ns.list('Pod')).length + (await ns.list('StatefulSet')).length === 0;
    });
    await ns.kubectl(['delete', 'namespace', ns.name, '--wait=false']);
    await ns.close();
  });

  /** Judges all output, once enough of it has this label. */
  const verdictAfter = (label: string, atLeast = 100) =>
    settledVerdict({ kubeconfig, namespace: ns.name }, ({ byLabel }) => (byLabel[label] ?? 0) >= atLeast);

  return {
    ...ns,
    verdictAfter,
    edit: (spec: object) => ns.patch('FlinkCluster', 'counter', { spec }),
    reaches: (reason: string | string[]) => ns.reaches('counter', reason, PATIENCE_MS),
    async expectExactlyOnce(label: string, atLeast?: number) {
      const verdict = await verdictAfter(label, atLeast);
      expect(formatVerdict(verdict)).toMatch(/^lost=0 duplicated=0 wrongTotals=0 /);
      return verdict;
    },
    async flink(path: string) {
      return JSON.parse(
        await ns.kubectl([
          'get',
          '--raw',
          `/api/v1/namespaces/${ns.name}/services/counter-jobmanager:8081/proxy${path}`,
        ]),
      );
    },
    /** Runs a shell command where the job's volume is mounted. Output must have been read first. */
    onVolume: async (command: string) =>
      (await ns.kubectl(['exec', 'counter-data-reader', '--', 'sh', '-c', command])).trim(),
    /** Changes if any of the cluster's pods is replaced or restarted. */
    async podIdentities() {
      const pods = await ns.list('Pod', 'cluster=counter,component');
      return pods.map(
        ({ metadata, status }) =>
          `${metadata.name} ${metadata.uid} ${status.containerStatuses?.[0].restartCount}`,
      );
    },
  };
}
