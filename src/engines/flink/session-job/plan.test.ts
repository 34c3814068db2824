import { describe, expect, test } from 'vitest';
import { modelOf } from '../../../../test/support/flink-cluster.ts';
import { ago, answered, NOW } from '../../../../test/support/lifecycle-fixtures.ts';
import { flinkJobAdapter } from '../../../apis/spillway/adapter.ts';
import { DEFAULT_SETTINGS } from '../../../runtime/settings/settings.ts';
import { readSessionJob } from './adapter.ts';
import { planSessionJob } from './plan.ts';
import { programOf, revisionNameOf } from './program.ts';

function sessionOn(volume: object) {
  const pod = {
    volumes: [{ name: 'data', ...volume }],
    volumeMounts: [{ name: 'data', mountPath: '/data' }],
  };
  return modelOf({ jobManager: pod, taskManager: pod }, 'session');
}
const parsed = (job: any) => readSessionJob(flinkJobAdapter, job);
const claim = (claimName: string) => ({ persistentVolumeClaim: { claimName } });

test.each([
  ['keeps its claim', claim('new'), {}, 'update'],
  ['gains a claim', { emptyDir: {} }, {}, 'NoSavepointDirectory'],
  ['changes its claim', claim('old'), {}, 'NoSavepointDirectory'],
  ['changes its claim, and the job is suspended', claim('old'), { suspend: true }, 'suspend'],
])('a stop as the session %s', (_, before, change, expected) => {
  const job: any = {
    apiVersion: 'spillway.dev/v1',
    kind: 'FlinkJob',
    metadata: { name: 'job', uid: 'uid' },
    spec: {
      flinkCluster: 'session',
      jarRef: 'registry.example/job:1',
      savepointsDir: '/data/saved',
      ...change,
    },
    status: {
      session: { name: 'session' },
      revision: { currentRevision: 'job-1', launchId: 'id' },
      job: { id: 'id', state: 'Running', healthy: true, startTime: ago(600) },
    },
  };
  const session = {
    name: 'session',
    model: sessionOn(claim('new')),
    outgoing: sessionOn(before),
    isBeingReplaced: true,
  };
  const { jobPlan } = planSessionJob({
    job: parsed(job),
    jar: { digest: 'sha256:1' },
    running: programOf(parsed(job), 'sha256:1'),
    sessions: new Map([['session', session]]),
    children: [],
    report: answered(),
    settings: DEFAULT_SETTINGS,
    redactor: String,
    isOverdue: false,
    now: NOW,
  });
  expect(jobPlan.blockedBy?.reason ?? jobPlan.record.savepoint.triggerReason).toBe(expected);
});

describe.each([
  ['check', { fromSavepoint: '/data/saved' }, { state: 'Running', healthy: true, startTime: ago(600) }],
  [
    'guard',
    {},
    { state: 'Pending', origin: {}, guard: { store: 'file:///data/spillway', image: 'spillway' } },
  ],
])('the %s Job', (role, change, state) => {
  const spec = { flinkCluster: 'session', jarRef: 'registry.example/job:1', savepointsDir: '/data/saved' };
  const properties = { 'execution.checkpointing.dir': 'file:///data' };
  const before: any = {
    apiVersion: 'spillway.dev/v1',
    kind: 'FlinkJob',
    metadata: { name: 'job', uid: 'uid' },
    spec,
  };
  const running = programOf(parsed(before), 'sha256:1');
  const revision = { currentRevision: `${revisionNameOf(parsed(before), running, {})}-1`, launchId: 'id' };
  const status = { session: { name: 'session' }, revision, job: { id: 'id', ...state } };
  const pass = (status: any, isShared: boolean, children: any[]) =>
    planSessionJob({
      job: parsed({ ...before, spec: { ...spec, ...change }, status }),
      jar: { digest: 'sha256:1' },
      running,
      sessions: new Map([
        ['session', { name: 'session', model: { ...sessionOn(claim('data')), properties } }],
      ]),
      referencedObjects: new Map([['PersistentVolumeClaim data', { isShared }]]),
      children,
      report: role === 'check' ? answered() : { ...answered(), job: undefined },
      settings: DEFAULT_SETTINGS,
      redactor: String,
      isOverdue: false,
      now: NOW,
    });
  // A pass that records anything does not act.
  function plan(isShared: boolean, children: any[] = []) {
    const { revision, record } = pass(status, isShared, children).jobPlan;
    return pass({ ...status, revision, ...record }, isShared, children);
  }
  const jobOf = (isShared: boolean): any =>
    plan(isShared)
      .childActions.map(({ wanted }: any) => wanted)
      .find(({ kind }) => kind === 'Job');

  test("goes to the JobManager's node, if only one node can mount a claim", () => {
    const affinityOf = (isShared: boolean) => jobOf(isShared).spec.template.spec.affinity?.podAffinity;
    expect(affinityOf(true)).toBeUndefined();
    expect(affinityOf(false).requiredDuringSchedulingIgnoredDuringExecution).toMatchObject([
      { labelSelector: { matchLabels: { cluster: 'session', component: 'jobmanager' } } },
    ]);
  });

  if (role === 'check')
    test('says so if it gets no pod', () => {
      const job = jobOf(true);
      job.metadata.creationTimestamp = ago(60);
      expect(plan(true, [job]).jobPlan.blockedBy?.message).toContain('gets no pod');
    });
});
