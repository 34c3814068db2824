import { expect, test } from 'vitest';
import {
  kafkaMetadata,
  NOW,
  observedNode,
  ONE_BY_ONE,
  partition,
  voters,
} from '../../../../test/support/kafka-planning.ts';
import type { RollPolicy } from '../model/cluster.ts';
import { allowedDisruptions, whyUnsafeToStop } from './availability.ts';
import type { KafkaMetadata } from './kafka-metadata.ts';
import type { NodeObservation } from './node-observation.ts';
import { planRoll } from './roll.ts';

const plan = (nodes: NodeObservation[], seen: KafkaMetadata | undefined, policy: Partial<RollPolicy> = {}) =>
  planRoll({ ...ONE_BY_ONE, ...policy }, nodes, seen, NOW);
const restarted = (...args: Parameters<typeof plan>) => plan(...args).restart.map(({ id }) => id);
const healthy = kafkaMetadata([partition([0, 1, 2])]);
const done = { isOutdated: false };
const fresh = { isOutdated: false, isProven: false };

test.each([
  ['three in sync', partition([0, 1, 2]), [], false],
  ['at min ISR', partition([0, 1, 2], { isr: [0, 1] }), [], true],
  ['a dead replica that Kafka still lists', partition([0, 1, 2]), [1], true],
  ['the target is out of sync already', partition([0, 1, 2], { isr: [1, 2] }), [], false],
  ['one replica and min ISR 2', partition([0]), [], false],
  ['two replicas and min ISR 2', partition([0, 1]), [], false],
  ['the last of two in sync', partition([0, 1], { isr: [0] }), [], true],
  ['one replica that is being moved', partition([1, 0], { isr: [0], adding: [1] }), [], false],
])('stopping broker 0 with %s', (_, one, down, isHazard) => {
  expect(whyUnsafeToStop(kafkaMetadata([one]), [0], down) !== undefined).toBe(isHazard);
});

test('the quorum must hold without the target', () => {
  const lagging = (...ids: number[]) =>
    kafkaMetadata([], { voters: [...voters(...ids), { id: 9, isCaughtUp: false }] });
  expect(whyUnsafeToStop(kafkaMetadata([], { voters: voters(0) }), [0], [])).toBeUndefined();
  expect(whyUnsafeToStop(kafkaMetadata([], { voters: voters(0, 1) }), [0], [])).toBeUndefined();
  expect(whyUnsafeToStop(lagging(0), [0], [])).toContain('quorum');
  expect(whyUnsafeToStop(lagging(0, 1), [0], [])).toContain('1 of the 2');
  expect(whyUnsafeToStop(lagging(0, 1), [9], [])).toBeUndefined();
});

test('controllers go before brokers, and the active one after its peers', () => {
  const seen = kafkaMetadata([], { voters: voters(1, 2, 3), activeController: 1 });
  const nodes = [observedNode(0), ...[1, 2, 3].map((id) => observedNode(id, { isController: true }))];
  const order = nodes.map(() => {
    const [next] = plan(nodes, seen).restart;
    next!.isOutdated = false;
    return next!.id;
  });
  expect(order).toEqual([2, 3, 1, 0]);
  expect(restarted([observedNode(0), observedNode(1)], kafkaMetadata([], { activeController: 0 }))).toEqual([
    1,
  ]);
});

test('a roll says what it waits for', () => {
  const others = [observedNode(1), observedNode(2)];
  const waiting = (first: NodeObservation, seen: KafkaMetadata | undefined, config?: object) =>
    plan([first, ...others], seen, config).waitingFor;
  const behind = kafkaMetadata([partition([0, 1, 2], { isr: [1, 2] })]);
  expect(waiting(observedNode(0, { is: 'missing' }), healthy)).toBe('Node 0 is getting a new pod');
  expect(waiting(observedNode(0, done), undefined)).toContain('cannot be asked');
  expect(waiting(observedNode(0, done), behind)).toBe('Node 1 is next, but node 0 is catching up');
  expect(waiting(observedNode(0, done), behind, { failureThreshold: 2 })).toContain(
    'partition t-0 would have 1 of the 2',
  );
});

