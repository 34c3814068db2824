// Mistakes in a pod template that would otherwise surface only when a controller tries to make the pods, which is
// after an upgrade has stopped the job.
import { posix } from 'node:path';
import { BRIDGE_CONTAINER } from '../../../guard/bridge/launch.ts';
import { MAX_OBJECT_BYTES } from '../../../manifests/limits.ts';
import type { Finding } from '../../../schema/finding.ts';
import { toJson } from '../../../schema/json.ts';
import { MIB, parseQuantity } from '../../../schema/quantity.ts';
import { invalid, repeated, unused, warning } from '../../../schema/spec-findings.ts';
import {
  listContainers,
  mainContainerOf,
  managerOf,
  type ClusterModel,
  type Component,
  type ManagerModel,
  type PodModel,
} from '../model/cluster.ts';
import { fieldName } from '../model/fields.ts';
import { namedPorts, selectorLabels } from '../model/naming.ts';
import { repeatedPorts } from '../model/ports.ts';
import { holdsSecrets } from '../model/secrets.ts';
import { FETCH_CONTAINER, GUARD_CONTAINER } from '../render/helper-containers.ts';
import { NATIVE_CONTAINER } from '../render/manager-pods.ts';
import { MERGE_CONTAINER } from '../render/native-secrets.ts';
import { isSamePath, sharedVolumesOf } from '../render/pods.ts';

const OUR_CONTAINERS = [
  GUARD_CONTAINER,
  BRIDGE_CONTAINER,
  FETCH_CONTAINER,
  MERGE_CONTAINER,
  NATIVE_CONTAINER,
];

function* checkVolumes(model: ClusterModel, pod: PodModel & Partial<ManagerModel>): Generator<Finding> {
  const { template, fields, claims = [] } = pod;
  const shared = sharedVolumesOf(model);
  const volumes = [
    ...shared.map(({ volume }) => ({ name: volume.name, path: [] })),
    ...(template.spec.volumes ?? []).map(({ name }, i) => ({ name, path: [...fields.volumes, i, 'name'] })),
    ...claims.map((claim, i) => ({ name: claim.metadata?.name, path: [...fields.claims, i] })),
  ];
  for (const { name, path } of volumes)
    if (!name) yield invalid(path, 'it has no name; give it one for volumeMounts to refer to');
  for (const { name, path } of volumes)
    if (name?.startsWith('spillway-'))
      yield invalid(path, 'volumes named spillway-… are our own; choose another name');
  for (const { name, path } of repeated(volumes, (volume) => volume.name))
    yield invalid(path, `the pod already has a volume named ${name}; choose another name`);
  for (const { container, path } of listContainers(pod)) {
    const mounts = (container.volumeMounts ?? []).map((mount, i) => ({
      ...mount,
      path: [...path, 'volumeMounts', i],
    }));
    for (const mount of mounts) {
      if (!volumes.some(({ name }) => name === mount.name))
        yield invalid(
          [...mount.path, 'name'],
          `there is no volume named ${mount.name}; add it to ${fieldName(fields.volumes)}`,
        );
      const taken =
        container === mainContainerOf(pod) &&
        shared.find(({ mountPath }) => isSamePath(mountPath, mount.mountPath));
      if (taken && taken.volume.name !== mount.name) {
        yield invalid(
          [...mount.path, 'mountPath'],
          `${taken.volume.name} is mounted there; choose another path (configuration files go in ${fieldName(model.fields.logConfig)})`,
        );
      }
    }
    for (const mount of repeated(mounts, ({ mountPath }) => posix.join(mountPath, '/')))
      yield invalid([...mount.path, 'mountPath'], 'another volume is mounted there; choose another path');
  }
}

