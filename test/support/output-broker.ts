// One small Kafka broker for the load job's output, and a reader of it that shares no code with the job.
import { beforeAll, expect } from 'vitest';
import { formatVerdict } from '../../sandbox/counter/checker.ts';
import { settledVerdict } from '../../sandbox/counter/output.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { attachKcat, consume, kcat } from './kafka-testbed.ts';
import { openNamespace } from './namespace.ts';

export const BROKER_IMAGE = 'apache/kafka:3.9.1';
const PORT = 9092;

const SETTINGS = `node.id=0
process.roles=broker,controller
controller.listener.names=CONTROLLER
controller.quorum.voters=0@127.0.0.1:9093
listeners=PLAINTEXT://$(NODE):${PORT},CONTROLLER://127.0.0.1:9093
log.dirs=/tmp/kafka
log.cleaner.enable=false
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1`;

const START = `printenv SETTINGS >/tmp/server.properties
/opt/kafka/bin/kafka-storage.sh format -t c3BpbGx3YXktc2FuZGJveA -c /tmp/server.properties
exec /opt/kafka/bin/kafka-server-start.sh /tmp/server.properties`;

// On the node's network, where the pods of every cluster reach it, and kcat too.
const POD = {
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'broker' },
  spec: {
    hostNetwork: true,
    terminationGracePeriodSeconds: 0,
    containers: [
      {
        name: 'kafka',
        image: BROKER_IMAGE,
        command: ['sh', '-ec', START],
        env: [
          { name: 'NODE', valueFrom: { fieldRef: { fieldPath: 'status.hostIP' } } },
          { name: 'SETTINGS', value: SETTINGS },
          { name: 'KAFKA_JVM_PERFORMANCE_OPTS', value: '-XX:+UseSerialGC -XX:TieredStopAtLevel=1' },
        ],
      },
    ],
  },
};

export type OutputBroker = Awaited<ReturnType<typeof startOutputBroker>>;

/** Returns before the broker listens, so that it starts while the job does. It ends with the sandbox. */
export async function startOutputBroker(kubeconfig: string) {
  const [ns] = await Promise.all([openNamespace(kubeconfig, 'output-broker'), attachKcat(kubeconfig)]);
  // A new namespace refuses pods until its service account exists.
  await waitFor("the broker's pod to be accepted", () => ns.create(POD));
  const { status } = await ns.until('Pod', 'broker', (pod) => pod.status.hostIP);
  await ns.close();
  const address = `${status.hostIP}:${PORT}`;
  const client = ['-b', address, '-X', 'isolation.level=read_committed'];

  /** Judges what a `read_committed` consumer sees, once enough of it has this label. */
  const verdictAfter = (topic: string, label: string, atLeast = 100, timeoutMs?: number) =>
    settledVerdict(
      () => consume(client, topic),
      ({ byLabel }) => (byLabel[label] ?? 0) >= atLeast,
      { timeoutMs },
    );

  return {
    verdictAfter,
    listening: () => waitFor('the broker to listen', () => kcat([...client, '-L']), { timeoutMs: 180_000 }),
    /** The load job's arguments for this topic, which its first record creates. */
    args: (topic: string) => ['--brokers', address, '--topic', topic],
    /** Waits for 100 more lines with this label than there are now, and checks that all output is exact. */
    async expectAdvancing(topic: string, label: string, timeoutMs?: number) {
      const { byLabel } = await verdictAfter(topic, label, 0, timeoutMs);
      const verdict = await verdictAfter(topic, label, (byLabel[label] ?? 0) + 100, timeoutMs);
      expect(formatVerdict(verdict)).toMatch(/^lost=0 duplicated=0 wrongTotals=0 /);
      return verdict;
    },
  };
}

/** One broker for all tests of a file. Call it after `useTestbed`, whose images must include `BROKER_IMAGE`. */
export function useOutputBroker(testbed: { kubeconfig: string }): OutputBroker {
  const broker = {} as OutputBroker;
  beforeAll(async () => void Object.assign(broker, await startOutputBroker(testbed.kubeconfig)));
  return broker;
}
