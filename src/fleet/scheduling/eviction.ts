// Leaving a cluster. An eviction is decided together with its destination, in one write of the binding,
// so there is no moment at which the work has none. Until it has taken effect, it can be called off.
import { timestamp } from '../../schema/conditions.ts';
import type { CopyHealth } from '../../contracts/interpreter.ts';
import type { Labels } from '../../schema/object.ts';
import type { Reason } from '../../schema/reasons.ts';
import { checkLabels } from '../../manifests/metadata.ts';
import type { EventInput } from '../../runtime/status/events.ts';
import { isSuspendedIn, type BindingSpec, type EvictionTask, type Target } from '../model/binding.ts';
import type { MemberView } from '../model/cluster.ts';
import { purgeOf, type StatePreservation } from '../model/placement.ts';
import { evaluateTemplate } from './json-path.ts';
import { explainPins, scheduleKeepingData, type PinnedRequest } from './keep-data.ts';
import { outageDeadline, taintDeadline } from './taints.ts';

/** What is known of the copy in one cluster. There is none once its Work is being deleted. */
export interface CopyObservation {
  isApplied: boolean;
  health: CopyHealth;
  unhealthySince?: number;
  status?: object;
}

export interface SchedulingInput extends PinnedRequest {
  copies: ReadonlyMap<string, CopyObservation>;
  /** The clusters in which a workload that would hold data has never been applied. */
  neverApplied?: ReadonlySet<string>;
}

/** Why work stays in a cluster that is in trouble. */
interface Hold {
  reason: Reason;
  message: string;
}

/** A step's result. `input` has the new spec and affinity. */
export interface EvictionPlan {
  input: SchedulingInput;
  events: EventInput[];
  holds: Hold[];
  /** When time alone will next change the outcome. */
  wakeAt: number;
}

const TAINT = { reason: 'TaintUntolerated', producer: 'TaintManager' } as const;
const APPLICATION = {
  reason: 'ApplicationFailure',
  producer: 'resource-binding-application-failover-controller',
} as const;
export const APPLICATION_FAILURE = APPLICATION.reason;
export const EVICTION_REASONS = [TAINT.reason, APPLICATION.reason];
const DEFAULT_GRACE_SECONDS = 600;

type Cause = (typeof TAINT | typeof APPLICATION) & { message: string; dueAt: number };

const memberNamed = ({ members }: SchedulingInput, name: string): MemberView | undefined =>
  members.find((member) => member.name === name);

export function graceEndOf({
  creationTimestamp,
  gracePeriodSeconds = DEFAULT_GRACE_SECONDS,
}: EvictionTask): number {
  return creationTimestamp ? Date.parse(creationTimestamp) + gracePeriodSeconds * 1000 : Infinity;
}

function hasRecovered({ fromCluster, producer }: EvictionTask, input: SchedulingInput): boolean {
  const member = memberNamed(input, fromCluster);
  const copy = input.copies.get(fromCluster);
  if (!copy || !member?.isReady || taintDeadline(input.spec, member, input.now) <= input.now) return false;
  return producer === TAINT.producer || (producer === APPLICATION.producer && copy.health === 'Healthy');
}

function isOver(task: EvictionTask, { spec, copies, now, isSingle }: SchedulingInput): boolean {
  if (task.suppressDeletion !== undefined) return !task.suppressDeletion;
  const successors = (spec.clusters ?? []).map(({ name }) => copies.get(name));
  const isLate = now >= graceEndOf(task);
  if (purgeOf(task.purgeMode) === 'Directly' && copies.has(task.fromCluster) && (isSingle || !isLate))
    return false;
  // However late it is, the old copy stays until there is a new one.
  return (
    successors.length > 0 &&
    successors.every((copy) => copy?.health === 'Healthy' || (isLate && copy?.isApplied))
  );
}

