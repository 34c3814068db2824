import { expect, test } from 'vitest';
import { brokers, kafkaCluster, listeners, NODE_PORT } from '../../../../test/support/kafka-manifests.ts';
import { modelOf } from '../../../../test/support/kafka-planning.ts';
import type { Service } from '../../../kube/objects.ts';
import { resolveAddresses } from '../render/addresses.ts';
import { renderServices } from '../render/services.ts';
import { groupChildren } from './children.ts';
import { ensurePrerequisites } from './prerequisites.ts';
import { StepRunner } from './step-runner.ts';

const BALANCED = { ...NODE_PORT, accessMethod: 'LoadBalancer', externalStartingPort: 19090 };

test('under a shared host name, a broker keeps its port until it has gone', async () => {
  const spec = listeners({ ...BALANCED, hostnameOverride: 'kafka.example' });
  const before = modelOf(kafkaCluster({ ...spec, brokers: brokers(0, 1, 2, 3) }));
  const services = renderServices(before.cluster, before.nodes);
  const { cluster, nodes } = modelOf(kafkaCluster(spec));
  const context: any = {
    children: { of: () => [], perform: async () => {} },
    cluster,
    identity: {},
    desiredNodes: nodes,
  };
  context.steps = new StepRunner(cluster.owner, context);
  const portsWith = async (...ids: number[]) => {
    const revisions = new Map(ids.map((id): [number, any] => [id, {}]));
    const { shared } = await ensurePrerequisites(
      context,
      { ...groupChildren(cluster, []), services, revisions },
      new Map(),
    );
    const bootstrap = shared.find(({ metadata }) => metadata.name === 'kafka-outside-bootstrap') as Service;
    return bootstrap.spec.ports?.map(({ port, targetPort }) => `${port}:${targetPort}`);
  };
  expect(await portsWith(0, 1, 2, 3)).toContain('19093:b3-9094');
  expect(await portsWith(0, 1, 2)).toEqual(['29092:9094', '19090:b0-9094', '19091:b1-9094', '19092:b2-9094']);
});

test.each([
  ['ssl', ['kafka-0-outside'], false],
  ['ssl', ['kafka-0-outside', 'kafka-outside-bootstrap'], true],
  ['plaintext', ['kafka-0-outside'], true],
])('a broker with a %s listener and addresses for %j may start: %s', (type, assigned, mayStart) => {
  const { cluster, nodes } = modelOf(kafkaCluster(listeners({ ...BALANCED, type })));
  const service: any = { status: { loadBalancer: { ingress: [{ ip: '192.0.2.7' }] } } };
  const find = (name: string) => (assigned.includes(name) ? service : undefined);
  expect(resolveAddresses(cluster, nodes[0]!, find) !== undefined).toBe(mayStart);
});
