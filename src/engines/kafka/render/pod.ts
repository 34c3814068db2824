// Completes a node's pod template with what Kafka needs to start: its script, probe, ports and volumes.
import type { IContainer, IContainerPort, IPodSpec, IVolume } from 'kubernetes-models/v1';
import { literally } from '../../../schema/expansion.ts';
import { isKRaft, listenersOf, type KafkaClusterModel } from '../model/cluster.ts';
import { headlessServiceOf } from '../model/hosts.ts';
import { ANNOTATIONS, CONFIG_DIRECTORY, CONTAINER, METRICS_PORT } from '../model/names.ts';
import { SECRET_CONFIG_KEY, type NodeRevision } from '../model/node-revision.ts';
import type { DesiredNode } from '../model/nodes.ts';
import { KEYSTORES, logDirOf, securedListeners, SINCE_3_9 } from './config.ts';
import { ownPortName, portName } from './services.ts';

const RUN = '/var/run/spillway';
export const CONFIG_FILE = 'broker-config';
export const EXPORTER_FILE = 'jmx-exporter.yaml';

// Joins the configuration files, formats new disks and starts Kafka.
// Its arguments are the cluster id, which is empty with ZooKeeper, and the log directories.
const START = `set -eu
trap 'exit 143' TERM
id=$1; shift
file=${RUN}/scratch/server.properties
if [ -d ${RUN}/placement ]; then
  until [ -s ${RUN}/placement/config ]; do sleep 0.5; done
fi
umask 077
cat ${CONFIG_DIRECTORY}/${CONFIG_FILE} ${RUN}/secret/config >$file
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
export KAFKA_OPTS="-javaagent:${RUN}/scratch/exporter.jar=${METRICS_PORT}:${CONFIG_DIRECTORY}/${EXPORTER_FILE} \${KAFKA_OPTS:-}"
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

function ownVolumes(
  cluster: KafkaClusterModel,
  node: DesiredNode,
  disks: MountedDisk[],
  needsTopology: boolean,
): Mounted[] {
  const name = cluster.naming.config(node.id);
  const plugins = node.pluginVolume;
  const fieldPath = `metadata.annotations['${ANNOTATIONS.placement}']`;
  const placement: Mounted = [
    `${RUN}/placement`,
    { name: 'spillway-placement', downwardAPI: { items: [{ path: 'config', fieldRef: { fieldPath } }] } },
  ];
  return [
    [CONFIG_DIRECTORY, { name: 'broker-config', configMap: { name } }],
    [
      `${RUN}/secret`,
      {
        name: 'spillway-secret',
        secret: { secretName: name, items: [{ key: SECRET_CONFIG_KEY, path: 'config' }] },
      },
    ],
    [`${RUN}/scratch`, { name: 'spillway-scratch', emptyDir: {} }],
    ...(needsTopology ? [placement] : []),
    ...(plugins ? [[plugins.mountPath, { name: plugins.name, emptyDir: {} }] satisfies Mounted] : []),
    ...disks.map(({ mountPath, source }, i): Mounted => [mountPath, { name: `kafka-data-${i}`, ...source }]),
    ...securedListeners(cluster, node).map((listener): Mounted => [
      `${KEYSTORES}/${listener.name}`,
      {
        name: `spillway-tls-${listener.port}`,
        secret: { secretName: listener.keystore?.secret ?? cluster.naming.serverSecret },
      },
    ]),
  ];
}

function listenerPorts(cluster: KafkaClusterModel, node: DesiredNode): IContainerPort[] {
  return listenersOf(cluster, node).map((listener) => {
    const { port: containerPort } = listener;
    const name = listener.isExternal ? ownPortName(node.id, listener) : portName(listener.name);
    // A container's port has a shorter name than a Service's.
    return { name: name.length > 15 || name.includes('--') ? `tcp-${containerPort}` : name, containerPort };
  });
}

/** Copies the JMX exporter's jar to where Kafka loads it as an agent. */
function exporterContainer({ exporter }: KafkaClusterModel, { securityContext }: IContainer): IContainer {
  const small = { cpu: '100m', memory: '100Mi' };
  return {
    name: 'jmx-exporter',
    image: exporter.image,
    command: ['cp', literally(exporter.jar), `${RUN}/scratch/exporter.jar`],
    volumeMounts: [{ name: 'spillway-scratch', mountPath: `${RUN}/scratch` }],
    resources: { requests: small, limits: small },
    securityContext,
  };
}

export function renderPodSpec(
  cluster: KafkaClusterModel,
  node: DesiredNode,
  { clusterId, disks, needsTopology }: { clusterId: string; disks: MountedDisk[]; needsTopology: boolean },
): IPodSpec {
  const { initContainers = [], containers, volumes: givenVolumes = [], ...template } = node.podTemplate.spec;
  const [given = { name: CONTAINER }, ...sidecars] = containers;
  const { name: _, image = '', env, ports = [], volumeMounts = [], ...rest } = given;
  const volumes = ownVolumes(cluster, node, disks, needsTopology);
  const probed = node.isBroker ? cluster.interBrokerListener : cluster.controllerListener;
  const logDirs = disks.map(({ mountPath }) => logDirOf(mountPath));
  const kafka: IContainer = {
    name: CONTAINER,
    image,
    command: ['bash', '-c', START, 'start', isKRaft(cluster) ? clusterId : '', ...logDirs].map(literally),
    env,
    ports: [...listenerPorts(cluster, node), ...ports, { name: 'metrics', containerPort: METRICS_PORT }],
    // Kafka opens its ports once it has recovered its logs and joined the cluster.
    readinessProbe: { tcpSocket: { port: probed?.port ?? 0 }, periodSeconds: 2, timeoutSeconds: 5 },
    ...rest,
    terminationMessagePolicy: 'FallbackToLogsOnError',
    volumeMounts: [...volumes.map(([mountPath, { name }]) => ({ name, mountPath })), ...volumeMounts],
  };
  // Apache's image does not run as root, and could not write to a new volume.
  const ownership = /(^|\/)apache\/kafka[:@]/.test(image)
    ? { fsGroup: 1000, fsGroupChangePolicy: 'OnRootMismatch' as const }
    : undefined;
  return {
    // Set even with no headless Service, so that after a switch to one the new names lead to the old pods too.
    hostname: cluster.naming.node(node.id),
    subdomain: headlessServiceOf(cluster, node.isBroker),
    // A broker that crashes comes back with no operator.
    restartPolicy: 'Always',
    enableServiceLinks: false,
    ...template,
    securityContext: template.securityContext ?? ownership,
    initContainers: [exporterContainer(cluster, given), ...initContainers],
    containers: [kafka, ...sidecars],
    volumes: [...volumes.map(([, volume]) => volume), ...givenVolumes],
  };
}
