// Whether a driver has ended, and how. Only Spark's own container counts: sidecars decide nothing.
import type { ContainerStatus } from '../../../kube/pods.ts';
import { transition, type ApplicationPhase, type PhaseTransition } from '../model/state.ts';
import { crashOf, type SparkPod } from '../pod-state.ts';

export function sparkContainerIn({ status, driver }: SparkPod): ContainerStatus | undefined {
  return status?.containerStatuses?.find(({ name }) => name === driver?.container);
}

function evictionOf({ status = {} }: SparkPod): { cause: string; time: number } | undefined {
  const disruption = status.conditions?.find(
    (each) => each.type === 'DisruptionTarget' && each.status === 'True',
  );
  if (!disruption && status.reason !== 'Evicted') return undefined;
  return {
    cause: status.message || disruption?.message || disruption?.reason || 'no cause is given',
    time: Date.parse(disruption?.lastTransitionTime ?? ''),
  };
}

/**
 * Whether the exit may be the work of a preStop hook, which runs when the pod is deleted. Without one, a JVM that
 * is stopped exits with 143, so a 0 means that the work was done.
 */
function isStoppedByHook(
  { metadata, driver }: SparkPod,
  finishedAt: number,
  askedAt: string | undefined,
): boolean {
  const { deletionTimestamp, deletionGracePeriodSeconds: grace = 0 } = metadata;
  if (!deletionTimestamp || !driver?.hasStopHook) return false;
  // The kubelet's last deletion has no grace, and may move the timestamp past the exit.
  const began =
    grace > 0 ? Date.parse(deletionTimestamp) - grace * 1000 : Date.parse(askedAt ?? deletionTimestamp);
  return !(finishedAt < began);
}

function describeFailure(pod: SparkPod): string {
  const { metadata, status = {}, driver } = pod;
  const own = sparkContainerIn(pod);
  const causes = [
    metadata.deletionTimestamp && 'its pod was deleted',
    [status.reason, status.message].filter(Boolean).join(': '),
    [...(own?.state?.terminated ? [own] : []), ...(status.initContainerStatuses ?? [])]
      .map(crashOf)
      .find(Boolean),
    driver?.exception,
  ];
  return causes.filter(Boolean).join('; ') || 'its pod failed, and Kubernetes gives no cause';
}

function classifyEnd(pod: SparkPod, askedAt: string | undefined): [ApplicationPhase, string] | undefined {
  const { phase } = pod.status ?? {};
  const own = sparkContainerIn(pod);
  const exit = own?.state?.terminated ?? (own?.restartCount ? own.lastState?.terminated : undefined);
  const eviction = evictionOf(pod);
  // An evicted pod goes the moment that it stops, so its last status may never be seen.
  const isLeaving = eviction && pod.metadata.deletionTimestamp;
  if (!exit && !isLeaving && phase !== 'Failed' && phase !== 'Succeeded') return undefined;
  const isClean = exit ? exit.exitCode === 0 : phase === 'Succeeded';
  // A driver that is told to stop may exit with 0, its work undone.
  const finishedAt = Date.parse(exit?.finishedAt ?? '');
  if (isClean && (!eviction || finishedAt < eviction.time) && !isStoppedByHook(pod, finishedAt, askedAt))
    return ['succeeded', 'The driver finished'];
  if (eviction) return ['evicted', `The driver was evicted: ${eviction.cause}`];
  return ['failed', `The driver failed: ${describeFailure(pod)}`];
}

/** Enough of a pod's status to tell what happened once the pod has gone. Free text is left to the transition's message. */
function summarizePodStatus({ status = {} }: SparkPod): object {
  const brief = (all: ContainerStatus[] | undefined): object[] | undefined =>
    all?.map(({ name, ready, restartCount, state: { waiting, running, terminated } = {} }) => ({
      name,
      ready,
      restartCount,
      state: {
        running,
        waiting: waiting && { reason: waiting.reason },
        terminated: terminated && {
          exitCode: terminated.exitCode,
          reason: terminated.reason,
          finishedAt: terminated.finishedAt ?? undefined,
        },
      },
    }));
  const { phase, reason, containerStatuses, initContainerStatuses } = status;
  return {
    phase,
    reason,
    containerStatuses: brief(containerStatuses),
    initContainerStatuses: brief(initContainerStatuses),
  };
}

export function endTransition(
  pod: SparkPod,
  phase: ApplicationPhase,
  message: string,
  now: number,
): PhaseTransition {
  return { ...transition(phase, message, now), driverStatus: summarizePodStatus(pod) };
}

/** The attempt's end, if its driver has ended. `askedAt` is when the application was deleted, if it was. */
export function observeDriverEnd(pod: SparkPod, now: number, askedAt?: string): PhaseTransition | undefined {
  const end = classifyEnd(pod, askedAt);
  return end && endTransition(pod, ...end, now);
}
