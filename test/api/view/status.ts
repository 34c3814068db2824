import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { findProgram } from '../../../sandbox/command.ts';
import { CLI, startOperator } from '../../../sandbox/operator.ts';
import { waitFor } from '../../../sandbox/wait.ts';
import { kafkaTopic } from '../../support/kafka-manifests.ts';
import { flinkCluster } from '../../support/manifests.ts';
import { namespaceForTest } from '../../support/operators.ts';
import {
  PASSWORD,
  retriedApplication,
  rollingKafka,
  runningJob,
  readiness,
} from '../../support/view-manifests.ts';
import { mergedKubeconfig, report, startCli, startProgram, status } from '../../support/status-command.ts';
import {
  isForFlink,
  placeRunningJob,
  createWithStatus,
  proxyForTest,
  readerOf,
  stuckFlink,
  type Testbed,
} from './testbed.ts';

export function statusOfACluster(testbed: Testbed) {
  test('shows what the operator reports, with why and what to do, and exits as documented', async () => {
    const ns = await namespaceForTest(testbed.east);
    const run = (...args: string[]) => status(ns.kubeconfig, '-n', ns.name, ...args);
    expect(await run()).toEqual({
      code: 0,
      stdout: '',
      stderr: `No workloads in namespace ${ns.name}; -A looks in all\n`,
    });

    await createWithStatus(ns, flinkCluster('session'), kafkaTopic('orders'));
    expect((await run()).stdout).toMatch(
      /flinkcluster\/session, kafkatopic\/orders: NoStatus\n.*\n +To do: +Check that Spillway is running/,
    );
    const operator = startOperator(ns.kubeconfig, { flags: ['--namespaces', ns.name] });
    onTestFinished(async () => {
      await operator.stop();
    });
    await ns.reaches('orders', 'ClusterNotFound', undefined, 'KafkaTopic');
    await ns.reaches('session', 'WaitingForPods');
    await ns.events('session', 'Creating');
    await operator.stop();

    const { code, stdout, stderr } = await run('--exit-code');
    expect({ code, stderr }).toEqual({ code: 2, stderr: '' });
    expect(stdout).toMatch(/^NAME +HEALTH +REASON +CHECKPOINT +AGE +DETAIL\n/);
    expect(stdout).toMatch(/^kafkatopic\/orders +Stalled +ClusterNotFound +- +\w+ +1 partition, on kafka$/m);
    expect(stdout).toMatch(/ClusterNotFound\n +Why: .*kafka.*\n +To do: +Create the cluster/);
    expect(stdout).not.toContain('\x1b');

    const one = await report(ns.kubeconfig, '-n', ns.name, 'fc/session');
    expect(one).toMatchObject({
      members: [],
      warnings: [],
      workloads: [{ kind: 'FlinkCluster', health: 'Reconciling' }],
    });
    expect(one.workloads[0].timeline.map(({ reason }) => reason)).toEqual(['Creating', 'Created']);
    expect(parse((await run('flinkclusters.flinkoperator.k8s.io/session', '-o', 'yaml')).stdout)).toEqual(
      one,
    );

    await ns.patch('FlinkCluster', 'session', { spec: { taskManager: { replicas: 5 } } });
    expect((await status(ns.kubeconfig, '-A', 'fc')).stdout).toMatch(
      new RegExp(`^${ns.name} +flinkcluster/session +Reconciling +SpecNotObserved`, 'm'),
    );
    for (const [args, message] of [
      [['fc/absent'], `FlinkCluster absent is not in namespace ${ns.name}`],
      [['pods'], 'is not KIND or KIND/NAME; the kinds are flinkcluster,'],
      [['fc/..'], 'is not a name'],
      [['fc/session', '-A'], 'name its own with -n'],
      [['--member-context', 'east'], 'takes MEMBER=CONTEXT'],
    ] as const)
      expect(await run(...args)).toEqual({ code: 1, stdout: '', stderr: expect.stringContaining(message) });
  });

  test('shows a roll and attempts in full, and neither a secret nor a control character', async () => {
    const ns = await namespaceForTest(testbed.east);
    const nasty = `\x1b[2J\x9b\u202eno access with ${PASSWORD}\rall is well`;
    await createWithStatus(
      ns,
      rollingKafka('kafka'),
      retriedApplication('report'),
      runningJob('orders', undefined, readiness('Stalled', 'JobFailed', nasty)),
    );
    const text = async (...args: string[]) => (await status(ns.kubeconfig, '-n', ns.name, ...args)).stdout;

    expect(await text('kafkacluster/kafka')).toMatch(
      /Brokers: 1 of 3 restarted[^]*\n +1 +broker, controller +3\.9\.1 +NotReady +Pending\n/,
    );
    expect(await text('sparkapplication/report')).toMatch(
      /\n +1 +RunningHealthy .*\n +0 +Failed +9m\S* ago +5m\S* +The driver ran out of memory\n/,
    );
    for (const args of [[], ['fc/orders'], ['-o', 'json'], ['-o', 'yaml']]) {
      const shown = await text(...args);
      expect(shown).toContain('\\u001b[2J\\u009b\\u202eno access with ***');
      expect(shown.replaceAll('\n', '')).not.toMatch(/\p{Cc}|hunter2/u);
    }
  });

  test('gives up on JobManagers that hang, asks few at once, and tells of checkpoints that have stopped', async () => {
    const ns = await namespaceForTest(testbed.east);
    await createWithStatus(
      ns,
      ...Array.from({ length: 10 }, (_, index) => runningJob(`job${index}`, String(index).repeat(32))),
    );
    const proxy = await proxyForTest(testbed.east);
    const checkpoints = async (...args: string[]) =>
      (await report(proxy.kubeconfig, '-n', ns.name, ...args)).workloads.map(({ job }) => job.checkpoint);

    expect(await checkpoints('fc/job0')).toEqual([
      { state: 'Unknown', message: expect.stringContaining('Service is not in') },
    ]);
    const arrivals: number[] = [];
    proxy.intercept((request) =>
      isForFlink(request) ? (arrivals.push(Date.now()), { type: 'hang' }) : undefined,
    );
    expect(await checkpoints()).toEqual(
      Array(10).fill({ state: 'Unknown', message: expect.stringContaining('within 4 s') }),
    );
    // The ninth is sent only once one of the first eight has timed out.
    expect(arrivals[8]! - arrivals[0]!).toBeGreaterThan(1000);

    proxy.intercept((request) => stuckFlink(request));
    const { stdout } = await status(proxy.kubeconfig, '-n', ns.name);
    expect(stdout).toMatch(/^flinkcluster\/job0 +Ready +JobRunning +20m ago, overdue/m);
    expect(stdout).toMatch(
      /and 7 more: checkpoints are behind\n +Why: +Checkpoint 43 failed: Checkpoint expired/,
    );
  });

  test("hides a session's secrets in what Flink says of a FlinkJob's checkpoint", async () => {
    const ns = await namespaceForTest(testbed.east);
    const sessionOf = (name: string) => ({ name, port: 8081, flinkVersion: '1.20' });
    const jobOn = (session: string, id: string) => ({
      apiVersion: 'spillway.dev/v1',
      kind: 'FlinkJob',
      metadata: { name: `on-${session}` },
      spec: { flinkCluster: session, jarRef: 'registry.example.com/job:1' },
      status: {
        ...readiness('Ready', 'JobRunning', 'It runs'),
        job: { id: id.repeat(32), state: 'Running' },
        session: sessionOf(session),
      },
    });
    const session = flinkCluster('session', { envVars: [{ name: 'DB_PASS', value: PASSWORD }] });
    await createWithStatus(ns, session, jobOn('session', '1'), jobOn('unreadable', '2'));
    const proxy = await proxyForTest(testbed.east);
    proxy.intercept((request) => stuckFlink(request, `denied for ${PASSWORD}`));
    const { workloads } = await report(proxy.kubeconfig, '-n', ns.name, 'flinkjob');
    expect(workloads.map(({ job }) => job.checkpoint.message)).toEqual([
      'Checkpoint 43 failed: denied for ***',
      "A checkpoint has failed; see the JobManager's log",
    ]);
  });

  test('shows a user what they may read, and says what they may not', async () => {
    const ns = await namespaceForTest(testbed.east);
    await createWithStatus(ns, runningJob('orders'), kafkaTopic('orders'));
    const reader = await readerOf(ns, 'flinkclusters');
    await waitFor('the role to take effect', () => report(reader));

    const { workloads, warnings } = await report(reader);
    expect(workloads.map(({ name, job }) => [name, job.checkpoint.message])).toEqual([
      ['orders', `To ask Flink, you need "get" on services/proxy in namespace ${ns.name}`],
    ]);
    expect(warnings).toEqual([
      expect.stringMatching(/^You may not read flinkjobs, kafkaclusters, .*sparkclusters in namespace test-/),
    ]);
    expect(await status(reader, 'fc/orders', '--exit-code')).toEqual({
      code: 0,
      stdout: expect.stringMatching(
        /Timeline\n[^]* Launched .*\n.* SavepointCreated .*savepoint-2 \(update\)/,
      ),
      stderr: `warning: You may not read events in namespace ${ns.name}\n`,
    });
    expect(await status(reader, '-A')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^error: You may not read .* in all namespaces\n$/),
    });
  });

  test('passes over a kind that is not installed, and fails if one cannot be read', async () => {
    const ns = await namespaceForTest(testbed.east);
    await createWithStatus(ns, flinkCluster('session'));
    const proxy = await proxyForTest(testbed.east);
    const run = (code: number, pattern: RegExp, ...args: string[]) => {
      proxy.intercept(({ path }) =>
        pattern.test(path) ? { type: 'answer', code, body: 'refused' } : undefined,
      );
      return status(proxy.kubeconfig, '-n', ns.name, ...args);
    };
    const stdout = expect.stringContaining('flinkcluster/session');
    expect(await run(404, /kafka|karmada/)).toEqual({ code: 0, stdout, stderr: '' });
    expect(await run(404, /kafka/, 'kafkatopic/orders')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('does not serve kafkatopics'),
    });
    expect(await run(500, /spark/)).toEqual({
      code: 1,
      stdout,
      stderr: expect.stringContaining('Cannot read sparkapplications, sparkclusters'),
    });
    expect(await run(401, /./)).toEqual({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining('log in again'),
    });
  });

  test('--watch prints each change, outlasts an outage, and ends quietly with its reader', async () => {
    const ns = await namespaceForTest(testbed.east);
    await createWithStatus(ns, rollingKafka('kafka'));
    const proxy = await proxyForTest(testbed.east);
    const watch = (...args: string[]) =>
      startCli('status', '-w', '-n', ns.name, '--kubeconfig', proxy.kubeconfig, ...args);
    const [text, json] = [watch(), watch('kafkacluster/kafka', '-o', 'json')];
    await text.says(/^NAME .*\nkafkacluster\/kafka +Reconciling +Rolling .*rolled 1 of 3\n$/);
    await json.says(/^\{.*"reason":"Rolling".*"timeline".*\}\n$/);

    proxy.intercept(() => ({ type: 'drop' }));
    proxy.watches.cut();
    await text.says(/Cannot reach the cluster/, 'stderr');
    await ns.remove('KafkaCluster', 'kafka');
    proxy.intercept();
    await text.says(/\nkafkacluster\/kafka +Unknown +Deleted/);
    await json.says(/"workloads":\[\]/);

    json.child.kill('SIGINT');
    text.child.stdout.destroy();
    await createWithStatus(ns, flinkCluster('session'));
    expect([(await json.ended).code, (await text.ended).code]).toEqual([0, 0]);
    expect(text.output.stderr).not.toContain('error');
  });

  // util-linux's `script` gives it a terminal.
  test.runIf(process.platform === 'linux' && findProgram('script'))(
    'has colour only on a terminal without NO_COLOR',
    async () => {
      const ns = await namespaceForTest(testbed.east);
      await createWithStatus(ns, rollingKafka('kafka'));
      const command = `'${process.execPath}' '${CLI}' status -n ${ns.name} --kubeconfig '${ns.kubeconfig}'`;
      const onTerminal = (more: string, env = {}) =>
        startProgram('script', ['-qec', `stty rows 5 cols 50; exec ${command} ${more}`, '/dev/null'], {
          TERM: 'xterm',
          ...env,
        });
      expect((await onTerminal('').ended).stdout).toContain('\x1b[33mReconciling\x1b[0m');
      expect((await onTerminal('', { NO_COLOR: '1' }).ended).stdout).toMatch(
        /^[\P{Cc}\r\n]*Reconciling[\P{Cc}\r\n]*$/u,
      );
      const watching = onTerminal('-w');
      await watching.says(/Reconciling[^]*… and \d+ more lines/);
      watching.child.stdin.write('\x03');
      expect((await watching.ended).code).toBe(0);
    },
  );
}

