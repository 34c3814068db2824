// The HTTP server for /metrics, /healthz and /readyz.
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { messageOf } from '../../kube/errors.ts';
import type { Metrics } from './metrics.ts';

interface HealthReply {
  code: number;
  body: string;
  type?: string;
}

/** For each probe, why it fails. Liveness names only what a restart might cure. */
type Probes = Record<'/healthz' | '/readyz', () => string[]>;

export async function serveHealth(
  { host, port }: { host: string | undefined; port: number },
  metrics: Metrics,
  probes: Probes,
): Promise<Server> {
  async function answer(path: string | undefined): Promise<HealthReply> {
    if (path === '/metrics')
      return { code: 200, body: await metrics.scrape(), type: metrics.registry.contentType };
    if (path !== '/healthz' && path !== '/readyz')
      return { code: 404, body: 'try /metrics, /healthz or /readyz\n' };
    const found = probes[path]();
    return found.length > 0 ? { code: 503, body: `${found.join('\n')}\n` } : { code: 200, body: 'ok\n' };
  }

  const server = createServer({ requestTimeout: 10_000 }, (request, response) => {
    void answer(request.url?.split('?')[0])
      .catch((error: unknown): HealthReply => ({ code: 500, body: messageOf(error) }))
      .then(({ code, body, type = 'text/plain; charset=utf-8' }) =>
        response.writeHead(code, { 'content-type': type }).end(body),
      );
  });
  await once(server.listen(port, host), 'listening').catch((cause: unknown) => {
    throw new Error(`cannot listen on port ${port} (${messageOf(cause)}); choose another with --http-port`, {
      cause,
    });
  });
  return server;
}
