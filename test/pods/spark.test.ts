import { expect, test } from 'vitest';
import { ns, useSparkTestbed } from '../support/spark-testbed.ts';
import { APP, example, inState, QUICK, statesIn } from '../support/spark.ts';

const testbed = useSparkTestbed();

test('a JVM application runs once, on an executor, though the operator is killed after each write', async () => {
  const applicationTolerations = { instanceConfig: { initExecutors: 1 } };
  const kills = await testbed.crashingAtEachWrite(async () => {
    await ns.create(example('pi', 'pi', { sparkConf: QUICK, applicationTolerations }));
    await ns.until(
      APP,
      'pi',
      ({ status }) => status?.stateTransitionHistory && statesIn(status).includes('DriverReady'),
      120_000,
    );
  });
  expect(kills).toBeGreaterThanOrEqual(7);
  await inState(ns, 'pi', 'TerminatedWithoutReleaseResources', 180_000);
  const { status } = await ns.reaches('pi', 'Succeeded', 180_000, APP);
  expect(statesIn(status)).toEqual([
    'Submitted',
    'DriverRequested',
    'DriverStarted',
    'DriverReady',
    'RunningHealthy',
    'Succeeded',
    'TerminatedWithoutReleaseResources',
  ]);
  expect(await ns.kubectl(['logs', 'pi-0-driver'])).toContain('Pi is roughly 3.14159');
  expect(await ns.list('Pod', 'spark-role=driver')).toMatchObject([{ metadata: { uid: status.driver.uid } }]);
  expect(await ns.list('Pod', 'spark-role=executor')).toMatchObject([
    { spec: { enableServiceLinks: false } },
  ]);

  await ns.patch(APP, 'pi', { spec: { applicationTolerations: { ttlAfterStopMillis: 0 } } });
  await ns.gone(APP, 'pi');
  expect([...(await ns.list('Service')), ...(await ns.list('Pod', 'spark-role=driver'))]).toEqual([]);
});
