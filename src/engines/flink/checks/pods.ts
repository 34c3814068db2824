// Mistakes that would otherwise surface only when a controller tries to make the pods, which is after
// an upgrade has stopped the job.
import { posix } from 'node:path';
import type { IContainer } from 'kubernetes-models/v1';
import type { FieldPath, Finding } from '../../../schema/finding.ts';
import { toJson } from '../../../schema/json.ts';
import { parseQuantity } from '../../../schema/quantity.ts';
import { BRIDGE_CONTAINER } from '../../../guard/bridge/launch.ts';
import { MAX_OBJECT_BYTES, MIB } from '../../../manifests/limits.ts';
import type { FlinkCluster } from '../model/cluster.ts';
import { configMapName, selectorLabels, type Component } from '../model/naming.ts';
import type { ManagerSpec, PodFields } from '../model/spec.ts';
import { FETCH_CONTAINER, GUARD_CONTAINER } from '../render/helper-containers.ts';
import { NATIVE_CONTAINER } from '../render/manager-pods.ts';
import { MERGE_CONTAINER } from '../render/native-secrets.ts';
import { holdsSecrets } from '../model/secrets.ts';
import { SUBMITTER_CONTAINER } from '../render/client-pods.ts';
import { sharedVolumesOf, isSamePath } from '../render/pods.ts';
import { invalid, repeated, unused, warning } from '../../../schema/spec-findings.ts';

type Pod = PodFields & Partial<Pick<ManagerSpec, 'sidecars' | 'volumeClaimTemplates'>>;

const OUR_CONTAINERS = [
  GUARD_CONTAINER,
  BRIDGE_CONTAINER,
  FETCH_CONTAINER,
  MERGE_CONTAINER,
  NATIVE_CONTAINER,
];
const FIELD_OF = { jobmanager: 'jobManager', taskmanager: 'taskManager', submitter: 'job' };

function containersOf(pod: Pod, field: string): { container: IContainer; path: FieldPath }[] {
  return (['initContainers', 'sidecars'] as const).flatMap((list) =>
    (pod[list] ?? []).map((container, i) => ({ container, path: [field, list, i] })),
  );
}

function* checkVolumes({ metadata, spec }: FlinkCluster, pod: Pod, field: string): Generator<Finding> {
  const sharedVolumes = sharedVolumesOf(configMapName(metadata.name), spec);
  const volumes = [
    ...sharedVolumes.map(({ volume }) => ({ name: volume.name, path: [] })),
    ...(pod.volumes ?? []).map(({ name }, i) => ({ name, path: [field, 'volumes', i, 'name'] })),
    ...(pod.volumeClaimTemplates ?? []).map((claim, i) => ({
      name: claim.metadata?.name,
      path: [field, 'volumeClaimTemplates', i],
    })),
  ];
  for (const { name, path } of volumes)
    if (!name) yield invalid(path, 'it has no name; give it one for volumeMounts to refer to');
  for (const { name, path } of volumes)
    if (name?.startsWith('spillway-'))
      yield invalid(path, 'volumes named spillway-… are our own; choose another name');
  for (const { name, path } of repeated(volumes, (volume) => volume.name)) {
    yield invalid(path, `the pod already has a volume named ${name}; choose another name`);
  }
  for (const { container, path } of [{ container: pod, path: [field] }, ...containersOf(pod, field)]) {
    const mounts = (container.volumeMounts ?? []).map((mount, i) => ({
      ...mount,
      path: [...path, 'volumeMounts', i],
    }));
    for (const mount of mounts) {
      if (!volumes.some(({ name }) => name === mount.name)) {
        yield invalid(
          [...mount.path, 'name'],
          `there is no volume named ${mount.name}; add it to spec.${field}.volumes`,
        );
      }
      const taken =
        container === pod && sharedVolumes.find(({ mountPath }) => isSamePath(mountPath, mount.mountPath));
      if (taken && taken.volume.name !== mount.name) {
        yield invalid(
          [...mount.path, 'mountPath'],
          `${taken.volume.name} is mounted there; choose another path (configuration files go in spec.logConfig)`,
        );
      }
    }
    for (const mount of repeated(mounts, ({ mountPath }) => posix.join(mountPath, '/'))) {
      yield invalid([...mount.path, 'mountPath'], 'another volume is mounted there; choose another path');
    }
  }
}

