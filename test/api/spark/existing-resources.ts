import { expect, test } from 'vitest';
import { conditionOf } from '../../support/conditions.ts';
import { APP, application, exited, inState, report, RUNNING } from '../../support/spark.ts';
import { startSparkOperator, namespaceWithOperator, writesOfRestart } from './operator.ts';
import type { ApiServerAccess } from '../../support/shared-api-server.ts';

const CLAIM = 'PersistentVolumeClaim';

function volume(name: string, claimName: string) {
  const prefix = `spark.kubernetes.driver.volumes.persistentVolumeClaim.${name}`;
  return {
    [`${prefix}.mount.path`]: `/${name}`,
    [`${prefix}.options.claimName`]: claimName,
    [`${prefix}.options.storageClass`]: 'fast',
    [`${prefix}.options.sizeLimit`]: '1Gi',
  };
}

const withScript = (name: string, script: string) =>
  application(name, { configMapSpecs: [{ name: 'job', data: { 'main.py': script } }] });

export function existingResources(server: ApiServerAccess) {
  test('a named claim is used as it is, or made, and only one on demand goes with the attempt', async () => {
    const { ns } = await namespaceWithOperator(server);
    const spec = { accessModes: ['ReadWriteMany'], resources: { requests: { storage: '5Gi' } } };
    const mine = await ns.create({ apiVersion: 'v1', kind: CLAIM, metadata: { name: 'mine' }, spec });
    const sparkConf = { ...volume('a', 'mine'), ...volume('b', 'fresh'), ...volume('c', 'OnDemand') };
    await ns.create(application('pi', { sparkConf }));
    await ns.until(CLAIM, 'pi-0-driver-pvc-2', ({ metadata }) => metadata.ownerReferences, 30_000);
    await report(ns, 'pi-0-driver', exited(0));
    await inState(ns, 'pi', 'ResourceReleased');

    const kept = (await ns.list(CLAIM)).filter(({ metadata }) => !metadata.deletionTimestamp);
    expect(kept.map(({ metadata }) => [metadata.name, metadata.ownerReferences])).toEqual([
      ['fresh', undefined],
      ['mine', undefined],
    ]);
    expect(kept[0].metadata.labels).not.toHaveProperty('spark-app-selector');
    expect(kept[1].metadata.resourceVersion).toBe(mine.metadata.resourceVersion);
  });

  test('a named claim that is being deleted holds the attempt back, and does not use it up', async () => {
    const { ns } = await namespaceWithOperator(server);
    const spec = { accessModes: ['ReadWriteMany'], resources: { requests: { storage: '5Gi' } } };
    const metadata = { name: 'mine', finalizers: ['example.com/slow'] };
    await ns.create({ apiVersion: 'v1', kind: CLAIM, metadata, spec });
    await ns.remove(CLAIM, 'mine');
    await ns.create(application('pi', { sparkConf: volume('a', 'mine') }));
    await ns.reaches('pi', 'Clearing', 30_000, APP);
    await ns.patch(CLAIM, 'mine', { metadata: { finalizers: null } });
    expect((await inState(ns, 'pi', 'DriverRequested')).status.driver.podName).toBe('pi-0-driver');
  });

  test('applications share a ConfigMap with the same data, which passes on when its owner ends', async () => {
    const { ns, operator } = await namespaceWithOperator(server);
    for (const name of ['first', 'second']) {
      await ns.create(withScript(name, 'same'));
      await report(ns, `${name}-0-driver`, RUNNING);
      await ns.reaches(name, 'RunningHealthy', undefined, APP);
    }
    await operator.stop();
    expect(await writesOfRestart(server, ns, APP)).toEqual([]);

    await startSparkOperator(server, ns);
    await ns.create(withScript('third', 'different'));
    expect(conditionOf(await ns.reaches('third', 'NameTaken', undefined, APP), 'Stalled').message).toMatch(
      /ConfigMap job exists with other data, for SparkApplication first; rename it in spec.configMapSpecs/,
    );
    await ns.remove(APP, 'third');
    await report(ns, 'first-0-driver', exited(0));
    await ns.until('ConfigMap', 'job', ({ metadata }) => metadata.ownerReferences[0].name === 'second');
  });
}