test('a revision that fails on one node reaches no other, whatever the threshold', () => {
  const victim = observedNode(0, { ...fresh, is: 'crashing' });
  expect(
    restarted([victim, observedNode(1), observedNode(2)], kafkaMetadata([]), { failureThreshold: 5 }),
  ).toEqual([]);
  expect(restarted([victim, observedNode(1, { is: 'crashing' }), observedNode(2)], undefined)).toEqual([]);
});

test('nodes that are down and outdated are replaced with no word from Kafka', () => {
  const neverServed = { isProven: false };
  expect(
    restarted(
      [
        observedNode(0, { ...neverServed, is: 'crashing' }),
        observedNode(1, { ...neverServed, is: 'starting' }),
      ],
      undefined,
    ),
  ).toEqual([0, 1]);
  expect(
    restarted(
      [observedNode(0, { ...fresh, is: 'starting' }), observedNode(1, { is: 'crashing' }), observedNode(2)],
      undefined,
    ),
  ).toEqual([1]);
});

test('a broker that may be recovering its logs is left alone, and so is a ready one that cannot be asked', () => {
  expect(restarted([observedNode(0, { is: 'starting' }), observedNode(1), observedNode(2)], healthy)).toEqual(
    [],
  );
  expect(
    restarted([observedNode(0, { isProven: false }), observedNode(1, { isProven: false })], undefined),
  ).toEqual([]);
});

test('brokers of one rack restart together, once the revision has served and as far as is safe', () => {
  const racks = new Map([
    [0, 'a'],
    [1, 'a'],
    [2, 'b'],
    [3, 'a'],
    [4, 'c'],
  ]);
  const nodes = [observedNode(0), observedNode(1), observedNode(2), observedNode(3), observedNode(4, done)];
  const together = { maxPerRack: 3 };
  expect(restarted(nodes, kafkaMetadata([partition([0, 2, 4])], { racks }), together)).toEqual([0, 1, 3]);
  expect(restarted(nodes, kafkaMetadata([partition([0, 1, 4])], { racks }), together)).toEqual([0, 3]);
  expect(restarted(nodes.slice(0, 4), kafkaMetadata([], { racks }), together)).toEqual([0]);
});

test('no eviction is allowed while a ready broker is still catching up', () => {
  const behind = kafkaMetadata([partition([0, 1, 2], { isr: [1, 2] }), partition([0])]);
  expect(
    [
      allowedDisruptions(healthy, []),
      allowedDisruptions(behind, []),
      allowedDisruptions(behind, [0]),
      allowedDisruptions(undefined, []),
    ].map(({ brokers }) => brokers),
  ).toEqual([1, 0, 1, 0]);
});

test('brokers that serve beside a failing sidecar restart one at a time, and keep min ISR', () => {
  const hobbled = (id: number, rest = {}) => {
    const one = observedNode(id, { isUp: false, ...rest });
    const { conditions, containerStatuses } = observedNode(id, { is: 'crashing' }).pod!.status!;
    one.pod!.status!.conditions = conditions;
    one.pod!.status!.containerStatuses!.push({ ...containerStatuses![0]!, name: 'sidecar' });
    return one;
  };
  const rest = [hobbled(1), hobbled(2)];
  expect(restarted([hobbled(0), ...rest], undefined)).toEqual([0]);
  expect(restarted([observedNode(0, { ...fresh, is: 'starting' }), ...rest], undefined)).toEqual([]);
  expect(restarted([hobbled(0, fresh), ...rest], undefined)).toEqual([]);
  expect(restarted([observedNode(0, done), ...rest], undefined)).toEqual([]);
  expect(
    restarted([observedNode(0, done), ...rest], kafkaMetadata([partition([0, 1, 2], { isr: [1, 2] })])),
  ).toEqual([]);
  expect(restarted([observedNode(0, done), ...rest], healthy)).toEqual([1]);
});
