// Finds the API server's address and credentials, in a pod or from a kubeconfig.
import { readFile } from 'node:fs/promises';
import { isIPv6 } from 'node:net';

export interface Credentials {
  headers: Record<string, string>;
  tls: { ca?: string; cert?: string; key?: string; servername?: string; rejectUnauthorized: boolean };
}

/** How to reach one API server. */
export interface Access {
  server: string;
  /** The name of the kubeconfig's context, if there is one. */
  context?: string;
  /** The namespace of the service account or of the kubeconfig's context. */
  namespace: string;
  /** Whether this process shares the cluster's pod network. */
  inCluster: boolean;
  /** Reads the credentials afresh, since tokens and certificates rotate. */
  credentials(): Promise<Credentials>;
}

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

/** Looks where kubectl looks: the given file, `KUBECONFIG`, the pod's service account, then `~/.kube/config`. */
export async function findAccess(
  kubeconfig: string | undefined,
  context: string | undefined,
): Promise<Access> {
  const { KUBECONFIG, KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = '443' } = process.env;
  if (kubeconfig || KUBECONFIG || !host) {
    const { accessFromKubeconfig } = await import('./kubeconfig.ts');
    return accessFromKubeconfig(kubeconfig, context);
  }
  const read = async (name: string): Promise<string> =>
    (await readFile(`${SERVICE_ACCOUNT}/${name}`, 'utf8')).trim();
  return {
    server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
    namespace: await read('namespace'),
    inCluster: true,
    credentials: async () => ({
      headers: { authorization: `Bearer ${await read('token')}` },
      tls: { ca: await read('ca.crt'), rejectUnauthorized: true },
    }),
  };
}
