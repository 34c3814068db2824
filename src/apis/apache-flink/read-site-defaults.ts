// Reads `--flink-defaults`: the Apache operator's configuration file, or the folder that holds it and the log files.
import { readdir, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { blocker, difference, type FormerOperator, type Remark } from '../../contracts/former-operator.ts';
import {
  CONFIG_FILES,
  FLAT_FILE,
  flatEntries,
  parseYamlFile,
  YAML_FILE,
} from '../../engines/flink/render/config-files.ts';
import { messageOf } from '../../kube/errors.ts';
import { readPropertiesText } from '../../runtime/settings/properties.ts';
import type { Settings } from '../../runtime/settings/settings.ts';
import { isNamedSecret } from '../../schema/secrets/secret-names.ts';
import { flattenConfiguration, LOG_FILES } from './configuration.ts';
import { checkOperatorKeys } from './operator-keys.ts';
import { NO_DEFAULTS, setSiteDefaults, withoutScope, type SiteDefaults } from './site-defaults.ts';

export const SITE_FILES = [...CONFIG_FILES, ...LOG_FILES];

/** `files` has each file's text by its name. As in Flink, the older file wins if there are both. */
export function parseSiteDefaults(files: Record<string, string | undefined>): SiteDefaults {
  const { [FLAT_FILE]: flat, [YAML_FILE]: yaml = '' } = files;
  const [, key] = /^[ \t]*([\w.+-]+):\u00a0/m.exec(flat ?? yaml) ?? [];
  if (key)
    throw new Error(`a no-break space follows "${key}:", and hides the key from Flink; type a plain space`);
  return {
    flinkConfiguration:
      flat === undefined
        ? flattenConfiguration(parseYamlFile(yaml.replace(/\r\n?/g, '\n'), YAML_FILE))
        : Object.fromEntries(flatEntries(flat)),
    logConfiguration: Object.fromEntries(
      LOG_FILES.flatMap((name) => (files[name] ? [[name, files[name]]] : [])),
    ),
  };
}

async function readFiles(path: string): Promise<Record<string, string>> {
  if (!(await stat(path)).isDirectory())
    return {
      [basename(path).includes('flink-conf') ? FLAT_FILE : YAML_FILE]: await readPropertiesText(path),
    };
  const names = (await readdir(path)).filter((name) => SITE_FILES.includes(name));
  if (names.length === 0) throw new Error(`the folder has none of ${SITE_FILES.join(', ')}`);
  return Object.fromEntries(
    await Promise.all(names.map(async (name) => [name, await readPropertiesText(join(path, name))])),
  );
}

/** Flink skips such a line, so a key in it would be lost unnoticed. */
function findUnreadLines(flat = ''): number[] {
  return flat.split(/\r\n?|\n/).flatMap((line, i) => (/^\s*(#|$)|^[^#]*\S: +[^#\s]/.test(line) ? [] : i + 1));
}

function listWarnings(files: Record<string, string>, { flinkConfiguration }: SiteDefaults): string[] {
  const unused = Object.entries(flinkConfiguration)
    .filter(
      ([key, value]) =>
        !checkOperatorKeys({ flinkConfiguration: { [withoutScope(key)]: value } }).next().done,
    )
    .map(([key]) => key);
  const unread = findUnreadLines(files[FLAT_FILE]);
  return [
    CONFIG_FILES.some((name) => files[name]?.trim() === '') && 'the file is empty',
    CONFIG_FILES.every((name) => name in files) && `${YAML_FILE} is not read, since there is a ${FLAT_FILE}`,
    unread.length > 0 &&
      `these lines of ${FLAT_FILE} are not "key: value", and set nothing: ${unread.join(', ')}`,
    unused.length > 0 &&
      `these keys have no effect under Spillway, as they are written: ${unused.join(', ')}`,
  ].flatMap((warning) => warning || []);
}

/** Puts the defaults in force, and gives warnings about them. */
export async function loadSiteDefaults({ flinkDefaults: path }: Settings): Promise<string[]> {
  setSiteDefaults(NO_DEFAULTS);
  if (!path) return [];
  try {
    const files = await readFiles(path);
    const defaults = parseSiteDefaults(files);
    const { apiVersion, kind } = defaults.flinkConfiguration;
    if (apiVersion && kind) throw new Error(`this is a ${kind}; name the file that it holds`);
    const warnings = listWarnings(files, defaults);
    setSiteDefaults(defaults);
    return warnings.map((warning) => `--flink-defaults ${path}: ${warning}`);
  } catch (cause) {
    throw new Error(`cannot use --flink-defaults ${path}: ${messageOf(cause)}`, { cause });
  }
}

const SCOPE_KEYS = {
  'kubernetes.operator.watched.namespaces': 'namespaces',
  'kubernetes.operator.label.selector': 'settings.selector',
};

/** An operator that served one team may hold that team's keys, and Spillway's defaults are for every team. */
function checkSharedSecrets({ flinkConfiguration }: SiteDefaults): Remark[] {
  const keys = Object.entries(flinkConfiguration)
    .filter(([key, value]) => !key.includes('.default-configuration.namespace.') && isNamedSecret(key, value))
    .map(([key]) => key);
  if (keys.length === 0 || !Object.keys(SCOPE_KEYS).some((key) => flinkConfiguration[key])) return [];
  return [
    difference(
      `every namespace that Spillway serves would get its ${keys.join(', ')}; in values.yaml, put kubernetes.operator.default-configuration.namespace.NAME. before each`,
    ),
  ];
}

/** Spillway has one set of defaults, so one team's jobs would get another's. */
function checkAgreement(all: SiteDefaults[]): Remark[] {
  const sets = all.map((each) => ({ ...each.flinkConfiguration, ...each.logConfiguration }));
  const keys = [...new Set(sets.flatMap(Object.keys))].filter(
    (key) => !Object.hasOwn(SCOPE_KEYS, key) && new Set(sets.map((each) => each[key])).size > 1,
  );
  if (keys.length === 0) return [];
  return [
    blocker(
      `its Deployments differ in ${keys.join(', ')}; give them all the same defaults, with kubernetes.operator.default-configuration.namespace.NAME. before each key that is for one namespace`,
    ),
  ];
}

/** Takes the defaults from the files that Apache's operator mounts, for `spillway migrate`. */
export const carrySettings: NonNullable<FormerOperator['carrySettings']> = (mounted, ...others) => {
  setSiteDefaults(NO_DEFAULTS);
  const isRead = (name: string): boolean =>
    SITE_FILES.includes(name) && !(name === YAML_FILE && FLAT_FILE in mounted);
  const files = Object.fromEntries(Object.entries(mounted).filter(([name]) => isRead(name)));
  if (!CONFIG_FILES.some((name) => name in files))
    return {
      remarks: [
        difference(
          "no ConfigMap with its Flink defaults was found; if it had any, give them to Spillway's flinkDefaults",
        ),
      ],
    };
  try {
    const defaults = parseSiteDefaults(files);
    const remarks = listWarnings(files, defaults).map((warning) => difference(`in its defaults, ${warning}`));
    // These are not set for the user, since they would confine Spillway's other kinds too.
    for (const [key, value] of Object.entries(SCOPE_KEYS))
      if (defaults.flinkConfiguration[key])
        remarks.push(difference(`${key} confined it; to confine Spillway, set the chart's ${value}`));
    remarks.push(
      ...checkSharedSecrets(defaults),
      ...checkAgreement([defaults, ...others.map(parseSiteDefaults)]),
    );
    setSiteDefaults(defaults);
    // Apache's chart has made the account, and Spillway's stops at one that is there.
    return { remarks, chartValues: { flinkDefaults: files, jobAccounts: { flink: { create: false } } } };
  } catch (error) {
    return { remarks: [blocker(`Spillway cannot use its defaults: ${messageOf(error)}`)] };
  }
};
