// Issues and renews a cluster's CA and the certificates of its brokers and the operator, and reads the user's keystores.
import type { KubeClient } from '../../../kube/client.ts';
import { messageOf } from '../../../kube/errors.ts';
import { secretData, textIn, type Secret } from '../../../kube/objects.ts';
import { SECRETS } from '../../../kube/resources.ts';
import { ConditionError } from '../../../runtime/status/condition-error.ts';
import { stalled } from '../../../schema/conditions.ts';
import { formatPath, type Finding } from '../../../schema/finding.ts';
import { digest } from '../../../schema/json.ts';
import type { KafkaClusterModel } from '../model/cluster.ts';
import { headlessServiceOf, serviceHost } from '../model/hosts.ts';
import type { Keystore } from '../model/listeners.ts';
import { ANNOTATIONS } from '../model/names.ts';
import { revisionOf } from '../model/pod.ts';
import { readAuthority, unusableSecret, type Authority } from '../pki/authority.ts';
import { ISSUERS_KEY, issuersOfAll, withChain } from '../pki/chain.ts';
import { DAY_MS, isDue, isSignedBy, pairIn, principalOf, splitBundle, type KeyPair } from '../pki/pem.ts';
import { planRotation } from '../pki/rotation.ts';
import { childOf } from '../render/metadata.ts';
import type { NodeCredentials } from '../render/node-revision.ts';
import type { KafkaChildren } from './children.ts';
import { authorityWarnings, keystoreWarnings } from './expiry.ts';

const CA_LIFETIME_MS = 3650 * DAY_MS;
const LIFETIME_MS = 365 * DAY_MS;
/** A KafkaUser's subject has no organization, so none can be given the principal of a broker. */
// oxlint-disable-next-line spillway/no-api-group -- the project's domain, and no API's group
const ORGANIZATION = 'spillway.dev';

const issuing = (): Promise<typeof import('../pki/certificates.ts')> => import('../pki/certificates.ts');
const subjectOf = ({ owner: { metadata } }: KafkaClusterModel, role: string): { O: string; CN: string } => ({
  O: ORGANIZATION,
  CN: `${metadata.name}-${role}`,
});

/** Like the volumes, our CA outlives the resource: clients trust it. */
async function ensureAuthority(
  cluster: KafkaClusterModel,
  { pods }: KafkaChildren,
  client: KubeClient,
): Promise<Authority> {
  const { authority, fields } = cluster;
  const name = authority?.secret ?? '';
  const found = await readAuthority(cluster, client);
  if (!authority?.isManaged) {
    if (!found)
      throw unusableSecret(
        `${formatPath(fields.authority)}: there is no Secret ${name}; create it, or ${fields.remedies.createAuthority}`,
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
  const { issueCa } = await issuing();
  const ca = await issueCa({ subject: subjectOf(cluster, 'ca'), lifetimeMs: CA_LIFETIME_MS }, found);
  const secret = {
    ...childOf(cluster, SECRETS, { name }),
    data: secretData({ 'tls.crt': ca.cert, 'tls.key': ca.key }),
  };
  if (found)
    await client.patch(SECRETS, secret.metadata, { data: { ...secret.data, caCert: null, caKey: null } });
  else await client.create(SECRETS, secret);
  return { ...ca, cert: splitBundle(ca.cert).join(''), issuers: [] };
}

function serviceHosts(cluster: KafkaClusterModel): string[] {
  const { namespace } = cluster.owner.metadata;
  const bootstraps = [cluster.naming.brokersHeadlessService, cluster.naming.bootstrapService];
  return [
    ...[true, false].map((isBroker) => serviceHost(cluster, `*.${headlessServiceOf(cluster, isBroker)}`)),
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
  cluster: KafkaClusterModel,
  ca: Authority,
  children: KafkaChildren,
  advertised: string[],
): Promise<[Secret, Secret]> {
  const now = Date.now();
  const { serverSecret: serverName, operatorSecret: operatorName } = cluster.naming;
  const live = children.secrets.find(({ metadata }) => metadata.name === serverName);
  const loaded = live?.metadata.annotations?.[ANNOTATIONS.certificates];
  let server = pairIn(live);
  let operator = pairIn(children.secrets.find(({ metadata }) => metadata.name === operatorName));
  const hosts = [...new Set([...serviceHosts(cluster), ...advertised])];
  const podMetadata = [
    ...children.pods.map(({ metadata }) => metadata),
    ...[...children.revisions.values()].map(({ pod }) => pod),
  ];
  const current = {
    cert: server?.cert,
    trusted: splitBundle(textIn(live, 'ca.crt')),
    isLoaded: podMetadata.every(
      ({ annotations }) => (annotations?.[ANNOTATIONS.certificates] ?? loaded) === loaded,
    ),
    hasOperatorMoved: operator !== undefined && isSignedBy(operator.cert, ca.cert),
  };
  const { trusted, reissue, restart } = planRotation(ca.cert, hosts, current, now);
  const issueFor = async (role: string, names?: string[]): Promise<KeyPair> =>
    (await issuing()).issue(ca, { subject: subjectOf(cluster, role), lifetimeMs: LIFETIME_MS, hosts: names });
  if (reissue || !server) server = await issueFor('broker', hosts);
  if (
    !operator ||
    (isSignedBy(server.cert, ca.cert) && (!current.hasOperatorMoved || isDue(operator.cert, now)))
  )
    operator = await issueFor('operator');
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
  cluster: KafkaClusterModel,
  client: Pick<KubeClient, 'get'>,
): Promise<Omit<NodeCredentials, 'generation'> & { findings: Finding[] }> {
  const given = [...cluster.listeners.map(({ keystore }) => keystore), cluster.operatorKeystore].flatMap(
    (each) => each ?? [],
  );
  const privileged = [
    cluster.interBrokerListener?.keystore,
    cluster.controllerListener?.keystore,
    cluster.operatorKeystore ?? cluster.adminListener?.keystore,
  ].flatMap((each) => each ?? []);
  const keystores: NodeCredentials['keystores'] = {};
  const superUsers = new Set<string>();
  const principals = new Set<string>();
  const findings: Finding[] = [];
  for (const keystore of [...privileged, ...given]) {
    const name = keystore.secret;
    if (Object.hasOwn(keystores, name)) continue;
    const secret = await client.get<Secret>(SECRETS, { namespace: cluster.owner.metadata.namespace, name });
    if (!secret)
      throw unusableSecret(
        `There is no Secret ${name}; create it with keystore.jks, truststore.jks and password`,
      );
    const { readKeystores } = await import('../pki/keystores.ts');
    try {
      const { cert, ca, principal } = readKeystores(secret);
      const isThis = (each: Keystore): boolean => each.secret === name;
      // The warning names the first field that has this Secret.
      findings.push(...keystoreWarnings(given.find(isThis) ?? keystore, { cert, ca }));
      if (privileged.some(isThis)) {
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
  cluster: KafkaClusterModel,
  children: KafkaChildren,
  advertised: string[],
  client: KubeClient,
): Promise<{ credentials: NodeCredentials; secrets: Secret[]; findings: Finding[] }> {
  const { findings, ...given } = await readUsersKeystores(cluster, client);
  if (!cluster.authority) return { credentials: given, secrets: [], findings };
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
    findings: [...findings, ...authorityWarnings(cluster, ca)],
  };
}
