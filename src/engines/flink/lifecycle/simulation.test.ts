// The model throws if a job starts from anything but the newest committed state, or beside another job.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Simulation, type Mode } from '../../../../test/support/simulation.ts';
import type { NonceName } from '../model/job.ts';
import { usedNonce } from './nonces.ts';

async function rounds(simulation: Simulation, count: number) {
  for (let i = 0; i < count; i++) {
    await simulation.pass();
    await simulation.pass();
    await simulation.tick();
  }
}

/** Every other change is a revert. */
const flip =
  (name: NonceName) =>
  ({ policy }: Simulation) =>
    (policy.nonces = { ...policy.nonces, [name]: policy.nonces?.[name] === '1' ? '2' : '1' });

/** The first policy is a FlinkCluster's. `fromSavepointId` makes the first launch note that it has had no nonces. */
const POLICIES = [
  { fromSavepointId: 'initial' },
  ...['empty', 'savepoint', 'checkpoint'].map((upgradeFrom) => ({
    upgradeFrom,
    fromSavepointId: 'initial',
    suspendsLikeUpgrade: true,
    maxCheckpointAgeMs: 12_000,
    ignoresEarlierState: upgradeFrom === 'empty',
  })),
];

// The operator is absent for as long as no pass is drawn.
const EVENTS = {
  pass: (s) => s.pass(),
  passCutOff: (s) => s.pass(true),
  tick: (s) => s.tick(),
  round: (s) => rounds(s, 1),
  calm: (s) => rounds(s, 6),
  absence: (s) => s.tick(120_000),
  sidecar: (s) => s.noteCheckpoint(),
  edit: (s, i) => (s.wanted = `v${i + 1}`),
  revert: (s) => (s.wanted = 'v0'),
  breakJar: (s, i) => (s.wanted = `broken${i}`),
  optOut: (s) => (s.policy.upgradeFrom = s.policy.upgradeFrom === 'checkpoint' ? 'savepoint' : 'checkpoint'),
  restartEmpty: (s, i) => (s.policy.restart = { id: `r${i}`, from: 'Empty' }),
  restartLatest: (s, i) => (s.policy.restart = { id: `r${i}`, from: 'Latest' }),
  suspend: (s) => (s.isSuspended = true),
  resume: (s) => (s.isSuspended = false),
  loseJobManager: (s) => s.flink.crash(),
  fail: (s) => s.flink.end('FAILED'),
  backPressure: (s) => (s.isBackPressured = !s.isBackPressured),
  loseRaces: (s) => (s.losesRaces = true),
  failSavepoint: (s) => s.flink.answerSavepoint('failed'),
  cutSavepoint: (s) => s.flink.answerSavepoint('cut'),
  stateless: (s) => (s.policy.upgradeFrom = 'empty'),
  flipRestartNonce: flip('restart'),
  flipSavepointNonce: flip('savepoint'),
  flipCheckpointNonce: flip('checkpoint'),
} satisfies Record<string, (simulation: Simulation, index: number) => unknown>;
type Event = keyof typeof EVENTS;

async function play(mode: Mode, policy: object, events: Event[]) {
  const simulation = new Simulation(mode, policy);
  for (const [index, event] of events.entries()) await EVENTS[event](simulation, index);

  Object.assign(simulation, { isSuspended: false, isBackPressured: false, savepointEveryMs: 0 });
  if (simulation.wanted.startsWith('broken')) simulation.wanted = 'mended';
  await rounds(simulation, 90);
  const { writes, starts } = simulation;
  await rounds(simulation, 15);

  const { record, revision, blockedBy } = simulation.status;
  expect(blockedBy ?? record?.job.guard?.refusal).toBeUndefined();
  expect(record?.job).toMatchObject({ state: 'Running', healthy: true, id: simulation.flink.job?.id });
  expect(record?.job.restartId).toBe(simulation.policy.restart?.id);
  for (const [name, value] of Object.entries(simulation.policy.nonces ?? {}))
    expect(usedNonce(record?.job, name as NonceName)).toBe(value);
  expect(revision.rolledBack?.revision ?? revision.currentRevision).toMatch(`${simulation.wanted}-`);
  expect([simulation.writes, simulation.starts]).toEqual([writes, starts]);
}

const event = fc.oneof(
  { weight: 3, arbitrary: fc.constantFrom<Event>('pass', 'pass', 'tick', 'round', 'round', 'calm') },
  { weight: 2, arbitrary: fc.constantFrom(...(Object.keys(EVENTS) as Event[])) },
);

test.each<Mode>(['application', 'submitted', 'session'])(
  'a job in %s mode never rewinds unasked, and settles once faults stop',
  { timeout: 600_000 },
  async (mode) => {
    const histories = fc.array(event, { maxLength: 80, size: 'max' });
    await fc.assert(
      fc.asyncProperty(fc.constantFrom(...POLICIES), histories, (policy, events) =>
        play(mode, policy, events),
      ),
      { seed: 77, numRuns: Number(process.env.SPILLWAY_TEST_SEEDS ?? 400) },
    );
  },
);

test.each<[Mode, Event[]]>([
  ['application', []],
  ['application', ['loseRaces']],
  ['session', []],
  ['session', ['loseRaces']],
])('a job in %s mode is upgraded under back pressure, after %j', async (mode, events) => {
  const simulation = new Simulation(mode);
  simulation.savepointEveryMs = 0;
  await rounds(simulation, 12);
  for (const each of [...events, 'backPressure', 'edit'] as const) await EVENTS[each](simulation, 0);
  await rounds(simulation, 20);
  expect(simulation.status.revision.currentRevision).toBe('v1-2');
  expect(simulation.flink.job.restored).toContain(events.length > 0 ? 'savepoint-' : 'chk-');
});
