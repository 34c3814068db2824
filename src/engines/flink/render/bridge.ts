// The container through which a guard reaches the stores that only Flink's own plugins can.
import type { IContainer, IEnvVar, IVolume, IVolumeMount } from 'kubernetes-models/v1';
import { BRIDGE_CONTAINER, BRIDGE_VARIABLE, bridgeArguments } from '../../../guard/bridge/launch.ts';
import { PROPERTIES_VARIABLE } from '../../../guard/property-variables.ts';
import type { GuardRequest } from '../../../guard/protocol.ts';
import { isNative } from '../model/mode.ts';
import { propertyOf, writtenProperties } from '../model/properties.ts';
import type { ClusterSpec } from '../model/spec.ts';
import { takesBridge } from '../model/store-access.ts';
import { literally } from './scripts.ts';

const MOUNT = { name: 'spillway-bridge', mountPath: '/opt/spillway/bridge' };
const RESOURCES = { requests: { cpu: '50m', memory: '160Mi' }, limits: { cpu: '1', memory: '384Mi' } };
const NATIVE_VARIABLE = 'containerized.master.env.';

type Locations = (string | undefined)[];

/** Every location that a guard with this order is known to read. */
export function locationsOf(request: Pick<GuardRequest, 'store'> & Partial<GuardRequest>): Locations {
  const { store, archive, savepoints, origin, formerLeaseStores = [] } = request;
  const { path, stoppingIn, witness, stores = [] } = origin ?? {};
  return [store, archive, savepoints, path, stoppingIn, witness?.directory, ...stores, ...formerLeaseStores];
}

/** Tells the guard of its bridge, if it needs one for these locations. Its pod is then given one. */
export function withBridgeFor(guard: IContainer, spec: ClusterSpec, locations: Locations): IContainer {
  if (!takesBridge(spec, locations)) return guard;
  return {
    ...guard,
    env: [...(guard.env ?? []), { name: BRIDGE_VARIABLE, value: MOUNT.mountPath }],
    volumeMounts: [...(guard.volumeMounts ?? []), MOUNT],
  };
}

/** Flink's notation for a map, `a:1,b:2`. */
function mapIn(text = ''): Record<string, string> {
  const pairs = text.split(',').map((pair) => /^\s*([^:]+?)\s*:\s*(.+?)\s*$/.exec(pair)?.slice(1) ?? []);
  return Object.fromEntries(pairs.filter(({ length }) => length === 2));
}

interface NativeParts {
  env: IEnvVar[];
  volumes: IVolume[];
  mounts: IVolumeMount[];
}

/** In the native modes Flink adds these to its own container alone, and they often hold the plugin and its keys. */
function nativePartsOf(spec: ClusterSpec): NativeParts {
  if (!isNative(spec)) return { env: [], volumes: [], mounts: [] };
  const plain = Object.entries(writtenProperties(spec))
    .filter(([key]) => key.startsWith(NATIVE_VARIABLE))
    .map(([key, value]) => ({ name: key.slice(NATIVE_VARIABLE.length), value: value.trim() }));
  const fromSecrets = (propertyOf(spec, 'kubernetes.env.secretKeyRef') ?? '').split(';').flatMap((entry) => {
    const { env: name, secret, key } = mapIn(entry);
    return name && secret && key ? { name, valueFrom: { secretKeyRef: { name: secret, key } } } : [];
  });
  const secrets = Object.entries(mapIn(propertyOf(spec, 'kubernetes.secrets')));
  const volumeName = (index: number): string => `${MOUNT.name}-secret-${index}`;
  return {
    env: [...plain, ...fromSecrets],
    volumes: secrets.map(([secretName], index) => ({ name: volumeName(index), secret: { secretName } })),
    mounts: secrets.map(([, mountPath], index) => ({ name: volumeName(index), mountPath, readOnly: true })),
  };
}

const usesBridge = ({ volumeMounts = [] }: IContainer): boolean =>
  volumeMounts.some(({ name }) => name === MOUNT.name);

/** The user's variables, less those that describe the resources of Flink's own container. */
const variablesOf = ({ envVars = [] }: ClusterSpec): IEnvVar[] =>
  envVars.filter(({ valueFrom }) => !valueFrom?.resourceFieldRef);

export interface BridgeParts {
  /** To go ahead of the guard: the kubelet starts containers in order, and this image may take long to pull. */
  containers: IContainer[];
  volumes: IVolume[];
}

/** What a pod with these containers needs, which is nothing unless a guard among them has been told of a bridge. */
export function bridgeBeside(containers: IContainer[], spec: ClusterSpec): BridgeParts {
  const guard = containers.find(usesBridge);
  if (!guard) return { containers: [], volumes: [] };
  const { volumeMounts = [], volumes = [] } = spec.jobManager;
  const native = nativePartsOf(spec);
  const bridge: IContainer = {
    name: BRIDGE_CONTAINER,
    image: spec.image.name,
    imagePullPolicy: spec.image.pullPolicy,
    args: bridgeArguments(MOUNT.mountPath).map(literally),
    // The guard tells it Flink's properties. With these, the entrypoint would start one more JVM.
    env: [...variablesOf(spec).filter(({ name }) => name !== PROPERTIES_VARIABLE), ...native.env],
    envFrom: spec.envFrom,
    volumeMounts: [
      ...volumeMounts.filter((mount) => volumes.some(({ name }) => name === mount.name)),
      ...native.mounts,
      MOUNT,
    ],
    resources: RESOURCES,
    // With the guard's pause it also gets the guard's time to stop.
    lifecycle: guard.lifecycle,
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
  // In memory, since the JVM's options may hold a password.
  return {
    containers: [bridge],
    volumes: [{ name: MOUNT.name, emptyDir: { medium: 'Memory' } }, ...native.volumes],
  };
}

/** For an errand with a bridge: the JobManager's init containers that may fill a volume with a plugin or a key. */
export function pluginInitContainers(spec: ClusterSpec): IContainer[] {
  const { initContainers = [], volumes = [], volumeMounts = [] } = spec.jobManager;
  const isFilled = ({ name }: IVolumeMount): boolean =>
    volumes.some((volume) => volume.name === name && volume.emptyDir) &&
    volumeMounts.some((mount) => mount.name === name);
  return initContainers
    .filter((init) => init.volumeMounts?.some(isFilled))
    .map((init) => ({ ...init, env: [...variablesOf(spec), ...(init.env ?? [])] }));
}
