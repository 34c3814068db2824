import { expect, test } from 'vitest';
import type { ProxiedRequest } from '../../../sandbox/fault-proxy.ts';
import { waitFor } from '../../../sandbox/wait.ts';
import { conditionOf } from '../../support/conditions.ts';
import type { Namespace } from '../../support/namespace.ts';
import { isWrite, namespaceForTest } from '../../support/operators.ts';
import { APP, application, exited, inState, report, RUNNING, statesIn } from '../../support/spark.ts';
import { startSparkOperator, namespaceWithOperator } from './operator.ts';
import type { ApiServerAccess } from '../../support/shared-api-server.ts';

const patchesPod = ({ method, path }: ProxiedRequest) => method === 'PATCH' && path.includes('/pods/');
const createsPod = ({ method, path }: ProxiedRequest) => method === 'POST' && path.includes('/pods?');

export function crashes(server: ApiServerAccess) {
  /** Runs an operator until it has created a driver, and kills it before it hears so. */
  async function crashOnCreating(ns: Namespace) {
    const operator = await startSparkOperator(server, ns, (request) =>
      createsPod(request) ? { type: 'before-reply', run: () => operator.stop('SIGKILL') } : undefined,
    );
    await operator.exited;
    return ns.get('Pod', 'pi-0-driver');
  }

  test('a driver that was created but not recorded is adopted, and its missing children are supplied', async () => {
    const ns = await namespaceForTest(server);
    await ns.create(application('pi'));
    const pod = await crashOnCreating(ns);
    expect([pod.spec.schedulingGates.length, (await ns.get(APP, 'pi')).status.driver]).toEqual([
      1,
      undefined,
    ]);
    await ns.remove('Service', 'pi-0-driver-svc');
    await ns.remove('ConfigMap', 'pi-0-spark-drv-conf-map');

    const { proxy } = await startSparkOperator(server, ns);
    await report(ns, 'pi-0-driver', RUNNING);
    expect((await inState(ns, 'pi', 'RunningHealthy')).status.driver.uid).toBe(pod.metadata.uid);
    expect([(await ns.list('Service')).length, (await ns.list('ConfigMap')).length]).toEqual([1, 1]);
    expect(proxy.requests.filter(createsPod)).toEqual([]);
  });

  test('an unrecorded driver has not run, so an edit replaces it', async () => {
    const ns = await namespaceForTest(server);
    await ns.create(application('pi'));
    await crashOnCreating(ns);
    await ns.patch(APP, 'pi', { spec: { driverArgs: ['7'] } });
    await startSparkOperator(server, ns);
    const pod = await ns.until('Pod', 'pi-0-driver', ({ spec }) => !spec.schedulingGates);
    expect(pod.spec.containers[0].args.at(-1)).toBe('7');
  });

  test('a driver that ran and was deleted while the operator was away is not started again', async () => {
    const { ns, operator } = await namespaceWithOperator(server);
    await ns.create(application('pi'));
    await ns.until('Pod', 'pi-0-driver', ({ spec }) => !spec.schedulingGates);
    await operator.stop('SIGKILL');
    await ns.remove('Pod', 'pi-0-driver');
    const { proxy } = await startSparkOperator(server, ns);
    await inState(ns, 'pi', 'ResourceReleased');
    await ns.reaches('pi', 'Failed', undefined, APP);
    expect(proxy.requests.filter(createsPod)).toEqual([]);
  });

  test('with the answer to every other write lost, each attempt has one driver', async () => {
    const ns = await namespaceForTest(server);
    let writes = 0;
    const { proxy } = await startSparkOperator(server, ns, (request) =>
      isWrite(request) && !request.path.includes('/events') && writes++ % 2 === 0
        ? { type: 'lose-reply' }
        : undefined,
    );
    const restartConfig = { restartPolicy: 'Always', maxRestartAttempts: 2, restartBackoffMillis: 0 };
    await ns.create(application('pi', { applicationTolerations: { restartConfig } }));
    for (const attempt of [0, 1, 2]) await report(ns, `pi-${attempt}-driver`, exited(attempt % 2));
    await inState(ns, 'pi', 'ResourceReleased');
    expect(proxy.requests.filter((request) => createsPod(request) && request.status !== 409)).toHaveLength(3);
  });

  test('a driver whose gate cannot be lifted times out, with the cause', async () => {
    const ns = await namespaceForTest(server);
    const body = JSON.stringify({ kind: 'Status', code: 403, message: 'a webhook says no' });
    await startSparkOperator(server, ns, (request) =>
      patchesPod(request) ? { type: 'answer', code: 403, body } : undefined,
    );
    const applicationTolerations = {
      resourceRetainPolicy: 'OnFailure',
      applicationTimeoutConfig: { driverStartTimeoutMillis: 2000 },
    };
    await ns.create(application('pi', { applicationTolerations }));
    const ended = await inState(ns, 'pi', 'TerminatedWithoutReleaseResources', 30_000);
    expect(conditionOf(ended, 'Stalled')).toMatchObject({
      reason: 'DriverStartTimedOut',
      message: expect.stringMatching(/gate could not be lifted.*a webhook says no/),
    });
  });

  test.each(['lose-reply', 'answer'] as const)(
    'a late lift that meets the fault %s still gives the driver its time',
    async (type) => {
      const ns = await namespaceForTest(server);
      await ns.create(application('pi'));
      const { uid } = (await crashOnCreating(ns)).metadata;
      const currentState = {
        currentStateSummary: 'DriverRequested',
        lastTransitionTime: '2020-01-01T00:00:00Z',
      };
      await ns.patch(
        APP,
        'pi',
        { status: { currentState, driver: { podName: 'pi-0-driver', uid } } },
        'status',
      );
      let tries = 0;
      await startSparkOperator(server, ns, (request) =>
        patchesPod(request) && tries++ === 0 ? { type, code: 503 } : undefined,
      );
      const { status } = await ns.until(
        APP,
        'pi',
        (found) => found.status.currentState.lastTransitionTime !== currentState.lastTransitionTime,
      );
      expect(status.currentState.currentStateSummary).toBe('DriverRequested');
    },
  );

  test('a driver that finished unseen, behind a stalled watch, does not time out and run again', async () => {
    const { ns, operator } = await namespaceWithOperator(server);
    const restartConfig = { restartPolicy: 'OnFailure', restartBackoffMillis: 0 };
    await ns.create(application('pi', { applicationTolerations: { restartConfig } }));
    await ns.until('Pod', 'pi-0-driver', ({ spec }) => !spec.schedulingGates);
    operator.proxy.watches.hold('/pods');
    await report(ns, 'pi-0-driver', exited(0));
    const applicationTimeoutConfig = { driverStartTimeoutMillis: 1 };
    await ns.patch(APP, 'pi', { spec: { applicationTolerations: { applicationTimeoutConfig } } });
    const ended = await ns.reaches('pi', ['Succeeded', 'DriverStartTimedOut'], undefined, APP);
    expect(statesIn(ended.status)).toContain('Succeeded');
  });

  test("a hub's copy that finished unseen, behind a stalled watch, says so before it goes", async () => {
    const { ns, operator } = await namespaceWithOperator(server);
    await ns.create({
      ...application('pi'),
      metadata: { name: 'pi', labels: { 'karmada.io/managed': 'true' } },
    });
    await report(ns, 'pi-0-driver', RUNNING);
    await inState(ns, 'pi', 'RunningHealthy');
    const release = operator.proxy.watches.hold('/pods');
    await report(ns, 'pi-0-driver', exited(0));
    await ns.remove(APP, 'pi');
    await ns.gone('Pod', 'pi-0-driver');
    expect(statesIn((await ns.get(APP, 'pi')).status)).toContain('Succeeded');
    release();
    await ns.gone(APP, 'pi');
  });

  test("the next attempt waits for the last one's executors, though nothing collects them", async () => {
    const { ns } = await namespaceWithOperator(server);
    const restartConfig = { restartPolicy: 'OnFailure', restartBackoffMillis: 0 };
    await ns.create(application('pi', { applicationTolerations: { restartConfig } }));
    await report(ns, 'pi-0-driver', RUNNING);
    const { labels } = (await ns.get('Pod', 'pi-0-driver')).metadata;
    await ns.create({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'fixed-exec-1', labels: { ...labels, 'spark-role': 'executor' } },
      spec: { nodeName: 'cut-off', containers: [{ name: 'executor', image: 'spark' }] },
    });
    await report(ns, 'pi-0-driver', exited(1));
    await ns.until('Pod', 'fixed-exec-1', ({ metadata }) => metadata.deletionTimestamp);
    await ns.reaches('pi', 'Clearing', undefined, APP);
    expect(await ns.get('Pod', 'pi-1-driver')).toBeUndefined();

    const applicationTimeoutConfig = { forceTerminationGracePeriodMillis: 1000 };
    await ns.patch(APP, 'pi', { spec: { applicationTolerations: { applicationTimeoutConfig } } });
    await ns.until('Pod', 'pi-1-driver', Boolean);
    expect(await ns.get('Pod', 'fixed-exec-1')).toBeUndefined();
  });

  test("the next attempt, and the deletion of a hub's copy, wait until the driver has gone", async () => {
    const { ns } = await namespaceWithOperator(server);
    const restartConfig = { restartPolicy: 'OnFailure', restartBackoffMillis: 0 };
    const driverSpec = { podTemplateSpec: { metadata: { finalizers: ['example.com/slow'] } } };
    const manifest = application('pi', { driverSpec, applicationTolerations: { restartConfig } });
    await ns.create({ ...manifest, metadata: { name: 'pi', labels: { 'karmada.io/managed': 'true' } } });
    await report(ns, 'pi-0-driver', exited(1));
    await waitFor('the companions to go', async () => !(await ns.get('NetworkPolicy', 'pi-0-policy')));
    expect([
      (await inState(ns, 'pi', 'Failed')).status.driver.podName,
      (await ns.list('Pod')).length,
    ]).toEqual(['pi-0-driver', 1]);
    await ns.patch('Pod', 'pi-0-driver', { metadata: { finalizers: null } });

    await report(ns, 'pi-1-driver', RUNNING);
    await ns.remove(APP, 'pi');
    await ns.reaches('pi', 'Deleting', undefined, APP);
    await ns.patch('Pod', 'pi-1-driver', { metadata: { finalizers: null } });
    await ns.gone(APP, 'pi');
  });
}
