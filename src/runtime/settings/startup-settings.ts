import { messageOf } from '../../kube/errors.ts';
import type { ForeignKeys } from './foreign-keys.ts';
import { parseProperties, readPropertiesText } from './properties.ts';
import { checkVariables, isUnconfinedByDefault } from './scope-settings.ts';
import { readEntries } from './setting-entries.ts';
import { resolveSettings, type Settings } from './settings.ts';

/** Every setting as it is with no live override. Throws if one is bad. */
export async function readStartupSettings(
  flags: Record<string, string | boolean>,
  env: NodeJS.ProcessEnv,
  foreignKeys: ForeignKeys[],
): Promise<{ settings: Settings; warnings: string[] }> {
  const { configFile = '' } = resolveSettings(flags, env);
  const text =
    configFile &&
    (await readPropertiesText(configFile).catch((cause: unknown) => {
      throw new Error(`cannot read --config-file: ${messageOf(cause)}`, { cause });
    }));
  const { values, warnings } = readEntries(parseProperties(text, configFile), foreignKeys);
  checkVariables(flags, env, values);
  const settings = resolveSettings(flags, env, values, (message) => warnings.push(message));
  // A template that failed to render leaves an empty file.
  if (configFile && !text.trim() && isUnconfinedByDefault(settings))
    throw new Error(
      `${configFile}:1: the file is empty; list namespaces in it, or write namespaces=* for all`,
    );
  return { settings, warnings };
}
