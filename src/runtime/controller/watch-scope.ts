import type { WatchScope } from '../../kube/cache.ts';
import type { Settings } from '../settings/settings.ts';

/** A scope that follows the settings as they change. */
export function watchScopeOf(
  { settings, log, watchdog }: { settings: Settings } & Pick<WatchScope, 'log' | 'watchdog'>,
  fixedNamespaces?: string[],
): WatchScope {
  return {
    log,
    watchdog,
    get namespaces() {
      return fixedNamespaces ?? settings.namespaces;
    },
    get watchSeconds() {
      return settings.watchSeconds;
    },
  };
}
