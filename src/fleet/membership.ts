// `spillway join` and `unjoin`. Every step can be repeated, so a command that was cut short is simply run again.
import { describeFinding, isBlocking } from '../schema/finding.ts';
import { digest } from '../schema/json.ts';
import type { KubeObject, Resource } from '../schema/object.ts';
import type { Access } from '../kube/access.ts';
import { pause } from '../kube/backoff.ts';
import type { KubeClient } from '../kube/client.ts';
import { findResource } from '../kube/discovery.ts';
import { messageOf } from '../kube/errors.ts';
import { SECRETS, SERVICE_ACCOUNTS } from '../kube/resources.ts';
import { encode, requestToken, withToken, type TokenSecret } from './member/credentials.ts';
import { isReportedReady, stallOf, type Cluster } from './model/cluster.ts';
import { clusterKind } from './model/kinds.ts';
import { ANNOTATIONS, CLUSTER_NAMESPACE } from './model/names.ts';
import { clusterIdOf, ensureNamespace } from './writes.ts';

export interface ClusterConnection {
  access: Access;
  client: KubeClient;
}

const CLUSTERS = clusterKind.resource;
/** How long a stall must last before `unjoin` gives up. The hub may be about to end it. */
const STALL_PATIENCE_MS = 10_000;
const RBAC = 'rbac.authorization.k8s.io';
const ROLES: Resource = { apiVersion: `${RBAC}/v1`, kind: 'ClusterRole', plural: 'clusterroles' };
const ROLE_BINDINGS: Resource = {
  apiVersion: `${RBAC}/v1`,
  kind: 'ClusterRoleBinding',
  plural: 'clusterrolebindings',
};

const objectOf = <T extends object>(
  { apiVersion, kind }: Resource,
  metadata: KubeObject['metadata'],
  fields: T,
): KubeObject & T => ({
  apiVersion,
  kind,
  metadata,
  ...fields,
});

function idOf(role: string, { access, client }: ClusterConnection): Promise<string> {
  return clusterIdOf(client).catch((cause: unknown) => {
    throw new Error(
      `cannot use the ${role} at ${new URL(access.server).origin}: ${messageOf(cause)}; check its kubeconfig`,
      { cause },
    );
  });
}

/** The service account's name differs between hubs, so that one hub's unjoin cuts off no other. */
const accountName = (name: string, hubId: string): string => `spillway-${name}-${digest(hubId, 8)}`;

async function grantAccess(member: KubeClient, name: string): Promise<void> {
  const namespace = CLUSTER_NAMESPACE;
  await ensureNamespace(member, namespace);
  await member.apply(SERVICE_ACCOUNTS, objectOf(SERVICE_ACCOUNTS, { namespace, name }, {}));
  // The role is made only once, so that an administrator who has narrowed it keeps that.
  if (!(await member.get(ROLES, { name })))
    await member.create(
      ROLES,
      objectOf(ROLES, { name }, { rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }] }),
    );
  const roleRef = { apiGroup: RBAC, kind: ROLES.kind, name };
  await member.apply(
    ROLE_BINDINGS,
    objectOf(
      ROLE_BINDINGS,
      { name },
      { roleRef, subjects: [{ kind: SERVICE_ACCOUNTS.kind, namespace, name }] },
    ),
  );
}

async function refuseClash(hub: KubeClient, name: string, id: string): Promise<void> {
  if (!(await findResource(hub, CLUSTERS.apiVersion, CLUSTERS.kind)))
    throw new Error('the hub has no Cluster kind; run "spillway install-crds" against it');
  for (const { metadata, spec } of (await hub.list<Cluster>(CLUSTERS, undefined, {})).items) {
    if (metadata.name !== name && spec.id === id)
      throw new Error(`this cluster is already the member ${metadata.name}; unjoin that first`);
    if (metadata.name !== name) continue;
    if (metadata.deletionTimestamp)
      throw new Error(`Cluster ${name} is still leaving; finish with "spillway unjoin ${name}"`);
    if (spec.id && spec.id !== id)
      throw new Error(`Cluster ${name} is another cluster; choose another name, or unjoin that first`);
  }
}

