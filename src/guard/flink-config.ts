import { resolve } from 'node:path';
import { isRecord } from '../schema/object.ts';
import { flatEntries, parseYamlFile, type Entries } from './config-syntax.ts';
import { variableEntries } from './property-variables.ts';
import { ADDITIONS_DIRECTORY } from './protocol.ts';
import { openStorage } from './storage/open.ts';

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
  return yaml ? flatten(parseYamlFile(yaml.toString(), path), '') : [];
}

function flatten(map: Record<string, unknown>, prefix: string): Entries {
  return Object.entries(map).flatMap(([key, value]): Entries => {
    if (value === null) return [];
    if (isRecord(value)) return flatten(value, `${prefix}${key}.`);
    return [[prefix + key, typeof value === 'string' ? value : JSON.stringify(value)]];
  });
}
