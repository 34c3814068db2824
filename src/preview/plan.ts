// What applying some manifests would do. The API server says what it would store, by dry runs; then the engines'
// reconcilers, or a hub's planners, say what would follow, with a client that cannot write.
import type { Api } from '../contracts/api.ts';
import { CATEGORY } from '../schema/crd.ts';
import { describeFinding, isBlocking, type Finding } from '../schema/finding.ts';
import { apiGroupOf, groupKindOf, isSameKind } from '../schema/group-kind.ts';
import { sameJson } from '../schema/json.ts';
import type { ResourceDefinition } from '../schema/resource-definition.ts';
import { isRecord, keyOf, type KubeObject } from '../schema/object.ts';
import { HubPreview, isHub } from '../fleet/preview.ts';
import type { Access } from '../kube/access.ts';
import type { KubeClient } from '../kube/client.ts';
import { discoverCategories } from '../kube/discovery.ts';
import { ApiError, hasCode, messageOf } from '../kube/errors.ts';
import { NAMESPACES } from '../kube/resources.ts';
import { routeDirectly, routeThroughApiServer } from '../kube/service-route.ts';
import { nameIn } from '../manifests/metadata.ts';
import type { Previewer } from '../contracts/preview.ts';
import { DEFAULT_SETTINGS } from '../runtime/settings/settings.ts';
import type { ManagedObject } from '../runtime/status/status.ts';
import { findChangedSecrets } from './dependents.ts';
import { explainKeptFields, dryApply, type ApplyMode } from './dry-apply.ts';
import { contentOf, buildPlanItem, type ObjectPreview, type PlanItem } from './item.ts';
import { previewLocally, previewIfInactive } from './local-preview.ts';
import { withPolicyChange } from './network-policy.ts';
import { DryRunClient, READ_ONLY } from './dry-run-client.ts';
import { previewOffline } from './offline.ts';
import { UNWATCHED } from './simulator.ts';

/** One object of the files. */
export interface ManifestEntry {
  /** Absent if the object is not of Spillway's kinds. */
  kind?: ResourceDefinition;
  object: Record<string, unknown>;
  findings: Finding[];
  /** The object with its defaults, if it is valid. */
  admitted?: KubeObject;
}

interface PlanOptions extends ApplyMode {
  access: Access;
  client: KubeClient;
  apis: Api[];
  /** The namespace for manifests that name none. */
  namespace: string;
  isDirect: boolean;
}

interface Entry extends ObjectPreview {
  kind: ResourceDefinition;
  /** The files also create the object's namespace, so nothing in it can be read or dry-run yet. */
  isInNewNamespace?: boolean;
}

function normalizeManifest(
  { kind, object: { status, ...object } }: ManifestEntry,
  fallback: string,
): KubeObject {
  const metadata = (isRecord(object.metadata) ? object.metadata : {}) as Partial<KubeObject['metadata']>;
  const isClusterScoped = kind ? kind.resource.isClusterScoped : object.kind === 'Namespace';
  const namespace = isClusterScoped
    ? undefined
    : (typeof metadata.namespace === 'string' && metadata.namespace) || fallback;
  // Older versions have the same schema.
  const apiVersion = kind?.resource.apiVersion ?? object.apiVersion;
  return {
    ...object,
    apiVersion,
    metadata: { ...metadata, name: nameIn(metadata) ?? '', namespace },
  } as KubeObject;
}

/** The API of a kind, if it is one that is off until it is named. */
const optInApiOf = ({ resource }: ResourceDefinition, { apis }: PlanOptions): Api | undefined =>
  apis.find(({ group, activation }) => activation === 'opt-in' && group === apiGroupOf(resource));

function explain(error: unknown, kind: ResourceDefinition, options: PlanOptions): ObjectPreview['failure'] {
  // A failure to connect or to log in concerns every object, and so ends the command.
  if (!(error instanceof ApiError) || error.code === 401) throw error;
  if (error.code >= 500 || error.code === 429) return { action: 'Unknown', message: error.message };
  const isUnserved = error.code === 404 && !error.message.includes('"');
  const api = optInApiOf(kind, options);
  const remedy = `this cluster has no ${kind.resource.kind} kind; "spillway install-crds${api ? ` --apis ${api.name}` : ''}" installs it`;
  return { action: 'Refused', message: isUnserved ? remedy : error.message };
}

async function dryRun(
  file: ManifestEntry & { kind: ResourceDefinition },
  dryRunClient: DryRunClient,
  options: PlanOptions,
): Promise<Entry> {
  const { kind, findings, admitted } = file;
  const { client } = options;
  const manifest = normalizeManifest(file, options.namespace);
  if (!admitted) {
    const message = findings.filter(isBlocking).map(describeFinding).join('\n');
    return { kind, after: manifest, failure: { action: 'Refused', message } };
  }
  const { name, namespace } = manifest.metadata;
  let before: KubeObject | undefined;
  try {
    before = await client.get(kind.resource, { name, namespace });
    const after = await dryApply(client, kind.resource, { manifest, live: before }, options);
    return { kind, before, after, notes: [(before && explainKeptFields(before, options)) ?? []].flat() };
  } catch (error) {
    if (
      hasCode(error, 404) &&
      error.message.startsWith('namespaces ') &&
      dryRunClient.isOverlaid(NAMESPACES, { name: namespace })
    )
      return { kind, after: { ...admitted, metadata: manifest.metadata }, isInNewNamespace: true };
    return { kind, before, after: manifest, failure: explain(error, kind, options) };
  }
}

