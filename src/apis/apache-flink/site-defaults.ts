// The defaults that a site gives every resource, in the form of the Apache operator's own configuration.
import type { Properties } from '../../engines/flink/model/cluster.ts';
import { isAtLeast, parseVersion } from '../../engines/flink/model/version.ts';

export interface SiteDefaults {
  flinkConfiguration: Properties;
  logConfiguration: Record<string, string>;
}

export const NO_DEFAULTS: SiteDefaults = { flinkConfiguration: {}, logConfiguration: {} };

const PREFIX = /^kubernetes\.operator\.default-configuration\.(namespace|flink-version)\.([^.]+)\.(.+)$/;

/** One for the process, like the setting that it comes from. */
let site = NO_DEFAULTS;

export function setSiteDefaults(defaults: SiteDefaults): void {
  site = defaults;
}

/** The key that is set, once any namespace or version in front of it is taken off. */
export const withoutScope = (key: string): string => PREFIX.exec(key)?.[3] ?? key;

/** Of two keys the higher rank wins: the namespace's, then `v1_19+` by its version, then the exact version's. */
function rankOf(key: string, namespace: string, flinkVersion: string): number | undefined {
  const [, scope, name = ''] = PREFIX.exec(key) ?? [];
  if (!scope) return 0;
  if (scope === 'namespace') return name === namespace ? 1 : undefined;
  if (name === flinkVersion) return Number.MAX_SAFE_INTEGER;
  const [since, version] = [parseVersion(name), parseVersion(flinkVersion)];
  const applies = name.endsWith('+') && since && version && isAtLeast(version, since.major, since.minor);
  return applies ? since.major * 100 + since.minor : undefined;
}

/** Today's defaults for a resource of this namespace and version. */
export function siteDefaultsFor(namespace = 'default', flinkVersion = ''): SiteDefaults {
  const ranked = Object.entries(site.flinkConfiguration).flatMap(([key, value]) => {
    const rank = rankOf(key, namespace, flinkVersion);
    return rank === undefined ? [] : { rank, entry: [withoutScope(key), value] };
  });
  const entries = ranked.sort((a, b) => a.rank - b.rank).map(({ entry }) => entry);
  return { ...site, flinkConfiguration: Object.fromEntries(entries) };
}
