// A live simulation of a Kafka cluster. Kubernetes is one that an offline simulation has built, and Kafka is a
// fake that injects faults. The fake has only reads, so any write that reached it would fail the simulation.
import { beforeAll, expect, test } from 'vitest';
import { brokers, disk, kafkaCluster } from '../../test/support/kafka-manifests.ts';
import { merged } from '../../test/support/spark.ts';
import { clusterAdapter } from '../apis/koperator/cluster/adapter.ts';
import { summarize, type Previewer } from '../contracts/preview.ts';
import { kafkaClusterWorld, RecordingAdminPool } from '../engines/kafka/preview/worlds.ts';
import { startOffline } from './offline.ts';
import { Simulator } from './simulator.ts';

const previewerWith = (admin?: object): Previewer => ({
  definition: clusterAdapter.definition,
  createWorld(simulation) {
    const real: any = { connect: async () => admin };
    return kafkaClusterWorld(
      clusterAdapter,
      simulation,
      new RecordingAdminPool(clusterAdapter, simulation, real),
    );
  },
});

function kafkaWith(replicas: number[], isr = replicas) {
  const ids = [0, 1, 2, 3];
  const settings = new Map([
    ['min.insync.replicas', { value: '2', isOwn: false }],
    // Kafka hides a sensitive value.
    ['my.password', { value: null, isOwn: true }],
  ]);
  return {
    quorum: async () => ({ leader: 0, voters: [0, 1, 2].map((id) => ({ id, lagMs: 0 })) }),
    topology: async () => ({
      racks: new Map(ids.map((id) => [id, ''])),
      topics: new Map([['orders', [{ topic: 'orders', index: 0, leader: isr[0], replicas, isr }]]]),
    }),
    settings: async (scopes: unknown[]) => scopes.map(() => settings),
    logDirs: async () => [],
    forbiddenTopics: async () => [],
  };
}

let cluster: Simulator;

beforeAll(async () => {
  const spec = {
    brokers: [
      ...brokers(0, 1, 2),
      { id: 3, brokerConfig: { processRoles: ['broker'], storageConfigs: [disk('/a')] } },
    ],
    clusterWideConfig: 'my.password=old',
  };
  const manifest = merged(kafkaCluster(spec), { metadata: { namespace: 'shop' } });
  cluster = startOffline({ before: manifest, after: manifest }, previewerWith());
  await cluster.run();
});

async function simulate(spec: object, admin: object) {
  const { memory: backend, resource: before } = cluster;
  const after = merged(before, { metadata: { generation: 2 }, spec });
  const route = () => Promise.reject(new Error('Kafka has no HTTP'));
  const simulator = new Simulator(previewerWith(admin), before, after, { backend, route });
  const preview = simulator.world.describe(await simulator.run());
  return [summarize(preview), ...(preview.notes ?? [])];
}

const IMAGE = { clusterImage: 'apache/kafka:4.1.2' };
const THREE = { brokers: brokers(0, 1, 2) };
const silent = { quorum: () => Promise.reject(new Error('timed out')) };

test.each<[string, object, object, unknown[]]>([
  ['a roll', IMAGE, kafkaWith([1, 2, 3]), ['roll 4 brokers']],
  [
    'a roll while replicas lag',
    IMAGE,
    kafkaWith([0, 1, 2, 3], [0, 1]),
    ['roll 4 brokers', expect.stringMatching(/^The roll would have to wait at present.*catching up/)],
  ],
  ['a removal', THREE, kafkaWith([1, 2, 3]), ['drain and remove 1 broker']],
  [
    'a removal that leaves too few',
    THREE,
    kafkaWith([0, 1, 2, 3]),
    [expect.stringMatching(/^refused: .*has 4 replicas/)],
  ],
  [
    'a removal from a silent Kafka',
    THREE,
    silent,
    ['drain and remove 1 broker', expect.stringMatching(/could not be asked.*timed out/)],
  ],
  ['a hidden value that stays', { holdMetadataVersion: true }, kafkaWith([1, 2, 3]), ['no restart']],
  [
    'a hidden value that changes',
    { clusterWideConfig: 'my.password=new' },
    kafkaWith([1, 2, 3]),
    ['set 1 dynamic setting; no restart'],
  ],
])('%s', async (_, spec, admin, said) => {
  expect(await simulate(spec, admin)).toEqual(said);
});
