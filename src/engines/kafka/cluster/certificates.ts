import { stalled } from '../../../schema/conditions.ts';
import type { Finding } from '../../../schema/finding.ts';
import { digest } from '../../../schema/json.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { messageOf } from '../../../kube/errors.ts';
import { SECRETS } from '../../../kube/resources.ts';
import { ConditionError } from '../../../runtime/status/condition-error.ts';
import type { KafkaCluster } from '../model/cluster.ts';
import { secretData, textIn, type Secret } from '../model/node-revision.ts';
import {
  adminListener,
  allListeners,
  controllerListener,
  interBrokerListener,
  usesTls,
} from '../model/listeners.ts';
import {
  allBrokerName,
  ANNOTATIONS,
  headlessName,
  operatorSecretName,
  serverSecretName,
  serviceHost,
} from '../model/names.ts';
import { revisionOf } from '../model/pod.ts';
import { authoritySecretName, readAuthority, unusableSecret, type Authority } from '../pki/authority.ts';
import { ISSUERS_KEY, issuersOfAll, withChain } from '../pki/chain.ts';
import { DAY_MS, isDue, isSignedBy, pairIn, principalOf, splitBundle, type KeyPair } from '../pki/pem.ts';
import { planRotation } from '../pki/rotation.ts';
import type { NodeCredentials } from '../render/node-revision.ts';
import { childOf } from '../render/metadata.ts';
import { authorityWarnings, keystoreWarnings } from './expiry.ts';
import type { KafkaChildren } from './children.ts';

const CA_LIFETIME_MS = 3650 * DAY_MS;
const LIFETIME_MS = 365 * DAY_MS;
/** A KafkaUser's subject has no organization, so none can be given the principal of a broker. */
const ORGANIZATION = 'spillway.dev';

const issuing = (): Promise<typeof import('../pki/certificates.ts')> => import('../pki/certificates.ts');
const subjectOf = ({ metadata }: KafkaCluster, role: string): { O: string; CN: string } => ({
  O: ORGANIZATION,
  CN: `${metadata.name}-${role}`,
});

/** Like the volumes, our CA outlives the resource: clients trust it. */
async function ensureAuthority(
  cluster: KafkaCluster,
  { pods }: KafkaChildren,
  client: KubeClient,
): Promise<Authority> {
  const name = authoritySecretName(cluster);
  const found = await readAuthority(cluster, client);
  if (!cluster.spec.listenersConfig.sslSecrets?.create) {
    if (!found)
      throw unusableSecret(
        `spec.listenersConfig.sslSecrets: there is no Secret ${name}; create it, or set create: true`,
      );
    return found;
  }
  if (found && !isDue(found.cert, Date.now())) return found;
  if (!found && pods.some((pod) => !revisionOf(pod)))
    throw new ConditionError(
      stalled(
        'NotAdopted',
        `The running brokers trust another operator's CA; copy its Secret into this namespace as ${name}`,
      ),
    );
  const ca = await (
    await issuing()
  ).issueCa({ subject: subjectOf(cluster, 'ca'), lifetimeMs: CA_LIFETIME_MS }, found);
  const secret = {
    ...childOf(cluster, SECRETS, { name }),
    data: secretData({ 'tls.crt': ca.cert, 'tls.key': ca.key }),
  };
  if (found)
    await client.patch(SECRETS, secret.metadata, { data: { ...secret.data, caCert: null, caKey: null } });
  else await client.create(SECRETS, secret);
  return { ...ca, cert: splitBundle(ca.cert).join(''), issuers: [] };
}

function serviceHosts(cluster: KafkaCluster): string[] {
  const { namespace } = cluster.metadata;
  const bootstraps = [headlessName(cluster), allBrokerName(cluster)];
  return [
    ...[true, false].map((isBroker) => serviceHost(cluster, `*.${headlessName(cluster, isBroker)}`)),
    ...bootstraps.flatMap((name) => [
      name,
      `${name}.${namespace}`,
      `${name}.${namespace}.svc`,
      serviceHost(cluster, name),
    ]),
  ];
}

