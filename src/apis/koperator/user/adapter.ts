// KafkaUser: its definition, and the adapter through which the engine reads and writes it.
import type { UserAdapter } from '../../../engines/kafka/adapter.ts';
import type { Acl } from '../../../engines/kafka/admin/types.ts';
import type { KafkaUserModel, UserFields } from '../../../engines/kafka/model/user.ts';
import { userPrincipal } from '../../../engines/kafka/user/acls.ts';
import { columnsWith } from '../../../schema/columns.ts';
import { keyOf } from '../../../schema/object.ts';
import { CLUSTER_FIELDS } from '../cluster/to-model.ts';
import { clusterOf, KOPERATOR_FINALIZERS } from '../group.ts';
import { aclsIn, entriesOf } from './acl-entries.ts';
import { checkUser } from './checks.ts';
import { KAFKA_USERS, userSchema, type KafkaUser, type UserStatus } from './schema.ts';

const TOPIC_OPERATIONS: Record<string, Acl['operation'][]> = {
  read: ['Describe', 'DescribeConfigs', 'Read'],
  write: ['Create', 'Describe', 'DescribeConfigs', 'Write'],
};

const FIELDS: UserFields = {
  cluster: CLUSTER_FIELDS.reference,
  clusterKind: CLUSTER_FIELDS.kind,
  grants: ['spec', 'topicGrants'],
  certificate: ['spec', 'createCert'],
  secretName: ['spec', 'secretName'],
  dnsNames: ['spec', 'dnsNames'],
  remedies: {
    dropCertificate: 'set createCert: false',
    grantPrefix: 'give the prefix with patternType prefixed',
  },
};

/** Reading a topic includes reading every consumer group. */
function toGrants({ metadata, spec: { topicGrants = [] } }: KafkaUser): KafkaUserModel['grants'] {
  const principal = userPrincipal(metadata.name);
  const groups: Acl = { principal, resource: 'Group', pattern: 'LITERAL', name: '*', operation: 'Read' };
  return topicGrants.map(({ topicName: name, accessType, patternType }, index) => {
    const pattern = patternType === 'prefixed' ? 'PREFIXED' : 'LITERAL';
    const topic = { principal, resource: 'Topic', pattern, name } as const;
    const onTopic = (TOPIC_OPERATIONS[accessType] ?? []).map((operation): Acl => ({ ...topic, operation }));
    return { field: [...FIELDS.grants, index], acls: accessType === 'read' ? [...onTopic, groups] : onTopic };
  });
}

function toModel(owner: KafkaUser): KafkaUserModel {
  const { createCert, secretName, dnsNames = [], expirationSeconds, includeJKS = false } = owner.spec;
  const { state, cluster, acls, record, certificateExpiry } = owner.status ?? {};
  return {
    owner,
    fields: FIELDS,
    // Koperator leaves the same `state` and `acls`, so its users are adopted with the ACLs that it granted.
    state: {
      isProvisioned: state === 'created',
      cluster,
      acls: acls && aclsIn(acls),
      record,
      certificateExpiry,
    },
    cluster: keyOf(clusterOf(owner)),
    certificate:
      createCert === false
        ? undefined
        : { secretName, dnsNames, lifetimeSeconds: expirationSeconds, hasKeystores: includeJKS },
    grants: toGrants(owner),
  };
}

export const userAdapter: UserAdapter<KafkaUser> = {
  definition: {
    resource: KAFKA_USERS,
    shortNames: [],
    categories: ['spillway'],
    hasCommonName: true,
    schema: userSchema,
    columns: columnsWith([
      { name: 'Cluster', type: 'string', jsonPath: '.spec.clusterRef.name' },
      { name: 'Secret', type: 'string', jsonPath: '.spec.secretName' },
    ]),
    foreignFinalizers: KOPERATOR_FINALIZERS,
    check: checkUser,
    render: () => [],
  },
  toModel,
  writeStatus: ({ isProvisioned, acls, ...same }): UserStatus => ({
    ...same,
    state: isProvisioned ? 'created' : undefined,
    acls: acls && entriesOf(acls),
  }),
};
