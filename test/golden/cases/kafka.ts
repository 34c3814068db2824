import { affinity, claim, container, manifests, networkPolicy, tolerations } from './pod-fields.ts';

const brokerConfig = (role: string) => ({
  image: `example/kafka-${role}:4.0.0`,
  config: `log.retention.hours=${role.length}`,
  storageConfigs: [{ mountPath: `/${role}-logs`, pvcSpec: claim('10240Mi') }],
  resourceRequirements: { requests: { cpu: 0.5, memory: '2Gi' }, limits: { memory: `${role.length}Gi` } },
  kafkaHeapOpts: `-Xmx${role.length}00m`,
  kafkaJvmPerfOpts: `-server -Drole=${role}`,
  log4jConfig: `log4j.rootLogger=INFO, ${role}`,
  brokerAnnotations: { note: role, [role]: 'a' },
  brokerLabels: { team: role, [role]: 'a' },
  serviceAccountName: role,
  terminationGracePeriodSeconds: 10 * role.length,
  imagePullSecrets: [{ name: role }],
  nodeSelector: { pool: role },
  tolerations: tolerations(role),
  affinity: affinity(role),
  podSecurityContext: { fsGroup: role.length },
  securityContext: { runAsUser: 1000 + role.length },
  priorityClassName: role,
  initContainers: [container(`${role}-init`)],
  containers: [container(`${role}-shipper`)],
  volumes: [{ name: `${role}-scratch`, emptyDir: {} }],
  volumeMounts: [{ name: `${role}-scratch`, mountPath: `/${role}-scratch` }],
  envs: [
    { name: 'ROLE', value: role },
    { name: 'KAFKA_OPTS+', value: ` -D${role}` },
  ],
});

const internal = {
  name: 'internal',
  type: 'plaintext',
  containerPort: 29_092,
  usedForInnerBrokerCommunication: true,
};
const controller = {
  name: 'controller',
  type: 'plaintext',
  containerPort: 29_093,
  usedForControllerCommunication: true,
};
const nodePort = {
  name: 'outside',
  type: 'plaintext',
  containerPort: 9094,
  accessMethod: 'NodePort',
  externalStartingPort: 30_090,
};
const balanced = {
  name: 'balanced',
  type: 'plaintext',
  containerPort: 9095,
  externalStartingPort: 19_090,
  anyCastPort: 29_099,
  hostnameOverride: 'kafka.example.com',
  serviceAnnotations: { a: 'b' },
  externalTrafficPolicy: 'Local',
  serviceType: 'LoadBalancer',
};
const zoned = {
  ...balanced,
  config: {
    defaultIngressConfig: 'east',
    ingressConfig: {
      east: {
        hostnameOverride: 'east.example.com',
        envoyConfig: { annotations: { c: 'd' }, loadBalancerSourceRanges: ['192.0.2.0/24'] },
      },
      west: { hostnameOverride: 'west.example.com', serviceType: 'ClusterIP' },
    },
  },
};
const small = {
  processRoles: ['broker', 'controller'],
  storageConfigs: [{ mountPath: '/logs', pvcSpec: claim('1Gi') }],
};
const LEAST = {
  kRaft: true,
  oneBrokerPerNode: false,
  headlessServiceEnabled: true,
  clusterImage: 'apache/kafka:4.0.0',
  brokerConfigGroups: { small },
  brokers: [{ id: 0, brokerConfigGroup: 'small' }],
  listenersConfig: { internalListeners: [internal, controller] },
};
const secured = (type: string, more = {}) => ({
  internalListeners: [
    { ...internal, type, ...more },
    { ...controller, type: type.endsWith('ssl') ? 'ssl' : 'plaintext', ...more },
  ],
});

