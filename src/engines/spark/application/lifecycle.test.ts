import { describe, expect, test } from 'vitest';
import { application, containerState, exited, merged, RUNNING } from '../../../../test/support/spark.ts';
import { readState } from '../../../apis/apache-spark/application/status.ts';
import { toApplicationModel } from '../../../apis/apache-spark/application/to-model.ts';
import { STATE_NAMES } from '../../../apis/apache-spark/history.ts';
import { asChildOf } from '../../../runtime/children/ownership.ts';
import { renderDriver } from '../driver/render.ts';
import { enter, transition, type ApplicationPhase, type SparkApplicationState } from '../model/state.ts';
import { projectPod } from '../pod-state.ts';
import { planApplication } from './lifecycle.ts';
import { findAttemptResources } from './attempt-resources.ts';

const START = Date.parse('2026-01-01T00:00:00Z');
const at = (ms: number) => new Date(START + ms).toISOString();

function planPass(manifest: any, state: SparkApplicationState, pods: any[], afterMs: number) {
  return planApplication({
    ...findAttemptResources(manifest, state, pods),
    application: toApplicationModel(manifest),
    phaseNames: STATE_NAMES,
    state,
    now: START + afterMs,
  });
}

/** An application in a phase, whose passes the test runs by hand. */
function attempt(
  phase: ApplicationPhase,
  applicationTolerations: object = {},
  sparkConf: object = {},
  more: object = {},
) {
  const app = merged(application('pi', { applicationTolerations, sparkConf }), more);
  app.metadata.uid = 'app';
  let state: SparkApplicationState = {
    ...enter(readState(app), transition(phase, '', START)),
    driver: { ...app.status?.driver, podName: 'pi-0-driver', uid: 'pod' },
  };
  const { pod } = renderDriver(toApplicationModel(app), 0);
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
    const plan = planPass(app, state, pods, afterMs);
    state = plan.state;
    return { ...plan, phase: state.current?.phase };
  };
}

const thresholds = { instanceConfig: { initExecutors: 2, minExecutors: 2, maxExecutors: 3 } };

test('the phase follows the count of ready executors', () => {
  const pass = attempt('driverPending', thresholds);
  expect([0, 1, 2, 3].map((executors) => pass(RUNNING, { executors }).phase)).toEqual([
    'driverReady',
    'executorsStarting',
    'belowMaxExecutors',
    'running',
  ]);
  expect(pass(RUNNING, { afterMs: 10 ** 9 }).phase).toBe('belowMinExecutors');
  expect(pass(RUNNING, { afterMs: 10 ** 10 }).phase).toBe('belowMinExecutors');
  const dynamic = attempt('driverReady', thresholds, { 'spark.dynamicAllocation.enabled': 'true' });
  expect(dynamic(RUNNING, { executors: 2 }).phase).toBe('running');
});

test('executors that come and go leave a bounded history, with its start and rising numbers', () => {
  const pass = attempt('driverPending', thresholds);
  const { state } = Array.from({ length: 501 }, (_, i) => pass(RUNNING, { executors: i % 2 ? 0 : 3 })).at(
    -1,
  )!;
  const phases = Object.values(state.history).map(({ phase }) => phase);
  expect(phases.slice(0, 3)).toEqual(['driverPending', 'driverStarted', 'driverReady']);
  expect([phases.length, Object.keys(state.history).at(-1)]).toEqual([32, '503']);
});

