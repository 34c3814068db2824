// Turns the entries of a file or a ConfigMap into settings. Any text at all is valid .properties, so a file in
// another syntax shows only in its keys. An unknown key is therefore an error.
import { sameJson } from '../../schema/json.ts';
import { closest } from '../../schema/spelling.ts';
import type { ForeignKeys } from './foreign-keys.ts';
import type { SettingEntry } from './properties.ts';
import { emptyScope, SCOPE_SETTINGS } from './scope-settings.ts';
import { parseSetting, SETTINGS, type Settings } from './settings.ts';

interface ParsedSettings {
  values: Partial<Settings>;
  /** A warning for each entry that has no effect. */
  warnings: string[];
}

type Row = (typeof SETTINGS)[number];
type Warn = (message: string) => void;

const keysOf = ({ key, name }: Row, foreign: ForeignKeys[]): string[] => [
  name,
  ...foreign.flatMap(({ prefix, aliases }) => (aliases[key] ? prefix + aliases[key] : [])),
];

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

const settingsFor = ({ key }: SettingEntry, foreign: ForeignKeys[]): Row[] =>
  SETTINGS.filter((setting) => keysOf(setting, foreign).some((each) => fold(each) === fold(key)));

/** The message quotes no value, and no line that is a key alone: either may be another program's secret. */
function explainUnknown({ key, value }: SettingEntry, foreign: ForeignKeys[]): string {
  const syntax = OTHER_SYNTAXES.find(([pattern]) => pattern.test(key))?.[1];
  if (syntax) return `not .properties syntax: ${syntax}`;
  const keys = [
    ...SETTINGS.flatMap((setting) => keysOf(setting, foreign)),
    ...foreign.flatMap(({ ignoredKeys }) => ignoredKeys),
  ];
  const meant =
    closest(key, keys, key.length < 8 ? 1 : 2) ??
    foreign.map(({ prefix }) => closest(prefix + key, keys, 0)).find(Boolean);
  if (meant) return `there is no setting ${key}; did you mean ${meant}?`;
  return /^[\w.-]{1,120}$/.test(key) && /[^=]/.test(value)
    ? `there is no setting ${key}; remove it, or use a key that is a flag of "spillway run --help"`
    : 'this is no setting; write one key=value on each line, with no nesting';
}

/** The setting that follows in a value, when two lines were joined or a backslash continued the first. */
function settingInValue(entry: SettingEntry, foreign: ForeignKeys[]): Row | undefined {
  // A selector's own terms look like entries.
  if (settingsFor(entry, foreign).some(({ argument }) => argument === 'SELECTOR')) return undefined;
  const words = entry.value.split('=').slice(0, -1);
  return SCOPE_SETTINGS.find((setting) =>
    words.some((word) => keysOf(setting, foreign).some((key) => fold(word.trim()).endsWith(fold(key)))),
  );
}

/** Throws for a mistake that could leave the operator less confined than was meant. */
function checkEntry(entry: SettingEntry, foreign: ForeignKeys[]): void {
  const { key, value, place } = entry;
  const settings = settingsFor(entry, foreign);
  const isIgnored = foreign.some(
    ({ ignoredKeys, ignoredPrefixes }) =>
      ignoredKeys.includes(key) || ignoredPrefixes.some((prefix) => key.startsWith(prefix)),
  );
  if (settings.length === 0 && !isIgnored) throw new Error(`${place}: ${explainUnknown(entry, foreign)}`);
  const scope = settings.find((setting) => SCOPE_SETTINGS.includes(setting));
  const mayBeEmpty = foreign.some(({ keysThatMayBeEmpty }) => keysThatMayBeEmpty.includes(key));
  if (scope && !value && !mayBeEmpty) throw emptyScope(`${place}: ${key}`, scope.key);
  const joined = settingInValue(entry, foreign);
  if (joined)
    throw new Error(
      `${place}: the value of ${key} runs on into ${joined.name}; start a new line for that, with no \\ before it`,
    );
}

/** Throws if a live source tries to confine the operator with a setting that is read only at start. */
function refuseLiveScope(setting: Row, entry: SettingEntry, atStart: Settings, warn: Warn): void {
  const source = `${entry.place}: ${entry.key}`;
  if (
    SCOPE_SETTINGS.includes(setting) &&
    !sameJson(parseSetting(setting, source, entry.value, warn), atStart[setting.key])
  )
    throw new Error(`${source} is read only at start, so it would limit nothing; move it to ${setting.flag}`);
}

/**
 * Throws at the first bad entry, so that a source applies whole or not at all. With `atStart`, the entries are
 * live overrides of those settings.
 */
export function readEntries(
  written: SettingEntry[],
  foreign: ForeignKeys[],
  atStart?: Settings,
): ParsedSettings {
  const warnings: string[] = [];
  const warn: Warn = (message) => void warnings.push(message);
  const entries = written.map((entry) => ({ ...entry, value: entry.value.trim() }));
  for (const entry of entries) checkEntry(entry, foreign);
  let given = entries.filter(({ value }) => value);
  if (!atStart) for (const keys of foreign) given = keys.translateAtStart(given, warn);
  const found = new Map<keyof Settings, { value: unknown; entry: SettingEntry }>();
  for (const entry of given) {
    const source = `${entry.place}: ${entry.key}`;
    const settings = settingsFor(entry, foreign);
    if (settings.length === 0) warn(`${source} is no setting of Spillway's, and is ignored`);
    for (const setting of settings) {
      if (atStart && !setting.isLive) {
        if (!foreign.some(({ prefix }) => entry.key.startsWith(prefix)))
          refuseLiveScope(setting, entry, atStart, warn);
        warn(`${source} is ignored, as it is read only at start`);
        break;
      }
      if (setting.key === 'configFile') {
        warn(`${source} is ignored, as it cannot name another file`);
        break;
      }
      const text =
        foreign.find(({ prefix }) => entry.key.startsWith(prefix))?.translateValue(entry) ?? entry.value;
      const value = parseSetting(setting, source, text, warn);
      const earlier = found.get(setting.key);
      if (earlier && !sameJson(earlier.value, value))
        throw new Error(
          `${source} disagrees with ${earlier.entry.key} in ${earlier.entry.place}; remove one`,
        );
      found.set(setting.key, { value, entry });
    }
  }
  for (const entry of entries.filter(({ value }) => !value))
    warn(
      `${entry.place}: ${settingsFor(entry, foreign)[0]?.name ?? entry.key} has no value, so counts as unset`,
    );
  return { values: Object.fromEntries([...found].map(([key, { value }]) => [key, value])), warnings };
}
