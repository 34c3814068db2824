// What applying some manifests would do. The API server says what it would store, by dry runs; then the engines'
// planners, or a hub's, say what would follow, with a client that cannot write.
import { describeFinding, isBlocking, type Finding } from '../schema/finding.ts';
import { sameJson } from '../schema/json.ts';
import type { ResourceDefinition } from '../schema/resource-definition.ts';
import { isRecord, keyOf, type KubeObject } from '../schema/object.ts';
import { HubForecast, isHub } from '../fleet/forecast.ts';
import type { Access } from '../kube/access.ts';
import type { KubeClient } from '../kube/client.ts';
import { ApiError, hasCode, messageOf } from '../kube/errors.ts';
import { routeDirectly, routeThroughApiServer } from '../kube/service-route.ts';
import { nameIn } from '../manifests/metadata.ts';
import type { Engine } from '../runtime/controller/runnable.ts';
import type { Forecaster } from '../runtime/forecast.ts';
import { DEFAULT_SETTINGS } from '../runtime/settings/settings.ts';
import type { ManagedObject } from '../runtime/status/status.ts';
import { changedSecretsOf } from './dependents.ts';
import { caveatOn, dryApply, type ApplyMode } from './dry-apply.ts';
import { contentOf, itemOf, type Outlook, type PlanItem } from './item.ts';
import { forecastLocally, idlenessOf } from './local-forecast.ts';
import { withPolicyChange } from './network-policy.ts';
import { Onlooker, READ_ONLY } from './onlooker.ts';
import { Survey, UNWATCHED } from './sketch.ts';

/** One object of the files. */
export interface Written {
  /** Absent if it is not of Spillway's kinds. */
  kind?: ResourceDefinition;
  object: Record<string, unknown>;
  findings: Finding[];
  /** With its defaults, if it is sound. */
  admitted?: KubeObject;
}

interface PlanOptions extends ApplyMode {
  access: Access;
  client: KubeClient;
  engines: Engine[];
  /** For manifests that name none. */
  namespace: string;
  isDirect: boolean;
}

interface Entry extends Outlook {
  kind: ResourceDefinition;
  /** Its namespace is among the files, so nothing of it can be looked at or tried yet. */
  isUnhoused?: boolean;
}

