// Translates `listenersConfig` into the engine's listeners, and into each broker's exposures.
import type { KafkaClusterModel } from '../../../engines/kafka/model/cluster.ts';
import { usesTls, type BrokerExposure, type Listener } from '../../../engines/kafka/model/listeners.ts';
import type { FieldPath } from '../../../schema/finding.ts';
import { isRecord, type Labels } from '../../../schema/object.ts';
import type { BrokerConfig } from './broker-fields.ts';
import type { ResolvedBroker } from './brokers.ts';
import type { ExternalListenerSpec, ListenerSpec } from './listener-fields.ts';
import type { ClusterSpec } from './schema.ts';

export const externalListenerSpecs = (spec: ClusterSpec): ExternalListenerSpec[] =>
  spec.listenersConfig.externalListeners ?? [];

/** The internal listeners, and then the external ones: the order of the model's. */
export const listenerSpecs = (spec: ClusterSpec): ListenerSpec[] => [
  ...spec.listenersConfig.internalListeners,
  ...externalListenerSpecs(spec),
];

export const controllerListenerSpec = (spec: ClusterSpec): ListenerSpec | undefined =>
  spec.listenersConfig.internalListeners.findLast((listener) => listener.usedForControllerCommunication);

/** The path of a listener below `spec`. */
export function listenerPath({ listenersConfig }: ClusterSpec, listener: ListenerSpec): FieldPath {
  return 'externalStartingPort' in listener
    ? ['listenersConfig', 'externalListeners', listenersConfig.externalListeners?.indexOf(listener) ?? 0]
    : ['listenersConfig', 'internalListeners', listenersConfig.internalListeners.indexOf(listener)];
}

function toListener(spec: ClusterSpec, given: ListenerSpec): Listener {
  const { name, type, containerPort, serverSSLCertSecret, sslClientAuth } = given;
  const field = ['spec', ...listenerPath(spec, given)];
  const isExternal = 'externalStartingPort' in given;
  const secret = usesTls(given) && serverSSLCertSecret?.name;
  const { externalListenerForHostname: listener, internalStartingPort: firstPort } = isExternal ? {} : given;
  return {
    name,
    field,
    type,
    port: containerPort,
    isExternal,
    isInterBroker: Boolean(given.usedForInnerBrokerCommunication),
    keystore: secret ? { secret, field: [...field, 'serverSSLCertSecret'] } : undefined,
    clientAuth: sslClientAuth ?? (type === 'ssl' ? 'required' : 'none'),
    advertisesAs: listener && firstPort ? { listener, firstPort } : undefined,
  };
}

export function toListeners(
  spec: ClusterSpec,
): Pick<KafkaClusterModel, 'listeners' | 'controllerListener' | 'interBrokerListener' | 'adminListener'> {
  const given = listenerSpecs(spec);
  const listeners = given.map((each) => toListener(spec, each));
  const controller = controllerListenerSpec(spec);
  const interBrokerListener = listeners.find(({ isInterBroker }) => isInterBroker);
  return {
    listeners,
    controllerListener: controller && listeners[given.indexOf(controller)],
    interBrokerListener,
    adminListener:
      listeners[given.findIndex((each) => each.usedForKafkaAdminCommunication)] ?? interBrokerListener,
  };
}

export const isTextMap = (value: unknown): value is Labels =>
  isRecord(value) && Object.values(value).every((member) => typeof member === 'string');

/** `hasOwn` is for a listener that is called `constructor`. */
export const externalIpOf = (
  { nodePortExternalIP = {} }: BrokerConfig,
  { name }: ListenerSpec,
): string | undefined => (Object.hasOwn(nodePortExternalIP, name) && nodePortExternalIP[name]) || undefined;

export const bootstrapPort = ({ anyCastPort }: ExternalListenerSpec): number => anyCastPort ?? 29092;

export const externalPort = (
  { externalStartingPort, containerPort }: ExternalListenerSpec,
  id: number,
): number => (externalStartingPort > 0 ? externalStartingPort + id : containerPort);

type IngressConfig = NonNullable<NonNullable<ExternalListenerSpec['config']>['ingressConfig']>[string];

/** The ingress config that a broker uses, if any, and the listener's settings with that laid over them. */
export function resolveIngress(
  listener: ExternalListenerSpec,
  { brokerIngressMapping = [] }: BrokerConfig,
): { variant?: string; settings: IngressConfig } {
  const { ingressConfig = {}, defaultIngressConfig = '' } = listener.config ?? {};
  const variant = [...brokerIngressMapping, defaultIngressConfig].find((each) =>
    Object.hasOwn(ingressConfig, each),
  );
  const own = variant === undefined ? {} : ingressConfig[variant];
  const serviceAnnotations = { ...listener.serviceAnnotations, ...own?.serviceAnnotations };
  return { variant, settings: { ...listener, ...own, serviceAnnotations } };
}

export function toExposures(
  spec: ClusterSpec,
  { owner: { metadata }, naming, listeners }: KafkaClusterModel,
  { id, config }: ResolvedBroker,
): BrokerExposure[] {
  return listenerSpecs(spec).flatMap((given, index): BrokerExposure | [] => {
    const listener = listeners[index];
    if (!listener || !('externalStartingPort' in given)) return [];
    const { variant, settings } = resolveIngress(given, config);
    const { hostnameOverride, serviceAnnotations = {}, serviceType = 'LoadBalancer', envoyConfig } = settings;
    const service = `${naming.node(id)}-${given.name}`;
    const shared = { nodeId: id, listener, variant, service, trafficPolicy: settings.externalTrafficPolicy };
    if (given.accessMethod === 'NodePort')
      return {
        ...shared,
        method: 'NodePort',
        serviceType: 'NodePort',
        annotations: serviceAnnotations,
        host: hostnameOverride
          ? `${service}.${metadata.namespace ?? 'default'}${hostnameOverride}`
          : undefined,
        nodePort: given.externalStartingPort > 0 ? externalPort(given, id) : undefined,
        externalIP: externalIpOf(config, given),
      };
    // Koperator's Envoy is not run, so its Service's settings go to the brokers' Services.
    const { loadBalancerSourceRanges, loadBalancerIP } = { ...spec.envoyConfig, ...envoyConfig };
    const proxyAnnotations = [spec.envoyConfig?.annotations, envoyConfig?.annotations].filter(isTextMap);
    return {
      ...shared,
      method: 'LoadBalancer',
      serviceType,
      annotations: Object.assign({}, ...proxyAnnotations, serviceAnnotations) as Labels,
      sourceRanges: loadBalancerSourceRanges,
      host: hostnameOverride || undefined,
      port: externalPort(given, id),
      bootstrap: {
        service: [metadata.name, given.name, variant, 'bootstrap'].filter(Boolean).join('-'),
        port: bootstrapPort(given),
        loadBalancerIP,
      },
    };
  });
}
