// All that the offline golden tests know of the source. Only this file follows when the source moves.
import { toCrd } from '../../src/schema/crd.ts';
import { formatPath } from '../../src/schema/finding.ts';
import { admit } from '../../src/manifests/admit.ts';
import { DEFAULT_KINDS } from '../../src/operator/kinds.ts';

const definitionOf = ({ apiVersion, kind }: any) =>
  DEFAULT_KINDS.find(
    ({ resource }) => resource.kind === kind && resource.apiVersion.startsWith(apiVersion.split('/')[0]),
  );

export const isServed = (manifest: any) => definitionOf(manifest) !== undefined;

export const crds = () => DEFAULT_KINDS.map((each) => toCrd(each));

/** What `spillway validate` and `spillway render` make of a manifest. */
export function evaluate(manifest: any): { findings: string[]; children?: any[] } {
  const definition = definitionOf(manifest)!;
  const { findings, object } = admit(definition, structuredClone(manifest));
  return {
    findings: findings.map(({ severity, path, message }) => `${severity} ${formatPath(path)}: ${message}`),
    children: object && definition.render(object),
  };
}
