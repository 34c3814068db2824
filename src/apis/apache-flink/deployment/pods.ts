// A FlinkDeployment's pods, as Flink's client would make them: from the merged templates, and from the configuration,
// in which the spec's own fields replace the keys that the user has set.
import { posix } from 'node:path';
import type { IContainer, IProbe, IVolumeMount } from 'kubernetes-models/v1';
import type { ClusterModel, PodModel, Properties } from '../../../engines/flink/model/cluster.ts';
import { localPathOf } from '../../../engines/flink/model/jar.ts';
import { detectVersion, isAtLeast, type FlinkVersion } from '../../../engines/flink/model/version.ts';
import { NATIVE_CONTAINER } from '../../../engines/flink/render/manager-pods.ts';
import { presentProperties } from '../../../engines/flink/render/native.ts';
import { isSamePath } from '../../../engines/flink/render/pods.ts';
import type { PodTemplate } from '../../../schema/embedded.ts';
import { readOperatorKeys } from '../operator-keys.ts';
import {
  isEnabled,
  KERBEROS_MOUNT_KEY,
  kerberosMounts,
  KEYTAB_DIRECTORY,
  KEYTAB_KEY,
  podAdditionsOf,
  PULL_SECRETS_KEY,
  type PodAdditions,
} from './pod-properties.ts';
import { mergeTemplates, podFieldsOf } from './pod-template.ts';
import { resourceKeysOf, resourceProperties, toResources } from './resources.ts';
import { ROLES, type DeploymentSpec, type Role } from './schema.ts';

export const IMAGE_KEYS = ['kubernetes.container.image.ref', 'kubernetes.container.image'] as const;
export const PULL_POLICY_KEY = 'kubernetes.container.image.pull-policy';
export const HOST_NETWORK_KEY = 'kubernetes.hostnetwork.enabled';
export const CONFIG_DIRECTORY_KEY = 'kubernetes.flink.conf.dir';
const ACCOUNT_KEY = 'kubernetes.service-account';

type Template = PodModel['template'];

interface PodInput {
  cluster: string;
  spec: DeploymentSpec;
  /** The user's keys, with the spec's own fields laid over them. */
  properties: Properties;
  image: ClusterModel['image'];
  hasStartupProbe: boolean;
}

/** A template need not be complete: the checks come after the model. */
const pathsOf = (mounts: Partial<IVolumeMount>[] = []): string[] =>
  mounts.flatMap(({ mountPath }) => mountPath ?? []);

const isWithin = (directory: string, path: string): boolean =>
  posix.join(path, '/').startsWith(posix.join(directory, '/'));

/** It never gives up, so a slow start is not killed. */
function startupProbeFor(properties: Properties): IProbe {
  const isTls = isEnabled(
    properties['security.ssl.rest.enabled'] ?? properties['security.ssl.enabled'],
    false,
  );
  // The kubelet no longer offers the one cipher that Flink has by default.
  const check = isTls ? { tcpSocket: { port: 'rest' } } : { httpGet: { path: '/config', port: 'rest' } };
  return { ...check, periodSeconds: 1, failureThreshold: 2 ** 31 - 1 };
}

export function templateOf(spec: DeploymentSpec, role: Role, configuration: Properties): PodTemplate {
  return mergeTemplates(spec, role, readOperatorKeys(configuration)['pod-template.merge-arrays-by-name']);
}

export function flinkContainerIn({ spec }: PodTemplate): Partial<IContainer> {
  return spec?.containers?.findLast(({ name }) => name === NATIVE_CONTAINER) ?? {};
}

/** The keys that the spec's own fields stand for, under the names that its Flink knows. */
export function specProperties(spec: DeploymentSpec, version: FlinkVersion): Properties {
  const isRecent = isAtLeast(version, 1, 17);
  const sizes = ROLES.map((role) => {
    const [own, { cpu, olderCpu }] = [resourceProperties(spec, role), resourceKeysOf(role)];
    return { ...own, [olderCpu]: !isRecent && own[cpu] };
  });
  return presentProperties({
    [IMAGE_KEYS[isRecent ? 0 : 1]]: spec.image?.trim(),
    [PULL_POLICY_KEY]: spec.imagePullPolicy,
    [ACCOUNT_KEY]: spec.serviceAccount,
    ...Object.assign({}, ...sizes),
  });
}

