import type { IContainerStatus, IPodStatus } from 'kubernetes-models/v1';
import type { KubeObject } from '../../api/object.ts';
import { rootCause } from './job/root-cause.ts';

export interface Pod extends KubeObject {
  status?: Pick<IPodStatus, 'conditions' | 'containerStatuses' | 'initContainerStatuses'>;
}

/** Pods outnumber everything else that is cached, and only this much of them is read. */
export function projectPod({ apiVersion, kind, metadata, status }: Pod): Pod {
  const { annotations, managedFields, ...identity } = metadata;
  const slim = (statuses: IContainerStatus[] | undefined): IContainerStatus[] | undefined =>
    statuses?.map(({ name, ready, restartCount, state, lastState }) => ({
      name,
      ready,
      restartCount,
      state,
      lastState,
      image: '',
      imageID: '',
    }));
  return {
    apiVersion,
    kind,
    metadata: identity,
    status: {
      conditions: status?.conditions?.filter(({ type }) => type === 'PodScheduled'),
      containerStatuses: slim(status?.containerStatuses),
      initContainerStatuses: slim(status?.initContainerStatuses),
    },
  };
}

export function containerOf(pod: Pod | undefined, name: string): IContainerStatus | undefined {
  return pod?.status?.containerStatuses?.find((container) => container.name === name);
}

/** How a container last failed, if it has. */
export function crashOf({ name, state, lastState }: IContainerStatus): string | undefined {
  const exit = state?.terminated ?? lastState?.terminated;
  if (!exit || exit.exitCode === 0) return undefined;
  const cause = exit.reason === 'OOMKilled' ? 'it ran out of memory' : rootCause(exit.message ?? '');
  return `container ${name} exited with code ${exit.exitCode}: ${cause}`;
}

function troubleOfContainer(container: IContainerStatus): string | undefined {
  const { reason = '', message } = container.state?.waiting ?? {};
  // The kubelet alternates between these reasons; one wording keeps status still.
  if (/ImagePull|ImageNeverPull|InvalidImageName/.test(reason))
    return `the image of container ${container.name} cannot be pulled`;
  if (/^(Create|Run)Container/.test(reason)) return `container ${container.name} cannot start: ${message}`;
  return container.ready ? undefined : crashOf(container);
}

/** Why a pod is not becoming ready, if Kubernetes says. */
export function troubleOf({ metadata, status = {} }: Pod): string | undefined {
  const unscheduled = status.conditions?.find((condition) => condition.status === 'False');
  const containers = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
  const trouble = unscheduled
    ? `it cannot be scheduled: ${unscheduled.message}`
    : containers.map(troubleOfContainer).find(Boolean);
  return trouble && `pod ${metadata.name}: ${trouble}`;
}
