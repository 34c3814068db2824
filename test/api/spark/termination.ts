// With no kubelet to confirm a deletion, a pod that is bound to a node is as one on a node that is cut off.
import { expect, test } from 'vitest';
import { conditionOf } from '../../support/conditions.ts';
import type { Namespace } from '../../support/namespace.ts';
import { APP, application, inState, merged, report, RUNNING } from '../../support/spark.ts';
import { namespaceWithOperator } from './operator.ts';
import type { ApiServerAccess } from '../../support/shared-api-server.ts';

const driverSpec = { podTemplateSpec: { spec: { nodeName: 'cut-off', terminationGracePeriodSeconds: 0 } } };
const EVICTED = {
  conditions: [{ type: 'DisruptionTarget', status: 'True', reason: 'DeletionByTaintManager' }],
};

async function run(ns: Namespace, manifest: any) {
  await ns.create(manifest);
  await report(ns, `${manifest.metadata.name}-0-driver`, RUNNING);
  await inState(ns, manifest.metadata.name, 'RunningHealthy');
}

export function termination(server: ApiServerAccess) {
  test('neither a restart nor a new application of the name starts beside a driver that may still run', async () => {
    const { ns } = await namespaceWithOperator(server);
    const restartConfig = { restartPolicy: 'OnFailure', restartBackoffMillis: 0 };
    const limited = (forceTerminationGracePeriodMillis: number) => ({
      applicationTolerations: {
        restartConfig,
        applicationTimeoutConfig: { forceTerminationGracePeriodMillis },
      },
    });
    await run(ns, application('evicted', { driverSpec, ...limited(300_000) }));
    await report(ns, 'evicted-0-driver', EVICTED);
    await ns.remove('Pod', 'evicted-0-driver');
    await run(ns, application('again', { driverSpec }));
    const { uid } = (await ns.get('Pod', 'again-0-driver')).metadata;
    await ns.remove(APP, 'again');
    await ns.create(application('again'));

    for (const name of ['evicted', 'again']) {
      const stuck = await ns.reaches(name, 'StuckTerminating', undefined, APP);
      expect(conditionOf(stuck, 'Ready').message).toMatch(
        new RegExp(`${name}-0-driver.*node cut-off.*--force`),
      );
      await ns.events(name, 'StuckTerminating');
    }
    expect(await ns.list('Pod')).toMatchObject([
      { metadata: { uid } },
      { metadata: { name: 'evicted-0-driver' } },
    ]);

    await ns.kubectl(['delete', 'pod', 'again-0-driver', '--force']);
    await inState(ns, 'again', 'DriverRequested');
    await ns.patch(APP, 'evicted', { spec: limited(0) });
    await ns.until('Pod', 'evicted-1-driver', Boolean);
    expect(await ns.get('Pod', 'evicted-0-driver')).toBeUndefined();
  });

  test("a hub's copy goes only once its executors have", async () => {
    const { ns } = await namespaceWithOperator(server);
    await run(ns, merged(application('pi'), { metadata: { labels: { 'karmada.io/managed': 'true' } } }));
    const { labels } = (await ns.get('Pod', 'pi-0-driver')).metadata;
    await ns.create({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'pi-exec-1', labels: { ...labels, 'spark-role': 'executor' } },
      spec: { nodeName: 'cut-off', containers: [{ name: 'executor', image: 'spark' }] },
    });
    await ns.remove(APP, 'pi');
    await ns.until(APP, 'pi', (found) => conditionOf(found, 'Ready').message.includes('executors'));
    await ns.remove('Pod', 'pi-exec-1', 0);
    await ns.gone(APP, 'pi');
  });
}
