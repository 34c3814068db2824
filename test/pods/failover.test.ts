// A job outlives its cluster, under a hub with two real members. test/e2e/failover.test.ts has the other ways to lose one.
import { describe, expect, test } from 'vitest';
import { conditionOf } from '../support/conditions.ts';
import { failOverToWest, placeCounter, useFleetTestbed } from '../support/failover.ts';

// It takes two clusters, and a link that can be cut.
describe.skipIf(process.env.SPILLWAY_KUBECONFIG)('a job whose member is cut off', () => {
  const testbed = useFleetTestbed();

  test('stops itself there, and goes on in the other member with no output lost or doubled', async () => {
    const counter = await placeCounter(testbed);
    expect(conditionOf(counter.first, 'FailoverReady').status).toBe('True');
    await counter.expectExactlyOnce();
    await failOverToWest(counter);
    await counter.hub.events('counter', 'FailoverCompleted');
  });
});
