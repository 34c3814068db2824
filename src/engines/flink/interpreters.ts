// What a hub needs to know about Flink's kinds.
import type { CopyHealth, Interpreter, ObjectReference, PodSet } from '../../contracts/interpreter.ts';
import { coreReferences, referencesOfPod } from '../../contracts/pod-references.ts';
import type { CommonStatus } from '../../schema/conditions.ts';
import { withDefaults } from '../../schema/defaults.ts';
import type { KubeObject } from '../../schema/object.ts';
import { refusal } from '../../schema/spec-findings.ts';
import { checkFencing } from './checks/failover.ts';
import { FLINK_CLUSTERS, type FlinkCluster } from './model/cluster.ts';
import type { FlinkJob } from './model/flink-job.ts';
import type { JobState } from './model/job-state.ts';
import { serviceAccountOf, withOneMode } from './model/mode.ts';
import { CONTROL_ANNOTATION, type Component } from './model/naming.ts';
import { specSchema, type ClusterSpec } from './model/spec.ts';
import { managerOf, resourcesOf } from './render/sizing.ts';

type Reported = KubeObject & { status?: CommonStatus };

const isObserved = ({ metadata, status }: Reported): boolean =>
  status?.observedGeneration === metadata.generation;

const AILMENTS = ['WaitingForPods', 'PodTrouble', 'Recovering', 'TasksNotRunning', 'JobManagerUnreachable'];

function healthOf(live: Reported, job: JobState | undefined): CopyHealth {
  if (!isObserved(live)) return 'Unknown';
  const { status, reason = '' } = live.status?.conditions?.find(({ type }) => type === 'Ready') ?? {};
  // A job that runs well, though its new spec was refused or rolled back, would do no better elsewhere.
  const runsWell =
    job?.state === 'Running' &&
    job.healthy &&
    !job.checkpointLag &&
    !job.guard?.refusal &&
    !AILMENTS.includes(reason);
  return status === 'True' || runsWell ? 'Healthy' : 'Unhealthy';
}

function podSetOf(spec: ClusterSpec, component: Component): PodSet {
  const manager = managerOf(spec, component);
  const { replicas, sidecars = [], initContainers } = manager;
  return {
    name: component,
    replicas,
    pod: { containers: [{ name: component, resources: resourcesOf(manager) }, ...sidecars], initContainers },
  };
}

function dependenciesOf({ spec }: FlinkCluster): ObjectReference[] {
  const { jobManager, taskManager, job } = spec;
  const pods = [jobManager, taskManager, ...(job ? [job] : [])];
  return [
    ...referencesOfPod({
      serviceAccountName: serviceAccountOf(spec),
      imagePullSecrets: spec.image.pullSecrets,
      volumes: pods.flatMap(({ volumes = [] }) => volumes),
      initContainers: pods.flatMap(({ initContainers = [] }) => initContainers),
      containers: [
        { env: spec.envVars, envFrom: spec.envFrom },
        ...(jobManager.sidecars ?? []),
        ...(taskManager.sidecars ?? []),
      ],
    }),
    ...coreReferences('ConfigMap', [spec.hadoopConfig?.configMapName]),
    ...coreReferences('Secret', [
      spec.gcpConfig?.serviceAccount?.secretName,
      jobManager.ingress?.tlsSecretName,
      job?.jarPullSecret,
      ...(spec.flinkPropertiesFrom ?? []).map(({ secretKeyRef }) => secretKeyRef.name),
    ]),
  ];
}

export const flinkClusterInterpreter: Interpreter<FlinkCluster> = {
  group: 'flinkoperator.k8s.io',
  kind: 'FlinkCluster',
  podSets: ({ spec }) => [podSetOf(spec, 'jobmanager'), podSetOf(spec, 'taskmanager')],
  // A job can turn checkpoints on in its own code, so every job counts as stateful.
  isSingle: ({ spec }) => withOneMode(spec).job !== undefined,
  dependencies: dependenciesOf,
  // A session cluster mounts the store through which its FlinkJobs hand their state over.
  followsUsers: true,
  review: ({ metadata }) =>
    metadata.annotations?.[CONTROL_ANNOTATION] === undefined
      ? []
      : [
          {
            severity: 'ignored',
            path: ['metadata', 'annotations', CONTROL_ANNOTATION],
            message:
              'drift repair would repeat the request for ever; use spec.job.savepointGeneration or spec.job.cancelRequested',
          },
        ],
  prune({ metadata }) {
    delete metadata.annotations?.[CONTROL_ANNOTATION];
  },
  retain({ spec: { taskManager } }, live) {
    if (taskManager.horizontalPodAutoscaler) taskManager.replicas = live.spec.taskManager.replicas;
  },
  health: (live) => healthOf(live, live.status?.components?.job),
  isFinished: (live) => isObserved(live) && live.status?.components?.job?.state === 'Succeeded',
  runsAgainOnEdit: true,
  mirrorsStatus: true,
  handover: {
    checkFencing: ({ spec }) => [...checkFencing(withOneMode(withDefaults(specSchema, spec)))],
    holdBack({ spec }) {
      if (spec.job) spec.job.cancelRequested = true;
    },
  },
};

export const flinkJobInterpreter: Interpreter<FlinkJob> = {
  group: 'spillway.dev',
  kind: 'FlinkJob',
  isSingle: () => true,
  dependencies: ({ spec }) => [
    { apiVersion: FLINK_CLUSTERS.apiVersion, kind: FLINK_CLUSTERS.kind, name: spec.flinkCluster },
    ...coreReferences('Secret', [spec.jarPullSecret]),
  ],
  health: (live) => healthOf(live, live.status?.job),
  isFinished: (live) => isObserved(live) && live.status?.job?.state === 'Succeeded',
  runsAgainOnEdit: true,
  mirrorsStatus: true,
  handover: {
    checkFencing: () => [
      refusal(
        ['flinkCluster'],
        "a job on a session cluster cannot fail over, since its lease is the whole cluster's; use a FlinkCluster with spec.job",
      ),
    ],
    holdBack({ spec }) {
      spec.suspend = true;
    },
  },
};
