// Where Flink keeps its record of an ended job, under `jobmanager.archive.fs.dir`:
//
//   <job id>                                                  up to 2.2, and for a main() that failed
//   <cluster id>/applications/<application id>/jobs/<job id>  from 2.3
//
// A submitted job is an application of its own, with the job's id. A JobManager that runs main() would
// make up both ids, so Spillway sets them. The image's tag is not trusted to tell the layouts apart.
import { isWithin, parentOf, under } from './location.ts';
import { DEFAULT_CLUSTER_ID } from './protocol.ts';
import type { RunClaim } from './runs.ts';
import type { Storage } from './storage/storage.ts';

type Job = Pick<RunClaim, 'archive' | 'jobId' | 'clusterId'>;

const ID = /^[0-9a-f]{32}$/;

/** The folder that holds the archive of a job whose runs are in `store`. Undefined unless the job has ended. */
export async function findArchive(storage: Storage, store: string, job: Job): Promise<string | undefined> {
  for await (const folder of foldersFor(storage, store, job))
    if ((await storage.size(under(folder, job.jobId))) !== undefined) return folder;
  return undefined;
}

async function* foldersFor(storage: Storage, store: string, job: Job): AsyncGenerator<string> {
  const { archive, jobId, clusterId = DEFAULT_CLUSTER_ID } = job;
  if (!archive || !storage.reaches(archive)) return;
  yield archive;
  yield under(archive, clusterId, 'applications', jobId, 'jobs');
  // A launch may have had ids of Flink's making. Only the resource's own folder is small enough to search:
  // a session cluster's, or a history server's, may hold thousands of jobs.
  if (!isWithin(archive, store)) return;
  for (const name of await storage.list(archive)) {
    if (!ID.test(name) || (await storage.size(under(archive, name))) !== undefined) continue;
    const applications = under(archive, name, 'applications');
    for (const id of await storage.list(applications)) yield under(applications, id, 'jobs');
  }
}

export async function removeArchive(storage: Storage, store: string, job: Job): Promise<void> {
  // A FlinkJob's archive is its session cluster's, in the same namespace. One that a user chose is not ours.
  if (!job.archive || !isWithin(job.archive, parentOf(parentOf(store)))) return;
  const folder = await findArchive(storage, store, job);
  if (!folder) return;
  // An application with another id may hold the jobs of other launches too.
  const isAlone = folder.endsWith(`/applications/${job.jobId}/jobs`);
  await storage.removeTree(isAlone ? parentOf(folder) : under(folder, job.jobId));
}
