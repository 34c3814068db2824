// The KafkaUser CRD.
import {
  choice,
  flag,
  ignored,
  integer,
  list,
  object,
  openChoice,
  refused,
  required,
  text,
  textList,
  textMap,
  type Infer,
} from '../../../schema/builders.ts';
import { commonStatusFields } from '../../../schema/conditions.ts';
import type { KubeObject, Resource } from '../../../schema/object.ts';
import { issuerRef } from '../cluster/listener-fields.ts';
import { clusterRef, GROUP } from '../group.ts';

export const KAFKA_USERS: Resource = {
  apiVersion: `${GROUP}/v1alpha1`,
  kind: 'KafkaUser',
  plural: 'kafkausers',
};

const NO_SIGNER =
  "only the cluster's own CA signs certificates: remove pkiBackendSpec, or set createCert: false";

export const userSpec = object('The user that is wanted. Its principal is User:CN=<metadata.name>.', {
  secretName: required(text('The Secret that gets tls.crt, tls.key and ca.crt.')),
  clusterRef,
  createCert: flag("Whether the cluster's CA issues it a certificate; otherwise true."),
  includeJKS: flag('Add keystore.jks, truststore.jks and password to the Secret.'),
  dnsNames: textList("The certificate's host names."),
  expirationSeconds: integer("The certificate's lifetime, capped at 365 days; otherwise 90 days.", {
    minimum: 3600,
  }),
  annotations: ignored(textMap('Annotations of a signing request.'), 'no signing request is made'),
  pkiBackendSpec: object('Another issuer.', {
    pkiBackend: required(
      refused(choice('Its kind.', ['cert-manager', 'k8s-csr']), NO_SIGNER, ['cert-manager']),
    ),
    issuerRef,
    signerName: refused(text('A Kubernetes signer.'), NO_SIGNER, ['']),
  }),
  topicGrants: list(
    'What the user may do. A grant that is removed is revoked.',
    object('A grant.', {
      topicName: required(text('A topic, a prefix, or * for all.', { minLength: 1 })),
      accessType: required(
        choice(
          "Reading includes every consumer group, or those with the namespace's prefix; writing, creating the topic.",
          ['read', 'write'],
        ),
      ),
      patternType: choice('Otherwise literal. Kafka takes match and any only in queries.', [
        'literal',
        'prefixed',
        'match',
        'any',
      ]),
    }),
    { limit: 5000 },
  ),
});

const status = object('The user as last seen.', {
  ...commonStatusFields,
  state: openChoice(['created']),
  cluster: text('The cluster that holds its ACLs, as namespace/name.'),
  acls: textList('The ACLs that Spillway has granted.'),
  record: text("The ConfigMap, in the cluster's namespace, that records its ACLs."),
  certificateExpiry: text('When the present certificate expires.'),
});

export const userSchema = object('A client of a KafkaCluster.', { spec: required(userSpec), status });

export type UserStatus = Infer<typeof status>;

export interface KafkaUser extends KubeObject {
  spec: Infer<typeof userSpec>;
  status?: UserStatus;
}
