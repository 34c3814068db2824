// A Flink cluster as the engine knows it, whichever API it is written in. An API's adapter builds a model from
// the resource's spec, and again from the spec in each revision. Nothing else in the engine reads a spec.
import type { IHorizontalPodAutoscalerSpec } from 'kubernetes-models/autoscaling/v2';
import type { IIngressTLS } from 'kubernetes-models/networking.k8s.io/v1';
import type { IPodDisruptionBudgetSpec } from 'kubernetes-models/policy/v1';
import type { IContainer, IEnvVar, IPersistentVolumeClaim, IPodSpec, IVolume } from 'kubernetes-models/v1';
import type { FieldPath } from '../../../schema/finding.ts';
import type { NetworkPolicyField } from '../../../schema/network-policy.ts';
import type { Labels } from '../../../schema/object.ts';
import type { SecretSetting } from '../../../schema/secrets/secret-settings.ts';
import type { ClusterFields, PodFields, PodReference } from './fields.ts';
import type { JobPolicy, JobWording } from './job.ts';
import type { FlinkVersion } from './version.ts';

export type Component = 'jobmanager' | 'taskmanager';
export const COMPONENTS: Component[] = ['jobmanager', 'taskmanager'];

/** Flink's configuration, by key. */
export type Properties = Record<string, string>;

interface Metadata {
  labels?: Labels;
  annotations?: Labels;
}

export interface PodModel {
  /**
   * The first container is Flink's. Rendering sets its arguments, and its image unless it has one, and adds Spillway's own labels,
   * containers and volumes. Every other field passes through.
   */
  template: { metadata: Metadata; spec: FlinkPodSpec };
  /** What a native JobManager is given in place of `template`, which also has what Flink's keys then add to it. */
  templateForFlink?: PodModel['template'];
  fields: PodFields;
  /** Objects in the template that other fields than `fields` name. */
  references?: PodReference[];
}

type FlinkPodSpec = Omit<IPodSpec, 'containers'> & { containers: [IContainer, ...IContainer[]] };

export type PortRole = 'rpc' | 'blob' | 'query' | 'rest' | 'data';

/** The JobManagers or the TaskManagers. */
export interface ManagerModel extends PodModel {
  replicas: number;
  workloadKind: 'StatefulSet' | 'Deployment';
  /** For the workload itself, and not for its pods. */
  workloadMetadata?: Metadata;
  /** One claim of each for every pod. In a Deployment they become ephemeral volumes. */
  claims?: Partial<IPersistentVolumeClaim>[];
  ports: { rpc: number } & Partial<Record<PortRole, number>>;
  memory: {
    /** The share of the container's memory that Flink's process gets. */
    processPercent: number;
    /** Flink before 1.11 is sized by its heap, which is the container's memory less the greater of these two. */
    offHeapPercent?: number;
    offHeapMinBytes?: number;
  };
  /** The CPUs that native Flink asks for, in place of the container's. */
  cpus?: number;
}

export interface JobManagerModel extends ManagerModel {
  ports: Record<'rpc' | 'blob' | 'query' | 'rest', number>;
  /** How long a JobManager with a guard runs on without reaching its store. */
  leaseSeconds?: number;
}

export interface TaskManagerModel extends ManagerModel {
  ports: Record<'rpc' | 'data' | 'query', number>;
  /** The slots of each TaskManager, unless a property sets them. One for every two CPUs if absent. */
  slots?: number;
  /** A HorizontalPodAutoscaler, which scales the resource itself through its scale subresource. */
  autoscaler?: Omit<IHorizontalPodAutoscalerSpec, 'scaleTargetRef'>;
}

/** A read-only volume that every container of every pod mounts, such as Hadoop's configuration. */
export interface SharedVolume {
  volume: IVolume;
  mountPath: string;
  /** Tells the containers where it is. */
  variable?: IEnvVar;
  /** The object behind it, which must exist before a pod can start. */
  reference?: PodReference;
}

