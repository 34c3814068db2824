// What is changed through Kafka's admin API: dynamic settings, throttles and moves.
// Whatever is set is first listed in the stored state, so that it can be taken back after any crash.
import { RejectedWriteBackoff } from '../../../runtime/children/rejected-write-backoff.ts';
import { stalled, type Readiness } from '../../../schema/conditions.ts';
import { formatPath } from '../../../schema/finding.ts';
import { digest } from '../../../schema/json.ts';
import type { Admin } from '../admin/admin.ts';
import { isRejection, THROTTLED_REPLICAS, type ConfigChanges, type Setting } from '../admin/types.ts';
import type { KafkaClusterModel } from '../model/cluster.ts';
import type { DesiredNode } from '../model/nodes.ts';
import { isSameValue, type KafkaConfig } from '../model/properties.ts';
import { MIN_ISR } from './kafka-metadata.ts';
import type { NodeObservation } from './node-observation.ts';
import type { Reassignment } from './reassignments.ts';
import type { ScalingPlan } from './scaling.ts';

const DEFAULT_BYTES_PER_SECOND = 50 * 2 ** 20;

/** What passes remember of one cluster's settings. After the operator restarts, each is sent once more. */
export class AppliedConfigCache {
  /** By scope and key, digests of values that Kafka will not read back. */
  readonly sensitiveDigests = new Map<string, string>();
  readonly rejections = new RejectedWriteBackoff(isRejection);
}

export interface DynamicConfigResult {
  /** The keys to store as set by the operator. */
  keys: string[] | undefined;
  isInSync: boolean;
  blockedBy?: Readiness;
}

export interface ConfigContext {
  admin: Admin;
  cache: AppliedConfigCache;
  cluster: KafkaClusterModel;
}

const listOf = (keys: string[]): string[] | undefined =>
  keys.length > 0 ? [...new Set(keys)].sort() : undefined;

export function planSettings(
  wanted: KafkaConfig,
  recorded: string[],
  isSet: (key: string, value: string) => boolean,
): ConfigChanges {
  return Object.fromEntries([
    ...recorded.filter((key) => !Object.hasOwn(wanted, key)).map((key) => [key, null]),
    ...Object.entries(wanted).filter(([key, value]) => !isSet(key, value)),
  ]) as ConfigChanges;
}

async function applyConfig(
  { admin, cache: { sensitiveDigests, rejections }, cluster: { fields } }: ConfigContext,
  { broker, wanted, recorded = [] }: { broker?: number; wanted: KafkaConfig; recorded?: string[] },
  known?: Map<string, Setting>,
): Promise<DynamicConfigResult> {
  const keys = Object.keys(wanted);
  if (keys.length + recorded.length === 0) return { keys: undefined, isInSync: true };
  if (keys.some((key) => !recorded.includes(key)))
    return { keys: listOf([...recorded, ...keys]), isInSync: false };
  const live = known ?? (await admin.settings([{ broker }], keys))[0];
  const changes = planSettings(wanted, recorded, (key, value) => {
    const { isOwn, value: found } = live?.get(key) ?? {};
    if (!isOwn) return false;
    return found === null
      ? sensitiveDigests.get(`${broker}/${key}`) === digest(value, 32)
      : isSameValue(found, value);
  });
  try {
    if (Object.keys(changes).length > 0)
      await rejections.send(`${broker}`, 'settings', changes, () => admin.configure([[{ broker }, changes]]));
  } catch (error) {
    if (!isRejection(error)) throw error;
    const field = broker === undefined ? formatPath(fields.dynamicConfig) : `the config of broker ${broker}`;
    return {
      keys: recorded,
      isInSync: false,
      blockedBy: stalled(
        'ConfigRejected',
        `Kafka rejects ${field}; correct it, or move static settings to ${fields.names.staticConfig}: ${error.message}`,
      ),
    };
  }
  for (const [key, value] of Object.entries(changes))
    sensitiveDigests.set(`${broker}/${key}`, digest(value, 32));
  return { keys: listOf(keys), isInSync: true };
}

