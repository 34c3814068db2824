import type { FieldPath } from '../schema/finding.ts';
import { isRecord } from '../schema/object.ts';
import { type FilePosition, positionFinder, type DiagnosticSink, UnreadableInput } from './diagnostic.ts';
import { type DocumentText, findJsonError, splitDocuments, startsLikeJson } from './documents.ts';
import { readSources, type SourceFile } from './sources.ts';
import { parseSyntax } from './yaml-syntax.ts';
import { type DocumentValue, readValue } from './yaml-values.ts';

/** One object as it was written. Nothing about its fields has been checked. */
export interface Manifest {
  object: Record<string, unknown>;
  /** Where a field was written; for a missing one, the nearest field around it. */
  positionOf: (path: FieldPath) => FilePosition;
  typedIn: DocumentValue['typedIn'];
}

function parseDocument(
  { format, text }: DocumentText,
  warn: (offset: number, message: string) => void,
): DocumentValue {
  const jsonError = format === 'json' ? findJsonError(text) : undefined;
  if (jsonError !== undefined) {
    throw new UnreadableInput('not valid JSON; check the commas, quotes and brackets', jsonError);
  }
  // kubectl ends the last line too, which shows in a block scalar. Neither step moves an offset.
  const lines = text.replace(/\r(?!\n)/g, '\n');
  return readValue(parseSyntax(lines.endsWith('\n') ? lines : `${lines}\n`, format), warn);
}

/** The object itself, or the items of a list, however deep. */
function* unpack(
  value: unknown,
  { positionOf, typedIn }: Omit<Manifest, 'object'>,
  report: DiagnosticSink,
): Generator<Manifest> {
  const fail = (path: FieldPath, message: string): void =>
    report({ level: 'error', place: positionOf(path), message });
  if (!isRecord(value)) {
    const remedy = Array.isArray(value) ? '; separate objects with ---, or put them in a List' : '';
    return fail([], `not a Kubernetes object, which is a map with apiVersion, kind and metadata${remedy}`);
  }
  const { apiVersion, kind, items } = value;
  if (typeof kind !== 'string' || !kind.endsWith('List') || (items === undefined && kind !== 'List')) {
    return yield { object: value, positionOf, typedIn };
  }
  if (items === null) return;
  if (!Array.isArray(items)) return fail(['items'], `${kind}: items: must be a list of objects`);

  for (const [index, item] of items.entries()) {
    // The API server leaves the type off the items of a `<Kind>List`.
    const isUntyped = kind !== 'List' && isRecord(item) && !item.kind && !item.apiVersion;
    const typed: unknown = isUntyped ? { ...item, apiVersion, kind: kind.slice(0, -'List'.length) } : item;
    yield* unpack(typed, { positionOf: (path) => positionOf(['items', index, ...path]), typedIn }, report);
  }
}

/** The objects in one file's text. A document that cannot be read is reported and left out. */
export function* parseManifests({ file, text }: SourceFile, report: DiagnosticSink): Generator<Manifest> {
  const positionAt = positionFinder(file, text);
  for (const document of splitDocuments(text)) {
    const positionIn = (offset: number): FilePosition => positionAt(document.offset + offset);
    const warn = (offset: number, message: string): void =>
      report({ level: 'warning', place: positionIn(offset), message });
    let parsed: DocumentValue;
    try {
      parsed = parseDocument(document, warn);
    } catch (error) {
      if (!(error instanceof UnreadableInput)) throw error;
      report({ level: 'error', place: positionIn(error.offset), message: error.message });
      continue;
    }
    if (document.offset === 0 && document.format === 'yaml' && startsLikeJson(text)) {
      const message = 'starts like JSON but is YAML, which older kubectl refuses; make --- the first line';
      warn(findJsonError(document.text) ?? 0, message);
    }
    const positionOf = (path: FieldPath): FilePosition => positionIn(parsed.offsetOf(path));
    if (parsed.value !== null) yield* unpack(parsed.value, { positionOf, typedIn: parsed.typedIn }, report);
  }
}

/** The objects in files, folders or `-`, in the order that `kubectl apply -f` takes them. */
export async function* readManifests(
  paths: readonly string[],
  report: DiagnosticSink,
): AsyncGenerator<Manifest> {
  for await (const source of readSources(paths, report)) yield* parseManifests(source, report);
}
