// Real brokers in a sandbox, and kcat on the sandbox's own network, outside the cluster.
import { mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach, expect } from 'vitest';
import { startSandbox, type Sandbox } from '../../sandbox/cluster.ts';
import { run } from '../../sandbox/command.ts';
import { unpackDebian } from '../../sandbox/host/debian.ts';
import { jmxExporterImage } from '../../sandbox/images/kafka.ts';
import { installCrds, startOperator, type Operator } from '../../sandbox/operator.ts';
import { silent } from '../../sandbox/progress.ts';
import { StopWaiting, waitFor } from '../../sandbox/wait.ts';
import { conditionOf, expectSoundStatus } from './conditions.ts';
import { openNamespace, type Namespace } from './namespace.ts';

export let ns: Namespace;
export let operator: Operator;
export let scratch: string;
let sandbox: Sandbox;
let kcatCommand: string[];

const SETTLE_MS = 600_000;
const STILL_MS = Number(process.env.VERBOSE ? 70_000 : 180_000);

export async function restartOperator(signal?: NodeJS.Signals) {
  await operator?.stop(signal);
  const onLog = ({ time, reason, msg, error }: any) => console.log([time, reason, msg, error].join(' '));
  operator = startOperator(ns.kubeconfig, {
    flags: ['--poll-seconds', '1'],
    onLog: process.env.VERBOSE ? onLog : undefined,
  });
}

async function childrenOf(pid: number | string): Promise<string[]> {
  const lists = (await readdir(`/proc/${pid}/task`)).map((task) =>
    readFile(`/proc/${pid}/task/${task}/children`, 'utf8').catch(() => ''),
  );
  return (await Promise.all(lists)).join(' ').split(' ').filter(Boolean);
}

/** The id of the process that holds the nodes' network: the child of isolate.sh, which this process started. */
async function findNetwork(kubeconfig: string): Promise<string> {
  for (const child of await childrenOf(process.pid)) {
    const command = await readFile(`/proc/${child}/cmdline`, 'utf8').catch(() => '');
    if (command.includes(dirname(dirname(kubeconfig)))) return (await childrenOf(child))[0]!;
  }
  throw new Error("The sandbox's isolate.sh is no child of this process");
}

async function unpackKcat(): Promise<string[]> {
  const root = await unpackDebian('kcat', ['kcat', 'librdkafka1', 'libyajl2'], silent);
  const [libraries] = (await readdir(join(root, 'usr/lib'))).filter((name) => name.includes('linux'));
  return ['env', `LD_LIBRARY_PATH=${join(root, 'usr/lib', libraries!)}`, join(root, 'usr/bin/kcat')];
}

/** Has `kcat` run on the network of the sandbox that this cluster is in. */
export async function attachKcat(kubeconfig: string) {
  kcatCommand = [`--target=${await findNetwork(kubeconfig)}`, '--net', ...(await unpackKcat())];
}

export const kcat = (args: string[], input?: string) =>
  run('nsenter', [...kcatCommand, ...args], { input, timeoutMs: 60_000 });

export const produce = (client: string[], topic: string, records: string[]) =>
  kcat([...client, '-P', '-t', topic, '-X', 'message.timeout.ms=15000'], `${records.join('\n')}\n`);

export const consume = async (client: string[], topic: string) =>
  (await kcat([...client, '-C', '-t', topic, '-e', '-q'])).split('\n').filter(Boolean);

export async function partitionsOf(
  client: string[],
  topic: string,
): Promise<{ leader: number; replicas: number[]; isr: number[] }[]> {
  const { topics } = JSON.parse(await kcat([...client, '-L', '-J', '-t', topic]));
  const ids = (list: any[] = []) => list.map(({ id }) => id);
  return topics[0].partitions.map(({ leader, replicas, isrs }: any) => ({
    leader,
    replicas: ids(replicas),
    isr: ids(isrs),
  }));
}

/** Asks for the topic's state again and again, and keeps the worst that it hears. */
export function watchPartitions(client: string[], topic: string) {
  const seen = { samples: 0, offline: 0, fewestInSync: Infinity };
  let isWatching = true;
  const done = (async () => {
    while (isWatching) {
      const partitions = await partitionsOf(client, topic).catch(() => []);
      if (partitions.length > 0) seen.samples++;
      seen.offline += partitions.filter(({ leader }) => leader < 0).length;
      seen.fewestInSync = Math.min(seen.fewestInSync, ...partitions.map(({ isr }) => isr.length));
      await new Promise((resolve) => setTimeout(resolve, 250));
    }
    return seen;
  })();
  return () => ((isWatching = false), done);
}

/** kcat's arguments for a cluster's external listener. */
export function outside({ status }: any, listener = 'outside'): string[] {
  return [
    '-b',
    status.listenerStatuses.externalListeners[listener].map(({ address }: any) => address).join(),
  ];
}