function* checkContainers(pod: Pod, field: string, mainName: string): Generator<Finding> {
  const others = containersOf(pod, field);
  for (const { container, path } of repeated(
    [...[mainName, ...OUR_CONTAINERS].map((name) => ({ container: { name }, path: [] })), ...others],
    (entry) => entry.container.name,
  )) {
    yield invalid(
      [...path, 'name'],
      `the pod already has a container named ${container.name}; choose another name`,
    );
  }
  for (const { container, path } of others)
    if (!container.image) yield invalid(path, 'it has no image; set image');
  for (const { container, path } of [{ container: pod, path: [field] }, ...others]) {
    const { requests = {}, limits = {} } = container.resources ?? {};
    for (const [resource, request] of Object.entries(requests)) {
      if ((parseQuantity(request) ?? 0) > (parseQuantity(limits[resource]) ?? Infinity)) {
        yield invalid(
          [...path, 'resources', 'requests', resource],
          'the request is above the limit; lower it, or raise the limit',
        );
      }
    }
  }
}

/** The kubelet fills no value from a Secret into these. */
function* checkHandlers(pod: Pod, field: string): Generator<Finding> {
  const holders: { container: Partial<IContainer>; path: FieldPath }[] = [
    { container: pod, path: [field] },
    ...containersOf(pod, field),
  ];
  for (const { container, path } of holders) {
    for (const name of ['lifecycle', 'startupProbe', 'livenessProbe', 'readinessProbe'] as const) {
      if (!holdsSecrets(container[name])) continue;
      yield warning(
        [...path, name],
        'this seems to hold a password, which whoever can read pods can read; give the container a variable from a Secret, and run a shell command that reads it',
      );
    }
  }
}

export function* checkPod(
  cluster: FlinkCluster,
  pod: Pod,
  role: Component | 'submitter',
): Generator<Finding> {
  const field = FIELD_OF[role];
  const copies = pod.initContainers?.length ?? 0;
  const inherited = [cluster.spec.envVars, role === 'submitter' && pod.volumeMounts];
  if (copies > 1 && copies * toJson(inherited).length > MAX_OBJECT_BYTES)
    yield invalid(
      [field, 'initContainers'],
      `each gets envVars, which makes a pod larger than the ${MAX_OBJECT_BYTES / MIB} MiB that the API server takes; use envFrom`,
    );
  yield* checkVolumes(cluster, pod, field);
  yield* checkHandlers(pod, field);
  yield* checkContainers(pod, field, role === 'submitter' ? SUBMITTER_CONTAINER : role);
  for (const [key, value] of Object.entries(pod.podLabels ?? {})) {
    const ours = selectorLabels(cluster.metadata.name, role === 'submitter' ? undefined : role);
    const isReserved = Object.hasOwn(ours, key)
      ? ours[key] !== value
      : key === 'component' && /^(job|task)manager$/.test(value);
    if (isReserved)
      yield unused(
        [field, 'podLabels', key],
        'Services select pods by this label, so Spillway sets it; use another key',
      );
  }
}

export function* checkPorts(
  { ports, extraPorts = [] }: ManagerSpec,
  component: Component,
): Generator<Finding> {
  const field = FIELD_OF[component];
  const all = [
    ...Object.entries(ports).map(([name, containerPort]) => ({
      name,
      containerPort,
      path: [field, 'ports', name],
    })),
    ...extraPorts.map((port, i) => ({ ...port, path: [field, 'extraPorts', i] })),
  ];
  for (const { containerPort, path } of repeated(all, (port) => port.containerPort)) {
    yield invalid(path, `port ${containerPort} is used twice in spec.${field}; choose another number`);
  }
  for (const { name, path } of repeated(all, (port) => port.name || undefined)) {
    yield invalid(path, `the port name ${name} is used twice in spec.${field}; choose another name`);
  }
  for (const { name, path } of all) {
    if (name && !/^(?=.{1,15}$)(?=.*[a-z])[a-z0-9]+(-[a-z0-9]+)*$/.test(name)) {
      yield invalid(
        [...path, 'name'],
        'a port name has at most 15 lower-case letters, digits and single hyphens, with at least one letter',
      );
    }
  }
}
