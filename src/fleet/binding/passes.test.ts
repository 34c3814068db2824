import { describe, expect, test } from 'vitest';
import {
  deployment,
  inOrder,
  job,
  on,
  ONE_CLUSTER,
  weighted,
} from '../../../test/support/fleet-manifests.ts';
import { DOWN, flinkJob, LEAVING, planning, TAINTED } from '../../../test/support/fleet-planning.ts';

const failover = { cluster: {} };
const DIVIDED = { replicaScheduling: { replicaSchedulingType: 'Divided' } };
const COMPLETE = { finishedGeneration: 1, status: { conditions: [{ type: 'Complete', status: 'True' }] } };
const failingIn = (name: string) => ({
  kind: 'OverridePolicy',
  metadata: { name: 'broken', namespace: 'ns' },
  spec: {
    overrideRules: [
      {
        targetCluster: { clusterNames: [name] },
        overriders: { plaintext: [{ operator: 'remove', path: '/no/such' }] },
      },
    ],
  },
});

describe('an eviction', () => {
  test('that keeps its old copy is not called off once the new one has been healthy', () => {
    const application = { purgeMode: 'Never', decisionConditions: { tolerationSeconds: 0 } };
    const hub = planning(deployment('app'), { placement: inOrder('a', 'b'), failover: { application } });
    hub.unhealthySince.set('a', 0);
    hub.pass();
    hub.unhealthySince.clear();
    hub.report('b');
    hub.pass();
    hub.report('b', { health: 'Unknown' });
    expect(hub.pass()).toMatchObject({ clusters: 'b', works: 'a,b' });
  });

  test('is called off when the Job finishes in the member being left', () => {
    const hub = planning(job('once'), { placement: inOrder('a', 'b') });
    hub.overrides.push(failingIn('b'));
    hub.setMember('a', TAINTED);
    expect(hub.pass().clusters).toBe('b');
    hub.report('a', COMPLETE);
    hub.overrides.pop();
    expect(hub.pass()).toMatchObject({ clusters: 'a', works: 'a', readiness: { type: 'Ready' } });
  });

  test.each([
    ['at once', {}],
    ['as soon as another member fits', { isReady: false }],
  ])('that is called off yields to a newer placement %s', (_, state) => {
    const placement = (...names: string[]) => ({
      ...on(...names),
      ...DIVIDED,
      spreadConstraints: ONE_CLUSTER,
    });
    const hub = planning(deployment('app', 2), { placement: placement('a', 'b'), failover });
    hub.setMember('a', DOWN);
    expect(hub.pass().clusters).toBe('b');
    hub.policy.placement = placement('b');
    hub.pass();
    hub.setMember('a');
    hub.setMember('b', state);
    hub.pass();
    hub.setMember('b');
    expect(hub.pass()).toMatchObject({ clusters: 'b', works: 'b' });
  });

  test('does not wait for health to take a copy from a member that is being unjoined', () => {
    const hub = planning(deployment('app'), { placement: inOrder('a', 'b') });
    hub.setMember('a', TAINTED);
    expect(hub.pass().works).toBe('a,b');
    hub.setMember('a', { ...TAINTED, ...LEAVING });
    expect(hub.pass().works).toBe('b');
  });
});

describe('a divided Job', () => {
  const divided = (...names: string[]) =>
    planning(
      job('batch', { parallelism: 3, completions: 12 }),
      { placement: { ...DIVIDED }, failover },
      names,
    );
  const sharesIn = ({ works }: ReturnType<typeof planning>) =>
    Object.fromEntries(
      [...works].map(([name, work]) => [name, work.spec.workload.manifests[0].spec.completions]),
    );

  test('stays in a failed member until one with no share can take its completions', () => {
    const hub = divided('a', 'b', 'c');
    hub.setMember('a', DOWN);
    expect(hub.pass()).toMatchObject({
      clusters: 'a,b,c',
      holds: [{ reason: 'NoDestination', message: expect.stringContaining('spec.completions') }],
    });
    hub.setMember('d');
    expect(hub.pass().clusters).toBe('b,c,d');
    expect(sharesIn(hub)).toMatchObject({ b: 4, c: 4, d: 4 });
  });

  test('keeps its shares when the weights change, and stalls rather than drop one', () => {
    const hub = divided('a', 'b');
    const before = sharesIn(hub);
    hub.template.spec.parallelism = 6;
    hub.policy.placement = weighted({ a: 1, b: 5 });
    expect(hub.pass().binding.spec.clusters).toMatchObject([{ replicas: 1 }, { replicas: 5 }]);
    expect(sharesIn(hub)).toEqual(before);
    hub.policy.placement = weighted({ b: 1 });
    expect(hub.pass()).toMatchObject({
      works: 'a,b',
      readiness: { type: 'Stalled', reason: 'Unschedulable' },
    });
  });

  test('is refused if it is Indexed, unless it goes to one member', () => {
    const indexed = job('batch', { parallelism: 2, completions: 10, completionMode: 'Indexed' });
    const hub = planning(indexed, { placement: DIVIDED });
    expect(hub.first).toMatchObject({ works: '', readiness: { type: 'Stalled', reason: 'WouldRunTwice' } });
    hub.policy.placement = { ...DIVIDED, spreadConstraints: ONE_CLUSTER };
    hub.pass();
    expect(sharesIn(hub)).toEqual({ a: 10 });
  });
});

