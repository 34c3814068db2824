// An Application JobManager with no guard, up to the first sight of its job.
import { expect, test } from 'vitest';
import { planOf } from '../../../../test/support/flink-cluster.ts';
import { ago, NOW } from '../../../../test/support/lifecycle-fixtures.ts';
import { storedCluster } from '../../../../test/support/manifests.ts';
import { DEFAULT_SETTINGS } from '../../../runtime/settings/settings.ts';
import { EARLY_EXIT_CODE } from '../render/single-start.ts';

const settings = { ...DEFAULT_SETTINGS, guardImage: 'none' };
const WAITING = { state: { waiting: { reason: 'ContainerCreating' } } };
const RUNNING = { state: { running: { startedAt: ago(1) } } };
const crashed = (exitCode: number, restartCount = 0) => ({
  restartCount,
  state: { waiting: { reason: 'CrashLoopBackOff' } },
  lastState: { terminated: { exitCode, message: 'java.lang.IllegalStateException: the cause' } },
});
const EDIT = { args: ['v2'] };

function launch() {
  let objects: any[] = [];
  let status: any;
  let now = NOW;
  /** Plays passes until nothing more changes, some seconds later. */
  function reconcile(change = {}, seconds = 0) {
    now += seconds * 1000;
    for (let passes = 1; ; passes++) {
      const cluster = storedCluster({ job: { mode: 'Application', className: 'Job', ...change } }, status);
      const plan = planOf(cluster, objects, { settings, now });
      status = plan.status;
      for (const { live, wanted } of plan.childActions as any[])
        objects = [...objects.filter((each) => each !== live), ...(wanted ? [wanted] : [])];
      if (passes >= 8) return { ...status.components.job, blockedBy: plan.jobPlan.blockedBy };
    }
  }
  function setPod(uid: string, container: object) {
    const { labels } = objects.find(({ kind }) => kind === 'StatefulSet').spec.template.metadata;
    const containerStatuses = [{ name: 'jobmanager', restartCount: 0, ...container }];
    const conditions = [{ type: 'PodScheduled', status: 'True' }];
    const pod = {
      kind: 'Pod',
      metadata: { name: 'wc-jobmanager-0', uid, labels },
      status: { conditions, containerStatuses },
    };
    objects = [...objects.filter(({ kind }) => kind !== 'Pod'), pod];
  }
  const permit = () => objects.find(({ metadata }) => metadata.name === 'wc-launch-permit')?.data;
  const { id } = reconcile();
  expect(permit()).toBeUndefined();
  setPod('first', WAITING);
  reconcile();
  expect(permit()).toEqual({ [id]: 'first' });
  return { id, reconcile, setPod, permit };
}

test.each([
  ['was killed', 'first', crashed(137), 'code 137'],
  ['failed late', 'first', crashed(1), 'the cause'],
  ['was replaced', 'second', WAITING, 'pod has gone'],
])(
  'a JobManager that %s stalls its job, even for an edit, until state is chosen',
  (_, uid, container, cause) => {
    const { id, reconcile, setPod, permit } = launch();
    setPod(uid, container);
    const stalled = {
      id,
      state: 'Lost',
      blockedBy: { reason: 'JobLost', message: expect.stringContaining(cause) },
    };
    expect(reconcile()).toMatchObject(stalled);
    expect(permit()).toBeUndefined();
    expect(reconcile(EDIT, 60)).toMatchObject(stalled);
    expect(reconcile({ restart: { id: '1', from: 'Empty' } }).id).not.toBe(id);
  },
);

test('a JobManager that failed before it opened its port is reported with its cause, and an edit replaces it', () => {
  const { id, reconcile, setPod } = launch();
  setPod('first', crashed(EARLY_EXIT_CODE, 2));
  expect(reconcile()).toMatchObject({
    state: 'DeployFailed',
    failureReasons: [expect.stringContaining('the cause')],
  });
  expect(reconcile(EDIT).id).toBe(id);
  expect(reconcile(EDIT, 6).id).not.toBe(id);
});

test('an edit just as the pod starts waits for the job, and stalls if none shows', () => {
  const { id, reconcile, setPod, permit } = launch();
  expect(reconcile(EDIT)).toMatchObject({ id, blockedBy: { reason: 'WaitingForJob' } });
  expect(permit()).toBeUndefined();
  setPod('first', RUNNING);
  expect(reconcile(EDIT, 10)).toMatchObject({ id, blockedBy: { reason: 'WaitingForJob' } });
  expect(reconcile(EDIT, 60)).toMatchObject({ id, blockedBy: { reason: 'StateUnknown' } });
});

test('an edit that is undone gives the permit back', () => {
  const { id, reconcile, permit } = launch();
  reconcile(EDIT);
  reconcile();
  expect(permit()).toEqual({ [id]: 'first' });
});

test.each([
  ['never started', WAITING, 'Unchanged'],
  ['runs', RUNNING, 'Unknown'],
])('a cancel knows the state only if it can: the JobManager %s', (_, container, type) => {
  const { reconcile, setPod } = launch();
  setPod('first', container);
  reconcile({ cancelRequested: true });
  expect(reconcile({ cancelRequested: true }, 61)).toMatchObject({
    state: 'Cancelled',
    restorePoint: { type },
  });
});
