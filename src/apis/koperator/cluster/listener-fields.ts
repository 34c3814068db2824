// The schemas of `listenersConfig`, and of the proxies that Koperator puts before external listeners.
import {
  choice,
  flag,
  ignored,
  integer,
  list,
  object,
  refused,
  required,
  text,
  textList,
  textMap,
  type Field,
  type Infer,
} from '../../../schema/builders.ts';
import { anything, mapOf } from './broker-fields.ts';

const PORT = { minimum: 1, maximum: 65535 };
const LISTENERS = { limit: 20 };
const NO_ENVOY = 'there is no Envoy: each broker gets a Service of its own';
const ONLY_OUR_CA = 'only Spillway issues certificates: remove it, or put your own CA in sslSecrets';

/** Fields that are accepted with any value, and have no effect. */
export function inert(names: string[], description: string, note?: string): Record<string, Field<unknown>> {
  const field = anything(description);
  return Object.fromEntries(names.map((name) => [name, note ? ignored(field, note) : field]));
}

export const POD_TUNING = [
  'affinity',
  'image',
  'imagePullSecrets',
  'nodeSelector',
  'podSecurityContext',
  'priorityClassName',
  'resourceRequirements',
  'serviceAccountName',
  'tolerations',
];

export const secretName = (description: string): Field<{ name?: string }> =>
  object(description, { name: text("The Secret's name.", { form: 'name' }) });

export const issuerRef = refused(
  object('A cert-manager issuer.', {
    name: required(text('Its name.')),
    kind: text('Its kind.'),
    group: text('Its group.'),
  }),
  ONLY_OUR_CA,
);

export const proxyFields = {
  envoyConfig: object('Settings of the LoadBalancer Services.', {
    // Koperator's reference sample gives a string here.
    annotations: anything('A map of annotations for the Services.'),
    loadBalancerSourceRanges: textList('The networks that may connect.'),
    loadBalancerIP: text('The address of the bootstrap Service.'),
    ...inert(
      [
        ...POD_TUNING,
        'adminPort',
        'brokerHostnameTemplate',
        'disruptionBudget',
        'enableHealthCheckHttp10',
        'envoyCommandLineArgs',
        'healthCheckPort',
        'replicas',
        'topologySpreadConstraints',
      ],
      'A setting of Envoy.',
      NO_ENVOY,
    ),
  }),
  contourIngressConfig: ignored(
    anything('Settings of Contour.'),
    'it matters only with Contour, which is refused',
  ),
  istioIngressConfig: ignored(anything('Settings of Istio.'), 'it matters only with Istio, which is refused'),
};

const serviceFields = {
  hostnameOverride: text('The advertised host; for NodePort, what follows <service>.<namespace> in it.'),
  serviceAnnotations: textMap("The Services' annotations.", { form: 'annotations' }),
  externalTrafficPolicy: choice("The Services' traffic policy.", ['Cluster', 'Local']),
  serviceType: choice("The type of a LoadBalancer listener's Services.", [
    'LoadBalancer',
    'NodePort',
    'ClusterIP',
  ]),
};

const commonFields = {
  name: required(text('Its name.', { pattern: String.raw`^[a-z0-9\-]+` })),
  type: required(choice('Its security protocol.', ['plaintext', 'ssl', 'sasl_plaintext', 'sasl_ssl'])),
  containerPort: required(integer('The port that Kafka listens on.', PORT)),
  serverSSLCertSecret: secretName(
    'Holds keystore.jks, truststore.jks and password; otherwise sslSecrets applies.',
  ),
  sslClientAuth: choice(
    'Whether clients show a certificate; otherwise required for ssl, and none for sasl_ssl.',
    ['required', 'requested', 'none'],
  ),
  usedForInnerBrokerCommunication: flag('Brokers replicate through it.'),
  usedForKafkaAdminCommunication: flag(
    'The operator connects to it; otherwise to the inter-broker listener.',
  ),
};

const internalListener = object('A listener for clients in the Kubernetes cluster.', {
  ...commonFields,
  usedForControllerCommunication: flag(
    "KRaft's controller listener, or ZooKeeper mode's control-plane listener.",
  ),
  internalStartingPort: integer(
    "With externalListenerForHostname, this plus the broker's id is advertised.",
    PORT,
  ),
  externalListenerForHostname: text('The external listener whose host this one advertises.'),
});

const externalListener = object('A listener for clients outside.', {
  ...commonFields,
  externalStartingPort: required(
    integer("A broker's port is this plus its id. With 0, Kubernetes picks node ports. -1 is refused.", {
      minimum: -1,
      maximum: 65535,
    }),
  ),
  accessMethod: refused(
    choice('How it is exposed; otherwise LoadBalancer.', ['LoadBalancer', 'NodePort', 'ClusterIP']),
    'ClusterIP needs Contour; use LoadBalancer or NodePort',
    ['LoadBalancer', 'NodePort'],
  ),
  anyCastPort: integer("The port of a LoadBalancer listener's bootstrap Service; otherwise 29092.", PORT),
  ingressControllerTargetPort: ignored(integer("The proxy's own port.", PORT), NO_ENVOY),
  tlsSecretName: refused(
    text('The certificate of a proxy that routes by host name.'),
    'no proxy ends TLS; give the listener the type ssl',
    [''],
  ),
  ...serviceFields,
  config: object('Variants of these settings, which brokerIngressMapping chooses between.', {
    defaultIngressConfig: required(text('The variant for brokers that choose none.')),
    ingressConfig: mapOf('By name.', object('A variant.', { ...serviceFields, ...proxyFields })),
  }),
});

export const listenersConfig = object('How Kafka is reached.', {
  internalListeners: required(list('Listeners inside the Kubernetes cluster.', internalListener, LISTENERS)),
  externalListeners: list('Listeners for clients outside.', externalListener, LISTENERS),
  serviceAnnotations: textMap('Annotations of the internal Services and the disruption budgets.', {
    form: 'annotations',
  }),
  sslSecrets: object('The CA that signs the certificates of brokers and KafkaUsers.', {
    tlsSecretName: required(text('Without create, the Secret that holds your CA, as caCert and caKey.')),
    create: flag('Spillway makes the CA, in the Secret <cluster>-ca-certificate.'),
    issuerRef,
    pkiBackend: ignored(choice('The issuer.', ['cert-manager']), 'Spillway issues the certificates itself'),
    jksPasswordName: ignored(text('Never read.'), 'brokers get PEM files, which have no password'),
  }),
});

export type ExternalListenerSpec = Infer<typeof externalListener>;
export type ListenerSpec = Infer<typeof internalListener> | ExternalListenerSpec;
