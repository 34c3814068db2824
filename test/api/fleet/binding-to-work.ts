import { expect, test } from 'vitest';
import { conditionOf } from '../../support/conditions.ts';
import {
  configMap,
  deployment,
  inOrder,
  job,
  on,
  overrideFor,
  policyFor,
  secret,
  selectorOf,
  weighted,
} from '../../support/fleet-manifests.ts';
import { clustersOf, holds, type Fleet } from '../../support/fleet.ts';

const CONFLICT = 'work.karmada.io/conflict-resolution';
const replace = (path: string, value: unknown) => ({ plaintext: [{ operator: 'replace', path, value }] });
export const HEALTHY = { replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };

export function bindingToWork(fleet: Fleet) {
  test("targets are a binding's own clusters and its dependants', each with a copy of its own", async () => {
    const ns = await fleet.namespace();
    const shared = configMap('shared');
    const app = deployment('app', 1, {
      envFrom: [{ configMapRef: { name: 'shared' } }, { secretRef: { name: 'late' } }],
    });
    await ns.hub.create(
      shared,
      policyFor(shared, on('m1', 'm2')),
      overrideFor(shared, { m2: replace('/data/key', 'for m2') }),
    );
    await ns.hub.create(app, policyFor(app, on('m2', 'm3'), { propagateDeps: true }));
    const binding = await ns.binding(
      shared,
      (found) => holds('FullyApplied')(found) && found.status.aggregatedStatus.length === 3,
    );
    expect(binding.spec.requiredBy).toEqual([
      { namespace: ns.name, name: 'app-deployment', clusters: [{ name: 'm2' }, { name: 'm3' }] },
    ]);
    const copies = await Promise.all(
      [ns.m1, ns.m2, ns.m3].map((member) => member.get('ConfigMap', 'shared')),
    );
    expect(copies.map(({ data }) => data.key)).toEqual(['value', 'for m2', 'value']);

    await ns.hub.create(secret('late'));
    await ns.m3.until('Secret', 'late');
    await ns.hub.patch('Deployment', 'app', [
      { op: 'remove', path: '/spec/template/spec/containers/0/envFrom' },
    ]);
    for (const member of [ns.m2, ns.m3]) {
      await member.until('Deployment', 'app', ({ spec }) => !spec.template.spec.containers[0].envFrom);
      await member.report('Deployment', 'app', HEALTHY);
    }
    await Promise.all([
      ns.m3.gone('Secret', 'late'),
      ns.m3.gone('ConfigMap', 'shared'),
      ns.hub.gone('ResourceBinding', 'late-secret'),
    ]);
    expect(await ns.m2.get('ConfigMap', 'shared')).toBeDefined();
  });

  test('replicas are revised when Divided, overrides overrule them, and status is summed', async () => {
    const ns = await fleet.namespace();
    const [app, whole] = [deployment('app', 6), deployment('whole', 6)];
    await ns.hub.create(overrideFor(app, { m3: replace('/spec/replicas', 9) }), app, whole);
    await ns.hub.create(policyFor(app, weighted({ m1: 3, m2: 2, m3: 1 })), policyFor(whole, on('m1', 'm2')));
    await Promise.all([app, whole].map((each) => ns.binding(each, holds('FullyApplied'))));
    const members = [ns.m1, ns.m2, ns.m3];
    const replicasOf = (name: string) =>
      Promise.all(members.map(async (member) => (await member.get('Deployment', name))?.spec.replicas));
    expect(await replicasOf('app')).toEqual([3, 2, 9]);
    expect(await replicasOf('whole')).toEqual([6, 6, undefined]);

    for (const [index, count] of [3, 2, 9].entries()) {
      expect((await ns.hub.get('Deployment', 'app')).status.observedGeneration).toBeUndefined();
      const counts = Object.fromEntries(Object.keys(HEALTHY).map((name) => [name, count]));
      await members[index]!.report('Deployment', 'app', {
        ...counts,
        conditions: [{ type: 'Available', status: 'True' }],
      });
    }
    await ns.kubectl('wait', '--for=condition=Available', 'deployment/app');
    const { metadata, status } = await ns.hub.get('Deployment', 'app');
    expect(status).toMatchObject({ readyReplicas: 14, observedGeneration: metadata.generation });
    await ns.binding(app, holds('Ready'));
  });

  test("a Job's completions are split by cluster name, and stay unset if they were", async () => {
    const ns = await fleet.namespace();
    const [counted, open] = [
      job('counted', { parallelism: 4, completions: 12, ttlSecondsAfterFinished: 1 }),
      job('open', { parallelism: 4 }),
    ];
    await ns.hub.create(
      counted,
      open,
      ...[counted, open].map((each) => policyFor(each, weighted({ m2: 3, m1: 1 }))),
    );
    const specs = (name: string) =>
      Promise.all([ns.m1, ns.m2].map(async (member) => (await member.until('Job', name)).spec));
    expect(await specs('counted')).toMatchObject([
      { parallelism: 1, completions: 3 },
      { parallelism: 3, completions: 9 },
    ]);
    expect((await specs('counted'))[0].ttlSecondsAfterFinished).toBeUndefined();
    expect((await specs('open')).map(({ completions }) => completions)).toEqual([undefined, undefined]);
    await ns.hub.patch('Job', 'counted', { metadata: { labels: { edited: 'yes' } } });
    await ns.m1.until('Job', 'counted', ({ metadata }) => metadata.labels.edited);
  });

  test("all seven overriders apply, cluster-wide ones first, and the Work records them and its binding's marks", async () => {
    const ns = await fleet.namespace();
    const app = deployment('app', 1, { image: 'docker.example/web:1', command: ['run', '--old'] });
    app.metadata.annotations = { settings: 'level: info\n' };
    const own = overrideFor(app, {
      m1: {
        imageOverrider: [{ component: 'Registry', operator: 'replace', value: 'eu.example' }],
        commandOverrider: [{ containerName: 'main', operator: 'remove', value: ['--old'] }],
        argsOverrider: [{ containerName: 'main', operator: 'add', value: ['$(x) "é"\n'] }],
        labelsOverrider: [{ operator: 'add', value: { by: 'namespaced' } }],
        annotationsOverrider: [{ operator: 'add', value: { note: 'here' } }],
        fieldOverrider: [
          {
            fieldPath: '/metadata/annotations/settings',
            yaml: [{ subPath: '/level', operator: 'replace', value: 'debug' }],
          },
        ],
        plaintext: [{ operator: 'add', path: '/spec/minReadySeconds', value: 7 }],
      },
    });
    const wide = overrideFor(
      app,
      { m1: { labelsOverrider: [{ operator: 'add', value: { by: 'wide', wide: 'yes' } }] } },
      ns.name,
    );
    wide.spec.resourceSelectors = [{ ...selectorOf(app), namespace: ns.name }];
    await ns.hub.create(own, { ...wide, kind: 'ClusterOverridePolicy' });
    await ns.hub.until('ClusterOverridePolicy', ns.name, holds('Ready'));
    await ns.hub.create(app, policyFor(app, on('m1', 'm2')));
    const binding = await ns.binding(app, holds('FullyApplied'));
    const copy = await ns.m1.get('Deployment', 'app');
    expect(copy).toMatchObject({
      metadata: {
        labels: { by: 'namespaced', wide: 'yes' },
        annotations: { note: 'here', settings: 'level: debug\n' },
      },
      spec: {
        minReadySeconds: 7,
        template: {
          spec: { containers: [{ image: 'eu.example/web:1', command: ['run'], args: ['$(x) "é"\n'] }] },
        },
      },
    });

    const [work, plain] = await Promise.all(
      ['m1', 'm2'].map((cluster) => ns.works(cluster).get('Work', ns.workOf(app))),
    );
    const recorded = (key: string) => JSON.parse(work.metadata.annotations[`policy.karmada.io/${key}`]);
    expect(recorded('applied-overrides')).toEqual([
      { policyName: 'app', overriders: own.spec.overrideRules[0].overriders },
    ]);
    expect(recorded('applied-cluster-overrides')).toMatchObject([{ policyName: ns.name }]);
    expect(Object.keys(plain.metadata.annotations).filter((key) => key.includes('overrides'))).toEqual([]);
    const id = 'resourcebinding.karmada.io/permanent-id';
    expect(binding.metadata.labels[id]).toMatch(/^[\da-f-]{36}$/);
    for (const { metadata } of [work, copy])
      expect(metadata).toMatchObject({
        labels: { [id]: binding.metadata.labels[id] },
        annotations: {
          'resourcebinding.karmada.io/namespace': ns.name,
          'resourcebinding.karmada.io/name': 'app-deployment',
        },
      });
    const { generation } = (await ns.hub.get('Deployment', 'app')).metadata;
    expect(copy.metadata.annotations['resourcetemplate.karmada.io/generation']).toBe(String(generation));
  });

  test("the conflict mode is the object's own annotation if that is valid, and else the policy's", async () => {
    const ns = await fleet.namespace();
    const cases = [
      ['plain', undefined, 'Abort', 'abort'],
      ['policy', undefined, 'Overwrite', 'overwrite'],
      ['own', 'overwrite', 'Abort', 'overwrite'],
      ['shy', 'abort', 'Overwrite', 'abort'],
      ['typo', 'Overwrite', 'Abort', 'abort'],
    ] as const;
    await ns.m1.until('Namespace', ns.name);
    for (const [name, annotation, conflictResolution, mode] of cases) {
      const map = configMap(name);
      await ns.m1.create(configMap(name, { key: 'theirs' }));
      await ns.hub.create(
        { ...map, metadata: { name, annotations: { [CONFLICT]: annotation } } },
        policyFor(map, on('m1'), { conflictResolution }),
      );
      const binding = await ns.binding(map, mode === 'abort' ? holds('Stalled', 'Conflict') : holds('Ready'));
      expect((await ns.works('m1').get('Work', ns.workOf(map))).metadata.annotations[CONFLICT]).toBe(mode);
      expect((await ns.m1.get('ConfigMap', name)).data.key).toBe(mode === 'abort' ? 'theirs' : 'value');
      expect(Boolean(conditionOf(binding, 'FieldsIgnored'))).toBe(name === 'typo');
    }
  });

  test.for([
    ['Immediately', '2'],
    ['Graciously', undefined],
  ] as const)(
    'an unhealthy copy fails over with purgeMode %s, and its preserved label is %s',
    async ([purgeMode, label]) => {
      const ns = await fleet.namespace();
      const app = deployment('app');
      const rules = [{ aliasLabelName: 'example.com/collisions', jsonPath: '{.collisionCount}' }];
      const application = {
        decisionConditions: { tolerationSeconds: 0 },
        purgeMode,
        statePreservation: { rules },
      };
      await ns.hub.create(
        app,
        policyFor(app, inOrder('m1', 'm2'), { propagateDeps: true, failover: { application } }),
      );
      expect(clustersOf(await ns.binding(app, holds('EvictionHeld', 'StateNotPreserved')))).toBe('m1');
      await ns.m1.report('Deployment', 'app', { collisionCount: 2 });

      const heir = await ns.m2.until('Deployment', 'app');
      expect(heir.metadata.labels['example.com/collisions']).toBe(label);
      expect(Boolean(await ns.m1.get('Deployment', 'app'))).toBe(purgeMode === 'Graciously');
      expect((await ns.binding(app)).spec.gracefulEvictionTasks).toMatchObject([
        { fromCluster: 'm1', reason: 'ApplicationFailure', clustersBeforeFailover: ['m1'] },
      ]);
      await ns.m2.report('Deployment', 'app', HEALTHY);
      expect((await ns.binding(app, holds('Ready'))).spec.gracefulEvictionTasks).toBeUndefined();
      await ns.m1.gone('Deployment', 'app');
      expect((await ns.m2.get('Deployment', 'app')).metadata.labels['example.com/collisions']).toBe(label);
    },
  );

  test('suspension holds back edits, by cluster or overall, but not deletion; preserved copies stay', async () => {
    const ns = await fleet.namespace();
    const [map, kept] = [configMap('a'), configMap('kept')];
    await ns.hub.create(
      map,
      kept,
      policyFor(map, on('m1', 'm2')),
      policyFor(kept, on('m1'), { preserveResourcesOnDeletion: true }),
    );
    await Promise.all([map, kept].map((each) => ns.binding(each, holds('Ready'))));
    const suspended = (cluster: string, key: string) =>
      ns
        .works(cluster)
        .until(
          'Work',
          ns.workOf(map),
          (work) =>
            work.spec.workload.manifests[0].data.key === key &&
            holds('Dispatching', 'SuspendDispatching')(work),
        );
    const edit = async (suspension: object, cluster: string, from: string, key: string) => {
      await ns.hub.patch('PropagationPolicy', 'a', { spec: { suspension } });
      await suspended(cluster, from);
      await ns.hub.patch('ConfigMap', 'a', { data: { key } });
      await suspended(cluster, key);
    };
    await edit({ dispatchingOnClusters: { clusterNames: ['m2'] } }, 'm2', 'value', 'second');
    await ns.m1.until('ConfigMap', 'a', ({ data }) => data.key === 'second');
    await edit({ dispatchingOnClusters: null, dispatching: true }, 'm1', 'second', 'third');
    expect([
      (await ns.m1.get('ConfigMap', 'a')).data.key,
      (await ns.m2.get('ConfigMap', 'a')).data.key,
    ]).toEqual(['second', 'value']);

    for (const name of ['a', 'kept']) await ns.hub.remove('ConfigMap', name);
    await Promise.all([
      ns.m1.gone('ConfigMap', 'a'),
      ns.m2.gone('ConfigMap', 'a'),
      ns.hub.gone('ResourceBinding', 'kept-configmap'),
    ]);
    const { metadata } = await ns.m1.get('ConfigMap', 'kept');
    expect([metadata.labels, metadata.annotations]).toEqual([undefined, undefined]);
  });

  test("failing targets stop no other and are reported together; no override changes an object's identity", async () => {
    const ns = await fleet.namespace();
    const map = configMap('a');
    const override = overrideFor(map, {
      m1: replace('/data/absent', 'hunter2'),
      m2: replace('/metadata', { name: 'a', namespace: 'kube-system' }),
    });
    await ns.hub.create(override);
    await ns.hub.until('OverridePolicy', 'a', holds('Ready'));
    await ns.hub.create(map, policyFor(map, on('m1', 'm2', 'm3')));
    await ns.m3.until('ConfigMap', 'a');
    const binding = await ns.binding(map, holds('Stalled', 'OverrideFailed'));
    expect(conditionOf(binding, 'FullyApplied').message).toMatch(
      /^m1: .*\/data\/absent does not exist.*\nm2: .*cannot change an object's kind, name or namespace/,
    );
    expect(JSON.stringify(binding.status)).not.toContain('hunter2');
    expect(await ns.works('m2').get('Work', ns.workOf(map))).toBeUndefined();

    await ns.works('m3').patch('Work', ns.workOf(map), {
      metadata: {
        labels: { mine: 'yes' },
        finalizers: ['karmada.io/execution-controller', 'example.com/hold'],
      },
    });
    await ns.hub.remove('OverridePolicy', 'a');
    await ns.hub.patch('ConfigMap', 'a', { data: { key: 'edited' } });
    await Promise.all(
      [ns.m1, ns.m2, ns.m3].map((member) =>
        member.until('ConfigMap', 'a', ({ data }) => data.key === 'edited'),
      ),
    );
    const work = await ns.works('m3').get('Work', ns.workOf(map));
    expect([work.metadata.labels.mine, work.metadata.finalizers.length]).toEqual(['yes', 2]);

    await ns.works('m3').remove('Work', ns.workOf(map));
    await ns.binding(map, holds('Ready', 'RemovingOldCopy'));
    await ns.works('m3').until('Work', ns.workOf(map), ({ metadata }) => metadata.finalizers.length === 1);
    await ns.works('m3').patch('Work', ns.workOf(map), { metadata: { finalizers: null } });
    await ns.binding(map, holds('Ready'));
  });
}
