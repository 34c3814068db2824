import type { IEnvVar } from 'kubernetes-models/v1';
import { isRecord } from '../../../schema/object.ts';
import type { BrokerConfig } from './broker-fields.ts';
import type { ClusterSpec } from './cluster.ts';
import { readProperties, type Properties } from './properties.ts';

export const ZOOKEEPER = 'zookeeper';

/** One entry of `brokers`, with its group and the cluster's settings folded in. */
export interface DesiredNode {
  id: number;
  /** In `brokers`. */
  index: number;
  isBroker: boolean;
  isController: boolean;
  config: BrokerConfig;
  /** The user's static settings. */
  properties: Properties;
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

/** The last of a name wins, but `+X` prepends to X and `X+` appends. */
export function mergeEnv(variables: IEnvVar[]): IEnvVar[] {
  const merged = new Map<string, IEnvVar>();
  for (const variable of variables) {
    const name = variable.name.replace(/^\+|\+$/g, '');
    const [earlier, added] = [merged.get(name)?.value ?? '', variable.value ?? ''];
    const value = variable.name.startsWith('+') ? added + earlier : earlier + added;
    merged.set(name, name === variable.name ? variable : { name, value });
  }
  return [...merged.values()];
}

export function joinSuperUsers(...lists: (string | undefined)[]): Properties {
  const users = new Set(lists.flatMap((each) => each?.split(';') ?? []).map((user) => user.trim()));
  users.delete('');
  return users.size > 0 ? { 'super.users': [...users].join(';') } : {};
}

export const votersOf = (quorum: string): number[] =>
  quorum === ZOOKEEPER ? [] : quorum.split(',').map(Number);

/** The quorum is static: with one given, a node outside it is no controller, whatever its roles. */
export function resolveNodes(spec: ClusterSpec, quorum?: string): DesiredNode[] {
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
        isController: roles.includes('controller') && (!quorum || votersOf(quorum).includes(id)),
        config: { ...config, envs: [...(spec.envs ?? []), ...(config.envs ?? [])] },
        properties: { ...common, ...own, ...joinSuperUsers(common['super.users'], own['super.users']) },
      };
    },
  );
  return nodes.sort((a, b) => a.id - b.id);
}

/** What a new cluster with this spec would have. */
export function firstQuorum(spec: ClusterSpec): string {
  if (!spec.kRaft) return ZOOKEEPER;
  return resolveNodes(spec)
    .flatMap(({ id, isController }) => (isController ? [id] : []))
    .join(',');
}
