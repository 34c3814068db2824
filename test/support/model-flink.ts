// A small model of one JobManager and its store, which knows which state has been committed.
import { folderOf } from '../../src/guard/location.ts';
import { isReadable } from '../../src/guard/storage/schemes.ts';
import type { Storage } from '../../src/guard/storage/storage.ts';
import { archiveOf, metadataOf, stoppedIn } from './flink-files.ts';

export function memoryStorage(files: Map<string, Buffer>): Storage {
  const below = (directory: string) => [...files.keys()].filter((file) => file.startsWith(`${directory}/`));
  return {
    reaches: isReadable,
    list: async (directory) => [
      ...new Set(below(directory).map((file) => file.slice(directory.length + 1).split('/')[0]!)),
    ],
    size: async (file) => files.get(file)?.length,
    writtenAt: async () => undefined,
    read: async (file, range) => files.get(file)?.subarray(range?.start, range?.end),
    write: async (file, text) => void files.set(file, Buffer.from(text)),
    makeDirectory: async () => undefined,
    removeTree: async (directory) => [directory, ...below(directory)].forEach((file) => files.delete(file)),
  };
}

export interface Submission {
  id: string;
  checkpoints: string;
  restoreFrom?: string;
  archive?: string;
}

export class ModelFlink {
  readonly files = new Map<string, Buffer>();
  readonly storage = memoryStorage(this.files);
  now = Date.UTC(2030, 0);
  /** The folder of the newest state that committed output. */
  committed: string | undefined;
  /** Changes with each JobManager process, and is undefined while there is none. */
  process: number | undefined;
  job: any;
  #counter = 0;

  get isRunning() {
    return this.job?.state === 'RUNNING';
  }

  boot() {
    this.process ??= ++this.#counter;
  }

  crash() {
    this.process = this.job = undefined;
  }

  submit(submission: Submission) {
    const restored = submission.restoreFrom && folderOf(submission.restoreFrom);
    if (this.isRunning) throw new Error('a second job was started beside the first');
    if (restored !== this.committed) throw new Error(`started from ${restored}, not from ${this.committed}`);
    if (restored && !this.files.has(`${restored}/_metadata`)) throw new Error(`${restored} has been deleted`);
    this.job = { ...submission, restored, state: 'RUNNING', startMs: this.now, triggers: new Map() };
  }

  checkpoint() {
    const { job } = this;
    const id = ++this.#counter;
    this.files.delete(`${job.checkpoint?.path}/_metadata`);
    job.checkpoint = { id, path: `${job.checkpoints}/${job.id}/chk-${id}`, timeMs: this.now };
    this.files.set(`${job.checkpoint.path}/_metadata`, metadataOf(1, 'Checkpoint'));
    this.committed = job.checkpoint.path;
  }

  /** `cut`: the JobManager dies once the savepoint is written, before it records the job's end. */
  answerSavepoint(outcome: 'done' | 'failed' | 'cut') {
    const { job } = this;
    if (!this.isRunning || !job.request) return;
    const { triggerID, triggerReason, directory } = job.request;
    job.request = undefined;
    if (outcome === 'failed') return void job.triggers.set(triggerID, { type: 'failed', cause: 'expired' });
    const id = ++this.#counter;
    const stoppedJob = triggerReason !== 'scheduled' && triggerReason !== 'user requested';
    const path = `${directory}/savepoint-${job.id.slice(0, 6)}-${id}`;
    this.files.set(`${path}/_metadata`, metadataOf(id, stoppedJob ? 'Suspend Savepoint' : 'Savepoint'));
    job.savepoint = { id, path, stoppedJob, timeMs: this.now };
    job.triggers.set(triggerID, { type: 'done', location: path });
    if (stoppedJob) this.committed = path;
    if (outcome === 'cut') this.crash();
    else if (stoppedJob) this.end('FINISHED');
  }

  end(state: 'FINISHED' | 'CANCELED' | 'FAILED') {
    const { job } = this;
    if (!this.isRunning) return;
    job.state = state;
    if (job.request) job.triggers.set(job.request.triggerID, { type: 'failed', cause: 'the job ended' });
    if (state === 'FINISHED') this.files.delete(`${job.checkpoint?.path}/_metadata`);
    const latest = { completed: job.checkpoint, ...(state === 'FINISHED' && stoppedIn(job.savepoint.path)) };
    if (job.archive)
      this.files.set(`${job.archive}/${job.id}`, Buffer.from(archiveOf(job.id, state, latest)));
  }

  /** The part of `FlinkRest` that the lifecycle calls. */
  readonly rest: any = {
    jobs: async () => {
      if (!this.job) return [];
      const { id, state, startMs } = this.job;
      return [
        { id, name: 'job', state, startMs, steadyMs: this.now - startMs, tasksRunning: this.isRunning },
      ];
    },
    snapshots: async () => {
      const { checkpoint, savepoint, restored } = this.job;
      return { checkpoint, savepoint, restored, isPeriodic: true, keptOnCancel: true, keptOnFailure: true };
    },
    failure: async () => 'it threw',
    trigger: async ({ triggerID }: any) => this.job?.triggers.get(triggerID) ?? { type: 'unknown' },
    takeSavepoint: async (request: any) => {
      this.job.request = request;
      this.job.triggers.set(request.triggerID, { type: 'running' });
      return request.triggerID;
    },
    triggerCheckpoint: async (_: string, triggerID: string) => {
      if (this.isRunning && !this.job.request) this.checkpoint();
      this.job.triggers.set(triggerID, { type: 'done' });
    },
    checkpointTrigger: (_: string, triggerID: string) => this.rest.trigger({ triggerID }),
    cancel: async () => this.end('CANCELED'),
  };
}
