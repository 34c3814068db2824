// The rules for a KafkaCluster's listeners and ports. Paths are below `spec`.
import { isIP } from 'node:net';
import { checkAuthorizer } from '../../../engines/kafka/checks/cluster.ts';
import { isKRaft, type KafkaClusterModel } from '../../../engines/kafka/model/cluster.ts';
import { usesSasl, usesTls } from '../../../engines/kafka/model/listeners.ts';
import { METRICS_PORT } from '../../../engines/kafka/model/names.ts';
import type { DesiredNode } from '../../../engines/kafka/model/nodes.ts';
import { findLogin } from '../../../engines/kafka/model/sasl.ts';
import { checkAnnotations } from '../../../manifests/metadata.ts';
import { invalidAt, type FieldPath, type Finding } from '../../../schema/finding.ts';
import { invalid, refusal, repeated, unused, warning } from '../../../schema/spec-findings.ts';
import type { ResolvedBroker } from './brokers.ts';
import type { ExternalListenerSpec, ListenerSpec } from './listener-fields.ts';
import {
  bootstrapPort,
  externalIpOf,
  externalListenerSpecs,
  externalPort,
  isTextMap,
  listenerPath,
  listenerSpecs,
  resolveIngress,
} from './listeners.ts';
import type { ClusterSpec } from './schema.ts';

const LABEL = /^[a-z0-9]([-a-z0-9]{0,57}[a-z0-9])?$/;
const HOST = /^[\w.:-]{0,253}$/;
const INTERNAL = ['listenersConfig', 'internalListeners'];

function checkProxy(path: FieldPath, { envoyConfig }: Pick<ClusterSpec, 'envoyConfig'>): Finding[] {
  const { annotations = {} } = envoyConfig ?? {};
  return isTextMap(annotations)
    ? checkAnnotations(annotations, ['spec', ...path, 'envoyConfig', 'annotations'])
    : [unused([...path, 'envoyConfig', 'annotations'], 'it is no map of strings')];
}

function checkExposure(
  spec: ClusterSpec,
  listener: ExternalListenerSpec,
  { id, index, config }: ResolvedBroker,
): Finding[] {
  const path = listenerPath(spec, listener);
  const { variant: name, settings } = resolveIngress(listener, config);
  const hostname = settings.hostnameOverride || undefined;
  const variantPath = [...path, 'config', 'ingressConfig', name ?? ''];
  const isOfVariant = name !== undefined && hostname !== listener.hostnameOverride;
  const port = externalPort(listener, id);
  const address = externalIpOf(config, listener);
  const findings: Finding[] = [];
  if (port > 65535)
    findings.push(
      invalid([...path, 'externalStartingPort'], `gives broker ${id} the port ${port}, which is above 65535`),
    );
  if (
    listener.accessMethod !== 'NodePort' &&
    hostname &&
    (port === bootstrapPort(listener) || listener.externalStartingPort === 0)
  )
    findings.push(
      invalid(
        [...path, 'externalStartingPort'],
        `under one host name, broker ${id} needs a port of its own, and not anyCastPort`,
      ),
    );
  if (!HOST.test(hostname ?? ''))
    findings.push(
      invalid([...(isOfVariant ? variantPath : path), 'hostnameOverride'], 'must be a host name'),
    );
  if (address && !isIP(address))
    findings.push(
      warning(
        ['brokers', index],
        `nodePortExternalIP.${listener.name} is no IP address, so its Service will be rejected`,
      ),
    );
  if (listener.config && name === undefined)
    findings.push(
      warning(
        [...path, 'config', 'defaultIngressConfig'],
        "names no entry of ingressConfig, so the listener's own settings apply",
      ),
    );
  return findings;
}

function checkExternal(
  cluster: string,
  spec: ClusterSpec,
  listener: ExternalListenerSpec,
  brokers: ResolvedBroker[],
): Finding[] {
  const path = listenerPath(spec, listener);
  if (listener.externalStartingPort === -1)
    return [
      refusal(
        [...path, 'externalStartingPort'],
        '-1 routes by host name, which needs a proxy; give each broker a port',
      ),
    ];
  const variants = Object.entries(listener.config?.ingressConfig ?? {});
  const longest = Math.max(0, ...variants.map(([name]) => name.length + 1));
  const findings = [
    ...variants.flatMap(([name, variant]) => {
      const at = [...path, 'config', 'ingressConfig', name];
      const rule = 'its name must be lower-case letters, digits and "-"';
      return [...(LABEL.test(name) ? [] : [invalid(at, rule)]), ...checkProxy(at, variant)];
    }),
    ...brokers.flatMap((node) => checkExposure(spec, listener, node)),
  ];
  if (`${cluster}-${listener.name}-bootstrap`.length + longest > 63)
    findings.push(invalid([...path, 'name'], "with the cluster's name, it is too long for a Service's"));
  for (const field of listener.accessMethod === 'NodePort' ? (['anyCastPort', 'serviceType'] as const) : [])
    if (listener[field] !== undefined)
      findings.push(unused([...path, field], 'it matters only to a LoadBalancer listener'));
  const again = new Set(repeated(findings, ({ path: at, message }) => `${at.join()} ${message}`));
  return findings.filter((finding) => !again.has(finding));
}