/** kcat's arguments for a KafkaUser's certificate. */
export async function identityIn(secret: string, keys = ['ca.crt', 'tls.crt', 'tls.key']): Promise<string[]> {
  const { data } = await ns.get('Secret', secret);
  const directory = await mkdtemp(join(scratch, 'user-'));
  const args = ['-X', 'security.protocol=ssl', '-X', 'ssl.endpoint.identification.algorithm=https'];
  for (const key of keys) {
    const option = { 'ca.crt': 'ca', 'tls.crt': 'certificate', 'tls.key': 'key' }[key];
    await writeFile(join(directory, key), Buffer.from(data[key], 'base64'));
    args.push('-X', `ssl.${option}.location=${join(directory, key)}`);
  }
  return args;
}

export const edit = (spec: object, name = 'kafka') => ns.patch('KafkaCluster', name, { spec });

/** Waits for a reason, but gives up early on a cluster whose status has stopped changing. */
export async function reaches(reason: string, name = 'kafka') {
  let last = { message: '', at: Date.now() };
  const probe = async () => {
    const cluster = await ns.get('KafkaCluster', name);
    const ready = conditionOf(cluster, 'Ready');
    if (ready.reason === reason && ready.observedGeneration === cluster.metadata.generation) return cluster;
    if (ready.message !== last.message) {
      last = { message: ready.message, at: Date.now() };
      if (process.env.VERBOSE) console.log(new Date().toISOString(), ready.reason, ready.message);
    }
    if (Date.now() - last.at > STILL_MS) throw new StopWaiting(`Waited for ${reason}, but: ${last.message}`);
    return undefined;
  };
  const cluster = await waitFor(reason, probe, { timeoutMs: SETTLE_MS });
  expectSoundStatus(cluster);
  return cluster;
}

export const running = (name = 'kafka') => reaches('ClusterRunning', name);
export const topicReady = (name: string) => ns.reaches(name, 'TopicReady', 60_000, 'KafkaTopic');
export const messageOf = (object: any): string => conditionOf(object, 'Ready').message;

export async function uidsOf(kind: string, selector = 'app=kafka'): Promise<Record<string, string>> {
  return Object.fromEntries(
    (await ns.list(kind, selector)).map(({ metadata }) => [metadata.name, metadata.uid]),
  );
}

/** Edits the spec, and waits until every pod has been replaced for it. */
export async function roll(spec: object, name = 'kafka') {
  const before = await uidsOf('Pod');
  await edit(spec, name);
  const cluster = await running(name);
  const after = await uidsOf('Pod');
  expect(Object.keys(before).filter((pod) => after[pod] === before[pod])).toEqual([]);
  return cluster;
}

export function toolPod(name: string, image: string, command: string[]) {
  const env = [
    {
      name: 'KAFKA_JVM_PERFORMANCE_OPTS',
      value: '-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Dsun.net.inetaddr.ttl=5',
    },
  ];
  const spec = {
    restartPolicy: 'Never',
    terminationGracePeriodSeconds: 1,
    containers: [{ name, image, command, env }],
  };
  return { apiVersion: 'v1', kind: 'Pod', metadata: { name, labels: { tool: name } }, spec };
}

/**
 * Stops the operator, and deletes the clusters. The pods go first, as a broker that has lost its quorum would use
 * up all of its grace.
 */
export async function deleteClusters() {
  await operator.stop();
  await ns.kubectl(['delete', 'pods', '--all', '--grace-period', '1']);
  // With deleteClaims a cluster has a finalizer, which no operator is left to remove.
  for (const { metadata } of await ns.list('KafkaCluster'))
    await ns.patch('KafkaCluster', metadata.name, { metadata: { finalizers: null } });
  await ns.kubectl(['delete', 'kafkaclusters', '--all']);
}

async function describeFailure() {
  const show = (args: string[]) => ns.kubectl(args).then(console.error, console.error);
  console.error(
    operator.log
      .slice(-40)
      .map(({ time, reason, msg, error }) => [time, reason, msg, error].join(' '))
      .join('\n'),
  );
  await show(['get', 'spillway,pods,services', '-o', 'wide']);
  for (const { metadata } of await ns.list('Pod')) await show(['logs', metadata.name, '--tail', '40']);
}

/** One sandbox for a file, and a namespace for each test. */
export function useKafkaTestbed(versions: string[]) {
  beforeAll(async () => {
    scratch = await mkdtemp(join(tmpdir(), 'spillway-kafka-'));
    sandbox = await startSandbox({
      images: [...versions.map((version) => `apache/kafka:${version}`), jmxExporterImage.name],
    });
    const { kubeconfig } = sandbox.clusters[0]!;
    await attachKcat(kubeconfig);
    await installCrds(kubeconfig);
  });
  beforeEach(async () => {
    ns = await openNamespace(sandbox.clusters[0]!.kubeconfig);
    await waitFor('the default service account', () => ns.get('ServiceAccount', 'default'));
    await restartOperator();
  });
  afterEach(async ({ task }) => {
    if (task.result?.state === 'fail') await describeFailure();
    await deleteClusters();
    await ns.kubectl(['delete', 'namespace', ns.name, '--wait=false']);
    await ns.close();
  });
  afterAll(async () => {
    await operator?.stop();
    await sandbox?.stop();
    await rm(scratch, { recursive: true, force: true });
  });
}
