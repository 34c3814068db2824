// The JobManager's start script, run by bash against the sidecar. Flink is a script that prints its arguments.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { waitFor } from '../../sandbox/wait.ts';
import { jobIdOf, guardRequestOf } from '../../test/support/flink-files.ts';
import { serve } from '../../test/support/jars.ts';
import { storeForTest } from '../../test/support/store.ts';
import { GUARDED_START_FILE, SCRIPTS } from '../engines/flink/render/scripts.ts';
import {
  EXCHANGE_DIRECTORY,
  FACTS_PROPERTY,
  parseGuardResult,
  REFUSED_EXIT_CODE,
  type SidecarRequest,
} from './protocol.ts';
import { uptime } from './lease.ts';
import { listRuns } from './runs.ts';
import { runSidecar } from './sidecar.ts';

const AWKWARD = [
  'plain',
  'two  words',
  `it's "quoted"`,
  '$HOME $(echo x) `echo y`',
  'a;b&c*{d,e}',
  'naïve\nline',
];

async function pod(
  folder: string,
  change: Partial<SidecarRequest> = {},
  flinkScript = `printf '\\0%s' "$@"`,
) {
  const { root, store, storage, put, remove } = storeForTest(folder);
  const exchange = `${root}/exchange`;
  mkdirSync(exchange);
  const script = SCRIPTS[GUARDED_START_FILE].replaceAll(EXCHANGE_DIRECTORY, exchange).replaceAll(
    '/dev/termination-log',
    `${root}/last-words`,
  );
  put(`${root}/start.sh`, script);
  chmodSync(put(`${root}/bin/standalone-job.sh`, `#!/bin/bash\n${flinkScript}`), 0o755);
  chmodSync(put(`${root}/bin/jobmanager.sh`, '#!/bin/bash\nexec "${0%/*}/standalone-job.sh" "$@"'), 0o755);
  chmodSync(put(`${root}/entry.sh`, '#!/bin/bash\nexec "$@"'), 0o755);

  const latest: { completed?: object } = {};
  const job = { state: 'RUNNING', interval: 1000, latest };
  const flink = await serve((_, response) => response.end(JSON.stringify(job)));
  const stop = new AbortController();
  const request = guardRequestOf(store, 1, change);
  const guarding = runSidecar(
    { storage, request, exchange, restPort: flink.port, patienceMs: 0, log() {} },
    stop.signal,
  );
  onTestFinished(() => (stop.abort(), guarding));

  async function start(...args: string[]) {
    const env = { PATH: process.env.PATH, FLINK_HOME: root, SPILLWAY_ENTRY_PATH: `${root}/entry.sh` };
    const child = spawn('bash', [`${root}/start.sh`, ...args], { env, stdio: ['ignore', 'pipe', 'inherit'] });
    onTestFinished(() => void child.kill('SIGKILL'));
    const [output, [code]] = await Promise.all([text(child.stdout), once(child, 'exit')]);
    const [run] = await listRuns(storage, store);
    const facts = new RegExp(`-D${FACTS_PROPERTY}=([\\w-]*)`).exec(output)?.[1];
    return {
      facts: facts && JSON.parse(Buffer.from(facts, 'base64url').toString()),
      code,
      args: output
        .split('\0')
        .slice(1)
        .filter((arg) => !arg.startsWith(`-D${FACTS_PROPERTY}=`)),
      run,
    };
  }
  const checkpoint = (run?: string) => put(`${run}/checkpoints/${jobIdOf(1)}/chk-1/_metadata`);
  return { root, store, put, remove, storage, job, latest, start, checkpoint };
}

const directoryFlags = (run?: string) =>
  ['execution.checkpointing.dir', 'state.checkpoints.dir'].map((key) => `-D${key}=${run}/checkpoints`);

