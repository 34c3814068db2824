// The counter job's manifests, read from examples/ and edited for tests and the demo.
import { readFileSync } from 'node:fs';
import { parseAllDocuments } from 'yaml';
import type { KubeObject } from '../../src/schema/object.ts';

interface Example extends KubeObject {
  spec: Record<string, object>;
}

/** The documents of a file in examples/, with YAML aliases expanded so that an edit changes one place. */
export function readExample(file: string): Example[] {
  const text = readFileSync(new URL(`../../examples/${file}`, import.meta.url), 'utf8');
  return parseAllDocuments(text).map((document) => JSON.parse(JSON.stringify(document.toJS())) as Example);
}

/** The job, its claim and its jar. */
export function counterWithLabel(label: string): [Example, Example, Example] {
  const [cluster, claim, jar] = readExample('flink/counter.yaml') as [Example, Example, Example];
  cluster.spec.job = { ...cluster.spec.job, args: ['--output', '/data/output', '--label', label] };
  return [cluster, claim, jar];
}

/** The counter job for a hub: on a volume that all clusters share, with a 10 s lease, and with its policy. */
export function counterWithFailover(label = 'v1'): [Example, ...Example[]] {
  const [cluster, claim, jar] = counterWithLabel(label);
  cluster.spec.job = { ...cluster.spec.job, failoverLeaseSeconds: 10 };
  claim.spec.accessModes = ['ReadWriteMany'];
  return [cluster, claim, jar, ...readExample('fleet/failover-policy.yaml')];
}

export const asList = (items: object[]): string => JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