export async function join(
  name: string,
  hub: ClusterConnection,
  member: ClusterConnection,
  { apiEndpoint, tokenSeconds }: { apiEndpoint?: string; tokenSeconds: number },
): Promise<void> {
  const [hubId, id] = [await idOf('hub', hub), await idOf('member', member)];
  if (id === hubId) throw new Error('a hub cannot be its own member: each copy would be its own template');
  const { tls } = await member.access.credentials();
  const secretRef = { namespace: CLUSTER_NAMESPACE, name };
  const spec: Cluster['spec'] = {
    id,
    syncMode: 'Push',
    apiEndpoint: apiEndpoint ?? member.access.server,
    secretRef,
    insecureSkipTLSVerification: tls.rejectUnauthorized ? undefined : true,
    tlsServerName: tls.servername,
  };
  const cluster = objectOf(CLUSTERS, { name }, { spec });
  const specError = clusterKind.check(cluster).find(isBlocking);
  if (specError) throw new Error(`Cluster ${name}: ${describeFinding(specError)}`);
  await refuseClash(hub.client, name, id);

  const account = { namespace: CLUSTER_NAMESPACE, name: accountName(name, hubId) };
  await grantAccess(member.client, account.name);
  const token = await requestToken(member.client, account, tokenSeconds);
  await ensureNamespace(hub.client, CLUSTER_NAMESPACE);
  const secret: TokenSecret = objectOf(SECRETS, secretRef, { data: { caBundle: tls.ca && encode(tls.ca) } });
  await hub.client.apply(SECRETS, withToken(secret, token));
  await hub.client.apply(CLUSTERS, cluster);
}

async function deleteIfThere(
  client: KubeClient,
  resource: Resource,
  target: { namespace?: string; name: string },
): Promise<void> {
  const found = await client.get(resource, target);
  if (found) await client.delete(resource, found.metadata);
}

async function awaitDeparture(hub: KubeClient, name: string, waitSeconds: number): Promise<void> {
  const deadline = performance.now() + waitSeconds * 1000;
  for (let movingAt = performance.now(); ; await pause(200, undefined)) {
    const cluster = await hub.get<Cluster>(CLUSTERS, { name });
    if (!cluster) return;
    const stall = stallOf(cluster);
    const now = performance.now();
    if (stall?.reason !== 'WouldRunTwice') movingAt = now;
    else if (now > Math.min(deadline, movingAt + STALL_PATIENCE_MS))
      throw new Error(`Cluster ${name} cannot leave yet: ${stall.message}`);
    if (now > deadline)
      throw new Error(
        `Cluster ${name} is still there after ${waitSeconds} s; see that the hub's operator runs, and repeat this command`,
      );
  }
}

export async function unjoin(
  name: string,
  hub: ClusterConnection,
  member: ClusterConnection | undefined,
  { force, waitSeconds }: { force?: boolean; waitSeconds: number },
): Promise<void> {
  const hubId = await idOf('hub', hub);
  const memberId = member && (await idOf('member', member));
  const cluster = await hub.client.get<Cluster>(CLUSTERS, { name });
  if (cluster) {
    if (memberId && cluster.spec.id && memberId !== cluster.spec.id)
      throw new Error(`--member-kubeconfig names another cluster than ${name}; correct it`);
    if (!force && !cluster.metadata.deletionTimestamp && cluster.status && !isReportedReady(cluster))
      throw new Error(
        `${name} is not ready, so its work cannot be stopped, and would start elsewhere too; once you know that it has stopped, add --force`,
      );
    if (force)
      await hub.client.patch(
        CLUSTERS,
        { name },
        { metadata: { annotations: { [ANNOTATIONS.forcedUnjoin]: 'true' } } },
      );
    await hub.client.delete(CLUSTERS, cluster.metadata);
  }
  await awaitDeparture(hub.client, name, waitSeconds);
  await deleteIfThere(hub.client, SECRETS, { namespace: CLUSTER_NAMESPACE, name });
  if (!member) return;
  const account = accountName(name, hubId);
  await deleteIfThere(member.client, ROLE_BINDINGS, { name: account });
  await deleteIfThere(member.client, ROLES, { name: account });
  await deleteIfThere(member.client, SERVICE_ACCOUNTS, { namespace: CLUSTER_NAMESPACE, name: account });
}
