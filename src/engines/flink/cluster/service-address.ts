// A TaskManager looks up the JobManager's Service once, as it registers, and fetches jars from that address
// ever after. So a Service that is made again asks for the address that status has kept.
import type { ChildAction } from '../../../runtime/children/child-plan.ts';
import type { ClusterStatus } from '../model/status.ts';
import type { Service } from '../render/network.ts';

export function withKeptAddress(action: ChildAction, { components }: ClusterStatus): ChildAction {
  const { name, clusterIP } = components?.jobManagerService ?? {};
  if (action.type !== 'create' || !clusterIP) return action;
  const { kind, metadata, spec } = action.wanted as Service;
  return kind === 'Service' && metadata.name === name && !spec.clusterIP ? { ...action, clusterIP } : action;
}
