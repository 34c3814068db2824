// The part of a pod that caches keep, and why a pod is not becoming ready. Only an engine can explain a crash.
import type { IContainerState, IContainerStatus, IPodSpec, IPodStatus } from 'kubernetes-models/v1';
import type { KubeObject } from '../schema/object.ts';

export type ContainerStatus = Pick<
  IContainerStatus,
  'name' | 'ready' | 'restartCount' | 'state' | 'lastState'
>;

export interface Pod extends KubeObject {
  spec?: Partial<IPodSpec>;
  status?: Pick<IPodStatus, 'phase' | 'podIP' | 'reason' | 'message' | 'conditions'> & {
    containerStatuses?: ContainerStatus[];
    initContainerStatuses?: ContainerStatus[];
  };
}

const slim = (statuses: ContainerStatus[] | undefined): ContainerStatus[] | undefined =>
  statuses?.map(({ name, ready, restartCount, state, lastState }) => ({
    name,
    ready,
    restartCount,
    state,
    lastState,
  }));

/** Pods outnumber everything else that is cached, so only this much of their status is kept. */
export function projectPodStatus({ status = {} }: Pod, conditionTypes: string[]): Pod['status'] {
  const { phase, podIP, reason, message } = status;
  return {
    phase,
    podIP,
    reason,
    message,
    conditions: status.conditions?.filter(({ type }) => conditionTypes.includes(type)),
    containerStatuses: slim(status.containerStatuses),
    initContainerStatuses: slim(status.initContainerStatuses),
  };
}

/** Init containers come first, as they start first. */
export const containerStatusesOf = (pod: Pod | undefined): ContainerStatus[] => [
  ...(pod?.status?.initContainerStatuses ?? []),
  ...(pod?.status?.containerStatuses ?? []),
];

/** A pod that is being deleted does not count, though its probes may still pass. */
export function isPodReady(pod: Pod | undefined): boolean {
  const holds = pod?.status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');
  return Boolean(holds && !pod?.metadata.deletionTimestamp);
}

/** How the container last ended. The kubelet restarts a failed container, so this may be of an earlier run. */
export function lastExitOf(
  container: Pick<ContainerStatus, 'state' | 'lastState'> | undefined,
): IContainerState['terminated'] {
  return container?.state?.terminated ?? container?.lastState?.terminated;
}

/** The step of starting the container at which the kubelet is stuck, if it is. */
export function stuckStepOf({ state }: Pick<ContainerStatus, 'state'>): 'pull' | 'start' | undefined {
  const reason = state?.waiting?.reason ?? '';
  if (/ImagePull|ImageNeverPull|InvalidImageName/.test(reason)) return 'pull';
  return /^(Create|Run)Container/.test(reason) ? 'start' : undefined;
}

/** Why the kubelet cannot start the container. `imageNote` is appended if its image cannot be pulled. */
export function startProblemOf({ name, state }: ContainerStatus, imageNote = ''): string | undefined {
  const step = stuckStepOf({ state });
  // The kubelet alternates between reasons for a failed pull. One wording keeps status from changing with them.
  if (step === 'pull') return `the image of container ${name} cannot be pulled${imageNote}`;
  return step && `container ${name} cannot start: ${state?.waiting?.message}`;
}

/** Says that the pod cannot be scheduled, or else gives the first of its containers' problems. */
export function describePodProblem(
  { metadata, status }: Pick<Pod, 'metadata' | 'status'>,
  problems: (string | undefined)[],
): string | undefined {
  const unscheduled = status?.conditions?.find(
    (each) => each.type === 'PodScheduled' && each.status === 'False',
  );
  const problem = unscheduled ? `it cannot be scheduled: ${unscheduled.message}` : problems.find(Boolean);
  return problem && `pod ${metadata.name}: ${problem}`;
}
