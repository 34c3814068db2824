import type { IPersistentVolumeClaim, IPodTemplateSpec } from 'kubernetes-models/v1';
import type { KubeObject } from '../../../schema/object.ts';

export interface ConfigMap extends KubeObject {
  data: Record<string, string>;
}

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
    /** A Job's count of the same. */
    ready?: number;
    conditions?: { type: string; status: string; message?: string }[];
  };
}
