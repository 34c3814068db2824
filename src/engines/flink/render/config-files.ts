// Writes properties in Flink's two file formats: the flat one up to 1.20, and real YAML from 1.19.
import type { Properties } from '../model/cluster.ts';
import { isAtLeast, type FlinkVersion } from '../model/version.ts';

export { flatEntries, parseYamlFile } from '../../../guard/config-syntax.ts';

export const FLAT_FILE = 'flink-conf.yaml';
export const YAML_FILE = 'config.yaml';
export const CONFIG_FILES = [FLAT_FILE, YAML_FILE];

/** The older file only looks like YAML: it has no quoting, and `#` starts a comment anywhere. */
export function fitsFlatFile(value: string): boolean {
  return !/[#\r\n]/.test(value);
}

export const UNFIT_FOR_FLAT_FILE = `${FLAT_FILE} cannot hold "#" or a line break in a value; remove it, or use Flink 1.19 or later`;

export function readsYamlFile(version: FlinkVersion): boolean {
  return isAtLeast(version, 1, 19);
}

export function mayReadFlatFile(version: FlinkVersion): boolean {
  return !readsYamlFile(version) || version.source !== 'stated';
}

function yamlScalar(text: string): string {
  // Bare only where a YAML parser gives back these very characters: not for 007, 1.10, null or a:
  const isWord =
    /^[A-Za-z/][\w./:@=+-]*$/.test(text) && !text.endsWith(':') && !/^(null|true|false)$/i.test(text);
  if (isWord || /^(true|false|0|[1-9]\d{0,14}[kmgst]?)$/.test(text)) return text;
  return JSON.stringify(text).replace(
    /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function configFile(name: string, properties: Properties): string {
  const write = name === FLAT_FILE ? (text: string): string => text : yamlScalar;
  return Object.keys(properties)
    .sort()
    .map((key) => `${write(key)}: ${write(properties[key] ?? '')}\n`)
    .join('');
}

/** Where the version is not certain both files are written: 1.x prefers the older, and 2.x ignores it. */
export function configFiles(
  properties: Properties,
  version: FlinkVersion,
  prefersFlat = false,
): Record<string, string> {
  const fits = Object.values(properties).every(fitsFlatFile);
  if (prefersFlat && fits && version.major < 2) return { [FLAT_FILE]: configFile(FLAT_FILE, properties) };
  const isCertain = version.source === 'stated';
  const wantsFlat = !readsYamlFile(version) || (!isCertain && fits);
  return {
    ...(wantsFlat && { [FLAT_FILE]: configFile(FLAT_FILE, properties) }),
    ...((readsYamlFile(version) || !isCertain) && { [YAML_FILE]: configFile(YAML_FILE, properties) }),
  };
}
