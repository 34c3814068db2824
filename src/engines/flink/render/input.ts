// What a launch's objects are rendered from, and the labels that mark an object as that launch's.
import type { GuardRequest, SessionGuardRequest, SidecarRequest } from '../../../guard/protocol.ts';
import { ownerLabels } from '../../../runtime/children/ownership.ts';
import type { Settings } from '../../../runtime/settings/settings.ts';
import type { Labels } from '../../../schema/object.ts';
import type { ClusterModel, Component } from '../model/cluster.ts';
import { LAUNCH_LABEL, selectorLabels, withoutNumber } from '../model/naming.ts';

/** One deployment of a cluster by the operator. */
interface Launch {
  /** `<cluster>-<hash of the spec>-<launch number>`. A spec with secrets has its generation in place of the hash. */
  revision: string;
  /** 32 hex digits; also the Flink job id. */
  id: string;
  /** The state to start from, for a launch with no guard to choose it. */
  restoreFrom?: string;
  guardRequest?: GuardRequest;
  sessionGuardRequest?: SessionGuardRequest;
  jarDigest?: string;
  /** The jar of the stable revision, the last healthy one. A rollback would need it, so it must stay in the store. */
  stableJarDigest?: string;
}

/** All that the pods of a launch depend on. */
export interface RenderInput {
  model: ClusterModel;
  launch: Launch;
  settings: Settings;
}

/** Set if the JobManager has a guard beside it. */
export const sidecarRequestOf = ({ guardRequest, sessionGuardRequest }: Launch): SidecarRequest | undefined =>
  guardRequest ?? sessionGuardRequest;

export function launchLabels({ model, launch }: RenderInput, component?: Component): Labels {
  return {
    ...selectorLabels(model, component),
    [model.naming.revisionLabel]: withoutNumber(launch.revision),
    [LAUNCH_LABEL]: launch.id,
    ...ownerLabels(model.owner),
  };
}
