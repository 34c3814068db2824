// The StateProtected condition, from the operator to `status`, the dashboard and a hub's template.
import { expect, onTestFinished, test } from 'vitest';
import { openPage, startDashboard } from '../../support/browser.ts';
import { conditionOf } from '../../support/conditions.ts';
import { flinkApplication, on, policyFor } from '../../support/fleet-manifests.ts';
import { allowHub } from '../../support/fleet.ts';
import { flinkCluster } from '../../support/manifests.ts';
import { openNamespace } from '../../support/namespace.ts';
import { isWrite, namespaceForTest, operatorForTest } from '../../support/operators.ts';
import { flinkJob } from '../../support/session-job.ts';
import { report, status } from '../../support/status-command.ts';
import { createWithStatus, type Testbed } from './testbed.ts';

const protectionOf = (resource: any) => conditionOf(resource, 'StateProtected');

export function protection(testbed: Testbed) {
  test('every job says what its state survives, in its first status, in status and in the dashboard', async () => {
    const ns = await namespaceForTest(testbed.east);
    const { proxy } = await operatorForTest(testbed.east, ['--namespaces', ns.name]);
    const newcomer = flinkCluster('newcomer', {
      job: { jarFile: './examples/streaming/TopSpeedWindowing.jar' },
    });
    const guest = flinkJob('guest', {
      flinkCluster: 'session',
      jarRef: 'registry.example.com/job:1',
      suspend: true,
    });
    await createWithStatus(ns, newcomer, flinkApplication('orders'), flinkCluster('session'), guest);
    const [bare, orders, session] = await Promise.all(
      ['newcomer', 'orders', 'session'].map((name) => ns.reaches(name, 'WaitingForPods')),
    );
    expect(protectionOf(bare)).toMatchObject({ status: 'False', reason: 'Unprotected' });
    expect(protectionOf(orders)).toMatchObject({ status: 'True', reason: 'Protected' });
    expect(protectionOf(session)).toBeUndefined();
    expect(protectionOf(await ns.reaches('guest', 'JobSuspended', undefined, 'FlinkJob')).message).toContain(
      'To do: In spec.flinkProperties of FlinkCluster session, set execution.checkpointing.interval',
    );
    // Every write carries the condition as it ends up, so none was made for its sake.
    const written = proxy.requests.filter((each) => isWrite(each) && each.path.includes('/orders/status'));
    expect(new Set(written.map(({ body }) => protectionOf(JSON.parse(body!))?.message))).toEqual(
      new Set([protectionOf(orders).message]),
    );

    const { stdout } = await status(ns.kubeconfig, '-n', ns.name);
    expect(stdout).toMatch(/^flinkcluster\/newcomer .* state unprotected$/m);
    expect(stdout).toMatch(
      /newcomer: its state would not survive a crash\n.*\n +To do: +In spec.flinkProperties, set/,
    );
    expect((await status(ns.kubeconfig, '-n', ns.name, 'fc/orders')).stdout).toMatch(
      /What its state survives\n +Upgrade: +Yes\. .*\n +Crash: +Yes\. .*\n +Lost cluster: +Yes\. /,
    );
    const [shown] = (await report(ns.kubeconfig, '-n', ns.name, 'fc/orders')).workloads;
    expect(shown.protection).toMatchObject({ reason: 'Protected', crash: { answer: 'yes' } });
    expect(shown.notes).toBeUndefined();

    const { row, section, picture } = await openPage(
      (await startDashboard(ns.kubeconfig, '-n', ns.name)).url,
    );
    await row('newcomer').click();
    await section('What its state survives').getByText('No. A savepoint has nowhere lasting to go').waitFor();
    await section('What its state survives').getByText('set execution.checkpointing.interval').waitFor();
    await picture('protection');
  });

  test('it tells of the launch that runs, and of an operator with no guard', async () => {
    const ns = await namespaceForTest(testbed.east);
    const unguarded = await operatorForTest(testbed.east, ['--namespaces', ns.name, '--guard-image', 'none']);
    await ns.create(flinkApplication('orders'));
    expect(protectionOf(await ns.reaches('orders', 'WaitingForPods'))).toMatchObject({
      reason: 'PartlyProtected',
      message: expect.stringMatching(
        /Crash: partly\. With no guard[^]*To do: Run the operator with a --guard-image/,
      ),
    });
    await unguarded.stop();

    await operatorForTest(testbed.east, ['--namespaces', ns.name]);
    const isPromised = (found: any) => protectionOf(found).message.includes('at its next launch');
    expect(protectionOf(await ns.until('FlinkCluster', 'orders', isPromised)).reason).toBe('PartlyProtected');

    // A release from before leases stored the same, less this field.
    await ns.create(flinkApplication('older'));
    await ns.reaches('older', 'WaitingForPods');
    await ns.patch(
      'FlinkCluster',
      'older',
      { status: { components: { job: { guard: { leaseSeconds: null } } } } },
      'status',
    );
    await ns.patch('FlinkCluster', 'older', { spec: { taskManager: { replicas: 1 } } });
    expect(protectionOf(await ns.until('FlinkCluster', 'older', isPromised)).message).toContain(
      'is not fenced',
    );
    await ns.patch('FlinkCluster', 'older', { spec: { job: { restart: { id: '1', from: 'Latest' } } } });
    await ns.until('FlinkCluster', 'older', (found) => protectionOf(found).status === 'True');
  });

  test("a hub's template has it too, as its policy makes it", async () => {
    testbed.link.set('up');
    const hub = await namespaceForTest(testbed.hub);
    const east = await openNamespace(testbed.east.kubeconfig, hub.name);
    onTestFinished(() => east.close());
    await allowHub(testbed.hub.kubeconfig, testbed.east.kubeconfig, hub.name);
    await operatorForTest(testbed.east, ['--namespaces', hub.name]);
    const template = flinkApplication('orders');
    await createWithStatus(hub, template, policyFor(template, on('east')));
    expect(protectionOf(await hub.until('FlinkCluster', 'orders', protectionOf))).toMatchObject({
      reason: 'PartlyProtected',
      message: expect.stringMatching(
        /Lost cluster: partly\. .*\nTo do: For failover: add failover.cluster to the policy.$/,
      ),
    });

    await hub.patch('PropagationPolicy', 'orders', { spec: { failover: { cluster: {} } } });
    const covered = await hub.until(
      'FlinkCluster',
      'orders',
      (found) => protectionOf(found)?.status === 'True',
    );
    expect(protectionOf(covered).message).toContain(
      'Lost cluster: yes. The hub starts the job in another member',
    );
    expect(conditionOf(covered, 'FailoverReady').status).toBe('True');
  });
}
