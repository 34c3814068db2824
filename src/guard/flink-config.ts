import { resolve } from 'node:path';
import { parseDocument } from 'yaml';
import { isRecord } from '../schema/object.ts';
import { variableEntries } from './property-variables.ts';
import { ADDITIONS_DIRECTORY } from './protocol.ts';
import { openStorage } from './storage/open.ts';

type Entries = [key: string, value: string][];

/** The properties in the file that Flink would read, with its secret additions, and then those that only variables set. */
export async function readFlinkProperties(
  confDirectory: string,
  env: NodeJS.ProcessEnv,
): Promise<Record<string, string>> {
  const additions = await fileEntries(resolve(confDirectory, ADDITIONS_DIRECTORY));
  return Object.fromEntries([...variableEntries(env), ...(await fileEntries(confDirectory)), ...additions]);
}

async function fileEntries(directory: string): Promise<Entries> {
  const storage = openStorage({}, {});
  const flat = await storage.read(resolve(directory, 'flink-conf.yaml'));
  if (flat) return flatEntries(flat.toString());
  const path = resolve(directory, 'config.yaml');
  const yaml = await storage.read(path);
  return yaml ? yamlEntries(yaml.toString(), path) : [];
}

/** The older file only looks like YAML: it has no quoting, and `#` starts a comment anywhere. */
function flatEntries(text: string): Entries {
  const lines = text.replace(/#.*/g, '').split(/[\r\n]+/);
  return lines.flatMap((line): Entries => {
    const at = line.indexOf(': ');
    const [key, value] = [line.slice(0, at).trim(), line.slice(at + 2).trim()];
    return at > 0 && key && value ? [[key, value]] : [];
  });
}

function yamlEntries(text: string, path: string): Entries {
  // Scalars stay as they were written, so that a key made of digits is not rounded.
  const document = parseDocument(text, { schema: 'failsafe', customTags: ['null'], logLevel: 'error' });
  // The parser's own message quotes the line, which may hold a secret.
  const [error] = document.errors;
  if (error) throw new Error(`${path} is not valid YAML, at line ${error.linePos?.[0].line ?? 1}.`);
  const root: unknown = document.toJS() ?? {};
  if (!isRecord(root)) throw new Error(`${path} is not a map of Flink properties.`);
  return flatten(root, '');
}

function flatten(map: Record<string, unknown>, prefix: string): Entries {
  return Object.entries(map).flatMap(([key, value]): Entries => {
    if (value === null) return [];
    if (isRecord(value)) return flatten(value, `${prefix}${key}.`);
    return [[prefix + key, typeof value === 'string' ? value : JSON.stringify(value)]];
  });
}
