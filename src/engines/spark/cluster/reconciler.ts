// One pass over a standalone cluster: bring its children in line with the model, then ask its master and report.
import { reconciling, type CommonStatus, type Readiness } from '../../../schema/conditions.ts';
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
import type { ManagedObject } from '../../../runtime/status/status.ts';
import type { SparkClusterAdapter, SparkClusterModel } from '../model/cluster.ts';
import { ROLE_LABEL } from '../model/names.ts';
import type { SecretValues } from '../model/secret-conf.ts';
import { fullName } from '../model/workload.ts';
import { isPod, isReady, projectPod, type SparkPod } from '../pod-state.ts';
import { readSecretValues } from '../secret-values.ts';
import { findPlaintextSecrets } from './conf-files.ts';
import { planCluster } from './plan.ts';
import { isStatefulSet, webPortOf } from './render.ts';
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

const sourcesOf = ({ definition, nameLabel }: SparkClusterAdapter): Source[] => [
  ...[kinds.CONFIG_MAPS, kinds.SECRETS, ...ADOPTABLE].map((resource) => ({
    resource,
    labelSelector: `${ownerSelector(definition.resource)},!${PRIVATE_PORTS_LABEL}`,
    groupOf: (object: KubeObject) => ownerKeyOf(object, definition.resource),
  })),
  {
    resource: kinds.PODS,
    labelSelector: nameLabel,
    groupOf: ({ metadata: { namespace, labels } }) => keyOf({ namespace, name: labels?.[nameLabel] ?? '' }),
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
  cluster: SparkClusterModel,
  pods: SparkPod[],
  context: ReconcileContext,
): Promise<WorkerRegistration | undefined> {
  const master = pods.find((pod) => pod.metadata.labels?.[ROLE_LABEL] === 'master' && isReady(pod));
  const address = master?.status?.podIP;
  if (!master || !address) return undefined;
  const service = {
    namespace: cluster.owner.metadata.namespace ?? '',
    name: cluster.roles.master.service.metadata.name,
    port: webPortOf(cluster.conf, 'master'),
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

async function adopt(
  { nameLabel, adoption }: SparkClusterAdapter,
  cluster: SparkClusterModel,
  context: ReconcileContext,
): Promise<void> {
  if (!adoption?.isNeeded(cluster.owner)) return;
  const { name, namespace } = cluster.owner.metadata;
  for (const resource of ADOPTABLE) {
    const { items } = await context.read.list(resource, namespace, { labelSelector: `${nameLabel}=${name}` });
    const found = items.map((item) => ({ ...item, apiVersion: resource.apiVersion, kind: resource.kind }));
    for (const action of adoption.plan(cluster, found)) await context.children.perform(cluster.owner, action);
  }
}

interface Convergence {
  values?: SecretValues;
  /** What the cluster waits for, where the pods do not say. */
  blockedBy?: Readiness;
  failure?: unknown;
}

async function converge(cluster: SparkClusterModel, context: ReconcileContext): Promise<Convergence> {
  let values: SecretValues | undefined;
  try {
    const secrets = await readSecretValues(cluster, context);
    values = secrets.values;
    if (secrets.problem) return { values, blockedBy: secrets.problem };
    const all = context.children.of(cluster.owner);
    const children = all.filter((each) => !isPod(each));
    const { actions, dryRunObjects } = planCluster(cluster, children, { pods: all.filter(isPod), values });
    const refusal = await context.children.dryRun(cluster.owner, dryRunObjects);
    if (refusal) throw refusal;
    for (const action of actions) await context.children.perform(cluster.owner, action);
    // A later pass may have to make anew what was deleted.
    return actions.some(({ type }) => type === 'delete')
      ? { values, blockedBy: reconciling('Updating', 'Removing what the new spec replaces') }
      : { values };
  } catch (failure) {
    return { values, failure };
  }
}

export function sparkClusterReconciler<T extends ManagedObject>(
  adapter: SparkClusterAdapter<T>,
): Reconciler<T> {
  async function reconcile(stored: T, context: ReconcileContext): Promise<ReconcileResult<CommonStatus>> {
    const { findings, specError } = context;
    const cluster = adapter.toModel(stored);
    const before = adapter.readState(stored);
    await adopt(adapter, cluster, context);

    const children = (): KubeObject[] => context.children.of(cluster.owner).filter((each) => !isPod(each));
    const suspension =
      cluster.isSuspended && children().length === 0
        ? reconciling('Suspended', `Nothing is created while ${fullName(cluster.fields.suspend)} is true`)
        : undefined;
    const { values, blockedBy, failure }: Convergence =
      specError || suspension ? { blockedBy: specError ?? suspension } : await converge(cluster, context);

    const pods = context.children.of(cluster.owner).filter(isPod);
    let registration = await askMaster(cluster, pods, context);
    // One slow answer, as in a long garbage collection, must not make a cluster that had its workers unready.
    if (registration && 'problem' in registration && before.workers.registered > 0)
      registration = await askMaster(cluster, pods, context);
    const { state, readiness } = reportCluster(cluster, { children: children(), pods, registration }, before);
    const pollMs = context.settings.pollSeconds * 1000;
    const message = redact([{ kind: kinds.SECRETS.kind, stringData: values }], readiness.message);
    const plaintextWarnings = findPlaintextSecrets(cluster, children(), children().filter(isStatefulSet));
    // Neither a worker's registration nor a change to a user's Secret comes with a change that we watch.
    const isPolled =
      registration !== undefined ||
      Boolean(values && cluster.confFromSecrets.length) ||
      plaintextWarnings.length > 0;
    const waitMs = readiness.reason === 'WaitingForWorkers' ? Math.min(pollMs, REGISTRATION_POLL_MS) : pollMs;
    return {
      status: adapter.toStatus(stored, state, context.now()),
      readiness: blockedBy ?? { ...readiness, message },
      findings: [...findings, ...plaintextWarnings],
      requeueAfterMs: isPolled ? waitMs : undefined,
      failure,
    };
  }

  return {
    definition: adapter.definition,
    sources: sourcesOf(adapter),
    reconcile,
    needsFinalizer: () => false,
  };
}
