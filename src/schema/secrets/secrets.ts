// Finds the secrets that a spec holds. It knows no kind, so a field that is added later is covered too.
import { isRecord } from '../object.ts';
import { isNamedSecret, isSecretName } from './secret-names.ts';
import { credentialsIn, credentialSpansIn } from './secret-patterns.ts';

/** A patch of these paths may not name the setting that it changes, so its value counts as secret. */
const UNNAMED_TARGET = /\/(data|stringData|env\w*|\w*args|command)(\/|$)/i;

/** Whether a setting's value is or contains a secret, and so belongs in a Secret. */
export const isSecretSetting = (key: string, value: string): boolean =>
  isNamedSecret(key, value) || credentialsIn(value).length > 0;

/** Whether an item of a list is the value of a flag such as `--password`. */
export function followsSecretFlag(items: readonly unknown[], index: number): boolean {
  const [flag, item] = [items[index - 1], items[index]];
  if (typeof flag !== 'string' || (typeof item !== 'string' && typeof item !== 'number')) return false;
  const value = String(item);
  return /^-[\w.-]+$/.test(flag) && !value.startsWith('--') && isNamedSecret(flag, value);
}

/** The indexes of the arguments that are or contain a secret. */
export function secretArgumentsIn(args: readonly string[]): number[] {
  // A command's words mean more together than apart: `mysql -pSECRET`.
  const command = args.join(' ');
  const isCovered = new Uint8Array(command.length);
  for (const { start, end } of credentialSpansIn(command)) isCovered.fill(1, start, end);
  let offset = 0;
  return args.flatMap((arg, index) => {
    const isInCommand = isCovered.subarray(offset, offset + arg.length).includes(1);
    offset += arg.length + 1;
    return isInCommand || followsSecretFlag(args, index) || credentialsIn(arg).length > 0 ? index : [];
  });
}

/** Only the last keys of a dotted name decide whether it is secret, so no more than these are kept. */
const MAX_PROPERTY_DEPTH = 16;

const nestedFields = new Set<string>();

/**
 * An API declares here each field whose settings may be written as nested maps. Only the whole dotted name of such a
 * setting shows that it is secret.
 */
export function declareNestedSettings(field: string): void {
  nestedFields.add(field);
}

export const holdsNestedSettings = (field: unknown): boolean => nestedFields.has(field as string);

/** The keys from a field of nested settings down to this member, and undefined anywhere else. */
export function propertyPathOf(parent: string[] | undefined, key: string): string[] | undefined {
  if (parent) return [...parent.slice(-MAX_PROPERTY_DEPTH), key];
  return holdsNestedSettings(key) ? [] : undefined;
}

/** Whether the whole value of a map's entry is secret, by its key or by the `name` or `path` beside it. */
export function isSecretMember(
  holder: Record<string, unknown>,
  key: string,
  propertyPath?: string[],
): boolean {
  const member = holder[key];
  if (holder.kind === 'Secret' && (key === 'data' || key === 'stringData')) return true;
  if (key === 'value') {
    const paths = [holder.path, holder.subPath, holder.fieldPath].filter((path) => typeof path === 'string');
    if (paths.some((path) => isSecretName(path) || UNNAMED_TARGET.test(path))) return true;
  }
  const name = propertyPath?.join('.') || (key === 'value' ? holder.name : key);
  const isScalar = typeof member === 'string' || typeof member === 'number';
  return isScalar && typeof name === 'string' && isNamedSecret(name, String(member));
}

export interface SpecTexts {
  secrets: string[];
  /** The absolute paths that the spec names outside any secret. The redactor leaves these readable in messages. */
  paths: string[];
}

/**
 * Collects a spec's secrets and paths. The walk is iterative, since a stored object may nest deeper than the
 * stack allows.
 */
export function findSpecTexts(spec: unknown): SpecTexts {
  const secrets = new Set<string>();
  const paths = new Set<string>();
  const pending: [value: unknown, isSecret: boolean, propertyPath?: string[]][] = [[spec, false]];
  for (const [value, isSecret, parent] of pending) {
    if (Array.isArray(value)) {
      value.forEach((item, index) => pending.push([item, isSecret || followsSecretFlag(value, index)]));
      // A command's words mean more together than apart: `mysql -pSECRET`.
      if (value.length > 1 && value.every((item) => typeof item === 'string'))
        for (const found of credentialsIn(value.join(' '))) secrets.add(found);
    } else if (isRecord(value)) {
      for (const key of Object.keys(value)) {
        const path = propertyPathOf(parent, key);
        pending.push([value[key], isSecret || isSecretMember(value, key, path), path]);
      }
    } else if (typeof value === 'string' || typeof value === 'number') {
      const text = String(value);
      for (const found of credentialsIn(text)) secrets.add(found);
      if (isSecret) secrets.add(text.trim());
      else if (/^\/[^\s/]\S*$/.test(text)) paths.add(text);
    }
  }
  return { secrets: [...secrets], paths: [...paths] };
}
