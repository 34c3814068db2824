import type { IContainerStatus, IPodStatus } from 'kubernetes-models/v1';
import type { KubeObject } from '../../../schema/object.ts';
import { lastExitOf, describePodProblem, startProblemOf } from '../../../kube/pods.ts';
import { ANNOTATIONS, CONTAINER } from './names.ts';

export interface Pod extends KubeObject {
  spec?: { nodeName?: string; restartPolicy?: string; containers?: { name: string; image?: string }[] };
  status?: Pick<IPodStatus, 'phase' | 'podIP' | 'conditions' | 'containerStatuses' | 'initContainerStatuses'>;
}

export function projectPod({ apiVersion, kind, metadata, spec, status = {} }: Pod): Pod {
  const { phase, podIP, conditions, containerStatuses, initContainerStatuses } = status;
  return {
    apiVersion,
    kind,
    metadata,
    spec: {
      nodeName: spec?.nodeName,
      restartPolicy: spec?.restartPolicy,
      containers: spec?.containers?.map(({ name, image }) => ({ name, image })),
    },
    status: { phase, podIP, conditions, containerStatuses, initContainerStatuses },
  };
}

const kafkaIn = (pod: Pod | undefined): IContainerStatus | undefined =>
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

export function isReady(pod: Pod | undefined): boolean {
  const holds = pod?.status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');
  return Boolean(holds && !pod?.metadata.deletionTimestamp);
}

/** Kafka passes its probe, and yet the pod is not ready: another container fails, most likely. */
export const isHalfReady = (pod: Pod | undefined): boolean =>
  Boolean(kafkaIn(pod)?.ready) && !isReady(pod) && !pod?.metadata.deletionTimestamp;

/** It will never run again: it was evicted, or its restart policy is another operator's. */
export function hasEnded(pod: Pod): boolean {
  if (['Failed', 'Succeeded'].includes(pod.status?.phase ?? '')) return true;
  return pod.spec?.restartPolicy === 'Never' && Boolean(kafkaIn(pod)?.state?.terminated);
}

function crashOf(container: IContainerStatus): string | undefined {
  const { name, ready, restartCount, state } = container;
  const exit = lastExitOf(container);
  // One crash is no pattern: the kubelet restarts it at once.
  if (ready || !exit || restartCount < (state?.running ? 2 : 1)) return undefined;
  const lastWords = exit.message
    ?.match(/(?<![\w.])[\w.]*(Exception|Error): .*/g)
    ?.at(-1)
    ?.slice(0, 300);
  const cause = exit.reason === 'OOMKilled' ? 'it ran out of memory' : (lastWords ?? 'see its log');
  return `container ${name} keeps exiting with code ${exit.exitCode}: ${cause}`;
}

/** Why the pod is not becoming ready, if Kubernetes says. */
export function podProblem(pod: Pod | undefined): string | undefined {
  if (!pod || isReady(pod) || pod.metadata.deletionTimestamp) return undefined;
  const { initContainerStatuses = [], containerStatuses = [] } = pod.status ?? {};
  const containers = [...initContainerStatuses, ...containerStatuses];
  return describePodProblem(
    pod,
    containers.map((container) => startProblemOf(container) ?? crashOf(container)),
  );
}