/** The configuration names the image, or else the template does. */
export function imageOf(
  { image }: DeploymentSpec,
  properties: Properties,
  template: PodTemplate,
): Partial<ClusterModel['image']> {
  const own = flinkContainerIn(template);
  return {
    name: image?.trim() || IMAGE_KEYS.map((key) => properties[key]).find(Boolean) || own.image || undefined,
    pullPolicy:
      (properties[PULL_POLICY_KEY] as IContainer['imagePullPolicy']) || own.imagePullPolicy || 'IfNotPresent',
  };
}

/** Kerberos' files need no volume of Flink's if the user mounts them where the keys say. */
function kerberosProperties(
  { cluster, spec }: Pick<PodInput, 'cluster' | 'spec'>,
  properties: Properties,
  version: FlinkVersion,
  templates: PodTemplate[],
): Properties {
  const keys = kerberosMounts(cluster, properties).map(({ key }) => key);
  const { volumeMounts: ofSecrets } = podAdditionsOf(cluster, 'jobManager', {
    ...properties,
    [KERBEROS_MOUNT_KEY]: 'false',
  });
  const isMounted = (key: string): boolean =>
    templates.every((template) =>
      pathsOf([...(flinkContainerIn(template).volumeMounts ?? []), ...ofSecrets]).some((mountPath) =>
        isWithin(mountPath, properties[key] ?? ''),
      ),
    );
  // Before 1.17 a native JobManager adds those volumes to its TaskManagers in any case.
  if (keys.length > 0 && keys.every(isMounted) && (spec.mode === 'standalone' || isAtLeast(version, 1, 17)))
    return { [KERBEROS_MOUNT_KEY]: 'false' };
  const keytab = posix.join(KEYTAB_DIRECTORY, posix.basename(properties[KEYTAB_KEY]?.trim() ?? ''));
  return keys.includes(KEYTAB_KEY) ? { [KEYTAB_KEY]: keytab } : {};
}

/** The template, with the fields that Flink's client overwrites. */
function toTemplate(input: PodInput, role: Role, written: PodTemplate): Template {
  const { spec, properties, image } = input;
  const { metadata: { labels, annotations } = {}, spec: pod = {} } = written;
  const { args, ...own } = flinkContainerIn(written);
  const isJobManager = role === 'jobManager';
  const ownImage = imageOf(spec, properties, written);
  const main: IContainer = {
    ...own,
    name: NATIVE_CONTAINER,
    image: ownImage.name === image.name ? undefined : ownImage.name,
    imagePullPolicy: ownImage.pullPolicy === image.pullPolicy ? undefined : ownImage.pullPolicy,
    command: [properties['kubernetes.entry.path'] ?? '/docker-entrypoint.sh'],
    resources: toResources(spec, role, properties, own.resources),
    startupProbe:
      own.startupProbe ?? (isJobManager && input.hasStartupProbe ? startupProbeFor(properties) : undefined),
  };
  const sidecars = (pod.containers ?? []).filter(({ name }) => name !== NATIVE_CONTAINER) as IContainer[];
  // The key does not reach a standalone TaskManager, which keeps what its template says.
  const keepsNetwork = !isJobManager && spec.mode === 'standalone';
  const isOnHost = !keepsNetwork && isEnabled(properties[HOST_NETWORK_KEY], false);
  return {
    metadata: { labels, annotations },
    spec: {
      ...pod,
      ...(!keepsNetwork && { hostNetwork: isOnHost || undefined }),
      dnsPolicy: pod.dnsPolicy ?? (isOnHost ? 'ClusterFirstWithHostNet' : undefined),
      serviceAccountName:
        properties[`kubernetes.${role.toLowerCase()}.service-account`] ?? properties[ACCOUNT_KEY],
      serviceAccount: undefined,
      restartPolicy: undefined,
      ephemeralContainers: undefined,
      containers: [main, ...sidecars],
    } as Template['spec'],
  };
}

