// Issues and renews a user's certificate, and builds the Secret that holds it.
import { X509Certificate } from 'node:crypto';
import type { KubeClient } from '../../../kube/client.ts';
import { secretData, textIn, type Secret } from '../../../kube/objects.ts';
import { SECRETS } from '../../../kube/resources.ts';
import { ConditionError } from '../../../runtime/status/condition-error.ts';
import { reconciling, stalled, type Readiness } from '../../../schema/conditions.ts';
import { formatPath } from '../../../schema/finding.ts';
import { digest, sameJson } from '../../../schema/json.ts';
import { describeCluster, type KafkaClusterModel } from '../model/cluster.ts';
import {
  DEFAULT_CERTIFICATE_SECONDS,
  MAX_CERTIFICATE_SECONDS,
  type DesiredCertificate,
  type KafkaUserModel,
} from '../model/user.ts';
import { readAuthority } from '../pki/authority.ts';
import { ISSUERS_KEY } from '../pki/chain.ts';
import {
  DAY_MS,
  expiryOf,
  hasExpired,
  isDue,
  isSignedBy,
  pairIn,
  splitBundle,
  type KeyPair,
} from '../pki/pem.ts';
import { mayServe, refuseBrokerNames } from './host-names.ts';

/** A digest of what the certificate was issued for. */
const ISSUED_FOR_ANNOTATION = 'spillway.dev/issued-for';
const KEYSTORE_KEYS = ['keystore.jks', 'truststore.jks', 'password'];

interface Issuer {
  /** The CA, once brokers use it. Until then, the present certificate must do. */
  ca?: KeyPair;
  /** Why there is no CA, for when there is none. */
  whyNoCa: string;
  /** The CAs that brokers trust. */
  trusted: string[];
  /** What users are to trust. */
  bundle: string;
  /** The brokers' certificate. */
  server: string;
}

async function readIssuer(
  { fields }: KafkaUserModel,
  cluster: KafkaClusterModel,
  client: Pick<KubeClient, 'get'>,
): Promise<Issuer> {
  const named = describeCluster(cluster);
  const { authority, naming } = cluster;
  if (!authority)
    throw new ConditionError(
      stalled(
        'InvalidSpec',
        `${formatPath(fields.certificate)}: ${named} has no ${cluster.fields.authority.at(-1)} to sign with; add them, or ${fields.remedies.dropCertificate}`,
      ),
    );
  const ca = await readAuthority(cluster, client);
  const secret = await client.get<Secret>(SECRETS, {
    namespace: cluster.owner.metadata.namespace,
    name: naming.serverSecret,
  });
  const server = pairIn(secret)?.cert;
  if (!server) throw new ConditionError(reconciling('WaitingForCluster', `${named} has no certificate yet`));
  return {
    ca: ca && isSignedBy(server, ca.cert) ? ca : undefined,
    whyNoCa: ca
      ? `the brokers of ${named} do not use its new CA yet`
      : `${named} has no Secret ${authority.secret} with its CA`,
    trusted: splitBundle(textIn(secret, 'ca.crt')),
    // OpenSSL accepts only a chain that ends in a root.
    bundle: textIn(secret, 'ca.crt') + textIn(secret, ISSUERS_KEY),
    server,
  };
}

/** Why a certificate will not do, even until the next can be issued. */
function certificateProblem(cert: string, isAsRequested: boolean, trusted: string[]): string | undefined {
  if (hasExpired(cert, Date.now())) return 'Its certificate has expired';
  if (!trusted.some((ca) => isSignedBy(cert, ca))) return "Brokers do not trust its certificate's CA";
  return isAsRequested ? undefined : 'Its certificate is not yet as the spec says';
}

/** Another operator's Secret does not say what its certificate was issued for, so the certificate is asked. */
function matchesSpec(name: string, dnsNames: string[], cert: string): boolean {
  const { subject, subjectAltName = '' } = new X509Certificate(cert);
  const hosts = subjectAltName.split(', ').flatMap((entry) => /^DNS:(.*)/.exec(entry)?.[1] ?? []);
  const sorted = (names: string[]): string[] => [...new Set(names)].sort();
  return subject === `CN=${name}` && sameJson(sorted(hosts), sorted(dnsNames));
}

/** The day to spare keeps a clock that is set back from causing a new certificate at every pass. */
const needsRenewal = (cert: string, now: number): boolean =>
  isDue(cert, now) || expiryOf(cert) > now + MAX_CERTIFICATE_SECONDS * 1000 + DAY_MS;

async function keystoreData(
  pair: KeyPair,
  bundle: string,
  live: Secret | undefined,
): Promise<Record<string, string>> {
  const isCurrent =
    textIn(live, 'tls.crt') === pair.cert &&
    textIn(live, 'ca.crt') === bundle &&
    KEYSTORE_KEYS.every((key) => live?.data?.[key]);
  if (isCurrent) return Object.fromEntries(KEYSTORE_KEYS.map((key) => [key, live?.data?.[key] ?? '']));
  const { writeKeystores } = await import('../pki/keystores.ts');
  return secretData(writeKeystores(pair, bundle, textIn(live, 'password') || undefined));
}

/** The user's Secret as it should be now. Issues a certificate if one is due, or says what that waits for. */
export async function buildUserSecret(
  user: KafkaUserModel & { certificate: DesiredCertificate },
  cluster: KafkaClusterModel,
  live: Secret | undefined,
  client: Pick<KubeClient, 'get'>,
): Promise<{ secret: Secret; blockedBy?: Readiness }> {
  const { name, namespace } = user.owner.metadata;
  const { secretName, dnsNames, lifetimeSeconds = 0, hasKeystores } = user.certificate;
  const { ca, whyNoCa, trusted, bundle, server } = await readIssuer(user, cluster, client);
  refuseBrokerNames(user, cluster, server);
  const request = digest([dnsNames, lifetimeSeconds], 12);
  let pair = pairIn(live);
  let issuedFor =
    live?.metadata.annotations?.[ISSUED_FOR_ANNOTATION] ||
    (pair && matchesSpec(name, dnsNames, pair.cert) ? request : '');
  if (
    ca &&
    (!pair || issuedFor !== request || !isSignedBy(pair.cert, ca.cert) || needsRenewal(pair.cert, Date.now()))
  ) {
    const { issue } = await import('../pki/certificates.ts');
    pair = await issue(ca, {
      subject: { CN: name },
      lifetimeMs: Math.min(lifetimeSeconds || DEFAULT_CERTIFICATE_SECONDS, MAX_CERTIFICATE_SECONDS) * 1000,
      hosts: dnsNames,
      isClientOnly: !mayServe(user, cluster),
      uri: `spiffe://${cluster.domain}/ns/${namespace}/kafkauser/${name}`,
    });
    issuedFor = request;
  }
  const waitWith = (problem: string): Readiness =>
    reconciling('WaitingForCluster', `${problem}, and ${whyNoCa}`);
  if (!pair) throw new ConditionError(waitWith('It has no certificate'));
  const problem = ca ? undefined : certificateProblem(pair.cert, issuedFor === request, trusted);
  const secret = {
    apiVersion: SECRETS.apiVersion,
    kind: SECRETS.kind,
    metadata: { name: secretName, namespace, annotations: { [ISSUED_FOR_ANNOTATION]: issuedFor } },
    data: {
      ...secretData({ 'tls.crt': pair.cert, 'tls.key': pair.key, 'ca.crt': bundle }),
      ...(hasKeystores && (await keystoreData(pair, bundle, live))),
    },
  };
  return { secret, blockedBy: problem ? waitWith(problem) : undefined };
}
