// A healthy job in its first launch, as the lifecycle sees it, for tests to vary.
import { jobWordingAt } from '../../src/engines/flink/model/job-fields.ts';
import { timestamp } from '../../src/schema/conditions.ts';

export const NOW = Date.UTC(2030, 0);
export const ago = (seconds: number) => timestamp(NOW - seconds * 1000);
export const GUARD = { store: 's3://state/job', image: 'guard' };

export const launchTarget = (name: string, change: object = {}): any => ({
  name,
  idOf: (revision: string) => `id-${revision}`,
  startsItself: false,
  isDurable: (location: string) => location.startsWith('s3:'),
  ...change,
});

export const snapshots = (change: object = {}): any => ({
  checkpoint: { id: 5, path: 's3://state/id/chk-5', timeMs: NOW - 5000 },
  isPeriodic: true,
  keptOnCancel: true,
  keptOnFailure: true,
  ...change,
});

export const answered = (job: object = {}, change: object = {}): any => ({
  type: 'answered',
  job: { id: 'id', name: 'job', state: 'RUNNING', startMs: NOW - 600_000, tasksRunning: true, ...job },
  others: [],
  isSteady: true,
  snapshots: snapshots(),
  ...change,
});

export const request = (triggerReason: string, change: object = {}) => ({
  jobID: 'id',
  triggerID: 'trigger',
  triggerReason,
  directory: 's3://saved',
  state: 'InProgress',
  requestTime: ago(1),
  ...change,
});

export function observed({ job, savepoint, revision, ...change }: any = {}): any {
  const origin = { type: 'First', since: 1 };
  return {
    revision: { currentRevision: 'old-1', nextRevision: 'old-1', launchId: 'id', ...revision },
    record: {
      job: { id: 'id', state: 'Running', healthy: true, startTime: ago(600), origin, ...job },
      savepoint,
    },
    report: answered(),
    launcher: { type: 'idle' },
    ownsJobManager: true,
    now: NOW,
    ...change,
  };
}

export const desired = (change: object = {}): any => ({
  wording: jobWordingAt('spec', 'suspend'),
  policy: {},
  savepointDirectories: ['s3://saved'],
  wanted: launchTarget('old'),
  running: launchTarget('old'),
  isChanged: false,
  ...change,
});
