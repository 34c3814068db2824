/** Relative to the cache directory, whose full path may be too long for a socket. */
export const socketName = 'sandbox.sock';

export type Request = { type: 'up'; clusters?: number; images: string[] } | { type: 'down' };

export interface BackgroundCluster {
  name: string;
  kubeconfig: string;
}

export type Reply =
  | { type: 'progress'; line: string }
  | { type: 'done'; clusters: BackgroundCluster[] }
  | { type: 'failed'; message: string };
