// The pipeline that `validate`, `render` and `plan` share, so that all three accept the same manifests.
import { describeFinding, type Finding, formatPath, isBlocking } from '../schema/finding.ts';
import { groupKindOf } from '../schema/group-kind.ts';
import type { ResourceDefinition } from '../schema/resource-definition.ts';
import { keyOf, type KubeObject } from '../schema/object.ts';
import { admit, wholeSchema } from '../manifests/admit.ts';
import { type Diagnostic, formatPosition, type FilePosition } from '../manifests/diagnostic.ts';
import { identify } from '../manifests/identify.ts';
import { nameIn } from '../manifests/metadata.ts';
import { type Manifest, readManifests } from '../manifests/read.ts';
import { findCoercedScalars } from '../manifests/coerced-scalars.ts';
import { configureApis } from '../operator/api-selection.ts';
import { KINDS } from '../operator/kinds.ts';
import { resolveSettings } from '../runtime/settings/settings.ts';
import type { ManifestEntry } from '../preview/plan.ts';
import { print } from './output.ts';

export interface ManifestFlags {
  namespace?: string;
  flinkDefaults?: string;
}

interface ValidationResult {
  /** The number of objects of Spillway's kinds, valid or not. */
  checked: number;
  skipped: number;
  errors: number;
  warnings: number;
  /** The rendered children of the valid objects. */
  children: KubeObject[];
  /** Every object whose kind is clear. */
  entries: (ManifestEntry & { place: FilePosition })[];
}

/** A name or key from a file must not start a line of its own, or steer the terminal. */
export function printable(line: string): string {
  return line.replace(/\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

function titleOf({ object }: Manifest): string {
  const parts = [object.kind, nameIn(object.metadata)].filter((part) => typeof part === 'string');
  return parts.join(' ') || 'object';
}

function diagnose(manifest: Manifest, findings: Finding[]): Diagnostic[] {
  return findings
    .map((finding): Diagnostic => {
      const prefixes = { invalid: '', warning: '', ignored: 'ignored: ', refused: 'not supported: ' };
      const message = prefixes[finding.severity] + finding.message;
      return {
        level: isBlocking(finding) ? 'error' : 'warning',
        place: manifest.positionOf(finding.path),
        message: `${titleOf(manifest)}: ${describeFinding({ ...finding, message })}`,
      };
    })
    .sort((a, b) => (a.place.line ?? 0) - (b.place.line ?? 0));
}

/** Runs `admit`, and also reports values that kubectl would change, such as `01234`, which no cluster can notice. */
function admitAsTyped(
  kind: ResourceDefinition,
  manifest: Manifest,
  namespace?: string,
): ReturnType<typeof admit> {
  const { findings, object } = admit(kind, manifest.object, namespace);
  const refused = new Set(findings.filter(isBlocking).map(({ path }) => formatPath(path)));
  const retyped = findCoercedScalars(manifest, wholeSchema(kind)).filter(
    ({ path }) => !refused.has(formatPath(path)),
  );
  return { findings: [...findings, ...retyped], object: retyped.some(isBlocking) ? undefined : object };
}

/** Checks and renders every object in `files`, printing each problem to `stream` as it is found. */
export async function validateManifests(
  files: string[],
  stream: NodeJS.WriteStream,
  { namespace, flinkDefaults }: ManifestFlags,
): Promise<ValidationResult> {
  const { SPILLWAY_FLINK_DEFAULTS } = process.env;
  for (const warning of await configureApis(resolveSettings({ flinkDefaults }, { SPILLWAY_FLINK_DEFAULTS })))
    print(stream, `${printable(`warning: ${warning}`)}\n`);
  const result: ValidationResult = {
    checked: 0,
    skipped: 0,
    errors: 0,
    warnings: 0,
    children: [],
    entries: [],
  };
  const firstPlaces = new Map<string, FilePosition>();
  const report = ({ level, place, message }: Diagnostic): void => {
    if (level === 'error') result.errors++;
    if (level === 'warning') result.warnings++;
    print(stream, `${printable(`${formatPosition(place)}: ${level}: ${message}`)}\n`);
  };

  for await (const manifest of readManifests(files, report)) {
    const identity = identify(manifest.object, KINDS);
    const place = manifest.positionOf([]);
    if (identity.outcome === 'foreign') {
      result.skipped++;
      result.entries.push({ object: manifest.object, findings: [], place });
      const { advice } = identity;
      const message = `${titleOf(manifest)}: skipped${advice ? `. ${advice}` : ', not a Spillway kind'}`;
      report({ level: advice ? 'warning' : 'note', place, message });
      diagnose(manifest, findCoercedScalars(manifest)).forEach(report);
      continue;
    }
    if (identity.outcome === 'mistaken') {
      diagnose(manifest, identity.findings).forEach(report);
      continue;
    }

    result.checked++;
    const { findings, object } = admitAsTyped(identity.kind, manifest, namespace);
    diagnose(manifest, findings).forEach(report);
    result.entries.push({ kind: identity.kind, object: manifest.object, findings, admitted: object, place });
    if (!object) continue;
    if (!identity.kind.isInert?.(object)) result.children.push(...identity.kind.render(object));

    const key = `${groupKindOf(object)}/${keyOf(object.metadata)}`;
    const first = firstPlaces.get(key);
    if (!first) firstPlaces.set(key, place);
    else {
      const message = `also defined at ${formatPosition(first)}; applied together, the last one wins`;
      report({ level: 'warning', place, message: `${titleOf(manifest)}: ${message}` });
    }
  }

  // An empty pipe usually means that the command before it failed.
  if (result.checked + result.skipped + result.errors === 0) {
    const file = files.map((name) => (name === '-' ? '<stdin>' : name)).join(', ');
    report({ level: 'error', place: { file }, message: 'no objects found; pass files that hold manifests' });
  }
  return result;
}
