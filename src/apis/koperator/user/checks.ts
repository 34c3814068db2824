// The rules for a KafkaUser's spec that its schema cannot state.
import { MAX_CERTIFICATE_SECONDS } from '../../../engines/kafka/model/user.ts';
import { isSubdomain } from '../../../manifests/metadata.ts';
import { validateCommon } from '../../../manifests/validate-common.ts';
import type { Finding } from '../../../schema/finding.ts';
import { invalid, unused, warning } from '../../../schema/spec-findings.ts';
import { findUnsupported } from '../../../schema/support.ts';
import { userSchema, userSpec, type KafkaUser } from './schema.ts';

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
