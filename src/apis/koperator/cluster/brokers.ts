// Folds a group's and the cluster's settings into each entry of `brokers`, as Koperator does.
import { joinSuperUsers, type NodeRoles } from '../../../engines/kafka/model/nodes.ts';
import { readProperties, type KafkaConfig } from '../../../engines/kafka/model/properties.ts';
import { isRecord } from '../../../schema/object.ts';
import type { BrokerConfig } from './broker-fields.ts';
import type { ClusterSpec } from './schema.ts';

export interface ResolvedBroker extends NodeRoles {
  id: number;
  /** The entry's place in `brokers`. */
  index: number;
  config: BrokerConfig;
  /** The user's static settings. */
  properties: KafkaConfig;
}

const JOINED_MAPS = ['brokerAnnotations', 'brokerLabels', 'nodeSelector', 'nodePortExternalIP'];

function mergeResources(group: unknown, own: unknown): unknown {
  if (!isRecord(group) || !isRecord(own)) return own ?? group;
  const keys = Object.keys({ ...group, ...own });
  return Object.fromEntries(keys.map((key) => [key, mergeResources(group[key], own[key])]));
}

/** The node's own value wins; maps merge by key; lists join, its own entries first. */
function mergeConfig(group: BrokerConfig, own: BrokerConfig): BrokerConfig {
  const merged: Record<string, unknown> = { ...group };
  for (const [key, value] of Object.entries(own)) {
    const shared = merged[key];
    if (Array.isArray(value)) merged[key] = [...value, ...((shared as unknown[] | undefined) ?? [])];
    else if (JOINED_MAPS.includes(key) || /^resourceRequirements$|ecurityContext$/.test(key))
      merged[key] = mergeResources(shared, value);
    else if (value !== '') merged[key] = value;
  }
  const { storageConfigs = [] } = merged as BrokerConfig;
  return {
    ...merged,
    storageConfigs: storageConfigs.filter(
      (disk) => disk === storageConfigs.find(({ mountPath }) => mountPath === disk.mountPath),
    ),
    envs: [...(group.envs ?? []), ...(own.envs ?? [])],
  };
}

/** In order of their ids. */
export function resolveBrokers(spec: ClusterSpec): ResolvedBroker[] {
  const common = readProperties(spec.readOnlyConfig);
  const groups = new Map(Object.entries(spec.brokerConfigGroups ?? {}));
  const nodes = spec.brokers.map(
    ({ id, brokerConfigGroup = '', brokerConfig = {}, readOnlyConfig }, index) => {
      const config = mergeConfig(groups.get(brokerConfigGroup) ?? {}, brokerConfig);
      const roles = spec.kRaft ? (config.processRoles ?? []) : ['broker'];
      const own = readProperties(readOnlyConfig);
      return {
        id,
        index,
        isBroker: roles.includes('broker'),
        isController: roles.includes('controller'),
        config: { ...config, envs: [...(spec.envs ?? []), ...(config.envs ?? [])] },
        properties: { ...common, ...own, ...joinSuperUsers(common['super.users'], own['super.users']) },
      };
    },
  );
  return nodes.sort((a, b) => a.id - b.id);
}
