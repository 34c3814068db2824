// Each node gets its own copy of what the cluster and its group say, so a small spec can be a great deal of work.
import type { Finding } from '../../../api/finding.ts';
import { invalid } from '../../../api/spec-findings.ts';
import { inFigures } from '../../../manifests/limits.ts';
import type { ClusterSpec } from './cluster.ts';

const MAX_LOAD = 500_000;
const CHARACTERS_PER_VALUE = 100;

/** In values. A text counts once for each line, since a line may be a setting, and also by its length. */
function weightOf(value: unknown): number {
  if (typeof value === 'string')
    return value.split(/[\r\n]+/).length + Math.floor(value.length / CHARACTERS_PER_VALUE);
  if (typeof value !== 'object' || value === null) return 1;
  return Object.values(value).reduce((sum: number, member) => sum + weightOf(member), 1);
}

export function findOverload(spec: ClusterSpec): Finding | undefined {
  const { brokers, brokerConfigGroups = {}, cruiseControlConfig, ...shared } = spec;
  const groups = new Map(Object.entries(brokerConfigGroups).map(([name, group]) => [name, weightOf(group)]));
  const load = brokers.reduce(
    (sum, broker) => sum + weightOf(broker) + (groups.get(broker.brokerConfigGroup ?? '') ?? 0),
    brokers.length * weightOf(shared),
  );
  const size = `with the settings that they share written out, the nodes have ${inFigures(load)} values and lines`;
  return load > MAX_LOAD
    ? invalid(
        ['brokers'],
        `${size}, and the limit is ${inFigures(MAX_LOAD)}; shorten those, or split the cluster`,
      )
    : undefined;
}
