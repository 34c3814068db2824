import type { Labels } from '../../../schema/object.ts';
import type { GuardRequest, SessionGuardRequest, SidecarRequest } from '../../../guard/protocol.ts';
import { ownerLabels } from '../../../runtime/children/ownership.ts';
import type { Settings } from '../../../runtime/settings/settings.ts';
import { FLINK_CLUSTERS } from '../model/cluster.ts';
import {
  LAUNCH_LABEL,
  REVISION_LABEL,
  selectorLabels,
  withoutNumber,
  type Component,
} from '../model/naming.ts';
import type { ClusterSpec } from '../model/spec.ts';
import type { FlinkVersion } from '../model/version.ts';

/** One start of a cluster's pods. */
interface Launch {
  /** `<cluster>-<hash of the spec>-<number>`. */
  revision: string;
  /** 32 hex digits; also the Flink job id. */
  id: string;
  /** Either this, or an order for the guard to choose. */
  restoreFrom?: string;
  guardRequest?: GuardRequest;
  sessionGuardRequest?: SessionGuardRequest;
  jarDigest?: string;
  /** Of the revision that a rollback would return to. */
  stableJarDigest?: string;
}

/** All that the pods of a launch depend on. */
export interface RenderInput {
  name: string;
  namespace: string | undefined;
  uid: string;
  settings: Settings;
  spec: ClusterSpec;
  version: FlinkVersion;
  launch: Launch;
}

/** Set if the JobManager has a guard beside it. */
export const sidecarRequestOf = ({ guardRequest, sessionGuardRequest }: Launch): SidecarRequest | undefined =>
  guardRequest ?? sessionGuardRequest;

export function launchLabels({ name, launch }: RenderInput, component?: Component): Labels {
  return {
    ...selectorLabels(name, component),
    [REVISION_LABEL]: withoutNumber(launch.revision),
    [LAUNCH_LABEL]: launch.id,
    ...ownerLabels(FLINK_CLUSTERS),
  };
}
