import { expect, onTestFinished, test } from 'vitest';
import { serverUsage } from '../../../bench/usage.ts';
import { waitFor } from '../../../sandbox/wait.ts';
import { configMap, deployment, inOrder, on, policyFor } from '../../support/fleet-manifests.ts';
import { MEMBER_STATUS_MS, clustersOf, holds, MEMBERS, type Fleet } from '../../support/fleet.ts';
import { isWrite } from '../../support/operators.ts';

export function restarts(fleet: Fleet) {
  const memberWrites = async () =>
    (await Promise.all(MEMBERS.map((name) => serverUsage(fleet.members[name].client)))).reduce(
      (sum, { writes }) => sum + writes,
      0,
    );
  const hubWrites = (from: number) =>
    fleet.proxy.requests
      .slice(from)
      .filter(isWrite)
      .map(({ method, path }) => `${method} ${path}`);
  /** The hub reads a member's Secret at first contact and after each read of its status, so this counts whole rounds of its work. */
  async function awaitStatusReads(count: number) {
    const from = fleet.proxy.requests.length;
    const reads = (name: string) =>
      fleet.proxy.requests.slice(from).filter(({ path }) => path.endsWith(`/secrets/${name}`)).length;
    await waitFor('every member to be read', () => MEMBERS.every((name) => reads(name) >= count), {
      timeoutMs: MEMBER_STATUS_MS,
    });
    await fleet.idle();
  }

  test('a restart rewrites nothing of all that the other tests left', { timeout: 600_000 }, async () => {
    await awaitStatusReads(1);
    const [from, before] = [fleet.proxy.requests.length, await memberWrites()];
    await fleet.restart();
    await awaitStatusReads(3);
    expect(await fleet.served('/metrics')).toMatch(
      /spillway_reconcile_total\{kind="Work",result="ok"\} [1-9]/,
    );
    expect(hubWrites(from)).toEqual([]);
    expect(await memberWrites()).toBe(before);
  });

  test('Clusters that come back from a backup with no status lose none of their work', async () => {
    const ns = await fleet.namespace();
    const map = configMap('a');
    await ns.hub.create(map, policyFor(map, inOrder('m1', 'm2')));
    await ns.binding(map, holds('Ready'));
    const before = await ns.m1.get('ConfigMap', 'a');
    await fleet.restart(() => ns.hub.patch('Cluster', 'm1', [{ op: 'remove', path: '/status' }], 'status'));
    await ns.hub.until('Cluster', 'm1', holds('Ready'));
    await fleet.idle();
    expect(clustersOf(await ns.binding(map, holds('Ready')))).toBe('m1');
    expect(await ns.m1.get('ConfigMap', 'a')).toEqual(before);
  });

  test('a template costs at most 15 writes on its way to three members', async () => {
    const ns = await fleet.namespace();
    const apps = Array.from({ length: 10 }, (_, index) => deployment(`app-${index}`));
    await ns.hub.create(
      policyFor(apps[0], {}, { resourceSelectors: [{ apiVersion: 'apps/v1', kind: 'Deployment' }] }),
    );
    await ns.hub.until('ClusterResourceBinding', `${ns.name}-namespace`, holds('Ready'));
    const [from, before] = [fleet.proxy.requests.length, await memberWrites()];
    await ns.hub.create(...apps);
    await Promise.all(apps.map((app) => ns.binding(app, holds('FullyApplied'))));
    await fleet.idle();
    expect((await memberWrites()) - before).toBe(3 * apps.length);
    expect(hubWrites(from).length / apps.length + 3).toBeLessThanOrEqual(15);
  });

  test('with the reply to each write lost, and changes made while the hub was away, it ends up the same', async () => {
    const ns = await fleet.namespace();
    const [moved, dropped, settings] = [
      deployment('moved', 1, { envFrom: [{ configMapRef: { name: 'settings' } }] }),
      configMap('dropped'),
      configMap('settings'),
    ];
    onTestFinished(() => fleet.proxy.intercept());
    fleet.proxy.intercept((request) => (isWrite(request) ? { type: 'lose-reply' } : undefined));
    await ns.hub.create(
      moved,
      dropped,
      settings,
      policyFor(moved, on('m1'), { propagateDeps: true }),
      policyFor(dropped, on('m1')),
    );
    await Promise.all([moved, dropped, settings].map((each) => ns.binding(each, holds('FullyApplied'))));
    await fleet.restart(async () => {
      await ns.hub.remove('ConfigMap', 'dropped');
      await ns.hub.patch('PropagationPolicy', 'moved', { spec: { placement: on('m2') } });
    });
    await Promise.all([
      ns.m2.until('Deployment', 'moved'),
      ns.m2.until('ConfigMap', 'settings'),
      ns.m1.gone('ConfigMap', 'settings'),
      ns.hub.gone('ResourceBinding', 'dropped-configmap'),
    ]);
    expect([await ns.m1.list('Deployment'), await ns.m1.list('ConfigMap')]).toEqual([[], []]);
  });
}
