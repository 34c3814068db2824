import fc from 'fast-check';
import { expect, test } from 'vitest';
import { kafkaMetadata, observedNode, partition } from '../../../../test/support/kafka-planning.ts';
import type { NodePhase } from '../model/state.ts';
import type { KafkaMetadata, PartitionMetadata } from './kafka-metadata.ts';
import type { NodeObservation } from './node-observation.ts';
import { planDrain, planRebalance, type Reassignment } from './reassignments.ts';
import { planScaling } from './scaling.ts';

const staying = [observedNode(0), observedNode(1), observedNode(2)];
const leaving = (phase: NodePhase = 'draining', rest = {}) =>
  observedNode(3, { desired: undefined, state: { phase }, ...rest });
const scale = (nodes: NodeObservation[], kafka: KafkaMetadata | undefined) =>
  planScaling(nodes, kafka, ['spec', 'brokers']);

test('a broker is drained, then unregistered, and only then removed', () => {
  const step = (last: ReturnType<typeof observedNode>, replicas: number[]) =>
    scale([...staying, last], kafkaMetadata([partition(replicas)]));
  expect(step(leaving(), [3, 0, 1])).toMatchObject({
    moves: [{ replicas: [2, 0, 1] }],
    unregister: [],
    remove: [],
  });
  expect(step(leaving(), [2, 0, 1])).toMatchObject({ moves: [], unregister: [3], remove: [] });
  expect(step(leaving('unregistered'), [2, 0, 1])).toMatchObject({
    unregister: [],
    remove: [3],
  });
  expect(step(leaving('unregistered', { isUp: false }), [3])).toMatchObject({
    remove: [],
    revive: [3],
  });
  expect(scale([...staying, leaving('unregistered')], undefined).remove).toEqual([]);
});

test('a broker whose disk holds a replica that metadata does not show is kept', () => {
  const logDirs = new Map([
    [
      3,
      [
        {
          path: '/d',
          isOffline: false,
          usableBytes: 1,
          replicas: [{ topic: 'hidden', index: 0, bytes: 1, isFuture: false }],
        },
      ],
    ],
  ]);
  expect(scale([...staying, leaving()], kafkaMetadata([], { logDirs }))).toMatchObject({
    unregister: [],
    remove: [],
  });
});

test('a removal that would break a replication factor moves nothing', () => {
  const plan = scale(
    [...staying, leaving()],
    kafkaMetadata([partition([3]), partition([0, 1, 2, 3], { topic: 'wide' })]),
  );
  expect(plan).toMatchObject({
    moves: [],
    readiness: { reason: 'RemovalRefused', message: expect.stringContaining('wide has 4') },
  });
});

test('nothing is planned from metadata that still shows a move that has ended', () => {
  const stale = kafkaMetadata([partition([2, 0, 1, 3], { isr: [0, 1, 3] })]);
  expect(scale([...staying, observedNode(4), leaving()], stale).moves).toEqual([]);
  expect(scale([...staying, leaving()], stale).readiness?.reason).toBe('Draining');
});

test('a move on to a broker that is now leaving is cancelled', () => {
  const plan = scale([...staying, leaving()], kafkaMetadata([partition([3, 0], { adding: [3] })]));
  expect(plan).toMatchObject({ cancel: [{ replicas: [] }], moves: [] });
});

function runToEnd(
  partitions: PartitionMetadata[],
  plan: (now: PartitionMetadata[]) => Reassignment[],
): PartitionMetadata[] {
  const moves = plan(partitions);
  if (moves.length === 0) return partitions;
  return runToEnd(
    partitions.map((each) => ({
      ...each,
      replicas: moves.find(({ index }) => index === each.index)?.replicas ?? each.replicas,
    })),
    plan,
  );
}

const layouts = (ids: number[]) =>
  fc
    .array(fc.shuffledSubarray(ids, { minLength: 1, maxLength: 3 }), { maxLength: 40 })
    .map((lists) => lists.map((replicas, index) => partition(replicas, { index, topic: `t${index % 3}` })));
const rackMaps = fc
  .array(fc.constantFrom('a', 'b', 'c'), { minLength: 5, maxLength: 5 })
  .map((names) => new Map(names.entries()));

test('moves end, keep each factor, and cost no partition a rack that it could have kept', () => {
  const property = fc.property(layouts([0, 1, 2, 3]), rackMaps, (before, racks) => {
    const spread = ({ replicas }: PartitionMetadata) => new Set(replicas.map((id) => racks.get(id))).size;
    const rest = new Map([...racks].filter(([id]) => id !== 0));
    const drained = runToEnd(before, (now) => planDrain(now, rest, [0], 7));
    const shared = runToEnd(before, (now) => planRebalance(now, racks, [4], 7));
    for (const [i, old] of before.entries()) {
      expect(drained[i]!.replicas).not.toContain(0);
      for (const after of [drained, shared])
        expect(new Set(after[i]!.replicas).size).toBe(old.replicas.length);
      expect(spread(drained[i]!)).toBeGreaterThanOrEqual(Math.min(spread(old), new Set(rest.values()).size));
      expect(spread(shared[i]!)).toBeGreaterThanOrEqual(spread(old));
    }
  });
  fc.assert(property);
});

test('a fourth broker gets a quarter of the replicas and of the leaders', () => {
  const before = Array.from({ length: 24 }, (_, index) =>
    partition(
      [0, 1, 2].map((id) => (id + index) % 3),
      { index },
    ),
  );
  const after = runToEnd(before, (now) => planRebalance(now, kafkaMetadata([]).racks, [3], 50));
  expect([0, 1, 2, 3].map((id) => after.filter(({ replicas }) => replicas.includes(id)).length)).toEqual([
    18, 18, 18, 18,
  ]);
  expect(after.filter(({ replicas }) => replicas[0] === 3)).toHaveLength(6);
});
