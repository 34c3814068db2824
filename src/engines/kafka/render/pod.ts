import type { IAffinity, IContainer, IContainerPort, IEnvVar, IPodSpec, IVolume } from 'kubernetes-models/v1';
import { literally } from '../../../schema/expansion.ts';
import type { KafkaCluster } from '../model/cluster.ts';
import { SECRET_CONFIG_KEY, type NodeRevision } from '../model/node-revision.ts';
import { controllerListener, interBrokerListener, listenersOf } from '../model/listeners.ts';
import {
  ANNOTATIONS,
  configName,
  CONTAINER,
  headlessName,
  METRICS_PORT,
  nodeName,
  selectorOf,
  serverSecretName,
} from '../model/names.ts';
import { mergeEnv, type DesiredNode } from '../model/nodes.ts';
import { KEYSTORES, logDirOf, securedListeners, SINCE_3_9 } from './config.ts';
import { ownPortName, portName } from './services.ts';

const DEFAULT_IMAGE = 'ghcr.io/adobe/koperator/kafka:2.13-3.9.2-jdk21.0.11';
const DEFAULT_EXPORTER_IMAGE = 'ghcr.io/adobe/koperator/jmx-javaagent:1.5.0';
export const DEFAULT_RESOURCES = {
  requests: { cpu: '1000m', memory: '2Gi' },
  limits: { cpu: '1500m', memory: '3Gi' },
};
const DEFAULT_ENV = [
  { name: 'KAFKA_HEAP_OPTS', value: '-Xmx2G -Xms2G' },
  {
    name: 'KAFKA_JVM_PERFORMANCE_OPTS',
    value:
      '-server -XX:+UseG1GC -XX:MaxGCPauseMillis=20 -XX:InitiatingHeapOccupancyPercent=35 ' +
      '-XX:+ExplicitGCInvokesConcurrent -Djava.awt.headless=true -Dsun.net.inetaddr.ttl=10',
  },
];
const RUN = '/var/run/spillway';
const EXTENSIONS = '/opt/kafka/libs/extensions';
export const EXPORTER_FILE = 'jmx-exporter.yaml';

// Its arguments are the cluster id, which is empty with ZooKeeper, and the log directories.
const START = `set -eu
trap 'exit 143' TERM
id=$1; shift
file=${RUN}/scratch/server.properties
if [ -d ${RUN}/placement ]; then
  until [ -s ${RUN}/placement/config ]; do sleep 0.5; done
fi
umask 077
cat /config/broker-config ${RUN}/secret/config >$file
[ ! -d ${RUN}/placement ] || cat ${RUN}/placement/config >>$file
case $(echo /opt/kafka/libs/kafka-clients-*.jar) in
  *-clients-3.[0-8].*) ;;
  *) sed -i 's/^${SINCE_3_9}//' $file ;;
esac
umask 002
if [ -n "$id" ]; then
  unformatted=
  for dir; do
    [ -f "$dir/meta.properties" ] || unformatted=yes
    # The metadata log stays on its disk, though another be listed first.
    [ ! -d "$dir/__cluster_metadata-0" ] || grep -q '^metadata.log.dir=' $file || echo "metadata.log.dir=$dir" >>$file
  done
  [ -z "$unformatted" ] || /opt/kafka/bin/kafka-storage.sh format --cluster-id="$id" --ignore-formatted -c $file
fi
export KAFKA_OPTS="-javaagent:${RUN}/scratch/exporter.jar=${METRICS_PORT}:/config/${EXPORTER_FILE} \${KAFKA_OPTS:-}"
exec /opt/kafka/bin/kafka-server-start.sh $file
`;

export interface MountedDisk {
  mountPath: string;
  source: Pick<IVolume, 'persistentVolumeClaim' | 'emptyDir'>;
}

type Mounted = [mountPath: string, volume: IVolume];

export function mountedDisksOf({ mountPaths, pod }: NodeRevision): MountedDisk[] {
  return mountPaths.map((mountPath, i) => {
    const { persistentVolumeClaim, emptyDir } =
      pod.spec.volumes?.find(({ name }) => name === `kafka-data-${i}`) ?? {};
    return { mountPath, source: persistentVolumeClaim ? { persistentVolumeClaim } : { emptyDir } };
  });
}

const imageFor = ({ spec }: KafkaCluster, { config }: DesiredNode): string =>
  config.image || spec.clusterImage || DEFAULT_IMAGE;

/** Koperator's pods have such a volume, into which init containers copy plugins. */
function usesExtensions({ config: { initContainers = [], volumes = [] } }: DesiredNode): boolean {
  const isNamed = ({ name }: { name: string }): boolean => name === 'extensions';
  return initContainers.some(({ volumeMounts }) => volumeMounts?.some(isNamed)) && !volumes.some(isNamed);
}

function ownVolumes(
  cluster: KafkaCluster,
  node: DesiredNode,
  disks: MountedDisk[],
  needsTopology: boolean,
): Mounted[] {
  const name = configName(cluster, node.id);
  const fieldPath = `metadata.annotations['${ANNOTATIONS.placement}']`;
  const placement: Mounted = [
    `${RUN}/placement`,
    { name: 'spillway-placement', downwardAPI: { items: [{ path: 'config', fieldRef: { fieldPath } }] } },
  ];
  return [
    ['/config', { name: 'broker-config', configMap: { name } }],
    [
      `${RUN}/secret`,
      {
        name: 'spillway-secret',
        secret: { secretName: name, items: [{ key: SECRET_CONFIG_KEY, path: 'config' }] },
      },
    ],
    [`${RUN}/scratch`, { name: 'spillway-scratch', emptyDir: {} }],
    ...(needsTopology ? [placement] : []),
    ...(usesExtensions(node) ? [[EXTENSIONS, { name: 'extensions', emptyDir: {} }] satisfies Mounted] : []),
    ...disks.map(({ mountPath, source }, i): Mounted => [mountPath, { name: `kafka-data-${i}`, ...source }]),
    ...securedListeners(cluster.spec, node).map((listener): Mounted => [
      `${KEYSTORES}/${listener.name}`,
      {
        name: `spillway-tls-${listener.containerPort}`,
        secret: { secretName: listener.serverSSLCertSecret?.name || serverSecretName(cluster) },
      },
    ]),
  ];
}

