// The objects that a revision pins: whatever would restart a pod if it changed.
import type { IPodTemplateSpec, IVolume } from 'kubernetes-models/v1';
import type { KubeObject } from '../../../api/object.ts';
import {
  componentName,
  configMapName,
  permitName,
  selectorLabels,
  submitterName,
  type Component,
} from '../model/names.ts';
import type { JobSpec, ManagerSpec } from '../model/spec.ts';
import { launchLabels, type Blueprint } from './blueprint.ts';
import { configFiles } from './config-files.ts';
import { propertiesOf } from './config.ts';
import { SUBMIT_SCRIPT, SUBMIT_SCRIPT_FILE } from './job-command.ts';
import { defaultLogFiles } from './log-files.ts';
import { managerPod, submitterPod } from './pods.ts';
import { managerOf } from './sizing.ts';

type Claims = NonNullable<ManagerSpec['volumeClaimTemplates']>;

export interface ConfigMap extends KubeObject {
  data: Record<string, string>;
}

export interface Workload extends KubeObject {
  spec: {
    replicas?: number;
    template: IPodTemplateSpec;
    volumeClaimTemplates?: Claims;
    [field: string]: unknown;
  };
  status?: {
    observedGeneration?: number;
    readyReplicas?: number;
    updatedReplicas?: number;
    conditions?: { type: string; status: string; message?: string }[];
  };
}

/** The members' names are stored in ControllerRevisions. */
export interface PinnedObjects {
  configMap: ConfigMap;
  permit?: ConfigMap;
  jobManager: Workload;
  taskManager: Workload;
  submitter?: Workload;
}

function configMap(blueprint: Blueprint): ConfigMap {
  const { name, spec, version } = blueprint;
  return {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: configMapName(name), labels: launchLabels(blueprint) },
    data: {
      ...defaultLogFiles(version),
      ...spec.logConfig,
      ...configFiles(propertiesOf(name, spec, version), version),
      ...(spec.job && spec.job.mode !== 'Application' && { [SUBMIT_SCRIPT_FILE]: SUBMIT_SCRIPT }),
    },
  };
}

/**
 * An Application-mode JobManager that restarts runs its job again from the state in its arguments, and
 * so doubles all output since. Its container needs this key to start, and the operator deletes the
 * ConfigMap once the job has been seen: a lost JobManager then stalls, with its checkpoints intact.
 */
function launchPermit(blueprint: Blueprint): ConfigMap {
  const metadata = { name: permitName(blueprint.name), labels: launchLabels(blueprint) };
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { [blueprint.launch.id]: 'granted' } };
}

function ephemeralVolume({ metadata = {}, spec = {} }: Claims[number]): IVolume {
  const { name = '', labels, annotations } = metadata;
  return { name, ephemeral: { volumeClaimTemplate: { metadata: { labels, annotations }, spec } } };
}

function managerWorkload(blueprint: Blueprint, component: Component): Workload {
  const { spec } = blueprint;
  const isTaskManager = component === 'taskmanager';
  const kind = isTaskManager ? spec.taskManager.deploymentType : 'StatefulSet';
  const name = componentName(blueprint.name, component);
  const claims = managerOf(spec, component).volumeClaimTemplates;
  const template = managerPod(blueprint, component);
  const volumes = [...(template.spec.volumes ?? []), ...(claims ?? []).map(ephemeralVolume)];
  return {
    apiVersion: 'apps/v1',
    kind,
    metadata: { name, labels: launchLabels(blueprint, component) },
    spec: {
      replicas: isTaskManager ? spec.taskManager.replicas : 1,
      selector: { matchLabels: selectorLabels(blueprint.name, component) },
      ...(kind === 'Deployment'
        ? { strategy: { type: 'Recreate' }, template: { ...template, spec: { ...template.spec, volumes } } }
        : {
            serviceName: name,
            podManagementPolicy: isTaskManager ? 'Parallel' : undefined,
            template,
            volumeClaimTemplates: claims?.map(({ metadata, spec: claim }) => ({ metadata, spec: claim })),
          }),
    },
  };
}

function submitter(blueprint: Blueprint, job: JobSpec): Workload {
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: submitterName(blueprint.name), labels: launchLabels(blueprint) },
    spec: { backoffLimit: 0, template: submitterPod(blueprint, job) },
  };
}

export function renderPinned(blueprint: Blueprint): PinnedObjects {
  const { job } = blueprint.spec;
  return {
    configMap: configMap(blueprint),
    permit: job?.mode === 'Application' ? launchPermit(blueprint) : undefined,
    jobManager: managerWorkload(blueprint, 'jobmanager'),
    taskManager: managerWorkload(blueprint, 'taskmanager'),
    submitter: job && job.mode !== 'Application' ? submitter(blueprint, job) : undefined,
  };
}
