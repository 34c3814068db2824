// HTTP from the operator or a command to a Service in the cluster, such as Flink's REST API.
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { pipeline } from 'node:stream';
import { connect } from 'node:tls';
import { Agent } from 'undici';
import { keyOf, type KubeObject, type Labels } from '../schema/object.ts';
import { pathOf, type ClientOptions, type KubeClient } from './client.ts';
import { withDeadline } from './deadline.ts';
import { openTunnel } from './port-forward.ts';
import { PODS, SERVICES } from './resources.ts';
import { readText, type HttpReply, type HttpRequest } from './transport.ts';

export interface ServicePort {
  namespace: string;
  name: string;
  port: number;
  /**
   * The port speaks TLS. As for the API server's proxy and the kubelet's probes, its certificate is not checked:
   * each workload has an authority of its own, which the caller does not know.
   */
  isTls?: boolean;
  /** A particular pod behind the Service, for calls that must all reach the same one, or once the Service has gone. */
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

const UNCHECKED = { rejectUnauthorized: false };

async function readReply({ statusCode, body }: HttpReply): Promise<ServiceReply> {
  return { statusCode, text: await readText(body, MAX_REPLY_BYTES) };
}

function routeThroughProxy(client: KubeClient): ServiceRoute {
  return ({ namespace, name, port, isTls, pod }, request) => {
    const target = {
      namespace,
      name: `${isTls ? 'https:' : ''}${pod?.name ?? name}:${port}`,
      subresource: 'proxy',
    };
    const proxy = pathOf(pod ? PODS : SERVICES, target);
    return client.exchange({ ...request, path: proxy + request.path }, readReply);
  };
}

async function podBehind(client: KubeClient, { namespace, name }: ServicePort): Promise<string> {
  const service = await client.get<KubeObject & { spec: { selector?: Labels } }>(SERVICES, {
    namespace,
    name,
  });
  const labelSelector = Object.entries(service?.spec.selector ?? {})
    .map((pair) => pair.join('='))
    .join();
  const query = { labelSelector, fieldSelector: 'status.phase=Running' };
  const pods = labelSelector ? (await client.list(PODS, namespace, query)).items : [];
  const pod = pods.find(({ metadata }) => !metadata.deletionTimestamp) ?? pods[0];
  if (!pod) throw new Error(`no pod runs behind Service ${name}`);
  return pod.metadata.name;
}

function routeThroughTunnel(client: KubeClient): ServiceRoute {
  return (service, { method, path, headers, body, timeoutMs }) =>
    withDeadline({ timeoutMs }, async (signal) => {
      const name = service.pod?.name ?? (await podBehind(client, service));
      const tunnel = await openTunnel(client, { ...service, name }, timeoutMs);
      try {
        signal.throwIfAborted();
        if (method !== 'GET') client.assertMayWrite();
        const reply = await new Promise<IncomingMessage>((resolve, reject) => {
          const sent = httpRequest(
            {
              method,
              path,
              headers,
              signal,
              createConnection: () => (service.isTls ? connect({ socket: tunnel, ...UNCHECKED }) : tunnel),
            },
            resolve,
          );
          sent.on('error', reject);
          if (typeof body === 'object') pipeline(body, sent, (error) => error && reject(error));
          else sent.end(body);
        });
        return await readReply({ statusCode: reply.statusCode ?? 0, headers: {}, body: reply });
      } finally {
        tunnel.destroy();
      }
    });
}

/** By client, the Services that have answered through a tunnel when the proxy could not reach them. */
const tunnelled = new WeakMap<KubeClient, Set<string>>();

const isUndelivered = ({ statusCode, text }: ServiceReply): boolean =>
  statusCode >= 500 && text.includes('error trying to reach service');

/**
 * The route for a command, or an operator outside the cluster: the API server's proxy. Some networks rewrite the
 * proxy's address, and a NetworkPolicy then shuts it out. A read that the proxy cannot deliver is therefore
 * tried through a port-forward, which then serves that Service until it fails.
 */
export function routeThroughApiServer(client: KubeClient): ServiceRoute {
  const [proxy, tunnel] = [routeThroughProxy(client), routeThroughTunnel(client)];
  const keys = tunnelled.get(client) ?? new Set();
  tunnelled.set(client, keys);
  return async (service, request) => {
    const key = keyOf(service);
    const viaTunnel = async (): Promise<ServiceReply> => {
      try {
        const reply = await tunnel(service, request);
        keys.add(key);
        return reply;
      } catch (error) {
        keys.delete(key);
        throw error;
      }
    };
    if (keys.has(key)) return viaTunnel();
    const proxied = proxy(service, request);
    // A write that got no answer may have arrived, so it is never sent twice.
    if (request.method !== 'GET' || !(await proxied.then(isUndelivered, () => true))) return proxied;
    return viaTunnel().catch(() => proxied);
  };
}

/** The route for an operator on the pod network. */
export function routeDirectly(clusterDomain: string, { beforeWrite, signal }: ClientOptions): ServiceRoute {
  const agent = new Agent({ headersTimeout: 0, bodyTimeout: 0, connect: UNCHECKED });
  return ({ namespace, name, port, isTls, pod }, { method, path, headers, body, timeoutMs }) =>
    withDeadline({ timeoutMs, signal }, async (deadline) => {
      if (method !== 'GET') beforeWrite?.();
      const host = pod?.address ?? `${name}.${namespace}.svc.${clusterDomain}`;
      const origin = `${isTls ? 'https' : 'http'}://${host.includes(':') ? `[${host}]` : host}:${port}`;
      return readReply(await agent.request({ origin, method, path, headers, body, signal: deadline }));
    });
}
