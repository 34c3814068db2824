import { expect, test } from 'vitest';
import type { ApiServer } from '../../../sandbox/api-server.ts';
import { brokers, kafkaCluster, kafkaTopic } from '../../support/kafka-manifests.ts';
import { flinkCluster } from '../../support/manifests.ts';
import { createSettled, namespaceForTest, operatorForTest } from '../../support/operators.ts';
import { application, sparkCluster, workers } from '../../support/spark.ts';

const times = <T>(length: number, make: (i: number) => T) => Array.from({ length }, (_, i) => make(i));

export function oversized(server: ApiServer) {
  test('an object stalls, says why, gets no children and holds up no other', async () => {
    const ns = await namespaceForTest(server);
    const readOnlyConfig = times(9000, (i) => `k${i}=1`).join('\n');
    const cases: [any, string][] = [
      [
        flinkCluster('replicas', { taskManager: { replicas: 2 ** 31 - 1 } }),
        'spec.taskManager.replicas: is above the limit of 20,000',
      ],
      [
        flinkCluster('variables', { envVars: times(20_000, (i) => ({ name: `V${i}` })) }),
        'spec.envVars: has 20,000 items',
      ],
      [
        kafkaCluster({ brokers: brokers(...times(10_000, Number)), readOnlyConfig }, 'brokers'),
        'spec.brokers: has 10,000 items',
      ],
      [
        kafkaCluster({ brokers: brokers(...times(1000, Number)), readOnlyConfig }, 'load'),
        'the limit is 500,000',
      ],
      [
        kafkaTopic('partitions', { partitions: 2 ** 31 - 1 }),
        'spec.partitions: is above the limit of 100,000',
      ],
      [
        application('keys', { sparkConf: Object.fromEntries(times(20_000, (i) => [`spark.k${i}`, ''])) }),
        'the limit is 5,000',
      ],
      [sparkCluster('workers', workers(1_000_000)), 'initWorkers: is above the limit of 20,000'],
    ];
    for (const [object] of cases) await ns.create(object);
    // With a number that only the exact parser can hold. The deeper one is too deep for it, or to be written back.
    for (const depth of [200, 9000]) {
      const args = `[9007199254740993,${'['.repeat(depth)}${']'.repeat(depth)}]`;
      const job = `{"apiVersion":"spillway.dev/v1","kind":"FlinkJob","metadata":{"name":"deep-${depth}"},"spec":{"flinkCluster":"a","args":${args}}}`;
      await ns.kubectl(
        ['create', '--raw', `/apis/spillway.dev/v1/namespaces/${ns.name}/flinkjobs`, '-f', '-'],
        job,
      );
    }
    cases.push([{ kind: 'FlinkJob', metadata: { name: 'deep-200' } }, 'is nested more than 100 levels deep']);

    const operator = await operatorForTest(server, ['--namespaces', ns.name, '--concurrency', '1']);
    await createSettled(ns, 'sound');
    for (const [{ kind, metadata }, message] of cases) {
      const { status } = await ns.reaches(metadata.name, 'InvalidSpec', undefined, kind);
      expect(status.conditions).toContainEqual(
        expect.objectContaining({ type: 'Stalled', message: expect.stringContaining(message) }),
      );
    }
    await operator.logged({ name: 'deep-9000' });
    const children = await Promise.all(
      ['StatefulSet', 'Pod', 'Service', 'ConfigMap'].map((kind) => ns.list(kind)),
    );
    expect(
      children
        .flat()
        .map(({ metadata }) => metadata.name)
        .filter((name) => !name.startsWith('sound-')),
    ).toEqual([]);
    expect(await operator.stop()).toBe(0);
  });
}
