// What every kind of pod has in common.
import { posix } from 'node:path';
import type {
  IContainer,
  IEnvVar,
  IPodSpec,
  IPodTemplateSpec,
  IVolume,
  IVolumeMount,
} from 'kubernetes-models/v1';
import type { Labels } from '../../../schema/object.ts';
import { groupName } from '../model/naming.ts';
import type { ClusterSpec, PodFields } from '../model/spec.ts';
import type { HelperContainer } from './helper-containers.ts';
import type { RenderInput } from './input.ts';
import { bridgeBeside } from './bridge.ts';
import { withExpansion } from './config-expansion.ts';
import { CONFIG_DIRECTORY, literally } from './scripts.ts';

/** Flink gives this name to its own volume in the pods that it makes, so ours has another there. */
export const CONFIG_VOLUME = 'flink-config-volume';
export const NATIVE_CONFIG_VOLUME = 'flink-config';

/** Users' own volumes may have the second name in a standalone pod, and come before ours. */
export function configVolumeOf({ volumes = [] }: IPodSpec): IVolume | undefined {
  return volumes.findLast(({ name }) => name === CONFIG_VOLUME || name === NATIVE_CONFIG_VOLUME);
}

/** A volume that every container of a pod gets. */
export interface SharedVolume {
  volume: IVolume;
  mountPath: string;
  variable?: IEnvVar;
}

export function sharedVolumesOf(configMap: string, { hadoopConfig, gcpConfig }: ClusterSpec): SharedVolume[] {
  const sharedVolumes: SharedVolume[] = [
    // Read-only, which keeps the image's entrypoint from rewriting the JobManager's address.
    { volume: { name: CONFIG_VOLUME, configMap: { name: configMap } }, mountPath: CONFIG_DIRECTORY },
  ];
  if (hadoopConfig) {
    const { configMapName: source, mountPath } = hadoopConfig;
    const variable = { name: 'HADOOP_CONF_DIR', value: literally(mountPath) };
    sharedVolumes.push({
      volume: { name: 'hadoop-config-volume', configMap: { name: source } },
      mountPath,
      variable,
    });
  }
  if (gcpConfig?.serviceAccount) {
    const { secretName, keyFile, mountPath } = gcpConfig.serviceAccount;
    const variable = {
      name: 'GOOGLE_APPLICATION_CREDENTIALS',
      value: literally(posix.join(mountPath, keyFile)),
    };
    sharedVolumes.push({
      volume: { name: 'gcp-service-account-volume', secret: { secretName } },
      mountPath,
      variable,
    });
  }
  return sharedVolumes;
}

export function batchSchedulerOf(spec: ClusterSpec): ClusterSpec['batchScheduler'] {
  return spec.batchSchedulerName ? { name: spec.batchSchedulerName } : spec.batchScheduler;
}

const directoryOf = (path: string): string => posix.join(path, '/');

export function isSamePath(a: string, b: string): boolean {
  return directoryOf(a) === directoryOf(b);
}

/** The container's own variables and mounts win, and its variables come last, so they can refer to these. */
function extend(container: IContainer, variables: IEnvVar[], mounts: IVolumeMount[]): IContainer {
  // Server-side apply rejects a repeated name; Kubernetes would have used the last.
  const all = [...variables, ...(container.env ?? [])];
  const lastIndex = new Map(all.map(({ name }, i) => [name, i]));
  const env = all.filter(({ name }, i) => lastIndex.get(name) === i);
  const own = container.volumeMounts ?? [];
  const taken = new Set(own.map(({ mountPath }) => directoryOf(mountPath)));
  const volumeMounts = [...own, ...mounts.filter(({ mountPath }) => !taken.has(directoryOf(mountPath)))];
  return { ...container, env: env.length > 0 ? env : undefined, volumeMounts };
}

export function withSharedVolumes(container: IContainer, sharedVolumes: SharedVolume[]): IContainer {
  return extend(
    container,
    sharedVolumes.flatMap(({ variable }) => variable ?? []),
    sharedVolumes.map(({ volume, mountPath }) => ({ name: volume.name, mountPath, readOnly: true })),
  );
}

