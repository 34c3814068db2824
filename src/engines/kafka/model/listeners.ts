import { isRecord, type Labels } from '../../../schema/object.ts';
import type { BrokerConfig } from './broker-fields.ts';
import type { ClusterSpec } from './cluster.ts';
import type { ExternalListener, InternalListener, Listener } from './listener-fields.ts';

export const externalListeners = (spec: ClusterSpec): ExternalListener[] =>
  spec.listenersConfig.externalListeners ?? [];

export const allListeners = (spec: ClusterSpec): Listener[] => [
  ...spec.listenersConfig.internalListeners,
  ...externalListeners(spec),
];

export const usesTls = ({ type }: Pick<Listener, 'type'>): boolean => type.endsWith('ssl');
export const usesSasl = ({ type }: Pick<Listener, 'type'>): boolean => type.startsWith('sasl');
export const usesOurCertificate = (listener: Listener): boolean =>
  usesTls(listener) && !listener.serverSSLCertSecret?.name;

export const controllerListener = (spec: ClusterSpec): InternalListener | undefined =>
  spec.listenersConfig.internalListeners.findLast((listener) => listener.usedForControllerCommunication);

export const interBrokerListener = (spec: ClusterSpec): Listener | undefined =>
  allListeners(spec).find((listener) => listener.usedForInnerBrokerCommunication);

export const adminListener = (spec: ClusterSpec): Listener | undefined =>
  allListeners(spec).find((listener) => listener.usedForKafkaAdminCommunication) ?? interBrokerListener(spec);

/** The listeners that a node binds. */
export function listenersOf(
  spec: ClusterSpec,
  node: { isBroker: boolean; isController: boolean },
): Listener[] {
  const quorum = spec.kRaft ? controllerListener(spec) : undefined;
  return [...externalListeners(spec), ...spec.listenersConfig.internalListeners].filter((listener) =>
    listener === quorum ? node.isController : node.isBroker,
  );
}

/** An external listener's settings for one broker, with every gap filled. */
export interface Ingress {
  /** Of the ingress config, if one applies. */
  name?: string;
  type: 'LoadBalancer' | 'NodePort' | 'ClusterIP';
  hostname?: string;
  annotations: Labels;
  trafficPolicy?: string;
  sourceRanges?: string[];
  address?: string;
}

export const isTextMap = (value: unknown): value is Labels =>
  isRecord(value) && Object.values(value).every((member) => typeof member === 'string');

/** A listener may be called `constructor`. */
export const externalIpOf = (
  { nodePortExternalIP = {} }: BrokerConfig,
  { name }: Listener,
): string | undefined => (Object.hasOwn(nodePortExternalIP, name) ? nodePortExternalIP[name] : undefined);

export function resolveIngress(spec: ClusterSpec, listener: ExternalListener, config: BrokerConfig): Ingress {
  const { ingressConfig = {}, defaultIngressConfig = '' } = listener.config ?? {};
  const name = [...(config.brokerIngressMapping ?? []), defaultIngressConfig].find((each) =>
    Object.hasOwn(ingressConfig, each),
  );
  const variant = name === undefined ? {} : ingressConfig[name];
  const settings = { ...listener, ...variant };
  const annotations = { ...listener.serviceAnnotations, ...variant?.serviceAnnotations };
  const shared = {
    name,
    hostname: settings.hostnameOverride || undefined,
    trafficPolicy: settings.externalTrafficPolicy,
  };
  if (listener.accessMethod === 'NodePort') return { ...shared, type: 'NodePort', annotations };
  const proxy = { ...spec.envoyConfig, ...variant?.envoyConfig };
  const proxyAnnotations = [spec.envoyConfig?.annotations, variant?.envoyConfig?.annotations].filter(
    isTextMap,
  );
  return {
    ...shared,
    type: settings.serviceType ?? 'LoadBalancer',
    annotations: Object.assign({}, ...proxyAnnotations, annotations) as Labels,
    sourceRanges: proxy.loadBalancerSourceRanges,
    address: proxy.loadBalancerIP,
  };
}
