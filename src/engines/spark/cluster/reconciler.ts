import { reconciling, type Readiness } from '../../../schema/conditions.ts';
import { PRIVATE_PORTS_LABEL } from '../../../schema/network-policy.ts';
import { isRecord, keyOf, type KubeObject } from '../../../schema/object.ts';
import { redact } from '../../../schema/secrets/redact.ts';
import type { Source } from '../../../kube/cache.ts';
import { messageOf } from '../../../kube/errors.ts';
import * as kinds from '../../../kube/resources.ts';
import type {
  ReconcileResult,
  ReconcileContext,
  Reconciler,
} from '../../../runtime/controller/reconciler.ts';
import { ownerKeyOf, ownerSelector } from '../../../runtime/children/ownership.ts';
import { SPARK_CLUSTERS, type ClusterStatus, type SparkCluster } from '../model/cluster.ts';
import { CLUSTER_LABEL, ROLE_LABEL } from '../model/names.ts';
import type { SecretValues } from '../model/secret-conf.ts';
import { isPod, isReady, projectPod, type Pod } from '../pod-state.ts';
import { readSecretValues } from '../secret-values.ts';
import { findPlaintextSecrets } from './conf-files.ts';
import { sparkClusterKind } from './kind.ts';
import { isStatefulSet, planAdoption, planCluster } from './plan.ts';
import { serviceNameOf, webPortOf } from './render.ts';
import { reportCluster, type WorkerRegistration } from './report.ts';

const MASTER_TIMEOUT_MS = 5000;
const REGISTRATION_POLL_MS = 2000;

const ADOPTABLE = [
  kinds.SERVICES,
  kinds.STATEFUL_SETS,
  kinds.NETWORK_POLICIES,
  kinds.AUTOSCALERS,
  kinds.DISRUPTION_BUDGETS,
];

const SOURCES: Source[] = [
  ...[kinds.CONFIG_MAPS, kinds.SECRETS, ...ADOPTABLE].map((resource) => ({
    resource,
    labelSelector: `${ownerSelector(SPARK_CLUSTERS)},!${PRIVATE_PORTS_LABEL}`,
    groupOf: (object: KubeObject) => ownerKeyOf(object, SPARK_CLUSTERS),
  })),
  {
    resource: kinds.PODS,
    labelSelector: CLUSTER_LABEL,
    groupOf: ({ metadata: { namespace, labels } }) =>
      keyOf({ namespace, name: labels?.[CLUSTER_LABEL] ?? '' }),
    project: projectPod,
  },
];

function parseMasterPage(page: string): WorkerRegistration {
  try {
    const { workers } = JSON.parse(page) as { workers: unknown[] };
    return { registered: workers.filter((worker) => isRecord(worker) && worker.state === 'ALIVE').length };
  } catch {
    return { problem: 'its web UI did not answer with a list of workers' };
  }
}

async function askMaster(
  cluster: SparkCluster,
  pods: Pod[],
  context: ReconcileContext,
): Promise<WorkerRegistration | undefined> {
  const master = pods.find((pod) => pod.metadata.labels?.[ROLE_LABEL] === 'master' && isReady(pod));
  const address = master?.status?.podIP;
  if (!master || !address) return undefined;
  const service = {
    namespace: cluster.metadata.namespace ?? '',
    name: serviceNameOf(cluster, 'master'),
    port: webPortOf(cluster.spec, 'master'),
    pod: { name: master.metadata.name, address },
  };
  try {
    const { statusCode, text } = await context.callService(service, {
      method: 'GET',
      path: '/json/',
      timeoutMs: MASTER_TIMEOUT_MS,
    });
    return statusCode === 200 ? parseMasterPage(text) : { problem: `its web UI answered ${statusCode}` };
  } catch (error) {
    return { problem: messageOf(error) };
  }
}

async function adopt(cluster: SparkCluster, context: ReconcileContext): Promise<void> {
  const { name, namespace } = cluster.metadata;
  for (const resource of ADOPTABLE) {
    const { items } = await context.read.list(resource, namespace, {
      labelSelector: `${CLUSTER_LABEL}=${name}`,
    });
    const found = items.map((item) => ({ ...item, apiVersion: resource.apiVersion, kind: resource.kind }));
    for (const action of planAdoption(cluster, found)) await context.children.perform(cluster, action);
  }
}

interface Convergence {
  values?: SecretValues;
  /** What it waits for, where the pods do not say. */
  blockedBy?: Readiness;
  failure?: unknown;
}

async function converge(cluster: SparkCluster, context: ReconcileContext): Promise<Convergence> {
  let values: SecretValues | undefined;
  try {
    const secrets = await readSecretValues(cluster, context);
    values = secrets.values;
    if (secrets.problem) return { values, blockedBy: secrets.problem };
    const all = context.children.of(cluster);
    const children = all.filter((each) => !isPod(each));
    const { actions, dryRunObjects } = planCluster(cluster, children, { pods: all.filter(isPod), values });
    const refusal = await context.children.dryRun(cluster, dryRunObjects);
    if (refusal) throw refusal;
    for (const action of actions) await context.children.perform(cluster, action);
    // A later pass may have to make anew what was deleted.
    return actions.some(({ type }) => type === 'delete')
      ? { values, blockedBy: reconciling('Updating', 'Removing what the new spec replaces') }
      : { values };
  } catch (failure) {
    return { values, failure };
  }
}

export function sparkClusterReconciler(): Reconciler<SparkCluster> {
  async function reconcile(
    cluster: SparkCluster,
    context: ReconcileContext,
  ): Promise<ReconcileResult<ClusterStatus>> {
    // Only the Apache operator writes a state without a count of workers.
    if (cluster.status?.currentState && !cluster.status.workers) await adopt(cluster, context);

    const children = (): KubeObject[] => context.children.of(cluster).filter((each) => !isPod(each));
    const isSuspended = cluster.spec.suspend && children().length === 0;
    const specError =
      context.specError ??
      (isSuspended ? reconciling('Suspended', 'Nothing is created while spec.suspend is true') : undefined);
    const { values, blockedBy, failure }: Convergence = specError
      ? { blockedBy: specError }
      : await converge(cluster, context);

    const pods = context.children.of(cluster).filter(isPod);
    let registration = await askMaster(cluster, pods, context);
    // One slow answer, as in a long garbage collection, is no news of a cluster that had its workers.
    if (registration && 'problem' in registration && cluster.status?.workers?.registered)
      registration = await askMaster(cluster, pods, context);
    const { status, readiness } = reportCluster(
      cluster,
      { children: children(), pods, registration },
      Date.now(),
    );
    const pollMs = context.settings.pollSeconds * 1000;
    const message = redact([{ kind: kinds.SECRETS.kind, stringData: values }], readiness.message);
    const plaintextWarnings = findPlaintextSecrets(cluster, children(), children().filter(isStatefulSet));
    // Neither a worker's registration nor a change to a user's Secret comes with a change that we watch.
    const isPolled =
      registration !== undefined ||
      Boolean(values && cluster.spec.sparkConfFrom?.length) ||
      plaintextWarnings.length > 0;
    const waitMs = readiness.reason === 'WaitingForWorkers' ? Math.min(pollMs, REGISTRATION_POLL_MS) : pollMs;
    return {
      status,
      readiness: blockedBy ?? { ...readiness, message },
      findings: [...context.findings, ...plaintextWarnings],
      requeueAfterMs: isPolled ? waitMs : undefined,
      failure,
    };
  }

  return {
    definition: sparkClusterKind,
    sources: SOURCES,
    reconcile,
    needsFinalizer: () => false,
  };
}
