import { expect, test } from 'vitest';
import { conditionOf } from '../../support/conditions.ts';
import {
  configMap,
  deployment,
  on,
  overrideFor,
  policyFor,
  selectorOf,
  weighted,
} from '../../support/fleet-manifests.ts';
import {
  AWAITS_MEMBER_STATUS,
  MEMBER_STATUS_MS,
  clustersOf,
  holds,
  sharesOf,
  type Fleet,
} from '../../support/fleet.ts';

const CLAIM = 'propagationpolicy.karmada.io/name';

export function policies(fleet: Fleet) {
  test("nginx in default gets Karmada's names, marks and finalizers, and goes when its template does", async () => {
    const [hub, works, member] = [fleet.top, fleet.hub.in('karmada-es-m1'), fleet.members.m1.in('default')];
    const nginx = deployment('nginx', 2);
    await hub.create(nginx, policyFor(nginx, weighted({ m1: 1, m2: 1 })));
    const binding = await hub.until('ResourceBinding', 'nginx-deployment', holds('FullyApplied'));
    const work = await works.until('Work', 'nginx-687f7fb96f', holds('Applied'));
    const policy = await hub.until('PropagationPolicy', 'nginx', holds('Ready'));
    const template = await hub.get('Deployment', 'nginx');
    const id = 'propagationpolicy.karmada.io/permanent-id';
    expect(template.metadata.labels[id]).toBe(policy.metadata.labels[id]);
    expect(binding.metadata.ownerReferences).toMatchObject([
      { uid: template.metadata.uid, controller: true },
    ]);
    expect([policy, binding, work].flatMap(({ metadata }) => metadata.finalizers)).toEqual([
      'karmada.io/propagation-policy-controller',
      'karmada.io/binding-controller',
      'karmada.io/execution-controller',
    ]);
    expect((await member.get('Deployment', 'nginx')).metadata).toMatchObject({
      labels: {
        'karmada.io/managed': 'true',
        'work.karmada.io/permanent-id': work.metadata.labels['work.karmada.io/permanent-id'],
      },
      annotations: {
        'work.karmada.io/name': 'nginx-687f7fb96f',
        'resourcetemplate.karmada.io/uid': template.metadata.uid,
      },
    });

    await hub.remove('Deployment', 'nginx');
    await hub.gone('ResourceBinding', 'nginx-deployment');
    expect(await works.get('Work', 'nginx-687f7fb96f')).toBeUndefined();
    expect(await member.get('Deployment', 'nginx')).toBeUndefined();
  });

  test('a claim is sticky, yields to preemption, and its release leaves the copies', async () => {
    const ns = await fleet.namespace();
    const map = configMap('a');
    await ns.hub.create(map, policyFor(map, on('m1'), {}, 'first'));
    await ns.m1.until('ConfigMap', 'a');
    await ns.hub.create(policyFor(map, on('m2'), { priority: 9 }, 'second'));
    await ns.hub.until('PropagationPolicy', 'second', holds('Ready'));
    await ns.hub.patch('ConfigMap', 'a', { data: { key: 'edited' } });
    await ns.m1.until('ConfigMap', 'a', ({ data }) => data.key === 'edited');
    expect((await ns.hub.get('ConfigMap', 'a')).metadata.annotations[CLAIM]).toBe('first');

    await ns.hub.patch('PropagationPolicy', 'second', { spec: { preemption: 'Always' } });
    await Promise.all([ns.m2.until('ConfigMap', 'a'), ns.m1.gone('ConfigMap', 'a')]);
    for (const name of ['first', 'second']) await ns.hub.remove('PropagationPolicy', name);
    await ns.hub.gone('PropagationPolicy', 'second');
    expect((await ns.hub.get('ConfigMap', 'a')).metadata.annotations).toBeUndefined();
    await ns.hub.patch('ConfigMap', 'a', { data: { key: 'later' } });
    await ns.m2.until('ConfigMap', 'a', ({ data }) => data.key === 'later');
  });

  test("a namespaced policy cannot reach another namespace's objects", async () => {
    const [mine, theirs] = await Promise.all([fleet.namespace(), fleet.namespace()]);
    const map = configMap('private');
    await theirs.hub.create(map, policyFor(map, on('m2')));
    const resourceSelectors = [{ ...selectorOf(map), namespace: theirs.name }];
    const override = overrideFor(map, {
      m2: { labelsOverrider: [{ operator: 'add', value: { taken: 'yes' } }] },
    });
    await mine.hub.create(
      policyFor(map, on('m1'), { resourceSelectors, priority: 9, preemption: 'Always' }),
      { ...override, spec: { ...override.spec, resourceSelectors } },
    );
    for (const kind of ['PropagationPolicy', 'OverridePolicy']) {
      const refused = await mine.hub.until(kind, 'private', holds('Stalled'));
      expect(conditionOf(refused, 'Stalled').message).toContain('spec.resourceSelectors[0].namespace');
    }
    await theirs.hub.patch('ConfigMap', 'private', { data: { key: 'edited' } });
    const copy = await theirs.m2.until('ConfigMap', 'private', ({ data }) => data.key === 'edited');
    expect(copy.metadata.labels.taken).toBeUndefined();
    expect(clustersOf(await theirs.binding(map))).toBe('m2');
  });

  test('a refused edit of a policy is named, and leaves what runs alone', async () => {
    const ns = await fleet.namespace();
    const map = configMap('a');
    await ns.hub.create(map, policyFor(map, on('m1')));
    await ns.binding(map, holds('Ready'));
    await ns.hub.patch('PropagationPolicy', 'a', {
      spec: { placement: { ...on('m2'), workloadAffinity: { affinity: { groupByLabelKey: 'app' } } } },
    });
    const binding = await ns.binding(map, holds('Stalled', 'Unsupported'));
    expect(conditionOf(binding, 'Stalled').message).toContain('spec.placement.workloadAffinity');
    expect(clustersOf(binding)).toBe('m1');
    expect(await ns.m1.get('ConfigMap', 'a')).toBeDefined();
  });

  test('when no cluster fits any more, running work is not deleted, and still gets edits', async () => {
    const ns = await fleet.namespace();
    const app = deployment('app');
    await ns.hub.create(app, policyFor(app, on('m1')));
    const before = await ns.m1.until('Deployment', 'app');
    await ns.hub.patch('PropagationPolicy', 'app', { spec: { placement: on('nowhere') } });
    expect(clustersOf(await ns.binding(app, holds('Scheduled', 'NoClusterFit')))).toBe('m1');
    await ns.hub.patch('Deployment', 'app', { spec: { replicas: 4 } });
    expect((await ns.m1.until('Deployment', 'app', ({ spec }) => spec.replicas === 4)).metadata.uid).toBe(
      before.metadata.uid,
    );
  });

  test('dependentOverrides hold a policy back, and Lazy holds its edits until the template changes', async () => {
    const ns = await fleet.namespace();
    const map = configMap('a');
    await ns.hub.create(
      map,
      policyFor(map, on('m1'), { dependentOverrides: ['a'], activationPreference: 'Lazy' }),
    );
    await ns.hub.until('PropagationPolicy', 'a', holds('Ready', 'WaitingForOverrides'));
    expect(await ns.hub.list('ResourceBinding')).toEqual([]);
    await ns.hub.create(
      overrideFor(map, { m1: { plaintext: [{ operator: 'replace', path: '/data/key', value: 'one' }] } }),
    );
    expect((await ns.m1.until('ConfigMap', 'a')).data.key).toBe('one');

    await ns.hub.patch('PropagationPolicy', 'a', { spec: { placement: on('m2') } });
    await ns.hub.until('PropagationPolicy', 'a', holds('Ready'));
    await ns.hub.patch('OverridePolicy', 'a', [
      { op: 'replace', path: '/spec/overrideRules/0/overriders/plaintext/0/value', value: 'two' },
    ]);
    await ns.m1.until('ConfigMap', 'a', ({ data }) => data.key === 'two');
    expect(clustersOf(await ns.binding(map))).toBe('m1');
    await ns.hub.patch('ConfigMap', 'a', { data: { more: 'x' } });
    await ns.m2.until('ConfigMap', 'a');
  });

  test(
    'a custom kind follows its CRD to a member, and only selected kinds are watched',
    AWAITS_MEMBER_STATUS,
    async () => {
      const ns = await fleet.namespace();
      const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
      const crd = {
        apiVersion: 'apiextensions.k8s.io/v1',
        kind: 'CustomResourceDefinition',
        metadata: { name: 'pumps.example.com' },
        spec: {
          group: 'example.com',
          scope: 'Namespaced',
          names: { kind: 'Pump', plural: 'pumps' },
          versions: [{ name: 'v1', served: true, storage: true, schema }],
        },
      };
      const pump = {
        apiVersion: 'example.com/v1',
        kind: 'Pump',
        metadata: { name: 'p' },
        spec: { litres: 9007199254740993n },
      };
      await ns.hub.create(crd, pump, { ...policyFor(crd, on('m3')), kind: 'ClusterPropagationPolicy' });
      await ns.hub.until(
        'ClusterResourceBinding',
        'pumps.example.com-customresourcedefinition',
        holds('FullyApplied'),
      );
      expect(
        fleet.proxy.requests.filter(({ path }) => /\/(pumps|endpoints|limitranges)\?/.test(path)),
      ).toEqual([]);
      await ns.hub.create(policyFor(pump, {}));
      expect((await ns.m3.until('Pump', 'p', Boolean, MEMBER_STATUS_MS)).spec).toEqual(pump.spec);
      expect(clustersOf(await ns.binding(pump))).toBe('m3');
    },
  );

  test('dynamic weights follow the free capacity that members report', AWAITS_MEMBER_STATUS, async () => {
    const ns = await fleet.namespace();
    for (const [member, cpu] of [
      [ns.m1, '7'],
      [ns.m2, '2'],
    ] as const) {
      const status = { allocatable: { cpu, pods: '110' }, conditions: [{ type: 'Ready', status: 'True' }] };
      await member.create({ apiVersion: 'v1', kind: 'Node', metadata: { name: 'node' }, status });
    }
    const resources = { requests: { cpu: '1' } };
    await ns.m1.until('Namespace', ns.name);
    await ns.m1.create({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'busy' },
      spec: { nodeName: 'node', containers: [{ name: 'a', image: 'a', resources }] },
    });
    const cluster = await ns.hub.until(
      'Cluster',
      'm1',
      ({ status }) => status.resourceSummary?.allocated.cpu === '1',
      MEMBER_STATUS_MS,
    );
    expect(cluster.status).toMatchObject({
      kubernetesVersion: expect.stringMatching(/^v1\./),
      nodeSummary: { totalNum: 1, readyNum: 1 },
    });
    await ns.hub.until('Cluster', 'm2', ({ status }) => status.resourceSummary, MEMBER_STATUS_MS);

    const app = deployment('app', 4, { resources });
    await ns.hub.create(
      app,
      policyFor(app, { replicaScheduling: { weightPreference: { dynamicWeight: 'AvailableReplicas' } } }),
    );
    expect(sharesOf(await ns.binding(app, holds('Scheduled')))).toEqual({ m1: 3, m2: 1 });
    await ns.hub.patch('Deployment', 'app', { spec: { replicas: 50 } });
    expect(sharesOf(await ns.binding(app, holds('Scheduled', 'Unschedulable')))).toEqual({ m1: 3, m2: 1 });
  });
}
