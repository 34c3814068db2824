// Clients trust one CA for brokers and users, so a user's certificate with a broker's host name could pass for one.
import { X509Certificate } from 'node:crypto';
import { stalled } from '../../../schema/conditions.ts';
import type { Finding } from '../../../schema/finding.ts';
import { warning } from '../../../schema/spec-findings.ts';
import { ConditionError } from '../../../runtime/status/condition-error.ts';
import type { KafkaCluster } from '../model/cluster.ts';
import type { KafkaUser } from '../model/user.ts';

/** What comes before the namespace, if this is a full name of one of its Services or pods. */
function serviceIn(host: string, namespace: string | undefined, { spec }: KafkaCluster): string | undefined {
  const name = host.toLowerCase();
  const suffix = [
    `.${namespace}.svc`,
    `.${namespace}.svc.${spec.kubernetesClusterDomain || 'cluster.local'}`,
  ].find((each) => name.endsWith(each));
  return suffix && name.slice(0, -suffix.length);
}

/**
 * A tenant could name a host that brokers are given only later, so its certificate is a server's only
 * under names that are its namespace's.
 */
export function mayServe({ metadata: { namespace }, spec }: KafkaUser, cluster: KafkaCluster): boolean {
  return (
    namespace === cluster.metadata.namespace ||
    (spec.dnsNames ?? []).every((name) => serviceIn(name, namespace, cluster))
  );
}

export function hostNameWarnings(user: KafkaUser, cluster: KafkaCluster): Finding[] {
  if (user.spec.createCert === false || mayServe(user, cluster)) return [];
  const message = `the certificate is only a client's; for a server's, give only names under ${user.metadata.namespace}.svc`;
  return [warning(['dnsNames'], message)];
}

/** Refuses the names in the brokers' certificate, and those of brokers that may be added. */
export function refuseBrokerNames(
  { metadata, spec }: KafkaUser,
  cluster: KafkaCluster,
  server: string,
): void {
  const brokers = new X509Certificate(server);
  const parentOf = (name: string): string => name.slice(name.indexOf('.') + 1).toLowerCase();
  const parents = (brokers.subjectAltName ?? '')
    .split(', ')
    .map((entry) => parentOf(entry.replace(/^DNS:/, '')));
  const isPresent = (name: string): unknown =>
    name.startsWith('*')
      ? parents.includes(parentOf(name))
      : brokers.checkHost(name) || (/^[\d.]+$/.test(name) && brokers.checkIP(name));
  const isFuture = (name: string): boolean => {
    const service = serviceIn(name, cluster.metadata.namespace, cluster);
    if (!service) return false;
    if (metadata.namespace !== cluster.metadata.namespace) return true;
    return service.replace(/-\d+$/, '-N') === `${cluster.metadata.name}-N`;
  };
  const taken = spec.dnsNames?.find((name) => isPresent(name) || isFuture(name));
  if (taken)
    throw new ConditionError(stalled('InvalidSpec', `spec.dnsNames: ${taken} covers a broker; remove it`));
}
