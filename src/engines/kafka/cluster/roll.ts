// Which nodes to restart now. A pass takes one step, from what it sees, so a crash loses nothing.
//
// 1. Nodes that are down go first, since they serve nobody. But while the new revision fails on one node, it is
//    given to no other that has served: a bad config costs one node, and reverting the spec replaces that one.
// 2. A node that is up goes only when every pod exists, fewer than `failureThreshold` others are in trouble,
//    and Kafka says that the quorum and every partition can spare it.
// 3. Controllers go before brokers, and the active one after its peers.
import type { ClusterSpec } from '../model/cluster.ts';
import { ANNOTATIONS } from '../model/names.ts';
import { isHalfReady, isReady, runningSince, podProblem } from '../model/pod.ts';
import { hazardOf, laggards } from './availability.ts';
import type { Member } from './members.ts';
import type { View } from './view.ts';

/** A broker that has served and is starting again may be recovering its logs, which a restart would repeat. */
const RECOVERY_MS = 10 * 60_000;

export interface Roll {
  restart: Member[];
  /** Why outdated nodes are left as they are. */
  waitingFor?: string;
}

interface Scene {
  members: Member[];
  view: View | undefined;
  down: number[];
  now: number;
}

function mayReplaceDown({ id, pod, isProven }: Member, { members, view, down, now }: Scene): boolean {
  const isFailing = members.some(
    (other) => other.node && !other.isOutdated && !other.isProven && podProblem(other.pod),
  );
  if (isProven && isFailing) return false;
  if (podProblem(pod)) return true;
  const since = runningSince(pod);
  if (isProven && now - (since ?? (Date.parse(pod?.metadata.creationTimestamp ?? '') || now)) < RECOVERY_MS)
    return false;
  // Though not ready, it may be a voter.
  return view && since !== undefined ? !hazardOf(view, [id], down) : !isReady(pod);
}

/** Its pod is not ready, but partitions or the quorum may still rest on it. */
function isServing({ id, pod, isBroker }: Member, view: View | undefined): boolean {
  if (!isHalfReady(pod)) return false;
  if (!view) return true;
  return isBroker ? view.racks.has(id) : view.voters.some((voter) => voter.id === id && voter.isCaughtUp);
}

function mayReplaceServing({ id }: Member, { members, view }: Scene): boolean {
  if (members.some(({ node, isOutdated, isProven, isUp }) => node && !isOutdated && !isProven && !isUp))
    return false;
  const stopped = members.filter((other) => !other.isUp && !isServing(other, view)).map((other) => other.id);
  if (view) return !hazardOf(view, [id], stopped);
  // Only a ready broker can be asked, so the first must go without.
  return stopped.length === 0 && !members.some(({ isBroker, isUp }) => isBroker && isUp);
}

function inOrder(outdated: Member[], { activeController, voters }: View): Member[] {
  const peers = outdated.filter(
    ({ id, isController }) => id !== activeController && (isController || voters.length === 0),
  );
  return outdated
    .filter(({ id }) => id !== activeController || peers.length === 0)
    .sort((a, b) => Number(b.isController) - Number(a.isController));
}

function whyNotRestartable(
  targets: Member[],
  threshold: number,
  { members, down }: Scene,
  view: View,
): string | undefined {
  const ids = targets.map(({ id }) => id);
  const behind = laggards(view);
  const unhealthy = members.filter(
    ({ id, node, isUp }) => node && !ids.includes(id) && (!isUp || behind.has(id)),
  );
  // One that has never served with the new revision may be its first victim, whatever the threshold.
  const blocker = unhealthy.find(({ isProven, isUp }) => !isProven && !isUp) ?? unhealthy[threshold - 1];
  if (blocker) return `node ${blocker.id} is ${blocker.isUp ? 'catching up' : 'not ready'}`;
  return hazardOf(view, ids, down);
}

function restartHealthy(spec: ClusterSpec, outdated: Member[], scene: Scene, view: View): Roll {
  const { failureThreshold = 1, concurrentBrokerRestartCountPerRack: most = 1 } =
    spec.rollingUpgradeConfig ?? {};
  const whyNotYet = (targets: Member[]): string | undefined =>
    whyNotRestartable(targets, Math.max(1, failureThreshold), scene, view);
  const candidates = inOrder(outdated, view).filter(({ isUp }) => isUp);
  const first = candidates.find((member) => !whyNotYet([member]));
  if (!first) {
    const [next] = candidates;
    return {
      restart: [],
      waitingFor: next
        ? `Node ${next.id} is next, but ${whyNotYet([next])}`
        : `Node ${scene.down[0]} is not ready`,
    };
  }
  const restart = [first];
  const rack = view.racks.get(first.id);
  // A revision is tried on one node alone.
  const isTried = scene.members.some(
    ({ isBroker, wanted, isOutdated, isProven }) => isBroker && wanted && !isOutdated && isProven,
  );
  for (const other of rack && isTried && !first.isController ? candidates : []) {
    const isPeer = other !== first && !other.isController && view.racks.get(other.id) === rack;
    if (isPeer && restart.length < most && !whyNotYet([...restart, other])) restart.push(other);
  }
  return { restart };
}

export function planRoll(spec: ClusterSpec, members: Member[], view: View | undefined, now: number): Roll {
  const present = members.filter(({ pod }) => pod && !pod.metadata.deletionTimestamp);
  const forced = present.filter(
    ({ pod }) => pod?.metadata.annotations?.[ANNOTATIONS.forceRestart] === 'true',
  );
  if (forced.length > 0) return { restart: forced };
  const outdated = present.filter(({ isOutdated }) => isOutdated);
  if (outdated.length === 0) return { restart: [] };

  const scene = { members, view, down: members.filter(({ isUp }) => !isUp).map(({ id }) => id), now };
  const broken = outdated.filter(
    (member) => !member.isUp && !isServing(member, view) && mayReplaceDown(member, scene),
  );
  if (broken.length > 0) return { restart: broken };
  const missing = members.find((member) => member.node && !present.includes(member));
  if (missing) return { restart: [], waitingFor: `Node ${missing.id} is getting a new pod` };
  const serving = outdated.find((member) => isServing(member, view) && mayReplaceServing(member, scene));
  if (serving) return { restart: [serving] };
  if (!view) return { restart: [], waitingFor: 'Kafka cannot be asked whether a restart is safe' };
  return restartHealthy(spec, outdated, scene, view);
}
