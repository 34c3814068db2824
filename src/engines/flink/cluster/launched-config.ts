// Pods keep the configuration that they were launched with, which may not be what their spec gives today.
import type { KubeObject } from '../../../schema/object.ts';
import { configMapName, REVISION_LABEL, withoutNumber } from '../model/naming.ts';
import { isFromVariable, resolveProperties, SLOTS_KEY } from '../model/own-properties.ts';
import { isHighlyAvailable, LAUNCHED_WITH, propertyOf, type LaunchedSpec } from '../model/properties.ts';
import { AVAILABILITY_KEY, BACKEND_KEY, namesIn, namesOf } from '../model/property-names.ts';
import type { ClusterSpec } from '../model/spec.ts';
import { versionOf } from '../model/version.ts';
import type { RenderInput } from '../render/input.ts';
import { CONFIG_FILES } from '../render/config-files.ts';
import { CLUSTER_ID_KEY, type Properties } from '../render/config.ts';
import type { ConfigMap } from '../render/objects.ts';

const FLINK_CLUSTER_ID = '/default';

function valueIn({ data = {} }: Partial<ConfigMap>, keys: string[]): string | undefined {
  const lines = CONFIG_FILES.flatMap((name) => data[name]?.split('\n') ?? []);
  const line = lines.find((each) => keys.some((key) => each.startsWith(`${key}: `)));
  return line?.slice(line.indexOf(': ') + 2);
}

/** Under a key that is too new, or in a variable. An adopted launch has no pinned ConfigMap. */
export function lacksAvailability(spec: ClusterSpec, pinned?: ConfigMap): boolean {
  const version = versionOf(spec);
  const keys = version.source === 'stated' ? namesIn(version, AVAILABILITY_KEY) : namesOf(AVAILABILITY_KEY);
  const isSet = pinned ? valueIn(pinned, keys) : keys.some((key) => spec.flinkProperties?.[key]);
  return isHighlyAvailable(spec) && !isSet;
}

/** What a launch has in their place, if it ran without the backend or the slots that its variables set. */
function backendAndSlotsIn(spec: ClusterSpec, pinned: ConfigMap): [string, string][] {
  const { properties } = resolveProperties(spec);
  const launched: [string, string | undefined][] = [
    [BACKEND_KEY, valueIn(pinned, namesOf(BACKEND_KEY)) ?? 'hashmap'],
    [SLOTS_KEY, valueIn(pinned, [SLOTS_KEY])],
  ];
  return launched.flatMap(([key, value]) => {
    const wanted = namesOf(key).flatMap((name) => properties.get(name) ?? []);
    const plain = value?.replace(/^(['"])(.*)\1$/, '$2');
    return plain && wanted.some((each) => isFromVariable(each) && each.value !== plain) ? [[key, plain]] : [];
  });
}

const marked = (spec: ClusterSpec, values: [string, string | undefined][]): LaunchedSpec<ClusterSpec> =>
  values.length > 0 ? { ...spec, [LAUNCHED_WITH]: new Map(values) } : spec;

/** The spec of a launch, marked with whatever its Flink never learnt of. A rollback is rendered from it too. */
export function asLaunched(spec: ClusterSpec, pinned: ConfigMap | undefined): ClusterSpec {
  const availability: [string, undefined][] = lacksAvailability(spec, pinned)
    ? [[AVAILABILITY_KEY, undefined]]
    : [];
  return marked(spec, [...availability, ...(pinned ? backendAndSlotsIn(spec, pinned) : [])]);
}

/** A session cluster keeps Flink's own id if it has run with it, since the jars of its jobs are stored under that. */
function earlierClusterId(spec: ClusterSpec, live: ConfigMap): Properties {
  if (spec.job || !isHighlyAvailable(spec) || propertyOf(spec, CLUSTER_ID_KEY)) return {};
  const hadAvailability = !/^none$/i.test(valueIn(live, namesOf(AVAILABILITY_KEY)) ?? 'none');
  const id = valueIn(live, [CLUSTER_ID_KEY]) ?? FLINK_CLUSTER_ID;
  return hadAvailability && id === FLINK_CLUSTER_ID ? { [CLUSTER_ID_KEY]: id } : {};
}

/** The spec to render a launch from, given the ConfigMap of the launch before it. */
export function withEarlierSettings(
  { name, spec, launch }: RenderInput,
  children: KubeObject[],
): ClusterSpec {
  const live = children.find(
    (child): child is ConfigMap => child.kind === 'ConfigMap' && child.metadata.name === configMapName(name),
  );
  if (!live) return spec;
  const kept = { ...spec, flinkProperties: { ...spec.flinkProperties, ...earlierClusterId(spec, live) } };
  // A job could not restore its checkpoints into another backend, and may not fit into fewer slots. So those two
  // wait for an edit, which takes a savepoint and can be rolled back.
  const isRecovery = live.metadata.labels?.[REVISION_LABEL] === withoutNumber(launch.revision);
  return isRecovery && !(LAUNCHED_WITH in spec) ? marked(kept, backendAndSlotsIn(spec, live)) : kept;
}
