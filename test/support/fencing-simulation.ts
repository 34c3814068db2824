// Pods that each run the guard's real `startRun`, on virtual time, against a store that they reach unreliably.
// Only the start script and Flink are modelled. A checkpoint's id counts on from the one that was restored.
import type * as StartRun from '../../src/guard/start-run.ts';
import type * as Runs from '../../src/guard/runs.ts';
import type { Storage } from '../../src/guard/storage/storage.ts';
import { jobIdOf, metadataOf, guardRequestOf } from './flink-files.ts';
import { memoryStorage } from './model-flink.ts';

export type Guard = typeof StartRun &
  Pick<typeof Runs, 'recordStop'> & { useRandom(source: () => number): void };

const STORE = 's3://state/job';
const CHECKPOINT_MS = 400;
/** What the docs assume: a kill takes under 2 s, and two clocks differ by under 5%. */
const KILL_MS = [0, 100, 1900];
const CLOCK_RATES = [0.977, 1.023];
const LEASES_MS = [5000, 5000, 10_000, 30_000, 120_000];
const METADATA = metadataOf(1, 'Checkpoint');

/** `blind`: only the guard is cut off. `unmounted`: it sees an empty store. */
const TROUBLES = [
  'slowAnswers',
  'slowRequests',
  'flaky',
  'cut',
  'blind',
  'blind',
  'unmounted',
  'crash',
  'none',
] as const;

function seeded(seed: number) {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let bits = Math.imul(state ^ (state >>> 15), state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  };
}

class World {
  now = 0;
  violation: string | undefined;
  readonly files = new Map<string, Buffer>();
  readonly store = memoryStorage(this.files);
  /** The highest run that has chosen its restore point. */
  chosenBy = '';
  /** Called once, as the next claim lands. */
  onNextClaim: (() => void) | undefined;
  committed = { id: 0, at: -Infinity, run: '', since: 0 };
  readonly #timers: { at: number; wake: () => void }[] = [];

  readonly guard: Guard;
  readonly random: () => number;

  constructor(guard: Guard, random: () => number) {
    this.guard = guard;
    this.random = random;
  }

  pick = <T>(options: readonly T[]) => options[Math.floor(this.random() * options.length)]!;

  sleep = (ms: number) =>
    new Promise<void>((wake) => {
      const at = this.now + Math.max(1, ms);
      this.#timers.splice(this.#timers.findLastIndex((timer) => timer.at > at) + 1, 0, { at, wake });
    });

  async runUntil(end: number) {
    while (!this.violation && (this.#timers.at(-1)?.at ?? Infinity) <= end) {
      const { at, wake } = this.#timers.pop()!;
      this.now = at;
      wake();
      await new Promise(setImmediate);
    }
    this.now = end;
  }

  commit(run: string, id: number) {
    const { committed } = this;
    if (this.chosenBy > run)
      this.violation = `${run} committed after ${this.chosenBy} had chosen its restore point`;
    else if (id <= committed.id) this.violation = `${run} committed checkpoint ${id} again`;
    this.committed = { id, at: this.now, run, since: committed.run === run ? committed.since : this.now };
  }
}

class Pod {
  trouble: (typeof TROUBLES)[number] = 'none';
  readonly leaseMs: number;
  readonly #world: World;
  readonly #rate: number;
  readonly #killMs: number;
  readonly #request;
  #claimed: string | undefined;

