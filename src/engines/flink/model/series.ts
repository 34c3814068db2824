// The metrics that Spillway exports for each Flink job.
import type { Series } from '../../../runtime/telemetry/series.ts';

const labelNames = ['kind', 'namespace', 'name'];

export const SERIES = {
  state: {
    name: 'spillway_flink_job_state',
    type: 'gauge',
    labelNames: [...labelNames, 'state'],
    help: "1 for the job's present state. It is that of status, except that Running becomes Recovering while not all tasks run, and Unknown while Flink does not answer",
  },
  restarts: {
    name: 'spillway_flink_job_restarts_total',
    type: 'counter',
    labelNames,
    help: 'Starts after a failure of the job or the loss of its JobManager',
  },
  restores: {
    name: 'spillway_flink_job_restores_total',
    type: 'counter',
    labelNames,
    help: "Times that the present JobManager has restored the job's state: as it started, and after each failure of a task",
  },
  checkpointAge: {
    name: 'spillway_flink_checkpoint_age_seconds',
    type: 'gauge',
    labelNames,
    help: 'Age of the newest completed checkpoint when Flink was last asked; before the first, that of the job',
  },
  checkpointInterval: {
    name: 'spillway_flink_checkpoint_interval_seconds',
    type: 'gauge',
    labelNames,
    help: 'How often the job is set to take a checkpoint: its interval, or its minimum pause if that is longer',
  },
  checkpointDuration: {
    name: 'spillway_flink_checkpoint_duration_seconds',
    type: 'gauge',
    labelNames,
    help: 'Time that the newest completed checkpoint took; 0 before the first',
  },
} satisfies Record<string, Series>;