test.each(AWKWARD)('a restarted JobManager gets its newest checkpoint, under %j', async (folder) => {
  const { start, checkpoint } = await pod(folder);
  const own = ['--', folder, ''];
  const first = await start('standalone-job', ...own);
  expect(first.args).toEqual(['start-foreground', ...directoryFlags(first.run), ...own]);
  const state = checkpoint(first.run);
  const second = await start('standalone-job', ...own);
  expect(second.args).toEqual([
    'start-foreground',
    ...directoryFlags(second.run),
    '--fromSavepoint',
    state,
    ...own,
  ]);
});

test("in native mode the paths are not read again by Flink's own bash -c", async () => {
  const { root, start, checkpoint } = await pod(AWKWARD.join());
  const command = ['bash', '-c', `${root}/bin/standalone-job.sh kubernetes-application`];
  const state = checkpoint((await start(...command)).run);
  const { args, run } = await start(...command);
  expect(args).toEqual([
    'kubernetes-application',
    ...directoryFlags(run),
    `-Dexecution.state-recovery.path=${state}`,
    `-Dexecution.savepoint.path=${state}`,
  ]);
});

test('a native TaskManager starts without claiming a run', async () => {
  const { root, start } = await pod('plain');
  expect(await start('bash', '-c', `${root}/bin/standalone-job.sh worker`)).toEqual({
    code: 0,
    args: ['worker'],
  });
});

test('once a checkpoint has been noted, its loss keeps Flink from starting, and the pod says why', async () => {
  const { root, storage, latest, start } = await pod(AWKWARD.join());
  const { run } = await start('standalone-job');
  latest.completed = { external_path: `${run}/checkpoints/${jobIdOf(1)}/chk-1` };
  await waitFor('the record', () => storage.size(`${run}/first-checkpoint.json`), { intervalMs: 50 });
  expect(await start('standalone-job')).toEqual({ code: REFUSED_EXIT_CODE, args: [], run });
  expect(parseGuardResult(readFileSync(`${root}/last-words`, 'utf8'))).toMatchObject({
    reason: 'StateMissing',
    message: expect.stringContaining(run!),
  });
});

test('a JobManager that waits for a submission shows what to submit, and the same after a restart', async () => {
  const { start, checkpoint } = await pod(AWKWARD.join(), { isSubmitted: true, leaseMs: 5000 });
  const first = await start('jobmanager', '10.0.0.1');
  expect(first.args).toEqual(['start-foreground', '10.0.0.1']);
  expect(first.facts.submission).toEqual({ jobId: jobIdOf(1), checkpoints: `${first.run}/checkpoints` });
  checkpoint(first.run);
  const second = await start('jobmanager');
  expect(second.run).not.toBe(first.run);
  expect(second.facts.submission).toEqual(first.facts.submission);
});

test("a native session's JobManager keeps its own checkpoint directory", async () => {
  const { root, start } = await pod('plain', { isSession: true, leaseMs: 5000 });
  const { args, run } = await start('bash', '-c', `${root}/bin/standalone-job.sh kubernetes-session`);
  expect(args).toEqual(['kubernetes-session']);
  expect(run).toMatch(/000000-000000001-/);
});

