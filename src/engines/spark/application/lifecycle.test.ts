import { describe, expect, test } from 'vitest';
import {
  application,
  containerState,
  exited,
  merged,
  RUNNING,
  statesIn,
} from '../../../../test/support/spark.ts';
import { withDefaults } from '../../../schema/defaults.ts';
import { asChildOf } from '../../../runtime/children/ownership.ts';
import { renderDriver } from '../driver/render.ts';
import { applicationSchema } from '../model/application.ts';
import { entering, entry } from '../model/history.ts';
import type { State } from '../model/states.ts';
import { projectPod } from '../pod-state.ts';
import { planApplication } from './lifecycle.ts';
import { findAttemptResources } from './attempt-resources.ts';

const START = Date.parse('2026-01-01T00:00:00Z');
const at = (ms: number) => new Date(START + ms).toISOString();

/** An application in a state, whose passes the test runs by hand. */
function attempt(
  state: State,
  applicationTolerations: object = {},
  sparkConf: object = {},
  more: object = {},
) {
  const manifest = merged(application('pi', { applicationTolerations, sparkConf }), more);
  const app = withDefaults(applicationSchema, manifest);
  app.metadata.uid = 'app';
  app.status = {
    ...entering({}, entry(state, '', START)),
    driver: { ...manifest.status?.driver, podName: 'pi-0-driver', uid: 'pod' },
  };
  const { pod } = renderDriver(app);
  return (status: object, { executors = 0, afterMs = 0, metadata = {}, isGated = false } = {}) => {
    const made = asChildOf(app, pod);
    const spec = { ...pod.spec, ...(!isGated && { schedulingGates: undefined }) };
    const driver = projectPod({
      ...made,
      metadata: { ...made.metadata, uid: 'pod', ...metadata },
      spec,
      status,
    });
    const executor = (id: string): any => ({
      kind: 'Pod',
      metadata: { labels: { 'spark-role': 'executor', 'spark-app-selector': id } },
      status: RUNNING,
    });
    const pods = [
      driver,
      executor('an-earlier-attempt'),
      ...Array.from({ length: executors }, () => executor('pi-0')),
    ];
    const plan = planApplication({
      ...findAttemptResources(app, pods),
      application: app,
      status: app.status,
      now: START + afterMs,
    });
    app.status = plan.status;
    return { ...plan, state: plan.status.currentState?.currentStateSummary };
  };
}

const thresholds = { instanceConfig: { initExecutors: 2, minExecutors: 2, maxExecutors: 3 } };

test('the state follows the count of ready executors', () => {
  const pass = attempt('DriverRequested', thresholds);
  expect([0, 1, 2, 3].map((executors) => pass(RUNNING, { executors }).state)).toEqual([
    'DriverReady',
    'InitializedBelowThresholdExecutors',
    'RunningWithPartialCapacity',
    'RunningHealthy',
  ]);
  expect(pass(RUNNING, { afterMs: 10 ** 9 }).state).toBe('RunningWithBelowThresholdExecutors');
  expect(pass(RUNNING, { afterMs: 10 ** 10 }).state).toBe('RunningWithBelowThresholdExecutors');
  const dynamic = attempt('DriverReady', thresholds, { 'spark.dynamicAllocation.enabled': 'true' });
  expect(dynamic(RUNNING, { executors: 2 }).state).toBe('RunningHealthy');
});

test('executors that come and go leave a bounded history, with its start and rising numbers', () => {
  const pass = attempt('DriverRequested', thresholds);
  const { status } = Array.from({ length: 501 }, (_, i) => pass(RUNNING, { executors: i % 2 ? 0 : 3 })).at(
    -1,
  )!;
  expect(statesIn(status).slice(0, 3)).toEqual(['DriverRequested', 'DriverStarted', 'DriverReady']);
  expect([statesIn(status).length, Object.keys(status.stateTransitionHistory!).at(-1)]).toEqual([32, '503']);
});

