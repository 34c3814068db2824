// What surrounds Kafka's three reconcilers in `spillway plan`, when all goes well.
import type { Simulation, World } from '../../../contracts/preview.ts';
import { secretData } from '../../../kube/objects.ts';
import { isPodReady } from '../../../kube/pods.ts';
import type { Reconciler } from '../../../runtime/controller/reconciler.ts';
import type { ManagedObject } from '../../../runtime/status/status.ts';
import { isBlocking } from '../../../schema/finding.ts';
import { AccessReader, type NamespaceAccess } from '../access.ts';
import type { KafkaClusterAdapter } from '../adapter.ts';
import type { Admin } from '../admin/admin.ts';
import { AdminClientPool } from '../admin/pool.ts';
import { kafkaClusterReconciler } from '../cluster/reconciler.ts';
import { DAY_MS } from '../pki/pem.ts';
import { SimulatedAdmin } from './admin.ts';
import { accessSteps, nodeSteps, settingSteps } from './steps.ts';

/** Hands out one simulated admin client, which reads from the real pool's. */
export class RecordingAdminPool extends AdminClientPool {
  readonly admin: SimulatedAdmin;
  readonly #real: AdminClientPool | undefined;
  #connecting: Promise<unknown> | undefined;

  constructor(clusters: KafkaClusterAdapter, simulation: Simulation<unknown>, real: AdminClientPool) {
    super(clusters, simulation.environment);
    this.admin = new SimulatedAdmin(clusters, simulation);
    this.#real = simulation.isOffline ? undefined : real;
  }

  override async connect(
    ...[cluster, pods]: Parameters<AdminClientPool['connect']>
  ): Promise<Admin | undefined> {
    // Only the first pass is sure to see real pods.
    await (this.#connecting ??= this.#real?.connect(cluster, pods).then((real) => (this.admin.real = real)));
    const isUp = !this.#real || pods.some((pod) => cluster.naming.isBrokerPod(pod) && isPodReady(pod));
    return isUp ? (this.admin as Omit<Admin, 'use'> as Admin) : undefined;
  }
}

/** What the planning user may not read says nothing of what the operator would allow. */
export class StrictAccessReader extends AccessReader {
  override async of(cluster: string, namespace?: string): Promise<NamespaceAccess> {
    const access = await super.of(cluster, namespace);
    if (access.forbidden) throw access.forbidden;
    return access;
  }
}

let standInSecret: Promise<Record<string, string>> | undefined;

/** Serves as any Secret that a cluster's spec may name: a CA, a pair of keystores, or a login. */
async function issueStandInSecret(): Promise<Record<string, string>> {
  const [{ issueCa }, { writeKeystores }] = await Promise.all([
    import('../pki/certificates.ts'),
    import('../pki/keystores.ts'),
  ]);
  const ca = await issueCa({ subject: { CN: 'unseen' }, lifetimeMs: 3650 * DAY_MS });
  return secretData({
    'tls.crt': ca.cert,
    'tls.key': ca.key,
    ...writeKeystores(ca, ca.cert, 'unseen-value'),
  });
}

export function kafkaClusterWorld(
  adapter: KafkaClusterAdapter,
  simulation: Simulation<ManagedObject>,
  pool: RecordingAdminPool,
): World<ManagedObject> {
  const { before } = simulation;
  const { admin } = pool;
  const old = before && adapter.toModel(before);
  if (old) admin.assume({ broker: undefined }, old.dynamicConfig);
  // An invalid spec was never applied, and may be too large to expand.
  if (old && !adapter.definition.check(before).some(isBlocking))
    for (const { id, dynamicConfig } of adapter.toNodes(before, old))
      admin.assume({ broker: id }, dynamicConfig);
  const notes: string[] = [];
  let isAsItIs = true;
  return {
    reconciler: kafkaClusterReconciler(adapter, simulation.environment, pool),
    secretData: () => (standInSecret ??= issueStandInSecret()),
    // A budget follows what Kafka can spare at each moment.
    volatileKinds: ['PodDisruptionBudget'],
    advance({ reason, message }) {
      // A pod that a pass has made has no status yet.
      const hasRestarted = simulation.children().some((pod) => pod.kind === 'Pod' && !('status' in pod));
      if (isAsItIs && admin.real && reason === 'Rolling' && !hasRestarted)
        notes.push(`The roll would have to wait at present. ${message}`);
      isAsItIs = false;
      return [simulation.runControllers(), admin.catchUp()].includes(true) ? 'changed' : undefined;
    },
    describe({ start, last: { readiness }, children }) {
      const nodes = nodeSteps(adapter, children);
      const keys = before ? [...admin.changedKeys] : [];
      admin.changedKeys.clear();
      const isUnchecked =
        !admin.real && !simulation.isOffline && nodes.some(({ brief }) => brief?.startsWith('drain'));
      const cause = admin.lastError ?? 'no broker is ready';
      return {
        steps: [
          ...accessSteps(old?.allowedNamespaces ?? [], adapter.toModel(start).allowedNamespaces),
          ...settingSteps(keys),
          ...nodes,
        ],
        blockedBy: readiness.type === 'Ready' ? undefined : readiness,
        notes: isUnchecked
          ? [`Kafka could not be asked whether enough brokers would be left: ${cause}`]
          : notes,
      };
    },
  };
}

/** For a topic or a user. All their steps are writes to Kafka, which the admin client has recorded. */
export function kafkaEntityWorld<T extends ManagedObject>(reconciler: Reconciler<T>): World<T> {
  return {
    reconciler,
    secretData: () => (standInSecret ??= issueStandInSecret()),
    describe({ last: { resource, readiness }, recorded: steps }) {
      if (readiness.type !== 'Ready')
        return { steps, blockedBy: readiness, isUnanswered: readiness.type === 'Reconciling' };
      const losses = resource.status?.conditions?.filter(({ type }) => type === 'DataLost') ?? [];
      return {
        steps,
        notes: (readiness.reason === 'NotManaged' ? [readiness] : losses).map(({ message }) => message),
      };
    },
  };
}
