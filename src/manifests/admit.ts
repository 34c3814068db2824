// What a cluster would make of a manifest: first the API server's verdict, then the operator's.
import { withDefaults } from '../schema/defaults.ts';
import { type Finding, isBlocking } from '../schema/finding.ts';
import { toJson } from '../schema/json.ts';
import type { ResourceDefinition } from '../schema/resource-definition.ts';
import type { KubeObject } from '../schema/object.ts';
import { type Schema, text } from '../schema/builders.ts';
import { checkStructure, findUnknownFields } from '../schema/structure.ts';
import { MAX_OBJECT_BYTES, MIB } from './limits.ts';
import { checkMetadata, METADATA, nameIn } from './metadata.ts';

const schemasByKind = new WeakMap<ResourceDefinition, Schema>();

export function wholeSchema(kind: ResourceDefinition): Schema {
  let schema = schemasByKind.get(kind);
  if (!schema) {
    const implied = { apiVersion: text(''), kind: text(''), metadata: METADATA };
    schema = { ...kind.schema, properties: { ...implied, ...kind.schema.properties } };
    schemasByKind.set(kind, schema);
  }
  return schema;
}

/** What the API server would say, under strict field validation. */
export function checkAsServer(kind: ResourceDefinition, manifest: Record<string, unknown>): Finding[] {
  const { status, ...written } = manifest;
  if (Buffer.byteLength(toJson(written)) > MAX_OBJECT_BYTES) {
    const message = `the object is larger than the ${MAX_OBJECT_BYTES / MIB} MiB that the API server takes; move files into ConfigMaps of their own`;
    return [{ severity: 'invalid', path: ['spec'], message }];
  }
  return [
    ...checkMetadata(written.metadata),
    ...checkStructure(wholeSchema(kind), written),
    ...findUnknownFields(kind.schema.properties?.status ?? {}, status, ['status']),
  ];
}

/**
 * Every finding, and unless one blocks it, the object that the operator would see: defaults filled, no
 * status. `namespace` is for a manifest that names none; as with kubectl, naming another is an error.
 */
export function admit(
  kind: ResourceDefinition,
  manifest: Record<string, unknown>,
  namespace?: string,
): { findings: Finding[]; object?: KubeObject } {
  const findings = checkAsServer(kind, manifest);
  if (findings.some(isBlocking)) return { findings };

  const { status, ...written } = manifest;
  const filled = withDefaults(wholeSchema(kind), written) as unknown as KubeObject;
  const metadata = {
    ...filled.metadata,
    name: nameIn(filled.metadata) ?? '',
    namespace: kind.resource.isClusterScoped
      ? undefined
      : filled.metadata.namespace || (namespace ?? 'default'),
  };
  if (namespace !== undefined && metadata.namespace && metadata.namespace !== namespace) {
    const message = `is ${metadata.namespace}, but --namespace says ${namespace}; remove one of them`;
    findings.push({ severity: 'invalid', path: ['metadata', 'namespace'], message });
  }
  const object = { ...filled, metadata };
  const all = [...findings, ...kind.check(object)];
  return all.some(isBlocking) ? { findings: all } : { findings: all, object };
}