export function placementOf(spec: ClusterSpec, pod: PodFields): Partial<IPodSpec> {
  const { securityContext, nodeSelector, tolerations, affinity, hostAliases } = pod;
  return {
    imagePullSecrets: spec.image.pullSecrets,
    securityContext,
    nodeSelector,
    tolerations,
    affinity,
    hostAliases,
  };
}

/**
 * A FlinkCluster has no field for a container's security context, so a pod that asks for the rest of the
 * `restricted` standard gets this too. Not any other: Flink's image starts as root, and needs its capabilities.
 */
export function withRestrictedContext(
  container: IContainer,
  { securityContext: asked }: PodFields,
): IContainer {
  const securityContext = { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } };
  return asked?.runAsNonRoot && asked.seccompProfile ? { securityContext, ...container } : container;
}

export interface PodParts {
  labels: Labels;
  sharedVolumes: SharedVolume[];
  /** The Flink container, less what all pods share. */
  main: IContainer;
  sidecars?: IContainer[];
  /** Mounts that init containers inherit. */
  inherited?: IVolumeMount[];
  /** They come after the user's variables, so that none can replace them. */
  fixedVariables?: IEnvVar[];
  /** Flink's client copies its configuration into a ConfigMap, so it gets no property from a variable. */
  isLauncher?: boolean;
  fetcher?: HelperContainer;
  guard?: HelperContainer;
}

export function podTemplate(
  { name, spec }: RenderInput,
  pod: PodFields,
  parts: PodParts,
): Required<IPodTemplateSpec> {
  const { sharedVolumes, fetcher, guard, inherited, sidecars = [], fixedVariables = [] } = parts;
  const helpers = [fetcher, guard].filter((helper) => helper !== undefined);
  const scheduler = batchSchedulerOf(spec);
  const { envVars = [] } = spec;
  const ownVariables = parts.main.env ?? [];
  const configured = (container: IContainer): IContainer =>
    parts.isLauncher
      ? container
      : withExpansion(container, spec, sharedVolumes[0]?.mountPath ?? CONFIG_DIRECTORY);
  const main: IContainer = {
    ...withRestrictedContext(parts.main, pod),
    image: spec.image.name,
    imagePullPolicy: spec.image.pullPolicy,
    env: [...ownVariables, ...envVars, ...fixedVariables],
    envFrom: spec.envFrom,
    volumeMounts: [...(pod.volumeMounts ?? []), ...helpers.flatMap(({ shared }) => shared)],
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
  const initContainers = [
    ...(pod.initContainers ?? []).map((init) =>
      extend(init, inherited ? [...ownVariables, ...envVars] : envVars, inherited ?? []),
    ),
    ...(fetcher ? [configured(withRestrictedContext(fetcher.container, pod))] : []),
  ];
  const guards = guard ? [guard.container] : [];
  const bridge = bridgeBeside(guards, spec);
  const attach = (container: IContainer): IContainer => withSharedVolumes(container, sharedVolumes);
  return {
    metadata: {
      labels: { ...pod.podLabels, ...parts.labels },
      annotations: scheduler
        ? { ...pod.podAnnotations, 'scheduling.k8s.io/group-name': groupName(name) }
        : pod.podAnnotations,
    },
    spec: {
      ...placementOf(spec, pod),
      initContainers: initContainers.length > 0 ? initContainers.map(attach) : undefined,
      containers: [
        configured(main),
        ...sidecars,
        ...bridge.containers.map((each) => withRestrictedContext(each, pod)),
        ...guards,
      ].map(attach),
      volumes: [
        ...(pod.volumes ?? []),
        ...sharedVolumes.map(({ volume }) => volume),
        ...helpers.flatMap(({ volumes }) => volumes),
        ...bridge.volumes,
      ],
      serviceAccountName: spec.serviceAccountName,
      schedulerName: scheduler?.name,
      priorityClassName: scheduler?.priorityClassName,
    },
  };
}
