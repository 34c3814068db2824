// The one redactor. Text from a container, an engine or the API server goes through it on its way to a log,
// an Event, a status, a plan or the dashboard.
import { isRecord, mapTexts } from '../object.ts';
import { credentialSpansIn, type TextSpan } from './secret-patterns.ts';
import { findSpecTexts, type SpecTexts } from './secrets.ts';

export const HIDDEN = '***';

/** Hiding a shorter value would garble more than it protects. */
const MIN_SECRET_LENGTH = 4;
/** A secret that is short, or an ordinary word such as `flink`, is hidden only where it stands alone. */
const COMMON_TEXT = /^(.{1,5}|[a-z]{1,12})$/;
const MIN_FRAGMENT_LENGTH = 20;

/** A checkpoint's or savepoint's location, without any login or query. People copy these from messages. */
const STORAGE_PATH =
  /\b(?:(?:s3[anp]?|gs|abfss?|wasbs?|hdfs|viewfs|oss|cosn|obs):\/\/(?:[\w.@-]{1,255}(?::\d+)?)?|file:)\/[^\s?"',;]*/g;

/** A secret as it may be printed: whole, escaped, line by line, or as the password of a login. */
function spellingsOf(secret: string): string[] {
  if (/^[\w.-]*$/.test(secret)) return secret.length >= MIN_SECRET_LENGTH ? [secret] : [];
  const plain = secret.replace(/^(["'])(.*)\1$/s, '$2');
  const parts = [plain, ...plain.split(/\\?\r?\n/), /^[\w.%+-]*:(?!\/\/)(\S+)$/.exec(plain)?.[1] ?? ''];
  return parts
    .map((part) => part.trim())
    .flatMap((part) => [
      part,
      JSON.stringify(part).slice(1, -1),
      new URLSearchParams({ '': part }).toString().slice(1),
      new URLSearchParams(`v=${part}`).get('v') ?? '',
      part.replace(/\\(.)/g, '$1'),
    ])
    .filter(({ length }) => length >= MIN_SECRET_LENGTH);
}

/** Each spec's secrets are found once: a pass redacts several texts, and a cached spec outlives many passes. */
const knownTexts = new WeakMap<object, SpecTexts>();
const NO_TEXTS: SpecTexts = { secrets: [], paths: [] };

function textsIn(source: object): SpecTexts {
  const { metadata, status, ...content } = source as Record<string, unknown>;
  const spec = metadata && isRecord(content.spec) ? content.spec : source;
  let texts = knownTexts.get(spec);
  if (!texts) {
    const { secrets, paths } = findSpecTexts(spec === source ? content : spec);
    texts = secrets.length > 0 ? { secrets: [...new Set(secrets.flatMap(spellingsOf))], paths } : NO_TEXTS;
    knownTexts.set(spec, texts);
  }
  return texts;
}

function occurrencesOf(part: string, text: string): TextSpan[] {
  const spans: TextSpan[] = [];
  for (let start = text.indexOf(part); start >= 0; start = text.indexOf(part, start + part.length))
    spans.push({ start, end: start + part.length });
  return spans;
}

/** A long secret, such as a token, may have lost its start or its end when a message was cut to length. */
function fragmentsOf(secret: string, text: string): TextSpan[] {
  if (secret.length <= MIN_FRAGMENT_LENGTH || /\s/.test(secret)) return [];
  const [head] = occurrencesOf(secret.slice(0, MIN_FRAGMENT_LENGTH), text).slice(-1);
  const [tail] = occurrencesOf(secret.slice(-MIN_FRAGMENT_LENGTH), text);
  if (head) while (head.end < text.length && text[head.end] === secret[head.end - head.start]) head.end++;
  if (tail)
    while (tail.start > 0 && text[tail.start - 1] === secret.at(tail.start - 1 - tail.end)) tail.start--;
  return [head, tail].filter((span) => span !== undefined);
}

/** Whether the span is not part of a name, a host or a path. MySQL takes its password right after `-p`. */
const standsAlone = (text: string, { start, end }: TextSpan): boolean =>
  /(^|[^\w./-]|-p)$/.test(text.slice(Math.max(0, start - 2), start)) &&
  !/^([\w/-]|[.:]\w)/.test(text.slice(end, end + 2));

/** For each character, whether it is part of a path that must stay as it is. */
function pathMaskOf(text: string, paths: string[]): Uint8Array {
  const mask = new Uint8Array(text.length);
  for (const { index, 0: path } of text.matchAll(STORAGE_PATH)) mask.fill(1, index, index + path.length);
  for (const { start, end } of paths.flatMap((path) => occurrencesOf(path, text))) mask.fill(1, start, end);
  return mask;
}

/**
 * Hides every secret that these objects or specs hold, and anything that has the shape of a credential.
 * It never changes a storage path, even one that a password happens to be part of.
 */
export function redact(sources: readonly (object | undefined)[], text: string): string {
  const known = sources.filter(isRecord).map(textsIn);
  const secrets = known.flatMap((texts) => texts.secrets);
  const quoted = secrets.flatMap((secret) => [
    ...occurrencesOf(secret, text).filter((span) => !COMMON_TEXT.test(secret) || standsAlone(text, span)),
    ...fragmentsOf(secret, text),
  ]);
  const spans = [...quoted, ...credentialSpansIn(text)].sort((a, b) => a.start - b.start);
  if (spans.length === 0) return text;

  const paths = known.flatMap((texts) => texts.paths);
  const isInPath = pathMaskOf(text, paths);
  let result = '';
  let done = -1;
  for (const { start, end } of spans) {
    if (!isInPath.subarray(start, end).includes(0)) continue;
    if (start > done) result += text.slice(Math.max(done, 0), start) + HIDDEN;
    done = Math.max(done, end);
  }
  return result + text.slice(Math.max(done, 0));
}

const MESSAGE_FIELDS = new Set(['message', 'error', 'errorMessage', 'failureReasons']);

/** A status with the fields that hold prose redacted. The other fields are read back, and must stay exact. */
export function redactMessages<T>(sources: readonly object[], status: T): T {
  return mapTexts(status, (text, field) => (MESSAGE_FIELDS.has(field) ? redact(sources, text) : text));
}