export const KAFKA_CLUSTERS = manifests('kafka.banzaicloud.io/v1beta1', 'KafkaCluster', 'kafka', {
  least: LEAST,
  three: { ...LEAST, brokers: [0, 1, 2].map((id) => ({ id, brokerConfigGroup: 'small' })) },
  full: {
    ...LEAST,
    networkPolicy,
    oneBrokerPerNode: true,
    brokerConfigGroups: { small, group: { ...brokerConfig('group'), processRoles: ['broker'] } },
    brokers: [
      { id: 0, brokerConfig: { ...small, processRoles: ['controller'] } },
      { id: 1, brokerConfigGroup: 'group' },
      {
        id: 2,
        brokerConfigGroup: 'group',
        readOnlyConfig: 'num.io.threads=4\n',
        brokerConfig: { ...brokerConfig('own'), nodePortExternalIP: { outside: '192.0.2.9' } },
      },
    ],
    listenersConfig: {
      internalListeners: [internal, controller],
      externalListeners: [balanced, nodePort],
      serviceAnnotations: { e: 'f' },
    },
    rollingUpgradeConfig: { failureThreshold: 1, concurrentBrokerRestartCountPerRack: 2 },
    readOnlyConfig: 'auto.create.topics.enable=false\nnum.io.threads=2\n',
    clusterWideConfig: 'background.threads=12\n',
    rackAwareness: { labels: ['topology.kubernetes.io/zone'] },
    disruptionBudget: { create: true, budget: '20%' },
    envs: [
      { name: 'REGION', value: 'north' },
      { name: 'KAFKA_OPTS', value: '-Dall' },
    ],
    additionalPorts: [{ name: 'debug', containerPort: 5005 }],
    propagateLabels: true,
    kubernetesClusterDomain: 'example.local',
    taintedBrokersSelector: { matchLabels: { stale: 'yes' } },
    envoyConfig: { annotations: { g: 'h' }, loadBalancerSourceRanges: ['198.51.100.0/24'] },
    monitoringConfig: {
      jmxImage: 'example/jmx:1',
      pathToJar: '/jmx.jar',
      kafkaJMXExporterConfig: 'rules: []\n',
    },
    allowedNamespaces: [{ names: ['team-a'], prefix: 'a.' }, { selector: { matchLabels: { team: 'b' } } }],
    allowedSuperUsers: ['admin'],
    deleteClaims: true,
    holdMetadataVersion: true,
    reassignmentBytesPerSecond: 1_000_000,
  },
  zookeeper: {
    ...LEAST,
    kRaft: false,
    clusterImage: 'apache/kafka:3.9.1',
    headlessServiceEnabled: false,
    zkAddresses: ['zookeeper:2181'],
    zkPath: '/kafka',
    brokerConfigGroups: {
      small: {
        storageConfigs: [{ mountPath: '/logs', emptyDir: { sizeLimit: '1Gi' } }],
        brokerIngressMapping: ['west'],
        nodePortNodeAddressType: 'InternalIP',
      },
    },
    listenersConfig: {
      internalListeners: [internal, controller],
      externalListeners: [zoned, { ...nodePort, externalStartingPort: 0 }],
    },
  },
  tls: {
    ...LEAST,
    readOnlyConfig: 'authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer\n',
    listenersConfig: {
      ...secured('ssl', { sslClientAuth: 'required' }),
      sslSecrets: { tlsSecretName: 'authority', create: true },
    },
  },
  'own-certificates': {
    ...LEAST,
    clientSSLCertSecret: { name: 'client' },
    listenersConfig: secured('ssl', { serverSSLCertSecret: { name: 'server' } }),
  },
  sasl: {
    ...LEAST,
    clientSASLSecret: { name: 'login' },
    readOnlyConfig: 'sasl.enabled.mechanisms=PLAIN\nsasl.mechanism.inter.broker.protocol=PLAIN\n',
    listenersConfig: secured('sasl_plaintext'),
  },
  'borrowed-host': {
    ...LEAST,
    localDebugEnabled: true,
    headlessServiceEnabled: false,
    listenersConfig: {
      internalListeners: [
        { ...internal, internalStartingPort: 20_000, externalListenerForHostname: 'balanced' },
        controller,
      ],
      externalListeners: [balanced],
    },
  },
  clashes: {
    ...LEAST,
    zkAddresses: ['zookeeper:2181'],
    readOnlyConfig: 'node.id=7\nlisteners=x\nbroker.rack=a\n',
    clusterWideConfig: 'log.dirs=/a\n',
    brokers: [
      { id: 0, brokerConfigGroup: 'absent' },
      {
        id: 0,
        brokerConfig: {
          processRoles: ['broker'],
          containers: [container('kafka')],
          volumeMounts: [{ name: 'absent', mountPath: '/a' }],
          storageConfigs: [{ mountPath: '/a' }],
        },
      },
    ],
    listenersConfig: {
      internalListeners: [internal, { ...internal, type: 'ssl' }],
      externalListeners: [{ ...nodePort, externalStartingPort: 80 }],
    },
  },
});

const clusterRef = { name: 'kafka' };

export const KAFKA_TOPICS = manifests('kafka.banzaicloud.io/v1alpha1', 'KafkaTopic', 'orders', {
  full: {
    name: 'orders',
    partitions: 3,
    replicationFactor: 2,
    config: { 'retention.ms': '1000' },
    clusterRef: { ...clusterRef, namespace: 'other' },
  },
  internal: { name: '__consumer_offsets', partitions: -1, replicationFactor: -1, clusterRef },
});

export const KAFKA_USERS = manifests('kafka.banzaicloud.io/v1alpha1', 'KafkaUser', 'reader', {
  full: {
    secretName: 'reader-tls',
    clusterRef,
    createCert: true,
    includeJKS: true,
    dnsNames: ['reader.example.com'],
    expirationSeconds: 7200,
    topicGrants: [
      { topicName: 'orders', accessType: 'read' },
      { topicName: 'a.', accessType: 'write', patternType: 'prefixed' },
    ],
  },
  'no-certificate': {
    secretName: 'unused',
    clusterRef,
    createCert: false,
    includeJKS: true,
    topicGrants: [{ topicName: 'a', accessType: 'read', patternType: 'any' }],
  },
});