/** The Secrets of the brokers and of the operator, as they should be now. */
async function ownCertificates(
  cluster: KafkaCluster,
  ca: Authority,
  children: KafkaChildren,
  advertised: string[],
): Promise<[Secret, Secret]> {
  const now = Date.now();
  const [serverName, operatorName] = [serverSecretName(cluster), operatorSecretName(cluster)];
  const live = children.secrets.find(({ metadata }) => metadata.name === serverName);
  const loaded = live?.metadata.annotations?.[ANNOTATIONS.certificates];
  let server = pairIn(live);
  let operator = pairIn(children.secrets.find(({ metadata }) => metadata.name === operatorName));
  const hosts = [...new Set([...serviceHosts(cluster), ...advertised])];
  const marks = [
    ...children.pods.map(({ metadata }) => metadata),
    ...[...children.revisions.values()].map(({ pod }) => pod),
  ];
  const current = {
    cert: server?.cert,
    trusted: splitBundle(textIn(live, 'ca.crt')),
    isLoaded: marks.every(
      ({ annotations }) => (annotations?.[ANNOTATIONS.certificates] ?? loaded) === loaded,
    ),
    hasOperatorMoved: operator !== undefined && isSignedBy(operator.cert, ca.cert),
  };
  const { trusted, reissue, restart } = planRotation(ca.cert, hosts, current, now);
  const order = async (role: string, names?: string[]): Promise<KeyPair> =>
    (await issuing()).issue(ca, { subject: subjectOf(cluster, role), lifetimeMs: LIFETIME_MS, hosts: names });
  if (reissue || !server) server = await order('broker', hosts);
  if (
    !operator ||
    (isSignedBy(server.cert, ca.cert) && (!current.hasOperatorMoved || isDue(operator.cert, now)))
  )
    operator = await order('operator');
  const shown = withChain(server.cert, ca);
  const chainIn = (cert = ''): string => splitBundle(cert).slice(1).join('');
  const mustLoad = restart || !loaded || chainIn(shown) !== chainIn(current.cert);
  const generation = mustLoad ? digest([shown, trusted], 12) : loaded;
  const issuers = issuersOfAll(trusted, ca, textIn(live, ISSUERS_KEY));
  const secretOf = (name: string, { cert, key }: KeyPair, more = {}): Secret => ({
    ...childOf(cluster, SECRETS, { name, annotations: { [ANNOTATIONS.certificates]: generation } }),
    data: secretData({ 'tls.crt': cert, 'tls.key': key, 'ca.crt': trusted.join(''), ...more }),
  });
  return [
    secretOf(serverName, { ...server, cert: shown }, issuers ? { [ISSUERS_KEY]: issuers } : {}),
    secretOf(operatorName, operator),
  ];
}

export async function readUsersKeystores(
  { metadata, spec }: KafkaCluster,
  client: Pick<KubeClient, 'get'>,
): Promise<Omit<NodeCredentials, 'generation'> & { findings: Finding[] }> {
  const namesOf = (listeners: ReturnType<typeof adminListener>[]): string[] =>
    listeners.flatMap(
      (listener) => (listener && usesTls(listener) && listener.serverSSLCertSecret?.name) || [],
    );
  const operator = spec.clientSSLCertSecret?.name
    ? [spec.clientSSLCertSecret.name]
    : namesOf([adminListener(spec)]);
  const privileged = [...namesOf([interBrokerListener(spec), controllerListener(spec)]), ...operator];
  const keystores: NodeCredentials['keystores'] = {};
  const superUsers = new Set<string>();
  const principals = new Set<string>();
  const findings: Finding[] = [];
  for (const name of new Set([...privileged, ...namesOf(allListeners(spec))])) {
    const secret = await client.get<Secret>(SECRETS, { namespace: metadata.namespace, name });
    if (!secret)
      throw unusableSecret(
        `There is no Secret ${name}; create it with keystore.jks, truststore.jks and password`,
      );
    const { readKeystores } = await import('../pki/keystores.ts');
    try {
      const { cert, ca, principal } = readKeystores(secret);
      findings.push(...keystoreWarnings(spec, name, { cert, ca }));
      if (privileged.includes(name)) {
        superUsers.add(principalOf(cert));
        principals.add(principal);
      }
    } catch (error) {
      throw unusableSecret(messageOf(error));
    }
    keystores[name] = digest(secret.data, 12);
  }
  return { keystores, superUsers: [...superUsers], principals: [...principals], findings };
}

/** Issues what is due. `advertised` are the hosts under which clients reach brokers. */
export async function prepareCredentials(
  cluster: KafkaCluster,
  children: KafkaChildren,
  advertised: string[],
  client: KubeClient,
): Promise<{ credentials: NodeCredentials; secrets: Secret[]; findings: Finding[] }> {
  const { findings, ...given } = await readUsersKeystores(cluster, client);
  if (!cluster.spec.listenersConfig.sslSecrets) return { credentials: given, secrets: [], findings };
  const ca = await ensureAuthority(cluster, children, client);
  const secrets = await ownCertificates(cluster, ca, children, advertised);
  const superUsers = [
    ...given.superUsers,
    ...secrets.map((secret) => principalOf(textIn(secret, 'tls.crt'))),
  ];
  const generation = secrets[0].metadata.annotations?.[ANNOTATIONS.certificates];
  return {
    credentials: { ...given, superUsers, generation },
    secrets,
    findings: [...findings, ...authorityWarnings(cluster.spec, ca)],
  };
}
