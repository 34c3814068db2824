// What a hub shows of Apache's kinds, and what it does with snapshots. The members run the operator, and no pods.
import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { startOperator } from '../../sandbox/operator.ts';
import { healthKeyOf, runAsArgo } from '../support/argo-cd.ts';
import { openPage, startDashboard, useBrowser } from '../support/browser.ts';
import { conditionOf } from '../support/conditions.ts';
import { on, ONE_CLUSTER, policyFor, selectorOf } from '../support/fleet-manifests.ts';
import { holds, useFleet } from '../support/fleet.ts';
import { flinkDeployment } from '../support/flink-deployment.ts';
import { flinkStateSnapshot } from '../support/flink-state-snapshot.ts';
import { report } from '../support/status-command.ts';

const [KIND, SNAPSHOT] = ['FlinkDeployment', 'FlinkStateSnapshot'];
const APIS = ['--apis', 'apache-flink'];
const CHECKS = parse(readFileSync('argo-cd/argocd-cm-apache-flink.yaml', 'utf8')).data;

const fleet = useFleet(APIS);
useBrowser();

const healthOf = async (object: any) => (await runAsArgo(CHECKS[healthKeyOf(object)], object)).status;

test("a hub shows its member's status, and places a snapshot beside its job once", async () => {
  const ns = await fleet.namespace();
  for (const { kubeconfig } of [fleet.members.m1, fleet.members.m2]) {
    const operator = startOperator(kubeconfig, {
      flags: ['--engines', 'flink', '--http-port', '0', ...APIS],
    });
    onTestFinished(() => operator.stop().then(() => undefined));
  }
  const job = flinkDeployment('orders', { flinkConfiguration: { 's3.secret-key': 'hunter2-hunter2' } });
  await ns.hub.create(job, policyFor(job, { ...on('m2'), spreadConstraints: ONE_CLUSTER }));
  const template = await ns.hub.until(KIND, 'orders', ({ status }) => status?.lifecycleState === 'DEPLOYED');
  const { jobStatus, reconciliationStatus } = (await ns.m2.get(KIND, 'orders')).status;
  expect(template.status).toMatchObject({
    jobManagerDeploymentStatus: 'DEPLOYING',
    jobStatus,
    reconciliationStatus,
  });
  expect(conditionOf(template, 'Running').status).toBe('False');
  expect(await healthOf(template)).toBe('Progressing');
  expect(JSON.stringify([template.status, await ns.binding(job)])).not.toContain('hunter2');

  const recorded = flinkStateSnapshot('recorded', 'orders', {
    savepoint: { alreadyExists: true, path: 's3://state/a' },
  });
  const early = flinkStateSnapshot('early', 'orders', { checkpoint: {} });
  const resourceSelectors = [recorded, early].map(selectorOf);
  await ns.hub.create(
    recorded,
    early,
    policyFor(recorded, { ...on('m1', 'm2'), spreadConstraints: ONE_CLUSTER }, { resourceSelectors }),
  );
  const completed = await ns.hub.until(SNAPSHOT, 'recorded', holds('Ready', 'SnapshotCompleted'));
  const abandoned = await ns.hub.until(SNAPSHOT, 'early', holds('Stalled', 'SnapshotAbandoned'));
  expect([await healthOf(completed), await healthOf(abandoned)]).toEqual(['Healthy', 'Degraded']);
  expect((await ns.m2.get(SNAPSHOT, 'recorded')).spec.savepoint.disposeOnDelete).toBe(false);
  expect(conditionOf(await ns.binding(recorded), 'FieldsIgnored').message).toContain('disposeOnDelete');

  const { kubeconfig } = fleet.hub;
  const listed = async (...args: string[]) =>
    (await report(kubeconfig, '-n', ns.name, ...args)).workloads.map(({ name }: any) => name);
  expect([await listed(), await listed('flinksnp')]).toEqual([
    ['orders', 'early'],
    ['early', 'recorded'],
  ]);
  const { url } = await startDashboard(kubeconfig);
  const { shows } = await openPage(`${url}#/flinkdeployment.flink.apache.org/${ns.name}/orders`);
  await shows('SnapshotAbandoned');
  await shows('Launched revision 1');

  // A move would wait for a pod that checks the destination.
  await ns.hub.remove(KIND, 'orders');
  await ns.m2.gone(KIND, 'orders');
  await ns.hub.gone(KIND, 'orders');
  await ns.hub.patch('PropagationPolicy', 'orders', { spec: { placement: on('m1') } });
  await ns.hub.create(job);
  await ns.m1.until(KIND, 'orders', ({ status }) => status?.jobStatus);
  await fleet.idle();
  expect(await ns.m1.list(SNAPSHOT)).toEqual([]);
  expect((await ns.hub.get(SNAPSHOT, 'recorded')).status).toMatchObject({
    state: 'COMPLETED',
    path: 's3://state/a',
  });
  await ns.hub.remove(SNAPSHOT, 'recorded');
  await ns.m2.gone(SNAPSHOT, 'recorded');
});
