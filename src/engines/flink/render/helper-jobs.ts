// Short Jobs that run where the JobManager would, with its volumes and identity, and answer through their
// containers' termination messages. The kubelet retries one that fails.
import type { IContainer, IVolume } from 'kubernetes-models/v1';
import type { Labels } from '../../../schema/object.ts';
import type { GuardRequest } from '../../../guard/protocol.ts';
import { serviceAccountOf } from '../model/mode.ts';
import { HELPER_JOB_LABEL } from '../model/naming.ts';
import type { ClusterSpec } from '../model/spec.ts';
import { guardContainer } from './helper-containers.ts';
import { bridgeBeside, pluginInitContainers } from './bridge.ts';
import { sharedVolumesOf, withRestrictedContext, placementOf, withSharedVolumes } from './pods.ts';
import { CONFIG_DIRECTORY } from './scripts.ts';
import type { Workload } from './objects.ts';
import { retriedJob } from './retried-job.ts';

export interface HelperJob {
  name: string;
  labels: Labels;
  /** The ConfigMap with Flink's configuration. */
  configMap: string;
}

export function renderHelperJob(
  spec: ClusterSpec,
  { name, labels, configMap }: HelperJob,
  containers: IContainer[],
  volumes: IVolume[] = [],
): Workload {
  const { jobManager } = spec;
  const sharedVolumes = sharedVolumesOf(configMap, spec);
  const bridge = bridgeBeside(containers, spec);
  const available = [
    ...(jobManager.volumes ?? []),
    ...sharedVolumes.map(({ volume }) => volume),
    ...volumes,
    ...bridge.volumes,
  ];
  const exists = ({ name: wanted }: { name: string }): boolean =>
    available.some((each) => each.name === wanted);
  const attach = (container: IContainer): IContainer =>
    withSharedVolumes(
      {
        ...withRestrictedContext(container, jobManager),
        volumeMounts: container.volumeMounts?.filter(exists),
      },
      sharedVolumes,
    );
  const initContainers = bridge.containers.length > 0 ? pluginInitContainers(spec) : [];
  return retriedJob(name, labels, jobManager, {
    ...placementOf(spec, jobManager),
    // A rule that keeps JobManagers apart would keep this pod from the JobManager's volumes.
    affinity: jobManager.affinity && { ...jobManager.affinity, podAntiAffinity: undefined },
    serviceAccountName: serviceAccountOf(spec),
    volumes: available,
    initContainers: initContainers.length > 0 ? initContainers.map(attach) : undefined,
    containers: [...bridge.containers, ...containers].map(attach),
  });
}

/** Begins a run for a job that is submitted to a JobManager. */
export function renderGuardJob(
  spec: ClusterSpec,
  helperJob: HelperJob,
  image: string,
  request: GuardRequest,
): Workload {
  const labels = { ...helperJob.labels, [HELPER_JOB_LABEL]: 'guard' };
  return renderHelperJob(spec, { ...helperJob, labels }, [
    guardContainer(spec, image, ['begin', CONFIG_DIRECTORY], request),
  ]);
}
