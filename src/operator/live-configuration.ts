// Wires the sources of live overrides to the running controllers.
import type { Environment } from '../runtime/controller/reconciler.ts';
import type { Runnable } from '../runtime/controller/runnable.ts';
import { watchScopeOf } from '../runtime/controller/watch-scope.ts';
import { configMapSource, fileSource, type LiveSource } from '../runtime/settings/live-sources.ts';
import { Reloader } from '../runtime/settings/reloader.ts';
import { isUnconfinedByDefault } from '../runtime/settings/scope-settings.ts';
import type { Settings } from '../runtime/settings/settings.ts';
import { FOREIGN_KEYS } from './api-selection.ts';

export function checkRole({ role, namespaces, selector }: Settings): void {
  if (role === 'hub' && (namespaces.length > 0 || selector))
    throw new Error(
      '--namespaces and --selector do not go with --role hub, which serves the whole API server; remove them',
    );
}

function sourcesOf(environment: Environment, ownNamespace: string): LiveSource[] {
  const { client, settings, log } = environment;
  const { dynamicConfigFile: file, dynamicConfigSelector: selector } = settings;
  const scope = watchScopeOf(environment, [settings.dynamicConfigNamespace ?? ownNamespace]);
  // With a mistyped path, or a volume that is not mounted, the namespaces in the file would go unread.
  const isNeeded = isUnconfinedByDefault(settings);
  const onMissing = (isFirstRead: boolean): void => {
    if (isFirstRead && isNeeded)
      throw new Error(
        `${file} is not there, and no namespaces are set; create it, or give --namespaces, with * for all`,
      );
    log.warn({ file }, 'the file of live overrides is not there, so none apply');
  };
  return [
    ...(file ? [fileSource(file, onMissing)] : []),
    ...(selector ? [configMapSource(client, selector, scope)] : []),
  ];
}

/** Keeps `environment.settings` and the controllers in step with the live sources, if there are any. */
export function createReloader(
  environment: Environment,
  controllers: Runnable[],
  ownNamespace: string,
): Reloader | undefined {
  const { settings, log } = environment;
  const sources = sourcesOf(environment, ownNamespace);
  if (sources.length === 0) return undefined;

  async function checkAccess({ namespaces }: Settings): Promise<void> {
    const probes = controllers.map(async (controller) => controller.probe?.(namespaces) ?? []);
    const [first, ...others] = new Set((await Promise.all(probes)).flat());
    if (first) throw new Error(others.length > 0 ? `${first} (and ${others.length} more)` : first);
  }

  /** Synchronous, so that no pass starts under half of a change. */
  function commit(next: Settings): void {
    Object.assign(settings, next);
    log.level = next.logLevel;
    for (const controller of controllers) controller.reconfigure?.();
  }

  async function apply(next: Settings, isFirst: boolean): Promise<void> {
    checkRole(next);
    // The first load has no earlier settings to fall back on. So, as with the flag, a forbidden namespace holds up
    // no other.
    if (!isFirst) await checkAccess(next);
    const before = { ...settings };
    try {
      commit(next);
    } catch (error) {
      commit(before);
      throw error;
    }
  }

  return new Reloader({
    ...environment,
    sources,
    foreignKeys: FOREIGN_KEYS,
    atStart: { ...settings },
    apply,
  });
}
