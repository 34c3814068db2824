// The container through which a guard reaches the stores that only Flink's own plugins can.
import type { IContainer, IEnvVar, IVolume, IVolumeMount } from 'kubernetes-models/v1';
import { BRIDGE_CONTAINER, BRIDGE_VARIABLE, bridgeArguments } from '../../../guard/bridge/launch.ts';
import { PROPERTIES_VARIABLE } from '../../../guard/property-variables.ts';
import type { GuardRequest } from '../../../guard/protocol.ts';
import { literally } from '../../../schema/expansion.ts';
import { isNative, mainContainerOf, type ClusterModel, type PodModel } from '../model/cluster.ts';
import { propertyOf, writtenProperties } from '../model/properties.ts';
import { takesBridge } from '../model/store-access.ts';

const MOUNT = { name: 'spillway-bridge', mountPath: '/opt/spillway/bridge' };
const RESOURCES = { requests: { cpu: '50m', memory: '160Mi' }, limits: { cpu: '1', memory: '384Mi' } };
const NATIVE_VARIABLE = 'containerized.master.env.';

type Locations = (string | undefined)[];

/** Every location that a guard with this request is known to read. */
export function locationsOf(request: Pick<GuardRequest, 'store'> & Partial<GuardRequest>): Locations {
  const { store, archive, savepoints, origin, formerLeaseStores = [] } = request;
  const { path, stoppingIn, witness, stores = [] } = origin ?? {};
  return [store, archive, savepoints, path, stoppingIn, witness?.directory, ...stores, ...formerLeaseStores];
}

/** Tells the guard of its bridge, if it needs one for these locations. Its pod is then given one. */
export function withBridgeFor(guard: IContainer, model: ClusterModel, locations: Locations): IContainer {
  if (!takesBridge(model, locations)) return guard;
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

/** The variables and Secrets that native Flink adds to its own container alone. They often hold the plugin and its keys. */
function nativePartsOf(model: ClusterModel): NativeParts {
  if (!isNative(model)) return { env: [], volumes: [], mounts: [] };
  const plain = Object.entries(writtenProperties(model))
    .filter(([key]) => key.startsWith(NATIVE_VARIABLE))
    .map(([key, value]) => ({ name: key.slice(NATIVE_VARIABLE.length), value: value.trim() }));
  const fromSecrets = (propertyOf(model, 'kubernetes.env.secretKeyRef') ?? '').split(';').flatMap((entry) => {
    const { env: name, secret, key } = mapIn(entry);
    return name && secret && key ? { name, valueFrom: { secretKeyRef: { name: secret, key } } } : [];
  });
  const secrets = Object.entries(mapIn(propertyOf(model, 'kubernetes.secrets')));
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
export const portableVariables = (pod: PodModel): IEnvVar[] =>
  (mainContainerOf(pod).env ?? []).filter(({ valueFrom }) => !valueFrom?.resourceFieldRef);

/** The mounts of Flink's container, less those of claim templates, which are each pod's own scratch space. */
export const volumeMountsWithoutClaims = (pod: PodModel): IVolumeMount[] =>
  (mainContainerOf(pod).volumeMounts ?? []).filter((mount) =>
    pod.template.spec.volumes?.some(({ name }) => name === mount.name),
  );

export interface BridgeParts {
  /** The bridge goes ahead of the guard, since the kubelet starts containers in order and its image may be slow to pull. */
  containers: IContainer[];
  volumes: IVolume[];
}

/** What a pod with these containers needs, which is nothing unless a guard among them has been told of a bridge. */
export function bridgeBeside(containers: IContainer[], model: ClusterModel): BridgeParts {
  const guard = containers.find(usesBridge);
  if (!guard) return { containers: [], volumes: [] };
  const { jobManager } = model;
  const native = nativePartsOf(model);
  const bridge: IContainer = {
    name: BRIDGE_CONTAINER,
    image: model.image.name,
    imagePullPolicy: model.image.pullPolicy,
    args: bridgeArguments(MOUNT.mountPath).map(literally),
    // The guard sends the bridge Flink's properties. With them in a variable, the entrypoint would start one more JVM.
    env: [...portableVariables(jobManager).filter(({ name }) => name !== PROPERTIES_VARIABLE), ...native.env],
    envFrom: mainContainerOf(jobManager).envFrom,
    volumeMounts: [...volumeMountsWithoutClaims(jobManager), ...native.mounts, MOUNT],
    resources: RESOURCES,
    // With the guard's pause, the bridge also gets the guard's time to stop.
    lifecycle: guard.lifecycle,
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
  // In memory, since the JVM's options may hold a password.
  return {
    containers: [bridge],
    volumes: [{ name: MOUNT.name, emptyDir: { medium: 'Memory' } }, ...native.volumes],
  };
}

/** The JobManager's init containers that may fill a volume with a plugin or a key. A helper Job's bridge needs them too. */
export function pluginInitContainers({ jobManager, initContainersInherit }: ClusterModel): IContainer[] {
  const { initContainers = [], volumes = [] } = jobManager.template.spec;
  const { volumeMounts = [] } = mainContainerOf(jobManager);
  const inherited = initContainersInherit ? portableVariables(jobManager) : [];
  const isFilled = ({ name }: IVolumeMount): boolean =>
    volumes.some((volume) => volume.name === name && volume.emptyDir) &&
    volumeMounts.some((mount) => mount.name === name);
  return initContainers
    .filter((init) => init.volumeMounts?.some(isFilled))
    .map((init) => ({ ...init, env: [...inherited, ...(init.env ?? [])] }));
}
