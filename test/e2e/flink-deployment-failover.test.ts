// A FlinkDeployment as most people write it, on a hub and two real members.
import { expect, test } from 'vitest';
import { conditionOf } from '../support/conditions.ts';
import { APACHE_ACCOUNT, counterDeployment } from '../support/counter-deployment.ts';
import { jobOf } from '../support/counter.ts';
import { failOverToWest, placeCounter, useFleetTestbed } from '../support/failover.ts';

const KIND = 'FlinkDeployment';

const testbed = useFleetTestbed(undefined, 'apache-flink');

test('a native job with high availability fails over once its policy asks for that, and moves back', async () => {
  let failover: object | undefined;
  const counter = await placeCounter(
    testbed,
    (spec, items) => {
      items[0] = counterDeployment(spec, { isHighlyAvailable: true, upgradeMode: 'last-state' });
      const policy = items[3];
      ({ failover } = policy.spec);
      delete policy.spec.failover;
      policy.spec.resourceSelectors = [{ apiVersion: items[0].apiVersion, kind: KIND }];
      const resourceSelectors = APACHE_ACCOUNT.map(({ apiVersion, kind, metadata }) => ({
        apiVersion,
        kind,
        ...metadata,
      }));
      const placement = { clusterAffinity: { clusterNames: ['east', 'west'] } };
      items.push(...APACHE_ACCOUNT, {
        ...policy,
        metadata: { name: 'account' },
        spec: { resourceSelectors, placement },
      });
    },
    KIND,
  );
  const haData = () => counter.east.list('ConfigMap', 'configmap-type=high-availability');
  await counter.expectExactlyOnce();
  expect.soft(await haData()).not.toEqual([]);

  await counter.hub.patch('PropagationPolicy', 'counter', { spec: { failover } });
  const fenced = await counter.expectRunningIn(
    'east',
    (found) => conditionOf(found, 'FailoverReady')?.status === 'True',
  );
  expect.soft(conditionOf(fenced, 'FailoverReady').message).toContain("sets aside Flink's high availability");
  expect.soft(fenced.spec).toEqual(counter.first.spec);
  expect.soft(await haData()).toEqual([]);
  expect.soft(await counter.east.get('Pod', 'counter-taskmanager-1-1')).toBeDefined();

  const [jobManager] = await counter.east.list('Pod', 'component=jobmanager');
  console.log(JSON.stringify(await failOverToWest(counter, jobManager.metadata.name)));
  await counter.reconnect('east');

  await counter.cli('move', 'flinkdeployment/counter', '--to', 'east');
  const moved = await counter.expectRunningIn('east');
  console.log(JSON.stringify(moved.status.move));
  expect.soft(moved.status.move).toMatchObject({ type: 'Planned', epoch: 3 });
  expect.soft(jobOf(moved).fromSavepoint).toMatch(/runs\/000002-.*\/chk-\d+$/);
  expect.soft(moved.status.jobStatus.state).toBe('RUNNING');
  await counter.west.gone(KIND, 'counter');
});
