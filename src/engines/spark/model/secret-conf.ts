// Which of Spark's properties are secret, and the files of the Secret that holds them.
import { formatProperties, scanProperties } from '../../../schema/java-properties.ts';
import { isSecretSetting } from '../../../schema/secrets/secrets.ts';
import { K8S } from './conf.ts';
import type { SparkModel } from './workload.ts';

export const PROPERTIES_FILE = 'spark.properties';
export const OPTIONS_FILE = 'java-options';
export const DRIVER_ENV = `${K8S}.driverEnv.`;
export const EXECUTOR_ENV = 'spark.executorEnv.';
export const REDACTION_REGEX = 'spark.redaction.regex';

/** The values of `confFromSecrets`, by Spark's key. */
export type SecretValues = Readonly<Record<string, string>>;

/** Whether a key describes pods. Such a key may name a Secret, but its value is no secret. */
export const isPodKey = (key: string): boolean =>
  key.startsWith(`${K8S}.`) && !key.startsWith(DRIVER_ENV) && !key.endsWith('.oauthToken');

/** Keys whose values are no secrets: a key file's path, and the kind of credential that Kerberos renews. */
const ONLY_SOUNDS_SECRET = /^spark\.(ssl\.(\w+\.)?privateKey|kerberos\.renewal\.credentials)$/;

export const isSecretConf = (key: string, value: string): boolean =>
  !isPodKey(key) && !ONLY_SOUNDS_SECRET.test(key) && isSecretSetting(key, value);

const knownKeys = new WeakMap<object, string[]>();

/** The answer is cached for each map, since no map is ever changed. */
export function secretKeysOf(conf: Record<string, string>): string[] {
  const keys =
    knownKeys.get(conf) ??
    Object.entries(conf).flatMap(([key, value]) => (isSecretConf(key, value) ? key : []));
  knownKeys.set(conf, keys);
  return keys;
}

export const secretKeysInFile = (properties = ''): string[] =>
  scanProperties(properties).flatMap(({ key, value }) => (isSecretConf(key, value) ? key : []));

export const hasSecretConf = ({ rawConf, confFromSecrets }: SparkModel): boolean =>
  confFromSecrets.length > 0 || secretKeysOf(rawConf).length > 0;

export function withoutSecrets(conf: Record<string, string>): Record<string, string> {
  const secret = new Set(secretKeysOf(conf));
  return Object.fromEntries(Object.entries(conf).filter(([key]) => !secret.has(key)));
}

/** Spark's default for `spark.redaction.regex`. */
const REDACTED = /secret|password|token|access[.]?key/i;

/** Extends the redaction pattern to these keys, since Spark's web UI and event log show every property that it misses. */
function redacting(keys: string[], given: string | undefined): Record<string, string> {
  const names = keys
    .filter((key) => given !== undefined || !REDACTED.test(key))
    .map((key) => key.replace(/\W/g, '\\$&'))
    // The UI lists Hadoop's properties a second time, without the prefix.
    .map((name) => name.replace(/^spark\\\.hadoop\\\.(.*)/s, '$&|^$1$$'));
  return names.length > 0
    ? { [REDACTION_REGEX]: [given ?? `(?i)${REDACTED.source}`, ...names].join('|') }
    : {};
}

/** Spark trims every character up to a space, except line ends, from a value in a properties file. */
export const wouldBeTrimmed = (value: string): boolean =>
  [value.at(0), value.at(-1)].some((edge) => edge !== undefined && edge <= ' ' && !'\r\n'.includes(edge));

const OPTION_ESCAPES: Record<string, string> = { '\n': 'n', '\r': 'r', '\t': 't', '\f': 'f' };

function optionLine([key, value]: [string, string]): string {
  const escaped = `-D${key}=${value}`.replace(
    /["\\\n\r\t\f]/g,
    (each) => `\\${OPTION_ESCAPES[each] ?? each}`,
  );
  return `"${escaped}"\n`;
}

/**
 * The whole properties file, and an argument file for the JVM. The second holds the values that Spark would
 * trim in the first, as system properties, which Spark takes as they are.
 */
export function renderSecretFiles(
  properties: Record<string, string>,
  values: SecretValues,
): Record<string, string> {
  const entries = Object.entries(values);
  const all = {
    ...Object.fromEntries(Object.entries(properties).filter(([key]) => !Object.hasOwn(values, key))),
    ...Object.fromEntries(entries.filter(([, value]) => !wouldBeTrimmed(value))),
    ...redacting([...secretKeysOf(properties), ...Object.keys(values)].sort(), properties[REDACTION_REGEX]),
  };
  return {
    [PROPERTIES_FILE]: formatProperties(all),
    [OPTIONS_FILE]: entries
      .filter(([, value]) => wouldBeTrimmed(value))
      .map(optionLine)
      .join(''),
  };
}
