import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { createServer } from 'node:tls';
import { expect, onTestFinished, test, vi } from 'vitest';
import { authority } from '../../../../test/support/kafka-authorities.ts';
import { kafkaCluster } from '../../../../test/support/kafka-manifests.ts';
import { modelOf, observedNode, ONE_BY_ONE } from '../../../../test/support/kafka-planning.ts';
import { nodeIdOf } from '../../../apis/koperator/cluster/naming.ts';
import { secretData } from '../../../kube/objects.ts';
import { readinessOf } from '../cluster/readiness.ts';
import { planRoll } from '../cluster/roll.ts';
import { ANNOTATIONS } from '../model/names.ts';
import { issue } from '../pki/certificates.ts';
import { DAY_MS, type KeyPair } from '../pki/pem.ts';
import { BrokerConnections } from './connections.ts';

const good = await authority('good', { days: [-1, 30] });
const expired = await authority('expired', { days: [-9, -1] });

/** Returns a call to a broker that does no more than shake hands. */
async function brokerOf(ca: KeyPair, days: number, trusted = ca) {
  const pair = await issue(ca, { subject: { CN: 'broker' }, lifetimeMs: days * DAY_MS, hosts: ['broker'] });
  const server = createServer(pair, (socket) => socket.on('error', () => undefined).resume());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const data = secretData({ 'tls.crt': pair.cert, 'tls.key': pair.key, 'ca.crt': trusted.cert });
  const connections = new BrokerConnections({ get: async () => ({ data }) } as any, true, nodeIdOf);
  const endpoint = { port: (server.address() as AddressInfo).port, serverName: 'broker', tlsSecret: 'tls' };
  const pod: any = {
    metadata: { labels: { brokerId: '0' }, annotations: { [ANNOTATIONS.admin]: JSON.stringify(endpoint) } },
    status: { ...observedNode(0).pod!.status, podIP: '127.0.0.1' },
  };
  connections.usePods([pod]);
  onTestFinished(() => {
    connections.usePods([]);
    server.close();
  });
  return () => connections.toAny(async (connection) => connection);
}

function messageOfRoll(adminError: string) {
  const nodes = [observedNode(0), observedNode(1)];
  const roll = planRoll(ONE_BY_ONE, nodes, undefined, 0);
  return readinessOf(modelOf(kafkaCluster()).cluster, { nodes, adminError, roll } as any).message;
}

test.each([
  ['its certificate has expired', good, -0.001, good],
  ['its CA has expired', expired, 1, expired],
  ['its expired CA has been replaced', expired, 1, good],
])('a broker is refused when %s, and the roll names the way out', async (_, ca, days, trusted) => {
  const call = await brokerOf(ca, days, trusted);
  const adminError = await call().then(
    () => 'connected',
    ({ message }) => message,
  );
  expect(messageOfRoll(adminError)).toContain('spillway.dev/force-restart=true');
});

test('a roll that waits for another reason suggests no force', () => {
  expect(messageOfRoll('broker 0: Secret n/my-certificate does not exist')).not.toContain('force');
});

test.each([
  ['certificate', 10, 11],
  ['CA', 90, 31],
])("a connection is not used beyond the life of the broker's %s", async (_, days, later) => {
  const call = await brokerOf(good, days);
  const first = await call();
  expect((await call()) === first).toBe(true);
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + later * DAY_MS);
  onTestFinished(() => clock.mockRestore());
  expect((await call()) === first).toBe(false);
});