function manifestOf({ kind, object: { status, ...object } }: Written, fallback: string): KubeObject {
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

function explain(error: unknown, { resource }: ResourceDefinition): Outlook['failure'] {
  // Whatever else is wrong is wrong for every object.
  if (!(error instanceof ApiError) || error.code === 401) throw error;
  if (error.code >= 500 || error.code === 429) return { action: 'Unknown', message: error.message };
  const isUnserved = error.code === 404 && !error.message.includes('"');
  const remedy = `this cluster has no ${resource.kind} kind; "spillway install-crds" installs it`;
  return { action: 'Refused', message: isUnserved ? remedy : error.message };
}

async function dryRun(
  written: Written & { kind: ResourceDefinition },
  onlooker: Onlooker,
  options: PlanOptions,
): Promise<Entry> {
  const { kind, findings, admitted } = written;
  const { client } = options;
  const manifest = manifestOf(written, options.namespace);
  if (!admitted) {
    const message = findings.filter(isBlocking).map(describeFinding).join('\n');
    return { kind, after: manifest, failure: { action: 'Refused', message } };
  }
  const { name, namespace } = manifest.metadata;
  let before: KubeObject | undefined;
  try {
    before = await client.get(kind.resource, { name, namespace });
    const after = await dryApply(client, kind.resource, { manifest, live: before }, options);
    return { kind, before, after, notes: [(before && caveatOn(before, options)) ?? []].flat() };
  } catch (error) {
    if (
      hasCode(error, 404) &&
      error.message.startsWith('namespaces ') &&
      onlooker.isSupposed('Namespace', { name: namespace })
    )
      return { kind, after: { ...admitted, metadata: manifest.metadata }, isUnhoused: true };
    return { kind, before, after: manifest, failure: explain(error, kind) };
  }
}

const isChanged = ({ before, after, failure }: Entry): boolean =>
  !failure && !(before && sameJson(contentOf(before), contentOf(after)));

/** An apply that changes nothing mends nothing. */
function remindersOn({ before }: Entry): string[] {
  const stall = (before as ManagedObject | undefined)?.status?.conditions?.find(
    ({ type }) => type === 'Stalled',
  );
  return stall ? [`It is stalled now, with ${stall.reason}: ${stall.message}`] : [];
}

async function forecastAll(
  entries: Entry[],
  onlooker: Onlooker,
  forecasters: Forecaster[],
  options: PlanOptions,
): Promise<void> {
  const forecasterOf = (kind: string): Forecaster | undefined =>
    forecasters.find(({ resource }) => resource.kind === kind);
  const changed = entries.filter(isChanged);
  const interpreters = options.engines.flatMap((engine) => engine.interpreters);
  const dependents = new Map<Entry, string[]>();
  for (const entry of entries.filter((each) => !each.failure && !changed.includes(each))) {
    const secrets = await changedSecretsOf(entry.after, interpreters, onlooker);
    if (secrets.length > 0) dependents.set(entry, secrets);
  }
  const hub = (await isHub(
    onlooker,
    [...changed, ...dependents.keys()].map(({ after }) => after),
  ))
    ? new HubForecast({
        client: onlooker,
        scope: UNWATCHED,
        planned: changed,
        interpreters,
        estimate: (change) => idlenessOf(change.after) ?? forecasterOf(change.after.kind)?.estimate(change),
      })
    : undefined;
  const callService = options.isDirect
    ? routeDirectly(DEFAULT_SETTINGS.clusterDomain, READ_ONLY)
    : routeThroughApiServer(onlooker);
  const means = { survey: new Survey(options.client), read: onlooker, callService };

  async function forecast(entry: Entry): Promise<Partial<Outlook>> {
    const { kind, after, isUnhoused } = entry;
    const forecaster = forecasterOf(after.kind);
    if (hub) return { forecast: await hub.foresee(entry) };
    if (!forecaster)
      return {
        forecast: { steps: [], notes: ['No member has joined this cluster, so it has no effect yet'] },
      };
    if (!isUnhoused) return withPolicyChange(await forecastLocally(entry, forecaster, means), kind, entry);
    const children = kind
      .render(after)
      .map((child) => ({ action: 'create' as const, kind: child.kind, name: child.metadata.name }));
    return {
      forecast: { steps: [] },
      children,
      notes: ['Its namespace is new, so the API server has not tried it'],
    };
  }

  const attempt = (entry: Entry): Promise<Partial<Outlook>> =>
    forecast(entry).catch((error: unknown) => ({
      failure: { action: 'Unknown', message: messageOf(error) },
    }));
  const record = (entry: Entry, seen: Partial<Outlook>, ...notes: string[]): void =>
    void Object.assign(entry, seen, { notes: [...notes, ...(seen.notes ?? []), ...(entry.notes ?? [])] });

  for (const entry of changed) record(entry, await attempt(entry));
  // A hub only passes a Secret on, and cannot tell what a member makes of it.
  for (const [entry, secrets] of hub ? [] : dependents) {
    const seen = await attempt(entry);
    if (seen.forecast?.steps.length || seen.forecast?.blockedBy)
      record(entry, seen, ...secrets.map((name) => `It reads Secret ${name}, which changes`));
  }
}

export async function planAll(files: Written[], options: PlanOptions): Promise<PlanItem[]> {
  const onlooker = new Onlooker(options.access);
  const ours = new Map<string, Written & { kind: ResourceDefinition }>();
  for (const written of files) {
    const { kind } = written;
    const manifest = manifestOf(written, options.namespace);
    if (kind) ours.set(`${manifest.kind} ${keyOf(manifest.metadata)}`, { ...written, kind });
    else if (manifest.apiVersion === 'v1') onlooker.suppose(manifest);
  }
  // A policy may concern any engine's objects.
  const owners = [...ours.values()].map(({ kind }) =>
    options.engines.find(({ kinds }) => kinds.includes(kind)),
  );
  const engines = options.engines.filter((engine) => owners.includes(engine) || owners.includes(undefined));
  const vantage = { client: onlooker, isDirect: options.isDirect };
  const forecasters = (await Promise.all(engines.map((engine) => engine.forecasters(vantage)))).flat();
  try {
    const entries: Entry[] = [];
    for (const written of ours.values()) entries.push(await dryRun(written, onlooker, options));
    for (const { after } of entries.filter(isChanged)) onlooker.suppose(after);
    await forecastAll(entries, onlooker, forecasters, options);
    return entries.map((entry) => {
      const notes = [...(entry.notes ?? []), ...(entry.forecast || entry.failure ? [] : remindersOn(entry))];
      return itemOf({ ...entry, notes });
    });
  } finally {
    for (const forecaster of forecasters) forecaster.close?.();
    await onlooker.close();
  }
}
