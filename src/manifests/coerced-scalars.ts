// Finds unquoted YAML that kubectl would change, as it sends 01234 as 668. Only the file shows that, so the
// operator cannot check it. Messages never quote a value, which may be a secret.
import { memberSchema } from '../schema/defaults.ts';
import { isQuantitySchema } from '../schema/embedded.ts';
import type { FieldPath, Finding } from '../schema/finding.ts';
import { isRecord } from '../schema/object.ts';
import { holdsNestedSettings } from '../schema/secrets/secrets.ts';
import type { Schema } from '../schema/builders.ts';
import type { Manifest } from './read.ts';
import { limitFindings } from './validate-common.ts';

/**
 * What a member is for. The API server takes only a string for `string`. It may take a number or a boolean
 * for `text`, which then becomes text. `free` is a field of ours that takes any value. No schema says what
 * `unknown` is.
 */
type Use = 'string' | 'text' | 'free' | 'unknown' | 'other';

interface MemberContext {
  path: FieldPath;
  schema?: Schema;
  use: Use;
}

/** Maps and lists of text in Kubernetes' own kinds, and by convention in others. */
const TEXT_MAPS = new Set<unknown>(['labels', 'annotations', 'matchLabels', 'nodeSelector']);
const TEXT_LISTS = new Set<unknown>(['args', 'command']);
const DATA_FIELDS = new Set<unknown>(['data', 'stringData', 'binaryData']);

/** Guesses the use of a member that no schema of ours describes. */
function useByName(path: FieldPath, { apiVersion, kind }: Manifest['object']): Use | undefined {
  const [top, second] = path;
  const holdsData = apiVersion === 'v1' && (kind === 'ConfigMap' || kind === 'Secret');
  if (path.length === 2 && holdsData && DATA_FIELDS.has(top)) return 'string';
  if (path.length === 3 && top === 'metadata' && (second === 'labels' || second === 'annotations'))
    return 'string';
  const isVariable = path.at(-1) === 'value' && path.at(-3) === 'env';
  const holders = typeof path.at(-1) === 'number' ? TEXT_LISTS : TEXT_MAPS;
  return isVariable || holders.has(path.at(-2)) ? 'text' : undefined;
}

function memberContextOf(
  parent: MemberContext,
  step: string | number,
  object: Manifest['object'],
): MemberContext {
  const path = [...parent.path, step];
  const outer = parent.schema ?? {};
  const schema = typeof step === 'number' ? outer.items : memberSchema(outer, step);
  if (!schema) {
    const inherited = parent.use === 'free' || parent.use === 'other' ? parent.use : 'unknown';
    return { path, use: (inherited !== 'other' && useByName(path, object)) || inherited };
  }
  // An ignored field is never read, and a quantity is a number however it is written.
  if (schema.support?.level === 'ignored' || isQuantitySchema(schema)) return { path, use: 'other' };
  if (schema['x-kubernetes-preserve-unknown-fields']) return { path, schema, use: 'free' };
  if (schema.type !== 'string') return { path, schema, use: 'other' };
  // In a field of its own, null means unset. In a map or a list, it loses an entry.
  return {
    path,
    schema,
    use: schema === outer.items || schema === outer.additionalProperties ? 'string' : 'unknown',
  };
}

function readingOf(typed: string, value: unknown): string {
  if (typed.startsWith('!')) return 'a tag, which it drops';
  if (value === null) return 'no value';
  if (typeof value === 'boolean') return 'a boolean';
  if (/^[-+]?0[\d_]+$/.test(typed) && !/[89]/.test(typed)) return 'an octal number';
  return /^[-+]?\d{16,}$/.test(typed) ? 'a number, which it rounds' : 'a number';
}

function problemWithValue(use: Use, value: unknown, typed: string | undefined): string | undefined {
  if (typeof value === 'object' && value !== null) return undefined;
  if (use === 'other' || (use === 'unknown' && !typed?.startsWith('!'))) return undefined;
  const reading = `kubectl reads this as ${readingOf(typed ?? '', value)}`;
  if (use === 'string' && value === null)
    return `${reading}; put it in quotes, write "" for empty text, or remove it`;
  if (typed === undefined)
    return use === 'string' && typeof value !== 'string'
      ? `${reading}, but only text is allowed; put it in quotes`
      : undefined;
  // Nothing was typed, so nothing is changed.
  if (typed === '') return undefined;
  const plain =
    use === 'free' && typeof value !== 'string'
      ? ', or if it is not text, write it plainly, like 8, 1.5, true or null'
      : '';
  return `${reading}, so it does not arrive as typed; put it in quotes${plain}`;
}

function* walk(manifest: Manifest, parent: object, context: MemberContext): Generator<Finding> {
  const typed = manifest.typedIn(parent);
  const members: Iterable<[string | number, unknown]> = Array.isArray(parent)
    ? parent.entries()
    : Object.entries(parent);
  for (const [step, value] of members) {
    // The API server discards the status of a manifest.
    if (step === 'status' && context.path.length === 0) continue;
    const member = memberContextOf(context, step, manifest.object);
    const { path, use } = member;
    const how = typed?.get(step);
    // Such settings are meant to hold numbers and booleans, and `0.50` or `off` mostly means the same when it arrives.
    const isSetting = path.some(holdsNestedSettings);
    if (how?.key !== undefined) {
      const isUnread = use === 'unknown' || (use === 'other' && !member.schema);
      const message = `kubectl does not read the key ${how.key} as text, so it does not arrive as typed; put it in quotes`;
      yield { severity: isUnread || isSetting ? 'warning' : 'invalid', path, message };
    }
    const problem = problemWithValue(use, value, how?.value);
    if (problem) yield { severity: isSetting ? 'warning' : 'invalid', path, message: problem };
    if (Array.isArray(value) || isRecord(value)) yield* walk(manifest, value, member);
  }
}

/** Every key and value that is meant as text and would not arrive as typed. A kind that is not ours has no `schema`. */
export function findCoercedScalars(manifest: Manifest, schema?: Schema): Finding[] {
  return limitFindings([
    ...walk(manifest, manifest.object, { path: [], schema, use: schema ? 'other' : 'unknown' }),
  ]);
}
