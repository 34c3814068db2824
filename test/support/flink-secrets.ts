import { toJson } from '../../src/schema/json.ts';
import type { Namespace } from './namespace.ts';

/** Every character that a configuration file, a shell or the kubelet could mistake. */
export const AWKWARD_PASSWORD = String.raw`a "b" 'c' #d: e $f $$ $(g) ${'${h}'} \n \\ é`;

export const secretKey = (name: string, secret: string, key: string) => ({
  name,
  secretKeyRef: { name: secret, key },
});

export const putSecret = (ns: Pick<Namespace, 'kubectl'>, name: string, stringData: object) =>
  ns.kubectl(
    ['apply', '-f', '-'],
    JSON.stringify({ apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData }),
  );

export const textIn = (secret: any, key: string) => Buffer.from(secret.data[key], 'base64').toString();

/** The objects that the `view` role reads, and the statuses, in which one of these texts occurs. */
export async function leaksOf(ns: Pick<Namespace, 'kubectl' | 'list'>, ...canaries: string[]) {
  const kinds =
    'configmaps,controllerrevisions,statefulsets,deployments,replicasets,jobs,pods,services,events';
  const { items } = JSON.parse(await ns.kubectl(['get', kinds, '-o', 'json']));
  const resources = [...(await ns.list('FlinkCluster')), ...(await ns.list('FlinkJob'))];
  const statuses = resources.map(({ metadata: { name }, status }) => ({
    kind: 'status of',
    metadata: { name },
    status,
  }));
  return [...items, ...statuses]
    .filter((object) => canaries.some((canary) => toJson(object).includes(canary)))
    .map(({ kind, metadata }) => `${kind} ${metadata.name}`);
}
