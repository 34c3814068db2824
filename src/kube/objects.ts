// As much of Kubernetes' ConfigMap, Secret and Service as Spillway writes or reads.
import type { IServiceSpec, IServiceStatus } from 'kubernetes-models/v1';
import type { KubeObject } from '../schema/object.ts';

export interface ConfigMap extends KubeObject {
  data?: Record<string, string>;
  binaryData?: Record<string, string>;
}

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

export const textIn = (secret: Secret | undefined, key: string): string =>
  Buffer.from(secret?.data?.[key] ?? '', 'base64').toString();

export function secretData(values: Record<string, string | Buffer>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).map(([key, value]) => [key, Buffer.from(value).toString('base64')]),
  );
}