/** Ends the tasks that are done, and calls off those whose cause went before they took effect. */
export function reviewTasks(before: SchedulingInput): EvictionPlan {
  const plan: EvictionPlan = { input: before, events: [], holds: [], wakeAt: Infinity };
  for (const task of before.spec.gracefulEvictionTasks ?? []) {
    const { input } = plan;
    const { spec, copies, finished, now } = input;
    const others = spec.gracefulEvictionTasks?.filter((other) => other !== task) ?? [];
    const isReplaced =
      purgeOf(task.purgeMode) !== 'Directly' &&
      spec.clusters?.every(({ name }) => copies.get(name)?.health === 'Healthy');
    // An eviction is called off if the old copy has finished, since its successor would only repeat the work.
    const hasFinished =
      task.previous !== undefined &&
      finished.has(task.fromCluster) &&
      copies.has(task.fromCluster) &&
      !spec.clusters?.every(({ name }) => finished.has(name));
    if (!hasFinished && isOver(task, input)) {
      plan.input = { ...input, spec: { ...spec, gracefulEvictionTasks: others } };
    } else if (task.previous && (hasFinished || (!isReplaced && hasRecovered(task, input)))) {
      const clusters = task.previous.clusters.filter(
        ({ name }) => copies.has(name) && !others.some(({ fromCluster }) => fromCluster === name),
      );
      plan.input = {
        ...input,
        affinityName: task.previous.affinityName,
        spec: { ...spec, clusters, gracefulEvictionTasks: others },
      };
      plan.events.push({
        type: 'Normal',
        reason: 'EvictionCalledOff',
        message: `${task.fromCluster} ${hasFinished ? 'finished' : 'recovered'} before it was replaced, so the work stays there`,
      });
    } else if (task.previous && isReplaced) {
      // A task that keeps its old copy outlives the failover, which no later trouble may undo.
      const { previous, ...done } = task;
      const gracefulEvictionTasks = spec.gracefulEvictionTasks?.map((each) => (each === task ? done : each));
      plan.input = { ...input, spec: { ...spec, gracefulEvictionTasks } };
    } else if (graceEndOf(task) > now) plan.wakeAt = Math.min(plan.wakeAt, graceEndOf(task));
  }
  return plan;
}

/** The earliest reason to leave the member. Its `dueAt` is Infinity if there is none. */
function causeIn(member: MemberView, { spec, copies, now }: SchedulingInput): Cause {
  const { name } = member;
  const { unhealthySince = Infinity } = copies.get(name) ?? {};
  const { tolerationSeconds = Infinity } = spec.failover?.application?.decisionConditions ?? {};
  const causes: Cause[] = [
    { ...TAINT, message: `${name} is unreachable`, dueAt: outageDeadline(spec, member) },
    { ...TAINT, message: `${name} has a NoExecute taint`, dueAt: taintDeadline(spec, member, now) },
    {
      ...APPLICATION,
      message: `The copy in ${name} is unhealthy`,
      dueAt: unhealthySince + tolerationSeconds * 1000,
    },
  ];
  return causes.reduce((first, cause) => (cause.dueAt < first.dueAt ? cause : first));
}

function whyNeverLeft({ name, downSince }: MemberView, { failover }: BindingSpec): Hold {
  if (downSince === undefined)
    return {
      reason: 'MemberNotReady',
      message: `The hub cannot use ${name}, which may be running well, so nothing moves; see the status of Cluster ${name}`,
    };
  return failover?.cluster
    ? {
        reason: 'Tolerated',
        message: `${name} is unreachable, and clusterTolerations tolerate that for ever; give the toleration tolerationSeconds`,
      }
    : {
        reason: 'FailoverNotConfigured',
        message: `${name} is unreachable, and nothing moves because the policy has no failover.cluster; add it to leave such a member`,
      };
}

function preserve({ rules }: StatePreservation, status: object | undefined): Labels | string {
  const labels: Labels = {};
  for (const { aliasLabelName, jsonPath } of rules) {
    const result = evaluateTemplate(jsonPath, status);
    if ('problem' in result) return `the rule for ${aliasLabelName} ${result.problem}`;
    labels[aliasLabelName] = result.text;
  }
  const [finding] = checkLabels(labels, []);
  return finding ? `for ${finding.path.join('')}, ${finding.message}` : labels;
}

