// The check at start-up, which logs every missing CRD and permission together. A failing watch reveals only a
// missing `list` or `watch`, and a missing `create` would show only when the first object asks for it.
import type { Logger } from 'pino';
import type { Api } from '../contracts/api.ts';
import { CATEGORY } from '../schema/crd.ts';
import { apiGroupOf } from '../schema/group-kind.ts';
import { sameJson } from '../schema/json.ts';
import type { ResourceDefinition } from '../schema/resource-definition.ts';
import { FLEET_KINDS } from '../fleet/model/kinds.ts';
import { backoffMs, pause } from '../kube/backoff.ts';
import type { KubeClient } from '../kube/client.ts';
import { discoverCategories } from '../kube/discovery.ts';
import { hasCode, messageOf } from '../kube/errors.ts';
import { forbiddenAmong } from '../kube/rbac.ts';
import type { Settings } from '../runtime/settings/settings.ts';
import { flagsFor, selectApis } from './api-selection.ts';
import { definitionsOf } from './kinds.ts';
import { requiredPermissions, type RequiredPermission, type OperatorSetup } from './required-permissions.ts';

const FIRST_RETRY_MS = 6000;
const MAX_RETRY_MS = 300_000;

function groupBy<T>(items: T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** Lines such as "create, patch on jobs.batch, services in namespaces a, b". */
function describePermissions(required: RequiredPermission[]): string[] {
  const listed = (texts: string[]): string => [...new Set(texts)].join(', ');
  const nameOf = ({ resource, group, subresource }: RequiredPermission): string =>
    `${resource}${group && `.${group}`}${subresource ? `/${subresource}` : ''}`;
  const lines = [...groupBy(required, ({ namespace = '' }) => namespace)].flatMap(([namespace, here]) => {
    const verbs = [...groupBy(here, nameOf)].map(([name, same]) => ({
      name,
      verbs: listed(same.map(({ verb }) => verb)),
    }));
    return [...groupBy(verbs, (each) => each.verbs)].map(([allowed, same]) => ({
      namespace,
      what: `${allowed} on ${listed(same.map(({ name }) => name))}`,
    }));
  });
  // Namespaces that lack the same share a line. A cluster-wide permission has no namespace, and a line of its own.
  return [...groupBy(lines, ({ what, namespace }) => `${namespace === ''} ${what}`).values()].map((same) => {
    const namespaces = listed(same.map(({ namespace }) => namespace));
    const where = namespaces ? `in namespace${same.length > 1 ? 's' : ''} ${namespaces}` : 'cluster-wide';
    return `${same[0]?.what} ${where}`;
  });
}

/**
 * The APIs that will run, the CRDs that they or the hub lack, and the APIs that lack one. An API is required if it
 * is always on or the settings name it. Any other runs only if its CRDs have Spillway's category.
 */
async function findMissingCrds(
  client: KubeClient,
  settings: Settings,
): Promise<{ apis: Api[]; crds: string[]; lacking: Api[] }> {
  const found = { apis: [] as Api[], crds: [] as string[], lacking: [] as Api[] };
  const absentAmong = async (kinds: ResourceDefinition[], mustBeOurs = false): Promise<string[]> => {
    const absent: string[] = [];
    for (const { resource } of kinds) {
      const categories = await discoverCategories(client, resource);
      if (!categories || (mustBeOurs && !categories.includes(CATEGORY)))
        absent.push(`${resource.plural}.${apiGroupOf(resource)}`);
    }
    return absent;
  };
  const isHub = settings.role === 'hub';
  for (const { api, isRequired } of selectApis(settings)) {
    // A hub propagates whichever kinds there are, even from another operator's CRDs.
    const absent = await absentAmong(definitionsOf([api]), !isRequired && !isHub);
    if (isRequired || absent.length === 0) found.apis.push(api);
    if (!isRequired || absent.length === 0) continue;
    found.crds.push(...absent);
    found.lacking.push(api);
  }
  if (isHub) found.crds.push(...(await absentAmong(FLEET_KINDS)));
  return found;
}

interface MissingSetup {
  crds: string[];
  permissions: string[];
  remedy: string;
  /** What each optional feature lacks. */
  features: Record<string, string[]>;
}

async function findMissingSetup(
  client: KubeClient,
  setup: Omit<OperatorSetup, 'apis'>,
): Promise<MissingSetup> {
  const { apis, crds, lacking } = await findMissingCrds(client, setup.settings);
  const forbidden: RequiredPermission[] = [];
  for (const [namespace, required] of groupBy(
    requiredPermissions({ ...setup, apis }),
    (action) => action.namespace ?? '',
  ))
    forbidden.push(...(await forbiddenAmong(client, namespace || undefined, required)));

  const permissions = describePermissions(forbidden.filter(({ permission }) => !permission.isOptional));
  const optional = groupBy(
    forbidden.filter(({ permission }) => permission.isOptional),
    ({ permission }) => permission.purpose,
  );
  const named = lacking.length > 0 ? lacking : apis;
  const install = `spillway install-crds --role ${setup.settings.role} ${flagsFor(named)}`;
  const remedies = [
    crds.length > 0 && `install the CRDs with the chart, or with "${install}"`,
    permissions.length > 0 && "grant the permissions to the operator's account, as the chart's roles do",
  ];
  return {
    crds,
    permissions,
    remedy: `${remedies.filter(Boolean).join('; ')}. No restart is needed`,
    features: Object.fromEntries(
      [...optional].map(([name, required]) => [name, describePermissions(required)]),
    ),
  };
}

/** Logs what is missing, and looks again until all is in place. It holds up nothing, and never rejects. */
export async function checkAtStartup(
  client: KubeClient,
  setup: Omit<OperatorSetup, 'apis'>,
  log: Logger,
  signal: AbortSignal,
): Promise<void> {
  let logged: MissingSetup | undefined;
  for (let tries = 1; !signal.aborted; tries++) {
    try {
      const found = await findMissingSetup(client, setup);
      const { features, ...missing } = found;
      const isComplete = missing.crds.length + missing.permissions.length === 0;
      // A CRD that was installed together with the operator takes a moment to be served.
      const isEarly = tries === 1 && missing.crds.length > 0;
      if (!isEarly && !sameJson(found, logged)) {
        if (isComplete) log.info('CRDs and permissions are in place');
        else log.error(missing, 'missing CRDs or permissions');
        if (Object.keys(features).length > 0) log.info({ features }, 'these features lack their permissions');
        logged = found;
      }
      if (isComplete) return;
    } catch (failure) {
      if (signal.aborted) return;
      const error = messageOf(failure);
      if (hasCode(failure, 403, 404)) return log.warn({ error }, 'cannot check CRDs and permissions');
      // The watches and the lease complain of the same outage.
      log.debug({ error }, 'cannot check CRDs and permissions; retrying');
    }
    await pause(backoffMs(tries, FIRST_RETRY_MS, MAX_RETRY_MS), signal);
  }
}
