import { expect, test } from 'vitest';
import { kafkaMetadata, partition } from '../../../../test/support/kafka-planning.ts';
import { computeMetrics } from './metrics.ts';

test.each([
  ['in sync', partition([0, 1, 2]), [0, 0, 0]],
  ['one replica behind', partition([0, 1, 2], { isr: [0, 1] }), [1, 0, 0]],
  ['two replicas behind', partition([0, 1, 2], { isr: [0] }), [1, 1, 0]],
  ['gaining a replica', partition([0, 1, 2, 3], { isr: [0, 1, 2], adding: [3] }), [0, 0, 0]],
  ['of one replica, where min ISR is 2', partition([0]), [0, 0, 0]],
  ['with no leader', partition([0, 1], { leader: -1, isr: [] }), [0, 0, 1]],
])('a partition %s', (_, each, expected) => {
  const { underReplicated, underMinIsr, offline } = computeMetrics(kafkaMetadata([each]), [])!;
  expect([underReplicated, underMinIsr, offline]).toEqual(expected);
});

test('controllers are not brokers', () => {
  const metrics = computeMetrics(
    kafkaMetadata([], { racks: new Map([[1, '']]) }),
    [true, true, false].map((isBroker) => ({ isBroker })),
  );
  expect(metrics).toMatchObject({ wantedBrokers: 2, liveBrokers: 1 });
});