/** How the REST API and web UI are reached. */
export interface Exposure extends Metadata {
  type: 'ClusterIP' | 'Headless' | 'NodePort' | 'LoadBalancer' | 'InternalLoadBalancer';
  /** For the JobManager's other Service, through which its TaskManagers reach it. */
  internalService?: Metadata;
  ingress?: Metadata & {
    className?: string;
    host?: string;
    /** Every path, if absent. */
    route?: { path?: string; pathType: 'ImplementationSpecific' };
    tls?: IIngressTLS[];
  };
}

export type CleanupAction = 'KeepCluster' | 'DeleteCluster' | 'DeleteTaskManager';

/** The one job that a cluster exists for. */
export interface ClusterJob {
  policy: JobPolicy;
  /** main() runs in the JobManager (Application), or in a submitter that leaves at once or waits for the job. */
  mode: 'Application' | 'Detached' | 'Blocking';
  /** Absent in Application mode. */
  submitter?: PodModel;
  /** A path in the pod that runs main(), or an address. */
  jar?: string;
  jarPullSecret?: string;
  /** Sent with the request for an http(s) jar. */
  jarHeaders?: Record<string, string>;
  /** Whether every edit that restarts the job takes what the jar's address gives then, and not only a restart request. */
  fetchesJarOnEdit?: boolean;
  entryClass?: string;
  args?: string[];
  classPath?: string[];
  python?: { file?: string; files?: string; module?: string };
  /** All of the cluster's slots if absent. */
  parallelism?: number;
  allowNonRestoredState?: boolean;
  /** Silences the submitter's progress output, before Flink 1.10. */
  isQuiet?: boolean;
  /** Takes the place of the JobManager's lease in a job that a hub can fail over. */
  failoverLeaseSeconds?: number;
  /** What is deleted once the job is in that state and no launch is to follow. Nothing if absent. */
  cleanup: Partial<Record<'succeeded' | 'failed' | 'cancelled' | 'suspended', CleanupAction>>;
}

/**
 * The names and labels of a cluster's children. Each API has its own. Selectors cannot be changed, so workloads that
 * another operator made can be adopted with no restart only under the names that they have.
 */
export interface ClusterNaming {
  /** On every child, and in the selectors of the workloads that Spillway makes. */
  labels: Labels;
  /** The same labels as the running pods have them. They differ in a native cluster, where Flink sets `app` itself. */
  podLabels: Labels;
  /** The key of the label, in both sets, whose value is the cluster's name. */
  clusterLabel: string;
  /** Labels that hold the name of a launch's revisions, and the id of an Application-mode job. */
  revisionLabel: string;
  jobIdLabel?: string;

  workloads: Record<Component, string>;
  /** TaskManagers reach the JobManager through `jobmanager`. If `rest` is another Service, only that is exposed. */
  services: { jobmanager: string; rest: string; taskmanager?: string };
  /** The names of ports in containers and Services. One that is not listed is named after its role, and `false` leaves one out. */
  ports: Partial<Record<Component, Partial<Record<PortRole, string | false>>>>;
  ingress: string;
  configMap: string;
  /** The Job that runs Flink's client: the submitter of a job, or the launcher of a native cluster. */
  client: string;
  /** The name of the disruption budget, the autoscaler and the PodGroup. */
  group: string;
}

/** The API's own spec, which the engine stores, compares and searches for secrets, but does not interpret. */
export interface SpecSource {
  spec: object;
  /**
   * The members of `spec` that come from the operator's settings. They are no part of the restart
   * key, and a launch keeps those that it began with.
   */
  defaults?: object;
  /** The form in which a revision holds it. */
  toStored(): object;
  /** The part that only new pods can take up. Revisions are named after its hash. */
  restartKey(): unknown;
}

/** Names a folder in the checkpoint store. */
export interface StoreOwner {
  kind: string;
  namespace?: string;
  identity: string;
}

export interface ClusterModel {
  owner: { apiVersion: string; kind: string; name: string; namespace?: string; uid: string };
  naming: ClusterNaming;
  /** Names the cluster's folder in the checkpoint store. It holds no UID, so a resource made again finds its state. */
  storeKey: StoreOwner;
  fields: ClusterFields;
  jobWording: JobWording;
  source: SpecSource;

