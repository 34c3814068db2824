// The settings that the operator writes into a node's server.properties.
import { formatProperties } from '../../../schema/java-properties.ts';
import { listenersOf, type KafkaClusterModel } from '../model/cluster.ts';
import { usesTls, type Listener } from '../model/listeners.ts';
import { joinSuperUsers, type DesiredNode } from '../model/nodes.ts';
import { without, type KafkaConfig } from '../model/properties.ts';
import { formatAddress, type Address } from './addresses.ts';

export const KEYSTORES = '/var/run/secrets/java.io/keystores/server';
/** Starts a line that only Kafka 3.9 and later may see. */
export const SINCE_3_9 = '#since-3.9 ';
const PROVIDER = 'spillway';

/** The settings that the operator decides. */
export const GENERATED_KEYS = [
  'advertised.listeners',
  'broker.id',
  'control.plane.listener.name',
  'controller.listener.names',
  'controller.quorum.bootstrap.servers',
  'controller.quorum.voters',
  'inter.broker.listener.name',
  'listener.security.protocol.map',
  'listeners',
  'log.dir',
  'log.dirs',
  'node.id',
  'process.roles',
  'zookeeper.connect',
];

export const logDirOf = (mountPath: string): string => `${mountPath.replace(/(?<!\/)\/+$/, '')}/kafka`;

/** What a node's settings depend on, besides the model. */
interface ConfigInput {
  /** As `id@host:port`. */
  voters: string[];
  mountPaths: string[];
  superUsers: string[];
}

const upper = (listener: Listener | undefined): string => listener?.name.toUpperCase() ?? '';

/** Keys and passwords are read from the mounted Secret, so the file holds neither. */
function tlsProperties(listener: Listener): [string, string][] {
  const directory = `${KEYSTORES}/${listener.name}`;
  const file = (name: string): string => `\${${PROVIDER}:${directory}:${name}}`;
  const stores = listener.keystore
    ? {
        'keystore.location': `${directory}/keystore.jks`,
        'keystore.password': file('password'),
        'keystore.type': 'JKS',
        'truststore.location': `${directory}/truststore.jks`,
        'truststore.password': file('password'),
        'truststore.type': 'JKS',
      }
    : {
        'keystore.certificate.chain': file('tls.crt'),
        'keystore.key': file('tls.key'),
        'keystore.type': 'PEM',
        'truststore.certificates': file('ca.crt'),
        'truststore.type': 'PEM',
      };

  return Object.entries({ ...stores, 'client.auth': listener.clientAuth }).map(([key, value]) => [
    `listener.name.${listener.name.toLowerCase()}.ssl.${key}`,
    value,
  ]);
}

/** The listeners whose certificates a node mounts. A broker is a client of the controllers' listener too. */
export function securedListeners(cluster: KafkaClusterModel, node: DesiredNode): Listener[] {
  return (node.isBroker ? cluster.listeners : listenersOf(cluster, node)).filter(usesTls);
}

function identityProperties(
  { controllerListener, zookeeper }: KafkaClusterModel,
  node: DesiredNode,
  voters: string[],
): KafkaConfig {
  const controller = upper(controllerListener);
  if (zookeeper === undefined) {
    return {
      'node.id': String(node.id),
      'process.roles': [node.isBroker && 'broker', node.isController && 'controller']
        .filter(Boolean)
        .join(','),
      'controller.listener.names': controller,
      'controller.quorum.voters': voters.join(','),
    };
  }
  return {
    'broker.id': String(node.id),
    'zookeeper.connect': zookeeper,
    ...(controller && { 'control.plane.listener.name': controller }),
  };
}

export function generatedProperties(
  cluster: KafkaClusterModel,
  node: DesiredNode,
  input: ConfigInput,
): KafkaConfig {
  const { properties } = node;
  const secured = securedListeners(cluster, node);
  const join = (listeners: Listener[], format: (listener: Listener) => string): string =>
    listeners.map((listener) => upper(listener) + format(listener)).join(',');
  return {
    ...identityProperties(cluster, node, input.voters),
    listeners: join(listenersOf(cluster, node), ({ port }) => `://:${port}`),
    'listener.security.protocol.map': join(cluster.listeners, ({ type }) => `:${type.toUpperCase()}`),
    'log.dirs': input.mountPaths.map(logDirOf).join(','),
    ...(!properties['security.inter.broker.protocol'] && {
      'inter.broker.listener.name': upper(cluster.interBrokerListener),
    }),
    ...joinSuperUsers(properties['super.users'], ...input.superUsers),
    ...Object.fromEntries(secured.flatMap(tlsProperties)),
    ...(secured.length > 0 && {
      'config.providers': [properties['config.providers'], PROVIDER].filter(Boolean).join(','),
      [`config.providers.${PROVIDER}.class`]:
        'org.apache.kafka.common.config.provider.DirectoryConfigProvider',
    }),
  };
}

export function userProperties({ properties }: DesiredNode, generated: KafkaConfig): KafkaConfig {
  return without(properties, (key) => GENERATED_KEYS.includes(key) || Object.hasOwn(generated, key));
}

/** Before 3.9 a controller may not advertise itself; since then it must, or it gives out the pod's host name. */
export function advertisedLines(
  { controllerListener }: KafkaClusterModel,
  node: DesiredNode,
  addresses: Record<string, Address>,
): string {
  const line = (entries: [string, Address][]): string => {
    const listed = entries.map(([name, address]) => `${name.toUpperCase()}://${formatAddress(address)}`);
    return listed.length > 0 ? formatProperties({ 'advertised.listeners': listed.join(',') }) : '';
  };
  const all = Object.entries(addresses);
  if (!node.isController) return line(all);
  return line(all.filter(([name]) => name !== controllerListener?.name)) + SINCE_3_9 + line(all);
}
