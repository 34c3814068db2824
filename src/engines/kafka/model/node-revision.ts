// A revision is all that one node runs with: its pod and its files. It is stored in a Secret, and changes only
// when a roll reaches that node. So a pod that is lost comes back as it was, whatever the spec says by then,
// and a release that renders differently restarts nothing. The fields' names are the stored format.
import type { IPodSpec } from 'kubernetes-models/v1';
import { secretData, textIn, type Secret } from '../../../kube/objects.ts';
import { toJson } from '../../../schema/json.ts';
import type { Labels } from '../../../schema/object.ts';
import type { SecurityProtocol } from './listeners.ts';

export const REVISION_FORMAT = 1;
export const SECRET_CONFIG_KEY = 'secret-config';

/** How the operator connects to one broker. The pod carries it, since a roll may be changing the listeners. */
export interface AdminEndpoint {
  listener: string;
  type: SecurityProtocol;
  port: number;
  /** The name in the broker's certificate, if that can be checked. */
  serverName?: string;
  /** The Secret with the operator's PEM files or keystores. */
  tlsSecret?: string;
  /** The Secret with a username and password, or with a revision whose JAAS setting has them. */
  saslSecret?: string;
}

/** Stands for an address of the pod's node, which is known only once the pod is scheduled. */
export const NODE_ADDRESS = '%node%';

/** The rack and address that are still to be read from the pod's Kubernetes node. */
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
  /** The files of the node's ConfigMap. */
  files: Record<string, string>;
  /** The settings that may not be in a ConfigMap. */
  secretConfig: string;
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
