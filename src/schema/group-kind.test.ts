// Two kinds of one name in two groups, in each part of Spillway that needs no cluster to tell them apart.
import { expect, test } from 'vitest';
import { APIS } from '../apis/index.ts';
import { parseReference } from '../cli/connection.ts';
import { idOf } from '../contracts/report.ts';
import { ENGINE_KINDS, KINDS } from '../operator/kinds.ts';
import { asChildOf, ownerKeyOf, ownerSelector } from '../runtime/children/ownership.ts';
import { observeWorkloads } from '../view/listing.ts';
import { presentWorkload } from '../view/workload.ts';
import { apiGroupOf, groupKindOf, kindLabelOf } from './group-kind.ts';

const koperator = ENGINE_KINDS.find(
  ({ resource }) => groupKindOf(resource) === 'KafkaTopic.kafka.banzaicloud.io',
)!;
const strimzi = { ...koperator, resource: { ...koperator.resource, apiVersion: 'kafka.strimzi.io/v1beta2' } };

const [ours, theirs] = [koperator, strimzi].map(({ resource: { apiVersion, kind } }) => ({
  apiVersion,
  kind,
  metadata: { name: 'orders', namespace: 'shop', uid: apiVersion },
  spec: { name: 'orders', partitions: 1, replicationFactor: 1, clusterRef: { name: 'kafka' } },
})) as [any, any];

test('every registered kind is in the group of its API, and has a valid label of its own', () => {
  for (const { group, kinds } of APIS)
    for (const { definition, interpreter } of kinds) {
      expect(apiGroupOf(definition.resource)).toBe(group);
      expect(interpreter).toMatchObject({ group, kind: definition.resource.kind });
    }
  const labels = KINDS.map(({ resource }) => kindLabelOf(resource));
  expect(new Set(labels).size).toBe(KINDS.length);
  for (const label of labels) expect(label).toMatch(/^\w[\w.-]{0,61}\w$/);
});

test('a child belongs to one of the two, and only the new kind has its group in the label', () => {
  const child = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'child' } };
  const children = [ours, theirs].map((owner) => asChildOf(owner, child));
  expect(children.map((each) => ownerKeyOf(each, koperator.resource))).toEqual(['shop/orders', undefined]);
  expect(children.map((each) => ownerKeyOf(each, strimzi.resource))).toEqual([undefined, 'shop/orders']);
  expect(children).toMatchObject([
    { metadata: { labels: { 'spillway.dev/owner-kind': 'KafkaTopic' } } },
    { metadata: { labels: { 'spillway.dev/owner-kind': 'KafkaTopic.kafka.strimzi.io' } } },
  ]);
  expect(ownerSelector(strimzi.resource)).toBe('spillway.dev/owner-kind=KafkaTopic.kafka.strimzi.io');
});

test.each([
  ['kafkatopic/orders', koperator],
  ['KafkaTopics.kafka.banzaicloud.io/orders', koperator],
  ['kafkatopics.v1alpha1.kafka.banzaicloud.io/orders', koperator],
  ['kafkatopics.kafka.strimzi.io/orders', strimzi],
  ['kafkatopic.v1beta2.kafka.strimzi.io/orders', strimzi],
  ['kafkatopics.kafka.strimzi/orders', strimzi],
  ['kafkatopics.v1alpha1.kafka.strimzi.io/orders', undefined],
  ['kafkatopics.example.com/orders', undefined],
])('the reference %s goes by its group', (text, kind) => {
  expect(parseReference(text, [koperator, strimzi])).toEqual(kind && { kind, name: 'orders' });
});

test('a group that Spillway does not serve never resolves to a namesake', () => {
  expect(parseReference('kafkatopics.kafka.strimzi.io/orders', [koperator])).toBeUndefined();
});

test("the views give neither the other's id, presenter or binding", () => {
  const binding = {
    metadata: { name: 'orders-kafkatopic', namespace: 'shop' },
    spec: { resource: { apiVersion: ours.apiVersion, kind: ours.kind, name: 'orders' } },
  };
  const observed = observeWorkloads({
    workloads: [{ objects: [theirs] }, { objects: [ours] }],
    bindings: { objects: [binding] },
    clusters: { objects: [] },
  } as any);
  expect(observed.map((each) => each.binding)).toEqual([binding, undefined]);
  const shown = observed.map(({ object }) => presentWorkload({ object }));
  expect(shown.map(idOf)).toEqual(['kafkatopic/shop/orders', 'kafkatopic.kafka.strimzi.io/shop/orders']);
  expect(shown.map(({ topic }) => topic?.name)).toEqual(['orders', undefined]);
});
