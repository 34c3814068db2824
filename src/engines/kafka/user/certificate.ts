import { X509Certificate } from 'node:crypto';
import { reconciling, stalled, type Readiness } from '../../../schema/conditions.ts';
import { digest, sameJson } from '../../../schema/json.ts';
import { keyOf } from '../../../schema/object.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { SECRETS } from '../../../kube/resources.ts';
import { ConditionError } from '../../../runtime/status/condition-error.ts';
import type { KafkaCluster } from '../model/cluster.ts';
import { secretData, textIn, type Secret } from '../model/node-revision.ts';
import { serverSecretName } from '../model/names.ts';
import { DEFAULT_CERTIFICATE_SECONDS, MAX_CERTIFICATE_SECONDS, type KafkaUser } from '../model/user.ts';
import { authoritySecretName, readAuthority } from '../pki/authority.ts';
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
  /** Why there is none, if there is none. */
  lack: string;
  /** The CAs that brokers trust. */
  trusted: string[];
  /** What users are to trust. */
  bundle: string;
  server: string;
}

async function readIssuer(cluster: KafkaCluster, client: Pick<KubeClient, 'get'>): Promise<Issuer> {
  const key = keyOf(cluster.metadata);
  if (!cluster.spec.listenersConfig.sslSecrets)
    throw new ConditionError(
      stalled(
        'InvalidSpec',
        `spec.createCert: KafkaCluster ${key} has no sslSecrets to sign with; add them, or set createCert: false`,
      ),
    );
  const ca = await readAuthority(cluster, client);
  const secret = await client.get<Secret>(SECRETS, {
    namespace: cluster.metadata.namespace,
    name: serverSecretName(cluster),
  });
  const server = pairIn(secret)?.cert;
  if (!server)
    throw new ConditionError(reconciling('WaitingForCluster', `KafkaCluster ${key} has no certificate yet`));
  return {
    ca: ca && isSignedBy(server, ca.cert) ? ca : undefined,
    lack: ca
      ? `the brokers of KafkaCluster ${key} do not use its new CA yet`
      : `KafkaCluster ${key} has no Secret ${authoritySecretName(cluster)} with its CA`,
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
function matchesSpec({ metadata, spec: { dnsNames = [] } }: KafkaUser, cert: string): boolean {
  const { subject, subjectAltName = '' } = new X509Certificate(cert);
  const hosts = subjectAltName.split(', ').flatMap((entry) => /^DNS:(.*)/.exec(entry)?.[1] ?? []);
  const sorted = (names: string[]): string[] => [...new Set(names)].sort();
  return subject === `CN=${metadata.name}` && sameJson(sorted(hosts), sorted(dnsNames));
}

/** The day to spare keeps a clock that is set back from causing a new certificate at every pass. */
const needsRenewal = (cert: string, now: number): boolean =>
  isDue(cert, now) || expiryOf(cert) > now + MAX_CERTIFICATE_SECONDS * 1000 + DAY_MS;

async function keystoresOf(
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
  user: KafkaUser,
  cluster: KafkaCluster,
  live: Secret | undefined,
  client: Pick<KubeClient, 'get'>,
): Promise<{ secret: Secret; blockedBy?: Readiness }> {
  const {
    metadata: { name, namespace },
    spec,
  } = user;
  const { ca, lack, trusted, bundle, server } = await readIssuer(cluster, client);
  refuseBrokerNames(user, cluster, server);
  const order = digest([spec.dnsNames ?? [], spec.expirationSeconds ?? 0], 12);
  let pair = pairIn(live);
  let issuedFor =
    live?.metadata.annotations?.[ISSUED_FOR_ANNOTATION] ||
    (pair && matchesSpec(user, pair.cert) ? order : '');
  if (
    ca &&
    (!pair || issuedFor !== order || !isSignedBy(pair.cert, ca.cert) || needsRenewal(pair.cert, Date.now()))
  ) {
    const { issue } = await import('../pki/certificates.ts');
    pair = await issue(ca, {
      subject: { CN: name },
      lifetimeMs:
        Math.min(spec.expirationSeconds || DEFAULT_CERTIFICATE_SECONDS, MAX_CERTIFICATE_SECONDS) * 1000,
      hosts: spec.dnsNames,
      isClientOnly: !mayServe(user, cluster),
      uri: `spiffe://${cluster.spec.kubernetesClusterDomain || 'cluster.local'}/ns/${namespace}/kafkauser/${name}`,
    });
    issuedFor = order;
  }
  const waitWith = (flaw: string): Readiness => reconciling('WaitingForCluster', `${flaw}, and ${lack}`);
  if (!pair) throw new ConditionError(waitWith('It has no certificate'));
  const flaw = ca ? undefined : certificateProblem(pair.cert, issuedFor === order, trusted);
  const secret = {
    apiVersion: SECRETS.apiVersion,
    kind: SECRETS.kind,
    metadata: { name: spec.secretName, namespace, annotations: { [ISSUED_FOR_ANNOTATION]: issuedFor } },
    data: {
      ...secretData({ 'tls.crt': pair.cert, 'tls.key': pair.key, 'ca.crt': bundle }),
      ...(spec.includeJKS && (await keystoresOf(pair, bundle, live))),
    },
  };
  return { secret, blockedBy: flaw ? waitWith(flaw) : undefined };
}
