import { expect, test } from 'vitest';
import { kafkaCluster } from '../../../../test/support/kafka-manifests.ts';
import { kafkaMetadata, modelOf, observedNode } from '../../../../test/support/kafka-planning.ts';
import { removeNodes } from './apply.ts';
import { groupChildren } from './children.ts';
import { planScaling } from './scaling.ts';
import { StepRunner } from './step-runner.ts';

test('a broker that could not be unregistered stays draining, and the plan stays as it was', async () => {
  const { cluster } = modelOf(kafkaCluster());
  const nodes = [observedNode(0), observedNode(3, { desired: undefined, state: { phase: 'draining' } })];
  const plan = planScaling(nodes, kafkaMetadata([]), cluster.fields.nodes);
  const planned = structuredClone(plan);
  const context: any = { cluster, yieldWorker: (work: unknown) => work };
  context.steps = new StepRunner(cluster.owner, context);
  const phaseAfter = async (unregister: () => Promise<void>) => {
    const observation: any = { children: groupChildren(cluster, []), nodes, admin: { unregister } };
    return (await removeNodes(context, observation, plan)).get(3);
  };
  expect(await phaseAfter(() => Promise.reject(new Error('no controller')))).toBe('draining');
  expect(plan).toEqual(planned);
  expect(await phaseAfter(() => Promise.resolve())).toBe('unregistered');
});
