import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startFaultProxy } from '../../../sandbox/fault-proxy.ts';
import { secretData } from '../../../src/kube/objects.ts';
import { digest } from '../../../src/schema/json.ts';
import { issue, issueCa } from '../../../src/engines/kafka/pki/certificates.ts';
import { writeKeystores } from '../../../src/engines/kafka/pki/keystores.ts';
import { DAY_MS } from '../../../src/engines/kafka/pki/pem.ts';
import { openAccount } from '../../support/account.ts';
import { asInput, commandIn, planIn } from '../../support/command-line.ts';
import { conditionOf } from '../../support/conditions.ts';
import { brokers, disk, example, kafkaCluster, listeners, NODE_PORT } from '../../support/kafka-manifests.ts';
import { flinkCluster } from '../../support/manifests.ts';
import { ns } from '../../support/operator-per-test.ts';
import { flinkJob } from '../../support/session-job.ts';
import { addAccount, application, fromVault, merged, sparkCluster, workers } from '../../support/spark.ts';

const CHILD_KINDS = [
  'ConfigMap',
  'Secret',
  'Service',
  'StatefulSet',
  'Job',
  'Pod',
  'PersistentVolumeClaim',
  'PodDisruptionBudget',
  'Ingress',
  'NetworkPolicy',
];

const apply = (objects: object[], ...flags: string[]) =>
  ns.kubectl(['apply', '-f', '-', ...flags], asInput(objects));
const planAsText = (objects: object[], ...flags: string[]) =>
  commandIn(ns, ['plan', '-f', '-', ...flags], { input: asInput(objects) });

async function childrenNow() {
  const lists = await Promise.all(
    CHILD_KINDS.map(async (kind) => (await ns.list(kind)).map((each) => ({ ...each, kind }))),
  );
  const marks = lists
    .flat()
    .map(
      ({ kind, metadata: { name, uid, labels }, spec, data }) =>
        [`${kind} ${name}`, { uid, content: digest([labels, spec, data], 16) }] as const,
    );
  return new Map(marks);
}

/** Plans, applies, and requires the operator to change exactly the children that the plan named. */
async function planThenApply(manifest: any) {
  const before = await childrenNow();
  const [plan] = await planIn(ns, manifest);
  await apply([manifest]);
  await ns.until(
    manifest.kind,
    manifest.metadata.name,
    ({ metadata, status }) => status?.observedGeneration === metadata.generation,
  );
  const planned = plan.children.map(({ action, kind, name }) => `${action} ${kind} ${name}`).sort();
  await vi.waitFor(
    async () => {
      const after = await childrenNow();
      const done = [...new Set([...before.keys(), ...after.keys()])].flatMap((identity) => {
        const [was, is] = [before.get(identity), after.get(identity)];
        if (!was || !is) return `${was ? 'delete' : 'create'} ${identity}`;
        if (was.uid !== is.uid) return `replace ${identity}`;
        return was.content === is.content ? [] : `update ${identity}`;
      });
      expect(done.sort()).toEqual(planned);
    },
    { timeout: 30_000, interval: 200 },
  );
  return plan;
}

async function expectRefusalAsPlanned(manifest: any, reason: string) {
  const plan = await planThenApply(manifest);
  const stored = await ns.reaches(manifest.metadata.name, reason, 30_000, manifest.kind);
  expect(plan).toMatchObject({
    action: 'Refused',
    reason,
    summary: `refused: ${conditionOf(stored, 'Stalled').message}`,
  });
}

const summaryOf = async (manifest: object) => (await planThenApply(manifest)).summary;

