// The settings that confine the operator. Unset, each allows the most, so a mistake must never leave one unset.
import { closest } from '../../schema/spelling.ts';
import { DEFAULT_SETTINGS, SETTINGS, type Settings } from './settings.ts';

/** What to write in place of an empty value. */
const REMEDIES: Partial<Record<keyof Settings, string>> = {
  namespaces: 'list the namespaces with commas between them, or write * for all',
  selector: 'give a label selector, or remove it to manage every resource',
  engines: 'list the engines with commas between them, or remove it',
  jarHosts: 'list the hosts with commas between them, or write * for every public host',
};

export const SCOPE_SETTINGS = SETTINGS.filter(({ key }) => key in REMEDIES);

/** Whether every namespace would be managed though nobody wrote `*`, which parses to a list of its own. */
export function isUnconfinedByDefault({ role, namespaces }: Settings): boolean {
  return role === 'member' && namespaces === DEFAULT_SETTINGS.namespaces;
}

/** `source` says where the empty value was written. */
export function emptyScope(source: string, key: keyof Settings): Error {
  return new Error(`${source} is empty; ${REMEDIES[key]}`);
}

/** Throws for a variable that was meant to confine the operator, and is empty or misspelt. */
export function checkVariables(
  flags: Record<string, string | boolean>,
  env: NodeJS.ProcessEnv,
  file: Partial<Settings>,
): void {
  const unknownVariables = Object.keys(env).filter(
    (name) => !SETTINGS.some(({ variable }) => variable === name),
  );
  for (const { key, variable } of SCOPE_SETTINGS) {
    if (flags[key] !== undefined || env[variable]) continue;
    if (env[variable] === '') throw emptyScope(variable, key);
    const misspelt = key in file ? undefined : closest(variable, unknownVariables, 2);
    if (misspelt) throw new Error(`there is no variable ${misspelt}; did you mean ${variable}?`);
  }
}
