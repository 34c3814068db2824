// Migration from the Apache Flink Kubernetes Operator itself, and back, with the counter job's output as the judge.
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { startSandbox, type Sandbox } from '../../sandbox/cluster.ts';
import { formatVerdict } from '../../sandbox/counter/checker.ts';
import { spillwayImage } from '../../sandbox/images/spillway.ts';
import { installCrds, startOperator, type Operator } from '../../sandbox/operator.ts';
import { StopWaiting, waitFor } from '../../sandbox/wait.ts';
import { factsOf, unlistedDifferences, type Facts } from '../support/apache-differences.ts';
import { HIGH_AVAILABILITY, RICH_COMPANIONS, richDeployment } from '../support/apache-manifests.ts';
import { APACHE_OPERATOR, startApacheOperator } from '../support/apache-operator.ts';
import { counterArgs, startCounter } from '../support/counter.ts';
import { migrate } from '../support/former-operator.ts';
import { killContainer } from '../support/kill.ts';

const PATIENCE_MS = 300_000;

let sandbox: Sandbox;
let kubeconfig: string;
let directory: string;
let apacheLog: () => Promise<string>;

/** One job in a namespace of its own. Its steps read only the fields that both operators write. */
async function startJob(title: string, deployment: any, sessionJob?: any) {
  const counter = await startCounter(kubeconfig, async (_, ns, manifest) => {
    for (const each of [...RICH_COMPANIONS, ...(sessionJob ? [sessionJob] : [])]) await ns.create(each);
    Object.assign(manifest, deployment);
  });
  const { kind } = sessionJob ?? deployment;
  const say = (text: string) => console.log(`${new Date().toISOString()} ${title}: ${text}`);
  const edit = (job: object) => counter.patch(kind, 'counter', { spec: { job } });
  const until = (isSo: (status: any) => unknown) =>
    counter.until(
      kind,
      'counter',
      ({ metadata, status }) => {
        const stall = status?.conditions?.find((each) => each.type === 'Stalled' && each.status === 'True');
        if (stall) throw new StopWaiting(`${title}: ${JSON.stringify(stall)}`);
        return status?.observedGeneration === metadata.generation && isSo(status);
      },
      PATIENCE_MS,
    );
  const flink = async (path: string) =>
    JSON.parse(
      await counter.kubectl([
        'get',
        '--raw',
        `/api/v1/namespaces/${counter.name}/services/counter-rest:8081/proxy${path}`,
      ]),
    );
  const pods = () =>
    waitFor('the old pods to go', async () => {
      const found = await counter.list(
        'Pod',
        'app=counter,component in (jobmanager,taskmanager),!spillway.dev/errand',
      );
      return found.every(({ metadata }) => !metadata.deletionTimestamp) && found;
    });

  /** Waits for new output with that label, judges all of it, and says what must not change while nothing restarts. */
  async function expectRunning(label: string, by: 'Apache' | 'Spillway') {
    const { status } = await until(
      ({ lifecycleState, jobStatus, spillway }) =>
        lifecycleState === 'STABLE' &&
        jobStatus.state === 'RUNNING' &&
        (by === 'Apache' || (spillway?.job?.healthy && spillway.job.origin.witness)),
    );
    const listRunning = async () =>
      (await flink('/jobs/overview')).jobs.filter(({ state }) => state === 'RUNNING');
    const [{ 'start-time': startTime }] = await listRunning();
    // Spillway rounds the time to a second, so this shows that Apache's operator has looked at the job itself.
    if (by === 'Apache') await until(({ jobStatus }) => jobStatus.startTime === String(startTime));
    const seen = (await counter.verdictAfter(label, 1)).byLabel[label];
    say(`under ${by}, ${label}: ${formatVerdict(await counter.expectExactlyOnce(label, seen + 300))}`);
    const { jobId } = status.jobStatus;
    expect(await listRunning()).toMatchObject([{ jid: jobId }]);
    const identities = (await pods()).map(
      ({ metadata, status: { containerStatuses } }) =>
        `${metadata.name} ${metadata.uid} ${containerStatuses.map(({ restartCount }) => restartCount)}`,
    );
    return { jobId, startTime, identities };
  }

  async function readFacts(label: string): Promise<Facts> {
    const [services, ingresses] = await Promise.all([counter.list('Service'), counter.list('Ingress')]);
    const objects = [
      ...(await pods()).map((pod) => ({ ...pod, kind: 'Pod' })),
      ...services.map((service) => ({ ...service, kind: 'Service' })),
      ...ingresses.map((ingress) => ({ ...ingress, kind: 'Ingress' })),
    ];
    const facts = factsOf(await flink('/jobmanager/config'), objects);
    return JSON.parse(JSON.stringify(facts).replaceAll(new RegExp(`(--label\\W+)${label}`, 'g'), '$1'));
  }

  return {
    ...counter,
    edit,
    until,
    expectRunning,
    readFacts,
    async upgrade(label: string, by: 'Apache' | 'Spillway') {
      await edit({ args: counterArgs(label) });
      return expectRunning(label, by);
    },
    async expectSameAs(apache: Facts, label: string) {
      const unlisted = unlistedDifferences(apache, await readFacts(label));
      say(`${Object.keys(apache).length} values compared`);
      expect.soft(unlisted, `${title}: differences that the manual does not list`).toEqual([]);
    },
    /** Kills the JobManager's process, once its pod has the file that keeps Kubernetes from starting another. */
    async killJobManager() {
      const [{ metadata, status }] = await counter.list('Pod', 'app=counter,component=jobmanager');
      const grep = ['exec', metadata.name, '--', 'grep', '-rq', 'SpillwayWillRelaunch', '/opt/flink/conf/'];
      await waitFor('the ConfigMap to reach the pod', () => counter.kubectl(grep).then(() => true), {
        timeoutMs: 150_000,
        intervalMs: 3000,
      });
      await killContainer(counter, status.containerStatuses[0].containerID, 'flink:1.20.0');
      await until(({ spillway: { revision } }) => revision.launchId !== revision.adopted);
    },
  };
}