test.each<[State, object, State]>([
  ['DriverRequested', {}, 'DriverStartTimedOut'],
  ['DriverStarted', { ...RUNNING, conditions: [] }, 'DriverReadyTimedOut'],
  ['DriverReady', RUNNING, 'ExecutorsStartTimedOut'],
])('%s times out on time, unless its timeout is off', (state, status, end) => {
  const pass = attempt(state, thresholds);
  expect(pass(status, { afterMs: 299_999 })).toMatchObject({ state, dueAt: START + 300_000 });
  expect(pass(status, { afterMs: 300_000 }).state).toBe(end);
  const applicationTimeoutConfig = {
    driverStartTimeoutMillis: 0,
    driverReadyTimeoutMillis: -1,
    executorStartTimeoutMillis: 0,
  };
  expect(
    attempt(state, { ...thresholds, applicationTimeoutConfig })(status, { afterMs: 10 ** 9 }).state,
  ).toBe(state);
});

test("an operator's own absence does not time out a driver that it had not yet let go", () => {
  const pass = attempt('DriverRequested');

  expect(pass({}, { isGated: true, afterMs: 900_001 }).actions).toMatchObject([
    { patch: { spec: { schedulingGates: [] } } },
  ]);
  expect(pass({}, { afterMs: 900_002 }).state).toBe('DriverRequested');
});

const disrupted = {
  conditions: [{ type: 'DisruptionTarget', status: 'True', lastTransitionTime: at(5000) }],
};
const beside = (own: object, sidecar: object) => ({
  ...RUNNING,
  containerStatuses: [containerState(sidecar, 'a-sidecar'), containerState(own)],
});

test.each<[string, object, State]>([
  ['Spark ends and a sidecar runs on', beside({ terminated: { exitCode: 0 } }, { running: {} }), 'Succeeded'],
  [
    'a sidecar ends and Spark runs on',
    beside({ running: {} }, { terminated: { exitCode: 0 } }),
    'RunningHealthy',
  ],
  [
    'only a sidecar failed',
    { ...beside({ terminated: { exitCode: 0 } }, { terminated: { exitCode: 1 } }), phase: 'Failed' },
    'Succeeded',
  ],
  [
    'an init container failed',
    { phase: 'Failed', initContainerStatuses: [containerState({ terminated: { exitCode: 2 } }, 'init')] },
    'Failed',
  ],
  ['the pod failed with no container status', { phase: 'Failed' }, 'Failed'],
  ['an eviction is announced, and may yet be called off', { ...RUNNING, ...disrupted }, 'RunningHealthy'],
  [
    'Spark exits with 0 on its eviction',
    { ...exited(0, { finishedAt: at(6000) }), ...disrupted },
    'DriverEvicted',
  ],
  [
    'Spark had finished before the eviction',
    { ...exited(0, { finishedAt: at(1000) }), ...disrupted },
    'Succeeded',
  ],
])('%s', (_, status, state) => {
  expect(attempt('RunningHealthy')(status).state).toBe(state);
});

test('an eviction is recorded once the pod is being deleted, since its last status may never be seen', () => {
  const metadata = { deletionTimestamp: at(35_000) };
  expect(attempt('RunningHealthy')({ ...RUNNING, ...disrupted }, { metadata }).state).toBe('DriverEvicted');
});

const STOP = { lifecycle: { preStop: { exec: { command: ['/stop'] } } } };
const withContainers = (containers: object[]) => ({
  driverSpec: { podTemplateSpec: { spec: { containers } } },
});
const DELETED = { deletionTimestamp: at(35_000), deletionGracePeriodSeconds: 30 };

