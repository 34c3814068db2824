import type { FaultRule } from '../../../sandbox/fault-proxy.ts';
import { waitFor } from '../../../sandbox/wait.ts';
import type { Namespace } from '../../support/namespace.ts';
import { isWrite, namespaceForTest, operatorForTest } from '../../support/operators.ts';
import type { ApiServerAccess } from '../../support/shared-api-server.ts';

export const startSparkOperator = (
  server: ApiServerAccess,
  ns: Namespace,
  rule?: FaultRule,
  flags: string[] = [],
) =>
  operatorForTest(
    server,
    ['--engines', 'spark', '--namespaces', ns.name, '--http-port', '0', ...flags],
    rule,
  );

export async function namespaceWithOperator(server: ApiServerAccess) {
  const ns = await namespaceForTest(server);
  return { ns, operator: await startSparkOperator(server, ns) };
}

/** What a fresh operator writes before it has had a pass over everything. */
export async function writesOfRestart(server: ApiServerAccess, ns: Namespace, kind: string) {
  const operator = await startSparkOperator(server, ns);
  await operator.readiness(200);
  const passes = `spillway_reconcile_total{kind="${kind}",result="ok"}`;
  await waitFor('a pass', async () => (await operator.metric(passes)) > 0);
  await operator.stop();
  return operator.proxy.requests.filter(isWrite);
}
