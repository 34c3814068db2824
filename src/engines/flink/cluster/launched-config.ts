// Pods keep the configuration that they were launched with, which may not be what their spec would give today. So
// a running launch is judged by what its ConfigMap really holds.
import type { KubeObject } from '../../../schema/object.ts';
import type { ClusterModel, Properties } from '../model/cluster.ts';
import { withoutNumber } from '../model/naming.ts';
import { resolveProperties, SLOTS_KEY } from '../model/own-properties.ts';
import { isHighlyAvailable, propertyOf } from '../model/properties.ts';
import { AVAILABILITY_KEY, BACKEND_KEY, namesIn, namesOf } from '../model/property-names.ts';
import { CONFIG_FILES } from '../render/config-files.ts';
import { CLUSTER_ID_KEY } from '../render/config.ts';
import type { RenderInput } from '../render/input.ts';
import type { ConfigMap } from '../render/objects.ts';

const FLINK_CLUSTER_ID = '/default';

function valueIn({ data = {} }: Partial<ConfigMap>, keys: string[]): string | undefined {
  const lines = CONFIG_FILES.flatMap((name) => data[name]?.split('\n') ?? []);
  const line = lines.find((each) => keys.some((key) => each.startsWith(`${key}: `)));
  return line?.slice(line.indexOf(': ') + 2);
}

/**
 * Whether the model has high availability that its Flink never learnt of, because the key is too new for it or is
 * set through a variable. An adopted launch has no pinned ConfigMap.
 */
export function lacksAvailability(model: ClusterModel, pinned?: ConfigMap): boolean {
  const { version } = model;
  const keys = version.source === 'stated' ? namesIn(version, AVAILABILITY_KEY) : namesOf(AVAILABILITY_KEY);
  const isSet = pinned ? valueIn(pinned, keys) : keys.some((key) => model.properties[key]);
  return isHighlyAvailable(model) && !isSet;
}

/** The backend and the slots that a launch really has, where they are not those that its variables set. */
function backendAndSlotsIn(model: ClusterModel, pinned: ConfigMap): [string, string][] {
  const { properties } = resolveProperties(model);
  const launched: [string, string | undefined][] = [
    [BACKEND_KEY, valueIn(pinned, namesOf(BACKEND_KEY)) ?? 'hashmap'],
    [SLOTS_KEY, valueIn(pinned, [SLOTS_KEY])],
  ];
  return launched.flatMap(([key, value]) => {
    const wanted = namesOf(key).flatMap((name) => properties.get(name) ?? []);
    const plain = value?.replace(/^(['"])(.*)\1$/, '$2');
    return plain && wanted.some((each) => each.isFromVariable && each.value !== plain) ? [[key, plain]] : [];
  });
}

const launchedWith = (model: ClusterModel, values: [string, string | undefined][]): ClusterModel =>
  values.length > 0 ? { ...model, launchedWith: new Map(values) } : model;

/** The model of a launch, with the values that its Flink really has. A rollback is rendered from it too. */
export function asLaunched(model: ClusterModel, pinned: ConfigMap | undefined): ClusterModel {
  const availability: [string, undefined][] = lacksAvailability(model, pinned)
    ? [[AVAILABILITY_KEY, undefined]]
    : [];
  return launchedWith(model, [...availability, ...(pinned ? backendAndSlotsIn(model, pinned) : [])]);
}

/** A session cluster keeps Flink's own id if it has run with it, since the jars of its jobs are stored under that. */
function earlierClusterId(model: ClusterModel, live: ConfigMap): Properties {
  if (model.job || !isHighlyAvailable(model) || propertyOf(model, CLUSTER_ID_KEY)) return {};
  const hadAvailability = !/^none$/i.test(valueIn(live, namesOf(AVAILABILITY_KEY)) ?? 'none');
  const id = valueIn(live, [CLUSTER_ID_KEY]) ?? FLINK_CLUSTER_ID;
  return hadAvailability && id === FLINK_CLUSTER_ID ? { [CLUSTER_ID_KEY]: id } : {};
}

/** The model to render a launch from, given the ConfigMap of the launch before it. */
export function withEarlierSettings({ model, launch }: RenderInput, children: KubeObject[]): ClusterModel {
  const live = children.find(
    (child): child is ConfigMap =>
      child.kind === 'ConfigMap' && child.metadata.name === model.naming.configMap,
  );
  if (!live) return model;
  const kept = { ...model, properties: { ...model.properties, ...earlierClusterId(model, live) } };
  // A job could not restore its checkpoints into another backend, and may not fit into fewer slots. So those two
  // wait for an edit, which takes a savepoint and can be rolled back.
  const isRecovery = live.metadata.labels?.[model.naming.revisionLabel] === withoutNumber(launch.revision);
  return isRecovery && !model.launchedWith ? launchedWith(kept, backendAndSlotsIn(model, live)) : kept;
}
