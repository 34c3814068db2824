import { columnsWith } from '../../../schema/columns.ts';
import type { Finding } from '../../../schema/finding.ts';
import type { ResourceDefinition } from '../../../schema/resource-definition.ts';
import { invalid, unused, warning } from '../../../schema/spec-findings.ts';
import { findUnsupported } from '../../../schema/support.ts';
import { isSubdomain } from '../../../manifests/metadata.ts';
import { validateCommon } from '../../../manifests/validate-common.ts';
import { KOPERATOR_FINALIZERS } from '../model/cluster.ts';
import { KAFKA_USERS, MAX_CERTIFICATE_SECONDS, userSchema, userSpec, type KafkaUser } from '../model/user.ts';

const DNS_NAME = /^(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/i;

function checkRules({ spec }: KafkaUser): Finding[] {
  const findings = findUnsupported(userSchema, { spec });
  for (const [index, { topicName, patternType }] of (spec.topicGrants ?? []).entries()) {
    if (patternType === 'match' || patternType === 'any')
      findings.push(
        invalid(
          ['topicGrants', index, 'patternType'],
          `Kafka takes ${patternType} only in queries; use literal or prefixed`,
        ),
      );
    if (!/^[\w.-]{1,249}$/.test(topicName) && (topicName !== '*' || patternType === 'prefixed'))
      findings.push(
        invalid(
          ['topicGrants', index, 'topicName'],
          'must be a topic, a prefix with patternType prefixed, or a literal * for all',
        ),
      );
  }
  if (spec.createCert === false) {
    const unread = (['includeJKS', 'dnsNames', 'expirationSeconds'] as const).filter((field) => spec[field]);
    return [...findings, ...unread.map((field) => unused([field], 'createCert is false'))];
  }
  if ((spec.expirationSeconds ?? 0) > MAX_CERTIFICATE_SECONDS)
    findings.push(
      warning(
        ['expirationSeconds'],
        `is taken as ${MAX_CERTIFICATE_SECONDS}, or 365 days, which is the most`,
      ),
    );
  if (!isSubdomain(spec.secretName)) findings.push(invalid(['secretName'], 'must be the name of a Secret'));
  for (const [index, name] of (spec.dnsNames ?? []).entries())
    if (name.length > 253 || !DNS_NAME.test(name))
      findings.push(invalid(['dnsNames', index], 'must be a host name'));
  return findings;
}

export const checkUser = (user: KafkaUser): Finding[] =>
  validateCommon(userSpec, user.spec, () => checkRules(user));

export const kafkaUserKind: ResourceDefinition<KafkaUser> = {
  resource: KAFKA_USERS,
  shortNames: [],
  categories: ['spillway'],
  hasCommonName: true,
  schema: userSchema,
  columns: columnsWith([
    { name: 'Cluster', type: 'string', jsonPath: '.spec.clusterRef.name' },
    { name: 'Secret', type: 'string', jsonPath: '.spec.secretName' },
  ]),
  check: checkUser,
  foreignFinalizers: KOPERATOR_FINALIZERS,
  render: () => [],
};
