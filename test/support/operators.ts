// For API tests that start operators of their own, and look at their requests.
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';
import { startFaultProxy, type FaultRule, type ProxiedRequest } from '../../sandbox/fault-proxy.ts';
import { startOperator } from '../../sandbox/operator.ts';
import { StopWaiting, waitFor } from '../../sandbox/wait.ts';
import { flinkCluster } from './manifests.ts';
import { openNamespace, type Namespace } from './namespace.ts';
import type { ApiServerAccess } from './shared-api-server.ts';

export { isWrite } from '../../sandbox/fault-proxy.ts';
export const isListOf = (plural: string) => (request: ProxiedRequest) =>
  request.method === 'GET' && !request.isWatch && request.path.includes(`/${plural}?`);
export const isDiscovery = ({ path }: ProxiedRequest) => /^\/apis\/[^/]+\/[^/]+$/.test(path);
export const isWatchOf = (plural: string) => (request: ProxiedRequest) =>
  request.isWatch && request.path.includes(`/${plural}?`);

/** A namespace that is closed when the test ends. */
export async function namespaceForTest(server: ApiServerAccess): Promise<Namespace> {
  const ns = await openNamespace(server.kubeconfig);
  onTestFinished(() => ns.close());
  return ns;
}

/** With no nodes, this is as far as a session cluster gets: all its children, and a status. */
export const settled = (ns: Namespace, name: string) => ns.reaches(name, 'WaitingForPods');

export async function createSettled(ns: Namespace, name: string) {
  await ns.create(flinkCluster(name));
  return settled(ns, name);
}

/** The built operator behind a proxy of its own. Both end with the test. */
export async function operatorForTest(server: ApiServerAccess, flags: string[], rule?: FaultRule) {
  const proxy = await startFaultProxy(server.kubeconfig);
  proxy.intercept(rule);
  const operator = startOperator(proxy.kubeconfig, { flags });
  let hasExited = false;
  void operator.exited.then(() => (hasExited = true));
  onTestFinished(async () => {
    await operator.stop('SIGKILL');
    await proxy.stop();
  });

  const logged = (fields: Record<string, string | RegExp>) =>
    waitFor(
      `a log line with ${Object.values(fields).join(', ')}`,
      () => {
        const found = operator.log.find((line) =>
          Object.entries(fields).every(([key, wanted]) =>
            typeof wanted === 'string' ? line[key] === wanted : wanted.test(String(line[key])),
          ),
        );
        if (!found && hasExited)
          throw new StopWaiting(`The operator exited: ${JSON.stringify(operator.log)}`);
        return found;
      },
      { intervalMs: 50 },
    );

  /** Needs `--http-port`. */
  async function get(path: string) {
    const { port } = (await logged({ msg: 'listening' })).address as AddressInfo;
    const response = await fetch(`http://127.0.0.1:${port}${path}`, { signal: AbortSignal.timeout(30_000) });
    return { code: response.status, body: await response.text() };
  }

  return {
    ...operator,
    proxy,
    logged,
    get,
    /** Waits for `/readyz` to answer with this code, and returns the body. */
    readiness: (code: number) =>
      waitFor(`/readyz to answer ${code}`, async () => {
        const answer = await get('/readyz');
        return answer.code === code && answer.body;
      }),
    /** The value of one series, written as it is served. */
    metric: async (series: string) => {
      const line = (await get('/metrics')).body.split('\n').find((each) => each.startsWith(`${series} `));
      return Number(line?.slice(series.length));
    },
  };
}
