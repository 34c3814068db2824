// Why a pod is not becoming ready, as far as Kubernetes itself says. What a crash means is the engine's to say.
import type { IContainerStatus, IPodStatus } from 'kubernetes-models/v1';
import type { KubeObject } from '../schema/object.ts';

/** How the container last ended. A failed one is restarted, so that may be an earlier life. */
export function lastExitOf(
  container: Pick<IContainerStatus, 'state' | 'lastState'> | undefined,
): NonNullable<IContainerStatus['state']>['terminated'] {
  return container?.state?.terminated ?? container?.lastState?.terminated;
}

/** The step of starting the container at which the kubelet is stuck, if it is. */
export function stuckStepOf({ state }: Pick<IContainerStatus, 'state'>): 'pull' | 'start' | undefined {
  const reason = state?.waiting?.reason ?? '';
  if (/ImagePull|ImageNeverPull|InvalidImageName/.test(reason)) return 'pull';
  return /^(Create|Run)Container/.test(reason) ? 'start' : undefined;
}

/** Why the kubelet cannot start the container. `imageNote` follows the news that its image cannot be pulled. */
export function startProblemOf({ name, state }: IContainerStatus, imageNote = ''): string | undefined {
  const step = stuckStepOf({ state });
  // The kubelet alternates between reasons for a failed pull; one wording keeps status still.
  if (step === 'pull') return `the image of container ${name} cannot be pulled${imageNote}`;
  return step && `container ${name} cannot start: ${state?.waiting?.message}`;
}

/** That the pod cannot be scheduled, or else the first of its containers' problems. */
export function describePodProblem(
  { metadata, status }: KubeObject & { status?: Pick<IPodStatus, 'conditions'> },
  problems: (string | undefined)[],
): string | undefined {
  const unscheduled = status?.conditions?.find(
    (each) => each.type === 'PodScheduled' && each.status === 'False',
  );
  const problem = unscheduled ? `it cannot be scheduled: ${unscheduled.message}` : problems.find(Boolean);
  return problem && `pod ${metadata.name}: ${problem}`;
}
