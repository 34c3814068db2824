// Hands a jar to a session cluster and runs it. The jar's id is stored between the two.
import { ConditionError } from '../../../runtime/status/condition-error.ts';
import { FlinkRefusal, type FlinkRest } from '../client/rest.ts';
import type { JobRecord } from '../lifecycle/record.ts';
import type { JobState } from '../model/job-state.ts';
import { UNCLAIMED_STATE_KEY } from '../model/session-job.ts';
import type { SessionJob } from './adapter.ts';
import { takeJar } from './jars.ts';
import { jobIdSuffix, type SessionProgram } from './program.ts';
import { submittedProperties } from './properties.ts';
import { versionAt, type SessionJobContext } from './session.ts';
import { jarReadiness } from './stored-jar.ts';

export async function uploadJar(
  job: SessionJob,
  program: SessionProgram,
  rest: FlinkRest,
  context: SessionJobContext,
): Promise<string> {
  const file = await takeJar(program, job, context);
  if (typeof file !== 'string') throw new ConditionError(jarReadiness(file));
  await removeJars(job, rest);
  return rest.upload(file, `${jobIdSuffix(job)}.jar`, context.settings.jarSeconds * 1000);
}

/** Uploaded jars fill the JobManager's disk, and a running job has its own copy. */
export async function removeJars(job: SessionJob, rest: FlinkRest): Promise<void> {
  for (const id of await rest.jars()) if (id.endsWith(`_${jobIdSuffix(job)}.jar`)) await rest.removeJar(id);
}

function runRequest(
  { model, state }: SessionJob,
  program: SessionProgram,
  job: JobState,
): Record<string, unknown> {
  const { entryClass, args, parallelism } = program;
  // In the request, this reaches a Flink that takes no properties too.
  const implied = model.impliedProperties?.[UNCLAIMED_STATE_KEY];
  const allowNonRestoredState =
    program.allowNonRestoredState ?? (implied === undefined ? undefined : implied === 'true');
  const flinkConfiguration = submittedProperties(
    { ...model.impliedProperties, ...program.properties },
    job,
    versionAt(state.session),
  );
  const checkpoints = job.guard?.checkpoints;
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
  job: SessionJob,
  program: SessionProgram,
  record: JobRecord,
  rest: FlinkRest,
): Promise<JobRecord> {
  try {
    await rest.run(job.state.jarId ?? '', runRequest(job, program, record.job));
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
