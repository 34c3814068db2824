import type { IEnvVar, IPodTemplateSpec } from 'kubernetes-models/v1';
import { isNative } from '../model/mode.ts';
import { configMapName, JOB_ID_LABEL, permitName, type Component } from '../model/naming.ts';
import { isHighlyAvailable, propertyOf } from '../model/properties.ts';
import { guardSidecar, jarFetcher, STOP_PAUSE } from './helper-containers.ts';
import { launchLabels, type RenderInput } from './input.ts';
import { applicationArguments, guardedStart, POD_ADDRESS } from './job-command.ts';
import { withKeptJars } from './kept-jars.ts';
import {
  sharedVolumesOf,
  NATIVE_CONFIG_VOLUME,
  podTemplate,
  type SharedVolume,
  type PodParts,
} from './pods.ts';
import { renderProbes } from './probes.ts';
import { CONFIG_DIRECTORY, literally, NATIVE_CONFIG_DIRECTORY } from './scripts.ts';
import { startScriptOf, withSingleStart } from './single-start.ts';
import { managerOf, resourcesOf } from './sizing.ts';

/** Flink looks for this name in a pod template. */
export const NATIVE_CONTAINER = 'flink-main-container';

function limitVariables(component: Component): IEnvVar[] {
  const prefix = component === 'jobmanager' ? 'JOB_MANAGER' : 'TASK_MANAGER';
  const variable = (resource: string, divisor: string): IEnvVar => ({
    name: `${prefix}_${resource.toUpperCase()}_LIMIT`,
    valueFrom: { resourceFieldRef: { containerName: component, resource: `limits.${resource}`, divisor } },
  });
  return [variable('cpu', '1m'), variable('memory', '1Mi')];
}

/** What a JobManager needs to run main() itself. The kubelet starts it only while its permit exists. */
function applicationParts(input: RenderInput, conf: string): Pick<PodParts, 'fetcher' | 'fixedVariables'> {
  const { name, spec, launch } = input;
  const permit = { configMapKeyRef: { name: permitName(name), key: launch.id } };
  return {
    fetcher: jarFetcher(input, spec.jobManager, conf),
    fixedVariables: [{ name: 'SPILLWAY_LAUNCH_PERMIT', valueFrom: permit }],
  };
}

function standaloneParts(input: RenderInput, component: Component): PodParts {
  const { name, spec, launch } = input;
  const manager = managerOf(spec, component);
  const application = component === 'jobmanager' && spec.job?.mode === 'Application' ? spec.job : undefined;
  // With high availability each JobManager publishes its own address, not the Service's.
  const ownsAddress = component === 'jobmanager' && isHighlyAvailable(spec);
  const address = ownsAddress
    ? [{ name: POD_ADDRESS, valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } }]
    : [];
  const ports = Object.entries(manager.ports).sort(([a], [b]) => (a < b ? -1 : 1));
  return {
    ...(application && applicationParts(input, CONFIG_DIRECTORY)),
    guard: component === 'jobmanager' ? guardSidecar(input, CONFIG_DIRECTORY) : undefined,
    labels: { ...launchLabels(input, component), ...(application && { [JOB_ID_LABEL]: launch.id }) },
    sharedVolumes: sharedVolumesOf(configMapName(name), spec),
    main: {
      name: component,
      args: application
        ? applicationArguments(input, application)
        : [
            ...(component === 'jobmanager' ? guardedStart(input) : []),
            component,
            ...(ownsAddress ? [`$(${POD_ADDRESS})`] : []),
          ],
      ports: [
        ...ports.map(([portName, containerPort]) => ({ name: portName, containerPort })),
        ...(manager.extraPorts ?? []),
      ],
      env: [...limitVariables(component), ...address],
      resources: resourcesOf(manager),
    },
  };
}

/** Flink adds volumes of its own under the usual names. */
function renamed({ volume, ...shared }: SharedVolume): SharedVolume {
  const name = volume.name.replace(/-volume$/, '');
  return shared.mountPath === CONFIG_DIRECTORY
    ? {
        volume: { name: NATIVE_CONFIG_VOLUME, configMap: { ...volume.configMap, defaultMode: 0o755 } },
        mountPath: NATIVE_CONFIG_DIRECTORY,
      }
    : { ...shared, volume: { ...volume, name } };
}

function nativeParts(input: RenderInput, component: Component): PodParts {
  const { name, spec } = input;
  const { extraPorts, resources } = managerOf(spec, component);
  const entryPath = startScriptOf(input) && propertyOf(spec, 'kubernetes.entry.path');
  return {
    ...(component === 'jobmanager' && spec.job && applicationParts(input, NATIVE_CONFIG_DIRECTORY)),
    guard: component === 'jobmanager' ? guardSidecar(input, NATIVE_CONFIG_DIRECTORY) : undefined,
    labels: {},
    sharedVolumes: sharedVolumesOf(configMapName(name), spec).map(renamed),
    main: {
      name: NATIVE_CONTAINER,
      ports: extraPorts,
      resources,
      env: entryPath ? [{ name: 'SPILLWAY_ENTRY_PATH', value: literally(entryPath) }] : [],
    },
  };
}

export function managerPod(input: RenderInput, component: Component): Required<IPodTemplateSpec> {
  const manager = managerOf(input.spec, component);
  const partsOf = isNative(input.spec) ? nativeParts : standaloneParts;
  const parts = withKeptJars(partsOf(input, component), input);
  const main = { ...parts.main, ...renderProbes(manager, input.settings), lifecycle: STOP_PAUSE };
  const template = podTemplate(input, manager, { ...parts, main, sidecars: manager.sidecars });
  const pod = component === 'jobmanager' ? withSingleStart(template.spec, input) : template.spec;
  return { ...template, spec: { ...pod, terminationGracePeriodSeconds: 60 } };
}
