// The kinds of value that a setting can have, each with its parser.
import { ANY_PUBLIC_HOST, parseHostRules } from '../../jars/host-rules.ts';
import { isLabelSelector } from '../../manifests/metadata.ts';

export interface SettingDefinition<T> {
  description: string;
  /** The placeholder in help. A setting without one is a switch. */
  argument?: string;
  default: T;
  /** Throws what it expected, as the end of a sentence that starts "must be". */
  parse(text: string): T;
  /** The setting can change while the operator runs, so read it where it is used. */
  isLive?: boolean;
  /** A bad value gives a warning and the default, in place of an error. */
  isLenient?: boolean;
  /** What `parse` accepts, for the chart's schema. */
  range?: [number, number];
  choices?: readonly string[];
  /** The shape of the text, or of each item of a list. It may let through some of what `parse` refuses. */
  pattern?: string;
}

export const live = <T>(setting: SettingDefinition<T>): SettingDefinition<T> => ({
  ...setting,
  isLive: true,
});

function expect<T>(value: T, holds: boolean, expected: string): T {
  if (!holds) throw new Error(expected);
  return value;
}

export const DNS_LABEL_PATTERN = '[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?';
const DNS_LABEL = new RegExp(`^${DNS_LABEL_PATTERN}$`);

export function text<D extends string | undefined>(
  argument: string,
  fallback: D,
  description: string,
): SettingDefinition<string | D> {
  return {
    description,
    argument,
    default: fallback,
    parse: (value) => expect(value, value !== '', 'not empty'),
  };
}

export function whole<D extends number | undefined>(
  [min, max]: [number, number],
  fallback: D,
  description: string,
): SettingDefinition<number | D> {
  const parse = (value: string): number =>
    expect(
      Number(value),
      /^\d+$/.test(value) && Number(value) >= min && Number(value) <= max,
      `a whole number from ${min} to ${max}`,
    );
  return { description, argument: 'N', default: fallback, parse, range: [min, max] };
}

/** A number of seconds. A bad value gives only a warning, since it must not keep the operator from starting. */
export function interval(fallback: number, description: string): SettingDefinition<number> {
  const parse = (value: string): number =>
    expect(
      Number(value),
      /^(\d*\.)?\d+$/.test(value) && Number(value) > 0 && Number(value) <= 86_400,
      'a positive number of seconds, at most 86400',
    );
  return { description, argument: 'SECONDS', default: fallback, parse, isLenient: true };
}

export function oneOf<const T extends string>(
  values: readonly T[],
  fallback: NoInfer<T>,
  description: string,
): SettingDefinition<T> {
  const parse = (value: string): T => {
    const chosen = value.toLowerCase() as T;
    return expect(chosen, values.includes(chosen), `one of ${values.join(', ')}`);
  };
  const described = `${description}: ${values.join(', ')}`;
  return { description: described, argument: 'NAME', default: fallback, parse, choices: values };
}

export function toggle(description: string): SettingDefinition<boolean> {
  const parse = (value: string): boolean =>
    expect(/^true$/i.test(value), /^(true|false)$/i.test(value), 'true or false');
  return { description, default: false, parse };
}

export function namespaceList(description: string): SettingDefinition<string[]> {
  const parse = (value: string): string[] => {
    if (value.trim() === '*') return [];
    const names = [...new Set(value.split(',').map((name) => name.trim()))];
    return expect(
      names,
      names.every((name) => DNS_LABEL.test(name)),
      'namespace names separated by commas, or * alone',
    );
  };
  return { description, argument: 'A,B', default: [], parse };
}

export function nameList(noun: string, description: string): SettingDefinition<string[]> {
  const parse = (value: string): string[] => {
    const names = value.split(',').map((name) => name.trim());
    return expect(names, !names.includes(''), `${noun} separated by commas`);
  };
  return { description, argument: 'A,B', default: [], parse };
}

export function dnsLabel(description: string): SettingDefinition<string | undefined> {
  const parse = (value: string): string =>
    expect(value, DNS_LABEL.test(value), 'at most 63 lower-case letters, digits and "-"');
  return { description, argument: 'NAME', default: undefined, parse, pattern: DNS_LABEL_PATTERN };
}

export function registryList(description: string): SettingDefinition<string[]> {
  return {
    description,
    argument: 'A,B',
    default: [],
    parse: parseHostRules,
    pattern: '[-\\w.*:\\[\\]]+(/\\d+)?(:\\d+)?|\\[[\\w:./]+\\](:\\d+)?',
  };
}

export function hostList(description: string): SettingDefinition<string[]> {
  const parse = (value: string): string[] => {
    const entries = parseHostRules(value, [ANY_PUBLIC_HOST]);
    return expect(
      entries,
      entries.length > 0,
      `hosts separated by commas, or ${ANY_PUBLIC_HOST} for every public host`,
    );
  };
  return { ...registryList(description), parse };
}

export function labelSelector(description: string): SettingDefinition<string | undefined> {
  const parse = (value: string): string =>
    expect(value, isLabelSelector(value), 'a label selector, such as team=a,tier!=test');
  return { description, argument: 'SELECTOR', default: undefined, parse, pattern: '[-\\w./=!<>(), ]+' };
}
