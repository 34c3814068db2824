// Each node gets its own copy of what the cluster and its group say, so a small spec can be a great deal of work.
import { formatCount } from '../../../manifests/limits.ts';
import type { Finding } from '../../../schema/finding.ts';
import { invalid } from '../../../schema/spec-findings.ts';
import type { KafkaCluster } from './schema.ts';

const MAX_LOAD = 500_000;
const MAX_DISKS = 5000;
const CHARACTERS_PER_VALUE = 100;

/** A value's size in scalars. A text counts once for each line, which may be a setting, and also by its length. */
function weightOf(value: unknown): number {
  if (typeof value === 'string')
    return value.split(/[\r\n]+/).length + Math.floor(value.length / CHARACTERS_PER_VALUE);
  if (typeof value !== 'object' || value === null) return 1;
  return Object.values(value).reduce((sum: number, member) => sum + weightOf(member), 1);
}

function beyond(count: number, what: string, limit: number): Finding | undefined {
  const size = `with what they share written out, the nodes have ${formatCount(count)} ${what}`;
  return count > limit
    ? invalid(['brokers'], `${size}, and the limit is ${formatCount(limit)}; use fewer, or split the cluster`)
    : undefined;
}

export function findOverload({ metadata, spec }: KafkaCluster): Finding | undefined {
  const { brokers, brokerConfigGroups = {}, cruiseControlConfig, allowedNamespaces, ...shared } = spec;
  const groups = new Map(
    Object.entries(brokerConfigGroups).map(([name, group]) => [name, { ...group, weight: weightOf(group) }]),
  );
  let [load, disks] = [brokers.length * weightOf([shared, spec.propagateLabels && metadata.labels]), 0];
  for (const broker of brokers) {
    const group = groups.get(broker.brokerConfigGroup ?? '');
    const configs = [broker.brokerConfig, group];
    load += weightOf(broker) + (group?.weight ?? 0);
    // Every node's file names each controller.
    if (configs.some((config) => config?.processRoles?.includes('controller'))) load += brokers.length;
    for (const config of configs) disks += config?.storageConfigs?.length ?? 0;
  }
  return beyond(load, 'values and lines', MAX_LOAD) ?? beyond(disks, 'disks', MAX_DISKS);
}
