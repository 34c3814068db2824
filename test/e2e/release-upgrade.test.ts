// Upgrading Spillway itself: the previous release runs all three engines under a hub, and this build takes over.
import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { expect, onTestFailed, onTestFinished, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { startApiServer } from '../../sandbox/api-server.ts';
import { startSandbox } from '../../sandbox/cluster.ts';
import { run } from '../../sandbox/command.ts';
import { formatVerdict } from '../../sandbox/counter/checker.ts';
import { asList } from '../../sandbox/counter/manifests.ts';
import { settledVerdict } from '../../sandbox/counter/output.ts';
import { jmxExporterImage } from '../../sandbox/images/kafka.ts';
import { sparkImage } from '../../sandbox/images/spark.ts';
import { spillwayImage, spillwayImageFrom } from '../../sandbox/images/spillway.ts';
import { kubectl } from '../../sandbox/kubectl.ts';
import { CLI, installCrds, startOperator, type Operator } from '../../sandbox/operator.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { counterArgs, jobOf } from '../support/counter.ts';
import { openNamespace, type Namespace } from '../support/namespace.ts';
import { buildPreviousRelease, PREVIOUS_RELEASE } from '../support/previous-release.ts';
import { merged, QUICK } from '../support/spark.ts';

const PATIENCE_MS = 300_000;

/** The kind and name of each workload, and the reason that it has while all is well. */
const WORKLOADS = [
  ['FlinkCluster', 'counter', 'JobRunning'],
  ['KafkaCluster', 'kafka', 'ClusterRunning'],
  ['KafkaTopic', 'orders', 'TopicReady'],
  ['SparkCluster', 'shared', 'WorkersRegistered'],
  ['SparkApplication', 'pi', 'RunningHealthy'],
] as const;

/** A driver that runs for as long as the test does. */
const SLEEPER = {
  pyFiles: 'local:///job/main.py',
  sparkConf: QUICK,
  configMapSpecs: [{ name: 'job', data: { 'main.py': 'import time; time.sleep(3600)' } }],
  driverSpec: {
    podTemplateSpec: {
      spec: {
        containers: [{ volumeMounts: [{ name: 'job', mountPath: '/job' }] }],
        volumes: [{ name: 'job', configMap: { name: 'job' } }],
      },
    },
  },
};

/** That release's own examples, cut down to fit one machine, and a policy that sends them all to the member. */
function manifestsOf(release: string) {
  const example = (file: string): any[] =>
    parseAllDocuments(readFileSync(`${release}/examples/${file}.yaml`, 'utf8')).map((each) => each.toJS());
  const [counter, claim, jar] = example('flink/counter');
  const [kafka, topic] = example('kafka/cluster');
  const items = [
    merged(counter, { spec: { job: { args: counterArgs('v1'), failoverLeaseSeconds: 60 } } }),
    merged(claim, { spec: { accessModes: ['ReadWriteMany'] } }),
    jar,
    merged(kafka, { spec: { brokers: kafka.spec.brokers.slice(0, 1), readOnlyConfig: null } }),
    merged(topic, { spec: { replicationFactor: 1 } }),
    example('spark/cluster')[0],
    merged(example('spark/pi-python')[0], { metadata: { name: 'pi' }, spec: SLEEPER }),
    ...example('spark/spark-account'),
  ];
  // The counter has the policy that lets it fail over, so that the hub keeps a ledger for it.
  const resourceSelectors = items.slice(3).map(({ apiVersion, kind }) => ({ apiVersion, kind }));
  const others = {
    apiVersion: 'policy.karmada.io/v1alpha1',
    kind: 'PropagationPolicy',
    metadata: { name: 'others' },
    spec: { resourceSelectors, placement: { clusterAffinity: { clusterNames: ['east'] } } },
  };
  const [failover] = example('fleet/failover-policy');
  delete failover.spec.placement.clusterTolerations;
  return [...items, others, failover];
}

/** Changes if a pod is added, replaced, restarted or being deleted. */
async function podsIn(ns: Namespace) {
  return (await ns.list('Pod')).map(({ metadata: { name, uid, deletionTimestamp }, status }) => ({
    name,
    uid,
    deletionTimestamp,
    containers: status.containerStatuses?.map(({ containerID, restartCount }: any) => [
      containerID,
      restartCount,
    ]),
  }));
}

test(`this build takes over from ${PREVIOUS_RELEASE} and restarts no pod, and the job then upgrades exactly once`, async () => {
  const release = await buildPreviousRelease();
  const oldImage = spillwayImageFrom(pathToFileURL(`${release}/dist/`), PREVIOUS_RELEASE);
  const images = [
    'flink:1.20.0',
    'apache/kafka:4.1.1',
    jmxExporterImage.name,
    sparkImage.name,
    spillwayImage.name,
  ];
  const sandbox = await startSandbox({ images });
  onTestFinished(() => sandbox.stop());
  const east = sandbox.clusters[0]!;
  await east.loadImage(oldImage);
  const hubServer = await startApiServer();
  onTestFinished(() => hubServer.stop());
  const sites = { hub: hubServer.kubeconfig, member: east.kubeconfig };

  const log: string[] = [];
  let operators: Operator[] = [];
  const stopOperators = () => Promise.all(operators.map((operator) => operator.stop()));
  onTestFinished(() => stopOperators().then(() => undefined));
  onTestFailed(() => console.error(log.join('\n')));
  async function switchTo(cli: string, guardImage: string) {
    await stopOperators();
    operators = Object.entries(sites).map(([role, kubeconfig]) =>
      startOperator(kubeconfig, {
        cli,
        flags: [
          '--role',
          role,
          ...(role === 'member' ? ['--poll-seconds', '1', '--guard-image', guardImage] : []),
        ],
        onLog: ({ time, reason, msg, error }: any) => log.push([time, role, reason, msg, error].join(' ')),
      }),
    );
  }

  const oldCli = `${release}/dist/spillway.js`;
  for (const [role, kubeconfig] of Object.entries(sites)) {
    const input = await run(process.execPath, [oldCli, 'crds', '--role', role]);
    await kubectl(kubeconfig, ['apply', '-f', '-'], { input });
    await waitFor('the CRDs to be served', () =>
      kubectl(kubeconfig, ['wait', '--for=condition=Established', 'crds', '--all']),
    );
  }
  await switchTo(oldCli, oldImage.name);
  await run(process.execPath, [
    oldCli,
    'join',
    'east',
    '--kubeconfig',
    sites.hub,
    '--member-kubeconfig',
    sites.member,
  ]);
  const hub = await openNamespace(sites.hub);
  await hub.kubectl(['apply', '-f', '-'], asList(manifestsOf(release)));
  await waitFor('the hub to make the namespace', () => kubectl(sites.member, ['get', 'namespace', hub.name]));
  const member = await openNamespace(sites.member, hub.name);
  onTestFinished(async ({ task }) => {
    if (task.result?.state === 'fail') console.error(await member.kubectl(['get', 'pods,spillway']));
    await Promise.all([hub.close(), member.close()]);
  });

  const allAreWell = async () => {
    for (const ns of [member, hub])
      for (const [kind, name, reason] of WORKLOADS) await ns.reaches(name, reason, PATIENCE_MS, kind);
  };
  const output = `${east.sharedDirectory}/${hub.name}/counter-data/output`;
  const committed = (label: string, atLeast: number) =>
    settledVerdict(output, ({ byLabel }) => (byLabel[label] ?? 0) >= atLeast);
  await allAreWell();
  await committed('v1', 100);
  const firstJob = jobOf(await member.get('FlinkCluster', 'counter'));
  expect(firstJob.guard.image).toBe(oldImage.name);
  const pods = await podsIn(member);
  expect(pods.map(({ name }) => name)).toEqual([
    'counter-jobmanager-0',
    'counter-taskmanager-0',
    'kafka-0',
    'pi-0-driver',
    'shared-master-0',
    'shared-worker-0',
  ]);

  // As CHANGELOG.md has it: the CRDs first, while the earlier operators still run.
  await Promise.all([installCrds(sites.hub, 'hub'), installCrds(sites.member)]);
  await switchTo(CLI, spillwayImage.name);
  // A status that the earlier build wrote proves nothing, so make the new hub and member each act on every workload.
  const annotate = (key: string, value: string | null) => ({ metadata: { annotations: { [key]: value } } });
  const isPaused = ({ status }: any) => status.conditions.some(({ type }: any) => type === 'Paused');
  for (const [kind, name] of WORKLOADS) {
    await hub.patch(kind, name, annotate('example.com/note', 'new'));
    await member.until(kind, name, ({ metadata }) => metadata.annotations['example.com/note']);
    await member.patch(kind, name, annotate('spillway.dev/paused', 'true'));
    await member.until(kind, name, isPaused);
    await member.patch(kind, name, annotate('spillway.dev/paused', null));
    await member.until(kind, name, (found) => !isPaused(found));
  }
  // Some thirty seconds of output, in which a roll or an upgrade would have begun.
  await committed('v1', (await committed('v1', 0)).records + 3000);
  await allAreWell();
  expect(await podsIn(member)).toEqual(pods);
  expect(jobOf(await member.get('FlinkCluster', 'counter'))).toMatchObject({
    id: firstJob.id,
    startTime: firstJob.startTime,
  });

  await hub.patch('FlinkCluster', 'counter', { spec: { job: { args: counterArgs('v2') } } });
  await committed('v2', 100);
  await allAreWell();
  const verdict = formatVerdict(await committed('v2', 200));
  console.log(verdict);
  expect(verdict).toMatch(/^lost=0 duplicated=0 wrongTotals=0 /);
  const secondJob = jobOf(await member.get('FlinkCluster', 'counter'));
  expect(secondJob).toMatchObject({
    fromSavepoint: expect.stringContaining('/savepoint-'),
    guard: { image: spillwayImage.name },
  });
  const isNotFlink = ({ name }: { name: string }) => !name.startsWith('counter-');
  expect((await podsIn(member)).filter(isNotFlink)).toEqual(pods.filter(isNotFlink));
});
