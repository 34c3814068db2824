import { sameJson } from '../api/json.ts';
import { closest } from '../api/spelling.ts';
import type { Entry } from './properties.ts';
import { parseSetting, SETTINGS, type Settings } from './settings.ts';
import { SPARK_PREFIX, valueOf, withChosenSource } from './spark-keys.ts';

interface Reading {
  values: Partial<Settings>;
  /** One for each entry that has no effect. */
  warnings: string[];
}

const KEYS = SETTINGS.flatMap(({ name, alias }) => (alias ? [name, SPARK_PREFIX + alias] : name));

/** `log-level`, `logLevel` and `SPILLWAY_LOG_LEVEL` are one key. */
const fold = (key: string): string =>
  key
    .toLowerCase()
    .replace(/[-_.]/g, '')
    .replace(/^spillway/, '');

function settingsFor({ key, place }: Entry): typeof SETTINGS {
  const found = SETTINGS.filter(
    ({ name, alias }) => fold(key) === fold(name) || (alias && fold(key) === fold(SPARK_PREFIX + alias)),
  );
  if (found.length > 0) return found;
  // Skipping a misspelt `namespaces` could put every namespace under management.
  const meant = closest(key, KEYS, key.length < 8 ? 1 : 2) ?? closest(SPARK_PREFIX + key, KEYS, 0);
  if (meant) throw new Error(`${place}: there is no setting ${key}; did you mean ${meant}?`);
  return [];
}

/** Throws at the first bad value, so that a source applies whole or not at all. */
export function readEntries(entries: Entry[], when: 'start' | 'live'): Reading {
  const warnings: string[] = [];
  const warn = (message: string): void => void warnings.push(message);
  const given = entries
    .map((entry) => ({ ...entry, value: entry.value.trim() }))
    .filter(({ value }) => value);
  const found = new Map<keyof Settings, { value: unknown; entry: Entry }>();
  for (const entry of when === 'start' ? withChosenSource(given, warn) : given) {
    const source = `${entry.place}: ${entry.key}`;
    const settings = settingsFor(entry);
    // Its value is never shown: it may be another program's secret.
    if (settings.length === 0) warn(`${source} is no setting of Spillway's, and is ignored`);
    for (const setting of settings) {
      if (when === 'live' ? !setting.isLive : setting.key === 'configFile') {
        warn(
          `${source} is ignored, as it ${when === 'live' ? 'is read only at start' : 'cannot name another file'}`,
        );
        break;
      }
      const value = parseSetting(setting, source, valueOf(entry), warn);
      const earlier = found.get(setting.key);
      if (earlier && !sameJson(earlier.value, value))
        throw new Error(
          `${source} disagrees with ${earlier.entry.key} in ${earlier.entry.place}; remove one`,
        );
      found.set(setting.key, { value, entry });
    }
  }
  // A line that is no entry at all reads as a key alone, and is not repeated in the log.
  for (const entry of entries.filter(({ value }) => !value.trim()))
    warn(`${entry.place}: ${settingsFor(entry)[0]?.name ?? 'an entry'} has no value, so counts as unset`);
  return { values: Object.fromEntries([...found].map(([key, { value }]) => [key, value])), warnings };
}