  /**
   * Who makes the pods. Spillway makes all of a `standalone` cluster's, and a `native` cluster's JobManager, which
   * makes its own TaskManagers. A `launcher` is a Job in which Flink's client makes such a JobManager.
   */
  deployment: 'standalone' | 'native' | 'launcher';
  image: { name: string; pullPolicy?: IContainer['imagePullPolicy'] };
  version: FlinkVersion;
  /** The version as the user wrote it, if they did. */
  statedVersion?: string;

  /** The properties as the user wrote them. `propertyOf` reads them together with those that variables set. */
  properties: Properties;
  /** What other fields of the API stand for. These beat Spillway's defaults, and lose to the user's properties. */
  impliedProperties?: Properties;
  /** Set if no variable is filled into a property, and none sets one. */
  hasLiteralProperties?: boolean;
  secretProperties?: SecretSetting[];
  /** Values that running pods have in place of what this model gives today, by the keys' newest names. */
  launchedWith?: Map<string, string | undefined>;
  /** Whether Flink 1.19 and 1.20 get the older configuration file too, as long as that can hold every value. */
  prefersFlatConfig?: boolean;
  /** Files for Flink's configuration directory, by name. */
  logConfig?: Record<string, string>;

  jobManager: JobManagerModel;
  taskManager: TaskManagerModel;
  sharedVolumes: SharedVolume[];
  /** Whether a pod's own init containers get the variables of its Flink container, and a submitter's the mounts too. */
  initContainersInherit?: boolean;
  /** Whether pods have only their templates' probes, no variables for their limits, and the user's other containers as written. */
  hasPlainPods?: boolean;
  /** Absent for a session cluster. */
  job?: ClusterJob;

  exposure: Exposure;
  networkPolicy?: NetworkPolicyField;
  disruptionBudget?: IPodDisruptionBudgetSpec;
  /** Gang scheduling through a Volcano PodGroup. The templates name the scheduler. */
  podGroup?: { queue?: string; priorityClassName?: string };

  /** Whether an upgrade edits the workloads, rather than deletes them and makes new ones. */
  editsInPlace?: boolean;
  revisionHistoryLimit?: number;
  /** Any value other than the last replaces a session cluster's pods. A job has its own in its policy. */
  restartNonce?: string;
  /** How long a session cluster's new pods have to become ready. A job has its own deadline in its policy. */
  rollbackAfterSeconds?: number;
}

/** Whether Flink makes the TaskManagers. */
export const isNative = ({ deployment }: ClusterModel): boolean => deployment !== 'standalone';

export const hasLauncher = ({ deployment }: ClusterModel): boolean => deployment === 'launcher';

export const isNativeJob = (model: ClusterModel): boolean => isNative(model) && model.job !== undefined;

export const managerOf = (model: ClusterModel, component: Component): JobManagerModel | TaskManagerModel =>
  component === 'jobmanager' ? model.jobManager : model.taskManager;

/** The pod in which the job's main() runs. */
export const mainPodOf = ({ job, jobManager }: ClusterModel): PodModel => job?.submitter ?? jobManager;

export const mainContainerOf = ({ template }: PodModel): IContainer => template.spec.containers[0];

export const sidecarsOf = ({ template }: PodModel): IContainer[] => template.spec.containers.slice(1);

/** Flink's container, then the init containers and the sidecars, each with its field. */
export function listContainers(pod: PodModel): { container: IContainer; path: FieldPath }[] {
  const { template, fields } = pod;
  const { initContainers = [] } = template.spec;
  return [
    { container: mainContainerOf(pod), path: fields.container },
    ...initContainers.map((container, i) => ({ container, path: [...fields.initContainers, i] })),
    ...sidecarsOf(pod).map((container, i) => ({ container, path: fields.sidecars[i] ?? fields.root })),
  ];
}

/** A copy of the pod, with these fields of its spec replaced. */
export function withPodSpec<Pod extends PodModel>(pod: Pod, change: Partial<FlinkPodSpec>): Pod {
  return { ...pod, template: { ...pod.template, spec: { ...pod.template.spec, ...change } } };
}
