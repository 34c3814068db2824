import { expect, test } from 'vitest';
import { merged, sparkCluster } from '../../../../test/support/spark.ts';
import { toClusterModel } from '../../../apis/apache-spark/cluster/to-model.ts';
import { kindAndName } from '../../../runtime/children/ownership.ts';
import { planCluster } from './plan.ts';

const CLAIM = {
  metadata: { name: 'work', labels: { a: 'b' } },
  spec: { storageClassName: 'fast', resources: { requests: { storage: '1024Mi' } } },
};
/** What the API server adds and respells. */
const STORED = {
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  spec: { volumeMode: 'Filesystem', resources: { requests: { storage: '1Gi' } } },
  status: { phase: 'Pending' },
};

function clusterWith(claim: object, template?: object) {
  const statefulSetSpec = { volumeClaimTemplates: [claim], template };
  return toClusterModel(
    merged(sparkCluster('c', { workerSpec: { statefulSetSpec } }), { metadata: { uid: 'c' } }),
  );
}

test.each([
  ['loses its storage class', { spec: { storageClassName: null } }, 'delete'],
  ['loses a label', { metadata: { labels: null } }, 'delete'],
  ['stays as it is', {}, 'apply'],
])('with a new pod template, and a claim template that %s', (_, edit, type) => {
  const children = planCluster(clusterWith(CLAIM), []).actions.map(({ wanted }: any) =>
    kindAndName(wanted) === 'StatefulSet c-worker'
      ? merged(wanted, { spec: { volumeClaimTemplates: [merged(CLAIM, STORED)] } })
      : wanted,
  );
  const edited = clusterWith(merged(CLAIM, edit), { metadata: { labels: { tier: 'new' } } });
  expect(planCluster(edited, children).actions).toMatchObject([
    { type, live: { metadata: { name: 'c-worker' } } },
  ]);
});

const configured = (value: string) =>
  toClusterModel(merged(sparkCluster('c', { sparkConf: { 'spark.x': value } }), { metadata: { uid: 'c' } }));
const made = (cluster: any) => planCluster(cluster, []).actions.map(({ wanted }: any) => wanted);
const stepsOf = (cluster: any, children: any[]) =>
  planCluster(cluster, children).actions.map(
    (action: any) => `${action.type} ${kindAndName(action.wanted ?? action.live)}`,
  );
const ROLL = ['apply StatefulSet c-master', 'apply StatefulSet c-worker'];

test('an edit of sparkConf changes the file in place, and then rolls the pods', () => {
  const children = made(configured('1'));
  expect(children.filter(({ immutable }) => immutable)).toEqual([]);
  expect(stepsOf(configured('2'), children)).toEqual(['apply ConfigMap c-cluster-properties', ...ROLL]);
  expect(planCluster(configured('2'), children).dryRunObjects).toHaveLength(2);
});