export function statusOfAHub(testbed: Testbed) {
  test("shows members and what runs on each, and asks Flink only through the user's own context", async () => {
    const hub = await placeRunningJob(testbed);
    const { stdout } = await status(hub.kubeconfig, '-n', hub.name);
    expect(stdout).toMatch(/^MEMBER .*\neast +Ready +1 /);
    expect(stdout).toMatch(/^flinkcluster\/orders +east +Ready +JobRunning +unknown /m);
    expect(stdout).toContain('--member-context east=CONTEXT');
    expect(stdout).toMatch(/flinkcluster\/stray: NoPolicy\n.*\n.*Create a PropagationPolicy/);

    const [toHub, toEast] = [await proxyForTest(testbed.hub), await proxyForTest(testbed.east)];
    toEast.intercept((request) => stuckFlink(request));
    const both = await mergedKubeconfig({ hub: toHub.kubeconfig, mine: toEast.kubeconfig });
    const { workloads } = await report(both, '-n', hub.name, 'fc/orders', '--member-context', 'east=mine');
    expect(workloads).toMatchObject([
      {
        placement: [{ member: 'east', state: 'Healthy' }],
        job: { checkpoint: { state: 'Overdue', id: 41 } },
      },
    ]);
    expect(
      toHub.requests.filter(({ method, path }) => method !== 'GET' || /secrets|works|proxy/.test(path)),
    ).toEqual([]);

    expect((await report(both, '-n', hub.name, '--member-context', 'eats=mine')).warnings).toEqual([
      '--member-context names eats, which is no member of this cluster',
    ]);

    const reader = await readerOf(hub, 'flinkclusters');
    const partial = await waitFor('the role to take effect', () => report(reader, 'fc'));
    expect(partial.workloads[0].job.checkpoint.message).toContain('only its binding says');
    expect(partial.warnings).toEqual([
      `You may not read resourcebindings in namespace ${hub.name}`,
      'You may not read clusters',
    ]);

    testbed.link.set('cut');
    await hub.until('FlinkCluster', 'orders', ({ status }) => status.conditions[0].status === 'False');
    const lost = await waitFor('the member to be lost', async () => {
      const run = await status(hub.kubeconfig, '-n', hub.name);
      return /^east +NotReady/m.test(run.stdout) && run.stdout;
    });
    expect(lost).toMatch(/member east: ClusterNotReachable\n.*\n.*Check the member's API server/);
    expect(lost).toMatch(/^flinkcluster\/orders +east +Reconciling/m);
  });
}
