import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { startApiServer } from '../../sandbox/api-server.ts';
import { formatVerdict } from '../../sandbox/counter/checker.ts';
import { settledVerdict } from '../../sandbox/counter/output.ts';
import { kubectl } from '../../sandbox/kubectl.ts';
import { installCrds, startOperator } from '../../sandbox/operator.ts';
import { counterArgs } from '../support/counter.ts';
import { secret } from '../support/fleet-manifests.ts';
import { spillway } from '../support/fleet.ts';
import { openNamespace } from '../support/namespace.ts';
import { useTestbed } from '../support/testbed.ts';

const east = useTestbed(['flink:1.20.0']);

test('a FlinkCluster applied on the hub runs on one member, with its overrides and its Secret, and is Ready on the hub', async () => {
  const [hub, west] = await Promise.all([startApiServer(), startApiServer()]);
  for (const server of [hub, west]) onTestFinished(() => server.stop());
  await Promise.all([installCrds(hub.kubeconfig, 'hub'), installCrds(west.kubeconfig)]);
  const operator = startOperator(hub.kubeconfig, { flags: ['--role', 'hub'] });
  onTestFinished(async () => {
    await operator.stop();
  });
  for (const [name, { kubeconfig }] of Object.entries({ east, west }))
    await spillway('join', name, '--kubeconfig', hub.kubeconfig, '--member-kubeconfig', kubeconfig);
  await kubectl(hub.kubeconfig, ['wait', '--for=condition=Ready', 'clusters', '--all', '--timeout=120s']);

  const ns = await openNamespace(hub.kubeconfig);
  onTestFinished(() => ns.close());
  const items = parseAllDocuments(readFileSync('examples/flink/counter.yaml', 'utf8')).map((each) =>
    each.toJS(),
  );
  items[0].spec.envFrom = [{ secretRef: { name: 'label' } }];
  items[0].spec.job.args = counterArgs('$(LABEL)');
  items.push(secret('label', { LABEL: 'from-the-secret' }));
  await ns.kubectl(['apply', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  await ns.kubectl(['apply', '-f', 'examples/fleet/counter-policy.yaml']);

  await ns.reaches('counter', 'JobRunning', 300_000);
  await ns.kubectl(['wait', '--for=condition=Ready', 'flinkcluster/counter', '--timeout=60s']);
  expect(await ns.kubectl(['get', 'flinkcluster'])).toMatch(
    /counter +True +JobRunning +Running +Running +1\/1/,
  );
  const verdict = await settledVerdict(
    { kubeconfig: east.kubeconfig, namespace: ns.name },
    ({ byLabel }) => (byLabel['from-the-secret'] ?? 0) >= 100,
  );
  expect(formatVerdict(verdict)).toMatch(/^lost=0 duplicated=0 /);
  const found = (kubeconfig: string, kinds: string, output = 'name') =>
    kubectl(kubeconfig, ['-n', ns.name, 'get', kinds, '-o', output]);
  expect(await found(east.kubeconfig, 'configmap/counter-configmap', 'jsonpath={.data}')).toContain(
    'counter-east',
  );
  expect(await found(hub.kubeconfig, 'statefulsets,services')).toBe('');
  expect(await found(west.kubeconfig, 'flinkclusters,secrets')).toBe('');
  // The member's own controllers write to the claim, which must not set off a repair that fails.
  await ns.kubectl(['wait', '--for=condition=Ready', 'resourcebindings', '--all', '--timeout=60s']);

  await ns.remove('FlinkCluster', 'counter');
  await ns.kubectl(['wait', '--for=delete', 'resourcebinding/counter-flinkcluster', '--timeout=300s']);
  expect(await found(east.kubeconfig, 'flinkclusters')).toBe('');
});