  constructor(world: World, epoch: number, leaseMs: number) {
    this.#world = world;
    this.#rate = world.pick(CLOCK_RATES);
    this.#killMs = world.pick(KILL_MS);
    this.leaseMs = leaseMs;
    const origin = { type: 'First', since: 1 } as const;
    this.#request = guardRequestOf(STORE, 1, {
      uid: `copy-${epoch}`,
      jobId: jobIdOf(epoch),
      origin,
      epoch,
      lineage: 'job',
      leaseMs: this.leaseMs,
      canFailOver: world.random() < 0.5,
    });
    void this.#restartForEver();
  }

  #now = () => 1e6 + this.#world.now * this.#rate;

  async #call(method: keyof Storage, args: [string, any]) {
    const world = this.#world;
    const delay = (slow: string) =>
      world.sleep(world.random() * (this.trouble === slow ? 0.9 * this.leaseMs : 20));
    const isAway =
      ['cut', 'blind', 'crash'].includes(this.trouble) ||
      (this.trouble === 'flaky' && method === 'list' && world.random() < 0.3);
    const isUnmounted = this.trouble === 'unmounted';
    await delay('slowRequests');
    // Half of the writes that fail have landed.
    if (isAway && world.random() < 0.5) throw new Error('the request was lost');
    if (isUnmounted && method === 'write') throw new Error('the file system is read-only');
    // A volume goes away under a lease, and a run that begins without it is refused by `inherited`.
    if (isUnmounted && !args[0].endsWith('/runs')) throw new Error('the file handle is stale');
    const result = isUnmounted ? [] : await (world.store[method] as any)(...args);
    const run = method === 'write' && /^(.*)\/restore\.json$/.exec(args[0])?.[1];
    if (run && run > world.chosenBy) world.chosenBy = run;
    if (method === 'write' && args[0].endsWith('/claim.json')) {
      world.onNextClaim?.();
      world.onNextClaim = undefined;
    }
    await delay('slowAnswers');
    if (isAway) throw new Error('the answer was lost');
    return result;
  }

  async #restartForEver() {
    const world = this.#world;
    const storage = new Proxy({} as Storage, {
      get:
        (_, method: keyof Storage) =>
        (...args: [string, any]) =>
          method === 'reaches' ? world.store.reaches(args[0]) : this.#call(method, args),
    });
    const clock = { now: this.#now, sleep: (ms: number) => world.sleep(ms / this.#rate) };
    const recordStop = () =>
      this.#claimed ? world.guard.recordStop(storage, this.#claimed) : Promise.resolve();
    for (; ; await world.sleep(this.leaseMs / 5)) {
      if (
        !(await recordStop().then(
          () => true,
          () => false,
        ))
      )
        continue;
      const lease = new AbortController();
      // With no deadline, the start script takes the job for one that needs no lease.
      const script = { deadline: Infinity };
      const { result, run, deleteOldRuns } = await world.guard.startRun(storage, this.#request, {
        clock,
        stop: lease.signal,
        previous: this.#claimed,
        onClaiming: (claimed) => (this.#claimed = claimed),
        setDeadline: (deadline) => (script.deadline = deadline),
      });
      void deleteOldRuns?.().catch(() => undefined);
      if (run && result.type === 'cleared') await this.#runFlink(run, result.restoreFrom, script);
      lease.abort();
      await recordStop().catch(() => undefined);
    }
  }

  async #runFlink(run: string, restored: string | undefined, script: { deadline: number }) {
    const world = this.#world;
    const metadata = (id: number) => `${run}/checkpoints/${this.#request.jobId}/chk-${id}/_metadata`;
    const isFenced = script.deadline < Infinity;
    let diesAt = this.#now() < script.deadline ? Infinity : 0;
    for (let id = Number(/chk-(\d+)/.exec(restored ?? '')?.[1] ?? 0); ;) {
      await world.sleep(CHECKPOINT_MS);
      const overdueMs = (this.#now() - script.deadline) / this.#rate;
      if (isFenced && overdueMs >= 0)
        diesAt = Math.min(diesAt, world.now - Math.min(overdueMs, CHECKPOINT_MS) + this.#killMs);
      if (world.now >= diesAt || this.trouble === 'crash') return;
      if (this.trouble === 'cut') continue;
      world.files.set(metadata(++id), METADATA);
      world.files.delete(metadata(id - 1));
      world.commit(run, id);
    }
  }
}

/** Returns what went wrong, if anything did. */
export async function simulateFencing(guard: Guard, seed: number): Promise<string | undefined> {
  const world = new World(guard, seeded(seed));
  guard.useRandom(world.random);
  const pods: Pod[] = [];
  const longestLease = () => Math.max(...pods.map(({ leaseMs }) => leaseMs));
  // Each seed keeps to a few kinds of trouble, which lets the rarer ones build on each other.
  const troubles = [world.pick(TROUBLES), world.pick(TROUBLES), 'blind' as const];
  const leases = [world.pick(LEASES_MS), world.pick(LEASES_MS)];
  for (let epoch = 1; pods.length < 4; epoch += world.pick([0, 1, 1, 1])) {
    const earlier = [...pods];
    // A hub may have given out an epoch twice, and an earlier one may start late.
    const pod = new Pod(world, world.random() < 0.1 ? Math.max(1, epoch - 1) : epoch, world.pick(leases));
    pod.trouble = world.pick(['none', 'none', 'flaky', 'slowRequests']);
    pods.push(pod);
    // Trouble is most telling just as a claim lands.
    const disturb = () => {
      for (const each of earlier) each.trouble = world.pick(troubles);
      if (pod.trouble === 'slowRequests') pod.trouble = 'none';
    };
    if (world.random() < 0.5) {
      world.onNextClaim = disturb;
      for (let tries = 0; world.onNextClaim && tries < 100; tries++)
        await world.runUntil(world.now + pod.leaseMs / 5);
    } else {
      await world.runUntil(world.now + world.random() * world.pick([150, 600, 3 * pod.leaseMs]));
      disturb();
    }
    await world.runUntil(world.now + world.pick([0.05, 1.5, 1.5]) * (longestLease() + 3000));
    pod.trouble = world.pick(['none', 'slowAnswers', world.pick(troubles)]);
    if (world.random() < 0.5) for (const each of earlier) each.trouble = 'none';
    await world.runUntil(world.now + world.random() * pod.leaseMs);
  }
  world.onNextClaim = undefined;
  for (const pod of pods) pod.trouble = 'none';
  const spellMs = 1.5 * longestLease() + 5000;
  let isSteady = false;
  for (let spells = 0; spells < 8 && !isSteady && !world.violation; spells++) {
    await world.runUntil(world.now + spellMs);
    const { at, since } = world.committed;
    isSteady = world.now - at < 2 * CHECKPOINT_MS && world.now - since > spellMs;
  }
  return world.violation ?? (isSteady ? undefined : 'no run commits steadily once the trouble is over');
}
