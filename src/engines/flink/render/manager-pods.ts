// The pods of the JobManager and the TaskManagers. Those that Flink makes are templates, which it completes.
import type { IEnvVar, IPodTemplateSpec } from 'kubernetes-models/v1';
import { literally } from '../../../schema/expansion.ts';
import {
  hasLauncher,
  isNative,
  mainContainerOf,
  managerOf,
  type Component,
  type SharedVolume,
} from '../model/cluster.ts';
import { namedPorts, permitName } from '../model/naming.ts';
import { repeatedPorts } from '../model/ports.ts';
import { isHighlyAvailable, propertyOf } from '../model/properties.ts';
import { guardSidecar, jarFetcher, STOP_PAUSE } from './helper-containers.ts';
import { launchLabels, type RenderInput } from './input.ts';
import { applicationArguments, guardedStart, POD_ADDRESS } from './job-command.ts';
import { withKeptJars } from './kept-jars.ts';
import { nativeStart, withNativeVolumes } from './native.ts';
import {
  NATIVE_CONFIG_VOLUME,
  renderPodTemplate,
  sharedVolumesOf,
  TASK_MANAGER_CONFIG_VOLUME,
  type PodParts,
} from './pods.ts';
import { renderProbes } from './probes.ts';
import { CONFIG_DIRECTORY, NATIVE_CONFIG_DIRECTORY } from './scripts.ts';
import { startScriptOf, withSingleStart } from './single-start.ts';
import { resourcesOf } from './sizing.ts';

/** Flink looks for this name in a pod template. */
export const NATIVE_CONTAINER = 'flink-main-container';

function limitVariables(component: Component, containerName: string): IEnvVar[] {
  const prefix = component === 'jobmanager' ? 'JOB_MANAGER' : 'TASK_MANAGER';
  const variable = (resource: string, divisor: string): IEnvVar => ({
    name: `${prefix}_${resource.toUpperCase()}_LIMIT`,
    valueFrom: { resourceFieldRef: { containerName, resource: `limits.${resource}`, divisor } },
  });
  return [variable('cpu', '1m'), variable('memory', '1Mi')];
}

/** What a JobManager needs to run main() itself. The kubelet starts it only while its permit exists. */
function applicationParts(input: RenderInput, conf: string): Pick<PodParts, 'fetcher' | 'fixedVariables'> {
  const { model, launch } = input;
  const permit = { configMapKeyRef: { name: permitName(model), key: launch.id } };
  return {
    fetcher: jarFetcher(input, model.jobManager, conf),
    fixedVariables: [{ name: 'SPILLWAY_LAUNCH_PERMIT', valueFrom: permit }],
  };
}

function standaloneParts(input: RenderInput, component: Component): PodParts {
  const { model, launch } = input;
  const { jobIdLabel } = model.naming;
  const manager = managerOf(model, component);
  const { name, ports = [] } = mainContainerOf(manager);
  const flinkPorts = namedPorts(model, component).sort((a, b) => (a.name < b.name ? -1 : 1));
  const repeats = repeatedPorts([...flinkPorts, ...ports]);
  const isJobManager = component === 'jobmanager';
  const application = isJobManager && model.job?.mode === 'Application' ? model.job : undefined;
  // With high availability each JobManager publishes its own address, not the Service's.
  const ownsAddress = isJobManager && isHighlyAvailable(model);
  const address = ownsAddress
    ? [{ name: POD_ADDRESS, valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } }]
    : [];
  return {
    ...(application && applicationParts(input, CONFIG_DIRECTORY)),
    guard: isJobManager ? guardSidecar(input, CONFIG_DIRECTORY) : undefined,
    labels: {
      ...launchLabels(input, component),
      ...(application && jobIdLabel && { [jobIdLabel]: launch.id }),
    },
    sharedVolumes: sharedVolumesOf(model),
    main: {
      name,
      args: application
        ? applicationArguments(input, application)
        : [
            ...(isJobManager ? guardedStart(input) : []),
            component,
            ...(ownsAddress ? [`$(${POD_ADDRESS})`] : []),
          ],
      ports: [...flinkPorts, ...ports.filter((port) => !repeats.includes(port))],
      env: [...(model.hasPlainPods ? [] : limitVariables(component, name)), ...address],
      resources: resourcesOf(manager),
    },
  };
}