function taskFor(
  target: Target,
  cause: Cause,
  { spec, copies, neverApplied, affinityName, isSingle, now }: SchedulingInput,
): EvictionTask | Hold {
  const { clusters = [], failover } = spec;
  const application = cause.reason === APPLICATION.reason ? failover?.application : undefined;
  const { purgeMode, statePreservation } = application ?? failover?.cluster ?? {};
  const isKept = purgeOf(purgeMode) === 'Never';
  if (isSingle && isKept)
    return {
      reason: 'WouldRunTwice',
      message: `${cause.message}, but with purgeMode Never it would run twice; use Directly`,
    };
  const preservedLabelState =
    statePreservation && preserve(statePreservation, copies.get(target.name)?.status);
  if (typeof preservedLabelState === 'string')
    return {
      reason: 'StateNotPreserved',
      message: `${cause.message}, but ${preservedLabelState}; correct statePreservation`,
    };
  return {
    fromCluster: target.name,
    producer: cause.producer,
    reason: cause.reason,
    message: cause.message,
    purgeMode: isSingle ? 'Directly' : purgeOf(purgeMode),
    replicas: target.replicas,
    gracePeriodSeconds: application?.gracePeriodSeconds,
    suppressDeletion: isKept || undefined,
    preservedLabelState,
    clustersBeforeFailover: application && clusters.map(({ name }) => name),
    creationTimestamp: timestamp(now),
    // Going back to a member that never had the workload would give up the data of its first copy.
    previous: neverApplied?.has(target.name) ? undefined : { clusters, affinityName },
  };
}

function evict(
  target: Target,
  cause: Cause,
  input: SchedulingInput,
): SchedulingInput | (Hold & { wakeAt?: number }) {
  if (input.pins?.has(target.name))
    return {
      reason: 'WouldLoseData',
      message: `${cause.message}, but ${explainPins(input, [target.name])}`,
    };
  const task = taskFor(target, cause, input);
  if (!('fromCluster' in task)) return task;
  const { clusters = [], gracefulEvictionTasks = [] } = input.spec;
  const spec = {
    ...input.spec,
    clusters: clusters.filter(({ name }) => name !== target.name),
    gracefulEvictionTasks: [...gracefulEvictionTasks, task],
  };
  const result = scheduleKeepingData({ ...input, spec, isFresh: false });
  const stays = (why: string): Hold => ({
    reason: 'NoDestination',
    message: `${cause.message}, but the work stays there. ${why}`,
  });
  if ('reason' in result) return stays(result.message);

  const gains = ({ name, replicas = 0 }: Target): boolean =>
    !clusters.some((old) => old.name === name && (old.replicas ?? 0) >= replicas);
  // Dropping an unhealthy duplicate would cure nothing: the next schedule would bring it back.
  const takers = (cause.reason === APPLICATION.reason ? result.clusters.filter(gains) : result.clusters)
    .flatMap(({ name }) => memberNamed(input, name) ?? [])
    .filter(({ name, isReady }) => isReady && !isSuspendedIn(spec, name));
  if (takers.length === 0) return stays('No other cluster is ready to take it');
  const steadyAt = Math.min(...takers.map((member) => member.steadyAt ?? 0));
  if (steadyAt > input.now)
    return { ...stays('The other clusters have only just come back'), wakeAt: steadyAt };
  return { ...input, affinityName: result.affinityName, spec: { ...spec, clusters: result.clusters } };
}

/** Leaves each cluster whose toleration has run out, if the work has somewhere to go. */
export function startEvictions(before: SchedulingInput): EvictionPlan {
  const plan: EvictionPlan = { input: before, events: [], holds: [], wakeAt: Infinity };
  for (const { name } of before.spec.clusters ?? []) {
    const { input } = plan;
    const member = memberNamed(input, name);
    const target = input.spec.clusters?.find((each) => each.name === name);
    if (!member || !target || input.finished.has(name)) continue;
    const cause = causeIn(member, input);
    if (cause.dueAt === Infinity) {
      if (!member.isReady) plan.holds.push(whyNeverLeft(member, input.spec));
    } else if (cause.dueAt > input.now) {
      plan.wakeAt = Math.min(plan.wakeAt, cause.dueAt);
      const outlook = input.pins?.has(name)
        ? 'the work stays even if that lasts, since it has data there'
        : 'it is left if that outlasts its toleration';
      plan.holds.push({ reason: 'Tolerating', message: `${cause.message}; ${outlook}` });
    } else {
      const result = evict(target, cause, input);
      if ('reason' in result) {
        plan.holds.push({ reason: result.reason, message: result.message });
        plan.wakeAt = Math.min(plan.wakeAt, result.wakeAt ?? Infinity);
        continue;
      }
      plan.input = result;
      // The task may be over at once, where the other copies are healthy already.
      plan.wakeAt = input.now;
      const destination = result.spec.clusters?.map((each) => each.name).join(', ');
      plan.events.push({
        type: 'Warning',
        reason: cause.reason,
        message: `${cause.message}; leaving it for ${destination}`,
      });
    }
  }
  return plan;
}