function checkListener(spec: ClusterSpec, listener: ListenerSpec): Finding[] {
  const path = listenerPath(spec, listener);
  const findings: Finding[] = [];
  if (!LABEL.test(listener.name))
    findings.push(invalid([...path, 'name'], 'must be at most 59 lower-case letters, digits and "-"'));
  if (usesTls(listener) && !listener.serverSSLCertSecret?.name && !spec.listenersConfig.sslSecrets)
    findings.push(
      invalid([...path, 'type'], 'TLS needs serverSSLCertSecret here, or listenersConfig.sslSecrets'),
    );
  for (const field of usesTls(listener) ? [] : (['serverSSLCertSecret', 'sslClientAuth'] as const))
    if (listener[field]) findings.push(unused([...path, field], `the type ${listener.type} has no TLS`));
  if ('externalStartingPort' in listener) return findings;
  const { internalStartingPort, externalListenerForHostname: outer } = listener;
  if (outer && !externalListenerSpecs(spec).some(({ name }) => name === outer))
    findings.push(invalid([...path, 'externalListenerForHostname'], 'names no external listener'));
  if (Boolean(outer) !== Boolean(internalStartingPort))
    findings.push(
      unused(
        [...path, outer ? 'externalListenerForHostname' : 'internalStartingPort'],
        'internalStartingPort and externalListenerForHostname work only together',
      ),
    );
  return findings;
}

function checkRoles(cluster: KafkaClusterModel, nodes: DesiredNode[]): Finding[] {
  const { controllerListener: controller, interBrokerListener: interBroker, adminListener: admin } = cluster;
  if (!interBroker || !admin)
    return [invalid(INTERNAL, 'one listener must be usedForInnerBrokerCommunication')];
  if (isKRaft(cluster) && !controller)
    return [invalid(INTERNAL, 'under KRaft, one listener must be usedForControllerCommunication')];
  if (controller && [interBroker, admin].includes(controller))
    return [
      invalidAt(controller.field, 'the controller listener can serve nothing else; add another listener'),
    ];
  if (
    usesSasl(admin) &&
    !cluster.operatorSaslSecret &&
    nodes.some(({ isBroker, properties }) => isBroker && !findLogin(properties, admin.name))
  ) {
    const remedy = 'set clientSASLSecret, or mark another listener usedForKafkaAdminCommunication';
    return [
      invalidAt(
        admin.field,
        `the operator connects here, and finds no username and password in its sasl.jaas.config; ${remedy}`,
      ),
    ];
  }
  return checkAuthorizer(cluster, nodes);
}

export function checkListeners(
  spec: ClusterSpec,
  entries: ResolvedBroker[],
  cluster: KafkaClusterModel,
  nodes: DesiredNode[],
): Finding[] {
  const listeners = listenerSpecs(spec);
  const brokers = entries.filter(({ isBroker }) => isBroker);
  const ports = [
    { path: [], port: METRICS_PORT },
    ...listeners.map((listener) => ({ path: listenerPath(spec, listener), port: listener.containerPort })),
    ...(spec.additionalPorts ?? []).map(({ containerPort }, index) => ({
      path: ['additionalPorts', index],
      port: containerPort,
    })),
  ];
  const variants = new Set(
    externalListenerSpecs(spec).flatMap(({ config }) => Object.keys(config?.ingressConfig ?? {})),
  );
  return [
    ...repeated(listeners, ({ name }) => name).map((listener) =>
      invalid([...listenerPath(spec, listener), 'name'], 'is that of another listener too'),
    ),
    ...repeated(ports, ({ port }) => port).map(({ path, port }) =>
      invalid([...path, 'containerPort'], `${port} is taken, by a listener or by metrics (${METRICS_PORT})`),
    ),
    ...listeners.flatMap((listener) => checkListener(spec, listener)),
    ...externalListenerSpecs(spec).flatMap((listener) =>
      checkExternal(cluster.owner.metadata.name, spec, listener, brokers),
    ),
    ...checkProxy([], spec),
    ...checkRoles(cluster, nodes),
    ...brokers
      .filter(({ config }) => config.brokerIngressMapping?.some((name) => !variants.has(name)))
      .map(({ index }) =>
        warning(['brokers', index], 'brokerIngressMapping names an ingress config that no listener has'),
      ),
  ];
}
