// The objects that a revision pins: whatever would restart a pod if it changed.
import type { IPersistentVolumeClaim, IPodTemplateSpec, IVolume } from 'kubernetes-models/v1';
import { toJson } from '../../../schema/json.ts';
import { hasLauncher, isNative, managerOf, type Component } from '../model/cluster.ts';
import { jarFetcherOf } from '../model/jar.ts';
import { permitName, selectorLabels } from '../model/naming.ts';
import { isHighlyAvailable } from '../model/properties.ts';
import { jarFilesOf } from './application-jar.ts';
import { launcherPod, submitterPod } from './client-pods.ts';
import { expansionFiles } from './config-expansion.ts';
import { configFiles } from './config-files.ts';
import { buildProperties } from './config.ts';
import { launchLabels, sidecarRequestOf, type RenderInput } from './input.ts';
import { defaultLogFiles } from './log-files.ts';
import { managerPod } from './manager-pods.ts';
import { podTemplateName, templateFile } from './native.ts';
import type { ConfigMap, Workload } from './objects.ts';
import { FETCH_SCRIPT_FILE, GUARDED_START_FILE, SCRIPTS, SUBMIT_SCRIPT_FILE } from './scripts.ts';
import { SINGLE_START, SINGLE_START_FILE, startScriptOf } from './single-start.ts';

/** The members' names are stored in ControllerRevisions. */
export interface PinnedObjects {
  configMap: ConfigMap;
  /** What a native JobManager makes its TaskManagers from. */
  podTemplate?: ConfigMap;
  permit?: ConfigMap;
  /** Absent if a launcher makes it. */
  jobManager?: Workload;
  /** Absent in a native cluster. */
  taskManager?: Workload;
  /** A guard that runs as a Job: a preflight's, or that of a launch whose JobManager has none beside it. */
  guard?: Workload;
  /** The job's submitter, or the launcher of a native cluster. */
  submitter?: Workload;
}

function scriptsOf({ model, launch }: RenderInput): Record<string, string> {
  const mode = model.job?.mode;
  const isNeeded: Record<string, unknown> = {
    [SUBMIT_SCRIPT_FILE]: mode && mode !== 'Application',
    [GUARDED_START_FILE]: sidecarRequestOf(launch),
    [FETCH_SCRIPT_FILE]: jarFetcherOf(model) === 'flink',
  };
  return Object.fromEntries(Object.entries(SCRIPTS).filter(([file]) => isNeeded[file]));
}

export function launcherLogFiles(logFiles: Record<string, string>): Record<string, string> {
  return { 'log4j-session.properties': logFiles['log4j-cli.properties'] ?? '' };
}

function launcherFiles(input: RenderInput, logFiles: Record<string, string>): Record<string, string> {
  const templateOf = (component: Component): string => {
    const { metadata, spec } = withEphemeralClaims(input, component);
    // Flink's keys name the service accounts.
    return toJson(
      { apiVersion: 'v1', kind: 'Pod', metadata, spec: { ...spec, serviceAccountName: undefined } },
      2,
    );
  };
  return {
    ...launcherLogFiles(logFiles),
    [templateFile('jobmanager')]: templateOf('jobmanager'),
    [templateFile('taskmanager')]: templateOf('taskmanager'),
  };
}

export function renderConfigMap(input: RenderInput): ConfigMap {
  const { model } = input;
  const { version, naming } = model;
  const logFiles = defaultLogFiles(version);
  return {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: naming.configMap, labels: launchLabels(input) },
    data: {
      ...logFiles,
      ...(hasLauncher(model) && launcherFiles(input, logFiles)),
      ...model.logConfig,
      ...configFiles(buildProperties(input), version, model.prefersFlatConfig),
      ...scriptsOf(input),
      ...(startScriptOf(input) === SINGLE_START_FILE && { [SINGLE_START_FILE]: SINGLE_START }),
      ...jarFilesOf(model),
      ...expansionFiles(model),
    },
  };
}

/**
 * An Application-mode JobManager needs this key to start. Where a restart could rewind the job, the
 * operator deletes the ConfigMap: a lost JobManager then stays down, with its checkpoints intact.
 */
function launchPermit(input: RenderInput): ConfigMap {
  const metadata = { name: permitName(input.model), labels: launchLabels(input) };
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { [input.launch.id]: 'granted' } };
}

function ephemeralVolume({ metadata = {}, spec = {} }: Partial<IPersistentVolumeClaim>): IVolume {
  const { name = '', labels, annotations } = metadata;
  return { name, ephemeral: { volumeClaimTemplate: { metadata: { labels, annotations }, spec } } };
}

function withEphemeralClaims(input: RenderInput, component: Component): Required<IPodTemplateSpec> {
  const template = managerPod(input, component);
  const claims = managerOf(input.model, component).claims ?? [];
  const volumes = [...(template.spec.volumes ?? []), ...claims.map(ephemeralVolume)];
  return { ...template, spec: { ...template.spec, volumes } };
}

function podTemplateMap(input: RenderInput): ConfigMap {
  const pod = { apiVersion: 'v1', kind: 'Pod', ...withEphemeralClaims(input, 'taskmanager') };
  const metadata = { name: podTemplateName(input.model), labels: launchLabels(input) };
  return {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata,
    data: { [templateFile('taskmanager')]: toJson(pod, 2) },
  };
}

function managerWorkload(input: RenderInput, component: Component): Workload {
  const { model } = input;
  const { workloadKind: kind, replicas, claims, workloadMetadata: own } = managerOf(model, component);
  const name = model.naming.workloads[component];
  return {
    apiVersion: 'apps/v1',
    kind,
    metadata: { ...own, name, labels: { ...own?.labels, ...launchLabels(input, component) } },
    spec: {
      replicas,
      selector: { matchLabels: selectorLabels(model, component) },
      ...(kind === 'Deployment'
        ? { strategy: { type: 'Recreate' }, template: withEphemeralClaims(input, component) }
        : {
            serviceName: name,
            podManagementPolicy:
              component === 'taskmanager' || isHighlyAvailable(model) ? 'Parallel' : undefined,
            template: managerPod(input, component),
            volumeClaimTemplates: claims?.map(({ metadata, spec: claim }) => ({ metadata, spec: claim })),
          }),
    },
  };
}

function clientJob(input: RenderInput, template: IPodTemplateSpec): Workload {
  const metadata = { name: input.model.naming.client, labels: launchLabels(input) };
  return { apiVersion: 'batch/v1', kind: 'Job', metadata, spec: { backoffLimit: 0, template } };
}

export function renderPinned(input: RenderInput): PinnedObjects {
  const { model } = input;
  const { job } = model;
  const isApplication = job?.mode === 'Application';
  const common = {
    configMap: renderConfigMap(input),
    permit: isApplication ? launchPermit(input) : undefined,
  };
  if (hasLauncher(model)) return { ...common, submitter: clientJob(input, launcherPod(input)) };
  const managers = {
    jobManager: managerWorkload(input, 'jobmanager'),
    ...(isNative(model)
      ? { podTemplate: podTemplateMap(input) }
      : { taskManager: managerWorkload(input, 'taskmanager') }),
  };
  if (!job?.submitter) return { ...common, ...managers };
  return {
    ...common,
    ...managers,
    submitter: clientJob(input, submitterPod(input, job, job.submitter)),
  };
}
