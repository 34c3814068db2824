// Reads all that a migration's plan depends on. Nothing here changes the cluster.
import type { HandBack, MigrationContext, ObjectEdit } from '../contracts/former-operator.ts';
import type { KubeClient } from '../kube/client.ts';
import type { InstalledCrd } from '../kube/crds.ts';
import { listServed } from '../kube/discovery.ts';
import { hasCode } from '../kube/errors.ts';
import type { Service } from '../kube/objects.ts';
import type { Pod } from '../kube/pods.ts';
import { forbiddenAmong, isAllowedFor } from '../kube/rbac.ts';
import { CONFIG_MAPS, CRDS, DEPLOYMENTS, NETWORK_POLICIES, PODS, SERVICES } from '../kube/resources.ts';
import { wholeSchema } from '../manifests/admit.ts';
import { isOwnedBy } from '../runtime/children/ownership.ts';
import { withDefaults } from '../schema/defaults.ts';
import { isReported } from '../schema/foreign.ts';
import { apiGroupOf } from '../schema/group-kind.ts';
import { PRIVATE_PORTS_LABEL } from '../schema/network-policy.ts';
import { keyOf, type KubeObject, type Resource } from '../schema/object.ts';
import type { ResourceDefinition } from '../schema/resource-definition.ts';
import { checkStructure } from '../schema/structure.ts';
import { savedCopyOf } from './backup.ts';
import { operatorImageOf, isLivePodOf, wasStopped } from './deployments.ts';
import { WEBHOOK_CONFIGURATIONS } from './model.ts';
import type { CustomResource, Deployment, KindObservation, Migration, Observation } from './model.ts';
import type { OperatorObservation, WebhookConfiguration } from './model.ts';
import { pendingIn } from './resources.ts';
import { namesGroup } from './webhooks.ts';

export interface Clients {
  /** For the API server that has the resources. */
  client: KubeClient;
  /** For the one that has the operator's pods, which is usually the same. */
  host: KubeClient;
}

/** Those that the chart makes. */
const SPILLWAY_PODS = 'app.kubernetes.io/name=spillway';

/** Every object of a kind, with the `apiVersion` and `kind` that lists leave out. A kind that is not served has none. */
async function listAll<T extends KubeObject>(
  client: KubeClient,
  resource: Resource,
  { namespace, labelSelector }: { namespace?: string; labelSelector?: string } = {},
): Promise<T[]> {
  const { apiVersion, kind } = resource;
  const all: T[] = [];
  let token: string | undefined;
  try {
    do {
      const page = await client.list<T>(resource, namespace, { labelSelector, limit: 200, continue: token });
      all.push(...page.items.map((item) => ({ ...item, apiVersion, kind })));
      token = page.metadata.continue;
    } while (token);
  } catch (error) {
    if (!hasCode(error, 404)) throw error;
  }
  return all;
}

export async function listLivePods(host: KubeClient, deployment: Deployment): Promise<Pod[]> {
  const labelSelector = Object.entries(deployment.spec.selector.matchLabels ?? {})
    .map((pair) => pair.join('='))
    .join();
  const pods = await listAll<Pod>(host, PODS, { namespace: deployment.metadata.namespace, labelSelector });
  return pods.filter((pod) => isLivePodOf(pod, deployment));
}

const getCrd = (client: KubeClient, { resource }: ResourceDefinition): Promise<InstalledCrd | undefined> =>
  client.get(CRDS, { name: `${resource.plural}.${apiGroupOf(resource)}` });

async function observeKind(client: KubeClient, definition: ResourceDefinition): Promise<KindObservation> {
  const crd = await getCrd(client, definition);
  const stored = crd?.spec.versions.find(({ storage }) => storage);
  const apiVersion = stored ? `${crd?.spec.group}/${stored.name}` : definition.resource.apiVersion;
  const resource = { ...definition.resource, apiVersion };
  if (stored && !stored.served)
    throw new Error(`${crd?.metadata.name} does not serve the version that it stores`);
  return { definition, crd, resource, objects: await listAll(client, resource) };
}

