// The Secret of one attempt. Pods' specs get only references to it, which the kubelet resolves.
import type { IEnvVar } from 'kubernetes-models/v1';
import type { SecretSetting } from '../../../schema/secrets/secret-settings.ts';
import type { SecretValues } from '../model/secret-conf.ts';

/** The keys that hold the values of `confFromSecrets` start with this. */
export const COPIED_KEY_PREFIX = 'from-';

/** A text in which variables stand for the secret parts. */
export interface Concealed {
  text: string;
  /** The variables, which must be defined before the text is expanded. */
  variables: IEnvVar[];
}

/** Whether `$(NAME)` in a text is a reference, and not a part of a password. */
export type IsVariable = (name: string) => boolean;

/** A text's literal parts, with the references between them at the odd indexes. */
function partsOf(text: string, isVariable: IsVariable, hasPlaceholders: boolean): string[] {
  const parts: string[] = [];
  let start = 0;
  for (const match of text.matchAll(/\$\$|\$\(([A-Za-z_][\w.-]*)\)|\{\{(?:APP|EXECUTOR)_ID\}\}/g)) {
    const { 0: found, 1: name, index } = match;
    if (name ? !isVariable(name) : found === '$$' || !hasPlaceholders) continue;
    parts.push(text.slice(start, index), found);
    start = index + found.length;
  }
  return [...parts, text.slice(start)];
}

export const hasReferences = (text: string, isVariable: IsVariable): boolean =>
  partsOf(text, isVariable, false).length > 1;

/** Collects the Secret's data while a driver is rendered. Its keys depend on the spec alone. */
export class DriverSecret {
  readonly name: string;
  readonly texts: Record<string, string> = {};
  readonly values: SecretValues;
  readonly #settings: SecretSetting[];
  #count = 0;

  /** A value that was not read, as in `spillway render`, is empty. */
  constructor(id: string, settings: SecretSetting[] = [], values: SecretValues = {}) {
    this.name = `${id}-spark-drv-secret`;
    this.#settings = settings;
    this.values = Object.fromEntries(settings.map(({ name }) => [name, values[name] ?? '']));
    for (const [index, { name }] of settings.entries())
      this.texts[COPIED_KEY_PREFIX + index] = values[name] ?? '';
  }

  /** The variables that `confFromSecrets` sets with keys that have this prefix. */
  variablesUnder(prefix: string): IEnvVar[] {
    return this.#settings.flatMap(({ name }, index) =>
      name.startsWith(prefix) ? this.#variableAt(name.slice(prefix.length), COPIED_KEY_PREFIX + index) : [],
    );
  }

  variable(name: string, text: string): IEnvVar {
    const key = `value-${++this.#count}`;
    this.texts[key] = text;
    return this.#variableAt(name, key);
  }

  /**
   * Moves a text's literal parts into the Secret. References stay, and so do Spark's `{{APP_ID}}` and
   * `{{EXECUTOR_ID}}` where it fills them in.
   */
  conceal(text: string, isVariable: IsVariable, { hasPlaceholders = false } = {}): Concealed {
    const variables: IEnvVar[] = [];
    const parts = partsOf(text, isVariable, hasPlaceholders).map((part, index) => {
      if (index % 2 === 1 || part === '') return part;
      const name = `SPILLWAY_HIDDEN_${this.#count + 1}`;
      variables.push(this.variable(name, part));
      return `$(${name})`;
    });
    return { text: parts.join(''), variables };
  }

  #variableAt(name: string, key: string): IEnvVar {
    return { name, valueFrom: { secretKeyRef: { name: this.name, key } } };
  }
}
