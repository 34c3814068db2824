// The part of a Spark pod that the cache keeps, and the diagnosis of a pod that is not ready.
import type { KubeObject } from '../../schema/object.ts';
import {
  containerStatusesOf,
  isPodReady,
  lastExitOf,
  projectPodStatus,
  stuckStepOf,
  type ContainerStatus,
  type Pod,
} from '../../kube/pods.ts';
import { BIND_ADDRESS, CONF_SECRET_ANNOTATION, ROLE_LABEL } from './model/names.ts';
import { secretsShownBy } from './model/secret-templates.ts';

/** Spark's driver puts the stack trace of the exception that ended it here. */
const EXIT_EXCEPTION = 'spark.exit-exception';
const MAX_CAUSE_LENGTH = 2000;
/** Between pulls the kubelet puts this prefix before the same cause. It is dropped, so that status does not flap. */
const BACK_OFF = /^Back-off pulling image "[^"]*": \w+: /;

export interface SparkPod extends Pod {
  /**
   * Added by `projectPod`: the name of a driver's own container, whether a hook may stop it, and the exception
   * that ended it.
   */
  driver?: { container?: string; hasStopHook?: boolean; exception?: string };
  /** Added by `projectPod`: where the spec of a driver that has no Secret shows secrets. */
  plaintextKeys?: string[];
}

export const isPod = (object: KubeObject): object is SparkPod => object.kind === 'Pod';

/** The first line and the deepest cause. A line is never cut, since half a secret could not be recognised. */
function summarizeTrace(trace: string | undefined): string | undefined {
  const [first, ...rest] = trace?.trim().split('\n') ?? [];
  const lines = [first, rest.findLast((line) => line.startsWith('Caused by: '))];
  return lines.filter((line) => line && line.length <= MAX_CAUSE_LENGTH).join('; ') || undefined;
}

/** Keeps only the fields that passes read, since executors outnumber everything else in the cache. */
export function projectPod(pod: Pod): SparkPod {
  const { apiVersion, kind, metadata, spec = {} } = pod;
  const { annotations = {}, managedFields, ...identity } = metadata;
  const ours = Object.entries(annotations).filter(([key]) => key.startsWith('spillway.dev/'));
  const { schedulingGates, activeDeadlineSeconds, nodeName, terminationGracePeriodSeconds } = spec;
  const { containers = [], initContainers } = spec;
  const own =
    containers.findLast(({ env }) => env?.some(({ name }) => name === BIND_ADDRESS)) ?? containers.at(-1);
  // A hook that only sleeps stops nothing.
  const { exec, httpGet } = own?.lifecycle?.preStop ?? {};
  const mayExpose = metadata.labels?.[ROLE_LABEL] === 'driver' && !annotations[CONF_SECRET_ANNOTATION];
  // Spark's own arguments are left out, since the application's arguments have a warning of their own.
  const plaintextKeys = mayExpose
    ? secretsShownBy({
        initContainers,
        containers: containers.map((each) => (each === own ? { ...each, args: [] } : each)),
      })
    : [];
  return {
    ...(plaintextKeys.length > 0 && { plaintextKeys }),
    apiVersion,
    kind,
    metadata: { ...identity, annotations: Object.fromEntries(ours) },
    spec: { schedulingGates, activeDeadlineSeconds, nodeName, terminationGracePeriodSeconds },
    status: projectPodStatus(pod, ['PodScheduled', 'Ready', 'DisruptionTarget']),
    driver: {
      container: own?.name,
      hasStopHook: Boolean(exec ?? httpGet),
      exception: summarizeTrace(annotations[EXIT_EXCEPTION]),
    },
  };
}

export const isReady = (pod: Pod): boolean => isPodReady(pod) && pod.status?.phase === 'Running';

/** How a container last failed, if it has. */
export function crashOf({ name, state, lastState }: ContainerStatus): string | undefined {
  const exit = lastExitOf({ state, lastState });
  if (!exit || exit.exitCode === 0) return undefined;
  const cause =
    exit.reason === 'OOMKilled' ? 'it ran out of memory (OOMKilled)' : summarizeTrace(exit.message);
  return `container ${name} exited with code ${exit.exitCode}${cause ? `: ${cause}` : ''}`;
}

interface PodProblem {
  reason: 'ImagePullFailed' | 'Unschedulable' | 'ContainerFailing';
  message: string;
}

function containerProblem(container: ContainerStatus): PodProblem | undefined {
  const { message = 'no cause is given' } = container.state?.waiting ?? {};
  const step = stuckStepOf(container);
  if (step === 'pull')
    return {
      reason: 'ImagePullFailed',
      message: `the image of container ${container.name} cannot be pulled: ${message.replace(BACK_OFF, '')}`,
    };
  if (step === 'start')
    return { reason: 'ContainerFailing', message: `container ${container.name} cannot start: ${message}` };
  const crash = container.ready ? undefined : crashOf(container);
  return crash ? { reason: 'ContainerFailing', message: crash } : undefined;
}

/** Why a pod is not becoming ready, if Kubernetes says. */
export function podProblem(pod: Pod): PodProblem | undefined {
  const unscheduled = pod.status?.conditions?.find(({ reason }) => reason === 'Unschedulable');

  const problem: PodProblem | undefined = unscheduled
    ? { reason: 'Unschedulable', message: `it cannot be scheduled: ${unscheduled.message}` }
    : containerStatusesOf(pod).map(containerProblem).find(Boolean);
  return problem && { ...problem, message: `pod ${pod.metadata.name}: ${problem.message}` };
}
