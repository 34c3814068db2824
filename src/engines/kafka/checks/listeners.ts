import { isIP } from 'node:net';
import type { FieldPath, Finding } from '../../../schema/finding.ts';
import { invalid, refusal, repeated, unused, warning } from '../../../schema/spec-findings.ts';
import { checkAnnotations } from '../../../manifests/metadata.ts';
import type { ClusterSpec } from '../model/cluster.ts';
import type { ExternalListener, Listener } from '../model/listener-fields.ts';
import {
  adminListener,
  allListeners,
  controllerListener,
  externalIpOf,
  externalListeners,
  resolveIngress,
  interBrokerListener,
  isTextMap,
  usesOurCertificate,
  usesSasl,
  usesTls,
} from '../model/listeners.ts';
import { METRICS_PORT } from '../model/names.ts';
import type { DesiredNode } from '../model/nodes.ts';
import { findLogin } from '../model/sasl.ts';
import { isOperatorRestricted } from '../model/operator-access.ts';
import { bootstrapPort, externalPort } from '../render/services.ts';

const LABEL = /^[a-z0-9]([-a-z0-9]{0,57}[a-z0-9])?$/;
const HOST = /^[\w.:-]{0,253}$/;
const INTERNAL = ['listenersConfig', 'internalListeners'];

function pathOf({ listenersConfig }: ClusterSpec, listener: Listener): FieldPath {
  return 'externalStartingPort' in listener
    ? ['listenersConfig', 'externalListeners', listenersConfig.externalListeners?.indexOf(listener) ?? 0]
    : [...INTERNAL, listenersConfig.internalListeners.indexOf(listener)];
}

function checkProxy(path: FieldPath, { envoyConfig }: Pick<ClusterSpec, 'envoyConfig'>): Finding[] {
  const { annotations = {} } = envoyConfig ?? {};
  return isTextMap(annotations)
    ? checkAnnotations(annotations, ['spec', ...path, 'envoyConfig', 'annotations'])
    : [unused([...path, 'envoyConfig', 'annotations'], 'it is no map of strings')];
}

function checkExposure(
  spec: ClusterSpec,
  listener: ExternalListener,
  { id, index, config }: DesiredNode,
): Finding[] {
  const path = pathOf(spec, listener);
  const { name, hostname } = resolveIngress(spec, listener, config);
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
  listener: ExternalListener,
  brokers: DesiredNode[],
): Finding[] {
  const path = pathOf(spec, listener);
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
    ...variants.flatMap(([name, variant]) => [
      ...(LABEL.test(name)
        ? []
        : [
            invalid(
              [...path, 'config', 'ingressConfig', name],
              'its name must be lower-case letters, digits and "-"',
            ),
          ]),
      ...checkProxy([...path, 'config', 'ingressConfig', name], variant),
    ]),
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

function checkListener(spec: ClusterSpec, listener: Listener): Finding[] {
  const path = pathOf(spec, listener);
  const findings: Finding[] = [];
  if (!LABEL.test(listener.name))
    findings.push(invalid([...path, 'name'], 'must be at most 59 lower-case letters, digits and "-"'));
  if (usesOurCertificate(listener) && !spec.listenersConfig.sslSecrets)
    findings.push(
      invalid([...path, 'type'], 'TLS needs serverSSLCertSecret here, or listenersConfig.sslSecrets'),
    );
  for (const field of usesTls(listener) ? [] : (['serverSSLCertSecret', 'sslClientAuth'] as const))
    if (listener[field]) findings.push(unused([...path, field], `the type ${listener.type} has no TLS`));
  if ('externalStartingPort' in listener) return findings;
  const { internalStartingPort, externalListenerForHostname: outer } = listener;
  if (outer && !externalListeners(spec).some(({ name }) => name === outer))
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

function checkRoles(spec: ClusterSpec, brokers: DesiredNode[]): Finding[] {
  const [controller, interBroker, admin] = [
    controllerListener(spec),
    interBrokerListener(spec),
    adminListener(spec),
  ];
  if (!interBroker || !admin)
    return [invalid(INTERNAL, 'one listener must be usedForInnerBrokerCommunication')];
  if (spec.kRaft && !controller)
    return [invalid(INTERNAL, 'under KRaft, one listener must be usedForControllerCommunication')];
  if (controller && [interBroker, admin].includes(controller))
    return [
      invalid(
        pathOf(spec, controller),
        'the controller listener can serve nothing else; add another listener',
      ),
    ];
  if (
    usesSasl(admin) &&
    !spec.clientSASLSecret?.name &&
    brokers.some(({ properties }) => !findLogin(properties, admin.name))
  ) {
    const remedy = 'set clientSASLSecret, or mark another listener usedForKafkaAdminCommunication';
    return [
      invalid(
        pathOf(spec, admin),
        `the operator connects here, and finds no username and password in its sasl.jaas.config; ${remedy}`,
      ),
    ];
  }
  const anonymous = [interBroker, admin, controller].find((listener) => listener?.type === 'plaintext');
  const guarded = brokers
    .map(({ properties }) => properties)
    .filter((each) => each['authorizer.class.name'] && !each['super.users']?.includes('User:ANONYMOUS'));
  const isShutOut = guarded.some((each) => each['allow.everyone.if.no.acl.found'] !== 'true');
  if (isOperatorRestricted(spec, brokers) && !(anonymous && isShutOut))
    return [
      warning(
        pathOf(spec, admin),
        'the operator is no super user here, and cannot see a topic that has ACLs, so no roll restarts a broker that holds one; add it to super.users, or use the type ssl',
      ),
    ];
  return anonymous && isShutOut
    ? [
        warning(
          pathOf(spec, anonymous),
          'brokers or the operator are User:ANONYMOUS here, whom the authorizer shuts out; use the type ssl',
        ),
      ]
    : [];
}

export function checkListeners(cluster: string, spec: ClusterSpec, nodes: DesiredNode[]): Finding[] {
  const listeners = allListeners(spec);
  const brokers = nodes.filter(({ isBroker }) => isBroker);
  const ports = [
    { path: [], port: METRICS_PORT },
    ...listeners.map((listener) => ({ path: pathOf(spec, listener), port: listener.containerPort })),
    ...(spec.additionalPorts ?? []).map(({ containerPort }, index) => ({
      path: ['additionalPorts', index],
      port: containerPort,
    })),
  ];
  const variants = new Set(
    externalListeners(spec).flatMap(({ config }) => Object.keys(config?.ingressConfig ?? {})),
  );
  return [
    ...repeated(listeners, ({ name }) => name).map((listener) =>
      invalid([...pathOf(spec, listener), 'name'], 'is that of another listener too'),
    ),
    ...repeated(ports, ({ port }) => port).map(({ path, port }) =>
      invalid([...path, 'containerPort'], `${port} is taken, by a listener or by metrics (${METRICS_PORT})`),
    ),
    ...listeners.flatMap((listener) => checkListener(spec, listener)),
    ...externalListeners(spec).flatMap((listener) => checkExternal(cluster, spec, listener, brokers)),
    ...checkProxy([], spec),
    ...checkRoles(spec, brokers),
    ...brokers
      .filter(({ config }) => config.brokerIngressMapping?.some((name) => !variants.has(name)))
      .map(({ index }) =>
        warning(['brokers', index], 'brokerIngressMapping names an ingress config that no listener has'),
      ),
  ];
}
