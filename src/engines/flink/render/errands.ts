// Short Jobs that run where the JobManager would, with its volumes and identity, and answer through their
// containers' termination messages. The kubelet retries one that fails.
import type { IContainer, IVolume } from 'kubernetes-models/v1';
import type { Labels } from '../../../schema/object.ts';
import type { GuardRequest } from '../../../guard/protocol.ts';
import { serviceAccountOf } from '../model/mode.ts';
import { ERRAND_LABEL } from '../model/names.ts';
import type { ClusterSpec } from '../model/spec.ts';
import { guardContainer } from './attendants.ts';
import { bridgeBeside, pluginInitContainers } from './bridge.ts';
import { attachmentsOf, confined, placementOf, withAttachments } from './pods.ts';
import { CONFIG_DIRECTORY } from './scripts.ts';
import type { Workload } from './objects.ts';
import { retriedJob } from './retried-job.ts';

export interface Errand {
  name: string;
  labels: Labels;
  /** The ConfigMap with Flink's configuration. */
  configMap: string;
}

export function errandJob(
  spec: ClusterSpec,
  { name, labels, configMap }: Errand,
  containers: IContainer[],
  volumes: IVolume[] = [],
): Workload {
  const { jobManager } = spec;
  const attachments = attachmentsOf(configMap, spec);
  const bridge = bridgeBeside(containers, spec);
  const available = [
    ...(jobManager.volumes ?? []),
    ...attachments.map(({ volume }) => volume),
    ...volumes,
    ...bridge.volumes,
  ];
  const exists = ({ name: wanted }: { name: string }): boolean =>
    available.some((each) => each.name === wanted);
  const attach = (container: IContainer): IContainer =>
    withAttachments(
      { ...confined(container, jobManager), volumeMounts: container.volumeMounts?.filter(exists) },
      attachments,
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
export function guardErrand(spec: ClusterSpec, errand: Errand, image: string, order: GuardRequest): Workload {
  const labels = { ...errand.labels, [ERRAND_LABEL]: 'guard' };
  return errandJob(spec, { ...errand, labels }, [
    guardContainer(spec, image, ['begin', CONFIG_DIRECTORY], order),
  ]);
}
