// FlinkJob manifests, pull secrets and jars for tests.
import type { Registry } from '../../sandbox/registry.ts';
import type { Namespace } from './namespace.ts';

export const flinkJob = (name: string, spec: object, metadata: object = {}) => ({
  apiVersion: 'spillway.dev/v1',
  kind: 'FlinkJob',
  metadata: { name, ...metadata },
  spec: { flinkCluster: 'counter', ...spec },
});

/** Makes, or replaces, the pull secret `login`. */
export async function logIn(
  ns: Pick<Namespace, 'kubectl'>,
  { host, username, password }: Pick<Registry, 'host' | 'username' | 'password'>,
) {
  const secret = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'login' },
    type: 'kubernetes.io/dockerconfigjson',
    stringData: { '.dockerconfigjson': JSON.stringify({ auths: { [host]: { username, password } } }) },
  };
  await ns.kubectl(['apply', '-f', '-'], JSON.stringify(secret));
}

/** The same classes under another digest: a zip may end in a comment. */
export function rebuilt(jar: Buffer, comment: string): Buffer {
  const copy = Buffer.concat([jar, Buffer.from(comment)]);
  copy.writeUInt16LE(comment.length, jar.length - 2);
  return copy;
}
