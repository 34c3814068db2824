// Tells a launch that can plainly never start from one that is slow. A registry that is down, a node that is
// still to come and a store that does not answer all pass by themselves, and are left to the rollback deadline.
import { parseGuardResult } from '../../../guard/protocol.ts';
import {
  containerStatusesOf,
  lastExitOf,
  stuckStepOf,
  type ContainerStatus,
  type Pod,
} from '../../../kube/pods.ts';
import { ageMs } from '../lifecycle/record.ts';
import type { PodReference } from '../model/fields.ts';
import { PERMIT_SUFFIX } from '../model/naming.ts';
import { referencesOf } from '../model/pod-needs.ts';
import { crashOf, flinkContainerOf, reportOf } from '../pod-state.ts';
import { referenceProblems } from '../references.ts';
import { podsOf } from './live-children.ts';
import type { CachedObservation, ClusterObservation } from './observation.ts';

/** The time for an object to turn up that is applied together with the spec, or made by a controller. */
const OBJECT_GRACE_MS = 20_000;
/** The time for the kubelet to get past an error at its third or fourth try, such as a new node's registry login. */
const RETRY_GRACE_MS = 60_000;
/** The crashes after which a container counts as never starting. They take half a minute at the least. */
const MAX_CRASHES = 3;

const IMAGE_MISSING =
  /: not found|manifest unknown|name unknown|no match(ing manifest)? for|code = NotFound/i;
const IMAGE_REFUSED = /access denied|unauthorized|forbidden|no basic auth|no such host/i;
const CONFIG_FAULT = /not found|couldn't find key|runAsNonRoot|runAsUser/;
const RUNTIME_BUSY = /deadline exceeded|timed out|is reserved|already in use|unavailable|no space left/i;

function pullFailure(reason: string, message: string, podAgeMs: number): string | undefined {
  if (reason === 'InvalidImageName') return 'has an invalid name';
  if (reason === 'ErrImageNeverPull') return 'is not on the node, and its pull policy is Never';
  if (IMAGE_MISSING.test(message)) return 'does not exist';
  return IMAGE_REFUSED.test(message) && podAgeMs >= RETRY_GRACE_MS
    ? 'is refused by its registry, or there is no such registry'
    : undefined;
}

/** A guard's refusal and an unreachable jar do not count, since each has a remedy of its own. */
function crashLoopOf(container: ContainerStatus): string | undefined {
  const isExcused =
    parseGuardResult(lastExitOf(container)?.message) !== undefined ||
    reportOf(container).reason === 'JarUnreachable';
  const crash = container.restartCount >= MAX_CRASHES && !container.state?.running && crashOf(container);
  return crash && !isExcused ? `it keeps crashing: ${crash}` : undefined;
}

function failureOfContainer(container: ContainerStatus, pod: Pod, now: number): string | undefined {
  const { name, state } = container;
  const { reason = '', message = '' } = state?.waiting ?? {};
  const podAgeMs = ageMs(pod.metadata.creationTimestamp, now);
  if (stuckStepOf(container) === 'pull') {
    const failure = pullFailure(reason, message, podAgeMs);
    return failure && `the image of container ${name} ${failure}`;
  }
  // A missing permit is no fault of the spec: Spillway withholds it on purpose.
  const isMisconfigured =
    reason === 'CreateContainerConfigError' && CONFIG_FAULT.test(message) && !message.includes(PERMIT_SUFFIX);
  const isUncreatable = reason === 'CreateContainerError' && !RUNTIME_BUSY.test(message);
  if ((isMisconfigured && podAgeMs >= OBJECT_GRACE_MS) || (isUncreatable && podAgeMs >= RETRY_GRACE_MS))
    return `container ${name} cannot be created: ${message}`;
  return crashLoopOf(container);
}

function failureOfPod(pod: Pod, now: number): string | undefined {
  const failure = containerStatusesOf(pod)
    .map((container) => failureOfContainer(container, pod, now))
    .find(Boolean);
  return failure && `pod ${pod.metadata.name}: ${failure}`;
}

/** If one of these pods has started, the spec is sound, and the others' problems are their nodes'. */
function failureAmong(pods: Pod[], now: number): string | undefined {
  const isUp = ({ status }: Pod): boolean =>
    status?.containerStatuses?.every(({ state, restartCount }) => state?.running && !restartCount) ?? false;
  return pods.some(isUp) ? undefined : pods.map((pod) => failureOfPod(pod, now)).find(Boolean);
}

/**
 * A pod that lacks a volume's source says nothing in its status, and one that lacks its service account is
 * never made. These are worth looking up while pods have not started, unless a rollback would need them too.
 */
export function suspectReferences(observation: CachedObservation & { now: number }): PodReference[] {
  const { cluster, assessment, launch, liveChildren, now } = observation;
  const { stableModel } = liveChildren;
  if (!stableModel || !(ageMs(cluster.state.revision?.trialSince, now) >= OBJECT_GRACE_MS)) return [];
  const hasStarted = (component: 'jobmanager' | 'taskmanager'): boolean =>
    podsOf(launch, component).some((pod) => flinkContainerOf(pod)?.state?.running);
  const isClientWaiting = launch.pods.some(
    ({ metadata, status }) => !metadata.labels?.component && !status?.podIP,
  );
  if (hasStarted('jobmanager') && hasStarted('taskmanager') && !isClientWaiting) return [];
  const old = referencesOf(stableModel);
  return referencesOf(assessment.running).filter(
    ({ kind, name }) => !old.some((each) => each.kind === kind && each.name === name),
  );
}

/** Why the present launch can never start, if that is plain. */
export function findStartFailure(observation: ClusterObservation): string | undefined {
  const { launch, liveChildren, now } = observation;
  const live = launch.pods.filter(({ metadata }) => !metadata.deletionTimestamp);
  const kinds = ['jobmanager', 'taskmanager', undefined].map((component) =>
    live.filter(({ metadata }) => metadata.labels?.component === component),
  );
  const [missing] = referenceProblems(suspectReferences(observation), liveChildren.referencedObjects);
  const failure = missing ?? kinds.map((pods) => failureAmong(pods, now)).find(Boolean);
  return failure && `it cannot start: ${failure}`;
}
