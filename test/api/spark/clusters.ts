import { expect, test } from 'vitest';
import { toClusterModel } from '../../../src/apis/apache-spark/cluster/to-model.ts';
import { renderCluster } from '../../../src/engines/spark/cluster/render.ts';
import { namespaceForTest } from '../../support/operators.ts';
import { CLUSTER, merged, sparkCluster, workers } from '../../support/spark.ts';
import { startSparkOperator, namespaceWithOperator, writesOfRestart } from './operator.ts';
import type { ApiServerAccess } from '../../support/shared-api-server.ts';

const imageOf = ({ spec }: any) => spec.template.spec.containers[0].image;
const withTemplate = (spec: object) => ({ workerSpec: { statefulSetSpec: { template: { spec } } } });

export function clusters(server: ApiServerAccess) {
  test("scales without a restart, keeps an autoscaler's choice through an edit, and repairs drift", async () => {
    const { ns, operator } = await namespaceWithOperator(server);
    const edit = (spec: object, reason = 'WaitingForPods') =>
      ns.patch(CLUSTER, 'c', { spec }).then(() => ns.reaches('c', reason, undefined, CLUSTER));
    await ns.create(sparkCluster('c'));
    await ns.reaches('c', 'WaitingForPods', undefined, CLUSTER);
    const first = await ns.get('StatefulSet', 'c-worker');
    await edit(workers(2, 1, 5));
    expect((await ns.get('HorizontalPodAutoscaler', 'c-worker-hpa')).spec).toMatchObject({
      minReplicas: 1,
      maxReplicas: 5,
    });
    expect((await ns.get('StatefulSet', 'c-worker')).spec).toEqual(first.spec);

    const target = { type: 'Utilization', averageUtilization: 60 };
    const metrics = [{ type: 'Resource', resource: { name: 'cpu', target } }];
    await edit({ workerSpec: { horizontalPodAutoscalerSpec: { metrics } } });
    expect((await ns.get('HorizontalPodAutoscaler', 'c-worker-hpa')).spec.behavior).toBeUndefined();

    await ns.patch('StatefulSet', 'c-worker', { spec: { replicas: 4 } });
    await ns.until(CLUSTER, 'c', ({ status }) => status.workers.wanted === 4);
    await edit({ sparkConf: { 'spark.kubernetes.container.image': 'mine:{{SPARK_VERSION}}' } });
    const rolled = await ns.get('StatefulSet', 'c-worker');
    expect([imageOf(rolled), rolled.spec.replicas, rolled.metadata.uid]).toEqual([
      'mine:4.1.2',
      4,
      first.metadata.uid,
    ]);
    expect((await ns.get('ConfigMap', 'c-cluster-properties')).data['spark.properties']).toContain(
      'mine:4.1.2',
    );

    await ns.kubectl(['set', 'image', 'statefulset/c-master', 'master=other']);
    await ns.until('StatefulSet', 'c-master', (set) => imageOf(set) === 'mine:4.1.2');
    await edit(workers(0));
    expect([await ns.list('HorizontalPodAutoscaler'), await ns.list('PodDisruptionBudget')]).toEqual([
      [],
      [],
    ]);
    expect((await ns.get('StatefulSet', 'c-worker')).spec.replicas).toBe(0);
    await operator.stop();
    expect(await writesOfRestart(server, ns, CLUSTER)).toEqual([]);
  });

  test('replaces what cannot be edited, but only with something that the API server takes', async () => {
    const { ns } = await namespaceWithOperator(server);
    await ns.create(sparkCluster('c'));
    await ns.reaches('c', 'WaitingForPods', undefined, CLUSTER);
    const { uid } = (await ns.get('StatefulSet', 'c-worker')).metadata;
    const broken = merged(withTemplate({ restartPolicy: 'Never' }), {
      workerSpec: { statefulSetSpec: { podManagementPolicy: 'OrderedReady' } },
    });
    await ns.patch(CLUSTER, 'c', { spec: broken });
    await ns.reaches('c', 'ChildRejected', undefined, CLUSTER);
    expect((await ns.get('StatefulSet', 'c-worker')).metadata.uid).toBe(uid);
    await ns.patch(CLUSTER, 'c', {
      spec: { ...withTemplate({ restartPolicy: null }), masterSpec: { serviceSpec: { type: 'NodePort' } } },
    });
    await ns.until('StatefulSet', 'c-worker', ({ spec }) => spec.podManagementPolicy === 'OrderedReady');
    await ns.until('Service', 'c-master-svc', ({ spec }) => spec.type === 'NodePort');
  });

  test("adopts the Apache operator's children, whose pods stay as they are until an edit", async () => {
    const ns = await namespaceForTest(server);
    const cluster = await ns.create(sparkCluster('c'));
    const { apiVersion, kind, metadata } = cluster;
    await ns.patch(
      CLUSTER,
      'c',
      { status: { currentState: { currentStateSummary: 'RunningHealthy' } } },
      'status',
    );
    const theirs = {
      selector: { matchLabels: { 'spark.operator/spark-cluster-name': null } },
      template: { spec: { volumes: null, containers: [{ name: 'spark', image: 'theirs' }] } },
    };
    for (const child of renderCluster(toClusterModel(cluster)).filter((each) => each.kind !== 'ConfigMap')) {
      const ownerReferences = [{ apiVersion, kind, name: 'c', uid: metadata.uid }];
      await ns.create(
        merged(child, {
          metadata: { ownerReferences, annotations: null },
          spec: child.kind === 'StatefulSet' ? theirs : {},
        }),
      );
    }
    const before = await ns.get('StatefulSet', 'c-worker');
    const operator = await startSparkOperator(server, ns, undefined, ['--adopt', 'all']);
    await ns.reaches('c', 'WaitingForPods', undefined, CLUSTER);
    expect((await ns.get('StatefulSet', 'c-worker')).spec).toEqual(before.spec);
    await operator.stop();
    expect(await writesOfRestart(server, ns, CLUSTER)).toEqual([]);

    await startSparkOperator(server, ns);
    await ns.patch(CLUSTER, 'c', { spec: { sparkConf: { 'spark.ui.reverseProxy': 'true' } } });
    const after = await ns.until('StatefulSet', 'c-worker', (set) => imageOf(set) === 'apache/spark:4.1.2');
    expect(after.spec.selector.matchLabels['spark.operator/spark-cluster-name']).toBe('c');
  });
}