test.each<[string, object[], number, object, State]>([
  ['through its hook', [STOP], 6000, DELETED, 'RunningHealthy'],
  [
    'through its hook, and the kubelet has let it go',
    [STOP],
    6000,
    { deletionTimestamp: at(7000), deletionGracePeriodSeconds: 0 },
    'RunningHealthy',
  ],
  ['before its hook could run', [STOP], 4000, DELETED, 'Succeeded'],
  ['before its pod is deleted', [STOP], 6000, {}, 'Succeeded'],
  ['in its grace period, with no hook', [{}], 6000, DELETED, 'Succeeded'],
  [
    'while its hook sleeps',
    [{ lifecycle: { preStop: { sleep: { seconds: 9 } } } }],
    6000,
    DELETED,
    'Succeeded',
  ],
  ["during a sidecar's hook", [{}, { name: 'proxy', ...STOP }], 6000, DELETED, 'Succeeded'],
])('a driver that a hub is moving exits with 0 %s', (_, containers, finishedAt, metadata, state) => {
  const moved = { metadata: { deletionTimestamp: at(3000) }, spec: withContainers(containers) };
  const pass = attempt('RunningHealthy', {}, {}, moved);
  expect(pass(exited(0, { finishedAt: at(finishedAt) }), { metadata }).state).toBe(state);
});

test('a driver that its hook stops when its pod is deleted has not succeeded', () => {
  const pass = attempt('RunningHealthy', {}, {}, { spec: withContainers([STOP]) });
  expect(pass(exited(0, { finishedAt: at(6000) }), { metadata: DELETED }).status.currentState).toMatchObject({
    currentStateSummary: 'Failed',
    message: 'The driver failed: its pod was deleted',
  });
});

test('a driver is deleted gracefully however late, and by force only once it has outstayed the limit', () => {
  const pass = attempt('Failed', { applicationTimeoutConfig: { forceTerminationGracePeriodMillis: 35_000 } });
  const late = 10 ** 7;
  expect(pass(RUNNING, { afterMs: late }).actions).toEqual([{ type: 'delete', live: expect.anything() }]);
  const metadata = { deletionTimestamp: at(late + 30_000), deletionGracePeriodSeconds: 30 };
  expect(pass(RUNNING, { metadata, afterMs: late + 1 })).toMatchObject({
    actions: [],
    dueAt: START + late + 35_000,
  });
  expect(pass(RUNNING, { metadata, afterMs: late + 35_000 })).toMatchObject({
    state: 'Failed',
    actions: [{ graceSeconds: 0 }],
  });
});

test('a kept driver is not patched behind its gate, and is halted if the gate is lifted after all', () => {
  const pass = attempt(
    'DriverStartTimedOut',
    { resourceRetainPolicy: 'Always' },
    {},
    { status: { driver: { specDigest: 'ours' } } },
  );
  expect(pass({}, { isGated: true })).toMatchObject({
    state: 'TerminatedWithoutReleaseResources',
    actions: [],
  });
  expect(pass({}).actions).toMatchObject([{ patch: { spec: { activeDeadlineSeconds: 1 } } }]);
});

test('a kept driver that still runs is halted, and is deleted when its time is up', () => {
  const pass = attempt('ExecutorsStartTimedOut', {
    resourceRetainPolicy: 'OnFailure',
    resourceRetainDurationMillis: 1000,
  });
  expect(pass(RUNNING)).toMatchObject({
    state: 'TerminatedWithoutReleaseResources',
    actions: [{ patch: { spec: { activeDeadlineSeconds: 1 } } }],
  });
  expect(pass(exited(143), { afterMs: 999 })).toMatchObject({ actions: [], dueAt: START + 1000 });
  expect(pass(exited(143), { afterMs: 1000 }).actions).toMatchObject([{ type: 'delete' }]);
});

/** A pass over an application whose next attempt is due, beside these pods. */
function relaunch(pods: any[], afterMs = 0, forceTerminationGracePeriodMillis?: number) {
  const applicationTolerations = {
    restartConfig: { restartBackoffMillis: 0 },
    applicationTimeoutConfig: { forceTerminationGracePeriodMillis },
  };
  const app = withDefaults(applicationSchema, application('pi', { applicationTolerations }));
  app.status = entering({}, entry('ScheduledToRestart', '', START));
  return planApplication({
    ...findAttemptResources(app, pods),
    application: app,
    status: app.status,
    now: START + afterMs,
  });
}

