import { expect, test } from 'vitest';
import { kubectl } from '../../../sandbox/kubectl.ts';
import { conditionOf } from '../../support/conditions.ts';
import {
  configMap,
  deployment,
  flinkApplication,
  inOrder,
  leavingAfter,
  on,
  policyFor,
} from '../../support/fleet-manifests.ts';
import {
  AWAITS_MEMBER_STATUS,
  MEMBER_STATUS_MS,
  clustersOf,
  holds,
  spillway,
  type Fleet,
} from '../../support/fleet.ts';
import { HEALTHY } from './binding-to-work.ts';

export function membership(fleet: Fleet) {
  const accounts = (name: 'm2' | 'm3') => fleet.members[name].in('karmada-cluster').list('ServiceAccount');

  test('join is safe to repeat, and refuses a clash', async () => {
    await fleet.top.patch('Cluster', 'm2', {
      metadata: { labels: { tier: 'gold' } },
      spec: { region: 'north' },
    });
    const before = await fleet.top.get('Cluster', 'm2');
    await fleet.join('m2');
    expect(await fleet.top.get('Cluster', 'm2')).toMatchObject({
      metadata: { uid: before.metadata.uid, labels: { tier: 'gold' } },
      spec: before.spec,
    });
    expect(await accounts('m2')).toHaveLength(1);
    await expect(fleet.join('m2', 'again')).rejects.toThrow('already the member m2');
    await expect(fleet.join('m2', 'm1')).rejects.toThrow('is another cluster');
    await expect(fleet.join('m2', 'Not_A_Name')).rejects.toThrow('metadata.name');
    await expect(
      spillway(
        'join',
        'self',
        '--kubeconfig',
        fleet.hub.kubeconfig,
        '--member-kubeconfig',
        fleet.hub.kubeconfig,
      ),
    ).rejects.toThrow('its own member');
  });

  test('a token that is near its end is renewed', AWAITS_MEMBER_STATUS, async () => {
    const secrets = fleet.hub.in('karmada-cluster');
    const [{ metadata }] = await accounts('m2');
    const short = await kubectl(fleet.members.m2.kubeconfig, [
      '-n',
      'karmada-cluster',
      'create',
      'token',
      metadata.name,
      '--duration=10m',
    ]);
    const token = Buffer.from(short).toString('base64');
    await secrets.patch('Secret', 'm2', { data: { token } });
    const renewed = Buffer.from(
      (await secrets.until('Secret', 'm2', ({ data }) => data.token !== token, MEMBER_STATUS_MS)).data.token,
      'base64',
    ).toString();
    const { exp, iat, sub } = JSON.parse(Buffer.from(renewed.split('.')[1]!, 'base64').toString());
    expect([exp - iat, sub]).toEqual([30 * 86_400, `system:serviceaccount:karmada-cluster:${metadata.name}`]);
    expect(JSON.stringify(fleet.log())).not.toContain(renewed.slice(-20));
  });

  test('a member that refuses the token is not taken for dead, and joining again cures it', async () => {
    const ns = await fleet.namespace();
    const map = configMap('a');
    await ns.hub.create(
      map,
      policyFor(map, { ...inOrder('m2', 'm1'), ...leavingAfter(0) }, { failover: { cluster: {} } }),
    );
    await ns.binding(map, holds('Ready'));
    const secrets = fleet.hub.in('karmada-cluster');
    await fleet.restart(() =>
      secrets.patch('Secret', 'm2', { data: { token: Buffer.from('revoked').toString('base64') } }),
    );
    await ns.hub.until('Cluster', 'm2', holds('Stalled', 'CredentialsRefused'));
    expect(clustersOf(await ns.binding(map, holds('EvictionHeld', 'MemberNotReady')))).toBe('m2');
    await expect(spillway('unjoin', 'm2', '--kubeconfig', fleet.hub.kubeconfig)).rejects.toThrow('--force');
    await fleet.join('m2');
    await ns.binding(map, holds('Ready'));
  });

  test('pull mode, Lua interpreters and quotas are refused by name', async () => {
    const refused = [
      ['cluster.karmada.io/v1alpha1', 'Cluster', { syncMode: 'Pull' }, 'pull mode'],
      ['config.karmada.io/v1alpha1', 'ResourceInterpreterCustomization', { target: { kind: 'Pump' } }, 'Lua'],
      ['policy.karmada.io/v1alpha1', 'FederatedResourceQuota', { overall: { cpu: '1' } }, 'quotas'],
    ] as const;
    for (const [apiVersion, kind, spec, name] of refused) {
      await fleet.top.create({ apiVersion, kind, metadata: { name: 'refused' }, spec });
      expect(
        conditionOf(await fleet.top.until(kind, 'refused', holds('Stalled', 'Unsupported')), 'Stalled')
          .message,
      ).toContain(name);
      await fleet.top.remove(kind, 'refused');
    }
  });

  test('unjoin moves what can move, leaves the rest running, and can be repeated and undone', async () => {
    const ns = await fleet.namespace();
    const [moves, stays] = [configMap('moves'), configMap('stays')];
    await ns.hub.create(moves, stays, policyFor(moves, inOrder('m3', 'm1')), policyFor(stays, on('m3')));
    await Promise.all([moves, stays].map((each) => ns.binding(each, holds('Ready'))));
    const before = await ns.m3.get('ConfigMap', 'stays');
    const unjoin = () =>
      spillway(
        'unjoin',
        'm3',
        '--kubeconfig',
        fleet.hub.kubeconfig,
        '--member-kubeconfig',
        fleet.members.m3.kubeconfig,
        '--wait-seconds',
        '60',
      );
    await unjoin();
    await unjoin();
    await ns.m1.until('ConfigMap', 'moves');
    expect(await ns.m3.list('ConfigMap')).toMatchObject([{ metadata: before.metadata }]);
    expect(await accounts('m3')).toEqual([]);
    const left = [
      ns.hub.get('Cluster', 'm3'),
      ns.hub.get('Namespace', 'karmada-es-m3'),
      fleet.hub.in('karmada-cluster').get('Secret', 'm3'),
    ];
    expect(await Promise.all(left)).toEqual([undefined, undefined, undefined]);

    await fleet.join('m3');
    await ns.binding(stays, holds('Ready'));
    expect((await ns.m3.get('ConfigMap', 'stays')).metadata.uid).toBe(before.metadata.uid);
  });

  test('only --force lets a member go with a Flink job, and a copy that was kept there stays', async () => {
    const ns = await fleet.namespace();
    const [app, kept] = [flinkApplication('app'), deployment('kept')];
    const application = { decisionConditions: { tolerationSeconds: 0 }, purgeMode: 'Never' };
    await ns.hub.create(
      app,
      kept,
      policyFor(app, on('m3')),
      policyFor(kept, inOrder('m3', 'm1'), { failover: { application } }),
    );
    await ns.m3.until('FlinkCluster', 'app');
    await ns.m1.report('Deployment', 'kept', HEALTHY);
    const unjoin = (...flags: string[]) =>
      spillway('unjoin', 'm3', '--kubeconfig', fleet.hub.kubeconfig, ...flags);
    await expect(unjoin('--wait-seconds', '60')).rejects.toThrow(
      `FlinkCluster ${ns.name}/app may still run in m3`,
    );
    expect((await ns.works('m3').get('Work', ns.workOf(app))).metadata.deletionTimestamp).toBeUndefined();
    await unjoin('--force', '--wait-seconds', '60');
    expect(await ns.m3.get('Deployment', 'kept')).toBeDefined();
    await fleet.join('m3');
  });

  test('a kind that cannot be listed leaves the hub ready', async () => {
    const ns = await fleet.namespace();
    await ns.hub.create(
      policyFor({ apiVersion: 'v1', kind: 'Binding', metadata: { name: 'unlisted' } }, on('m1')),
    );
    await ns.hub.until('PropagationPolicy', 'unlisted', holds('Ready', 'CannotWatch'));
    expect(await fleet.served('/readyz')).toBe('ok\n');
    await ns.hub.remove('PropagationPolicy', 'unlisted');
  });
}
