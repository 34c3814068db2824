import { expect, test } from 'vitest';
import { toJson } from '../../../src/schema/json.ts';
import { conditionOf } from '../../support/conditions.ts';
import { namespaceForTest } from '../../support/operators.ts';
import {
  APP,
  application,
  containerState,
  exited,
  inState,
  report,
  RUNNING,
  sparkCluster,
  statesIn,
} from '../../support/spark.ts';
import { startSparkOperator, namespaceWithOperator, writesOfRestart } from './operator.ts';
import type { ApiServerAccess } from '../../support/shared-api-server.ts';

const COMPANIONS = ['ConfigMap', 'Service', 'NetworkPolicy', 'Ingress'];

export function applications(server: ApiServerAccess) {
  test('goes through the usual states as v1beta1, settles, is released, and expires', async () => {
    const { ns, operator } = await namespaceWithOperator(server);
    const exposed = {
      serviceMetadata: { name: 'ui' },
      serviceSpec: { ports: [{ port: 80, targetPort: 4040 }] },
      ingressMetadata: { name: 'ui' },
      ingressSpec: { ingressClassName: 'public' },
    };
    const restartConfig = { restartPolicy: 'OnFailure', maxRestartAttempts: 9223372036854775807n };
    const manifest = application('pi', {
      driverServiceIngressList: [exposed],
      applicationTolerations: { restartConfig },
    });
    await ns.kubectl(['apply', '-f', '-'], toJson({ ...manifest, apiVersion: 'spark.apache.org/v1beta1' }));
    await report(ns, 'pi-0-driver', RUNNING);
    const running = await ns.reaches('pi', 'RunningHealthy', undefined, APP);
    expect(running.spec.applicationTolerations.restartConfig).toMatchObject(restartConfig);
    expect((await ns.get('Ingress', 'ui')).spec).toMatchObject({
      ingressClassName: 'public',
      rules: [
        { http: { paths: [{ path: '/', backend: { service: { name: 'ui', port: { number: 80 } } } }] } },
      ],
    });
    expect((await ns.get('Service', 'ui')).spec.selector).toMatchObject({
      'spark-app-selector': 'pi-0',
      'spark-role': 'driver',
    });
    expect(await ns.kubectl(['get', 'sparkapp'])).toMatch(/pi +RunningHealthy +True/);
    await operator.stop();
    expect(await writesOfRestart(server, ns, APP)).toEqual([]);

    await startSparkOperator(server, ns);
    await report(ns, 'pi-0-driver', exited(0));
    const { status } = await ns
      .reaches('pi', 'Succeeded', undefined, APP)
      .then(() => inState(ns, 'pi', 'ResourceReleased'));
    expect(statesIn(status).join()).toBe(
      'Submitted,DriverRequested,DriverStarted,DriverReady,RunningHealthy,Succeeded,ResourceReleased',
    );
    for (const kind of ['Pod', ...COMPANIONS]) expect(await ns.list(kind)).toEqual([]);
    await ns.patch(APP, 'pi', { spec: { driverArgs: ['again'] } });
    const edited = await ns.reaches('pi', 'Succeeded', undefined, APP);
    expect([conditionOf(edited, 'EditNotApplied').reason, await ns.list('Pod')]).toEqual(['Finished', []]);
    await ns.patch(APP, 'pi', { spec: { applicationTolerations: { ttlAfterStopMillis: 1500 } } });
    await ns.gone(APP, 'pi');
  });

  test('reports an edit, puts back what is deleted, and applies the edit to the next attempt', async () => {
    const { ns, operator } = await namespaceWithOperator(server);
    const password = 'correct horse battery';
    const sparkConf = { 'spark.app.id': 'fixed', 'spark.db.password': password };
    const restartConfig = { restartPolicy: 'OnFailure', restartBackoffMillis: 0 };
    await ns.create(application('pi', { sparkConf, applicationTolerations: { restartConfig } }));
    await report(ns, 'fixed-driver', RUNNING);
    const first = await ns.reaches('pi', 'RunningHealthy', undefined, APP);

    await ns.patch(APP, 'pi', { spec: { sparkConf: { 'spark.driver.memory': '2Gi' } } });
    expect(statesIn((await ns.reaches('pi', 'InvalidSpec', undefined, APP)).status).at(-1)).toBe(
      'RunningHealthy',
    );
    await ns.patch(APP, 'pi', {
      spec: { sparkConf: { 'spark.driver.memory': '2g' }, configMapSpecs: [{ name: 'new' }] },
    });
    expect(
      conditionOf(await ns.reaches('pi', 'RunningHealthy', undefined, APP), 'EditNotApplied').reason,
    ).toBe('DriverExists');
    await ns.remove('Service', 'fixed-driver-svc');
    await ns.until('Service', 'fixed-driver-svc', Boolean);
    expect(await ns.get('ConfigMap', 'new')).toBeUndefined();

    await report(ns, 'fixed-driver', exited(1, { message: `cannot log in with ${password}` }));
    const second = await ns.until(
      APP,
      'pi',
      ({ status }) => status.driver && status.driver.uid !== first.status.driver.uid,
    );
    expect(conditionOf(second, 'EditNotApplied')).toBeUndefined();
    expect((await ns.get('Pod', 'fixed-driver')).spec.containers[0].resources.limits.memory).toBe('2432Mi');
    expect((await ns.get('ConfigMap', 'fixed-spark-drv-conf-map')).data['spark.properties']).toContain(
      'spark.driver.memory=2g',
    );
    const told = toJson([second.status, await ns.events('pi', 'ScheduledToRestart'), operator.log]);
    expect(told).toContain('cannot log in with ***');
    expect(told).not.toContain(password);
  });

  test('each way of going wrong ends in its state, with the cause', async () => {
    const { ns } = await namespaceWithOperator(server);
    const waiting = { reason: 'ImagePullBackOff', message: 'manifest unknown' };
    const cases = {
      pull: [{ containerStatuses: [containerState({ waiting })] }, 'DriverStartTimedOut', 'manifest unknown'],
      evicted: [
        { phase: 'Failed', reason: 'Evicted', message: 'low on memory' },
        'DriverEvicted',
        'low on memory',
      ],
      silent: [{ phase: 'Failed', reason: 'OutOfcpu', message: 'no room' }, 'Failed', 'OutOfcpu: no room'],
      oom: [exited(137, { reason: 'OOMKilled' }), 'Failed', 'out of memory'],
      lonely: [RUNNING, 'ExecutorsStartTimedOut', 'Too few executors'],
    } as const;
    for (const [name, [status, reason, cause]] of Object.entries(cases)) {
      await ns.create(
        application(name, { applicationTolerations: { instanceConfig: { initExecutors: 1 } } }),
      );
      await report(ns, `${name}-0-driver`, status);
      await ns.reaches(name, [reason, 'ImagePullFailed', 'DriverReady'], undefined, APP);
      const applicationTimeoutConfig = { driverStartTimeoutMillis: 1000, executorStartTimeoutMillis: 1000 };
      await ns.patch(APP, name, { spec: { applicationTolerations: { applicationTimeoutConfig } } });
      const ended = await inState(ns, name, 'ResourceReleased');
      expect(conditionOf(ended, 'Stalled')).toMatchObject({
        reason,
        message: expect.stringContaining(cause),
      });
    }
  });

  test('a refused driver is a scheduling failure with its own limit, and a typo or a taken name uses up no attempt', async () => {
    const { ns } = await namespaceWithOperator(server);
    const restartConfig = {
      restartPolicy: 'OnInfrastructureFailure',
      maxRestartOnSchedulingFailure: 1,
      restartBackoffMillisForSchedulingFailure: 0,
    };
    const driverSpec = { podTemplateSpec: { spec: { priorityClassName: 'absent' } } };
    await ns.create(application('refused', { driverSpec, applicationTolerations: { restartConfig } }));
    const refused = await inState(ns, 'refused', 'ResourceReleased');
    expect(refused.status.currentAttemptSummary.attemptInfo).toMatchObject({
      id: 1,
      schedulingFailureRestartCounter: 1,
    });
    expect(conditionOf(refused, 'Stalled')).toMatchObject({
      reason: 'SchedulingFailure',
      message: expect.stringContaining('PriorityClass'),
    });
    for (const kind of COMPANIONS) expect(await ns.list(kind)).toEqual([]);

    const typo = { podTemplateSpec: { spec: { initContainers: [{ name: 'a', imag: 'b' }] } } };
    await ns.create(application('typo', { executorSpec: typo }));
    expect(conditionOf(await ns.reaches('typo', 'InvalidSpec', undefined, APP), 'Stalled').message).toContain(
      'did you mean image?',
    );

    await ns.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'theirs' }, data: { a: 'b' } });
    await ns.create(application('held', { suspend: true, configMapSpecs: [{ name: 'theirs' }] }));
    await ns.reaches('held', 'Suspended', undefined, APP);
    await ns.patch(APP, 'held', { spec: { suspend: false } });
    await ns.reaches('held', 'NameTaken', undefined, APP);
    expect(await ns.list('Pod')).toEqual([]);
    await ns.remove('ConfigMap', 'theirs');
    expect((await inState(ns, 'held', 'DriverRequested')).status.driver.podName).toBe('held-0-driver');
  });

  test("what was deleted while no operator ran is not held by the Apache operator's finalizer", async () => {
    const ns = await namespaceForTest(server);
    const manifests = [application('old'), sparkCluster('old')];
    for (const manifest of manifests) {
      manifest.metadata.finalizers = [`${manifest.kind.toLowerCase()}s.spark.apache.org/finalizer`];
      await ns.create(manifest);
      await ns.remove(manifest.kind, 'old');
    }
    const { proxy } = await startSparkOperator(server, ns);
    for (const { kind } of manifests) await ns.gone(kind, 'old', 30_000);
    expect(proxy.requests.filter(({ method }) => method === 'POST')).toEqual([]);
  });

  test("follows the Apache operator's running driver, and drops its finalizer", async () => {
    const ns = await namespaceForTest(server);
    const manifest = application('old');
    manifest.metadata.finalizers = ['sparkapplications.spark.apache.org/finalizer'];
    const { apiVersion, kind, metadata } = await ns.create(manifest);
    const currentState = {
      currentStateSummary: 'RunningHealthy',
      lastTransitionTime: '2026-01-01T00:00:00.123456789Z',
    };
    await ns.patch(
      APP,
      'old',
      { status: { currentState, stateTransitionHistory: { 4: currentState } } },
      'status',
    );
    const pod = await ns.create({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: {
        name: 'old-0-driver',
        labels: { 'spark.operator/spark-app-name': 'old', 'spark-role': 'driver' },
        ownerReferences: [{ apiVersion, kind, name: 'old', uid: metadata.uid }],
      },
      spec: { containers: [{ name: 'spark-kubernetes-driver', image: 'spark' }] },
    });
    await report(ns, 'old-0-driver', RUNNING);
    await startSparkOperator(server, ns, undefined, ['--adopt', 'all']);
    const adopted = await ns.reaches('old', 'RunningHealthy', undefined, APP);
    expect([adopted.status.driver.uid, adopted.metadata.finalizers]).toEqual([pod.metadata.uid, undefined]);
    await report(ns, 'old-0-driver', exited(0));
    expect(Object.keys((await inState(ns, 'old', 'ResourceReleased')).status.stateTransitionHistory)).toEqual(
      ['4', '5', '6'],
    );
  });
}
