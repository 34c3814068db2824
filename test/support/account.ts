// Service accounts with few permissions, for tests of what the operator needs.
import { readFile, writeFile } from 'node:fs/promises';
import { parse, stringify } from 'yaml';
import type { ApiServer } from '../../sandbox/api-server.ts';
import { rulesOf } from '../../scripts/chart/rules.ts';
import { apisToInstall } from '../../src/operator/api-selection.ts';
import { memberPermissions, PERMISSIONS } from '../../src/operator/permissions.ts';
import { mountForTest } from './live-settings.ts';
import type { Namespace } from './namespace.ts';
import { namespaceForTest } from './operators.ts';

const RULES = [
  PERMISSIONS.member,
  memberPermissions(apisToInstall({ role: 'member', engines: ['flink'], apis: [] })),
  PERMISSIONS.flinkProxy,
]
  .flat()
  .filter(({ subresource }) => subresource !== 'portforward')
  .flatMap(rulesOf);

export async function writeAccountKubeconfig(home: Namespace, account: string, file: string) {
  const config = parse(await readFile(home.kubeconfig, 'utf8'));
  config.users[0].user = { token: (await home.kubectl(['create', 'token', account])).trim() };
  await writeFile(file, stringify(config), { mode: 0o600 });
}

/** A service account with no permissions yet, and a kubeconfig that acts as it. */
export async function openAccount(home: Namespace, kubeconfig: string) {
  const name = home.name;
  const role = {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRole',
    metadata: { name },
    rules: RULES,
  };
  await home.kubectl(['apply', '-f', '-'], JSON.stringify(role));
  await home.kubectl(['create', 'serviceaccount', name]);
  await writeAccountKubeconfig(home, name, kubeconfig);

  const binding = [name, `--clusterrole=${name}`, `--serviceaccount=${name}:${name}`];
  return {
    kubeconfig,
    grant: (ns: Namespace) => ns.kubectl(['create', 'rolebinding', ...binding]),
    revoke: (ns: Namespace) => ns.kubectl(['delete', 'rolebinding', name]),
    grantEverywhere: () => home.kubectl(['create', 'clusterrolebinding', ...binding]),
  };
}

/** Two namespaces, and an account that may run Flink in the first. */
export async function accountForTest(server: ApiServer) {
  const [a, b, mount] = await Promise.all([
    namespaceForTest(server),
    namespaceForTest(server),
    mountForTest(),
  ]);
  const account = await openAccount(a, mount.at('kubeconfig'));
  await account.grant(a);
  return { a, b, mount, account };
}
