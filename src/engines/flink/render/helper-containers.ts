// The containers that Spillway adds to a job's pods: its guard, and the download of its jar.
import type { IContainer, IEnvVar, IVolume, IVolumeMount } from 'kubernetes-models/v1';
import { JAR_HEADERS_VARIABLE } from '../../../guard/jar-instruction.ts';
import { EXCHANGE_DIRECTORY, GUARD_REQUEST_VARIABLE, type SidecarRequest } from '../../../guard/protocol.ts';
import type { JarPolicy } from '../../../jars/fetch.ts';
import type { Settings } from '../../../runtime/settings/settings.ts';
import { literally } from '../../../schema/expansion.ts';
import { MIB } from '../../../schema/quantity.ts';
import { mainContainerOf, type ClusterModel, type PodModel } from '../model/cluster.ts';
import { jarFetcherOf } from '../model/jar.ts';
import { permitName } from '../model/naming.ts';
import { locationsOf, portableVariables, volumeMountsWithoutClaims, withBridgeFor } from './bridge.ts';
import { deferredVariables } from './config-expansion.ts';
import { sidecarRequestOf, type RenderInput } from './input.ts';
import { FETCH_SCRIPT_FILE, FETCHED_JAR, JAR_DIRECTORY } from './scripts.ts';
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

/** The guard must see what the JobManager sees, so it gets the JobManager's volumes and credentials. */
export function guardContainer(
  model: ClusterModel,
  image: string,
  args: string[],
  request?: SidecarRequest,
): IContainer {
  const requests = request
    ? [{ name: GUARD_REQUEST_VARIABLE, value: literally(JSON.stringify(request)) }]
    : [];
  const guard = {
    ...spillwayContainer(GUARD_CONTAINER, image, args),
    env: [
      ...sharedVariables(model.jobManager),
      ...deferredVariables(model),
      SMALL_HEAP,
      ...(request?.leaseMs ? [THREADS] : []),
      ...requests,
    ],
    envFrom: mainContainerOf(model.jobManager).envFrom,
    volumeMounts: volumeMountsWithoutClaims(model.jobManager),
  };
  return request ? withBridgeFor(guard, model, locationsOf(request)) : guard;
}

/** The user's variables, less those about Flink's image or container, which would mislead or stop another. */
function sharedVariables(pod: PodModel): IEnvVar[] {
  return portableVariables(pod).filter(({ name }) => !/^(PATH|LD_\w+|NODE_OPTIONS)$/.test(name));
}

export function guardSidecar(
  { model, launch, settings }: RenderInput,
  conf: string,
): HelperContainer | undefined {
  const request = sidecarRequestOf(launch);
  if (!request) return undefined;
  const shared = [{ name: 'spillway-exchange', mountPath: EXCHANGE_DIRECTORY }];
  const args = ['guard', conf, String(model.jobManager.ports.rest)];
  const guard = guardContainer(model, settings.guardImage, args, request);
  return {
    // The guard pauses as Flink does. Otherwise it would end before it has recorded that Flink has stopped.
    container: { ...guard, volumeMounts: [...(guard.volumeMounts ?? []), ...shared], lifecycle: STOP_PAUSE },
    volumes: [{ name: 'spillway-exchange', emptyDir: {} }],
    shared,
  };
}

export function jarFetcher(input: RenderInput, pod: PodModel, conf: string): HelperContainer | undefined {
  const { model, launch, settings } = input;
  const { envFrom, volumeMounts: ownMounts = [] } = mainContainerOf(pod);
  const fetcher = jarFetcherOf(model);
  if (!fetcher) return undefined;
  const { jar = '', jarPullSecret, jarHeaders } = model.job ?? {};
  // A first launch learns the digest from its first download, and the permit holds later pods to it.
  const digest = launch.jarDigest
    ? { value: launch.jarDigest }
    : { valueFrom: { configMapKeyRef: { name: permitName(model), key: JAR_DIGEST_KEY, optional: true } } };
  const env = [
    ...sharedVariables(pod),
    { name: 'SPILLWAY_JAR', value: literally(jar) },
    ...(jarHeaders ? [{ name: JAR_HEADERS_VARIABLE, value: literally(JSON.stringify(jarHeaders)) }] : []),
    { name: 'SPILLWAY_JAR_DIGEST', ...digest },
  ];
  const shared = [{ name: 'spillway-jar', mountPath: JAR_DIRECTORY }];
  const volumes: IVolume[] = [{ name: 'spillway-jar', emptyDir: {} }];
  const volumeMounts: IVolumeMount[] = [...ownMounts, ...shared];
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
          image: model.image.name,
          imagePullPolicy: model.image.pullPolicy,
          args: ['bash', `${conf}/${FETCH_SCRIPT_FILE}`],
          env: [{ name: 'FLINK_CONF_DIR', value: conf }],
          resources: resourcesOf(pod),
          terminationMessagePolicy: 'FallbackToLogsOnError',
        };
  return {
    container: { ...container, env: [...(container.env ?? []), ...env], envFrom, volumeMounts },
    volumes,
    shared,
  };
}
