// One real Kafka node as a plain process on loopback, for what needs no pods.
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { KAFKA_CLUSTERS } from '../src/apis/koperator/cluster/schema.ts';
import { ANNOTATIONS } from '../src/engines/kafka/model/names.ts';
import type { Pod } from '../src/kube/pods.ts';
import { PAUSED_ANNOTATION } from '../src/runtime/status/status.ts';
import type { KubeObject } from '../src/schema/object.ts';
import type { KubeClient } from '../src/kube/client.ts';
import { PODS } from '../src/kube/resources.ts';
import { freePort } from './ports.ts';
import { run } from './command.ts';
import { startDaemon, type Daemon } from './daemon.ts';
import { kafkaJars } from './images/kafka.ts';
import { silent } from './progress.ts';
import { toolPath } from './tools.ts';
import { waitFor } from './wait.ts';

export interface LocalKafka {
  port: number;
  /** Kills Kafka, and starts it again with the same data and these settings. */
  restart(settings: string[]): Promise<void>;
  stop(): Promise<void>;
}

export async function startKafka(settings: string[] = []): Promise<LocalKafka> {
  const libs = join(await kafkaJars('4.1.1').fetch(silent), 'libs/*');
  const java = [await toolPath('java'), '-Xmx1g', '-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1', '-cp', libs];
  const directory = await mkdtemp(join(tmpdir(), 'spillway-kafka-'));
  const [port, controllerPort] = [await freePort(), await freePort()];
  const file = join(directory, 'server.properties');
  const lines = [
    'node.id=0',
    'process.roles=broker,controller',
    'controller.listener.names=CONTROLLER',
    `controller.quorum.voters=0@127.0.0.1:${controllerPort}`,
    `listeners=PLAINTEXT://127.0.0.1:${port},CONTROLLER://127.0.0.1:${controllerPort}`,
    `log.dirs=${join(directory, 'data')}`,
  ];
  await writeFile(file, [...lines, ...settings].join('\n'));
  await run('env', [
    ...java,
    'kafka.tools.StorageTool',
    'format',
    '-t',
    'c3BpbGx3YXktc2FuZGJveA',
    '-c',
    file,
  ]);
  const launch = (): Daemon => startDaemon('kafka', [...java, 'kafka.Kafka', file], directory);
  let kafka = launch();
  const stop = async (): Promise<void> => {
    await kafka.kill();
    await rm(directory, { recursive: true, force: true });
  };
  const isListening = async (): Promise<boolean> => {
    kafka.assertRunning();
    const socket = connect(port, '127.0.0.1');
    await once(socket, 'connect').finally(() => socket.destroy());
    return true;
  };
  const listening = (): Promise<unknown> => waitFor('Kafka to listen', isListening, { timeoutMs: 180_000 });
  const restart = async (next: string[]): Promise<void> => {
    await kafka.kill();
    await writeFile(file, [...lines, ...next].join('\n'));
    kafka = launch();
    await listening();
  };
  await listening().catch(async (error: unknown) => {
    await stop();
    throw error;
  });
  return { port, restart, stop };
}

/** The KafkaCluster `kafka`, paused, and its one pod, which leads to a broker on that port. */
export function presentedCluster(port: number, namespace?: string): [KubeObject, Pod] {
  const { apiVersion, kind } = KAFKA_CLUSTERS;
  const spec = {
    kRaft: true,
    headlessServiceEnabled: true,
    oneBrokerPerNode: false,
    brokers: [],
    listenersConfig: { internalListeners: [] },
  };
  const cluster = {
    apiVersion,
    kind,
    metadata: { namespace, name: 'kafka', annotations: { [PAUSED_ANNOTATION]: 'true' } },
    spec,
  };
  const metadata = {
    namespace,
    name: 'kafka-0',
    labels: { app: 'kafka', kafka_cr: 'kafka', brokerId: '0' },
    annotations: { [ANNOTATIONS.admin]: JSON.stringify({ listener: 'plaintext', type: 'plaintext', port }) },
  };
  const containers = [{ name: 'kafka', image: 'none' }];
  return [cluster, { apiVersion: 'v1', kind: 'Pod', metadata, spec: { containers } }];
}

/**
 * Makes the local Kafka look like that KafkaCluster, with its pod ready, on an API server that has no nodes. An
 * operator with `--service-route direct` then manages its topics and users.
 */
export async function presentAsCluster(
  client: KubeClient,
  namespace: string,
  { port }: Pick<LocalKafka, 'port'>,
): Promise<Pod> {
  const [cluster, pod] = presentedCluster(port, namespace);
  await client.create(KAFKA_CLUSTERS, cluster);
  await client.create(PODS, pod);
  const status = { podIP: '127.0.0.1', conditions: [{ type: 'Ready', status: 'True' }] };
  return client.patch<Pod>(PODS, { ...pod.metadata, subresource: 'status' }, { status });
}
