// Rewrites src/schema/kubernetes-schemas.json from the OpenAPI documents of the sandbox's API server.
// Run it after a change of Kubernetes version: `npx tsx scripts/kubernetes-schemas.ts`.
import { writeFile } from 'node:fs/promises';
import { startApiServer } from '../sandbox/api-server.ts';
import { kubectl } from '../sandbox/kubectl.ts';
import type { EmbeddedTypes, StoredSchema } from '../src/schema/embedded.ts';
import type { Schema } from '../src/schema/builders.ts';

interface Published extends Pick<Schema, 'type' | 'format' | 'enum' | 'required'> {
  $ref?: string;
  allOf?: Published[];
  items?: Published;
  properties?: Record<string, Published>;
  additionalProperties?: Published;
}

const GROUPS = [
  'api/v1',
  'apis/policy/v1',
  'apis/autoscaling/v2',
  'apis/apps/v1',
  'apis/networking.k8s.io/v1',
];
const ROOTS: Record<Exclude<keyof EmbeddedTypes, 'Pod' | 'Quantity'>, string> = {
  Affinity: 'core.v1',
  Container: 'core.v1',
  ContainerPort: 'core.v1',
  EmptyDirVolumeSource: 'core.v1',
  EnvFromSource: 'core.v1',
  EnvVar: 'core.v1',
  HorizontalPodAutoscalerBehavior: 'autoscaling.v2',
  HorizontalPodAutoscalerSpec: 'autoscaling.v2',
  HostAlias: 'core.v1',
  IngressSpec: 'networking.v1',
  LoadBalancerIngress: 'core.v1',
  LocalObjectReference: 'core.v1',
  MetricSpec: 'autoscaling.v2',
  PersistentVolumeClaim: 'core.v1',
  PersistentVolumeClaimSpec: 'core.v1',
  PodDisruptionBudgetSpec: 'policy.v1',
  PodSecurityContext: 'core.v1',
  PodTemplateSpec: 'core.v1',
  Probe: 'core.v1',
  ResourceRequirements: 'core.v1',
  SecurityContext: 'core.v1',
  ServiceSpec: 'core.v1',
  StatefulSetSpec: 'apps.v1',
  Toleration: 'core.v1',
  Volume: 'core.v1',
  VolumeMount: 'core.v1',
};
/** Types that `embedded.ts` defines by hand. */
const BUILT_IN: Record<string, string> = { Quantity: 'Quantity', IntOrString: 'IntOrString', Time: 'string' };
/** What a template's metadata can usefully hold. Go programs print `creationTimestamp: null` there. */
const TEMPLATE_METADATA = ['annotations', 'creationTimestamp', 'finalizers', 'labels', 'name', 'namespace'];
/** The operator completes these, so a user may give any part of one. */
const PARTIAL = ['HorizontalPodAutoscalerSpec', 'PodSpec', 'StatefulSetSpec'];

const published: Record<string, Published> = {};
const definitions = new Map<string, { id: string; schema: StoredSchema }>();

function define(id: string): string {
  const name = id.slice(id.lastIndexOf('.') + 1);
  const builtIn = BUILT_IN[name];
  if (builtIn) return builtIn;
  const known = definitions.get(name);
  if (known && known.id !== id) throw new Error(`${id} and ${known.id} would share the name ${name}`);
  if (known) return name;
  const source = published[id];
  if (!source) throw new Error(`the API server publishes no ${id}`);
  definitions.set(name, { id, schema: compact(adapt(name, source)) });
  return name;
}

function adapt(name: string, source: Published): Published {
  if (name === 'ObjectMeta') return forTemplates(source);
  if (!PARTIAL.includes(name)) return source;
  // No pod can be created with ephemeral containers, and the operator names a container that has no name.
  const { ephemeralContainers, ...properties } = source.properties ?? {};
  const container = { ...published['io.k8s.api.core.v1.Container'], required: undefined };
  if (properties.containers) properties.containers = { type: 'array', items: container };
  return { ...source, properties, required: undefined };
}

function forTemplates({ properties = {} }: Published): Published {
  const kept = Object.entries(properties).filter(([key]) => TEMPLATE_METADATA.includes(key));
  return { type: 'object', properties: Object.fromEntries(kept) };
}

/** Keeps shape alone. Defaults would change stored specs, and list keys would reject what pods accept. */
function compact(source: Published): StoredSchema {
  const { type, format, required, items, properties, additionalProperties } = source;
  const reference = source.$ref ?? source.allOf?.[0]?.$ref;
  if (reference) return define(reference.slice(reference.lastIndexOf('/') + 1));
  // Kubernetes reads an empty string as "not set".
  if (source.enum) return { type, enum: [...new Set([...source.enum, ''])] };
  if (type === 'string' || type === 'boolean') return type;
  if (type === 'integer') return format ?? 'int64';
  return {
    type,
    required,
    items: items && compact(items),
    additionalProperties: additionalProperties && compact(additionalProperties),
    properties:
      properties && Object.fromEntries(Object.entries(properties).map(([key, part]) => [key, compact(part)])),
  };
}

const server = await startApiServer();
try {
  const get = async <T>(path: string): Promise<T> =>
    JSON.parse(await kubectl(server.kubeconfig, ['get', '--raw', path])) as T;
  for (const group of GROUPS) {
    const { components } = await get<{ components: { schemas: typeof published } }>(`/openapi/v3/${group}`);
    Object.assign(published, components.schemas);
  }
  for (const [name, group] of Object.entries(ROOTS)) define(`io.k8s.api.${group}.${name}`);

  const { gitVersion } = await get<{ gitVersion: string }>('/version');
  // One definition a line keeps the file small and its diffs readable.
  const lines = [...definitions].map(([name, { schema }]) => `"${name}":${JSON.stringify(schema)}`).sort();
  await writeFile(
    new URL('../src/schema/kubernetes-schemas.json', import.meta.url),
    `{"kubernetes":"${gitVersion}","definitions":{\n${lines.join(',\n')}\n}}\n`,
  );
  console.log(`Wrote ${lines.length} definitions from Kubernetes ${gitVersion}.`);
} finally {
  await server.stop();
}
