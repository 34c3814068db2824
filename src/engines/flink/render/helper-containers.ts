// The containers that attend a job: its guard, and the download of its jar.
import type { IContainer, IEnvVar, IVolume, IVolumeMount } from 'kubernetes-models/v1';
import { MIB } from '../../../schema/quantity.ts';
import { EXCHANGE_DIRECTORY, GUARD_REQUEST_VARIABLE, type SidecarRequest } from '../../../guard/protocol.ts';
import type { JarPolicy } from '../../../jars/fetch.ts';
import type { Settings } from '../../../runtime/settings/settings.ts';
import { jarFetcherOf } from '../model/jar.ts';
import { permitName } from '../model/naming.ts';
import type { ClusterSpec, PodFields } from '../model/spec.ts';
import { sidecarRequestOf, type RenderInput } from './input.ts';
import { locationsOf, withBridgeFor } from './bridge.ts';
import { deferredVariables } from './config-expansion.ts';
import { CONFIG_DIRECTORY, FETCH_SCRIPT_FILE, FETCHED_JAR, JAR_DIRECTORY, literally } from './scripts.ts';
import { resourcesOf } from './sizing.ts';

export const GUARD_CONTAINER = 'spillway-guard';
export const FETCH_CONTAINER = 'spillway-fetch';
export const JAR_DIGEST_KEY = 'jar-digest';
const SMALL_HEAP = { name: 'NODE_OPTIONS', value: '--max-semi-space-size=1 --max-old-space-size=128' };
/** A slow volume holds a thread for each of the lease's overlapping listings. */
const THREADS = { name: 'UV_THREADPOOL_SIZE', value: '16' };
export const PULL_SECRET_DIRECTORY = '/opt/spillway/pull-secret';

/** A deleted namespace takes the pods at once, and this is the time left for a final savepoint. */
export const STOP_PAUSE = { preStop: { exec: { command: ['sleep', '30'] } } };

/** A container, the volumes that it brings, and those of its mounts that Flink's container needs too. */
export interface HelperContainer {
  container: IContainer;
  volumes: IVolume[];
  shared: IVolumeMount[];
}

export function jarPolicyOf(settings: Settings): JarPolicy {
  return {
    allowedHosts: settings.jarHosts,
    plainHttpRegistries: settings.jarPlainHttpRegistries,
    maxBytes: settings.jarMaxMib * MIB,
    timeoutMs: settings.jarSeconds * 1000,
  };
}

function spillwayContainer(name: string, image: string, args: string[]): IContainer {
  return {
    name,
    image,
    imagePullPolicy: 'IfNotPresent',
    args: ['pod', ...args.map(literally)],
    resources: { requests: { cpu: '10m', memory: '64Mi' }, limits: { cpu: '1', memory: '256Mi' } },
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ['ALL'] },
    },
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
}

/** It sees what the JobManager sees, and so has the job's volumes and credentials. */
export function guardContainer(
  spec: ClusterSpec,
  image: string,
  args: string[],
  request?: SidecarRequest,
): IContainer {
  const { volumeMounts = [], volumes = [] } = spec.jobManager;
  const orders = request ? [{ name: GUARD_REQUEST_VARIABLE, value: literally(JSON.stringify(request)) }] : [];
  const guard = {
    ...spillwayContainer(GUARD_CONTAINER, image, args),
    env: [
      ...sharedVariables(spec),
      ...deferredVariables(spec),
      SMALL_HEAP,
      ...(request?.leaseMs ? [THREADS] : []),
      ...orders,
    ],
    envFrom: spec.envFrom,
    volumeMounts: volumeMounts.filter((mount) => volumes.some(({ name }) => name === mount.name)),
  };
  return request ? withBridgeFor(guard, spec, locationsOf(request)) : guard;
}

/** Fails unless the store can be written to, and holds that run. */
export function storeProbe(
  spec: ClusterSpec,
  { image, store }: { image: string; store: string },
  run?: string,
): IContainer {
  const probe = guardContainer(spec, image, ['probe', CONFIG_DIRECTORY, store, ...(run ? [run] : [])]);
  return withBridgeFor(probe, spec, [store]);
}

/** Those that describe Flink's image or its container would mislead, or stop, another. */
function sharedVariables({ envVars = [] }: ClusterSpec): IEnvVar[] {
  return envVars.filter(
    ({ name, valueFrom }) => !/^(PATH|LD_\w+|NODE_OPTIONS)$/.test(name) && !valueFrom?.resourceFieldRef,
  );
}

export function guardSidecar(
  { spec, launch, settings }: RenderInput,
  conf: string,
): HelperContainer | undefined {
  const request = sidecarRequestOf(launch);
  if (!request) return undefined;
  const shared = [{ name: 'spillway-exchange', mountPath: EXCHANGE_DIRECTORY }];
  const args = ['guard', conf, String(spec.jobManager.ports.ui)];
  const guard = guardContainer(spec, settings.guardImage, args, request);
  return {
    // It pauses as Flink does, or a short grace would end it before it has recorded that Flink has stopped.
    container: { ...guard, volumeMounts: [...(guard.volumeMounts ?? []), ...shared], lifecycle: STOP_PAUSE },
    volumes: [{ name: 'spillway-exchange', emptyDir: {} }],
    shared,
  };
}

export function jarFetcher(input: RenderInput, pod: PodFields, conf: string): HelperContainer | undefined {
  const { name, spec, launch, settings } = input;
  const fetcher = jarFetcherOf(spec);
  if (!fetcher) return undefined;
  const { jarFile = '', jarPullSecret } = spec.job ?? {};
  // A first launch learns the digest from its first download, and the permit holds later pods to it.
  const digest = launch.jarDigest
    ? { value: launch.jarDigest }
    : { valueFrom: { configMapKeyRef: { name: permitName(name), key: JAR_DIGEST_KEY, optional: true } } };
  const env = [
    ...sharedVariables(spec),
    { name: 'SPILLWAY_JAR', value: literally(jarFile) },
    { name: 'SPILLWAY_JAR_DIGEST', ...digest },
  ];
  const shared = [{ name: 'spillway-jar', mountPath: JAR_DIRECTORY }];
  const volumes: IVolume[] = [{ name: 'spillway-jar', emptyDir: {} }];
  const volumeMounts: IVolumeMount[] = [...(pod.volumeMounts ?? []), ...shared];
  if (jarPullSecret) {
    volumes.push({ name: 'spillway-pull-secret', secret: { secretName: jarPullSecret } });
    volumeMounts.push({ name: 'spillway-pull-secret', mountPath: PULL_SECRET_DIRECTORY, readOnly: true });
  }
  const policy = JSON.stringify(jarPolicyOf(settings));
  const container: IContainer =
    fetcher === 'spillway'
      ? spillwayContainer(FETCH_CONTAINER, settings.guardImage, [
          'fetch',
          FETCHED_JAR,
          policy,
          PULL_SECRET_DIRECTORY,
        ])
      : {
          name: FETCH_CONTAINER,
          image: spec.image.name,
          imagePullPolicy: spec.image.pullPolicy,
          args: ['bash', `${conf}/${FETCH_SCRIPT_FILE}`],
          env: [{ name: 'FLINK_CONF_DIR', value: conf }],
          resources: resourcesOf(pod),
          terminationMessagePolicy: 'FallbackToLogsOnError',
        };
  return {
    container: { ...container, env: [...(container.env ?? []), ...env], envFrom: spec.envFrom, volumeMounts },
    volumes,
    shared,
  };
}
