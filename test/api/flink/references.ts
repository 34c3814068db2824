// What an upgrade's pods refer to is looked up before anything is replaced.
import { expect, test } from 'vitest';
import { findAccess } from '../../../src/kube/access.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { SECRETS } from '../../../src/kube/resources.ts';
import { conditionOf } from '../../support/conditions.ts';
import { catchUp, created, ns, writesTo } from '../../support/operator-per-test.ts';

const object = (kind: string, name: string, rest: object = {}) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name },
  ...rest,
});

export function references() {
  test('an upgrade names all that is missing, waits without writing, and then goes on with no pod', async () => {
    const { status } = await created('wc', { job: { mode: 'Application' } });
    const stableRevision = status.revision.currentRevision;
    await ns.patch('FlinkCluster', 'wc', { status: { revision: { stableRevision } } }, 'status');
    const spec = {
      envVars: [{ name: 'TOKEN', valueFrom: { secretKeyRef: { name: 'login', key: 'token' } } }],
      hadoopConfig: { configMapName: 'hadoop' },
      taskManager: { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] },
    };
    await ns.patch('FlinkCluster', 'wc', { spec: { ...spec, serviceAccountName: 'flink' } });
    const { message } = conditionOf(await ns.reaches('wc', 'ReferenceMissing'), 'Stalled');
    for (const words of [
      'spec.serviceAccountName: ServiceAccount flink does not exist',
      'spec.envVars[0]: Secret login does not exist',
      'spec.hadoopConfig.configMapName: ConfigMap hadoop does not exist',
      'spec.taskManager.volumes[0]: PersistentVolumeClaim data does not exist',
    ])
      expect(message).toContain(words);

    await catchUp();
    const writes = writesTo('/wc/status').length;
    await ns.kubectl(['annotate', 'flinkcluster/wc', 'example.com/touched=yes']);
    await catchUp();
    expect(writesTo('/wc/status')).toHaveLength(writes);

    const claim = {
      accessModes: ['ReadWriteOnce'],
      storageClassName: 'zonal',
      resources: { requests: { storage: '1Gi' } },
    };
    await ns.create(object('PersistentVolumeClaim', 'data', { spec: claim }));
    await ns.create(object('Secret', 'login', { stringData: { token: 'canary' } }));
    await ns.create(object('ConfigMap', 'hadoop'));
    await ns.patch('FlinkCluster', 'wc', { spec: { serviceAccountName: null } });
    await ns.until('FlinkCluster', 'wc', (found) => found.status.revision.currentRevision.endsWith('-2'));
    expect(writesTo('wc-preflight')).toEqual([]);
  });

  test("a Secret's metadata comes without its values", async () => {
    await ns.create(object('Secret', 'login', { stringData: { token: 'canary' } }));
    const client = new KubeClient(await findAccess(ns.kubeconfig, undefined), { timeoutMs: 30_000 });
    const found = await client.get(SECRETS, { namespace: ns.name, name: 'login' }, { isMetadata: true });
    await client.close();
    expect(Object.keys(found ?? {}).sort()).toEqual(['apiVersion', 'kind', 'metadata']);
  });
}
