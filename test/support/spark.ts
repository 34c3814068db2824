// Spark manifests for tests, and what a kubelet would report of their pods.
import { readFileSync } from 'node:fs';
import { parseAllDocuments } from 'yaml';
import { merged } from '../../sandbox/merged.ts';
import type { Namespace } from './namespace.ts';

export const APP = 'SparkApplication';
export const CLUSTER = 'SparkCluster';

const pathOf = (file: string) => new URL(`../../examples/spark/${file}.yaml`, import.meta.url).pathname;

export { merged };

export function example(file: string, name: string, spec: object = {}, index = 0) {
  const manifest = parseAllDocuments(readFileSync(pathOf(file), 'utf8'))[index]!.toJS();
  return merged(manifest, { metadata: { name }, spec });
}

/** The Pi example, with the default tolerations. */
export const application = (name: string, spec: object = {}) =>
  merged(example('pi', name, { applicationTolerations: null }), { spec });

export const sparkCluster = (name: string, spec: object = {}) => example('cluster', name, spec);

/** `sparkConfFrom`, from Spark's keys to keys of the Secret `vault`. */
export const fromVault = (keys: Record<string, string>) => ({
  sparkConfFrom: Object.entries(keys).map(([name, key]) => ({ name, secretKeyRef: { name: 'vault', key } })),
});

export const vault = (stringData: Record<string, string>) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name: 'vault' },
  stringData,
});

export const textIn = (secret: any, key: string) => Buffer.from(secret.data[key], 'base64').toString();

/** As text, all that somebody who may read neither Secrets nor specs sees in the namespace. */
export async function visibleIn(ns: Namespace) {
  const kinds = 'configmaps,pods,services,statefulsets,controllerrevisions,events';
  const owners = [...(await ns.list(APP)), ...(await ns.list(CLUSTER))];
  return (
    (await ns.kubectl(['get', kinds, '-o', 'json'])) + JSON.stringify(owners.map(({ status }) => status))
  );
}

export const workers = (initWorkers: number, minWorkers = initWorkers, maxWorkers = initWorkers) => ({
  clusterTolerations: { instanceConfig: { initWorkers, minWorkers, maxWorkers } },
});

export const statesIn = ({ stateTransitionHistory }: any) =>
  Object.values<any>(stateTransitionHistory).map(({ currentStateSummary }) => currentStateSummary);

export function inState(ns: Namespace, name: string, state: string, timeoutMs?: number) {
  const isThere = ({ status }: any) => status?.currentState?.currentStateSummary === state;
  isThere.toString = () => `state ${state}`;
  return ns.until(APP, name, isThere, timeoutMs);
}

export const addAccount = (ns: Namespace) => ns.kubectl(['apply', '-f', pathOf('spark-account')]);

/** JVMs that live for seconds start sooner without the optimising compiler. */
export const QUICK = {
  'spark.driver.extraJavaOptions': '-XX:TieredStopAtLevel=1',
  'spark.executor.extraJavaOptions': '-XX:TieredStopAtLevel=1',
};

/** Prints the namespace's state, before a failed test's clean-up deletes it. */
export async function dump(ns: Namespace) {
  console.error(await ns.kubectl(['get', 'sparkapp,sparkcluster,pods', '-o', 'wide']));
  for (const { metadata } of await ns.list('Pod'))
    console.error(metadata.name, await ns.kubectl(['logs', metadata.name, '--tail=40']).catch(String));
}

export const containerState = (
  state: object,
  name = 'spark-kubernetes-driver',
  ready = 'running' in state,
) => ({
  name,
  ready,
  restartCount: 0,
  image: 'spark',
  imageID: '',
  state,
});

/** What a kubelet would report of a pod. */
export const RUNNING = {
  phase: 'Running',
  conditions: [{ type: 'Ready', status: 'True' }],
  containerStatuses: [containerState({ running: {} })],
};

export const exited = (exitCode: number, more: object = {}) => ({
  phase: exitCode === 0 ? 'Succeeded' : 'Failed',
  conditions: [{ type: 'Ready', status: 'False' }],
  containerStatuses: [containerState({ terminated: { exitCode, ...more } })],
});

/** Writes a pod's status in place of the kubelet, which sees a pod only once its gate is lifted. */
export async function report(ns: Namespace, pod: string, status: object) {
  await ns.until('Pod', pod, ({ spec }) => !spec.schedulingGates);
  await ns.patch('Pod', pod, { status }, 'status');
}