const earlier = (role: string, metadata: object = {}, status: object = RUNNING) => ({
  kind: 'Pod',
  metadata: { name: role, labels: { 'spark-role': role, 'spark-app-selector': 'earlier' }, ...metadata },
  status,
});

test("the next attempt waits for the last one's executors, which are deleted, and by force only if asked", () => {
  const [clearing, stuck] = [{ reason: 'Clearing' }, { reason: 'StuckTerminating' }];
  expect(relaunch([earlier('executor')])).toMatchObject({
    blockedBy: clearing,
    actions: [{ type: 'delete' }],
  });
  const going = [earlier('executor', DELETED)];
  expect(relaunch(going)).toMatchObject({ blockedBy: clearing, actions: [], dueAt: START + 45_000 });
  expect(relaunch(going, 10 ** 9)).toMatchObject({ blockedBy: stuck, actions: [], dueAt: undefined });
  expect(relaunch(going, 64_999, 60_000)).toMatchObject({
    blockedBy: stuck,
    actions: [],
    dueAt: START + 65_000,
  });
  expect(relaunch(going, 65_000, 60_000)).toMatchObject({
    blockedBy: clearing,
    actions: [{ graceSeconds: 0 }],
  });
});

test('a pod with no grace period is given one, without which its deletion would be by force', () => {
  const spec = { terminationGracePeriodSeconds: 0 };
  expect(relaunch([{ ...earlier('executor'), spec }]).actions).toMatchObject([{ graceSeconds: 1 }]);
  const driverSpec = { podTemplateSpec: { spec } };
  const { pod } = renderDriver(withDefaults(applicationSchema, application('pi', { driverSpec })));
  expect(pod.spec.terminationGracePeriodSeconds).toBe(1);
});

describe.each<[string, State, object]>([
  ['runs', 'RunningHealthy', {}],
  ['was evicted', 'DriverEvicted', {}],
  ['timed out', 'DriverReadyTimedOut', {}],
  ['was kept, and has expired', 'TerminatedWithoutReleaseResources', {}],
  ['belongs to a deleted copy', 'RunningHealthy', { metadata: { deletionTimestamp: at(0) } }],
])('a deleted driver on a cut-off node that %s', (_, state, more) => {
  function after(forceTerminationGracePeriodMillis?: number) {
    const tolerations = {
      restartConfig: { restartPolicy: 'Always' },
      ttlAfterStopMillis: 0,
      applicationTimeoutConfig: { forceTerminationGracePeriodMillis },
    };
    return attempt(state, tolerations, {}, more)(RUNNING, { metadata: DELETED, afterMs: 86_400_000 });
  }

  test.each([undefined, -1, 300_000])('is waited for, with a limit of %s', (limit) => {
    const plan = after(limit);
    expect(plan).toMatchObject({ state, actions: [], blockedBy: { reason: 'StuckTerminating' } });
    expect(plan.blockedBy?.message).toMatch(/pi-0-driver.*--force.*forceTerminationGracePeriodMillis/);
    expect(plan.removeFinalizer || plan.isExpired).toBeFalsy();
  });

  test.each([0, 300_001])('is deleted by force, with a limit of %i', (limit) => {
    expect(after(limit).actions).toMatchObject([{ type: 'delete', graceSeconds: 0 }]);
  });
});

test('an executor is deleted however late the operator comes', () => {
  expect(relaunch([earlier('executor')], 3_600_000).actions).toMatchObject([{ type: 'delete' }]);
});

test.each<[string, object[]]>([
  ['has finished', [earlier('executor', {}, exited(1))]],
  ['outlasts force', [earlier('executor', { ...DELETED, deletionGracePeriodSeconds: 0 })]],
  ['serves an orphaned driver', [earlier('executor'), earlier('driver')]],
])('an executor that %s holds up no attempt', (_, pods) => {
  expect(relaunch(pods, 0).isLaunch).toBe(true);
});
