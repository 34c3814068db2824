// Turns a kind's definition into its CustomResourceDefinition.
import type { ResourceDefinition } from './resource-definition.ts';
import type { KubeObject } from './object.ts';
import type { Field, Schema, Support } from './builders.ts';

export interface Crd extends KubeObject {
  spec: {
    group: string;
    scope: 'Namespaced' | 'Cluster';
    names: {
      kind: string;
      listKind: string;
      plural: string;
      singular: string;
      shortNames?: string[];
      categories?: string[];
    };
    versions: {
      name: string;
      served: boolean;
      storage: boolean;
      schema: { openAPIV3Schema: Schema };
      subresources: { status: object; scale?: ResourceDefinition['scale'] };
      additionalPrinterColumns: ResourceDefinition['columns'];
    }[];
  };
}

/** Every CRD of Spillway's has this category, which tells it from another operator's CRD of the same name. */
export const CATEGORY = 'spillway';

/** The API server refuses a CRD in these groups unless it says whether the Kubernetes project approved it. */
const PROTECTED_GROUP = /(^|\.)(k8s|kubernetes)\.io$/;
const APPROVAL = {
  'api-approved.kubernetes.io': 'unapproved, the group is kept so that existing manifests apply unchanged',
};

/** The API server does not enforce the int32 format, and a larger number would fail only later, in a child. */
const INT32_BOUNDS = { minimum: -(2 ** 31), maximum: 2 ** 31 - 1 };

function explain({ level, note, except = [] }: Support): string {
  const treatment = level === 'ignored' ? 'Ignored' : 'Refused';
  const allowed = except.map((value) => JSON.stringify(value)).join(' or ');
  return `${treatment} by Spillway${allowed && ` unless ${allowed}`}: ${note}${note.endsWith('.') ? '' : '.'}`;
}

function withoutMembers({ type, items }: Schema): Schema {
  return items
    ? { type, items: withoutMembers(items) }
    : { type, 'x-kubernetes-preserve-unknown-fields': true };
}

function toOpenApi(field: Field<unknown, boolean>, abridged: string[]): Schema {
  const { support, form, limit, isRequired, properties, items, additionalProperties, ...schema } = field;
  return {
    ...(schema.format === 'int32' && INT32_BOUNDS),
    ...schema,
    ...(support && { description: `${schema.description ?? ''} ${explain(support)}`.trim() }),
    ...(items && { items: toOpenApi(items, abridged) }),
    ...(additionalProperties && { additionalProperties: toOpenApi(additionalProperties, abridged) }),
    // The API server drops an empty map, and Argo CD would then show the CRD as out of sync.
    ...(properties &&
      Object.keys(properties).length > 0 && {
        properties: Object.fromEntries(
          Object.entries(properties).map(([name, member]) => [
            name,
            abridged.includes(name) ? withoutMembers(member) : toOpenApi(member, abridged),
          ]),
        ),
      }),
  };
}

export function toCrd({ resource, olderVersions = [], ...rest }: ResourceDefinition): Crd {
  const { shortNames, categories, schema, columns, scale, abridged = [] } = rest;
  const { apiVersion, kind, plural } = resource;
  const [group = '', version = ''] = apiVersion.split('/');
  const properties: Record<string, Schema> = {
    apiVersion: { type: 'string' },
    kind: { type: 'string' },
    metadata: { type: 'object' },
    ...schema.properties,
  };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}`, ...(PROTECTED_GROUP.test(group) && { annotations: APPROVAL }) },
    spec: {
      group,
      scope: resource.isClusterScoped ? 'Cluster' : 'Namespaced',
      names: {
        kind,
        listKind: `${kind}List`,
        plural,
        singular: kind.toLowerCase(),
        ...(shortNames.length > 0 && { shortNames }),
        categories: [...new Set([...(categories ?? []), CATEGORY])],
      },
      versions: [version, ...olderVersions].map((name) => ({
        name,
        served: true,
        storage: name === version,
        subresources: { status: {}, ...(scale && { scale }) },
        additionalPrinterColumns: columns,
        schema: { openAPIV3Schema: toOpenApi({ ...schema, properties }, abridged) },
      })),
    },
  };
}
