// Workloads with the statuses that need real pods to come about.
import { flinkApplication } from './fleet-manifests.ts';
import { kafkaCluster } from './kafka-manifests.ts';
import { application } from './spark.ts';

export const JOB_ID = '5e1f'.repeat(8);
export const PASSWORD = 'hunter2-hunter2';

export const minutesAgo = (minutes: number) =>
  `${new Date(Date.now() - minutes * 60_000).toISOString().slice(0, 19)}Z`;

export function readiness(type: 'Ready' | 'Reconciling' | 'Stalled', reason: string, message: string) {
  const common = { reason, message, lastTransitionTime: minutesAgo(3) };
  const summary = { type: 'Ready', status: type === 'Ready' ? 'True' : 'False', ...common };
  return {
    observedGeneration: 1,
    conditions: type === 'Ready' ? [summary] : [summary, { type, status: 'True', ...common }],
  };
}

export function runningJob(name: string, id = JOB_ID, more: object = {}) {
  const cluster = flinkApplication(name);
  cluster.spec.flinkProperties['s3.secret-key'] = PASSWORD;
  const job = {
    id,
    state: 'Running',
    healthy: true,
    deployTime: minutesAgo(5),
    startTime: minutesAgo(4),
    fromSavepoint: 's3://bucket/savepoints/savepoint-2',
    savepointHistory: [
      { location: 's3://bucket/savepoints/savepoint-1', time: minutesAgo(90), reason: 'scheduled' },
      { location: 's3://bucket/savepoints/savepoint-2', time: minutesAgo(6), reason: 'update' },
    ],
  };
  const status = {
    ...readiness('Ready', 'JobRunning', `Job ${id} is running`),
    revision: { currentRevision: `${name}-abc-2` },
    components: { job, taskManager: { replicas: 2, readyReplicas: 2 } },
    ...more,
  };
  return { ...cluster, status };
}

export function rollingKafka(name: string) {
  const node = (configurationState: string, version: string) => ({ configurationState, version });
  const status = {
    ...readiness('Reconciling', 'Rolling', 'Restarting node 1; 2 to go'),
    state: 'ClusterRollingUpgrading',
    readyNodes: '2/3',
    brokersState: {
      0: node('ConfigInSync', '4.1.1'),
      1: node('ConfigOutOfSync', '3.9.1'),
      2: node('ConfigOutOfSync', '3.9.1'),
    },
  };
  return { ...kafkaCluster({}, name), status };
}

export function retriedApplication(name: string) {
  const entry = (currentStateSummary: string, minutes: number, message: string) => ({
    currentStateSummary,
    lastTransitionTime: minutesAgo(minutes),
    message,
  });
  const currentState = entry('RunningHealthy', 2, 'The application is running');
  const status = {
    ...readiness('Ready', 'RunningHealthy', currentState.message),
    currentState,
    currentAttemptSummary: { attemptInfo: { id: 1, restartCounter: 1 } },
    stateTransitionHistory: { 3: entry('DriverRequested', 3, 'The driver was requested'), 4: currentState },
    previousAttemptSummary: {
      attemptInfo: { id: 0, restartCounter: 0 },
      stateTransitionHistory: {
        0: entry('Submitted', 10, 'The application is accepted'),
        1: entry('DriverRequested', 9, 'The driver was requested'),
        2: entry('Failed', 4, 'The driver ran out of memory'),
      },
    },
  };
  return { ...application(name), status };
}