const isChanged = ({ before, after, failure }: Entry): boolean =>
  !failure && !(before && sameJson(contentOf(before), contentOf(after)));

/** An unchanged object that is stalled stays stalled, and the user should hear of that. */
function stallNotes({ before }: Entry): string[] {
  const stall = (before as ManagedObject | undefined)?.status?.conditions?.find(
    ({ type }) => type === 'Stalled',
  );
  return stall ? [`It is stalled now, with ${stall.reason}: ${stall.message}`] : [];
}

async function previewAll(
  entries: Entry[],
  dryRunClient: DryRunClient,
  previewers: Previewer[],
  options: PlanOptions,
): Promise<void> {
  const previewerFor = (object: KubeObject): Previewer | undefined =>
    previewers.find(({ definition }) => isSameKind(definition.resource, object));
  const changed = entries.filter(isChanged);
  const interpreters = options.apis.flatMap(({ kinds }) => kinds.map(({ interpreter }) => interpreter));
  const dependents = new Map<Entry, string[]>();
  for (const entry of entries.filter((each) => !each.failure && !changed.includes(each))) {
    const secrets = await findChangedSecrets(entry.after, interpreters, dryRunClient);
    if (secrets.length > 0) dependents.set(entry, secrets);
  }
  const hub = (await isHub(
    dryRunClient,
    [...changed, ...dependents.keys()].map(({ after }) => after),
  ))
    ? new HubPreview({
        client: dryRunClient,
        scope: UNWATCHED,
        planned: changed,
        interpreters,
        async previewCopy(change) {
          const previewer = previewerFor(change.after);
          return previewIfInactive(change.after) ?? (previewer && previewOffline(change, previewer));
        },
      })
    : undefined;
  const route = options.isDirect
    ? routeDirectly(DEFAULT_SETTINGS.clusterDomain, READ_ONLY)
    : routeThroughApiServer(dryRunClient);
  const context = { reader: dryRunClient, client: options.client, route };

  async function preview(entry: Entry): Promise<Partial<ObjectPreview>> {
    const { kind, after, isInNewNamespace } = entry;
    const previewer = previewerFor(after);
    if (
      optInApiOf(kind, options) &&
      !(await discoverCategories(options.client, kind.resource))?.includes(CATEGORY)
    )
      return {
        preview: {
          steps: [],
          notes: ["Its CRD here is another operator's, and that operator decides what follows"],
        },
      };
    if (hub) return { preview: await hub.preview(entry) };
    if (!previewer)
      return {
        preview: { steps: [], notes: ['No member has joined this cluster, so it has no effect yet'] },
      };
    if (!isInNewNamespace)
      return withPolicyChange(await previewLocally(entry, previewer, context), kind, entry);
    const children = kind
      .render(after)
      .map((child) => ({ action: 'create' as const, kind: child.kind, name: child.metadata.name }));
    return {
      preview: { steps: [] },
      children,
      notes: ['Its namespace is new, so the API server has not tried it'],
    };
  }

  const attempt = (entry: Entry): Promise<Partial<ObjectPreview>> =>
    preview(entry).catch((error: unknown) => ({
      failure: { action: 'Unknown', message: messageOf(error) },
    }));
  const record = (entry: Entry, seen: Partial<ObjectPreview>, ...notes: string[]): void =>
    void Object.assign(entry, seen, { notes: [...notes, ...(seen.notes ?? []), ...(entry.notes ?? [])] });

  for (const entry of changed) record(entry, await attempt(entry));
  // A hub only passes a Secret on, and cannot tell what a member makes of it.
  for (const [entry, secrets] of hub ? [] : dependents) {
    const seen = await attempt(entry);
    if (seen.preview?.steps.length || seen.preview?.blockedBy)
      record(entry, seen, ...secrets.map((name) => `It reads Secret ${name}, which changes`));
  }
}

export async function planAll(files: ManifestEntry[], options: PlanOptions): Promise<PlanItem[]> {
  const dryRunClient = new DryRunClient(options.access);
  const ours = new Map<string, ManifestEntry & { kind: ResourceDefinition }>();
  for (const file of files) {
    const { kind } = file;
    const manifest = normalizeManifest(file, options.namespace);
    if (kind) ours.set(`${groupKindOf(manifest)} ${keyOf(manifest.metadata)}`, { ...file, kind });
    else if (manifest.apiVersion === 'v1') dryRunClient.overlay(manifest);
  }
  // A policy may concern any engine's objects.
  const owners = [...ours.values()].map(
    ({ kind }) => options.apis.find(({ group }) => group === apiGroupOf(kind.resource))?.engine,
  );
  const apis = options.apis.filter(({ engine }) => owners.includes(engine) || owners.includes(undefined));
  const previewContext = { client: dryRunClient, isDirect: options.isDirect };
  const previewers = (await Promise.all(apis.map((api) => api.previewers(previewContext)))).flat();
  try {
    const entries: Entry[] = [];
    for (const file of ours.values()) entries.push(await dryRun(file, dryRunClient, options));
    for (const { after } of entries.filter(isChanged)) dryRunClient.overlay(after);
    await previewAll(entries, dryRunClient, previewers, options);
    return entries.map((entry) => {
      const notes = [...(entry.notes ?? []), ...(entry.preview || entry.failure ? [] : stallNotes(entry))];
      return buildPlanItem({ ...entry, notes });
    });
  } finally {
    for (const previewer of previewers) previewer.close?.();
    await dryRunClient.close();
  }
}
