// The properties of a native cluster. A launcher runs Flink's own client, which makes the JobManager's Deployment,
// so whatever the model says about pods must reach them through Flink's keys and pod templates.
import type { Labels } from '../../../schema/object.ts';
import { parseQuantity } from '../../../schema/quantity.ts';
import {
  COMPONENTS,
  mainContainerOf,
  managerOf,
  type ClusterModel,
  type Component,
  type Properties,
} from '../model/cluster.ts';
import { propertyOf } from '../model/properties.ts';
import { isHadoopVolume } from '../model/store-access.ts';
import { isAtLeast } from '../model/version.ts';
import { launchLabels, type RenderInput } from './input.ts';
import { CONFIG_DIRECTORY, NATIVE_CONFIG_DIRECTORY } from './scripts.ts';
import { startScriptOf } from './single-start.ts';

export const templateFile = (component: Component): string => `${component}-pod-template.yaml`;

/** Leaves out the entries that are absent, empty or zero. */
export function presentProperties(entries: Record<string, string | number | false | undefined>): Properties {
  return Object.fromEntries(
    Object.entries(entries).flatMap(([key, value]) => (value ? [[key, String(value)]] : [])),
  );
}

function cpuProperties(model: ClusterModel, component: Component): Properties {
  const manager = managerOf(model, component);
  const { requests, limits } = mainContainerOf(manager).resources ?? {};
  const limit = parseQuantity(limits?.cpu);
  const amount = manager.cpus || parseQuantity(requests?.cpu) || limit;
  return presentProperties({
    [`kubernetes.${component}.cpu${isAtLeast(model.version, 1, 17) ? '.amount' : ''}`]: amount,
    [`kubernetes.${component}.cpu.limit-factor`]:
      amount && limit && limit > amount ? limit / amount : undefined,
  });
}

/** What the model's other fields stand for. A user's own property replaces any of these. */
export function nativeDefaultProperties(model: ClusterModel): Properties {
  const { jobManager, taskManager } = model;
  return {
    ...cpuProperties(model, 'jobmanager'),
    ...cpuProperties(model, 'taskmanager'),
    ...model.impliedProperties,
    ...presentProperties({
      'kubernetes.jobmanager.service-account': jobManager.template.spec.serviceAccountName,
      'kubernetes.taskmanager.service-account': taskManager.template.spec.serviceAccountName,
      'kubernetes.jobmanager.replicas': jobManager.replicas > 1 && jobManager.replicas,
    }),
  };
}

/** Flink's notation for a map, `a:1,b:2`. */
const pairs = (labels: Labels): string =>
  Object.entries(labels)
    .map((pair) => pair.join(':'))
    .join(',');

/** These give Flink's objects our owner and labels, and Flink's pods our image and templates. */
export function nativeFixedProperties(input: RenderInput): Properties {
  const script = startScriptOf(input);
  const { model } = input;
  const { owner, image, version, jobManager } = model;
  const { apiVersion, kind, name, namespace, uid } = owner;
  const { app, ...labels } = launchLabels(input);
  const properties = presentProperties({
    'kubernetes.cluster-id': name,
    'kubernetes.namespace': namespace,
    [`kubernetes.container.image${isAtLeast(version, 1, 17) ? '.ref' : ''}`]: image.name,
    'kubernetes.container.image.pull-policy': image.pullPolicy,
    'kubernetes.container.image.pull-secrets': jobManager.template.spec.imagePullSecrets
      ?.map((secret) => secret.name)
      .join(';'),
    'kubernetes.jobmanager.owner.reference':
      uid && pairs({ apiVersion, kind, name, uid, controller: 'true' }),
    'kubernetes.entry.path': script && `${NATIVE_CONFIG_DIRECTORY}/${script}`,
    // The pod templates mount Hadoop's configuration already.
    'kubernetes.decorator.hadoop-conf-mount.enabled': model.sharedVolumes.some(isHadoopVolume) && 'false',
  });
  for (const component of COMPONENTS) {
    const key = `kubernetes.${component}.labels`;
    properties[key] = [propertyOf(model, key), pairs(labels)].filter(Boolean).join(',');
    properties[`kubernetes.pod-template-file.${component}`] =
      `${CONFIG_DIRECTORY}/${templateFile(component)}`;
  }
  return properties;
}
