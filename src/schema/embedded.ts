// Kubernetes' own types inside our kinds, in full, so that a typo in a volume or a container is reported.
// `scripts/kubernetes-schemas.ts` writes the data.
import type { IStatefulSetSpec } from 'kubernetes-models/apps/v1';
import type {
  IHorizontalPodAutoscalerBehavior,
  IHorizontalPodAutoscalerSpec,
  IMetricSpec,
} from 'kubernetes-models/autoscaling/v2';
import type { IIngressSpec } from 'kubernetes-models/networking.k8s.io/v1';
import type { IPodDisruptionBudgetSpec } from 'kubernetes-models/policy/v1';
import type * as core from 'kubernetes-models/v1';
import stored from './kubernetes-schemas.json' with { type: 'json' };
import type { Field, Schema } from './builders.ts';

/** A pod template in which everything is optional, even a container's name. */
export interface PodTemplate {
  metadata?: core.IPodTemplateSpec['metadata'];
  spec?: Omit<core.IPodSpec, 'containers'> & { containers?: Partial<core.IContainer>[] };
}

export interface EmbeddedTypes {
  Affinity: core.IAffinity;
  Container: core.IContainer;
  ContainerPort: core.IContainerPort;
  EmptyDirVolumeSource: core.IEmptyDirVolumeSource;
  EnvFromSource: core.IEnvFromSource;
  EnvVar: core.IEnvVar;
  HorizontalPodAutoscalerBehavior: IHorizontalPodAutoscalerBehavior;
  HorizontalPodAutoscalerSpec: Partial<IHorizontalPodAutoscalerSpec>;
  HostAlias: core.IHostAlias;
  IngressSpec: IIngressSpec;
  LoadBalancerIngress: core.ILoadBalancerIngress;
  LocalObjectReference: core.ILocalObjectReference;
  MetricSpec: IMetricSpec;
  /** Here `apiVersion` and `kind` may be left out, as in a StatefulSet's claim templates. */
  PersistentVolumeClaim: Partial<core.IPersistentVolumeClaim>;
  PersistentVolumeClaimSpec: core.IPersistentVolumeClaimSpec;
  /** A template that may have the fields of a whole Pod too, and may leave any field to another that it is merged with. */
  Pod: PodTemplate;
  PodDisruptionBudgetSpec: IPodDisruptionBudgetSpec;
  PodSecurityContext: core.IPodSecurityContext;
  PodTemplateSpec: PodTemplate;
  Probe: core.IProbe;
  Quantity: string | number;
  ResourceRequirements: core.IResourceRequirements;
  SecurityContext: core.ISecurityContext;
  ServiceSpec: core.IServiceSpec;
  StatefulSetSpec: Partial<Omit<IStatefulSetSpec, 'template'>> & { template?: PodTemplate };
  Toleration: core.IToleration;
  Volume: core.IVolume;
  VolumeMount: core.IVolumeMount;
}

/** A schema as it is stored: a string stands for the definition of that name. */
export type StoredSchema =
  | string
  | (Omit<Schema, 'items' | 'properties' | 'additionalProperties'> & {
      items?: StoredSchema;
      properties?: Record<string, StoredSchema>;
      additionalProperties?: StoredSchema;
    });

const QUANTITY_PATTERN = String.raw`^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,3})?$`;

// People write `cpu: 0.5`, which int-or-string rejects, and a CRD has no type for "number or string".
// So a quantity is untyped, with bounds that no object, list or boolean can meet.
const QUANTITY = {
  'x-kubernetes-preserve-unknown-fields': true,
  pattern: QUANTITY_PATTERN,
  not: { enum: [true, false] },
  minProperties: 1,
  maxProperties: 0,
  minItems: 1,
  maxItems: 0,
};

export function isQuantitySchema(schema: Schema): boolean {
  return schema.pattern === QUANTITY_PATTERN;
}

const { ObjectMeta, PodSpec } = stored.definitions;
const anyValues = (...names: string[]): Record<string, StoredSchema> =>
  Object.fromEntries(names.map((name) => [name, { 'x-kubernetes-preserve-unknown-fields': true }]));
const POD: StoredSchema = {
  type: 'object',
  properties: {
    apiVersion: 'string',
    kind: 'string',
    metadata: {
      type: 'object',
      properties: {
        ...ObjectMeta.properties,
        ...anyValues(
          'deletionGracePeriodSeconds',
          'deletionTimestamp',
          'generateName',
          'generation',
          'managedFields',
        ),
        ...anyValues('ownerReferences', 'resourceVersion', 'selfLink', 'uid'),
      },
    } as StoredSchema,
    spec: {
      type: 'object',
      properties: { ...PodSpec.properties, ...anyValues('ephemeralContainers') },
    } as StoredSchema,
    ...anyValues('status'),
  },
};

const definitions = { ...stored.definitions, Pod: POD } as Record<string, StoredSchema>;
const expanded = new Map<string, Schema>([
  ['Quantity', QUANTITY],
  ['IntOrString', { 'x-kubernetes-int-or-string': true }],
  ['string', { type: 'string' }],
  ['boolean', { type: 'boolean' }],
  ['int32', { type: 'integer', format: 'int32' }],
  ['int64', { type: 'integer', format: 'int64' }],
]);

function definitionOf(name: string): Schema {
  let schema = expanded.get(name);
  if (!schema) {
    const definition = definitions[name];
    if (!definition) throw new Error(`no schema for ${name}; add it to scripts/kubernetes-schemas.ts`);
    schema = definition === POD ? withNothingRequired(expand(definition)) : expand(definition);
    expanded.set(name, schema);
  }
  return schema;
}

function withNothingRequired({ required, items, properties, ...rest }: Schema): Schema {
  const members = Object.entries(properties ?? {}).map(([key, part]) => [key, withNothingRequired(part)]);
  return {
    ...rest,
    ...(items && { items: withNothingRequired(items) }),
    ...(properties && { properties: Object.fromEntries(members) }),
  };
}

function expand(schema: StoredSchema): Schema {
  if (typeof schema === 'string') return definitionOf(schema);
  const { items, properties, additionalProperties, ...rest } = schema;
  return {
    ...rest,
    ...(items && { items: expand(items) }),
    ...(additionalProperties && { additionalProperties: expand(additionalProperties) }),
    ...(properties && {
      properties: Object.fromEntries(Object.entries(properties).map(([key, part]) => [key, expand(part)])),
    }),
  };
}

export function embedded<Name extends keyof EmbeddedTypes>(
  name: Name,
  description: string,
): Field<EmbeddedTypes[Name]> {
  return { description, ...definitionOf(name) };
}

/** The Kubernetes type that a field was made from. Fields are copies, but share the definition's members. */
export function embeddedNameOf(schema: Schema): string | undefined {
  if (isQuantitySchema(schema)) return 'Quantity';
  if (!schema.properties) return undefined;
  return [...expanded].find(([, { properties }]) => properties === schema.properties)?.[0];
}
