// Clients trust one CA for brokers and users, so a user's certificate with a broker's host name could pass for one.
import { X509Certificate } from 'node:crypto';
import { ConditionError } from '../../../runtime/status/condition-error.ts';
import { stalled } from '../../../schema/conditions.ts';
import { formatPath, warningAt, type Finding } from '../../../schema/finding.ts';
import type { KafkaClusterModel } from '../model/cluster.ts';
import { isNodeName } from '../model/names.ts';
import type { KafkaUserModel } from '../model/user.ts';

/** What comes before the namespace, if this is a full name of one of its Services or pods. */
function serviceIn(
  host: string,
  namespace: string | undefined,
  { domain }: KafkaClusterModel,
): string | undefined {
  const name = host.toLowerCase();
  const suffix = [`.${namespace}.svc`, `.${namespace}.svc.${domain}`].find((each) => name.endsWith(each));
  return suffix && name.slice(0, -suffix.length);
}

/**
 * A tenant could name a host that brokers are given only later, so its certificate is a server's only
 * under names that are its namespace's.
 */
export function mayServe({ owner, certificate }: KafkaUserModel, cluster: KafkaClusterModel): boolean {
  const { namespace } = owner.metadata;
  return (
    namespace === cluster.owner.metadata.namespace ||
    (certificate?.dnsNames ?? []).every((name) => serviceIn(name, namespace, cluster))
  );
}

export function hostNameWarnings(user: KafkaUserModel, cluster: KafkaClusterModel): Finding[] {
  if (mayServe(user, cluster)) return [];
  const message = `the certificate is only a client's; for a server's, give only names under ${user.owner.metadata.namespace}.svc`;
  return [warningAt(user.fields.dnsNames, message)];
}

/** Refuses the names in the brokers' certificate, and those of brokers that may be added. */
export function refuseBrokerNames(
  { owner: { metadata }, certificate, fields }: KafkaUserModel,
  cluster: KafkaClusterModel,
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
    const service = serviceIn(name, cluster.owner.metadata.namespace, cluster);
    if (!service) return false;
    if (metadata.namespace !== cluster.owner.metadata.namespace) return true;
    return isNodeName(service, cluster.naming.node);
  };
  const taken = certificate?.dnsNames.find((name) => isPresent(name) || isFuture(name));
  if (taken)
    throw new ConditionError(
      stalled('InvalidSpec', `${formatPath(fields.dnsNames)}: ${taken} covers a broker; remove it`),
    );
}
