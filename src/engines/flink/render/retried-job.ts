import type { IPodSpec } from 'kubernetes-models/v1';
import type { Labels } from '../../../schema/object.ts';
import type { PodFields } from '../model/spec.ts';
import type { Workload } from './objects.ts';

/** A Job that is retried until it succeeds. Its pod is marked like `model`'s, so that policies and meshes treat both alike. */
export function retriedJob(name: string, labels: Labels, model: PodFields, pod: IPodSpec): Workload {
  // With this label, a Service would send Flink's traffic to it.
  const { component, ...podLabels } = model.podLabels ?? {};
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name, labels },
    spec: {
      backoffLimit: 2 ** 31 - 1,
      template: {
        metadata: { labels: { ...podLabels, ...labels }, annotations: model.podAnnotations },
        spec: { ...pod, restartPolicy: 'OnFailure', terminationGracePeriodSeconds: 1 },
      },
    },
  };
}
