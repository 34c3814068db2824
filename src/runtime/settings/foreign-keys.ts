import type { SettingEntry } from './properties.ts';
import type { Settings } from './settings.ts';

/** Another operator's configuration keys, which are read too, so that its files keep working. */
export interface ForeignKeys {
  /** The start of each of that operator's keys. */
  prefix: string;
  /** For each setting that the other operator has too, its key after the prefix. */
  aliases: Partial<Record<keyof Settings, string>>;
  /** Whole keys that stand for no setting, and get a warning in place of an error. */
  ignoredKeys: string[];
  ignoredPrefixes: string[];
  /** Keys that confine the operator, and yet are empty in that operator's own defaults. */
  keysThatMayBeEmpty: string[];
  /** Rewrites a start-up file's entries where the keys differ from the settings by more than their names. */
  translateAtStart(entries: SettingEntry[], warn: (message: string) => void): SettingEntry[];
  /** An entry's value as the setting would have it. */
  translateValue(entry: SettingEntry): string;
}