test.each<[ApplicationPhase, object, ApplicationPhase]>([
  ['driverPending', {}, 'driverStartTimeout'],
  ['driverStarted', { ...RUNNING, conditions: [] }, 'driverReadyTimeout'],
  ['driverReady', RUNNING, 'executorStartTimeout'],
])('%s times out on time, unless its timeout is off', (phase, status, end) => {
  const pass = attempt(phase, thresholds);
  expect(pass(status, { afterMs: 299_999 })).toMatchObject({ phase, dueAt: START + 300_000 });
  expect(pass(status, { afterMs: 300_000 }).phase).toBe(end);
  const applicationTimeoutConfig = {
    driverStartTimeoutMillis: 0,
    driverReadyTimeoutMillis: -1,
    executorStartTimeoutMillis: 0,
  };
  expect(
    attempt(phase, { ...thresholds, applicationTimeoutConfig })(status, { afterMs: 10 ** 9 }).phase,
  ).toBe(phase);
});

test("an operator's own absence does not time out a driver that it had not yet let go", () => {
  const pass = attempt('driverPending');

  expect(pass({}, { isGated: true, afterMs: 900_001 }).actions).toMatchObject([
    { patch: { spec: { schedulingGates: [] } } },
  ]);
  expect(pass({}, { afterMs: 900_002 }).phase).toBe('driverPending');
});

const disrupted = {
  conditions: [{ type: 'DisruptionTarget', status: 'True', lastTransitionTime: at(5000) }],
};
const beside = (own: object, sidecar: object) => ({
  ...RUNNING,
  containerStatuses: [containerState(sidecar, 'a-sidecar'), containerState(own)],
});

test.each<[string, object, ApplicationPhase]>([
  ['Spark ends and a sidecar runs on', beside({ terminated: { exitCode: 0 } }, { running: {} }), 'succeeded'],
  ['a sidecar ends and Spark runs on', beside({ running: {} }, { terminated: { exitCode: 0 } }), 'running'],
  [
    'only a sidecar failed',
    { ...beside({ terminated: { exitCode: 0 } }, { terminated: { exitCode: 1 } }), phase: 'Failed' },
    'succeeded',
  ],
  [
    'an init container failed',
    { phase: 'Failed', initContainerStatuses: [containerState({ terminated: { exitCode: 2 } }, 'init')] },
    'failed',
  ],
  ['the pod failed with no container status', { phase: 'Failed' }, 'failed'],
  ['an eviction is announced, and may yet be called off', { ...RUNNING, ...disrupted }, 'running'],
  ['Spark exits with 0 on its eviction', { ...exited(0, { finishedAt: at(6000) }), ...disrupted }, 'evicted'],
  [
    'Spark had finished before the eviction',
    { ...exited(0, { finishedAt: at(1000) }), ...disrupted },
    'succeeded',
  ],
])('%s', (_, status, phase) => {
  expect(attempt('running')(status).phase).toBe(phase);
});

test('an eviction is recorded once the pod is being deleted, since its last status may never be seen', () => {
  const metadata = { deletionTimestamp: at(35_000) };
  expect(attempt('running')({ ...RUNNING, ...disrupted }, { metadata }).phase).toBe('evicted');
});

const STOP = { lifecycle: { preStop: { exec: { command: ['/stop'] } } } };
const withContainers = (containers: object[]) => ({
  driverSpec: { podTemplateSpec: { spec: { containers } } },
});
const DELETED = { deletionTimestamp: at(35_000), deletionGracePeriodSeconds: 30 };

test.each<[string, object[], number, object, ApplicationPhase]>([
  ['through its hook', [STOP], 6000, DELETED, 'running'],
  [
    'through its hook, and the kubelet has let it go',
    [STOP],
    6000,
    { deletionTimestamp: at(7000), deletionGracePeriodSeconds: 0 },
    'running',
  ],
  ['before its hook could run', [STOP], 4000, DELETED, 'succeeded'],
  ['before its pod is deleted', [STOP], 6000, {}, 'succeeded'],
  ['in its grace period, with no hook', [{}], 6000, DELETED, 'succeeded'],
  [
    'while its hook sleeps',
    [{ lifecycle: { preStop: { sleep: { seconds: 9 } } } }],
    6000,
    DELETED,
    'succeeded',
  ],
  ["during a sidecar's hook", [{}, { name: 'proxy', ...STOP }], 6000, DELETED, 'succeeded'],
])('a driver that a hub is moving exits with 0 %s', (_, containers, finishedAt, metadata, phase) => {
  const moved = { metadata: { deletionTimestamp: at(3000) }, spec: withContainers(containers) };
  const pass = attempt('running', {}, {}, moved);
  expect(pass(exited(0, { finishedAt: at(finishedAt) }), { metadata }).phase).toBe(phase);
});

