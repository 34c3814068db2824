// Which nodes to restart now. A pass takes one step, from what it sees, so a crash loses nothing.
//
// 1. Nodes that are down go first, since they serve nobody. But while the new revision fails on one node, it is
//    given to no other that has served: a bad config costs one node, and reverting the spec replaces that one.
// 2. A node that is up goes only when every pod exists, fewer than `failureThreshold` others are in trouble,
//    and Kafka says that the quorum and every partition can spare it.
// 3. Controllers go before brokers, and the active one after its peers.
import { isPodReady } from '../../../kube/pods.ts';
import type { RollPolicy } from '../model/cluster.ts';
import { ANNOTATIONS } from '../model/names.ts';
import { isHalfReady, podProblem, runningSince } from '../model/pod.ts';
import { outOfSyncNodes, whyUnsafeToStop } from './availability.ts';
import type { KafkaMetadata } from './kafka-metadata.ts';
import type { NodeObservation } from './node-observation.ts';

/** A broker that has served and is starting again may be recovering its logs, which a restart would repeat. */
const RECOVERY_MS = 10 * 60_000;

export interface RollPlan {
  restart: NodeObservation[];
  /** Why outdated nodes are left as they are. */
  waitingFor?: string;
}

interface RollInput {
  nodes: NodeObservation[];
  kafka: KafkaMetadata | undefined;
  down: number[];
  now: number;
}

function mayReplaceDown(
  { id, pod, isProven }: NodeObservation,
  { nodes, kafka, down, now }: RollInput,
): boolean {
  const isFailing = nodes.some(
    (other) => other.desired && !other.isOutdated && !other.isProven && podProblem(other.pod),
  );
  if (isProven && isFailing) return false;
  if (podProblem(pod)) return true;
  const since = runningSince(pod);
  if (isProven && now - (since ?? (Date.parse(pod?.metadata.creationTimestamp ?? '') || now)) < RECOVERY_MS)
    return false;
  // A node that is running may count in the quorum, though its pod is not ready.
  return kafka && since !== undefined ? !whyUnsafeToStop(kafka, [id], down) : !isPodReady(pod);
}

/** Whether partitions or the quorum may still rest on a node whose pod is not ready. */
function isServing({ id, pod, isBroker }: NodeObservation, kafka: KafkaMetadata | undefined): boolean {
  if (!isHalfReady(pod)) return false;
  if (!kafka) return true;
  return isBroker ? kafka.racks.has(id) : kafka.voters.some((voter) => voter.id === id && voter.isCaughtUp);
}

function mayReplaceServing({ id }: NodeObservation, { nodes, kafka }: RollInput): boolean {
  if (nodes.some(({ desired, isOutdated, isProven, isUp }) => desired && !isOutdated && !isProven && !isUp))
    return false;
  const stopped = nodes.filter((other) => !other.isUp && !isServing(other, kafka)).map((other) => other.id);
  if (kafka) return !whyUnsafeToStop(kafka, [id], stopped);
  // Only a ready broker can be asked. With none, one node restarts unasked, or the roll could never begin.
  return stopped.length === 0 && !nodes.some(({ isBroker, isUp }) => isBroker && isUp);
}

function inOrder(
  outdated: NodeObservation[],
  { activeController, voters }: KafkaMetadata,
): NodeObservation[] {
  const peers = outdated.filter(
    ({ id, isController }) => id !== activeController && (isController || voters.length === 0),
  );
  return outdated
    .filter(({ id }) => id !== activeController || peers.length === 0)
    .sort((a, b) => Number(b.isController) - Number(a.isController));
}

function whyNotRestartable(
  targets: NodeObservation[],
  threshold: number,
  { nodes, down }: RollInput,
  kafka: KafkaMetadata,
): string | undefined {
  const ids = targets.map(({ id }) => id);
  const behind = outOfSyncNodes(kafka);
  const unhealthy = nodes.filter(
    ({ id, desired, isUp }) => desired && !ids.includes(id) && (!isUp || behind.has(id)),
  );
  // A node that is down and has never served with the new revision may be failing because of it, so it blocks
  // the roll whatever the threshold.
  const blocker = unhealthy.find(({ isProven, isUp }) => !isProven && !isUp) ?? unhealthy[threshold - 1];
  if (blocker) return `node ${blocker.id} is ${blocker.isUp ? 'catching up' : 'not ready'}`;
  return whyUnsafeToStop(kafka, ids, down);
}

function restartHealthy(
  { failureThreshold, maxPerRack }: RollPolicy,
  outdated: NodeObservation[],
  input: RollInput,
  kafka: KafkaMetadata,
): RollPlan {
  const whyNotYet = (targets: NodeObservation[]): string | undefined =>
    whyNotRestartable(targets, Math.max(1, failureThreshold), input, kafka);
  const candidates = inOrder(outdated, kafka).filter(({ isUp }) => isUp);
  const first = candidates.find((node) => !whyNotYet([node]));
  if (!first) {
    const [next] = candidates;
    return {
      restart: [],
      waitingFor: next
        ? `Node ${next.id} is next, but ${whyNotYet([next])}`
        : `Node ${input.down[0]} is not ready`,
    };
  }
  const restart = [first];
  const rack = kafka.racks.get(first.id);
  // Brokers restart together only once the new revision has served on one of them.
  const isTried = input.nodes.some(
    ({ isBroker, wanted, isOutdated, isProven }) => isBroker && wanted && !isOutdated && isProven,
  );
  for (const other of rack && isTried && !first.isController ? candidates : []) {
    const isPeer = other !== first && !other.isController && kafka.racks.get(other.id) === rack;
    if (isPeer && restart.length < maxPerRack && !whyNotYet([...restart, other])) restart.push(other);
  }
  return { restart };
}

export function planRoll(
  policy: RollPolicy,
  nodes: NodeObservation[],
  kafka: KafkaMetadata | undefined,
  now: number,
): RollPlan {
  const present = nodes.filter(({ pod }) => pod && !pod.metadata.deletionTimestamp);
  const forced = present.filter(
    ({ pod }) => pod?.metadata.annotations?.[ANNOTATIONS.forceRestart] === 'true',
  );
  if (forced.length > 0) return { restart: forced };
  const outdated = present.filter(({ isOutdated }) => isOutdated);
  if (outdated.length === 0) return { restart: [] };

  const input = { nodes, kafka, down: nodes.filter(({ isUp }) => !isUp).map(({ id }) => id), now };
  const broken = outdated.filter(
    (node) => !node.isUp && !isServing(node, kafka) && mayReplaceDown(node, input),
  );
  if (broken.length > 0) return { restart: broken };
  const missing = nodes.find((node) => node.desired && !present.includes(node));
  if (missing) return { restart: [], waitingFor: `Node ${missing.id} is getting a new pod` };
  const serving = outdated.find((node) => isServing(node, kafka) && mayReplaceServing(node, input));
  if (serving) return { restart: [serving] };
  if (!kafka) return { restart: [], waitingFor: 'Kafka cannot be asked whether a restart is safe' };
  return restartHealthy(policy, outdated, input, kafka);
}
