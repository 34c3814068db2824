// The CRD is the cluster's, not ours: it may be missing, or another operator's that checked less.
import { beforeEach, expect, test } from 'vitest';
import { kubectl } from '../../sandbox/kubectl.ts';
import { installCrds } from '../../sandbox/operator.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { flinkClusterDefinition } from '../../src/apis/flinkoperator/definition.ts';
import { toCrd } from '../../src/schema/crd.ts';
import { useApiServer } from '../support/api-server.ts';
import { flinkCluster } from '../support/manifests.ts';
import { createSettled, namespaceForTest, operatorForTest, settled } from '../support/operators.ts';

const ANYTHING = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } as const;
const server = useApiServer('none');
beforeEach(async () => {
  await kubectl(server.kubeconfig, ['delete', 'crd', '--all']);
});

async function installCrdWith(spec: object, status: object) {
  const crd = toCrd({
    ...flinkClusterDefinition,
    scale: undefined,
    schema: { type: 'object', properties: { spec, status } },
  });
  await kubectl(server.kubeconfig, ['apply', '-f', '-'], { input: JSON.stringify(crd) });
  await waitFor('the CRD to be served', () => kubectl(server.kubeconfig, ['get', 'flinkclusters']));
}

test('with no CRD the operator says how to install it, and starts work once it is there', async () => {
  const ns = await namespaceForTest(server);
  const { logged, readiness } = await operatorForTest(server, ['--http-port', '0']);
  await logged({ resource: 'flinkclusters', error: /spillway install-crds/ });
  expect(await readiness(503)).toContain('spillway install-crds');

  await installCrds(server.kubeconfig);
  await createSettled(ns, 'late');
  await readiness(200);
});

test('a CRD that drops our status fields is reported, with the remedy', async () => {
  await installCrdWith(ANYTHING, { type: 'object', properties: { state: { type: 'string' } } });
  const ns = await namespaceForTest(server);
  const { logged } = await operatorForTest(server, ['--namespaces', ns.name]);
  await ns.create(flinkCluster('a'));
  await logged({ name: 'a', error: /CRD drops status fields; run "spillway install-crds/ });
});

test('objects of any shape end neither the process nor the work on sound ones', async () => {
  await installCrdWith(ANYTHING, ANYTHING);
  const ns = await namespaceForTest(server);
  const specs = {
    'no-spec': undefined,
    'no-image': {},
    'number-property': flinkCluster('', { flinkProperties: { 's3.secret-key': 123456 } }).spec,
    'text-for-list': flinkCluster('', { envVars: 'A=1' }).spec,
  };
  for (const [name, spec] of Object.entries(specs)) await ns.create({ ...flinkCluster(name), spec });
  await ns.create(flinkCluster('odd-status'));
  await ns.patch('FlinkCluster', 'odd-status', { status: { conditions: [null] } }, 'status');
  await ns.create(flinkCluster('sound'));

  const operator = await operatorForTest(server, [
    '--namespaces',
    ns.name,
    '--concurrency',
    '1',
    '--http-port',
    '0',
  ]);
  await operator.logged({ name: 'sound' });
  await settled(ns, 'sound');
  for (const name of Object.keys(specs)) {
    const { status } = await ns.until('FlinkCluster', name, (found) => found.status);
    expect(status.conditions, name).toContainEqual(
      expect.objectContaining({ type: 'Ready', status: 'False' }),
    );
  }
  expect((await operator.get('/metrics')).code).toBe(200);
  expect(await operator.stop()).toBe(0);
});
