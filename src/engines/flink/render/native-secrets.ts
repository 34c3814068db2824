// Gets secret properties into the pods that Flink makes, past the ConfigMap that Flink writes for them.
import type { IContainer, IPodSpec } from 'kubernetes-models/v1';
import { managerOf, type ClusterModel, type Component, type Properties } from '../model/cluster.ts';
import { NATIVE_CONTAINER } from './manager-pods.ts';
import { CONFIG_VOLUME, NATIVE_CONFIG_VOLUME, withRestrictedContext } from './pods.ts';
import {
  CONFIG_DIRECTORY,
  MERGE_SCRIPT_FILE,
  MERGED_CONFIG_DIRECTORY,
  NATIVE_CONFIG_DIRECTORY,
} from './scripts.ts';

export const MERGE_CONTAINER = 'spillway-config';
const MERGED_VOLUME = 'spillway-config';
/** Requests equal limits, as in Flink's own container, so that the pod keeps its quality of service. */
const MERGE_RESOURCES = { cpu: '100m', memory: '64Mi' };

/** The variable that Flink would write into a pod for this property, if it is one of those. */
export function variableOfProperty(key: string): { component: Component; name: string } | undefined {
  const [, role, name] = /^containerized\.(master|taskmanager)\.env\.(.+)$/.exec(key) ?? [];
  return name ? { component: role === 'master' ? 'jobmanager' : 'taskmanager', name } : undefined;
}

function withFlinkContainer(pod: IPodSpec, change: (container: IContainer) => IContainer): IPodSpec {
  const containers = pod.containers.map((each) => (each.name === NATIVE_CONTAINER ? change(each) : each));
  return { ...pod, containers };
}

function withVariable(container: IContainer, name: string, value: string): IContainer {
  const others = container.env?.filter((variable) => variable.name !== name) ?? [];
  return { ...container, env: [...others, { name, value }] };
}

export function withPropertyVariables(pod: IPodSpec, component: Component, properties: Properties): IPodSpec {
  return withFlinkContainer(pod, (container) =>
    Object.entries(properties).reduce((result, [key, value]) => {
      const variable = variableOfProperty(key);
      return variable?.component === component ? withVariable(result, variable.name, value) : result;
    }, container),
  );
}

/** Has a TaskManager read our mount of the configuration, which has the secrets, in place of the one that Flink adds. */
export function withOurConfig(pod: IPodSpec): IPodSpec {
  return withFlinkContainer(pod, (container) =>
    withVariable(container, 'FLINK_CONF_DIR', NATIVE_CONFIG_DIRECTORY),
  );
}

/**
 * Under a launcher, an init container adds the secret properties to Flink's file, in memory. They cannot be options of the
 * command: a JobManager writes every property that is not in its file into its TaskManagers' pods.
 */
export function withMergedConfig(pod: IPodSpec, model: ClusterModel, component: Component): IPodSpec {
  const merged = { name: MERGED_VOLUME, mountPath: MERGED_CONFIG_DIRECTORY };
  const merger: IContainer = {
    name: MERGE_CONTAINER,
    image: model.image.name,
    imagePullPolicy: model.image.pullPolicy,
    command: ['bash', `${NATIVE_CONFIG_DIRECTORY}/${MERGE_SCRIPT_FILE}`],
    resources: { requests: MERGE_RESOURCES, limits: MERGE_RESOURCES },
    volumeMounts: [
      // Flink adds this volume to the pod.
      { name: CONFIG_VOLUME, mountPath: CONFIG_DIRECTORY, readOnly: true },
      { name: NATIVE_CONFIG_VOLUME, mountPath: NATIVE_CONFIG_DIRECTORY, readOnly: true },
      merged,
    ],
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
  return {
    ...withFlinkContainer(pod, (container) => ({
      ...withVariable(container, 'FLINK_CONF_DIR', MERGED_CONFIG_DIRECTORY),
      volumeMounts: [...(container.volumeMounts ?? []), { ...merged, readOnly: true }],
    })),
    initContainers: [
      withRestrictedContext(merger, managerOf(model, component)),
      ...(pod.initContainers ?? []),
    ],
    volumes: [...(pod.volumes ?? []), { name: MERGED_VOLUME, emptyDir: { medium: 'Memory' } }],
  };
}
