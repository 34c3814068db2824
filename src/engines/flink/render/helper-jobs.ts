// Short Jobs that run where the JobManager would, with its volumes and identity, and answer through their
// containers' termination messages. The kubelet retries one that fails.
import type { IContainer, IPodSpec, IVolume } from 'kubernetes-models/v1';
import type { GuardRequest } from '../../../guard/protocol.ts';
import type { Labels } from '../../../schema/object.ts';
import type { ClusterModel, PodModel } from '../model/cluster.ts';
import { HELPER_JOB_LABEL } from '../model/naming.ts';
import { bridgeBeside, pluginInitContainers } from './bridge.ts';
import { guardContainer } from './helper-containers.ts';
import type { Workload } from './objects.ts';
import { placementOf, sharedVolumesOf, withRestrictedContext, withSharedVolumes } from './pods.ts';
import { CONFIG_DIRECTORY } from './scripts.ts';

export interface HelperJob {
  name: string;
  labels: Labels;
  /** The ConfigMap with Flink's configuration. */
  configMap: string;
}

/** A Job that is retried until it succeeds. Its pod has the labels and annotations of `like`, for policies and meshes. */
export function retriedJob(name: string, labels: Labels, like: PodModel, pod: IPodSpec): Workload {
  const { labels: ownLabels = {}, annotations } = like.template.metadata;
  // With this label, a Service would send Flink's traffic to the pod.
  const { component, ...podLabels } = ownLabels;
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name, labels },
    spec: {
      backoffLimit: 2 ** 31 - 1,
      template: {
        metadata: { labels: { ...podLabels, ...labels }, annotations },
        spec: { ...pod, restartPolicy: 'OnFailure', terminationGracePeriodSeconds: 1 },
      },
    },
  };
}

export function renderHelperJob(
  model: ClusterModel,
  { name, labels, configMap }: HelperJob,
  containers: IContainer[],
  volumes: IVolume[] = [],
): Workload {
  const { jobManager } = model;
  const { volumes: own = [], affinity, serviceAccountName } = jobManager.template.spec;
  const sharedVolumes = sharedVolumesOf(model, configMap);
  const bridge = bridgeBeside(containers, model);
  const available = [...own, ...sharedVolumes.map(({ volume }) => volume), ...volumes, ...bridge.volumes];
  const exists = ({ name: wanted }: { name: string }): boolean =>
    available.some((each) => each.name === wanted);
  const mountAll = (container: IContainer): IContainer =>
    withSharedVolumes(
      {
        ...withRestrictedContext(container, jobManager),
        volumeMounts: container.volumeMounts?.filter(exists),
      },
      sharedVolumes,
    );
  const initContainers = bridge.containers.length > 0 ? pluginInitContainers(model) : [];
  return retriedJob(name, labels, jobManager, {
    ...placementOf(jobManager),
    // A rule that keeps JobManagers apart would keep this pod from the JobManager's volumes.
    affinity: affinity && { ...affinity, podAntiAffinity: undefined },
    serviceAccountName,
    volumes: available,
    initContainers: initContainers.length > 0 ? initContainers.map(mountAll) : undefined,
    containers: [...bridge.containers, ...containers].map(mountAll),
  });
}

/** The guard that starts a run for a job that is submitted to a session cluster. */
export function renderGuardJob(
  model: ClusterModel,
  helperJob: HelperJob,
  image: string,
  request: GuardRequest,
): Workload {
  const labels = { ...helperJob.labels, [HELPER_JOB_LABEL]: 'guard' };
  return renderHelperJob(model, { ...helperJob, labels }, [
    guardContainer(model, image, ['begin', CONFIG_DIRECTORY], request),
  ]);
}
