// Interpreters for Deployments, StatefulSets, ReplicaSets and DaemonSets.
import type { IPodSpec, IPodTemplateSpec, IServiceSpec } from 'kubernetes-models/v1';
import type { CopyReport, CopyHealth, Interpreted, Interpreter } from '../../contracts/interpreter.ts';
import { referencesOfPod } from '../../contracts/pod-references.ts';
import { LABELS } from '../model/names.ts';
import { sumOf } from '../scheduling/spread.ts';

export interface WorkloadCondition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
}

type Counts = Partial<
  Record<(typeof REPLICA_COUNTS | typeof DAEMON_COUNTS)[number] | 'observedGeneration', number>
>;

interface Workload extends Interpreted {
  spec: {
    replicas?: number;
    serviceName?: string;
    template?: IPodTemplateSpec;
    volumeClaimTemplates?: { metadata?: { name?: string } }[];
  };
  status?: Counts & { conditions?: WorkloadCondition[] };
}

const REPLICA_COUNTS = [
  'replicas',
  'readyReplicas',
  'availableReplicas',
  'updatedReplicas',
  'unavailableReplicas',
  'currentReplicas',
  'fullyLabeledReplicas',
] as const;
const DAEMON_COUNTS = [
  'currentNumberScheduled',
  'desiredNumberScheduled',
  'updatedNumberScheduled',
  'numberAvailable',
  'numberUnavailable',
  'numberMisscheduled',
  'numberReady',
] as const;

export const healthyIf = (holds: boolean): CopyHealth => (holds ? 'Healthy' : 'Unhealthy');

export function trueCondition(
  status: { conditions?: WorkloadCondition[] } | undefined,
  type: string,
): WorkloadCondition | undefined {
  return status?.conditions?.find((condition) => condition.type === type && condition.status === 'True');
}

export function sumCounts<Name extends string>(
  copies: CopyReport<Partial<Record<NoInfer<Name>, number>> | undefined>[],
  names: readonly Name[],
): Partial<Record<Name, number>> {
  const sums = names.map((name) => [name, sumOf(copies, ({ status }) => status?.[name] ?? 0)]);
  return Object.fromEntries(sums) as Partial<Record<Name, number>>;
}

/** The observed generation advances only once every member has the newest template, as `kubectl rollout status` expects. */
function observedGenerationOf(
  { metadata, status }: Workload,
  copies: CopyReport<unknown>[],
): number | undefined {
  return copies.length > 0 && copies.every(({ isCurrent }) => isCurrent)
    ? metadata.generation
    : status?.observedGeneration;
}

const podOf = ({ spec }: Workload): Partial<IPodSpec> => spec.template?.spec ?? {};
const isObserved = ({ metadata, status }: Workload): boolean =>
  status?.observedGeneration === metadata.generation;

function isServedBy({ spec }: Workload, service: Interpreted & { spec?: IServiceSpec }): boolean {
  const selector = Object.entries(service.spec?.selector ?? {});
  const labels = spec.template?.metadata?.labels ?? {};
  return (
    spec.serviceName === service.metadata.name ||
    (selector.length > 0 && selector.every(([key, value]) => labels[key] === value))
  );
}

const replicated = {
  group: 'apps',
  isServedBy,
  takesConditions: true,
  podSets: (template) => [{ name: 'pod', replicas: template.spec.replicas ?? 1, pod: podOf(template) }],
  setReplicas(copy, replicas) {
    copy.spec.replicas = replicas;
  },
  dependencies: (template) => referencesOfPod(podOf(template)),
  retain(copy, live) {
    if (copy.metadata.labels?.[LABELS.retainReplicas] === 'true') copy.spec.replicas = live.spec.replicas;
  },
  health(live) {
    const { updatedReplicas = 0, availableReplicas = 0 } = live.status ?? {};
    return healthyIf(
      isObserved(live) &&
        updatedReplicas >= (live.spec.replicas ?? 1) &&
        availableReplicas >= updatedReplicas,
    );
  },
  aggregate: (template, copies) => ({
    ...sumCounts(
      copies,
      REPLICA_COUNTS.filter((name) => copies.some(({ status }) => status?.[name])),
    ),
    observedGeneration: observedGenerationOf(template, copies),
  }),
} satisfies Partial<Interpreter<Workload>>;

const deployment: Interpreter<Workload> = {
  ...replicated,
  kind: 'Deployment',
  prune({ metadata }) {
    delete metadata.annotations?.['deployment.kubernetes.io/revision'];
    delete metadata.annotations?.['deployment.kubernetes.io/revision-history'];
  },
  aggregate(template, copies) {
    const lacking = copies
      .filter(({ status }) => !trueCondition(status, 'Available'))
      .map(({ cluster }) => cluster);
    const available: WorkloadCondition =
      lacking.length === 0
        ? {
            type: 'Available',
            status: 'True',
            reason: 'MinimumReplicasAvailable',
            message: 'Available in every member',
          }
        : {
            type: 'Available',
            status: 'False',
            reason: 'MinimumReplicasUnavailable',
            message: `Not available in ${lacking.join(', ')}`,
          };
    const hasNews =
      copies.some(({ status }) => status?.conditions) || (copies.length > 0 && template.status?.conditions);
    return { ...replicated.aggregate(template, copies), conditions: hasNews ? [available] : undefined };
  },
};

const statefulSet: Interpreter<Workload> = {
  ...replicated,
  kind: 'StatefulSet',
  dependencies(template) {
    // A claim template replaces the volume of its name.
    const own = template.spec.volumeClaimTemplates?.map(({ metadata }) => metadata?.name) ?? [];
    const pod = podOf(template);
    return referencesOfPod({ ...pod, volumes: pod.volumes?.filter(({ name }) => !own.includes(name)) });
  },
};

const replicaSet: Interpreter<Workload> = {
  ...replicated,
  kind: 'ReplicaSet',
  health: (live) =>
    healthyIf(isObserved(live) && (live.status?.availableReplicas ?? 0) >= (live.spec.replicas ?? 1)),
};

const daemonSet: Interpreter<Workload> = {
  group: 'apps',
  kind: 'DaemonSet',
  dependencies: replicated.dependencies,
  isServedBy,
  takesConditions: true,
  prune({ metadata }) {
    // Each API server counts this for itself.
    delete metadata.annotations?.['deprecated.daemonset.template.generation'];
  },
  health(live) {
    const { updatedNumberScheduled = 0, desiredNumberScheduled = 0, numberAvailable = 0 } = live.status ?? {};
    return healthyIf(
      isObserved(live) &&
        updatedNumberScheduled >= desiredNumberScheduled &&
        numberAvailable >= updatedNumberScheduled,
    );
  },
  aggregate: (template, copies) => ({
    ...sumCounts(copies, DAEMON_COUNTS),
    observedGeneration: observedGenerationOf(template, copies),
  }),
};

export const WORKLOAD_INTERPRETERS: Interpreter[] = [deployment, statefulSet, replicaSet, daemonSet];
