// What a node's pod says of the Kafka process in it.
import {
  containerStatusesOf,
  describePodProblem,
  isPodReady,
  lastExitOf,
  projectPodStatus,
  startProblemOf,
  type ContainerStatus,
  type Pod,
} from '../../../kube/pods.ts';
import { ANNOTATIONS, CONTAINER } from './names.ts';

export function projectPod(pod: Pod): Pod {
  const { apiVersion, kind, metadata, spec } = pod;
  return {
    apiVersion,
    kind,
    metadata,
    spec: {
      nodeName: spec?.nodeName,
      restartPolicy: spec?.restartPolicy,
      containers: spec?.containers?.map(({ name, image }) => ({ name, image })),
    },
    status: projectPodStatus(pod, ['Ready', 'PodScheduled']),
  };
}

const kafkaIn = (pod: Pod | undefined): ContainerStatus | undefined =>
  pod?.status?.containerStatuses?.find(({ name }) => name === CONTAINER);

export const revisionOf = (pod: Pod | undefined): string | undefined =>
  pod?.metadata.annotations?.[ANNOTATIONS.revision];

export const imageOf = (pod: Pod | undefined): string | undefined =>
  pod?.spec?.containers?.find(({ name }) => name === CONTAINER)?.image;

/** When Kafka's present process started, if one is running. */
export function runningSince(pod: Pod | undefined): number | undefined {
  const startedAt = kafkaIn(pod)?.state?.running?.startedAt;
  return startedAt === undefined ? undefined : Date.parse(startedAt);
}

/** Kafka passes its probe, and yet the pod is not ready: another container fails, most likely. */
export const isHalfReady = (pod: Pod | undefined): boolean =>
  Boolean(kafkaIn(pod)?.ready) && !isPodReady(pod) && !pod?.metadata.deletionTimestamp;

/** Whether the pod will never run again: it was evicted, or its restart policy is another operator's. */
export function hasEnded(pod: Pod): boolean {
  if (['Failed', 'Succeeded'].includes(pod.status?.phase ?? '')) return true;
  return pod.spec?.restartPolicy === 'Never' && Boolean(kafkaIn(pod)?.state?.terminated);
}

function crashOf(container: ContainerStatus): string | undefined {
  const { name, ready, restartCount, state } = container;
  const exit = lastExitOf(container);
  // A single crash is not reported, since the kubelet restarts the container at once.
  if (ready || !exit || restartCount < (state?.running ? 2 : 1)) return undefined;
  const lastError = exit.message
    ?.match(/(?<![\w.])[\w.]*(Exception|Error): .*/g)
    ?.at(-1)
    ?.slice(0, 300);
  const cause = exit.reason === 'OOMKilled' ? 'it ran out of memory' : (lastError ?? 'see its log');
  return `container ${name} keeps exiting with code ${exit.exitCode}: ${cause}`;
}

/** Why the pod is not becoming ready, if Kubernetes says. */
export function podProblem(pod: Pod | undefined): string | undefined {
  if (!pod || isPodReady(pod) || pod.metadata.deletionTimestamp) return undefined;

  return describePodProblem(
    pod,
    containerStatusesOf(pod).map((container) => startProblemOf(container) ?? crashOf(container)),
  );
}
