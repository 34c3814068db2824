// Topics and users are foreseen by their own reconcilers, with an admin client that only notes its writes.
import { callReconciler } from '../../runtime/controller/call-reconciler.ts';
import type { CommonStatus } from '../../schema/conditions.ts';
import { hasCode } from '../../kube/errors.ts';
import type { ReconcileResult, ReconcileContext, Reconciler } from '../../runtime/controller/reconciler.ts';
import {
  counted,
  type Preview,
  type Previewer,
  type Step,
  type PreviewContext,
} from '../../contracts/preview.ts';
import type { ManagedObject } from '../../runtime/status/status.ts';
import { AccessReader, type NamespaceAccess } from './access.ts';
import type { Admin } from './admin/admin.ts';
import { AdminClientPool, type ClusterLookup } from './admin/pool.ts';
import type { Acl, ConfigChanges } from './admin/types.ts';
import { kafkaClusterForecaster } from './cluster/forecast.ts';
import type { KafkaTopic } from './model/topic.ts';
import type { KafkaUser } from './model/user.ts';
import { isUnmanaged, isManaging, planTopic, refuseRename } from './topic/plan.ts';
import { kafkaTopicReconciler } from './topic/reconciler.ts';
import { aclsFor, subtract } from './user/acls.ts';
import { UserRecords } from './user/records.ts';
import { kafkaUserReconciler } from './user/reconciler.ts';

const growth = (partitions: number | undefined): Step[] =>
  partitions
    ? [
        {
          brief: `grow to ${partitions} partitions`,
          detail: `Grow the topic to ${partitions} partitions, for good; keys then map to other partitions`,
        },
      ]
    : [];

function configuration(changes: ConfigChanges = {}): Step[] {
  const edits = Object.entries(changes).map(([key, value]) => `${value === null ? 'reset' : 'set'} ${key}`);
  return edits.length > 0
    ? [{ brief: `change ${counted(edits.length, 'setting')}`, detail: `In the topic, ${edits.join(', ')}` }]
    : [];
}

function permissions(verb: 'Grant' | 'Revoke', acls: Acl[]): Step[] {
  const each = acls.map(
    ({ operation, resource, name, pattern }) =>
      `${operation} on ${resource} ${name}${pattern === 'PREFIXED' ? '*' : ''}`,
  );
  return acls.length > 0
    ? [
        {
          brief: `${verb.toLowerCase()} ${counted(acls.length, 'ACL')}`,
          detail: `${verb} ${each.join(', ')}`,
        },
      ]
    : [];
}

/** Its admin clients have the reads that are named here, and no way to write. */
class RecordingAdminPool extends AdminClientPool {
  steps: Step[] = [];

  override async locate(key: string): Promise<ClusterLookup | undefined> {
    const lookup = await super.locate(key);
    const real = lookup?.admin;
    if (!real) return lookup;
    const note = async (steps: Step[]): Promise<void> => void this.steps.push(...steps);
    const admin: Partial<Admin> = {
      topology: (names) => real.topology(names),
      settings: (...question) => real.settings(...question),
      missingAcls: (principal, acls) => real.missingAcls(principal, acls),
      hasOtherAcls: (principal, acls) => real.hasOtherAcls(principal, acls),
      controllerHasTopic: (name) => real.controllerHasTopic(name),
      createTopics: (topics) =>
        note(topics.map(({ name }) => ({ brief: 'create the topic', detail: `Create topic ${name}` }))).then(
          () => topics.map(() => ({})),
        ),
      configure: (edits) => note(edits.flatMap(([, changes]) => configuration(changes))),
      growTopic: (_, partitions) => note(growth(partitions)),
      grant: (acls) => note(permissions('Grant', acls)),
      revoke: (acls) => note(permissions('Revoke', acls)),
    };
    return { ...lookup, admin: admin as Admin };
  }
}

/** What the planning user may not read says nothing of what the operator would allow. */
class UsersAccessReader extends AccessReader {
  override async of(cluster: string, namespace?: string): Promise<NamespaceAccess> {
    const access = await super.of(cluster, namespace);
    if (access.forbidden) throw access.forbidden;
    return access;
  }
}

function estimateTopic(before: KafkaTopic, after: KafkaTopic): Preview {
  if (isUnmanaged(after) || !isManaging(before)) return { steps: [] };
  const live = { ...before.spec, config: before.spec.config ?? {} };
  const { partitions, config, blockedBy } = planTopic(after, live, { isOurs: true });
  const refused = refuseRename(after) ?? (before.spec.replicationFactor > 0 ? blockedBy : undefined);
  return { steps: refused ? [] : [...configuration(config), ...growth(partitions)], blockedBy: refused };
}

function estimateUser(before: KafkaUser, after: KafkaUser): Preview {
  const [was, is] = [aclsFor(before), aclsFor(after)];
  return { steps: [...permissions('Grant', subtract(is, was)), ...permissions('Revoke', subtract(was, is))] };
}

/** A pass that only records what the next will do is followed by that one. */
async function passesOver<T extends ManagedObject>(
  object: T,
  reconciler: Reconciler<T>,
  context: ReconcileContext,
): Promise<ReconcileResult<CommonStatus>> {
  const bare = { ...object, metadata: { ...object.metadata, finalizers: undefined } };
  const first = await callReconciler(reconciler, bare, context);
  if (first.requeueAfterMs !== 0 && Object.keys(first.annotate ?? {}).length === 0) return first;
  const metadata = { ...bare.metadata, annotations: { ...bare.metadata.annotations, ...first.annotate } };
  return callReconciler(reconciler, { ...bare, metadata, status: first.status }, context);
}

function previewerFor<T extends ManagedObject>(
  reconciler: Reconciler<T>,
  pool: RecordingAdminPool,
  estimate: (before: T, after: T) => Preview,
): Previewer<T> {
  return {
    resource: reconciler.definition.resource,
    sources: reconciler.sources,
    estimate: ({ before, after }) => estimate(before, after),
    close: () => pool.close(),
    async preview({ before, after }, context) {
      const within = (namespaces: string[]): Promise<ReconcileResult<CommonStatus>> => {
        pool.steps = [];
        return passesOver(after, reconciler, { ...context, settings: { ...context.settings, namespaces } });
      };
      // A rival may be in any namespace, and the user may be able to list only this one.
      const {
        readiness,
        extraConditions = [],
        failure,
      } = await within([]).catch((error: unknown) => {
        if (!hasCode(error, 403)) throw error;
        return within([after.metadata.namespace ?? '']);
      });
      if (failure) throw failure;
      if (readiness.type === 'Ready') {
        const remarks = readiness.reason === 'NotManaged' ? [readiness] : extraConditions;
        return { steps: pool.steps, notes: remarks.map(({ message }) => message) };
      }
      if (readiness.type === 'Stalled') return { steps: pool.steps, blockedBy: readiness };
      if (!before) return { steps: [], blockedBy: readiness };
      const estimated = estimate(before, after);
      return {
        ...estimated,
        notes: [`${readiness.message}, so this is judged from its spec alone, and waits until then`],
      };
    },
  };
}

export function kafkaForecasters(previewContext: PreviewContext): Previewer[] {
  const { client } = previewContext;
  const pool = new RecordingAdminPool(previewContext);
  const access = new UsersAccessReader(client);
  const records = new UserRecords(client);
  return [
    kafkaClusterForecaster(client, new AdminClientPool(previewContext)),
    previewerFor(kafkaTopicReconciler(client, pool, access), pool, estimateTopic),
    previewerFor(kafkaUserReconciler(client, { pool, access, records }), pool, estimateUser),
  ];
}
