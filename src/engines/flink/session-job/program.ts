// What a FlinkJob runs: the part of its spec that only a new launch can take up. A revision stores it.
import { digest, sameJson } from '../../../schema/json.ts';
import { isRecord } from '../../../schema/object.ts';
import type { FlinkJob, FlinkJobSpec } from '../model/flink-job.ts';
import { holdsSecrets } from '../model/secrets.ts';
import { nameRevision, publicHashOf, type RevisionRules } from '../revisions.ts';

export interface SessionProgram {
  flinkCluster: string;
  key: string;
  jarRef?: string;
  jarUri?: string;
  jarPullSecret?: string;
  jarDigest?: string;
  entryClass?: string;
  args: string[];
  parallelism?: number;
  allowNonRestoredState: boolean;
}

export function argumentsOf({ args }: FlinkJobSpec): string[] {
  if (Array.isArray(args)) return args.map(String);
  if (!isRecord(args)) return [];
  return Object.keys(args)
    .sort()
    .flatMap((key) => [`--${key}`, String(args[key])]);
}

/** Without what may be a secret, and may be renewed while the jar stays the same. */
export function publicUri(uri: string | undefined): string | undefined {
  if (!uri || !URL.canParse(uri)) return undefined;
  const { origin, pathname } = new URL(uri);
  return origin + pathname;
}

export function programOf({ metadata, spec }: FlinkJob, jarDigest: string | undefined): SessionProgram {
  const { flinkCluster, key, jarRef, jarUri, jarPullSecret, entryClass, parallelism, allowNonRestoredState } =
    spec;
  return {
    flinkCluster,
    key: key || metadata.name,
    ...(jarRef ? { jarRef, jarPullSecret: jarPullSecret || undefined } : { jarUri }),
    jarDigest,
    entryClass: entryClass || undefined,
    args: argumentsOf(spec),
    parallelism: parallelism || undefined,
    allowNonRestoredState,
  };
}

/** The programs of the present revision, the last good one and one that was given up, if their records are there. */
export interface RecordedPrograms {
  running?: SessionProgram;
  stable?: SessionProgram;
  rolledBack?: SessionProgram;
  /** Of the present revision, if its Secret is gone. */
  publicHash?: string;
}

/** A login or a signature in the jar's address may be renewed with no restart. */
function restartingPart({ jarPullSecret, jarUri, ...program }: SessionProgram): object {
  return { ...program, jarUri: publicUri(jarUri) };
}

/** The name of its revisions, less their number. Released hashes must stay as they are. */
export function revisionNameOf(
  job: FlinkJob,
  program: SessionProgram,
  recorded: RecordedPrograms = {},
): string {
  const restartKey = restartingPart(program);
  const { currentRevision, stableRevision } = job.status?.revision ?? {};
  return nameRevision(
    { ...job, state: job.status ?? {} },
    {
      restartKey,
      publicHash: recorded.publicHash,
      holdsSecrets: () => holdsSecrets(restartKey),
      matches(revision) {
        const older = revision === stableRevision ? recorded.stable : recorded.rolledBack;
        const other = revision === currentRevision ? recorded.running : older;
        return other && sameJson(restartingPart(other), restartKey);
      },
      jarDigest: { wanted: program.jarDigest, running: job.status?.job?.jarDigest },
    },
  );
}

export const JOB_REVISIONS: RevisionRules<{ program: SessionProgram }> = {
  // A signed address may have its signature under any name.
  needsSecret: ({ program }) => holdsSecrets(program) || /[?@]/.test(program.jarUri ?? ''),
  publicPartOf: ({ program }) => ({ publicHash: publicHashOf(restartingPart(program)) }),
};

/** Every job of one resource ends in this, so that one which outlived its launch can be told. */
export function jobIdSuffix({ metadata }: FlinkJob): string {
  return digest(metadata.uid ?? '', 12);
}

export function jobIdOf(job: FlinkJob, revision: string): string {
  return digest([job.metadata.uid ?? '', revision], 20) + jobIdSuffix(job);
}
