// Hands a jar to a session cluster and runs it. The jar's id is stored between the two.
import type { ReconcileContext } from '../../../runtime/controller/reconciler.ts';
import { ConditionError } from '../../../runtime/status/condition-error.ts';
import { stalled } from '../../../schema/conditions.ts';
import { FlinkRefusal, type FlinkRest } from '../client/rest.ts';
import type { JobRecord } from '../lifecycle/record.ts';
import type { FlinkJob } from '../model/flink-job.ts';
import type { JobState } from '../model/job-state.ts';
import { isAtLeast } from '../model/version.ts';
import { guardedProperties, withoutChangelog } from '../render/config.ts';
import type { JarCache } from './jar-cache.ts';
import { takeJar } from './jars.ts';
import { jobIdSuffix, type SessionProgram } from './program.ts';
import { versionAt } from './session.ts';

export async function uploadJar(
  job: FlinkJob,
  program: SessionProgram,
  { rest, jarCache, context }: { rest: FlinkRest; jarCache: JarCache; context: ReconcileContext },
): Promise<string> {
  const file = await takeJar(program, job, jarCache, context);
  if (typeof file !== 'string') throw new ConditionError(stalled(file.reason, file.message));
  await removeJars(job, rest);
  return rest.upload(file, `${jobIdSuffix(job)}.jar`, context.settings.jarSeconds * 1000);
}

/** They fill the JobManager's disk, and a running job has its own copy. */
export async function removeJars(job: FlinkJob, rest: FlinkRest): Promise<void> {
  for (const id of await rest.jars()) if (id.endsWith(`_${jobIdSuffix(job)}.jar`)) await rest.removeJar(id);
}

function runRequest(
  { spec, status }: FlinkJob,
  program: SessionProgram,
  job: JobState,
): Record<string, unknown> {
  const { entryClass, args, parallelism, allowNonRestoredState } = program;
  const version = versionAt(status?.session);
  const checkpoints = job.guard?.checkpoints;
  const flinkConfiguration = {
    ...(spec.name && { 'pipeline.name': spec.name }),
    ...(job.fromSavepoint && isAtLeast(version, 1, 17) && withoutChangelog(version)),
    ...(checkpoints && {
      ...guardedProperties(version),
      'execution.checkpointing.dir': checkpoints,
      'state.checkpoints.dir': checkpoints,
    }),
  };
  return {
    jobId: job.id,
    entryClass,
    programArgsList: args,
    parallelism,
    allowNonRestoredState,
    savepointPath: job.fromSavepoint && checkpoints ? `${job.fromSavepoint}/_metadata` : job.fromSavepoint,
    ...(Object.keys(flinkConfiguration).length > 0 && { flinkConfiguration }),
  };
}

/** Flink takes each job id once, so this may be repeated for as long as that JobManager lives. */
export async function runJar(
  job: FlinkJob,
  program: SessionProgram,
  record: JobRecord,
  rest: FlinkRest,
): Promise<JobRecord> {
  try {
    await rest.run(job.status?.jarId ?? '', runRequest(job, program, record.job));
    return record;
  } catch (error) {
    if (!(error instanceof FlinkRefusal) || (error.code >= 500 && !error.blamesProgram)) throw error;
    // main() may have submitted its job before it threw, or an earlier call may have.
    if ((await rest.jobs()).some(({ id }) => id === record.job.id)) return record;
    if (error.message.includes('DuplicateJobSubmission')) return record;
    const isLost = /Jar file .* does not exist/.test(error.message);
    const failureReasons = [isLost ? 'the JobManager was lost, and the jar with it' : error.message];
    return { ...record, job: { ...record.job, state: isLost ? 'Lost' : 'DeployFailed', failureReasons } };
  }
}
