// A launch is all that one node runs with: its pod and its files. It is stored in a Secret, and changes only
// when a roll reaches that node. So a pod that is lost comes back as it was, whatever the spec says by then,
// and a release that renders differently restarts nothing.
import type { IPodSpec } from 'kubernetes-models/v1';
import { toJson } from '../../../schema/json.ts';
import type { KubeObject, Labels } from '../../../schema/object.ts';
import type { Listener } from './listener-fields.ts';

export const REVISION_FORMAT = 1;
export const SECRET_CONFIG_KEY = 'secret-config';

/** The operator's way into one broker. It is kept on the pod, since a roll may be changing it. */
export interface AdminEndpoint {
  listener: string;
  type: Listener['type'];
  port: number;
  /** The name in the broker's certificate, if that can be checked. */
  serverName?: string;
  /** PEM files, or keystores. */
  tlsSecret?: string;
  /** A username and password, or a launch whose JAAS setting has them. */
  saslSecret?: string;
}

/** Stands for an address of the pod's node, which is known only once the pod is scheduled. */
export const NODE_ADDRESS = '%node%';

/** What is left to learn from the pod's node. */
export interface NodeTopology {
  rackLabels?: string[];
  /** In order of preference. */
  addressTypes?: string[];
  /** Lines of the configuration file that hold `NODE_ADDRESS`. */
  lines?: string;
}

export interface NodeRevision {
  format: number;
  id: number;
  /** A digest of what the user asked for, and of nothing that Spillway adds. */
  revision: string;
  isBroker: boolean;
  isController: boolean;
  mountPaths: string[];
  placement?: NodeTopology;
  pod: { labels: Labels; annotations: Labels; spec: IPodSpec };
  /** The ConfigMap's. */
  files: Record<string, string>;
  /** The settings that may not be in a ConfigMap. */
  secretConfig: string;
}

export interface Secret extends KubeObject {
  type?: string;
  data?: Record<string, string>;
}

export const textIn = (secret: Secret | undefined, key: string): string =>
  Buffer.from(secret?.data?.[key] ?? '', 'base64').toString();

export function secretData(values: Record<string, string | Buffer>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).map(([key, value]) => [key, Buffer.from(value).toString('base64')]),
  );
}

export function packRevision({ secretConfig, ...pinned }: NodeRevision): Record<string, string> {
  return secretData({ launch: toJson(pinned), [SECRET_CONFIG_KEY]: secretConfig });
}

export function unpackRevision(secret: Secret): NodeRevision | undefined {
  try {
    return {
      ...(JSON.parse(textIn(secret, 'launch')) as NodeRevision),
      secretConfig: textIn(secret, SECRET_CONFIG_KEY),
    };
  } catch {
    return undefined;
  }
}
