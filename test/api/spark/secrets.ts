import { expect, test } from 'vitest';
import { toApplicationModel } from '../../../src/apis/apache-spark/application/to-model.ts';
import { toClusterModel } from '../../../src/apis/apache-spark/cluster/to-model.ts';
import { renderConfigMap, renderStatefulSet } from '../../../src/engines/spark/cluster/render.ts';
import { renderPlaintextDriver } from '../../../src/engines/spark/driver/render.ts';
import { asChildOf } from '../../../src/runtime/children/ownership.ts';
import { conditionOf } from '../../support/conditions.ts';
import type { Namespace } from '../../support/namespace.ts';
import { namespaceForTest } from '../../support/operators.ts';
import {
  APP,
  application,
  CLUSTER,
  exited,
  fromVault,
  inState,
  merged,
  report,
  RUNNING,
  sparkCluster,
  textIn,
  vault,
  visibleIn,
  workers,
} from '../../support/spark.ts';
import { startSparkOperator, writesOfRestart } from './operator.ts';
import type { ApiServerAccess } from '../../support/shared-api-server.ts';

const KEY = 'spark.hadoop.fs.s3a.secret.key';
const inline = (value: string) => ({ sparkConf: { [KEY]: value } });
const taken = fromVault({ 'spark.my.login': 'login' });
const restarting = {
  applicationTolerations: { restartConfig: { restartPolicy: 'OnFailure', restartBackoffMillis: 0 } },
};
const withPassword = (value: string) => ({
  spec: { containers: [{ name: 'worker', env: [{ name: 'DB_PASSWORD', value }] }] },
});
const POLL = ['--poll-seconds', '1'];

/** What release 0.1.0 made of the specs below. */
const FORMER_DIGESTS = { driver: 'c251b4bca6bb43bf', set: '4457733d5a219988' };

const fileOf = async (ns: Namespace, name: string) =>
  textIn(await ns.get('Secret', name), 'spark.properties');
const templatesIn = async (ns: Namespace) => (await ns.list('StatefulSet')).map(({ spec }) => spec.template);
const warningOf = (object: any) => conditionOf(object, 'SpecWarnings')?.message;

async function editCluster(ns: Namespace, spec: object) {
  await ns.patch(CLUSTER, 'c', { spec });
  return ns.reaches('c', 'WaitingForPods', undefined, CLUSTER);
}

