// Koperator, for `spillway migrate`.
import { blocker, difference, type FormerOperator, type Remark } from '../../contracts/former-operator.ts';
import { USER_NAMESPACE_LABEL } from '../../engines/kafka/user/records.ts';
import { CONFIG_MAPS } from '../../kube/resources.ts';
import type { KubeObject } from '../../schema/object.ts';
import { CLUSTER_LABEL } from './cluster/naming.ts';
import { KAFKA_CLUSTERS, type KafkaCluster } from './cluster/schema.ts';
import { clusterOf } from './group.ts';
import type { KafkaTopic } from './topic/schema.ts';

const isCluster = (object: KubeObject): object is KafkaCluster => object.kind === KAFKA_CLUSTERS.kind;

function* inspectCluster({ metadata: { name }, spec, status }: KafkaCluster): Generator<Remark> {
  if (status?.state && status.state !== 'ClusterRunning')
    yield blocker(`its state is ${status.state}; wait for ClusterRunning`);
  if (!spec.clusterImage)
    yield difference(
      "a broker with no image of its own gets Spillway's default at its next restart; set spec.clusterImage",
    );
  if (spec.kRaft && !spec.holdMetadataVersion)
    yield difference(
      "Spillway raises metadata.version to the image's, which cannot be undone; to keep it, set spec.holdMetadataVersion before Spillway starts",
    );
  if (!spec.listenersConfig.sslSecrets) return;
  yield difference(
    `Spillway issues the certificates; before it starts, copy the Secret ${name}-ca-certificate here, as docs/migration.md describes`,
  );
  const config = spec.readOnlyConfig ?? '';
  const missing = ['broker', 'operator']
    .map((role) => `User:CN=${name}-${role},O=spillway.dev`)
    .filter((principal) => !config.includes(principal));
  if (/^\s*authorizer\.class\.name\s*[=:]\s*\S/m.test(config) && missing.length > 0)
    yield blocker(
      `its authorizer would refuse Spillway; add ${missing.join(' and ')} to super.users in spec.readOnlyConfig, and let Koperator roll the brokers`,
    );
}

export const koperator: FormerOperator = {
  name: 'koperator',
  title: 'Koperator',
  images: ['kafka-operator', 'koperator'],
  inspect(object) {
    if (isCluster(object)) return [...inspectCluster(object)];
    const { name, namespace } = clusterOf(object as KafkaTopic);
    if (namespace === object.metadata.namespace) return [];
    return [
      difference(
        `it stalls until KafkaCluster ${namespace}/${name} lists this namespace in spec.allowedNamespaces`,
      ),
    ];
  },
  nextSteps: [
    'If a cluster has sslSecrets, first do the steps for certificates in docs/migration.md.',
    'Delete Cruise Control. Delete Envoy once every broker has restarted, and clients use the new bootstrap address.',
  ],
  async handBack(object, { read }) {
    if (!isCluster(object)) return { remarks: [] };
    const { metadata, spec, status } = object;
    if (status?.state !== 'ClusterRunning')
      return { remarks: [blocker('is not settled; let Spillway make it Ready')] };
    if (spec.listenersConfig.sslSecrets?.create)
      return {
        remarks: [
          blocker(
            'Koperator would make a new CA, and restarted brokers would not trust the rest; give the present one as caCert and caKey in tlsSecretName, with create: false',
          ),
        ],
      };
    const labelSelector = `${USER_NAMESPACE_LABEL},${CLUSTER_LABEL}=${metadata.name}`;
    const { items } = await read.list(CONFIG_MAPS, metadata.namespace, { labelSelector });
    return {
      remarks: [
        difference(
          'Koperator restarts each pod that differs from its own, and needs spec.cruiseControlConfig',
        ),
      ],
      edits: items.map((live) => ({ resource: CONFIG_MAPS, live })),
    };
  },
};
