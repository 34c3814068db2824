// Another operator, built elsewhere, running as a Deployment in the sandbox.
import { stat } from 'node:fs/promises';
import type { Layer, Recipe } from '../../sandbox/images/image.ts';
import { kubectl } from '../../sandbox/kubectl.ts';
import { run } from '../../sandbox/command.ts';
import { CLI } from '../../sandbox/operator.ts';

/** An image that has a ready-built file or folder of the host at `to`, on top of `base`. */
export async function imageWith(
  name: string,
  { from, to, base = [], config }: { from: string; to: string; base?: Layer[]; config: Recipe['config'] },
): Promise<Recipe> {
  const built = { pin: [from, (await stat(from)).mtimeMs], fetch: () => Promise.resolve(from) };
  const script = `mkdir -p "$(dirname ".$TO")"; cp -RL "$BUILT" ".$TO"; chmod -R a+rX .`;
  const layer = { name: 'former-operator', sources: { BUILT: built }, texts: { TO: to }, script };
  return { name, layers: [...base, layer], config };
}

/** A Deployment with that pod, in a namespace of the same name, under an account that may do anything. */
export function operatorObjects(name: string, pod: object): object[] {
  const metadata = { name, namespace: name };
  const labels = { 'app.kubernetes.io/name': name };
  return [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name } },
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
    {
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'ClusterRoleBinding',
      metadata: { name },
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'cluster-admin' },
      subjects: [{ kind: 'ServiceAccount', ...metadata }],
    },
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata,
      spec: {
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { serviceAccountName: name, ...pod } },
      },
    },
  ];
}

/** The Service of `operatorObjects`' pods, and a mutating and a validating webhook on that group that call it. */
export function webhookObjects(
  name: string,
  group: string,
  clientConfig = (verb: string): object => ({ service: { name, namespace: name, path: `/${verb}` } }),
): object[] {
  const rules = [
    { apiGroups: [group], apiVersions: ['*'], operations: ['CREATE', 'UPDATE'], resources: ['*'] },
  ];
  const spec = { selector: { 'app.kubernetes.io/name': name }, ports: [{ port: 443, targetPort: 9443 }] };
  return [
    { apiVersion: 'v1', kind: 'Service', metadata: { name, namespace: name }, spec },
    ...Object.entries({ Mutating: 'mutate', Validating: 'validate' }).map(([type, verb]) => ({
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: `${type}WebhookConfiguration`,
      metadata: { name },
      webhooks: [
        {
          name: `${verb}.${group}`,
          admissionReviewVersions: ['v1'],
          sideEffects: 'None',
          clientConfig: clientConfig(verb),
          rules,
        },
      ],
    })),
  ];
}

/** Server-side, since other operators' CRDs are too large for the annotation of a client-side apply. */
export const applyAll = (kubeconfig: string, items: object[]) =>
  kubectl(kubeconfig, ['apply', '--server-side', '-f', '-'], {
    input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
  });

/** Runs `spillway migrate` in `directory`, where it leaves its files. Rejects with its output if it fails. */
export const migrate = (kubeconfig: string, directory: string, ...args: string[]) =>
  run(process.execPath, [CLI, 'migrate', ...args, '--kubeconfig', kubeconfig], {
    cwd: directory,
    timeoutMs: 300_000,
  });
