// The sources of live overrides to the settings: a file that is read again, and ConfigMaps that are watched.
import type { ConfigMap } from '../../kube/objects.ts';
import { pause } from '../../kube/backoff.ts';
import { Cache, type WatchScope } from '../../kube/cache.ts';
import type { KubeClient } from '../../kube/client.ts';
import { CONFIG_MAPS } from '../../kube/resources.ts';
import { parseProperties, readPropertiesText, type SettingEntry } from './properties.ts';

export interface LiveSource {
  /** All of the source's entries, or undefined if it is too early to say. Throws if the source cannot be read. */
  read(): Promise<SettingEntry[] | undefined>;
  /** For a source that can tell when it changes. Runs until aborted. */
  watch?(signal: AbortSignal, onChange: () => void): Promise<void>;
}

const STEADY_MS = 200;

/** A missing file holds no overrides, as when an optional ConfigMap is not there, unless `onMissing` throws. */
export function fileSource(file: string, onMissing: (isFirstRead: boolean) => void): LiveSource {
  const load = (): Promise<string | null> =>
    readPropertiesText(file).catch((error: NodeJS.ErrnoException) => {
      if (error.code === 'ENOENT') return null;
      throw error;
    });
  let steady: string | null | undefined;
  return {
    async read() {
      const text = await load();
      if (text !== steady) {
        // A file that is being written or swapped reads as empty or missing, which would lift every override.
        await pause(STEADY_MS, undefined);
        if (text !== (await load())) return undefined;
        if (text === null) onMissing(steady === undefined);
        steady = text;
      }
      return parseProperties(text ?? '', file);
    },
  };
}

/** The entries of every ConfigMap in the scope's one namespace that has these labels. */
export function configMapSource(client: KubeClient, labelSelector: string, scope: WatchScope): LiveSource {
  const [namespace] = scope.namespaces;
  let changed = (): void => undefined;
  const source = { resource: CONFIG_MAPS, labelSelector, groupOf: () => 'all' };
  const cache = new Cache<ConfigMap>(client, source, scope, () => changed());
  return {
    watch(signal, onChange) {
      changed = onChange;
      return cache.run(signal, onChange);
    },
    async read() {
      if (cache.failure) throw new Error(`cannot watch namespace ${namespace} for ${cache.failure}`);
      if (!cache.isSynced(namespace)) return undefined;
      return cache.store.values().flatMap(({ metadata, data = {}, binaryData = {} }) => {
        const place = `ConfigMap ${namespace}/${metadata.name}`;
        if (Object.keys(binaryData).length > 0)
          throw new Error(`${place}: binaryData is not read; give each setting an entry in data`);
        return Object.entries(data).map(([key, value]) => ({ key, value, place }));
      });
    },
  };
}