function* checkContainers(pod: PodModel): Generator<Finding> {
  const all = listContainers(pod);
  const others = all.slice(1);
  const ours = [...new Set([mainContainerOf(pod).name, ...OUR_CONTAINERS])];
  const named = [...ours.map((name) => ({ container: { name }, path: [] })), ...others];
  for (const { container, path } of repeated(named, (entry) => entry.container.name))
    yield invalid(
      [...path, 'name'],
      `the pod already has a container named ${container.name}; choose another name`,
    );
  for (const { container, path } of others)
    if (!container.image) yield invalid(path, 'it has no image; set image');
  for (const { container, path } of all) {
    const { requests = {}, limits = {} } = container.resources ?? {};
    for (const [resource, request] of Object.entries(requests)) {
      if ((parseQuantity(request) ?? 0) > (parseQuantity(limits[resource]) ?? Infinity))
        yield invalid(
          [...path, 'resources', 'requests', resource],
          'the request is above the limit; lower it, or raise the limit',
        );
    }
  }
}

/** A hook or a probe cannot take a value from a Secret, so a password in one stays in the pod's definition. */
function* checkHandlers(pod: PodModel): Generator<Finding> {
  for (const { container, path } of listContainers(pod)) {
    for (const name of ['lifecycle', 'startupProbe', 'livenessProbe', 'readinessProbe'] as const) {
      if (!holdsSecrets(container[name])) continue;
      yield warning(
        [...path, name],
        'this seems to hold a password, which whoever can read pods can read; give the container a variable from a Secret, and run a shell command that reads it',
      );
    }
  }
}

/** `component` is absent for a submitter. */
export function* checkPod(model: ClusterModel, pod: PodModel, component?: Component): Generator<Finding> {
  const { template, fields } = pod;
  const { env, volumeMounts } = mainContainerOf(pod);
  const copies = model.initContainersInherit ? (template.spec.initContainers?.length ?? 0) : 0;
  if (copies > 1 && copies * toJson([env, !component && volumeMounts]).length > MAX_OBJECT_BYTES)
    yield invalid(
      fields.initContainers,
      `each gets ${fields.env.at(-1)}, which makes a pod larger than the ${MAX_OBJECT_BYTES / MIB} MiB that the API server takes; use envFrom`,
    );
  yield* checkVolumes(model, pod);
  yield* checkHandlers(pod);
  yield* checkContainers(pod);
  const ours = selectorLabels(model, component);
  for (const [key, value] of Object.entries(template.metadata.labels ?? {})) {
    const isReserved = Object.hasOwn(ours, key)
      ? ours[key] !== value
      : key === 'component' && /^(job|task)manager$/.test(value);
    if (isReserved)
      yield unused(
        [...fields.labels, key],
        'Services select pods by this label, so Spillway sets it; use another key',
      );
  }
}

export function* checkPorts(model: ClusterModel, component: Component): Generator<Finding> {
  const manager = managerOf(model, component);
  const { root, flinkPorts, extraPorts } = manager.fields;
  const all = [
    ...namedPorts(model, component).map((port) => ({ ...port, path: [...flinkPorts, port.name] })),
    ...(mainContainerOf(manager).ports ?? []).map((port, i) => ({ ...port, path: [...extraPorts, i] })),
  ];
  // Kubernetes itself takes a port twice, though not from a server-side apply. So a plain pod only loses the second.
  const dropped = model.hasPlainPods
    ? repeatedPorts(all).filter(({ path }) => typeof path.at(-1) === 'number')
    : [];
  const kept = all.filter((port) => !dropped.includes(port));
  for (const { containerPort, path } of manager.templateForFlink ? [] : dropped)
    yield unused(path, `the container already declares port ${containerPort}; remove it`);
  for (const { containerPort, path } of model.hasPlainPods
    ? repeatedPorts(kept)
    : repeated(kept, (port) => port.containerPort))
    yield invalid(path, `port ${containerPort} is used twice in ${fieldName(root)}; choose another number`);
  for (const { name, path } of repeated(kept, (port) => port.name || undefined))
    yield invalid(path, `the port name ${name} is used twice in ${fieldName(root)}; choose another name`);
  for (const { name, path } of all) {
    if (name && !/^(?=.{1,15}$)(?=.*[a-z])[a-z0-9]+(-[a-z0-9]+)*$/.test(name)) {
      yield invalid(
        [...path, 'name'],
        'a port name has at most 15 lower-case letters, digits and single hyphens, with at least one letter',
      );
    }
  }
}