describe('a JobManager with a lease', () => {
  const fenced = { epoch: 1, lineage: 'job', leaseMs: 5000 };
  const launched = (root: string) =>
    waitFor('Flink to start', () => readFileSync(`${root}/pid`, 'utf8') || undefined);
  const FOR_EVER = 'echo $$ >"$FLINK_HOME/pid"; exec sleep infinity';

  test('is killed once a later run claims the store, records that, and never claims again', async () => {
    const { root, store, storage, put, start } = await pod('plain', fenced, FOR_EVER);
    const running = start('standalone-job');
    const pid = Number(await launched(root));
    const [own] = await listRuns(storage, store);
    const claim = { format: 1, uid: 'other', launch: 1, jobId: 'id', used: [], isWatched: true };
    put(`${store}/runs/000001-000000002-00000000/claim.json`, JSON.stringify(claim));
    expect((await running).code).toBe(137);
    expect(() => process.kill(pid, 0)).toThrow('ESRCH');
    await waitFor('the record', () => storage.size(`${own}/stopped.json`));

    expect((await start('standalone-job')).code).toBe(REFUSED_EXIT_CODE);
    expect(parseGuardResult(readFileSync(`${root}/last-words`, 'utf8'))).toMatchObject({
      reason: 'Superseded',
      epoch: 1,
      isOwn: false,
    });
    expect(await listRuns(storage, store)).toHaveLength(2);
  });

  test.each([
    ['Detached', { isSubmitted: true }, () => ['jobmanager']],
    ['session', { isSession: true }, () => ['jobmanager']],
    [
      'native',
      {},
      (root: string) => ['bash', '-c', `:; ${root}/bin/standalone-job.sh kubernetes-application; :`],
    ],
  ] as const)('is killed in %s mode too, below any shell', async (_, change, argsIn) => {
    const { root, store, put, start } = await pod('plain', { leaseMs: 2000, ...change }, FOR_EVER);
    const running = start(...argsIn(root));
    await launched(root);
    const claim = { format: 1, uid: 'other', launch: 1, jobId: 'id', used: [], isWatched: true };
    put(`${store}/runs/000000-000000002-00000000/claim.json`, JSON.stringify(claim));
    // It returns once nothing holds the script's output open, and Flink does.
    expect((await running).code).toBe(137);
  });

  test('is killed when the store stops showing its claim', async () => {
    const { root, store, remove, start } = await pod('plain', fenced, FOR_EVER);
    const running = start('standalone-job');
    await launched(root);
    remove(store);
    expect((await running).code).toBe(137);
    expect(readFileSync(`${root}/last-words`, 'utf8')).toContain('The lease on the checkpoint store ran out');
  });

  test('outlives the loss of the store if its job takes no checkpoints, but not a later claim', async () => {
    const { root, store, job, put, remove, start } = await pod('plain', { leaseMs: 2000 }, FOR_EVER);
    job.interval = 2 ** 63;
    const running = start('standalone-job');
    const pid = Number(await launched(root));
    const deadline = () => {
      const file = readdirSync(`${root}/exchange`).find((name) => /^deadline-\d+$/.test(name));
      return Number(readFileSync(`${root}/exchange/${file}`, 'utf8')) * 10;
    };
    await waitFor('the deadline to be lifted', () => deadline() > uptime.now() + 86_400_000);
    remove(store);
    const lapse = uptime.now() + 2500;
    await waitFor('the lease to have run out', () => uptime.now() > lapse);
    expect(process.kill(pid, 0)).toBe(true);
    put(`${store}/runs/000000-000000002-00000000/claim.json`, '{}');
    expect((await running).code).toBe(137);
  });

  test('is recorded as stopped once it and its start script have both been killed, and no sooner', async () => {
    const { root, store, storage, start } = await pod(
      'plain',
      fenced,
      `echo $PPID >"$FLINK_HOME/script"; ${FOR_EVER}`,
    );
    const running = start('standalone-job');
    const pid = Number(await launched(root));
    const stopped = `${(await listRuns(storage, store))[0]}/stopped.json`;
    const deadlineFile = `${root}/exchange/${readdirSync(`${root}/exchange`).find((name) => /^deadline-\d+$/.test(name))}`;
    process.kill(Number(readFileSync(`${root}/script`, 'utf8')), 'SIGKILL');
    const before = readFileSync(deadlineFile, 'utf8');
    await waitFor('the lease to be renewed', () => readFileSync(deadlineFile, 'utf8') !== before);
    expect(await storage.size(stopped)).toBeUndefined();
    process.kill(pid, 'SIGKILL');
    await running;
    await waitFor('the record', () => storage.size(stopped));
  });

  test("passes on Flink's exit code and arguments", async () => {
    const { start } = await pod(AWKWARD.join(), fenced, `printf '\\0%s' "$@"; exit 3`);
    const { code, args, run } = await start('standalone-job', '--', ...AWKWARD);
    expect([code, args]).toEqual([3, ['start-foreground', ...directoryFlags(run), '--', ...AWKWARD]]);
  });
});