describe('a new placement', () => {
  test.each([
    ['stays if it has succeeded', { finishedGeneration: 1 }, { clusters: 'a', works: 'a' }],
    ['moves if it still runs', {}, { clusters: 'b', works: '' }],
  ])("waits for a silent member's report on its Flink job, which %s", (_, copyStatus, outcome) => {
    const hub = planning(flinkJob(), { placement: on('a') });
    hub.setMember('a', DOWN);
    hub.policy.placement = on('b');
    expect(hub.pass()).toMatchObject({ clusters: 'b', works: 'a', readiness: { reason: 'RemovingOldCopy' } });
    hub.setMember('a');
    expect(hub.pass().works).toBe('a');
    hub.report('a', copyStatus);
    expect(hub.pass()).toMatchObject(outcome);
  });

  test('that is suspended leaves the only copy until it is resumed', () => {
    const hub = planning(flinkJob(), { placement: on('a') });
    Object.assign(hub.policy, { placement: on('b'), suspension: { dispatching: true } });
    expect(hub.pass()).toMatchObject({ works: 'a', readiness: { reason: 'Suspended' } });
    delete hub.policy.suspension;
    expect(hub.pass().removed).toHaveLength(1);
  });

  test('in a member that is tolerated though not ready leaves the only copy', () => {
    const hub = planning(deployment('app'), { placement: on('a') });
    hub.setMember('b', { isReady: false });
    hub.policy.placement = { ...on('b'), clusterTolerations: [{ operator: 'Exists' }] };
    expect(hub.pass()).toMatchObject({ clusters: 'b', works: 'a,b' });
    hub.setMember('b');
    expect(hub.pass().works).toBe('b');
  });

  test('never deletes a namespace', () => {
    const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'team' } };
    const hub = planning(namespace, { placement: on('a', 'b'), preserveResourcesOnDeletion: false });
    hub.policy.placement = on('b');
    expect(hub.pass().removed).toMatchObject([{ spec: { preserveResourcesOnDeletion: true } }]);
  });
});

test('a dependency that an edit drops stays until the copy is healthy without it', () => {
  const hub = planning(flinkJob(), { placement: on('a'), propagateDeps: true });
  const needs = () =>
    JSON.parse(hub.pass().binding.metadata.annotations['resourcebinding.karmada.io/dependencies']).map(
      ({ name }: any) => name,
    );
  hub.template.spec.flinkCluster = 'second';
  hub.template.metadata.generation = 2;
  expect([needs(), needs()]).toEqual([
    ['first', 'second'],
    ['first', 'second'],
  ]);
  hub.report('a', { health: 'Unhealthy' });
  expect(needs()).toEqual(['first', 'second']);
  hub.report('a');
  expect(needs()).toEqual(['second']);
});

test('independent copies end with the last of them', () => {
  const hub = planning(flinkJob({ 'spillway.dev/independent-copies': 'true' }), { placement: {} });
  const statusOf = (state: string) => ({
    observedGeneration: 1,
    job: { state },
    conditions: [{ type: 'Ready', status: 'True', reason: state, message: '' }],
  });
  const succeeded = { finishedGeneration: 1, status: statusOf('Succeeded') };
  hub.report('a', succeeded);
  hub.report('b', { status: statusOf('Running') });
  hub.pass();
  expect(hub.pass().readiness.reason).toBe('Propagated');
  hub.report('b', succeeded);
  hub.pass();
  expect(hub.pass().readiness.reason).toBe('Finished');
});
