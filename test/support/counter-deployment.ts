// The counter job as a FlinkDeployment, on real pods.
import { run } from '../../sandbox/command.ts';
import { kubectl } from '../../sandbox/kubectl.ts';
import { CLI } from '../../sandbox/operator.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { startCounter, type Counter } from './counter.ts';
import { flinkDeployment } from './flink-deployment.ts';
import type { Namespace } from './namespace.ts';
import type { Testbed } from './testbed.ts';

const API = 'apache-flink';
const ACCOUNT = 'apache-flink';
const verbs = ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete'];
const RBAC = 'rbac.authorization.k8s.io';

/** An account with exactly the rights that Apache's chart gives its `flink` Role. Services are not among them. */
export const APACHE_ACCOUNT = [
  { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: ACCOUNT } },
  {
    apiVersion: `${RBAC}/v1`,
    kind: 'Role',
    metadata: { name: ACCOUNT },
    rules: [
      { apiGroups: [''], resources: ['pods', 'configmaps'], verbs },
      { apiGroups: ['apps'], resources: ['deployments', 'deployments/finalizers'], verbs },
    ],
  },
  {
    apiVersion: `${RBAC}/v1`,
    kind: 'RoleBinding',
    metadata: { name: ACCOUNT },
    roleRef: { apiGroup: RBAC, kind: 'Role', name: ACCOUNT },
    subjects: [{ kind: 'ServiceAccount', name: ACCOUNT }],
  },
];

export interface CounterOptions {
  mode?: 'native' | 'standalone';
  isHighlyAvailable?: boolean;
  upgradeMode?: 'stateless' | 'savepoint' | 'last-state';
  /** Leaves the job out, and its jar. */
  isSession?: boolean;
  flinkConfiguration?: Record<string, unknown>;
}

/** Takes the spec of the FlinkCluster example. The jar is outside usrlib, so that only jarURI can find it. */
export function counterDeployment(
  { flinkProperties, jobManager, job }: any,
  options: CounterOptions = {},
): any {
  const { mode, isHighlyAvailable, upgradeMode = 'savepoint', isSession, flinkConfiguration } = options;
  const { volumes, securityContext, podLabels: labels, affinity } = jobManager;
  const volumeMounts = [
    ...(isSession ? [] : [{ name: 'job', mountPath: '/job' }]),
    { name: 'data', mountPath: '/data' },
  ];
  return flinkDeployment('counter', {
    mode,
    serviceAccount: ACCOUNT,
    flinkConfiguration: {
      'execution.checkpointing': { 'savepoint-dir': job.savepointsDir },
      ...flinkProperties,
      kubernetes: { 'jobmanager.cpu.limit-factor': 20, 'taskmanager.cpu.limit-factor': 20 },
      ...(isHighlyAvailable && {
        'high-availability': { type: 'kubernetes', storageDir: 'file:///data/ha' },
      }),
      ...flinkConfiguration,
    },
    podTemplate: {
      metadata: { labels },
      spec: {
        volumes,
        securityContext,
        affinity,
        containers: [{ name: 'flink-main-container', volumeMounts }],
      },
    },
    jobManager: { resource: { cpu: 0.1, memory: '1024m' } },
    taskManager: { resource: { cpu: 0.1, memory: '1536m' } },
    job: isSession
      ? null
      : { jarURI: 'local:///job/counter.jar', entryClass: job.className, args: job.args, upgradeMode },
  });
}

/** Installs Apache's kinds, and restarts the operator with their API on. The testbed turns it off after each test. */
export async function serveApacheApi(testbed: Testbed, flags: string[] = []): Promise<void> {
  await run(process.execPath, [CLI, 'install-crds', '--apis', API, '--kubeconfig', testbed.kubeconfig]);
  await waitFor('the CRD to be served', () => kubectl(testbed.kubeconfig, ['get', 'flinkdeployments']));
  await testbed.restartOperator(['--poll-seconds', '1', '--engines', 'flink', '--apis', API, ...flags]);
}

/** Turns the API on, and runs the job in a namespace of its own. `edit` sees the manifest before it is applied. */
export async function startCounterDeployment(
  testbed: Testbed,
  options: CounterOptions = {},
  edit: (spec: any, ns: Namespace, deployment: any) => unknown = () => undefined,
): Promise<Counter> {
  await serveApacheApi(testbed);
  return startCounter(testbed.kubeconfig, async (example, ns, manifest) => {
    for (const object of APACHE_ACCOUNT) await ns.kubectl(['apply', '-f', '-'], JSON.stringify(object));
    Object.assign(manifest, counterDeployment(example, options));
    await edit(manifest.spec, ns, manifest);
  });
}