export function plans() {
  test('a FlinkCluster is created, scaled, restarted and refused as planned', async () => {
    const session = (spec: object) => flinkCluster('session', { taskManager: { replicas: 2 }, ...spec });
    expect(await summaryOf(session({ taskManager: { replicas: 1 } }))).toBe('create');
    expect(await planThenApply(session({}))).toMatchObject({
      summary: 'scale to 2 TaskManagers; no restart',
      diff: [{ path: 'spec.taskManager.replicas', before: 1, after: 2 }],
      children: [{ action: 'update', name: 'session-taskmanager', fields: ['spec.replicas'] }],
    });
    const tuned = session({ flinkProperties: { 'pipeline.name': 'a' } });
    expect(await planThenApply(tuned)).toMatchObject({ summary: 'restart', isDisruptive: true });
    expect(await planAsText([tuned], '--exit-code')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('no change'),
    });
    await expectRefusalAsPlanned(session({ job: { jarFile: '/a.jar' } }), 'InvalidSpec');
  });

  test('a job starts from the state that was planned', async () => {
    const job = (more: object) =>
      flinkCluster('job', { job: { mode: 'Application', className: 'a.B', ...more } });
    expect((await planThenApply(job({}))).steps).toEqual(['Start the job with empty state']);
    const restart = { id: '1', from: 'Savepoint', savepoint: 's3://saved/one' };
    expect(await summaryOf(job({ restart }))).toBe('restart from s3://saved/one');
    expect((await ns.get('FlinkCluster', 'job')).status.components.job.fromSavepoint).toBe('s3://saved/one');
    expect(await summaryOf(job({ restart, savepointHistoryLimit: 3 }))).toBe('no restart');
  });

  test('a FlinkJob is refused without its cluster, and not if that is among the files', async () => {
    const job = flinkJob('count', { jarRef: 'registry.invalid/count:1' });
    expect((await planIn(ns, job, flinkCluster('counter'))).map(({ summary }) => summary)).toEqual([
      'create',
      'create',
    ]);
    await expectRefusalAsPlanned(job, 'ClusterNotFound');
  });

  test('a KafkaCluster is created, rolled, grown and refused as planned', async () => {
    let kafka = kafkaCluster({ disruptionBudget: undefined });
    const edited = (spec: object) => (kafka = merged(kafka, { spec }));
    expect(await summaryOf(kafka)).toBe('create');
    expect(
      await planThenApply(edited({ readOnlyConfig: `${kafka.spec.readOnlyConfig}log.retention.hours=1\n` })),
    ).toMatchObject({
      summary: 'roll 3 brokers',
      diff: [{ path: 'spec.readOnlyConfig', after: 'log.retention.hours=1\n' }],
    });
    expect(await summaryOf(edited({ clusterWideConfig: 'log.cleaner.threads=2' }))).toBe(
      'set 1 dynamic setting; no restart',
    );
    expect((await planIn(ns, merged(kafka, { spec: listeners(NODE_PORT) })))[0].summary).toBe(
      'roll 3 brokers',
    );
    expect(await summaryOf(edited({ brokers: brokers(0, 1, 2, 3) }))).toBe('add 1 broker; no restart');
    const small = { storageConfigs: [disk('/kafka-logs', '500Mi')] };
    await expectRefusalAsPlanned(merged(kafka, { spec: { brokerConfigGroups: { small } } }), 'ChangeRefused');
    await expectRefusalAsPlanned(edited({ brokers: brokers(0, 1, 3) }), 'RemovalRefused');
  });

  test('a renewed keystore rolls a KafkaCluster whose own manifest is as it was', async () => {
    const ca = await issueCa({ subject: { CN: 'ca' }, lifetimeMs: DAY_MS });
    const stores = async () => {
      const pair = await issue(ca, { subject: { CN: 'broker' }, lifetimeMs: DAY_MS });
      const { password, ...files } = writeKeystores(pair, ca.cert, 'password');
      return { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'stores' }, data: secretData(files) };
    };
    const [first, renewed] = [await stores(), await stores()];
    const kafka = kafkaCluster(
      listeners({ ...NODE_PORT, type: 'ssl', serverSSLCertSecret: { name: 'stores' } }),
    );
    await apply([first]);
    // The password is in no file, and an apply leaves it.
    await ns.patch('Secret', 'stores', { stringData: { password: 'password' } });
    await apply([kafka]);
    await ns.until('Pod', 'kafka-2', Boolean);
    const outcomeOf = async (...objects: object[]) => {
      const { code, stdout } = await planAsText(objects, '--exit-code', '-o', 'json');
      return [code, JSON.parse(stdout).items[0].summary];
    };
    expect(await outcomeOf(kafka, renewed)).toEqual([2, 'roll 3 brokers']);
    expect(await outcomeOf(kafka, first)).toEqual([0, 'no change']);
    expect(await outcomeOf(kafka, { ...first, stringData: { password: 'mistaken' } })).toEqual([
      1,
      expect.stringContaining('refused: Secret stores needs'),
    ]);
    expect(await outcomeOf(kafka, { ...first, data: {} })).toEqual([1, expect.stringContaining('refused')]);

    await ns.kubectl(['annotate', 'kafkacluster', 'kafka', 'spillway.dev/paused=true']);
    expect(await outcomeOf(kafka, renewed)).toEqual([0, 'no change']);
  });

  test('a changed Secret that restarts nothing is no change', async () => {
    const secret = (password: string) => ({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'login' },
      stringData: { password },
    });
    const kafka = kafkaCluster({ clientSASLSecret: { name: 'login' } });
    await apply([secret('old'), kafka]);
    await ns.until('Pod', 'kafka-2', Boolean);
    expect(await planIn(ns, kafka, secret('new'))).toMatchObject([{ action: 'None', notes: [] }]);
  });

  test("Spark's kinds change as planned", async () => {
    expect(await summaryOf(sparkCluster('spark', workers(1)))).toBe('create');
    expect(await summaryOf(sparkCluster('spark', workers(2)))).toBe('scale to 2 workers; no restart');
    const sparkConf = { 'spark.ui.title': 'new' };
    expect(await summaryOf(sparkCluster('spark', { ...workers(2), sparkConf }))).toBe(
      'restart the master, then roll 2 workers',
    );

    await addAccount(ns);
    expect(await summaryOf(application('pi'))).toBe('create');
    await ns.until('Pod', (await ns.list('Pod'))[0].metadata.name, ({ spec }) => !spec.schedulingGates);
    const { summary, notes } = await planThenApply(application('pi', { sparkConf }));
    const { message } = conditionOf(await ns.get('SparkApplication', 'pi'), 'EditNotApplied');
    expect([summary, notes]).toEqual(['no restart', [message]]);
  });

  test("Spark's secrets change as planned", async () => {
    const secretive = (value: string) => ({ sparkConf: { 'spark.authenticate.secret': value } });
    expect(await summaryOf(sparkCluster('spark', secretive('hunter1')))).toBe('create');
    expect(await summaryOf(sparkCluster('spark', secretive('hunter2')))).toBe(
      'restart the master, then roll 1 worker',
    );
    const [plan] = await planIn(ns, application('pi', fromVault({ 'spark.my.login': 'login' })));
    expect(plan.summary).toMatch(/refused.*no Secret vault/);
  });

  test.each([
    { first: [], second: [] },
    { first: ['--server-side'], second: ['--server-side'] },
    { first: [], second: ['--server-side'] },
    { first: ['--server-side', '--field-manager=flux'], second: [] },
  ])(
    'a removed field goes or stays as with kubectl apply $first, then $second',
    async ({ first, second }) => {
      await apply([flinkCluster('a', { flinkProperties: { kept: '1', dropped: '2' } })], ...first);
      await ns.patch('FlinkCluster', 'a', { spec: { flinkProperties: { others: '3' } } });
      await ns.reaches('a', 'WaitingForPods');
      const next = flinkCluster('a', { flinkProperties: { kept: '1' } });
      const [{ diff, notes }] = JSON.parse((await planAsText([next], '-o', 'json', ...second)).stdout).items;
      await apply([next], ...second);
      const { flinkProperties } = (await ns.get('FlinkCluster', 'a')).spec;
      const isOthers = first.length > 1;
      expect(flinkProperties).toEqual({ kept: '1', others: '3', ...(isOthers && { dropped: '2' }) });
      expect(diff).toEqual(isOthers ? [] : [{ path: 'spec.flinkProperties.dropped', before: '2' }]);
      expect(notes).toEqual([
        expect.stringContaining(isOthers ? '--server-side --field-manager flux' : 'resume on the new pods'),
      ]);
    },
  );

  test('it sends nothing but reads and dry runs, and prints no secret and no control character', async () => {
    const secretive = (secret: string) =>
      flinkCluster('a', {
        flinkProperties: { 's3.secret-key': `${secret}1`, 'pipeline.name': `${secret.length}\x1b[2J\x9b` },
        envVars: [{ name: 'DB_PASSWORD', value: `${secret}2` }],
        job: {
          mode: 'Application',
          className: 'a.B',
          args: ['--token', `${secret}3`, `jdbc://u:${secret}4@db`],
        },
      });
    await apply([secretive('hunter')]);
    await ns.reaches('a', 'WaitingForPods');
    const proxy = await startFaultProxy(ns.kubeconfig);
    onTestFinished(() => proxy.stop());
    const input = asInput([secretive('hunter-new'), ...example('tls'), sparkCluster('spark')]);
    for (const format of [[], ['-o', 'yaml']]) {
      const { code, stdout, stderr } = await commandIn(
        { ...ns, ...proxy },
        ['plan', '-f', '-', '--exit-code', ...format],
        { input },
      );
      expect([code, stdout]).toEqual([2, expect.stringContaining('spec.flinkProperties["s3.secret-key"]')]);
      expect(stdout + stderr).not.toMatch(/hunter|[^\n\P{Cc}]/u);
    }
    const writes = proxy.requests.filter(({ method }) => method !== 'GET');
    expect(writes.length).toBeGreaterThan(0);
    expect(writes.filter(({ path }) => !path.includes('dryRun=All'))).toEqual([]);
  });

  test('it tells of a bad manifest, a rejected child, a taken name, a pause and a new namespace', async () => {
    await ns.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'taken-configmap' } });
    await apply([flinkCluster('paused')]);
    const paused = flinkCluster(
      'paused',
      { flinkProperties: { a: 'b' } },
      { annotations: { 'spillway.dev/paused': 'true' } },
    );
    const rejected = flinkCluster('rejected', { taskManager: { nodeSelector: { 'not a key': 'x' } } });
    const { code, stdout } = await planAsText([
      flinkCluster('bad', { imag: {} }, { annotations: null }),
      rejected,
      flinkCluster('taken'),
      paused,
    ]);
    expect(code).toBe(1);
    expect(stdout.split('\n').filter((line) => /^\w/.test(line))).toEqual([
      expect.stringMatching(/bad: refused: spec.imag: unknown field/),
      expect.stringMatching(/rejected: refused: .*not a key/),
      expect.stringMatching(/taken: refused: ConfigMap taken-configmap exists/),
      expect.stringMatching(/paused: stay paused; no restart$/),
      'Plan: 1 to update, 3 refused. Nothing was changed.',
    ]);
    const elsewhere = { ...ns, name: 'not-yet' };
    expect((await planIn(elsewhere, flinkCluster('a')))[0].summary).toBe(
      'refused: namespaces "not-yet" not found',
    );
    const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'not-yet' } };
    expect((await planIn(elsewhere, namespace, flinkCluster('a')))[0].summary).toBe('create');
  });

  test('a user who may only edit the resource gets a plan from its spec and status, and is told so', async () => {
    const folder = mkdtempSync(`${tmpdir()}/spillway-plan-`);
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const { kubeconfig } = await openAccount(ns, `${folder}/config`);
    await ns.kubectl(['create', 'role', 'editor', '--verb=get,patch', '--resource=kafkaclusters']);
    await ns.kubectl([
      'create',
      'rolebinding',
      'editor',
      '--role=editor',
      `--serviceaccount=${ns.name}:${ns.name}`,
    ]);
    await apply([kafkaCluster()]);
    expect(
      await planIn({ ...ns, kubeconfig }, kafkaCluster({ clusterImage: 'apache/kafka:4.1.2' })),
    ).toMatchObject([
      {
        summary: 'roll 3 brokers',
        children: [],
        notes: [expect.stringContaining('you may not look further')],
      },
    ]);
  });
}
