// A real Kafka, to which the operator is no super user.
import { expect, onTestFinished, test } from 'vitest';
import { startKafka } from '../../sandbox/kafka.ts';
import { Admin } from '../../src/engines/kafka/admin/admin.ts';
import { planRoll } from '../../src/engines/kafka/cluster/roll.ts';
import { readKafkaMetadata } from '../../src/engines/kafka/cluster/kafka-metadata.ts';
import { ANNOTATIONS } from '../../src/engines/kafka/model/names.ts';
import { NOW, observedNode, ONE_BY_ONE } from '../support/kafka-planning.ts';
import { nodeIdOf } from '../../src/apis/koperator/cluster/naming.ts';

test('a broker is not restarted while it holds a topic that the operator may not see', async () => {
  const kafka = await startKafka([
    'authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer',
    'allow.everyone.if.no.acl.found=true',
  ]);
  const door = JSON.stringify({ listener: 'plaintext', type: 'plaintext', port: kafka.port });
  const pod: any = {
    metadata: { name: 'kafka-0', labels: { brokerId: '0' }, annotations: { [ANNOTATIONS.admin]: door } },
    status: { podIP: '127.0.0.1', conditions: [{ type: 'Ready', status: 'True' }] },
  };
  const admin = new Admin({ assertMayWrite() {} } as any, true, nodeIdOf).use([pod]);
  onTestFinished(async () => {
    admin.use([]);
    await kafka.stop();
  });
  async function roll() {
    const view = await readKafkaMetadata(admin, {
      isKRaft: true,
      fetchTimeoutMs: 2000,
      draining: [],
      mayHideTopics: [0],
    });
    const { restart, waitingFor } = planRoll(ONE_BY_ONE, [observedNode(0)], view, NOW);
    return { topics: view.partitions.map(({ topic }) => topic), restarts: restart.length, waitingFor };
  }
  const eventually = <T>(probe: () => Promise<T>) => expect.poll(probe, { timeout: 120_000 });
  const topics = ['open', 'payments'];

  await eventually(roll).toEqual({ topics: [], restarts: 1 });
  await admin.createTopics(topics.map((name) => ({ name, partitions: 1, replicationFactor: 1, config: {} })));
  await eventually(roll).toEqual({ topics, restarts: 1 });

  const acl = {
    principal: 'User:billing',
    resource: 'Topic',
    pattern: 'PREFIXED',
    name: 'pay',
    operation: 'Read',
  } as const;
  await admin.grant([acl]);
  await eventually(roll).toEqual({
    topics: ['open'],
    restarts: 0,
    waitingFor: expect.stringContaining('topic payments'),
  });
  expect(await admin.forbiddenTopics(['open', 'payments', 'deleted'])).toEqual(['payments']);

  await admin.revoke([acl]);
  await eventually(roll).toEqual({ topics, restarts: 1 });
});
