import { Agent } from 'undici';
import { pathOf, type ClientOptions, type KubeClient } from './client.ts';
import { PODS, SERVICES } from './resources.ts';
import { readText, withDeadline, type HttpReply, type HttpRequest } from './transport.ts';

export interface ServicePort {
  namespace: string;
  name: string;
  port: number;
  /** One pod behind it, for calls that must not be spread, or once the Service has gone. */
  pod?: { name: string; address: string };
}

export interface ServiceReply {
  statusCode: number;
  text: string;
}

/** Sends one HTTP request to a Service inside the cluster. */
export type ServiceRoute = (
  service: ServicePort,
  request: Omit<HttpRequest, 'signal'>,
) => Promise<ServiceReply>;

// Users run whatever they like behind these Services, so an answer may never end.
const MAX_REPLY_BYTES = 8 * 2 ** 20;

async function readReply({ statusCode, body }: HttpReply): Promise<ServiceReply> {
  return { statusCode, text: await readText(body, MAX_REPLY_BYTES) };
}

/** For an operator outside the cluster. */
export function routeThroughApiServer(client: KubeClient): ServiceRoute {
  return ({ namespace, name, port, pod }, request) => {
    const target = { namespace, name: `${pod?.name ?? name}:${port}`, subresource: 'proxy' };
    const proxy = pathOf(pod ? PODS : SERVICES, target);
    return client.exchange({ ...request, path: proxy + request.path }, readReply);
  };
}

/** For an operator on the pod network. */
export function routeDirectly(clusterDomain: string, { beforeWrite, signal }: ClientOptions): ServiceRoute {
  const agent = new Agent({ headersTimeout: 0, bodyTimeout: 0 });
  return ({ namespace, name, port, pod }, { method, path, headers, body, timeoutMs }) =>
    withDeadline({ timeoutMs, signal }, async (deadline) => {
      if (method !== 'GET') beforeWrite?.();
      const host = pod?.address ?? `${name}.${namespace}.svc.${clusterDomain}`;
      const origin = `http://${host.includes(':') ? `[${host}]` : host}:${port}`;
      return readReply(await agent.request({ origin, method, path, headers, body, signal: deadline }));
    });
}
