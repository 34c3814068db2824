// The label resourcetemplate.karmada.io/deletion-protected. The API server enforces it, through admission policies.
import type { Logger } from 'pino';
import type { Finding } from '../schema/finding.ts';
import type { KubeObject, Labels, Resource } from '../schema/object.ts';
import type { KubeClient } from '../kube/client.ts';
import { findResource } from '../kube/discovery.ts';
import { hasCode, messageOf } from '../kube/errors.ts';
import { bindingKinds } from './model/kinds.ts';
import { LABELS } from './model/names.ts';

const ADMISSION_API = 'admissionregistration.k8s.io/v1';

export const ADMISSION_POLICIES: Resource = {
  apiVersion: ADMISSION_API,
  kind: 'ValidatingAdmissionPolicy',
  plural: 'validatingadmissionpolicies',
  isClusterScoped: true,
};
export const ADMISSION_POLICY_BINDINGS: Resource = {
  apiVersion: ADMISSION_API,
  kind: 'ValidatingAdmissionPolicyBinding',
  plural: 'validatingadmissionpolicybindings',
  isClusterScoped: true,
};

const LABEL = LABELS.deletionProtected;
/** As in Karmada, no other value protects. */
const PROTECTED = { [LABEL]: 'Always' };
const BINDINGS = bindingKinds[0].resource;

export const isProtected = ({ metadata }: KubeObject): boolean =>
  metadata.labels?.[LABEL] === PROTECTED[LABEL];

/** A binding is protected along with its template, since deleting it would delete the copies. */
export function withProtectionOf(template: KubeObject, { [LABEL]: _, ...labels }: Labels): Labels {
  return isProtected(template) ? { ...labels, ...PROTECTED } : labels;
}

/** Deletes a binding or a copy, after removing the protection label that the hub put on it. */
export async function unprotectAndDelete(
  client: KubeClient,
  resource: Resource,
  object: KubeObject,
): Promise<void> {
  const { metadata } = object;
  if (isProtected(object))
    await client.patch(resource, metadata, { metadata: { uid: metadata.uid, labels: { [LABEL]: null } } });
  await client.delete(resource, metadata);
}

export interface AdmissionObject {
  resource: Resource;
  object: KubeObject & { spec: object };
}

function policyWithBinding(name: string, policy: object, binding: object = {}): AdmissionObject[] {
  const specs = [
    [ADMISSION_POLICIES, policy],
    [ADMISSION_POLICY_BINDINGS, { policyName: name, validationActions: ['Deny'], ...binding }],
  ] as const;
  return specs.map(([resource, spec]) => ({
    resource,
    object: { apiVersion: resource.apiVersion, kind: resource.kind, metadata: { name }, spec },
  }));
}

const deletionsOf = (group: string, resource: string): object => ({
  operations: ['DELETE'],
  apiGroups: [group],
  apiVersions: ['*'],
  resources: [resource],
});

const refusal = (messageExpression: string): object[] => [
  { expression: 'false', reason: 'Forbidden', messageExpression },
];

/** The admission policies and their bindings, in the order in which to apply them. They need Kubernetes 1.30. */
export function deletionProtectionObjects(): AdmissionObject[] {
  return [
    ...policyWithBinding('spillway-deletion-protection', {
      failurePolicy: 'Fail',
      matchConstraints: {
        objectSelector: { matchLabels: PROTECTED },
        resourceRules: [deletionsOf('*', '*')],
        // Kubernetes copies a Service's labels to these, and must stay free to replace them.
        excludeResourceRules: [
          deletionsOf('', 'endpoints'),
          deletionsOf('discovery.k8s.io', 'endpointslices'),
        ],
      },
      validations: refusal(
        `"it is protected from deletion; first remove the label ${LABEL} from " + ` +
          `(request.resource.group == "work.karmada.io" && request.resource.resource.endsWith("bindings") ? "its template" : "it")`,
      ),
    }),
    // A namespace that began to go would lose the policies and Secrets that a protected template needs. The
    // API server looks for parameters in the namespace of the request, which is the one to be deleted.
    ...policyWithBinding(
      'spillway-namespace-deletion-protection',
      {
        // Otherwise no namespace could be deleted while the bindings' CRD is missing.
        failurePolicy: 'Ignore',
        paramKind: { apiVersion: BINDINGS.apiVersion, kind: BINDINGS.kind },
        matchConstraints: { resourceRules: [deletionsOf('', 'namespaces')] },
        validations: refusal(
          `"it holds " + params.spec.resource.kind + " " + params.spec.resource.name + ` +
            `", which is protected from deletion; first remove the label ${LABEL} from that"`,
        ),
      },
      { paramRef: { selector: { matchLabels: PROTECTED }, parameterNotFoundAction: 'Allow' } },
    ),
  ];
}

/** Whether the API server has admission policies at all. */
export async function canProtectFromDeletion(client: KubeClient): Promise<boolean> {
  return (await findResource(client, ADMISSION_API, ADMISSION_POLICIES.kind)) !== undefined;
}

/** Creates the objects that are missing, and leaves the others to whoever installed them. Resolves to why it could not. */
export async function ensureDeletionProtection(client: KubeClient, log: Logger): Promise<string | undefined> {
  if (!(await canProtectFromDeletion(client)))
    return 'the hub has no ValidatingAdmissionPolicies; upgrade it to Kubernetes 1.30 or later';
  try {
    for (const { resource, object } of deletionProtectionObjects()) {
      if (await client.get(resource, object.metadata)) continue;
      await client.create(resource, object);
      log.info({ kind: object.kind, name: object.metadata.name }, 'installed deletion protection');
    }
    return undefined;
  } catch (error) {
    // An admission rule may refuse them too, and the fleet must start all the same.
    if (!hasCode(error, 400, 403, 422)) throw error;
    return `the hub cannot find or create its admission policies (${messageOf(error)}); run "spillway install-crds" against it as an administrator`;
  }
}

/** Why the template's label protects nothing. `problem` is what `ensureDeletionProtection` last said. */
export function protectionFindings(template: KubeObject, problem: string | undefined): Finding[] {
  const value = template.metadata.labels?.[LABEL];
  if (value === undefined || value === 'Never') return [];
  const message = isProtected(template) ? problem : 'only the value Always protects an object; set that';
  return message ? [{ severity: 'ignored', path: ['metadata', 'labels', LABEL], message }] : [];
}
