// As much of Kubernetes' Secret and Service as Spillway writes or reads.
import type { IServiceSpec, IServiceStatus } from 'kubernetes-models/v1';
import type { KubeObject } from '../schema/object.ts';

export interface Secret extends KubeObject {
  type?: string;
  /** The values, in base64. */
  data?: Record<string, string>;
  stringData?: Record<string, string>;
}

export interface Service extends KubeObject {
  spec: IServiceSpec;
  status?: IServiceStatus;
}
