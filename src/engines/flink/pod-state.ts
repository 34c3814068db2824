// Reads the status of Flink's pods: which container is Flink's, when it started, why it crashed, and what
// Spillway's own containers have reported through their termination messages.
import type { IContainerState } from 'kubernetes-models/v1';
import { BRIDGE_CONTAINER } from '../../guard/bridge/launch.ts';
import { parseGuardResult, REFUSED_EXIT_CODE } from '../../guard/protocol.ts';
import {
  containerStatusesOf,
  describePodProblem,
  lastExitOf,
  projectPodStatus,
  startProblemOf,
  type ContainerStatus,
  type Pod,
} from '../../kube/pods.ts';
import type { ServicePort } from '../../kube/service-route.ts';
import { stalled, type Readiness } from '../../schema/conditions.ts';
import { isRecord } from '../../schema/object.ts';
import { relayed } from '../../schema/reasons.ts';
import { crashCauseIn } from './client/crash-cause.ts';
import { GUARD_CONTAINER } from './render/helper-containers.ts';
import { NATIVE_CONTAINER } from './render/manager-pods.ts';

/** The containers that a JobManager waits for, the last of them first. */
const AWAITED = [GUARD_CONTAINER, BRIDGE_CONTAINER];

/** Pods outnumber everything else that is cached, and only this much of them is read. */
export function projectPod(pod: Pod): Pod {
  const { annotations, managedFields, ...metadata } = pod.metadata;
  return {
    apiVersion: pod.apiVersion,
    kind: pod.kind,
    metadata,
    status: projectPodStatus(pod, ['PodScheduled']),
  };
}

/** Spillway's own containers report in JSON, where only the message is free text. The rest is acted on. */
function redactMessage(text: string, redact: (text: string) => string): string {
  const { message, ...report } = parseReport(text) ?? { message: undefined };
  if (typeof message === 'string') return JSON.stringify({ ...report, message: redact(message) });
  return parseGuardResult(text) ? text : redact(text);
}

/** Hides secrets in the pod's termination messages. This comes first, since a secret that is cut short is not found. */
export function withRedactedExits(pod: Pod, redact: (text: string) => string): Pod {
  const inState = (state: IContainerState | undefined): IContainerState | undefined => {
    const exit = state?.terminated;
    return exit?.message ? { terminated: { ...exit, message: redactMessage(exit.message, redact) } } : state;
  };
  const inAll = (statuses: ContainerStatus[] | undefined): ContainerStatus[] | undefined =>
    statuses?.map((each) => ({ ...each, state: inState(each.state), lastState: inState(each.lastState) }));
  const { containerStatuses, initContainerStatuses } = pod.status ?? {};
  return {
    ...pod,
    status: {
      ...pod.status,
      containerStatuses: inAll(containerStatuses),
      initContainerStatuses: inAll(initContainerStatuses),
    },
  };
}

export function containerOf(pod: Pod | undefined, name: string): ContainerStatus | undefined {
  return containerStatusesOf(pod).find((container) => container.name === name);
}

/** Flink's container in a JobManager's or a TaskManager's pod. */
export function flinkContainerOf(pod: Pod | undefined): ContainerStatus | undefined {
  return containerOf(pod, pod?.metadata.labels?.component ?? '') ?? containerOf(pod, NATIVE_CONTAINER);
}

/** When Flink's present process started, if one is running. */
export function startOf(pod: Pod | undefined): string | undefined {
  return flinkContainerOf(pod)?.state?.running?.startedAt;
}

/** What a container wrote as it last ended. */
export function terminationMessage(container: ContainerStatus | undefined): string | undefined {
  return lastExitOf(container)?.message;
}

interface Report {
  digest?: string;
  reason?: string;
  message?: string;
}

function parseReport(text: string | undefined): Report | undefined {
  try {
    const report: unknown = JSON.parse(text ?? '');
    return isRecord(report) ? report : undefined;
  } catch {
    return undefined;
  }
}

/** What Spillway's own containers leave as their termination message. */
export function reportOf(container: ContainerStatus | undefined): Report {
  return parseReport(terminationMessage(container)) ?? {};
}

/** Whether the container's termination message is such a report, and not the end of its log. */
export const hasReport = (container: ContainerStatus): boolean =>
  parseReport(terminationMessage(container)) !== undefined;

/** The address of one JobManager's pod, which works even if its Service is gone. */
export function addressOf(pod: Pod | undefined): ServicePort['pod'] {
  return pod?.status?.podIP ? { name: pod.metadata.name, address: pod.status.podIP } : undefined;
}

/** How a container last failed, if it has. */
export function crashOf(container: ContainerStatus): string | undefined {
  const exit = lastExitOf(container);
  if (!exit || exit.exitCode === 0) return undefined;
  const cause =
    exit.reason === 'OOMKilled'
      ? 'it ran out of memory'
      : (reportOf(container).message ?? crashCauseIn(exit.message ?? ''));
  return `container ${container.name} exited with code ${exit.exitCode}: ${cause}`;
}

function containerProblem(container: ContainerStatus): string | undefined {
  const imageNote = container.name === GUARD_CONTAINER ? " (it is the operator's --guard-image)" : '';
  return startProblemOf(container, imageNote) ?? (container.ready ? undefined : crashOf(container));
}

/** Drops a guard's refusal of an earlier start. Once Flink answers, that refusal is no longer the pod's problem. */
export function withoutPastRefusal(pod: Pod): Pod {
  const containerStatuses = pod.status?.containerStatuses?.map((each) =>
    each.state?.running && lastExitOf(each)?.exitCode === REFUSED_EXIT_CODE
      ? { ...each, lastState: {} }
      : each,
  );
  return { ...pod, status: { ...pod.status, containerStatuses } };
}

/** Why a pod is not becoming ready, if Kubernetes says. */
export function podProblem(pod: Pod): string | undefined {
  const containers = containerStatusesOf(pod)
    // The JobManager waits for its guard, and that for its bridge, so their trouble is the cause of its own.
    .sort((a, b) => AWAITED.indexOf(b.name) - AWAITED.indexOf(a.name));
  return describePodProblem(pod, containers.map(containerProblem));
}

/** `passed` once all these containers have succeeded, and undefined while there is no telling. */
export function helperJobOutcome(
  pod: Pod | undefined,
  names: string[],
  failing: string,
): Readiness | 'passed' | undefined {
  const unfinished = names
    .map((name) => containerOf(pod, name))
    .filter((each) => each?.state?.terminated?.exitCode !== 0);
  if (unfinished.length === 0) return 'passed';
  const { reason, message } = unfinished.map(reportOf).find((report) => report.reason) ?? {};
  // A guard can tell only that its bridge is silent. Kubernetes knows why.
  const bridge = containerOf(pod, BRIDGE_CONTAINER);
  if (reason && !(bridge && containerProblem(bridge)))
    return stalled(relayed(reason), `${failing}: ${message}`);
  const problem = pod && podProblem(pod);
  return problem ? stalled('PreflightFailed', `${failing}, because of ${problem}`) : undefined;
}
