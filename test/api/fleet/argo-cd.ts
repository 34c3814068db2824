import { expect, test } from 'vitest';
import { FLEET_KINDS } from '../../../src/fleet/model/kinds.ts';
import { argoHealthOf } from '../../support/argo-cd.ts';
import { configMap, on, overrideFor, policyFor } from '../../support/fleet-manifests.ts';
import { holds, type Fleet, type View } from '../../support/fleet.ts';

const healthOnce = async (view: View, kind: string, name: string, type: string, reason?: string) =>
  (await argoHealthOf(await view.until(kind, name, holds(type, reason)))).status;

export function argoHealth(fleet: Fleet) {
  test("each of the fleet's kinds has a health, and a member that is down is Degraded", async () => {
    const ns = await fleet.namespace();
    const { name } = ns;
    const map = configMap(name);
    const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name } };
    const edits = { m1: { plaintext: [{ operator: 'add', path: '/metadata/labels/a', value: 'b' }] } };
    const policy = (kind: string, spec: object, group = 'policy') => ({
      apiVersion: `${group}.karmada.io/v1alpha1`,
      kind,
      metadata: { name },
      spec,
    });
    const never = [{ conditionType: 'Never', operator: 'In', statusValues: ['True'] }];
    const created = [
      map,
      role,
      policyFor(map, on('m1')),
      { ...policyFor(role, on('m1')), kind: 'ClusterPropagationPolicy' },
      overrideFor(map, edits),
      { ...overrideFor(role, edits), kind: 'ClusterOverridePolicy' },
      policy('ClusterTaintPolicy', {
        addOnConditions: never,
        taints: [{ key: 'never', effect: 'NoSchedule' }],
      }),
      policy('FederatedResourceQuota', { overall: { cpu: '1' } }),
      policy('ResourceInterpreterCustomization', { target: { kind: 'A' } }, 'config'),
    ];
    await ns.hub.create(...created);

    const names: Record<string, string> = {
      Cluster: 'm1',
      ResourceBinding: `${name}-configmap`,
      ClusterResourceBinding: `${name}-clusterrole`,
      Work: ns.workOf(map),
    };
    for (const { kind } of FLEET_KINDS.map(({ resource }) => resource)) {
      const [type, health] = /Quota|Customization/.test(kind)
        ? ['Stalled', 'Degraded']
        : ['Ready', 'Healthy'];
      const view = kind === 'Work' ? ns.works('m1') : ns.hub;
      expect([kind, await healthOnce(view, kind, names[kind] ?? name, type)]).toEqual([kind, health]);
    }

    await ns.hub.patch('PropagationPolicy', name, { spec: { suspension: { dispatching: true } } });
    await ns.works('m1').until('Work', names.Work!, ({ spec }) => spec.suspendDispatching);
    await ns.hub.patch('ConfigMap', name, { data: { key: 'edited' } });
    expect(await healthOnce(ns.hub, 'ResourceBinding', names.ResourceBinding!, 'Ready', 'Suspended')).toBe(
      'Suspended',
    );

    await fleet.setLink('cut', 'm3');
    expect(await healthOnce(ns.hub, 'Cluster', 'm3', 'Ready', 'ClusterNotReachable')).toBe('Degraded');
    await fleet.setLink('up', 'm3');
    for (const { kind } of created) await ns.hub.remove(kind, name);
  });
}
