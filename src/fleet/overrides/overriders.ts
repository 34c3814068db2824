// Applies an override's seven kinds of edit. Errors name the path and never a value, since the object may be a Secret.
import type { IContainer, IPodSpec } from 'kubernetes-models/v1';
import { applyPatch, Pointer, type Operation } from 'rfc6902';
import { isScalar, parseDocument, stringify, visit, type Document } from 'yaml';
import { parseJson, toJson } from '../../schema/json.ts';
import type { KubeObject, Labels } from '../../schema/object.ts';
import { MIB } from '../../schema/quantity.ts';
import { messageOf } from '../../kube/errors.ts';
import { groupOf } from '../model/names.ts';
import type { Overriders } from '../model/policies.ts';
import { editImage, type ImageEdit } from './image.ts';

type Edit<Name extends keyof Overriders> = NonNullable<Overriders[Name]>[number];

const TEMPLATED = ['apps/Deployment', 'apps/ReplicaSet', 'apps/DaemonSet', 'apps/StatefulSet', 'batch/Job'];

const MAX_PARSED_MIB = 4;
/** How much text has been parsed for each copy, over all policies. Each field overrider parses its whole text anew. */
const parsedLengths = new WeakMap<KubeObject, number>();

function containersOf(
  object: KubeObject & { spec?: Partial<IPodSpec> & { template?: { spec?: IPodSpec } } },
): IContainer[] {
  const kind = `${groupOf(object.apiVersion)}/${object.kind}`;
  if (kind === '/Pod') return object.spec?.containers ?? [];
  return TEMPLATED.includes(kind) ? (object.spec?.template?.spec?.containers ?? []) : [];
}

function patch(document: unknown, op: Edit<'plaintext'>['operator'], path: string, value: unknown): void {
  if (/\/(__proto__|constructor|prototype)(\/|$)/.test(path))
    throw new Error(`${path} names a key that cannot be overridden`);
  const parent = Pointer.fromJSON(path).evaluate(document).parent as unknown;
  const [error] =
    typeof parent === 'object' && parent ? applyPatch(document, [{ op, path, value } as Operation]) : [true];
  if (error) throw new Error(`${op === 'add' ? 'the parent of ' : ''}${path} does not exist`);
}

function editText(object: KubeObject, path: string, edit: (text: string) => string): void {
  const text: unknown = Pointer.fromJSON(path).get(object);
  if (typeof text !== 'string') throw new Error(`there is no string at ${path}`);
  patch(object, 'replace', path, edit(text));
}

function overrideImage(object: KubeObject, edit: ImageEdit): void {
  if (edit.predicate) return editText(object, edit.predicate.path, (image) => editImage(image, edit));
  for (const container of containersOf(object)) container.image = editImage(container.image ?? '', edit);
}

function overrideWords(
  object: KubeObject,
  field: 'command' | 'args',
  { containerName, operator, value = [] }: Edit<'argsOverrider'>,
): void {
  for (const container of containersOf(object).filter(({ name }) => name === containerName)) {
    const words = container[field];
    container[field] =
      operator === 'add' ? [...(words ?? []), ...value] : words?.filter((word) => !value.includes(word));
  }
}

function overrideMap(
  { metadata }: KubeObject,
  field: 'labels' | 'annotations',
  { operator, value }: Edit<'labelsOverrider'>,
): void {
  const map: Labels = (metadata[field] ??= {});
  for (const [key, text] of Object.entries(value)) {
    if (operator === 'remove') delete map[key];
    else if (operator === 'add' || Object.hasOwn(map, key)) map[key] = text;
  }
}

/** Whether a map repeats a key. The library's own check takes quadratic time. */
function repeatsKey(document: Document): boolean {
  let repeats = false;
  visit(document, {
    Map(_, { items }) {
      const keys = items.map(({ key }) => (isScalar(key) ? key.value : key));
      repeats ||= new Set(keys).size < keys.length;
    },
  });
  return repeats;
}

function parseInner(text: string, format: 'JSON' | 'YAML'): unknown {
  try {
    if (format === 'JSON') return parseJson(text);
    const document = parseDocument(text, { intAsBigInt: true, merge: true, uniqueKeys: false });
    // The document is copied through JSON, so that an edit of one alias leaves the others alone.
    if (document.errors.length === 0 && !repeatsKey(document)) return parseJson(toJson(document.toJS()));
  } catch {
    // The parser's message would quote the text.
  }
  throw new Error(`the string is not one ${format} document`);
}

function overrideField(
  object: KubeObject,
  { fieldPath, json = [], yaml = [] }: Edit<'fieldOverrider'>,
): void {
  editText(object, fieldPath, (text) => {
    const parsed = (parsedLengths.get(object) ?? 0) + text.length;
    if (parsed > MAX_PARSED_MIB * MIB)
      throw new Error(
        `the field overriders of one copy may read ${MAX_PARSED_MIB} MiB in all; join those that edit one field`,
      );
    parsedLengths.set(object, parsed);
    const document = parseInner(text, json.length > 0 ? 'JSON' : 'YAML');
    for (const { operator, subPath, value } of [...json, ...yaml]) patch(document, operator, subPath, value);
    return json.length > 0 ? toJson(document) : stringify(document, { compat: 'yaml-1.1', lineWidth: 0 });
  });
}

/** Edits `object`. Throws an error that starts with the overrider at fault. */
export function applyOverriders(object: KubeObject, overriders: Overriders): void {
  function each<Name extends keyof Overriders>(name: Name, apply: (edit: Edit<Name>) => void): void {
    for (const [index, edit] of (overriders[name] ?? []).entries()) {
      try {
        apply(edit);
      } catch (cause) {
        throw new Error(`${name}[${index}]: ${messageOf(cause)}`, { cause });
      }
    }
  }
  each('imageOverrider', (edit) => overrideImage(object, edit));
  each('commandOverrider', (edit) => overrideWords(object, 'command', edit));
  each('argsOverrider', (edit) => overrideWords(object, 'args', edit));
  each('labelsOverrider', (edit) => overrideMap(object, 'labels', edit));
  each('annotationsOverrider', (edit) => overrideMap(object, 'annotations', edit));
  each('fieldOverrider', (edit) => overrideField(object, edit));
  each('plaintext', ({ operator, path, value }) => patch(object, operator, path, value));
}