function withAdditions({ metadata, spec }: Template, added: Partial<PodAdditions>): Template {
  const [main, ...sidecars] = spec.containers;
  const list = <T>(own: T[] | undefined, more: T[] = []): T[] | undefined =>
    more.length > 0 ? [...(own ?? []), ...more] : own;
  const map = (own?: Properties, more?: Properties): Properties | undefined =>
    more ? { ...own, ...more } : own;
  return {
    metadata: {
      labels: map(metadata.labels, added.labels),
      annotations: map(metadata.annotations, added.annotations),
    },
    spec: {
      ...spec,
      nodeSelector: map(spec.nodeSelector, added.nodeSelector),
      tolerations: list(spec.tolerations, added.tolerations),
      imagePullSecrets: list(spec.imagePullSecrets, added.imagePullSecrets),
      volumes: list(spec.volumes, added.volumes),
      containers: [
        {
          ...main,
          env: list(main.env, added.env),
          volumeMounts: list(main.volumeMounts, added.volumeMounts),
        },
        ...sidecars,
      ],
    },
  };
}

/** Flink makes a folder there as it starts, even for a jar that it does not download. */
function withArtifactsVolume(template: Template, { spec, properties }: PodInput): Template {
  const mount = {
    name: 'user-artifacts-volume',
    mountPath: properties['user.artifacts.base-dir'] ?? '/opt/flink/artifacts',
  };
  const { volumes, containers } = template.spec;
  const isTaken =
    volumes?.some(({ name }) => name === mount.name) ||
    pathsOf(containers[0].volumeMounts).some((mountPath) => isSamePath(mountPath, mount.mountPath)) ||
    isWithin(mount.mountPath, localPathOf(spec.job?.jarURI ?? ''));
  return isTaken
    ? template
    : withAdditions(template, { volumes: [{ name: mount.name, emptyDir: {} }], volumeMounts: [mount] });
}

function toPod(input: PodInput, role: Role, written: PodTemplate): PodModel {
  const { cluster, spec, properties } = input;
  const template = toTemplate(input, role, written);
  const added = podAdditionsOf(cluster, role, properties);
  const whole = withAdditions(template, added);
  const fields = podFieldsOf(spec, role, template.spec.containers.slice(1));
  const accountKey = `kubernetes.${role.toLowerCase()}.service-account`;
  return {
    template: role === 'jobManager' ? withArtifactsVolume(whole, input) : whole,
    templateForFlink: role === 'taskManager' && spec.mode !== 'standalone' ? template : undefined,
    fields: {
      ...fields,
      ...(accountKey in properties && { serviceAccount: ['flinkConfiguration', accountKey] }),
      ...(!template.spec.imagePullSecrets && { pullSecrets: ['flinkConfiguration', PULL_SECRETS_KEY] }),
    },
    references: added.references,
  };
}

interface Pods extends Record<Role, PodModel>, Pick<ClusterModel, 'image' | 'properties'> {
  /** The keys that the spec's fields stand for. `properties` has lost the user's values for them. */
  impliedProperties: Properties;
}

/** `configuration` has the operator's settings too, and `own` only Flink's keys. */
export function toPods(
  cluster: string,
  spec: DeploymentSpec,
  configuration: Properties,
  own: Properties,
): Pods {
  const version = detectVersion(spec.flinkVersion, '');
  const [jobManager, taskManager] = [
    templateOf(spec, 'jobManager', configuration),
    templateOf(spec, 'taskManager', configuration),
  ];
  const implied = {
    ...specProperties(spec, version),
    ...kerberosProperties({ cluster, spec }, own, version, [jobManager, taskManager]),
  };
  // On the host's network a native JobManager listens on random ports, and edits its own Services.
  const dropped = [
    CONFIG_DIRECTORY_KEY,
    ...(spec.mode === 'standalone' ? [] : [HOST_NETWORK_KEY]),
    ...Object.keys(implied),
  ];
  const kept = Object.fromEntries(Object.entries(own).filter(([key]) => !dropped.includes(key)));
  const properties = { ...kept, ...implied };
  const { name = `flink:${version.major}.${version.minor}`, pullPolicy } = imageOf(
    spec,
    properties,
    jobManager,
  );
  const image = { name, pullPolicy };
  const hasStartupProbe = readOperatorKeys(configuration)['jm-deployment.startup.probe.enabled'];
  const input = { cluster, spec, properties, image, hasStartupProbe };
  return {
    image,
    properties: kept,
    impliedProperties: implied,
    jobManager: toPod(input, 'jobManager', jobManager),
    taskManager: toPod(input, 'taskManager', taskManager),
  };
}
