import { expect, test } from 'vitest';
import {
  deployment,
  flinkSession,
  inOrder,
  job,
  mounting,
  on,
  ONE_CLUSTER,
  overrideFor,
  statefulSet,
  volumeClaim,
  weighted,
} from '../../../test/support/fleet-manifests.ts';
import { DOWN, LEAVING, planning, TAINTED } from '../../../test/support/fleet-planning.ts';

const ANNOTATION = 'spillway.dev/may-start-empty';
const claims = () => statefulSet('any').spec.volumeClaimTemplates;
const database = (spec: object) => ({
  apiVersion: 'example.com/v1',
  kind: 'Database',
  metadata: { name: 'db' },
  spec,
});
const annotated = (template: any, value: string) => {
  template.metadata.annotations = { [ANNOTATION]: value };
  return template;
};
const sharesIn = ({ binding }: any) =>
  binding.spec.clusters.map(({ name, replicas }: any) => `${name}:${replicas}`).join(' ');
const holdIn = ({ holds, scheduleError }: any) => scheduleError?.reason ?? holds[0]?.reason;

test.for([
  ['a StatefulSet with claim templates', statefulSet('db')],
  ['a Deployment that mounts a claim', mounting(deployment('app'), 'data')],
  ['a Job that mounts a claim', mounting(job('load'), 'data')],
  ['a claim', volumeClaim('data')],
  [
    'a session cluster with claim templates',
    flinkSession('s', { jobManager: {}, taskManager: { volumeClaimTemplates: claims() } }),
  ],
  [
    "another operator's kind with claim templates",
    database({ nodeSets: [{ volumeClaimTemplates: claims() }] }),
  ],
  ['any kind that says so', annotated(database({}), 'false')],
])('%s stays through a taint, until its template lets it go', ([, template]) => {
  const hub = planning(template, { placement: inOrder('a', 'b') });
  hub.setMember('a', TAINTED);
  const held = hub.pass();
  expect([held.clusters, held.works, holdIn(held)]).toEqual(['a', 'a', 'WouldLoseData']);
  expect(held.holds?.[0]?.message).toContain(`${ANNOTATION}=a`);
  annotated(template, 'b');
  expect(hub.pass().clusters).toBe('a');
  annotated(template, 'b, a');
  expect(hub.pass().clusters).toBe('b');
});

test.for([
  ['no claim templates', (set: any) => delete set.spec.volumeClaimTemplates],
  [
    'only an ephemeral volume',
    ({ spec }: any) => {
      spec.template.spec.volumes = [{ name: 'tmp', ephemeral: { volumeClaimTemplate: claims()[0] } }];
      delete spec.volumeClaimTemplates;
    },
  ],
] as const)('a StatefulSet with %s moves', ([, edit]) => {
  const template = statefulSet('db');
  edit(template);
  const hub = planning(template, { placement: inOrder('a', 'b') });
  hub.setMember('a', TAINTED);
  expect(hub.pass().clusters).toBe('b');
});

test.for<[string, (hub: ReturnType<typeof planning>) => unknown]>([
  ['a lost member', (hub) => hub.setMember('a', DOWN)],
  ['an unhealthy copy', (hub) => hub.unhealthySince.set('a', 0)],
  ['an edit of the placement', (hub) => (hub.policy.placement = on('b'))],
  ['a change of labels', (hub) => hub.setMember('a')],
  ['an unjoin', (hub) => hub.setMember('a', LEAVING)],
  ['a member that has left', (hub) => hub.dropMember('a')],
])('%s starts no empty copy', ([, trouble]) => {
  const failover = { cluster: {}, application: { decisionConditions: { tolerationSeconds: 0 } } };
  const gold = { metadata: { labels: { tier: 'gold' } } };
  const hub = planning(statefulSet('db'), { placement: { spreadConstraints: ONE_CLUSTER }, failover });
  hub.setMember('b', gold);
  hub.setMember('a', gold);
  hub.policy.placement.clusterAffinity = { labelSelector: { matchLabels: { tier: 'gold' } } };
  expect(hub.pass().readiness.type).toBe('Ready');
  trouble(hub);
  for (const { clusters, removed, ...rest } of [hub.pass(), hub.pass()])
    expect([clusters, removed, holdIn(rest), hub.works.has('b')]).toEqual(['a', [], 'WouldLoseData', false]);
  expect(hub.template.status.conditions).toMatchObject([{ type: 'EvictionHeld', reason: 'WouldLoseData' }]);
});

