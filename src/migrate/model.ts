// What a migration is asked to do, what it finds, and the steps that it plans.
import type { FormerOperator, HandBack, Remark } from '../contracts/former-operator.ts';
import type { InstalledCrd } from '../kube/crds.ts';
import type { Service } from '../kube/objects.ts';
import type { Pod } from '../kube/pods.ts';
import type { CommonStatus } from '../schema/conditions.ts';
import type { Crd } from '../schema/crd.ts';
import type { LabelSelector } from '../schema/labels.ts';
import { keyOf, type KubeObject, type Resource } from '../schema/object.ts';
import type { ResourceDefinition } from '../schema/resource-definition.ts';

export interface Migration {
  operator: FormerOperator;
  kinds: ResourceDefinition[];
  /** Other kinds that Spillway needs to run the engine. Their CRDs are only ever created. */
  companions: ResourceDefinition[];
  isUndo: boolean;
  /** What the user has named: Deployments by their keys, webhook configurations, and resources by `referenceTo`. */
  named: { deployments: string[]; webhooks: string[]; skipped: string[] };
  isAlreadyStopped: boolean;
}

export interface Deployment extends KubeObject {
  spec: { replicas?: number; selector: LabelSelector; template: Pick<Pod, 'spec'> & Partial<KubeObject> };
  status?: { replicas?: number };
}

export interface WebhookConfiguration extends KubeObject {
  webhooks?: {
    clientConfig: { service?: { namespace: string; name: string } };
    failurePolicy?: string;
    rules?: { apiGroups?: string[] }[];
  }[];
}

export interface CustomResource extends KubeObject {
  spec?: object;
  status?: CommonStatus;
}

export interface OperatorObservation {
  /** Those that are the operator's for certain. */
  deployments: Deployment[];
  /** Those that only have an image of that name. */
  lookalikes: Deployment[];
  /** The pods of `deployments` that have not ended. */
  pods: Pod[];
  /** The ConfigMaps that they mount. */
  configMaps: KubeObject[];
  /** The files of each of `deployments`. */
  files: Record<string, string>[];
}

export interface KindObservation {
  definition: ResourceDefinition;
  crd?: InstalledCrd;
  /** Where its objects are read and written: the stored version, which needs no conversion webhook. */
  resource: Resource;
  objects: CustomResource[];
}

export interface Observation {
  operator: OperatorObservation;
  settings?: ReturnType<NonNullable<FormerOperator['carrySettings']>>;
  kinds: KindObservation[];
  /** The configurations that name one of the operator's API groups, and the Services that they call. */
  webhooks: WebhookConfiguration[];
  services: Service[];
  missingCompanions: ResourceDefinition[];
  /** The operator's kinds that Spillway lacks, of which there are objects. */
  unservedKinds: string[];
  /** The requests that the later steps need, and that the user may not make. */
  forbidden: string[];
  spillwayPods: Pod[];
  /** What the API's own hook says of each resource that is to change hands, by its UID. */
  verdicts: Map<string | undefined, HandBack>;
  /** The objects in the backup. */
  saved: KubeObject[];
}

export type Request =
  | { type: 'patch'; resource: Resource; live: KubeObject; patch: object; subresource?: 'status' }
  | { type: 'delete'; resource: Resource; live: KubeObject }
  | { type: 'create'; resource: Resource; object: KubeObject }
  | { type: 'install-crd'; crd: Crd }
  /** A merge patch of the operator's Deployment, which may be in another cluster. */
  | { type: 'scale'; live: Deployment; patch: object }
  | { type: 'await-stop'; live: Deployment };

export interface Step {
  summary: string;
  requests: Request[];
}

export type Note = Remark & { subject: string };

export interface Plan {
  notes: Note[];
  /** What remains to be done. The cluster is read and checked again after each stage. */
  stages: Step[][];
}

export const WEBHOOK_CONFIGURATIONS = ['Mutating', 'Validating'].map((type): Resource => ({
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: `${type}WebhookConfiguration`,
  plural: `${type.toLowerCase()}webhookconfigurations`,
  isClusterScoped: true,
}));

export const resourceOfWebhook = ({ kind }: KubeObject): Resource =>
  WEBHOOK_CONFIGURATIONS.find((each) => each.kind === kind) as Resource;

/** How the output names an object, and how `--skip` takes it. */
export const referenceTo = ({ kind, metadata }: KubeObject): string =>
  `${kind}/${metadata.namespace ? keyOf(metadata) : metadata.name}`;

export const about = (subject: KubeObject | string, ...remarks: Remark[]): Note[] =>
  remarks.map((remark) => ({
    ...remark,
    subject: typeof subject === 'string' ? subject : referenceTo(subject),
  }));
