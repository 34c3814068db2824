// As much of Kubernetes' kinds as the engine writes or reads.
import type {
  IPersistentVolumeClaim,
  IPodSpec,
  IPodTemplateSpec,
  IServiceStatus,
} from 'kubernetes-models/v1';
import type { KubeObject } from '../../../schema/object.ts';

export interface ConfigMap extends KubeObject {
  data: Record<string, string>;
}

export interface Ingress extends KubeObject {
  spec: { rules?: { host?: string; http?: unknown }[]; tls?: unknown[] };
  status?: IServiceStatus;
}

/** A StatefulSet, a Deployment or a Job. */
export interface Workload extends KubeObject {
  spec: {
    replicas?: number;
    template: IPodTemplateSpec;
    volumeClaimTemplates?: Partial<IPersistentVolumeClaim>[];
    [field: string]: unknown;
  };
  status?: {
    observedGeneration?: number;
    readyReplicas?: number;
    /** A Job's count of ready pods. */
    ready?: number;
    conditions?: { type: string; status: string; message?: string }[];
  };
}

export function withPod(workload: Workload, change: (pod: IPodSpec) => IPodSpec): Workload {
  const { template } = workload.spec;
  const spec = template.spec && change(template.spec);
  return { ...workload, spec: { ...workload.spec, template: { ...template, spec } } };
}
