// A hub and three members on API servers with no nodes, for the api tier.
import { randomBytes } from 'node:crypto';
import type { AddressInfo } from 'node:net';
import { afterAll, beforeAll } from 'vitest';
import { startApiServer, type ApiServer } from '../../sandbox/api-server.ts';
import { run } from '../../sandbox/command.ts';
import { writeKubeconfig } from '../../sandbox/credentials.ts';
import { startFaultProxy } from '../../sandbox/fault-proxy.ts';
import { kubectl } from '../../sandbox/kubectl.ts';
import { CLI, installCrds, startOperator } from '../../sandbox/operator.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { toJson } from '../../src/schema/json.ts';
import { allowLabelOf, workName } from '../../src/fleet/model/names.ts';
import { findAccess } from '../../src/kube/access.ts';
import { KubeClient } from '../../src/kube/client.ts';
import { findResource } from '../../src/kube/discovery.ts';
import * as builtIn from '../../src/kube/resources.ts';
import { KINDS } from '../../src/operator/kinds.ts';
import { conditionOf } from './conditions.ts';
import { startLink } from '../../sandbox/link.ts';

export const MEMBERS = ['m1', 'm2', 'm3'] as const;
/**
 * After a slow read of a member's status, the hub pauses twenty times as long. On a busy machine, that can reach
 * this.
 */
export const MEMBER_STATUS_MS = 660_000;
export const AWAITS_MEMBER_STATUS = { timeout: 2 * MEMBER_STATUS_MS };
type MemberName = (typeof MEMBERS)[number];
export type Fleet = Awaited<ReturnType<typeof startFleet>>;
export type View = ReturnType<typeof viewOf>;

export const spillway = (...args: string[]) => run(process.execPath, [CLI, ...args]);
export const holds = (type: string, reason?: string) => {
  const test = (object: any) => {
    const condition = conditionOf(object, type);
    return (
      condition?.observedGeneration === object.metadata.generation &&
      (reason ? condition.reason === reason : condition.status === 'True')
    );
  };
  return Object.assign(test, { toString: () => `${type} ${reason ?? ''}` });
};
export const sharesOf = (binding: any) =>
  Object.fromEntries((binding.spec.clusters ?? []).map(({ name, replicas }: any) => [name, replicas]));
export const clustersOf = (binding: any) => Object.keys(sharesOf(binding)).join();

/** Lets the hub use a namespace that was made in the member by hand. */
export async function allowHub(hubKubeconfig: string, memberKubeconfig: string, namespace: string) {
  const hubId = await kubectl(hubKubeconfig, [
    'get',
    'namespace',
    'kube-system',
    '-o',
    'jsonpath={.metadata.uid}',
  ]);
  await kubectl(memberKubeconfig, [
    'label',
    '--overwrite',
    'namespace',
    namespace,
    `${allowLabelOf(hubId)}=true`,
  ]);
}

const resources = [...KINDS.map(({ resource }) => resource), ...Object.values(builtIn)];

/** One namespace of one API server. */
function viewOf(client: KubeClient, namespace: string) {
  const resourceOf = (kind: string) => resources.find((resource) => resource.kind === kind)!;
  const at = (kind: string, name: string) => ({
    name,
    namespace: resourceOf(kind).isClusterScoped ? undefined : namespace,
  });
  const get = (kind: string, name: string): Promise<any> => client.get(resourceOf(kind), at(kind, name));
  const patch = (kind: string, name: string, change: object, subresource?: string): Promise<any> =>
    client.patch(resourceOf(kind), { ...at(kind, name), subresource }, change);
  const until = (
    kind: string,
    name: string,
    test: (found: any) => unknown = () => true,
    timeoutMs = 45_000,
  ): Promise<any> =>
    waitFor(
      `${kind} ${namespace}/${name}: ${test.toString()}`,
      async () => {
        const found = await get(kind, name);
        if (found && test(found)) return found;
        throw new Error(found ? toJson([found.spec?.clusters, found.status ?? found]) : 'it does not exist');
      },
      { intervalMs: 100, timeoutMs },
    );
  return {
    get,
    patch,
    until,
    async create(...objects: any[]) {
      for (const object of objects) {
        if (!resourceOf(object.kind))
          resources.push(
            await waitFor(object.kind, () => findResource(client, object.apiVersion, object.kind)),
          );
        await client.create(resourceOf(object.kind), {
          ...object,
          metadata: { ...object.metadata, ...at(object.kind, object.metadata.name) },
        });
      }
    },
    list: async (kind: string): Promise<any[]> =>
      (await client.list(resourceOf(kind), at(kind, '').namespace, {})).items,
    remove: async (kind: string, name: string) =>
      client.delete(resourceOf(kind), (await get(kind, name)).metadata),
    gone: (kind: string, name: string) =>
      waitFor(`${kind} ${name} to go`, async () => !(await get(kind, name)), {
        intervalMs: 100,
        timeoutMs: 45_000,
      }),
    /** These servers run no controllers, so a test reports in their place. */
    async report(kind: string, name: string, status: object) {
      const { metadata } = await until(kind, name);
      return patch(
        kind,
        name,
        { status: { ...(kind !== 'Job' && { observedGeneration: metadata.generation }), ...status } },
        'status',
      );
    },
  };
}

