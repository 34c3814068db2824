// Entries of a file or a ConfigMap, to settings. Any text at all is valid .properties, so a file in another
// syntax shows only in its keys: an unknown one is therefore an error.
import { sameJson } from '../../schema/json.ts';
import { closest } from '../../schema/spelling.ts';
import type { SettingEntry } from './properties.ts';
import { emptyScope, SCOPE_SETTINGS } from './scope-settings.ts';
import { parseSetting, SETTINGS, type Settings } from './settings.ts';
import {
  IGNORED_SPARK_KEYS,
  isEmptyByDefault,
  isIgnoredSparkKey,
  SPARK_PREFIX,
  valueOf,
  withChosenSource,
} from './spark-keys.ts';

interface ParsedSettings {
  values: Partial<Settings>;
  /** One for each entry that has no effect. */
  warnings: string[];
}

type Row = (typeof SETTINGS)[number];
type Warn = (message: string) => void;

const keysOf = ({ name, alias }: Row): string[] => (alias ? [name, SPARK_PREFIX + alias] : [name]);
const KEYS = [...SETTINGS.flatMap(keysOf), ...IGNORED_SPARK_KEYS];

/** What another syntax leaves as a key, and what to write in its place. */
const OTHER_SYNTAXES: [RegExp, string][] = [
  [/^(---|\.\.\.|apiVersion)$/, 'this is YAML; write one key=value on each line'],
  [/^-$/, 'this is a YAML list; write key=a,b on one line'],
  [
    /^[{}\]"']|^\[($|[{"])/,
    'this is JSON, or a key in quotes; write one key=value on each line, with no quotes',
  ],
  [/^\[/, 'this is an INI or TOML section; remove it, and write one key=value on each line'],
  [/^(export|set|setx|declare|env|\$env)$/i, 'this is a shell command; write only key=value'],
  [/^(;|\/[/*])/, 'a comment starts with #'],
  [/^</, 'this is XML; write one key=value on each line'],
  [
    /\.(properties|conf|env|ya?ml|json)$/,
    'this entry holds a whole file; give each setting an entry of its own',
  ],
];

/** `log-level`, `logLevel` and `SPILLWAY_LOG_LEVEL` are one key. */
const fold = (key: string): string =>
  key
    .toLowerCase()
    .replace(/[-_.]/g, '')
    .replace(/^spillway/, '');

const isKeyOf = (setting: Row, key: string): boolean =>
  keysOf(setting).some((each) => fold(each) === fold(key));
const settingsFor = ({ key }: SettingEntry): Row[] => SETTINGS.filter((setting) => isKeyOf(setting, key));

/** It shows no value, nor a line that is a key alone: either may be another program's secret. */
function explainUnknown({ key, value }: SettingEntry): string {
  const syntax = OTHER_SYNTAXES.find(([pattern]) => pattern.test(key))?.[1];
  if (syntax) return `not .properties syntax: ${syntax}`;
  const meant = closest(key, KEYS, key.length < 8 ? 1 : 2) ?? closest(SPARK_PREFIX + key, KEYS, 0);
  if (meant) return `there is no setting ${key}; did you mean ${meant}?`;
  return /^[\w.-]{1,120}$/.test(key) && /[^=]/.test(value)
    ? `there is no setting ${key}; remove it, or use a key that is a flag of "spillway run --help"`
    : 'this is no setting; write one key=value on each line, with no nesting';
}

/** The setting that follows in a value, when two lines were joined or a backslash continued the first. */
function settingInValue(entry: SettingEntry): Row | undefined {
  // A selector's own terms look like entries.
  if (settingsFor(entry).some(({ argument }) => argument === 'SELECTOR')) return undefined;
  const words = entry.value.split('=').slice(0, -1);
  return SCOPE_SETTINGS.find((setting) =>
    words.some((word) => keysOf(setting).some((key) => fold(word.trim()).endsWith(fold(key)))),
  );
}

/** Throws for an entry that shows a slip which could leave the operator less confined than was meant. */
function checkEntry(entry: SettingEntry): void {
  const { key, value, place } = entry;
  const settings = settingsFor(entry);
  if (settings.length === 0 && !isIgnoredSparkKey(key)) throw new Error(`${place}: ${explainUnknown(entry)}`);
  const scope = settings.find((setting) => SCOPE_SETTINGS.includes(setting));
  if (scope && !value && !isEmptyByDefault(key)) throw emptyScope(`${place}: ${key}`, scope.key);
  const swallowed = settingInValue(entry);
  if (swallowed)
    throw new Error(
      `${place}: the value of ${key} runs on into ${swallowed.name}; start a new line for that, with no \\ before it`,
    );
}

/** For a setting that is read only at start, in a live source. */
function skipLive(setting: Row, entry: SettingEntry, atStart: Settings, warn: Warn): void {
  const source = `${entry.place}: ${entry.key}`;
  const isConfining = SCOPE_SETTINGS.includes(setting) && !entry.key.startsWith(SPARK_PREFIX);
  if (isConfining && !sameJson(parseSetting(setting, source, entry.value, warn), atStart[setting.key]))
    throw new Error(`${source} is read only at start, so it would limit nothing; move it to ${setting.flag}`);
  warn(`${source} is ignored, as it is read only at start`);
}

/**
 * Throws at the first bad entry, so that a source applies whole or not at all. With `atStart`, the entries are
 * live overrides of those settings.
 */
export function readEntries(written: SettingEntry[], atStart?: Settings): ParsedSettings {
  const warnings: string[] = [];
  const warn: Warn = (message) => void warnings.push(message);
  const entries = written.map((entry) => ({ ...entry, value: entry.value.trim() }));
  entries.forEach(checkEntry);
  const given = entries.filter(({ value }) => value);
  const found = new Map<keyof Settings, { value: unknown; entry: SettingEntry }>();
  for (const entry of atStart ? given : withChosenSource(given, warn)) {
    const source = `${entry.place}: ${entry.key}`;
    const settings = settingsFor(entry);
    if (settings.length === 0) warn(`${source} is no setting of Spillway's, and is ignored`);
    for (const setting of settings) {
      if (atStart && !setting.isLive) {
        skipLive(setting, entry, atStart, warn);
        break;
      }
      if (setting.key === 'configFile') {
        warn(`${source} is ignored, as it cannot name another file`);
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
  for (const entry of entries.filter(({ value }) => !value))
    warn(`${entry.place}: ${settingsFor(entry)[0]?.name ?? entry.key} has no value, so counts as unset`);
  return { values: Object.fromEntries([...found].map(([key, { value }]) => [key, value])), warnings };
}
