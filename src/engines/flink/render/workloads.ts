// The objects that a revision pins: whatever would restart a pod if it changed.
import type { IPodTemplateSpec, IVolume } from 'kubernetes-models/v1';
import { toJson } from '../../../schema/json.ts';
import { jarFetcherOf } from '../model/jar.ts';
import { isNative } from '../model/mode.ts';
import {
  componentName,
  configMapName,
  launcherName,
  permitName,
  selectorLabels,
  submitterName,
  type Component,
} from '../model/names.ts';
import { isHighlyAvailable } from '../model/properties.ts';
import type { ManagerSpec } from '../model/spec.ts';
import { launchLabels, sidecarOrderOf, type Blueprint } from './blueprint.ts';
import { launcherPod, submitterPod } from './client-pods.ts';
import { expansionFiles } from './config-expansion.ts';
import { configFiles } from './config-files.ts';
import { propertiesOf } from './config.ts';
import { defaultLogFiles } from './log-files.ts';
import { managerPod } from './manager-pods.ts';
import { templateFile } from './native.ts';
import type { ConfigMap, Workload } from './objects.ts';
import { FETCH_SCRIPT_FILE, GUARDED_START_FILE, SCRIPTS, SUBMIT_SCRIPT_FILE } from './scripts.ts';
import { SINGLE_START, SINGLE_START_FILE, startScriptOf } from './single-start.ts';
import { managerOf } from './sizing.ts';

type Claims = NonNullable<ManagerSpec['volumeClaimTemplates']>;

/** The members' names are stored in ControllerRevisions. */
export interface PinnedObjects {
  configMap: ConfigMap;
  permit?: ConfigMap;
  /** In the native modes Flink makes these two. */
  jobManager?: Workload;
  taskManager?: Workload;
  /** A guard that runs as a Job: a preflight's, or that of a launch whose JobManager has none beside it. */
  guard?: Workload;
  /** Or the launcher of a native cluster. */
  submitter?: Workload;
}

function scriptsOf({ spec, launch }: Blueprint): Record<string, string> {
  const mode = spec.job?.mode;
  const isNeeded: Record<string, unknown> = {
    [SUBMIT_SCRIPT_FILE]: mode && mode !== 'Application',
    [GUARDED_START_FILE]: sidecarOrderOf(launch),
    [FETCH_SCRIPT_FILE]: jarFetcherOf(spec) === 'flink',
  };
  return Object.fromEntries(Object.entries(SCRIPTS).filter(([file]) => isNeeded[file]));
}

export function nativeLogFiles(logFiles: Record<string, string>): Record<string, string> {
  return { 'log4j-session.properties': logFiles['log4j-cli.properties'] ?? '' };
}

function nativeFiles(blueprint: Blueprint, logFiles: Record<string, string>): Record<string, string> {
  const templateOf = (component: Component): string => {
    const { metadata, spec } = withEphemeralClaims(blueprint, component);
    // Flink's keys name the service accounts.
    return toJson(
      { apiVersion: 'v1', kind: 'Pod', metadata, spec: { ...spec, serviceAccountName: undefined } },
      2,
    );
  };
  return {
    ...nativeLogFiles(logFiles),
    [templateFile('jobmanager')]: templateOf('jobmanager'),
    [templateFile('taskmanager')]: templateOf('taskmanager'),
  };
}

export function configMap(blueprint: Blueprint): ConfigMap {
  const { name, spec, version } = blueprint;
  const logFiles = defaultLogFiles(version);
  return {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: configMapName(name), labels: launchLabels(blueprint) },
    data: {
      ...logFiles,
      ...(isNative(spec) && nativeFiles(blueprint, logFiles)),
      ...spec.logConfig,
      ...configFiles(propertiesOf(blueprint), version),
      ...scriptsOf(blueprint),
      ...(startScriptOf(blueprint) === SINGLE_START_FILE && { [SINGLE_START_FILE]: SINGLE_START }),
      ...expansionFiles(spec),
    },
  };
}

/**
 * An Application-mode JobManager needs this key to start. Where a restart could rewind the job, the
 * operator deletes the ConfigMap: a lost JobManager then stays down, with its checkpoints intact.
 */
function launchPermit(blueprint: Blueprint): ConfigMap {
  const metadata = { name: permitName(blueprint.name), labels: launchLabels(blueprint) };
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { [blueprint.launch.id]: 'granted' } };
}

function ephemeralVolume({ metadata = {}, spec = {} }: Claims[number]): IVolume {
  const { name = '', labels, annotations } = metadata;
  return { name, ephemeral: { volumeClaimTemplate: { metadata: { labels, annotations }, spec } } };
}

function withEphemeralClaims(blueprint: Blueprint, component: Component): Required<IPodTemplateSpec> {
  const template = managerPod(blueprint, component);
  const claims = managerOf(blueprint.spec, component).volumeClaimTemplates ?? [];
  const volumes = [...(template.spec.volumes ?? []), ...claims.map(ephemeralVolume)];
  return { ...template, spec: { ...template.spec, volumes } };
}

function managerWorkload(blueprint: Blueprint, component: Component): Workload {
  const { spec } = blueprint;
  const isTaskManager = component === 'taskmanager';
  const kind = isTaskManager ? spec.taskManager.deploymentType : 'StatefulSet';
  const name = componentName(blueprint.name, component);
  const claims = managerOf(spec, component).volumeClaimTemplates;
  return {
    apiVersion: 'apps/v1',
    kind,
    metadata: { name, labels: launchLabels(blueprint, component) },
    spec: {
      replicas: managerOf(spec, component).replicas,
      selector: { matchLabels: selectorLabels(blueprint.name, component) },
      ...(kind === 'Deployment'
        ? { strategy: { type: 'Recreate' }, template: withEphemeralClaims(blueprint, component) }
        : {
            serviceName: name,
            podManagementPolicy: isTaskManager || isHighlyAvailable(spec) ? 'Parallel' : undefined,
            template: managerPod(blueprint, component),
            volumeClaimTemplates: claims?.map(({ metadata, spec: claim }) => ({ metadata, spec: claim })),
          }),
    },
  };
}

function oneShot(blueprint: Blueprint, name: string, template: IPodTemplateSpec): Workload {
  const metadata = { name, labels: launchLabels(blueprint) };
  return { apiVersion: 'batch/v1', kind: 'Job', metadata, spec: { backoffLimit: 0, template } };
}

export function renderPinned(blueprint: Blueprint): PinnedObjects {
  const { name, spec } = blueprint;
  const { job } = spec;
  const isApplication = job?.mode === 'Application';
  const common = {
    configMap: configMap(blueprint),
    permit: isApplication ? launchPermit(blueprint) : undefined,
  };
  if (isNative(spec))
    return {
      ...common,
      submitter: oneShot(blueprint, launcherName(name, isApplication), launcherPod(blueprint)),
    };
  const managers = {
    jobManager: managerWorkload(blueprint, 'jobmanager'),
    taskManager: managerWorkload(blueprint, 'taskmanager'),
  };
  if (!job || isApplication) return { ...common, ...managers };
  return {
    ...common,
    ...managers,
    submitter: oneShot(blueprint, submitterName(name), submitterPod(blueprint, job)),
  };
}
