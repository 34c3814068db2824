// Builds a pod template from the user's own, for every pod that runs Flink's image: the JobManager, the
// TaskManagers, a submitter and a launcher.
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
import {
  mainContainerOf,
  sidecarsOf,
  type ClusterModel,
  type PodModel,
  type SharedVolume,
} from '../model/cluster.ts';
import { bridgeBeside } from './bridge.ts';
import { withExpansion } from './config-expansion.ts';
import type { HelperContainer } from './helper-containers.ts';
import { CONFIG_DIRECTORY } from './scripts.ts';

/** Native Flink adds a volume named CONFIG_VOLUME to its pods, so ours is named NATIVE_CONFIG_VOLUME there. */
export const CONFIG_VOLUME = 'flink-config-volume';
export const NATIVE_CONFIG_VOLUME = 'flink-config';
/** Its name where no launcher is involved. Users' pod templates often have a volume named like the one above. */
export const TASK_MANAGER_CONFIG_VOLUME = 'spillway-conf';

/** Finds our configuration's volume. It is the last, since a user's volume in a standalone pod may be named alike. */
export function configVolumeOf({ volumes = [] }: IPodSpec): IVolume | undefined {
  return volumes.findLast(({ name }) =>
    [CONFIG_VOLUME, NATIVE_CONFIG_VOLUME, TASK_MANAGER_CONFIG_VOLUME].includes(name),
  );
}

/** The volumes that every container mounts: Flink's configuration, and then the model's own. */
export function sharedVolumesOf(model: ClusterModel, configMap = model.naming.configMap): SharedVolume[] {
  // The mount is read-only, which keeps the image's entrypoint from rewriting the JobManager's address.
  const volume = { name: CONFIG_VOLUME, configMap: { name: configMap } };
  return [{ volume, mountPath: CONFIG_DIRECTORY }, ...model.sharedVolumes];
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
  return {
    ...container,
    env: env.length > 0 ? env : undefined,
    volumeMounts: volumeMounts.length > 0 ? volumeMounts : undefined,
  };
}

export function withSharedVolumes(container: IContainer, sharedVolumes: SharedVolume[]): IContainer {
  return extend(
    container,
    sharedVolumes.flatMap(({ variable }) => variable ?? []),
    sharedVolumes.map(({ volume, mountPath }) => ({ name: volume.name, mountPath, readOnly: true })),
  );
}

/** The fields that decide where a pod runs, as whom, and what it may pull. */
export function placementOf({ template }: PodModel): Partial<IPodSpec> {
  const { imagePullSecrets, securityContext, nodeSelector, tolerations, affinity, hostAliases } =
    template.spec;
  return { imagePullSecrets, securityContext, nodeSelector, tolerations, affinity, hostAliases };
}

/**
 * Not every API has a field for a container's security context, so in a pod that asks for the rest of the
 * `restricted` standard, a container with none gets this one. In any other pod Flink's image starts as root, and
 * needs its capabilities.
 */
export function withRestrictedContext(container: IContainer, { template }: PodModel): IContainer {
  const { runAsNonRoot, seccompProfile } = template.spec.securityContext ?? {};
  const securityContext = { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } };
  return runAsNonRoot && seccompProfile ? { securityContext, ...container } : container;
}

/** Adds the user's fields that rendering has not set. They come last, so the order of the others never changes. */
function withOtherFields<T extends object>(rendered: T, own: object): T {
  const others = Object.entries(own).filter(([key, value]) => value !== undefined && !(key in rendered));
  return { ...rendered, ...Object.fromEntries(others) };
}

/** What Spillway adds to the user's template for one kind of pod. */
export interface PodParts {
  labels: Labels;
  sharedVolumes: SharedVolume[];
  /** Flink's container, less what every kind of pod takes from the user's. */
  main: IContainer;
  /** These come after the user's variables, so that none can replace them. */
  fixedVariables?: IEnvVar[];
  /** A launcher gets no property from a variable, since Flink's client copies its configuration into a ConfigMap. */
  client?: 'submitter' | 'launcher';
  fetcher?: HelperContainer;
  guard?: HelperContainer;
}

export function renderPodTemplate(
  model: ClusterModel,
  pod: PodModel,
  parts: PodParts,
): Required<IPodTemplateSpec> {
  const { sharedVolumes, fetcher, guard, client, fixedVariables = [] } = parts;
  const { metadata, spec } = pod.template;
  const own = mainContainerOf(pod);
  const { env = [], envFrom, volumeMounts = [] } = own;
  const helpers = [fetcher, guard].filter((helper) => helper !== undefined);
  const variables = [...(parts.main.env ?? []), ...env];
  const configured = (container: IContainer): IContainer =>
    client === 'launcher'
      ? container
      : withExpansion(container, model, sharedVolumes[0]?.mountPath ?? CONFIG_DIRECTORY);
  const main: IContainer = {
    ...withRestrictedContext(withOtherFields(parts.main, { securityContext: own.securityContext }), pod),
    image: own.image ?? model.image.name,
    imagePullPolicy: own.imagePullPolicy ?? model.image.pullPolicy,
    env: [...variables, ...fixedVariables],
    envFrom,
    volumeMounts: [...volumeMounts, ...helpers.flatMap(({ shared }) => shared)],
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
  const inheriting = (init: IContainer): IContainer =>
    client === 'submitter' ? extend(init, variables, volumeMounts) : extend(init, env, []);
  const initContainers = [
    ...(spec.initContainers ?? []).map((init) => (model.initContainersInherit ? inheriting(init) : init)),
    ...(fetcher ? [configured(withRestrictedContext(fetcher.container, pod))] : []),
  ];
  const guards = guard ? [guard.container] : [];
  const bridge = bridgeBeside(guards, model);
  const untouched = model.hasPlainPods ? [...(spec.initContainers ?? []), ...sidecarsOf(pod)] : [];
  const mountShared = (container: IContainer): IContainer =>
    withSharedVolumes(container, untouched.includes(container) ? [] : sharedVolumes);
  const rendered = {
    ...placementOf(pod),
    initContainers: initContainers.length > 0 ? initContainers.map(mountShared) : undefined,
    containers: [
      configured(withOtherFields(main, own)),
      ...sidecarsOf(pod),
      ...bridge.containers.map((each) => withRestrictedContext(each, pod)),
      ...guards,
    ].map(mountShared),
    volumes: [
      ...(spec.volumes ?? []),
      ...sharedVolumes.map(({ volume }) => volume),
      ...helpers.flatMap(({ volumes }) => volumes),
      ...bridge.volumes,
    ],
  };
  return {
    metadata: {
      labels: { ...metadata.labels, ...parts.labels },
      annotations: model.podGroup
        ? { ...metadata.annotations, 'scheduling.k8s.io/group-name': model.naming.group }
        : metadata.annotations,
    },
    spec: withOtherFields(rendered, spec),
  };
}
