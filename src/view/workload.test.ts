import { expect, test } from 'vitest';
import {
  JOB_ID,
  minutesAgo,
  PASSWORD,
  retriedApplication,
  rollingKafka,
  runningJob,
  readiness,
} from '../../test/support/view-manifests.ts';
import { ENGINE_KINDS } from '../operator/kinds.ts';
import { presentMember } from './fleet.ts';
import { duration, clustersCell } from './format.ts';
import { locateJob, presentWorkload } from './workload.ts';

const stored = (object: any, metadata = {}) => ({
  ...object,
  metadata: {
    ...object.metadata,
    namespace: 'shop',
    generation: 1,
    creationTimestamp: minutesAgo(200),
    ...metadata,
  },
});
const event = (
  reason: string,
  message: string,
  resourceVersion: string,
  lastTimestamp = '2020-01-01T00:00:00Z',
): any => ({
  metadata: { name: reason, resourceVersion },
  reason,
  message,
  lastTimestamp,
});
const paused = { type: 'Paused', status: 'True', reason: 'Paused', message: '' };

test.each([
  ['Ready', 'JobRunning', {}, {}],
  ['Stalled', 'JobFailed', readiness('Stalled', 'JobFailed', ''), {}],
  ['Stalled', 'ReasonOfALaterRelease', readiness('Stalled', 'ReasonOfALaterRelease', ''), {}],
  ['Reconciling', 'SpecNotObserved', readiness('Stalled', 'InvalidSpec', ''), { generation: 2 }],
  ['Reconciling', 'Deleting', {}, { generation: 2, deletionTimestamp: minutesAgo(1) }],
  [
    'Paused',
    'Paused',
    { conditions: [...readiness('Ready', 'JobRunning', '').conditions, paused] },
    { generation: 2 },
  ],
  ['Unknown', 'AnotherOperator', { conditions: undefined }, {}],
])('%s, for %s, has advice unless it is ready', (health, reason, status, metadata) => {
  const workload = presentWorkload({ object: stored(runningJob('orders', JOB_ID, status), metadata) });
  expect(workload).toMatchObject({ health, reason });
  expect(workload.advice === undefined).toBe(health === 'Ready');
});

test('an object with no status is unknown', () => {
  const object = stored({ ...runningJob('orders'), status: undefined });
  expect(presentWorkload({ object })).toMatchObject({ health: 'Unknown', reason: 'NoStatus' });
});

test('the public format of a job', () => {
  const time = expect.stringMatching(/^\d{4}-.*Z$/);
  expect(presentWorkload({ object: stored(runningJob('orders')) }, { state: 'None' })).toStrictEqual({
    kind: 'FlinkCluster',
    namespace: 'shop',
    name: 'orders',
    creationTime: time,
    health: 'Ready',
    reason: 'JobRunning',
    message: `Job ${JOB_ID} is running`,
    since: time,
    image: 'flink:1.20.0',
    replicas: { ready: 2, wanted: 2 },
    job: {
      id: JOB_ID,
      state: 'Running',
      startTime: time,
      restarts: 0,
      restoredFrom: 's3://bucket/savepoints/savepoint-2',
      checkpoint: { state: 'None' },
      savepoints: [
        { path: 's3://bucket/savepoints/savepoint-2', time, reason: 'update' },
        { path: 's3://bucket/savepoints/savepoint-1', time, reason: 'scheduled' },
      ],
    },
  });
});

test("a spec's secret is hidden wherever another has quoted it", () => {
  const kafka = rollingKafka('kafka');
  kafka.spec.readOnlyConfig = `ssl.key.password=${PASSWORD}`;
  const spark = retriedApplication('report');
  spark.spec.sparkConf['spark.hadoop.fs.s3a.secret.key'] = PASSWORD;
  const flinkJob = {
    apiVersion: 'spillway.dev/v1',
    kind: 'FlinkJob',
    metadata: { name: 'a' },
    spec: { flinkCluster: 's', args: ['--token', PASSWORD] },
  };
  const job = runningJob('orders');
  job.status.components.job.fromSavepoint = 's3://me:other-secret@bucket/a';
  for (const each of [job, flinkJob, kafka, spark]) {
    const object = stored({
      ...each,
      status: { ...each.status, ...readiness('Stalled', 'Failed', `bad ${PASSWORD}`) },
    });
    const workload = presentWorkload(
      { object },
      { state: 'None', message: PASSWORD },
      { events: [event('Oops', PASSWORD, '1')] },
    );
    expect(workload.message).toBe('bad ***');
    expect(JSON.stringify(workload)).not.toMatch(/hunter2|other-secret/);
  }
});

test('an object of another shape is reported, whatever its kind', () => {
  for (const { resource } of ENGINE_KINDS) {
    const observation = {
      object: stored({ ...resource, metadata: { name: 'odd' }, status: { conditions: 'none' } }),
    };
    expect([presentWorkload(observation).reason, locateJob(observation)]).toEqual(['Unreadable', undefined]);
  }
  const { spec, ...specless } = runningJob('odd');
  expect(locateJob({ object: stored(specless) })).toBeUndefined();
});

test('a timeline has each thing once, newest first, in the order of writing within a second', () => {
  const now = minutesAgo(0);
  const events = [
    event('Updating', `Updating to revision orders-abc-2: job ${JOB_ID}, from its newest state`, '10', now),
    event('SavepointCreated', 'Job 1 stopped with savepoint s3://bucket/savepoints/savepoint-2', '9', now),
  ];
  const { timeline } = presentWorkload({ object: stored(runningJob('orders')) }, undefined, { events });
  expect(timeline?.map(({ reason }) => reason)).toEqual([
    'Updating',
    'SavepointCreated',
    'SavepointCreated',
    'Created',
  ]);
  expect(timeline?.[2]?.message).toContain('savepoint-1');
});

test('a failover and an eviction show where the work is going', () => {
  const move = {
    type: 'Failover',
    from: 'east',
    to: 'west',
    message: 'east is unreachable',
    startTime: minutesAgo(1),
    stage: 'Starting',
  };
  const binding: any = {
    spec: {
      clusters: [{ name: 'west' }],
      gracefulEvictionTasks: [{ fromCluster: 'east', reason: 'Lost', creationTimestamp: minutesAgo(1) }],
    },
  };
  const job = presentWorkload(
    { object: stored(runningJob('orders', JOB_ID, { move })), binding },
    undefined,
    {
      events: [],
    },
  );
  const application = presentWorkload({ object: stored(retriedApplication('report')), binding }, undefined, {
    events: [],
  });
  expect([job, application].map((each) => [clustersCell(each), each.timeline?.[0]?.reason])).toEqual([
    ['east → west', 'FailoverStarted'],
    ['east → west', 'Evicting'],
  ]);
});

test('a member that has just been tainted is still ready', () => {
  const cluster = {
    metadata: { name: 'east' },
    spec: { taints: [{ key: 'drained' }] },
    status: readiness('Ready', 'ClusterReady', ''),
  };
  expect(presentMember(stored(cluster, { generation: 2 }))).toMatchObject({
    health: 'Ready',
    taints: ['drained'],
  });
});

test('ages are written as kubectl writes them', () => {
  expect([-3, 119, 120, 599, 600, 10_800, 12_000, 172_799, 180_000, 900_000].map(duration).join(' ')).toBe(
    '0s 119s 2m 9m59s 10m 3h 3h20m 47h 2d2h 10d',
  );
});