test('a request to reschedule is held, and so is nothing once it is withdrawn', () => {
  const hub = planning(statefulSet('db'), { placement: inOrder('b') });
  hub.policy.placement = inOrder('a', 'b');
  const { spec } = hub.pass().binding;
  spec.rescheduleTriggeredAt = '2026-01-01T00:00:00Z';
  const held = hub.pass();
  expect([held.clusters, held.readiness.reason]).toEqual(['b', 'WouldLoseData']);
  delete held.binding.spec.rescheduleTriggeredAt;
  expect(hub.pass().readiness.type).toBe('Ready');
  expect(hub.template.status.conditions).toBeUndefined();
});

test('a volume that only an override adds counts', () => {
  const template = deployment('app');
  const hub = planning(template, { placement: inOrder('a', 'b') });
  const value = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
  const override = overrideFor(template, {
    a: { plaintext: [{ operator: 'add', path: '/spec/template/spec/volumes', value }] },
  });
  hub.overrides.push({ ...override, metadata: { name: 'app', namespace: 'ns' } });
  hub.pass();
  hub.setMember('a', TAINTED);
  expect(holdIn(hub.pass())).toBe('WouldLoseData');
});

test('one that was never applied is placed anew, and does not go back', () => {
  const hub = planning(statefulSet('db'), { placement: inOrder('a', 'b'), failover: { cluster: {} } });
  delete hub.works.get('a').status;
  hub.setMember('a', DOWN);
  expect(hub.pass().clusters).toBe('b');
  hub.report('b', { health: 'Unhealthy' });
  hub.setMember('a');
  expect(hub.pass().clusters).toBe('b');
});

test('whole copies are added to, and one in a cluster that has left is forgotten if none replaces it', () => {
  const hub = planning(statefulSet('db'), { placement: {} });
  hub.setMember('c');
  expect(hub.pass().clusters).toBe('a,b,c');
  hub.dropMember('a');
  const after = hub.pass();
  expect([after.clusters, after.scheduleError]).toEqual(['b,c', undefined]);
});

test('divided replicas stay with their volumes, and still scale', () => {
  const hub = planning(statefulSet('db', 4), { placement: weighted({ a: 1, b: 1 }) }, ['a', 'b', 'c']);
  const scaled = (replicas: number) => {
    hub.template.spec.replicas = replicas;
    const result = hub.pass();
    return [sharesIn(result), result.scheduleError?.reason];
  };
  hub.policy.placement = weighted({ a: 3, b: 1 });
  expect(scaled(4)).toEqual(['a:2 b:2', 'WouldLoseData']);
  expect(scaled(5)).toEqual(['a:3 b:2', 'WouldLoseData']);
  expect(scaled(8)).toEqual(['a:6 b:2', undefined]);
  expect(scaled(1)).toEqual(['a:1 b:0', undefined]);

  // Scaling to nothing does not make the volumes free to leave.
  scaled(0);
  hub.policy.placement = weighted({ c: 1 });
  scaled(0);
  expect(scaled(8)[0]).toBe('a:6 b:2');
});

test('dividing what was copied whole is held', () => {
  const hub = planning(statefulSet('db', 2), { placement: on('a', 'b') });
  hub.policy.placement = weighted({ a: 1, b: 1 });
  for (const result of [hub.pass(), hub.pass()])
    expect([sharesIn(result), holdIn(result)]).toEqual(['a:2 b:2', 'WouldLoseData']);
});

test('a binding of an earlier release gains its record, and no Work changes', () => {
  const hub = planning(statefulSet('db', 3), { placement: weighted({ a: 2, b: 1 }) });
  const before = structuredClone([...hub.works]);
  const { spec, metadata } = hub.pass().binding;
  expect(hub.first.binding.metadata.annotations['spillway.dev/data-in']).toBeUndefined();
  expect(metadata.annotations['spillway.dev/data-in']).toBe(
    '{"uid":"u","clusters":[{"name":"a","replicas":2},{"name":"b","replicas":1}]}',
  );
  expect([spec, [...hub.works]]).toEqual([hub.first.binding.spec, before]);
});