function portsOf({ spec }: KafkaCluster, node: DesiredNode): IContainerPort[] {
  const listening = listenersOf(spec, node).map((listener) => {
    const { containerPort } = listener;
    const name =
      'externalStartingPort' in listener ? ownPortName(node.id, listener) : portName(listener.name);
    // A container's port has a shorter name than a Service's.
    return { name: name.length > 15 || name.includes('--') ? `tcp-${containerPort}` : name, containerPort };
  });
  return [...listening, ...(spec.additionalPorts ?? []), { name: 'metrics', containerPort: METRICS_PORT }];
}

function envOf({ config }: DesiredNode): IEnvVar[] {
  const set = (name: string, value: string | undefined): IEnvVar[] => (value ? [{ name, value }] : []);
  return mergeEnv([
    ...DEFAULT_ENV,
    { name: 'CLASSPATH', value: `${EXTENSIONS}/*` },
    ...set('KAFKA_LOG4J_OPTS', config.log4jConfig && '-Dlog4j.configuration=file:/config/log4j.properties'),
    ...(config.envs ?? []),
    ...set('KAFKA_HEAP_OPTS', config.kafkaHeapOpts),
    ...set('KAFKA_JVM_PERFORMANCE_OPTS', config.kafkaJvmPerfOpts),
  ]);
}

function spreadOf(cluster: KafkaCluster): IAffinity {
  const term = { labelSelector: { matchLabels: selectorOf(cluster) }, topologyKey: 'kubernetes.io/hostname' };
  return {
    podAntiAffinity: cluster.spec.oneBrokerPerNode
      ? { requiredDuringSchedulingIgnoredDuringExecution: [term] }
      : { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm: term }] },
  };
}

function exporterOf({ spec: { monitoringConfig } }: KafkaCluster, { config }: DesiredNode): IContainer {
  const small = { cpu: '100m', memory: '100Mi' };
  const jar = monitoringConfig?.pathToJar || '/jmx_prometheus_javaagent.jar';
  return {
    name: 'jmx-exporter',
    image: monitoringConfig?.jmxImage || DEFAULT_EXPORTER_IMAGE,
    command: ['cp', literally(jar), `${RUN}/scratch/exporter.jar`],
    volumeMounts: [{ name: 'spillway-scratch', mountPath: `${RUN}/scratch` }],
    resources: { requests: small, limits: small },
    securityContext: config.securityContext,
  };
}

export function renderPodSpec(
  cluster: KafkaCluster,
  node: DesiredNode,
  { clusterId, disks, needsTopology }: { clusterId: string; disks: MountedDisk[]; needsTopology: boolean },
): IPodSpec {
  const { config } = node;
  const image = imageFor(cluster, node);
  const volumes = ownVolumes(cluster, node, disks, needsTopology);
  const probed = (node.isBroker ? interBrokerListener : controllerListener)(cluster.spec);
  const logDirs = disks.map(({ mountPath }) => logDirOf(mountPath));
  const kafka: IContainer = {
    name: CONTAINER,
    image,
    command: ['bash', '-c', START, 'start', cluster.spec.kRaft ? clusterId : '', ...logDirs].map(literally),
    env: envOf(node),
    ports: portsOf(cluster, node),
    // Kafka opens its ports once it has recovered its logs and joined the cluster.
    readinessProbe: { tcpSocket: { port: probed?.containerPort ?? 0 }, periodSeconds: 2, timeoutSeconds: 5 },
    resources: config.resourceRequirements ?? DEFAULT_RESOURCES,
    securityContext: config.securityContext,
    terminationMessagePolicy: 'FallbackToLogsOnError',
    volumeMounts: [
      ...volumes.map(([mountPath, { name }]) => ({ name, mountPath })),
      ...(config.volumeMounts ?? []),
    ],
  };
  // That image does not run as root, and could not write to a new volume.
  const ownership = /(^|\/)apache\/kafka[:@]/.test(image)
    ? { fsGroup: 1000, fsGroupChangePolicy: 'OnRootMismatch' as const }
    : undefined;
  return {
    // In either mode, so that on a switch to headless the new names lead to pods that have not yet restarted.
    hostname: nodeName(cluster, node.id),
    subdomain: headlessName(cluster, node.isBroker),
    // A broker that crashes comes back with no operator.
    restartPolicy: 'Always',
    enableServiceLinks: false,
    terminationGracePeriodSeconds: config.terminationGracePeriodSeconds ?? 120,
    serviceAccountName: config.serviceAccountName,
    imagePullSecrets: config.imagePullSecrets,
    nodeSelector: config.nodeSelector,
    tolerations: config.tolerations,
    affinity: config.affinity ?? spreadOf(cluster),
    securityContext: config.podSecurityContext ?? ownership,
    priorityClassName: config.priorityClassName,
    initContainers: [exporterOf(cluster, node), ...(config.initContainers ?? [])],
    containers: [kafka, ...(config.containers ?? [])],
    volumes: [...volumes.map(([, volume]) => volume), ...(config.volumes ?? [])],
  };
}