/** Other projects' images have the same names, but their accounts may not write these kinds. */
async function mayWrite(
  client: KubeClient,
  { metadata, spec }: Deployment,
  kinds: KindObservation[],
): Promise<boolean> {
  const account = {
    namespace: metadata.namespace,
    name: spec.template.spec?.serviceAccountName ?? 'default',
  };
  for (const { resource, objects } of kinds) {
    const action = { verb: 'update', group: apiGroupOf(resource), resource: resource.plural };
    for (const namespace of new Set([metadata.namespace, ...objects.map((each) => each.metadata.namespace)]))
      if (await isAllowedFor(client, account, { ...action, namespace })) return true;
  }
  return false;
}

async function readMounts(
  host: KubeClient,
  { metadata: { namespace }, spec }: Deployment,
): Promise<{ configMaps: KubeObject[]; files: Record<string, string> }> {
  const configMaps: KubeObject[] = [];
  const files: Record<string, string> = {};
  for (const { configMap: volume } of spec.template.spec?.volumes ?? []) {
    type ConfigMap = KubeObject & { data?: Record<string, string> };
    const found = volume?.name && (await host.get<ConfigMap>(CONFIG_MAPS, { namespace, name: volume.name }));
    if (!found) continue;
    configMaps.push(found);
    for (const [key, text] of Object.entries(found.data ?? {})) {
      const path = volume.items ? volume.items.find((item) => item.key === key)?.path : key;
      if (path) files[path] = text;
    }
  }
  return { configMaps, files };
}

async function observeOperator(
  { client, host }: Clients,
  migration: Migration,
  kinds: KindObservation[],
): Promise<OperatorObservation> {
  const all = await listAll<Deployment>(host, DEPLOYMENTS);
  const deployments = all.filter(
    (each) => wasStopped(each, migration) || migration.named.deployments.includes(keyOf(each.metadata)),
  );
  const candidates = all.filter((each) => !deployments.includes(each) && operatorImageOf(each, migration));
  const likely: Deployment[] = [];
  for (const each of candidates)
    if (migration.operator.toManifest || (await mayWrite(client, each, kinds))) likely.push(each);
  // An operator's shards share an image, and a control plane's parts a namespace. Otherwise one may be a stranger.
  const identityOf = (each: Deployment): string | undefined =>
    migration.operator.toManifest ? each.metadata.namespace : operatorImageOf(each, migration);
  if (new Set([...deployments, ...likely].map(identityOf)).size === 1) deployments.push(...likely);
  const lookalikes = candidates.filter((each) => !deployments.includes(each));
  deployments.sort((a, b) => all.indexOf(a) - all.indexOf(b));
  const mounts = await Promise.all(deployments.map((each) => readMounts(host, each)));
  return {
    deployments,
    lookalikes,
    pods: (await Promise.all(deployments.map((each) => listLivePods(host, each)))).flat(),
    configMaps: mounts.flatMap(({ configMaps }) => configMaps),
    files: mounts.map(({ files }) => files),
  };
}

async function observeWebhooks(
  client: KubeClient,
  groups: string[],
  names: string[],
): Promise<Pick<Observation, 'webhooks' | 'services'>> {
  const lists = await Promise.all(
    WEBHOOK_CONFIGURATIONS.map((each) => listAll<WebhookConfiguration>(client, each)),
  );
  const webhooks = lists
    .flat()
    .filter(
      (each) => names.includes(each.metadata.name) || each.webhooks?.some((hook) => namesGroup(hook, groups)),
    );
  const called = webhooks
    .flatMap((each) => each.webhooks ?? [])
    .flatMap(({ clientConfig }) => clientConfig.service ?? []);
  const services = await Promise.all(called.map((target) => client.get<Service>(SERVICES, target)));
  return { webhooks, services: services.filter((each) => each !== undefined) };
}