test('a driver that its hook stops when its pod is deleted has not succeeded', () => {
  const pass = attempt('running', {}, {}, { spec: withContainers([STOP]) });
  expect(pass(exited(0, { finishedAt: at(6000) }), { metadata: DELETED }).state.current).toMatchObject({
    phase: 'failed',
    message: 'The driver failed: its pod was deleted',
  });
});

test('a driver is deleted gracefully however late, and by force only once it has outstayed the limit', () => {
  const pass = attempt('failed', { applicationTimeoutConfig: { forceTerminationGracePeriodMillis: 35_000 } });
  const late = 10 ** 7;
  expect(pass(RUNNING, { afterMs: late }).actions).toEqual([{ type: 'delete', live: expect.anything() }]);
  const metadata = { deletionTimestamp: at(late + 30_000), deletionGracePeriodSeconds: 30 };
  expect(pass(RUNNING, { metadata, afterMs: late + 1 })).toMatchObject({
    actions: [],
    dueAt: START + late + 35_000,
  });
  expect(pass(RUNNING, { metadata, afterMs: late + 35_000 })).toMatchObject({
    phase: 'failed',
    actions: [{ graceSeconds: 0 }],
  });
});

test('a kept driver is not patched behind its gate, and is halted if the gate is lifted after all', () => {
  const pass = attempt(
    'driverStartTimeout',
    { resourceRetainPolicy: 'Always' },
    {},
    { status: { driver: { specDigest: 'ours' } } },
  );
  expect(pass({}, { isGated: true })).toMatchObject({
    phase: 'retained',
    actions: [],
  });
  expect(pass({}).actions).toMatchObject([{ patch: { spec: { activeDeadlineSeconds: 1 } } }]);
});

test('a kept driver that still runs is halted, and is deleted when its time is up', () => {
  const pass = attempt('executorStartTimeout', {
    resourceRetainPolicy: 'OnFailure',
    resourceRetainDurationMillis: 1000,
  });
  expect(pass(RUNNING)).toMatchObject({
    phase: 'retained',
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
  const app = application('pi', { applicationTolerations });
  return planPass(app, enter(readState(app), transition('backingOff', '', START)), pods, afterMs);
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
  const { pod } = renderDriver(toApplicationModel(application('pi', { driverSpec })), 0);
  expect(pod.spec.terminationGracePeriodSeconds).toBe(1);
});

describe.each<[string, ApplicationPhase, object]>([
  ['runs', 'running', {}],
  ['was evicted', 'evicted', {}],
  ['timed out', 'driverReadyTimeout', {}],
  ['was kept, and has expired', 'retained', {}],
  ['belongs to a deleted copy', 'running', { metadata: { deletionTimestamp: at(0) } }],
])('a deleted driver on a cut-off node that %s', (_, phase, more) => {
  function after(forceTerminationGracePeriodMillis?: number) {
    const tolerations = {
      restartConfig: { restartPolicy: 'Always' },
      ttlAfterStopMillis: 0,
      applicationTimeoutConfig: { forceTerminationGracePeriodMillis },
    };
    return attempt(phase, tolerations, {}, more)(RUNNING, { metadata: DELETED, afterMs: 86_400_000 });
  }

  test.each([undefined, -1, 300_000])('is waited for, with a limit of %s', (limit) => {
    const plan = after(limit);
    expect(plan).toMatchObject({ phase, actions: [], blockedBy: { reason: 'StuckTerminating' } });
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