/** Yields when it is ready for the migration, and again when it is ready to go back. */
type Story = () => AsyncGenerator<void>;

const nativeWithHa: Story = async function* () {
  const job = await startJob(
    'native',
    richDeployment('native', HIGH_AVAILABILITY, { upgradeMode: 'last-state' }),
  );
  await job.expectRunning('v1', 'Apache');
  const theirs = await job.upgrade('v2', 'Apache');
  const facts = await job.readFacts('v2');
  yield;
  expect(await job.expectRunning('v2', 'Spillway')).toEqual(theirs);
  const ours = await job.upgrade('v3', 'Spillway');
  await job.expectSameAs(facts, 'v3');
  yield;
  expect(await job.expectRunning('v3', 'Apache')).toEqual(ours);
  await job.upgrade('v4', 'Apache');
};

const standaloneThatIsLost: Story = async function* () {
  const job = await startJob('standalone', richDeployment('standalone', {}, { upgradeMode: 'savepoint' }));
  const theirs = await job.expectRunning('v1', 'Apache');
  const facts = await job.readFacts('v1');
  yield;
  expect(await job.expectRunning('v1', 'Spillway')).toEqual(theirs);
  await job.killJobManager();
  const ours = await job.expectRunning('v1', 'Spillway');
  await job.expectSameAs(facts, 'v1');
  yield;
  expect(await job.expectRunning('v1', 'Apache')).toEqual(ours);
  await job.upgrade('v2', 'Apache');
};

const suspendedByLastState: Story = async function* () {
  const job = await startJob(
    'suspended',
    richDeployment('native', HIGH_AVAILABILITY, { upgradeMode: 'last-state' }),
  );
  const suspend = async () => {
    await job.edit({ state: 'suspended' });
    await job.until(({ lifecycleState }) => lifecycleState === 'SUSPENDED');
  };
  await job.expectRunning('v1', 'Apache');
  await suspend();
  yield;
  await job.until(({ spillway, lifecycleState }) => spillway && lifecycleState === 'SUSPENDED');
  await job.edit({ state: 'running', args: counterArgs('v2') });
  await job.expectRunning('v2', 'Spillway');
  await suspend();
  yield;
  await job.edit({ state: 'running', args: counterArgs('v3') });
  await job.expectRunning('v3', 'Apache');
};

const onSessionCluster: Story = async function* () {
  const { spec, ...application } = richDeployment(
    'native',
    {},
    { upgradeMode: 'savepoint', jarURI: undefined },
  );
  const jar = { name: 'job', mountPath: '/opt/flink/lib/counter.jar', subPath: 'counter.jar' };
  spec.podTemplate.spec.containers[0].volumeMounts.push(jar);
  const job = await startJob(
    'session job',
    { ...application, spec: { ...spec, job: undefined } },
    { ...application, kind: 'FlinkSessionJob', spec: { deploymentName: 'counter', job: spec.job } },
  );
  const theirs = await job.expectRunning('v1', 'Apache');
  yield;
  expect(await job.expectRunning('v1', 'Spillway')).toEqual(theirs);
  const ours = await job.upgrade('v2', 'Spillway');
  yield;
  expect(await job.expectRunning('v2', 'Apache')).toEqual(ours);
  await job.upgrade('v3', 'Apache');
};

describe.skipIf(!APACHE_OPERATOR)("Apache's operator", () => {
  beforeAll(async () => {
    sandbox = await startSandbox({ images: ['flink:1.20.0', spillwayImage.name], progress: console.log });
    kubeconfig = sandbox.clusters[0].kubeconfig;
    await installCrds(kubeconfig);
    apacheLog = await startApacheOperator(sandbox.clusters[0]);
  });
  afterAll(() => sandbox?.stop());

  test.each([
    ['running applications', [nativeWithHa, standaloneThatIsLost]],
    ['session jobs and suspended applications', [onSessionCluster, suspendedByLastState]],
  ])('hands over %s, and takes them back', async (_, stories) => {
    expect(await apacheLog(), 'an earlier test has left it stopped').not.toMatch(/^Error/);
    directory = await mkdtemp(join(tmpdir(), 'spillway-migration-'));
    let spillway: Operator | undefined;
    onTestFinished(async ({ task }) => {
      await spillway?.stop();
      await rm(directory, { recursive: true });
      if (task.result?.state !== 'fail') return;
      const lines = spillway?.log.map(({ time, reason, msg, error }) => [time, reason, msg, error].join(' '));
      console.error(lines?.join('\n'), await apacheLog());
    });
    const running = stories.map((story) => story());
    const advance = () => Promise.all(running.map((story) => story.next()));

    await advance();
    console.log(await migrate(kubeconfig, directory, 'apache-flink'));
    const { flinkDefaults } = parse(
      await readFile(join(directory, 'spillway-migration-apache-flink/values.yaml'), 'utf8'),
    );
    for (const [file, text] of Object.entries<string>(flinkDefaults))
      await writeFile(join(directory, file), text);
    const flags = ['--poll-seconds', '1', '--apis', 'apache-flink', '--flink-defaults', directory];
    spillway = startOperator(kubeconfig, { flags });
    await advance();
    await spillway.stop();
    console.log(await migrate(kubeconfig, directory, 'apache-flink', '--undo'));
    await advance();
  });
});