async function findUnservedKinds(
  client: KubeClient,
  groups: string[],
  known: ResourceDefinition[],
): Promise<string[]> {
  const found = new Set<string>();
  for (const { groupVersion: apiVersion, resources } of (await listServed(client)).versions) {
    if (!groups.includes(apiGroupOf({ apiVersion }))) continue;
    for (const { name: plural, kind } of resources) {
      if (known.some(({ resource }) => resource.kind === kind)) continue;
      const { items } = await client.list({ apiVersion, kind, plural }, undefined, { limit: 1 });
      if (items.length > 0) found.add(kind);
    }
  }
  return [...found];
}

async function findForbidden(client: KubeClient, { kinds, isUndo }: Migration): Promise<string[]> {
  const actions = [
    { verb: 'update', of: CRDS },
    ...WEBHOOK_CONFIGURATIONS.map((of) => ({ verb: isUndo ? 'create' : 'delete', of })),
    ...kinds.map(({ resource }) => ({ verb: 'patch', of: resource })),
  ].map(({ verb, of }) => ({ verb, group: apiGroupOf(of), resource: of.plural }));
  return (await forbiddenAmong(client, undefined, actions)).map(
    ({ verb, resource }) => `${verb} ${resource}`,
  );
}

/** Spillway's NetworkPolicies would keep the other operator from the workload's ports. */
async function findPolicies(owner: KubeObject, read: MigrationContext['read']): Promise<ObjectEdit[]> {
  const { items } = await read.list(NETWORK_POLICIES, owner.metadata.namespace, {
    labelSelector: PRIVATE_PORTS_LABEL,
  });
  return items.filter((live) => isOwnedBy(live, owner)).map((live) => ({ resource: NETWORK_POLICIES, live }));
}

async function askApi(
  { operator, isUndo }: Migration,
  { definition }: KindObservation,
  object: CustomResource,
  context: MigrationContext & { saved?: KubeObject },
): Promise<HandBack> {
  const resource = withDefaults(wholeSchema(definition), object);
  if (isUndo) {
    const handBack = isReported(object) ? await operator.handBack(resource, context) : { remarks: [] };
    return { ...handBack, edits: [...(handBack.edits ?? []), ...(await findPolicies(object, context.read))] };
  }
  // A spec that does not fit the schema is refused anyway, and the hook could not read it.
  const fits =
    object.spec && checkStructure(definition.schema.properties?.spec ?? {}, object.spec).length === 0;
  return { remarks: (fits && (await operator.inspect?.(resource, context))) || [] };
}

export async function observe(
  clients: Clients,
  migration: Migration,
  saved: KubeObject[],
): Promise<Observation> {
  const { client } = clients;
  const groups = migration.kinds.map(({ resource }) => apiGroupOf(resource));
  const kinds = await Promise.all(migration.kinds.map((each) => observeKind(client, each)));
  const operator = await observeOperator(clients, migration, kinds);
  const operatorFiles = operator.files[0] ?? {};
  const settings = migration.operator.carrySettings?.(operatorFiles, ...operator.files.slice(1));
  const verdicts: Observation['verdicts'] = new Map();
  for (const kind of kinds)
    for (const object of pendingIn(kind, migration)) {
      const context = {
        read: client,
        operatorFiles,
        saved: savedCopyOf(object, saved),
      };
      verdicts.set(object.metadata.uid, await askApi(migration, kind, object, context));
    }
  const companionCrds = await Promise.all(migration.companions.map((each) => getCrd(client, each)));
  const savedWebhooks = saved.filter(({ kind }) => WEBHOOK_CONFIGURATIONS.some((each) => each.kind === kind));
  const webhookNames = migration.isUndo
    ? savedWebhooks.map(({ metadata }) => metadata.name)
    : migration.named.webhooks;
  return {
    operator,
    settings,
    kinds,
    ...(await observeWebhooks(client, groups, webhookNames)),
    missingCompanions: migration.companions.filter((_, index) => !companionCrds[index]),
    unservedKinds: migration.isUndo ? [] : await findUnservedKinds(client, groups, migration.kinds),
    forbidden: migration.operator.toManifest ? [] : await findForbidden(client, migration),
    spillwayPods: migration.isUndo ? await listAll(client, PODS, { labelSelector: SPILLWAY_PODS }) : [],
    verdicts,
    saved,
  };
}
