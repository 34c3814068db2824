// What a session job runs: the part of its spec that only a new launch can take up. A revision stores it.
import { digest, sameJson } from '../../../schema/json.ts';
import type { Properties, StoreOwner } from '../model/cluster.ts';
import { holdsSecrets } from '../model/secrets.ts';
import { nameRevision, publicHashOf, type RevisionRules } from '../revisions.ts';
import type { SessionJob } from './adapter.ts';

/** The members' names are stored in revisions. */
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
  allowNonRestoredState?: boolean;
  properties?: Properties;
}

/** Whether the jar is in one of Flink's file systems, such as S3, which only the session cluster's pods can read. */
export const isInFileSystem = (uri: string | undefined): boolean =>
  /^(?!https?:)[a-z][\w+.-]*:/i.test(uri ?? '');

/** A URL without its login and query, which may be secret, and may be renewed while the jar stays the same. */
export function publicUri(uri: string | undefined): string | undefined {
  if (isInFileSystem(uri)) return uri;
  if (!uri || !URL.canParse(uri)) return undefined;
  const { origin, pathname } = new URL(uri);
  return origin + pathname;
}

export function programOf({ model }: SessionJob, jarDigest: string | undefined): SessionProgram {
  const { cluster, key, jar, entryClass, args, parallelism, allowNonRestoredState, properties = {} } = model;
  const address = jar.reference
    ? { jarRef: jar.reference, jarPullSecret: jar.pullSecret || undefined }
    : { jarUri: jar.url };
  return {
    flinkCluster: cluster,
    key,
    ...address,
    jarDigest,
    entryClass,
    args,
    parallelism,
    allowNonRestoredState,
    ...(Object.keys(properties).length > 0 && { properties }),
  };
}

/** The job's folder in the checkpoint store. */
export function storeOwnerOf(job: SessionJob, { key }: SessionProgram): StoreOwner {
  return { kind: job.kind, namespace: job.metadata.namespace, identity: key };
}

/** The programs of the present revision, the last good one and one that was given up, if their records are there. */
export interface RecordedPrograms {
  running?: SessionProgram;
  stable?: SessionProgram;
  rolledBack?: SessionProgram;
  /** The public hash of the present revision, if its Secret is gone. */
  publicHash?: string;
}

/** A login or a signature in the jar's address may be renewed with no restart. */
function restartKeyOf({ jarPullSecret, jarUri, ...program }: SessionProgram): object {
  return { ...program, jarUri: publicUri(jarUri) };
}

/** The name of the program's revisions, less their number. Released hashes must stay as they are. */
export function revisionNameOf(
  job: SessionJob,
  program: SessionProgram,
  recorded: RecordedPrograms = {},
): string {
  const restartKey = restartKeyOf(program);
  const { currentRevision, stableRevision } = job.state.revision ?? {};
  return nameRevision(job, {
    restartKey,
    publicHash: recorded.publicHash,
    holdsSecrets: () => holdsSecrets(restartKey),
    matches(revision) {
      const older = revision === stableRevision ? recorded.stable : recorded.rolledBack;
      const other = revision === currentRevision ? recorded.running : older;
      // An adopted launch stands for whichever jar is at its address, until that has been read.
      return (
        other &&
        sameJson(restartKeyOf({ ...other, jarDigest: other.jarDigest ?? program.jarDigest }), restartKey)
      );
    },
    jarDigest: { wanted: program.jarDigest, running: job.state.job?.jarDigest },
  });
}

export const JOB_REVISIONS: RevisionRules<{ program: SessionProgram }> = {
  // A signed address may have its signature under any name.
  needsSecret: ({ program }) => holdsSecrets(program) || /[?@]/.test(program.jarUri ?? ''),
  publicPartOf: ({ program }) => ({ publicHash: publicHashOf(restartKeyOf(program)) }),
};

/** Every job id of one resource ends in this, so that a job which has outlived its launch can be recognised. */
export function jobIdSuffix({ metadata }: SessionJob): string {
  return digest(metadata.uid ?? '', 12);
}

export function jobIdOf(job: SessionJob, revision: string): string {
  return digest([job.metadata.uid ?? '', revision], 20) + jobIdSuffix(job);
}
