// A round of the fault tests: one operator, behind the fault proxy, and the trials that it works on at once.
import { randomBytes } from 'node:crypto';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { isWrite, type FaultRule } from '../fault-proxy.ts';
import { startOperator, type Operator, type OperatorOptions } from '../operator.ts';
import { StopWaiting, waitFor } from '../wait.ts';
import { trialIdIn } from './site.ts';
import type { OperatorAccess, Testbed } from './testbed.ts';
import { describeRequest, Trial, type TrialSpec } from './trial.ts';

/** A trial whose request is held keeps its place in the queue, and must not delay the others or be given up. */
const FLAGS = [
  '--concurrency',
  '1024',
  '--request-seconds',
  '600',
  '--poll-seconds',
  '1',
  '--http-port',
  '0',
  '--jar-hosts',
  '127.0.0.1',
];

const PROBE_MS = 400;

export async function served(operator: Operator, path: string, timeoutMs = 60_000): Promise<string> {
  const { address } = await waitFor('the operator to listen', () =>
    operator.log.find(({ msg }) => msg === 'listening'),
  );
  const url = `http://127.0.0.1:${(address as AddressInfo).port}${path}`;
  return (await fetch(url, { signal: AbortSignal.timeout(timeoutMs) })).text();
}

export class Round {
  readonly testbed: Testbed;
  readonly proxies: OperatorAccess['proxies'];
  /** The operator that is in charge now. Faults replace it. */
  operator: Operator;
  readonly name: string;
  probesAnswered = 0;
  #isClosed = false;
  readonly #access: OperatorAccess;
  readonly #options: OperatorOptions;
  readonly #trials = new Map<string, Trial>();
  readonly #operators: Operator[] = [];

  static async open(testbed: Testbed, options: OperatorOptions = {}): Promise<Round> {
    const name = randomBytes(6).toString('hex');
    const round = new Round(testbed, name, await testbed.openAccess(name), options);
    await round.idle().catch(async (error: unknown) => {
      await round.close();
      throw error;
    });
    return round;
  }

  private constructor(testbed: Testbed, name: string, access: OperatorAccess, options: OperatorOptions) {
    this.testbed = testbed;
    this.proxies = access.proxies;
    this.name = name;
    this.#access = access;
    this.#options = options;
    for (const proxy of this.proxies) proxy.intercept(this.#rule);
    this.operator = this.startOperator();
    void this.#probe();
  }

  get trials(): Trial[] {
    return [...this.#trials.values()];
  }

  /** Starts another operator, besides any that run. */
  startOperator(flags: string[] = []): Operator {
    const all = [...FLAGS, ...this.#access.flags, ...(this.#options.flags ?? []), ...flags];
    const operator = startOperator(this.proxies[0].kubeconfig, { ...this.#options, flags: all });
    this.#operators.push(operator);
    return operator;
  }

  /** Waits until the operator has listed everything, and has no pass left to make. */
  async idle(): Promise<void> {
    const { operator } = this;
    let exit: unknown;
    void operator.exited.then((code) => (exit = { code }));
    const probe = async (): Promise<boolean> => {
      if (exit) throw new StopWaiting(`The operator exited: ${JSON.stringify(operator.log.slice(-20))}`);
      const readiness = await served(operator, '/readyz');
      if (readiness !== 'ok\n') throw new Error(readiness);
      const busy = /^spillway_(queue_depth\S* [1-9]|fleet_members\{ready="false"\} [1-9]|leader 0).*/m;
      const [line] = busy.exec(await served(operator, '/metrics')) ?? [];
      if (line) throw new Error(line);
      return true;
    };
    await waitFor('the operator to be idle', probe, { timeoutMs: 180_000 });
  }

  addTrial(trialSpec: TrialSpec): Trial {
    const trial = new Trial(this.testbed, trialSpec, this);
    this.#trials.set(trial.id, trial);
    return trial;
  }

  removeTrial({ id }: Trial): void {
    this.#trials.delete(id);
  }

  /** Runs all the trials at once, with `meanwhile` beside them. Throws with every failure. */
  async run(trialSpecs: TrialSpec[], meanwhile?: (trials: Trial[]) => Promise<void>): Promise<Trial[]> {
    const trials = trialSpecs.map((trialSpec) => this.addTrial(trialSpec));
    const alongside = meanwhile?.(trials);
    const outcomes = await Promise.allSettled([alongside, ...trials.map((trial) => trial.run())]);
    const failures = outcomes.flatMap((each) => (each.status === 'rejected' ? String(each.reason) : []));
    if (failures.length === 0) return trials;
    const complaints = this.operator.log.filter(({ level }) => level === 'raw' || level === 'error');
    const details = [...failures.slice(0, 8), ...complaints.slice(0, 30).map(({ msg }) => msg)];
    throw new Error(`${failures.length} of ${trials.length} trials failed.\n\n${details.join('\n\n')}`);
  }

  /** A new process looks at every object afresh, and must find nothing to write. */
  async expectNothingLeft(): Promise<void> {
    await this.operator.stop();
    const before = new Map(this.trials.map((trial) => [trial, trial.writes.length]));
    // With no second poll, its queue is empty as soon as every object has had a pass.
    this.operator = this.startOperator(['--poll-seconds', '3600']);
    await this.idle();
    const late = [...before].flatMap(([{ writes, trialSpec }, count]) => {
      if (writes.length === count) return [];
      const statusIn = (body = ''): string => /"conditions":.{0,400}/s.exec(body)?.[0] ?? '';
      const requests = writes
        .slice(count - 1)
        .map((each) => `${describeRequest(each)} ${statusIn(each.body)}`);
      return `${trialSpec.scenario.name} (${trialSpec.variation}), from its last write before:\n    ${requests.join('\n    ')}`;
    });
    if (late.length > 0) throw new Error(`A restart over settled trials wrote:\n  ${late.join('\n  ')}`);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all(this.#operators.map((operator) => operator.stop('SIGKILL')));
    for (const proxy of this.proxies) {
      proxy.intercept();
      proxy.requests.length = 0;
    }
    await this.#access.close();
  }

  async #probe(): Promise<void> {
    for (; !this.#isClosed; await sleep(PROBE_MS))
      this.probesAnswered += await served(this.operator, '/healthz', 5000).then(
        () => 1,
        () => 0,
      );
  }

  readonly #rule: FaultRule = (request) => {
    const trial = this.#trials.get(trialIdIn(request.path) ?? trialIdIn(request.body) ?? '');
    // Events are written one at a time for all trials, and are allowed to be lost.
    if (!trial || request.path.includes('/events')) return undefined;
    if (isWrite(request)) trial.writes.push(request);
    return trial.trialSpec.rule?.(request, trial);
  };
}

export async function inRound<T>(
  testbed: Testbed,
  options: OperatorOptions,
  work: (round: Round) => Promise<T>,
): Promise<T> {
  const round = await Round.open(testbed, options);
  try {
    return await work(round);
  } finally {
    await round.close();
  }
}