async function startSite(role: 'hub' | 'member', stops: (() => unknown)[], flags: string[]) {
  const server: ApiServer = await startApiServer();
  const client = new KubeClient(await findAccess(server.kubeconfig, undefined), { timeoutMs: 30_000 });
  const link = await startLink(server.url);
  stops.push(
    () => server.stop(),
    () => client.close(),
    () => link.stop(),
  );
  if (flags.length > 0)
    await spillway('install-crds', '--role', role, '--kubeconfig', server.kubeconfig, ...flags);
  await installCrds(server.kubeconfig, role);
  return { ...server, client, link, in: (namespace: string) => viewOf(client, namespace) };
}

/** A hub behind the fault proxy, and three bare API servers that have joined it over links that can be cut. */
async function startFleet(stops: (() => unknown)[], flags: string[]) {
  const [hub, m1, m2, m3] = await Promise.all([
    startSite('hub', stops, flags),
    ...MEMBERS.map(() => startSite('member', stops, flags)),
  ]);
  const members = { m1: m1!, m2: m2!, m3: m3! };
  const proxy = await startFaultProxy(hub.kubeconfig);
  const start = () =>
    startOperator(proxy.kubeconfig, {
      flags: ['--role', 'hub', '--probe-seconds', '1', '--http-port', '0', ...flags],
    });
  let operator = start();
  stops.push(
    () => proxy.stop(),
    () => operator.stop(),
  );
  const top = hub.in('default');
  const isReady = (wanted: boolean) => (cluster: any) =>
    holds('Ready')(cluster) === wanted &&
    (cluster.spec.taints ?? []).some(({ key }: any) => key.endsWith('/not-ready')) !== wanted;
  const join = (name: MemberName, as: string = name) =>
    spillway(
      'join',
      as,
      '--kubeconfig',
      hub.kubeconfig,
      '--member-kubeconfig',
      members[name].kubeconfig,
      '--api-endpoint',
      members[name].link.url,
    );
  for (const name of MEMBERS) await join(name);
  for (const name of MEMBERS) await top.until('Cluster', name, isReady(true));

  async function served(path: string) {
    const { port } = operator.log.find(({ msg }) => msg === 'listening')!.address as AddressInfo;
    return (await fetch(`http://127.0.0.1:${port}${path}`, { signal: AbortSignal.timeout(10_000) })).text();
  }

  return {
    hub,
    members,
    top,
    proxy,
    join,
    served,
    log: () => operator.log,
    async restart(meanwhile?: () => Promise<unknown>) {
      await operator.stop('SIGKILL');
      await meanwhile?.();
      operator = start();
    },
    /** Waits until the hub has seen every member answer or not, and has no pass left to make. */
    idle: () =>
      waitFor(
        'the hub to be idle',
        async () =>
          (await served('/readyz')) === 'ok\n' &&
          !/^spillway_queue_depth\S* [1-9]/m.test(await served('/metrics')),
      ),
    async setLink(state: 'up' | 'cut' | 'silent', ...names: MemberName[]) {
      for (const name of names) members[name].link.set(state);
      for (const name of names) await top.until('Cluster', name, isReady(state === 'up'));
    },
    /** The kubeconfig of a user of the hub who has only these rules, in all namespaces. */
    async userWith(namespace: string, rules: object[]) {
      const name = `user-${randomBytes(4).toString('hex')}`;
      const rbac = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { name } };
      await hub.in(namespace).create(
        { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name } },
        { ...rbac, kind: 'ClusterRole', rules },
        {
          ...rbac,
          kind: 'ClusterRoleBinding',
          roleRef: { kind: 'ClusterRole', name },
          subjects: [{ kind: 'ServiceAccount', name, namespace }],
        },
      );
      const token = (await kubectl(hub.kubeconfig, ['-n', namespace, 'create', 'token', name])).trim();
      const kubeconfig = `${hub.kubeconfig}-${name}`;
      await writeKubeconfig(kubeconfig, { name, url: hub.url, ca: hub.ca, token });
      return kubeconfig;
    },
    /** A new namespace, as the hub and each member see it. */
    async namespace(name = `test-${randomBytes(4).toString('hex')}`) {
      await top.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
      const view = hub.in(name);
      const workOf = (template: any) =>
        workName({ kind: template.kind, name: template.metadata.name, namespace: name });
      return {
        name,
        hub: view,
        m1: members.m1.in(name),
        m2: members.m2.in(name),
        m3: members.m3.in(name),
        workOf,
        works: (cluster: string) => hub.in(`karmada-es-${cluster}`),
        binding: (template: any, test?: (found: any) => unknown) =>
          view.until('ResourceBinding', `${template.metadata.name}-${template.kind.toLowerCase()}`, test),
        kubectl: (...args: string[]) => kubectl(hub.kubeconfig, ['-n', name, ...args]),
      };
    },
  };
}

/** `flags` select further APIs. */
export function useFleet(flags: string[] = []): Fleet {
  const fleet = {} as Fleet;
  const stops: (() => unknown)[] = [];
  beforeAll(async () => void Object.assign(fleet, await startFleet(stops, flags)));
  afterAll(async () => {
    for (const stop of stops.reverse()) await stop();
  });
  return fleet;
}
