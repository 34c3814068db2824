import { startApiServer } from '../../sandbox/api-server.ts';
import { presentAsCluster, startKafka } from '../../sandbox/kafka.ts';
import { installCrds, startOperator } from '../../sandbox/operator.ts';
import { toolPath } from '../../sandbox/tools.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { ready } from '../../src/schema/conditions.ts';
import { Admin } from '../../src/engines/kafka/admin/admin.ts';
import { KAFKA_TOPICS, type KafkaTopic, type TopicStatus } from '../../src/apis/koperator/topic/schema.ts';
import { batcherFor } from '../../src/engines/kafka/topic/topic-batcher.ts';
import { KubeClient } from '../../src/kube/client.ts';
import { accessFromKubeconfig } from '../../src/kube/kubeconfig.ts';
import { reportedStatus } from '../../src/runtime/status/status.ts';
import { follow, inParallel, NAMESPACE } from '../rig.ts';
import { median, type Row } from '../row.ts';
import { nodeIdOf } from '../../src/apis/koperator/cluster/naming.ts';

interface Bench {
  kubeconfig: string;
  node: string;
  client: KubeClient;
  admin: Admin;
  topics: KafkaTopic[];
}

/** Starts the work, and returns how to end it. */
type Side = (bench: Bench) => { working: Promise<unknown>; stop(): Promise<unknown> };

async function createResources(client: KubeClient, count: number): Promise<KafkaTopic[]> {
  const { apiVersion, kind } = KAFKA_TOPICS;
  const topics: KafkaTopic[] = [];
  await inParallel(
    Array.from({ length: count }, (_, i) => `bench-${i}`),
    async (name) => {
      const spec = {
        clusterRef: { name: 'kafka' },
        name,
        partitions: 1,
        replicationFactor: 1,
        config: { 'retention.ms': '3600000' },
      };
      topics.push(
        await client.create(KAFKA_TOPICS, {
          apiVersion,
          kind,
          metadata: { namespace: NAMESPACE, name },
          spec,
        }),
      );
    },
  );
  return topics;
}

/** Seconds until one watch has seen every resource Ready, on a fresh API server and a fresh Kafka. */
async function time(count: number, side: Side): Promise<number> {
  const [server, kafka, node] = await Promise.all([startApiServer(), startKafka(), toolPath('node')]);
  const client = new KubeClient(await accessFromKubeconfig(server.kubeconfig, undefined), {
    timeoutMs: 60_000,
  });
  const admin = new Admin(client, true, nodeIdOf);
  try {
    await installCrds(server.kubeconfig);
    await admin.use([await presentAsCluster(client, NAMESPACE, kafka)]).topology([]);
    const topics = await createResources(client, count);
    const done = new Set<string>();
    let finish!: () => void;
    const finished = new Promise<void>((resolve) => (finish = resolve));
    const watch = await follow<KafkaTopic>({ server, client }, KAFKA_TOPICS, ({ metadata, status }) => {
      if (status?.conditions?.some(({ reason }) => reason === 'TopicReady')) done.add(metadata.name);
      if (done.size === count) finish();
    });
    const startedAt = performance.now();
    const work = side({ kubeconfig: server.kubeconfig, node, client, admin, topics });
    try {
      await Promise.race([finished, watch.failed, work.working.then(() => finished)]);
      const seconds = (performance.now() - startedAt) / 1000;
      await work.stop();
      await waitFor(
        'Kafka to list every topic',
        async () => (await admin.topology(null)).topics.size === count,
      );
      return seconds;
    } finally {
      await Promise.all([watch.close(), work.stop()]);
    }
  } finally {
    admin.use([]);
    await client.close();
    await Promise.all([server.stop(), kafka.stop()]);
  }
}

/** Kafka gets the topics in the operator's batches, and the API server one status for each. */
const directly: Side = ({ client, admin, topics }) => {
  const creations = topics.map((topic) => ({
    topic,
    created: batcherFor(admin).create({ config: {}, ...topic.spec }),
  }));
  const working = inParallel(creations, async ({ topic, created }) => {
    const { id, error } = await created;
    if (error) throw error;
    const { name } = topic.spec;
    const own: TopicStatus = {
      state: 'created',
      managedBy: 'koperator',
      cluster: `${NAMESPACE}/kafka`,
      topicName: name,
      origin: 'Created',
      topicId: id,
    };
    const readiness = ready('TopicReady', `Topic ${name} is as the spec says`);
    const status = reportedStatus(topic, { status: own, readiness, findings: [] }, Date.now());
    await client.replace(
      KAFKA_TOPICS,
      { ...topic, metadata: { ...topic.metadata, managedFields: undefined }, status },
      'status',
    );
  });
  return { working, stop: () => Promise.resolve() };
};

const byOperator: Side = ({ kubeconfig, node }) => {
  const flags = ['--service-route', 'direct', '--engines', 'kafka'];
  const operator = startOperator(kubeconfig, { node, flags });
  const working = operator.exited.then((code) => {
    if (code !== 0) throw new Error(`The operator ended: ${JSON.stringify(operator.log.slice(-5))}`);
  });
  return { working, stop: () => operator.stop() };
};

/** From the operator's start until every KafkaTopic is Ready. */
export const kafkaTopics: Row<{ floor: number; seconds: number }> = {
  name: 'Kafka topics',
  measure: async ({ clusters }) => ({
    floor: await time(clusters, directly),
    seconds: await time(clusters, byOperator),
  }),
  summarize(samples) {
    const [floor, seconds] = [
      median(samples, (sample) => sample.floor),
      median(samples, (sample) => sample.seconds),
    ];
    return [
      { name: 'operator', value: seconds, unit: 's' },
      { name: 'floor', value: floor, unit: 's' },
      { name: 'operator over floor', value: seconds / floor, unit: '×', atMost: 2 },
    ];
  },
};