export function secrets(server: ApiServerAccess) {
  test("an application waits for its Secret, and no value shows outside the attempt's own", async () => {
    const ns = await namespaceForTest(server);
    const operator = await startSparkOperator(server, ns, undefined, POLL);
    await ns.create(application('pi', { ...inline('CANARY-1'), ...taken, ...restarting }));
    const waiting = await ns.reaches('pi', 'SecretUnusable', undefined, APP);
    expect(conditionOf(waiting, 'Stalled').message).toMatch(/sparkConfFrom\[0\].*no Secret vault/);
    await ns.create(vault({ other: 'x' }));
    await ns.until(APP, 'pi', (found) => conditionOf(found, 'Ready').message.includes('has no key login'));
    await ns.patch('Secret', 'vault', { stringData: { login: 'CANARY-2\r\n' } });
    await report(ns, 'pi-0-driver', RUNNING);
    await inState(ns, 'pi', 'RunningHealthy');
    expect(await fileOf(ns, 'pi-0-spark-drv-secret')).toMatch(/CANARY-1[^]*CANARY-2$/m);

    const { data, metadata } = await ns.get('Secret', 'pi-0-spark-drv-secret');
    await ns.remove('Secret', metadata.name);
    const again = await ns.until('Secret', metadata.name, (found) => found.metadata.uid !== metadata.uid);
    expect(again.data).toEqual(data);
    await ns.patch(APP, 'pi', { spec: inline('CANARY-3') });
    await ns.until(APP, 'pi', (found) => conditionOf(found, 'EditNotApplied'));

    await ns.patch('Secret', 'vault', { stringData: { login: 'CANARY-4' } });
    await report(ns, 'pi-0-driver', exited(1, { message: 'cannot log in with CANARY-2' }));
    await report(ns, 'pi-1-driver', RUNNING);
    await inState(ns, 'pi', 'RunningHealthy');
    expect(await fileOf(ns, 'pi-1-spark-drv-secret')).toMatch(/CANARY-3[^]*CANARY-4/);
    expect(await ns.get('Secret', metadata.name)).toBeUndefined();
    const visible = (await visibleIn(ns)) + JSON.stringify(operator.log);
    expect(visible).toContain('cannot log in with ***');
    expect(visible).not.toContain('CANARY');
    await operator.stop();
    expect(await writesOfRestart(server, ns, APP)).toEqual([]);
  });

  test("a cluster restarts for an edit of a secret, but not for a lost Secret or a change to the user's", async () => {
    const ns = await namespaceForTest(server);
    const operator = await startSparkOperator(server, ns, undefined, POLL);
    await ns.create(sparkCluster('c', { ...inline('CANARY-1'), ...taken }));
    await ns.reaches('c', 'SecretUnusable', undefined, CLUSTER);
    expect(await templatesIn(ns)).toEqual([]);
    await ns.create(vault({ login: 'CANARY-2' }));
    await ns.reaches('c', 'WaitingForPods', undefined, CLUSTER);
    const first = await templatesIn(ns);
    await editCluster(ns, inline('CANARY-3'));
    const second = await templatesIn(ns);
    expect([second[0], second[1]]).toEqual(first.map((template) => expect.not.objectContaining(template)));

    await ns.remove('Secret', 'c-cluster-properties');
    await ns.patch('Secret', 'vault', { stringData: { login: 'CANARY-4' } });
    await ns.until('Secret', 'c-cluster-properties', (found) =>
      /CANARY-3[^]*CANARY-4/.test(textIn(found, 'spark.properties')),
    );
    await editCluster(ns, workers(2));
    expect(await templatesIn(ns)).toEqual(second);
    expect(await visibleIn(ns)).not.toContain('CANARY');
    await operator.stop();
    expect(await writesOfRestart(server, ns, CLUSTER)).toEqual([]);

    await startSparkOperator(server, ns);
    await editCluster(ns, { sparkConf: null, sparkConfFrom: null });
    await editCluster(ns, workers(1));
    await ns.gone('Secret', 'c-cluster-properties');
    expect(JSON.stringify(await templatesIn(ns))).not.toContain('secret');
  });

  test("an earlier release's driver runs on, with a warning, and the next attempt has a Secret", async () => {
    const ns = await namespaceForTest(server);
    const role = { podTemplateSpec: withPassword('CANARY-2') };
    const templates = { driverSpec: role, executorSpec: role };
    const app = await ns.create(application('pi', { ...inline('CANARY-1'), ...templates, ...restarting }));
    const { pod, driverResources } = renderPlaintextDriver(toApplicationModel(app), 0);
    for (const each of driverResources) await ns.create(asChildOf(app, each));
    const annotations = { 'spillway.dev/spec': FORMER_DIGESTS.driver };
    const former = merged(pod, { metadata: { annotations }, spec: { schedulingGates: null } });
    await ns.create(asChildOf(app, former));
    await report(ns, 'pi-0-driver', RUNNING);

    await startSparkOperator(server, ns);
    const running = await inState(ns, 'pi', 'RunningHealthy');
    expect(warningOf(running)).toMatch(
      `ConfigMap pi-0-spark-drv-conf-map was made before such values were kept in Secrets, and still shows ${KEY}`,
    );
    for (const holder of ['Pod pi-0-driver', 'ConfigMap pi-0-driver-podspec-conf-map'])
      expect(warningOf(running)).toMatch(new RegExp(`${holder} was made [^;]* shows DB_PASSWORD`));
    expect([conditionOf(running, 'EditNotApplied'), await ns.list('Secret')]).toEqual([undefined, []]);

    await report(ns, 'pi-0-driver', exited(1));
    await report(ns, 'pi-1-driver', RUNNING);
    expect(warningOf(await inState(ns, 'pi', 'RunningHealthy'))).toBeUndefined();
    expect(await visibleIn(ns)).not.toContain('CANARY');
  });

  test("an earlier release's cluster runs on, with a warning, until an edit has moved its pods", async () => {
    const ns = await namespaceForTest(server);
    const cluster = await ns.create(sparkCluster('c', inline('CANARY-1')));
    const sets = (['master', 'worker'] as const).map((role) =>
      renderStatefulSet(toClusterModel(cluster), role),
    );
    expect(sets[0]!.metadata.annotations).toEqual({ 'spillway.dev/spec': FORMER_DIGESTS.set });
    for (const each of [renderConfigMap(toClusterModel(cluster), { withSecrets: true }), ...sets])
      await ns.create(asChildOf(cluster, each));
    const { metadata, spec } = sets[0]!.spec.template!;
    await ns.create({ apiVersion: 'v1', kind: 'Pod', metadata: { ...metadata, name: 'c-master-0' }, spec });
    const [before, { data }] = [await templatesIn(ns), await ns.get('ConfigMap', 'c-cluster-properties')];

    await startSparkOperator(server, ns, undefined, POLL);
    expect(warningOf(await ns.reaches('c', 'WaitingForPods', undefined, CLUSTER))).toMatch(KEY);
    expect(await templatesIn(ns)).toEqual(before);

    await editCluster(ns, inline('CANARY-2'));
    expect(warningOf(await editCluster(ns, workers(2)))).toMatch(KEY);
    expect(await templatesIn(ns)).not.toEqual(before);
    expect((await ns.get('ConfigMap', 'c-cluster-properties')).data).toEqual(data);
    await ns.remove('Pod', 'c-master-0');
    await ns.until(CLUSTER, 'c', (found) => !warningOf(found));
    expect(await visibleIn(ns)).not.toContain('CANARY');
  });
}
