import { expect, test } from 'vitest';
import { modelOf, observationOf, planOf } from '../../../../test/support/flink-cluster.ts';
import { ago, answered, NOW, snapshots } from '../../../../test/support/lifecycle-fixtures.ts';
import { storedCluster } from '../../../../test/support/manifests.ts';
import { DEFAULT_SETTINGS } from '../../../runtime/settings/settings.ts';
import { planSession } from './session-plan.ts';

const settings = { ...DEFAULT_SETTINGS, guardImage: 'none' };
const IDLE = { type: 'answered', others: [] };

function onClaim(claimName: string) {
  const pod = {
    volumes: [{ name: 'data', persistentVolumeClaim: { claimName } }],
    volumeMounts: [{ name: 'data', mountPath: '/data' }],
  };
  return { jobManager: pod, taskManager: pod };
}

/** A job cluster whose pods are up. Passes are played until one acts, and what it creates is kept. */
function launch(fields: object) {
  const job = { jarFile: '/job.jar', className: 'Job', savepointsDir: '/data/saved', ...fields };
  const objects: any[] = [];
  let status;
  function play(report: object, jobChange = {}, change = {}) {
    for (;;) {
      const cluster = storedCluster({ ...onClaim('old'), job: { ...job, ...jobChange }, ...change }, status);
      const plan = planOf(cluster, objects, { report, settings });
      status = plan.status;
      for (const { type, wanted } of plan.childActions)
        if (type === 'create') objects.push({ ...wanted, status: { readyReplicas: wanted.spec?.replicas } });
      if (plan.requeue !== 'now') return plan;
    }
  }
  play({ type: 'down' });
  for (const { metadata, spec } of objects.filter(({ kind }) => kind === 'StatefulSet')) {
    const labels = { ...metadata.labels, ...spec.template.metadata.labels };
    const containerStatuses = [{ name: labels.component, state: { running: { startedAt: ago(100) } } }];
    objects.push({ kind: 'Pod', metadata: { name: metadata.name, labels }, status: { containerStatuses } });
  }
  return {
    play,
    sees: (state = 'RUNNING', more = {}) => answered({ id: status.components.job.id, state }, more),
  };
}

const deletedBy = ({ childActions }) =>
  childActions
    .filter(({ type }) => type === 'delete')
    .map(({ live, graceSeconds }) => `${live.kind} ${graceSeconds ?? ''}`.trim());

test('a job that is cancelled as its submitter starts loses its cluster, whatever the policy', () => {
  const { play } = launch({ mode: 'Detached', cleanupPolicy: { afterJobCancelled: 'KeepCluster' } });
  expect(play(IDLE).childActions.map(({ wanted }) => wanted.kind)).toEqual(['Job']);
  expect(deletedBy(play(IDLE, { cancelRequested: true }))).toEqual(
    expect.arrayContaining(['Pod 1', 'StatefulSet', 'Job']),
  );
});

test.each([
  ['DeleteCluster', ['Pod 1', 'Pod 1']],
  ['KeepCluster', []],
])('under %s, the pods of a cancelled job go as %j', (afterJobCancelled, expected) => {
  const { play, sees } = launch({ mode: 'Application', cleanupPolicy: { afterJobCancelled } });
  play(sees());
  play(sees(), { cancelRequested: true });
  const stopped = play(sees('FINISHED', { trigger: { type: 'done', location: '/data/saved/1' } }), {
    cancelRequested: true,
  });
  expect(stopped.status.components.job.state).toBe('Cancelled');
  expect(deletedBy(stopped).filter((each) => each.startsWith('Pod'))).toEqual(expected);
});

test.each([
  ['old', 'Stopping'],
  ['new', 'NoSavepointDirectory'],
])('an upgrade whose savepoints are on the %s claim is %s', (claim, reason) => {
  const { play, sees } = launch({ mode: 'Application' });
  play(sees());
  expect(play(sees(), { args: ['new'] }, onClaim(claim)).jobPlan.blockedBy.reason).toBe(reason);
});

test('nor is a job cancelled at a checkpoint that the new claim lacks', () => {
  const { play, sees } = launch({ mode: 'Application', takeSavepointOnUpdate: false });
  const report = sees('RUNNING', {
    snapshots: snapshots({ checkpoint: { id: 5, path: 'file:/data/chk-5', timeMs: NOW } }),
  });
  play(report);
  expect(play(report, {}, onClaim('new')).jobPlan.blockedBy.reason).toBe('StateUnreachable');
  expect(play(report, { args: ['new'] }).jobPlan.record.job.cancelledFor).toBe('update');
});

test.each([
  ['s3://state', undefined],
  ['file:///data/state', 'WaitingForJobs'],
])(
  'a session that changes its claim, and has long waited for a job with its state in %s, is %s',
  (store, reason) => {
    const cluster = storedCluster(onClaim('new'), {
      revision: { currentRevision: 'old-1', stoppingSince: ago(3600) },
    });
    const assessment = { isChanged: true, running: modelOf(onClaim('old')) };
    const job = { state: 'Running', guard: { store } };
    const sessionJobs = [{ name: 'job', session: cluster.metadata.name, job, savepointDeadlineMs: 300_000 }];
    expect(planSession(observationOf(cluster, [], { assessment, sessionJobs })).blockedBy?.reason).toBe(
      reason,
    );
  },
);