/** A native JobManager is a standalone one with another command. */
function nativeJobManagerParts(input: RenderInput): PodParts {
  const { main, ...parts } = standaloneParts(input, 'jobmanager');
  return { ...parts, main: { ...main, ...nativeStart(input) } };
}

/** Flink adds the command, its port, and the usual mount of the configuration, which has no secrets or scripts. */
function nativeTaskManagerParts(input: RenderInput): PodParts {
  const { model } = input;
  const volume = { name: TASK_MANAGER_CONFIG_VOLUME, configMap: { name: model.naming.configMap } };
  return {
    labels: launchLabels(input, 'taskmanager'),
    sharedVolumes: [{ volume, mountPath: NATIVE_CONFIG_DIRECTORY }, ...model.sharedVolumes],
    main: { name: NATIVE_CONTAINER },
  };
}

/** Flink adds volumes of its own under the usual names, and its own configuration at the usual path. */
function besideFlinksVolumes({ volume, ...shared }: SharedVolume): SharedVolume {
  const name = volume.name.replace(/-volume$/, '');
  return shared.mountPath === CONFIG_DIRECTORY
    ? {
        volume: { name: NATIVE_CONFIG_VOLUME, configMap: { ...volume.configMap, defaultMode: 0o755 } },
        mountPath: NATIVE_CONFIG_DIRECTORY,
      }
    : { ...shared, volume: { ...volume, name } };
}

function launchedParts(input: RenderInput, component: Component): PodParts {
  const { model } = input;
  const { ports, resources } = mainContainerOf(managerOf(model, component));
  const entryPath = startScriptOf(input) && propertyOf(model, 'kubernetes.entry.path');
  return {
    ...(component === 'jobmanager' && model.job && applicationParts(input, NATIVE_CONFIG_DIRECTORY)),
    guard: component === 'jobmanager' ? guardSidecar(input, NATIVE_CONFIG_DIRECTORY) : undefined,
    labels: {},
    sharedVolumes: sharedVolumesOf(model).map(besideFlinksVolumes),
    main: {
      name: NATIVE_CONTAINER,
      ports,
      resources,
      env: entryPath ? [{ name: 'SPILLWAY_ENTRY_PATH', value: literally(entryPath) }] : [],
    },
  };
}

function partsOf(input: RenderInput, component: Component): PodParts {
  if (hasLauncher(input.model)) return launchedParts(input, component);
  if (!isNative(input.model)) return standaloneParts(input, component);
  return component === 'jobmanager' ? nativeJobManagerParts(input) : nativeTaskManagerParts(input);
}

export function managerPod(input: RenderInput, component: Component): Required<IPodTemplateSpec> {
  const { model, settings } = input;
  const whole = managerOf(model, component);
  const manager = { ...whole, template: whole.templateForFlink ?? whole.template };
  const { lifecycle } = mainContainerOf(manager);
  const parts = withKeptJars(partsOf(input, component), input);
  const main = {
    ...parts.main,
    ...(!model.hasPlainPods && renderProbes(manager, settings)),
    lifecycle: { ...STOP_PAUSE, ...lifecycle },
  };
  const template = renderPodTemplate(model, manager, { ...parts, main });
  const pod =
    component === 'jobmanager'
      ? withSingleStart(withNativeVolumes(template.spec, model), input)
      : template.spec;
  const { terminationGracePeriodSeconds = 60 } = pod;
  return { ...template, spec: { ...pod, terminationGracePeriodSeconds } };
}