/** Since 4.1 Kafka copies its static min ISR to a cluster-wide one, which cannot be removed and hides later edits. */
export async function applyClusterConfig(
  context: ConfigContext,
  nodes: DesiredNode[],
): Promise<DynamicConfigResult> {
  const wanted = { ...context.cluster.dynamicConfig };
  const recorded = context.cluster.state.dynamicKeys;
  const [live] = await context.admin.settings([{ broker: undefined }]);
  if (!Object.hasOwn(wanted, MIN_ISR) && live?.get(MIN_ISR)?.isOwn) {
    const given = Math.max(...nodes.map(({ properties }) => Number(properties[MIN_ISR]) || 0));
    if (given > 0 || recorded?.includes(MIN_ISR)) wanted[MIN_ISR] = String(given || 1);
  }
  return applyConfig(context, { wanted, recorded }, live);
}

export async function applyBrokerConfig(
  context: ConfigContext,
  { id, desired, state }: NodeObservation,
  throttle: KafkaConfig,
): Promise<DynamicConfigResult> {
  const { dynamicKeys = [] } = state;
  // A broker that is leaving has no spec any more, and keeps every setting but its throttle.
  const isKept = (key: string): boolean => !desired && !key.endsWith('.replication.throttled.rate');
  const wanted = { ...throttle, ...desired?.dynamicConfig };
  const recorded = dynamicKeys.filter((key) => !isKept(key));
  const applied = await applyConfig(context, { broker: id, wanted, recorded });
  return { ...applied, keys: listOf([...(applied.keys ?? []), ...dynamicKeys.filter(isKept)]) };
}

export function throttleOf(
  { reassignmentBytesPerSecond = DEFAULT_BYTES_PER_SECOND }: KafkaClusterModel,
  { isMoving }: ScalingPlan,
): KafkaConfig {
  const rate = String(reassignmentBytesPerSecond);
  return isMoving
    ? { 'leader.replication.throttled.rate': rate, 'follower.replication.throttled.rate': rate }
    : {};
}

function throttledReplicas(moves: Reassignment[]): ConfigChanges {
  const list = (pick: (move: Reassignment) => number[]): string | null =>
    moves.flatMap((move) => pick(move).map((id) => `${move.index}:${id}`)).join(',') || null;
  return {
    [THROTTLED_REPLICAS.leader]: list(({ from }) => from),
    [THROTTLED_REPLICAS.follower]: list(({ from, replicas }) => replicas.filter((id) => !from.includes(id))),
  };
}

/** Starts the next moves once their throttles are in place. Returns the topics that may have throttles. */
export async function moveReplicas(
  admin: Admin,
  { moves, cancel, isMoving }: ScalingPlan,
  recorded: string[] = [],
  areBrokersThrottled = false,
): Promise<string[] | undefined> {
  if (cancel.length > 0) await admin.reassign(cancel);
  if (isMoving && moves.length === 0) return listOf(recorded);
  const topics = moves.map(({ topic }) => topic);
  if (topics.some((topic) => !recorded.includes(topic)) || (isMoving && !areBrokersThrottled))
    return listOf([...recorded, ...topics]);
  await admin.configure(
    recorded.map((topic) => [{ topic }, throttledReplicas(moves.filter((move) => move.topic === topic))]),
  );
  if (moves.length > 0) await admin.reassign(moves);
  return listOf(topics);
}

/** Raises `metadata.version` to what every broker supports. The controller refuses a level that some node lacks. */
export async function raiseMetadataLevel(admin: Admin, brokers: number[], isHeld: boolean): Promise<number> {
  const levels = await Promise.all(brokers.map((id) => admin.metadataLevels(id)));
  const finalized = Math.max(...levels.map((level) => level.finalized));
  const supported = Math.min(...levels.map((level) => level.supported));
  if (isHeld || supported <= finalized) return finalized;
  try {
    await admin.raiseMetadataLevel(supported);
    return supported;
  } catch (error) {
    if (isRejection(error)) return finalized;
    throw error;
  }
}
