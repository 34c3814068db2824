// Checks that a spec's strings are valid names, images, labels and arguments, and would mean the same where they
// end up. The API server lets much of it into a pod template, so it would otherwise fail only after the pods that
// it replaces have gone.
import { invalidAt, type FieldPath, type Finding } from '../schema/finding.ts';
import type { StringFormat, Schema } from '../schema/builders.ts';
import { MAX_ARGUMENT_BYTES } from './limits.ts';
import { checkAnnotations, checkLabels, isSubdomain, NAME_RULE } from './metadata.ts';

export interface TextRule {
  accepts: (text: string) => boolean;
  message: string;
}

export const STRING_FORMATS = {
  name: { accepts: isSubdomain, message: NAME_RULE },
  image: {
    accepts: (text) => /^[\w[][\w.:/@+[\]-]*$/.test(text),
    message: 'must be an image reference, such as registry.example.com/team/job:1.2',
  },
  domain: {
    accepts: (text) => /^[\w.-]{1,253}$/.test(text),
    message: 'must be a DNS domain, such as cluster.local',
  },
  operand: {
    accepts: (text) => !text.startsWith('-'),
    message: 'must not start with "-", which a command reads as an option; start a path with ./',
  },
} satisfies Partial<Record<StringFormat, TextRule>>;

export const FILE_NAME: TextRule = {
  accepts: (name) => /^(?!\.\.|\.$)[\w.-]{1,253}$/.test(name),
  message: 'a file name holds only letters, digits, "-", "_" and "."',
};

export const NO_NUL: TextRule = {
  accepts: (text) => !text.includes('\0'),
  message: 'holds a NUL character, which no argument, variable, path or name can; remove it',
};

const FITS_PROCESS: TextRule = {
  accepts: (text) => Buffer.byteLength(text) <= MAX_ARGUMENT_BYTES,
  message:
    'is 128 KiB or more, and Linux starts no process with such an argument or variable; put it in a file',
};

function isForProcess(path: FieldPath): boolean {
  return path.at(-1) === 'value'
    ? ['env', 'envs', 'envVars'].includes(path.at(-3) as string)
    : ['args', 'command', 'driverArgs'].includes(path.at(-2) as string);
}

/** These fields mean the same wherever they are, in Kubernetes' own types too. */
const FORMAT_OF_FIELD = new Map<unknown, StringFormat>([
  ['labels', 'labels'],
  ['nodeSelector', 'labels'],
  ['annotations', 'annotations'],
  ['serviceAccountName', 'name'],
  ['priorityClassName', 'name'],
]);

/** What is wrong with the format of a text that is not empty, or of a map. */
export function checkFormat(schema: Schema, value: string | object, path: FieldPath): Finding[] {
  const form = schema.form ?? FORMAT_OF_FIELD.get(path.at(-1));
  if (form === 'labels') return checkLabels(value, path);
  if (form === 'annotations') return checkAnnotations(value, path);
  if (form === 'files')
    return Object.keys(value).flatMap((name) =>
      FILE_NAME.accepts(name) ? [] : invalidAt([...path, name], FILE_NAME.message),
    );
  if (typeof value !== 'string') {
    const names = schema.additionalProperties?.type === 'string' ? [] : Object.keys(value);
    return names.flatMap((name) => (NO_NUL.accepts(name) ? [] : invalidAt([...path, name], NO_NUL.message)));
  }
  const rules = [NO_NUL, form && STRING_FORMATS[form], isForProcess(path) ? FITS_PROCESS : undefined];
  const broken = rules.find((rule) => rule && !rule.accepts(value));
  return broken ? [invalidAt(path, broken.message)] : [];
}
