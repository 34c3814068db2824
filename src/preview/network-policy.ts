// What an edit does to the NetworkPolicy that closes a workload's private ports.
import { sameJson } from '../schema/json.ts';
import type { ResourceDefinition } from '../schema/resource-definition.ts';
import type { KubeObject } from '../schema/object.ts';
import type { Change } from '../contracts/preview.ts';
import type { ObjectPreview } from './item.ts';

type Seen = Partial<ObjectPreview>;

export function withPolicyChange(
  seen: Seen,
  kind: ResourceDefinition,
  { before, after }: Change<KubeObject>,
): Seen {
  const { preview, children } = seen;
  if (!preview || !children || !kind.networkPolicyOf) return seen;
  const [was, is] = [before && kind.networkPolicyOf(before), kind.networkPolicyOf(after)];
  const name = (is ?? was)?.metadata.name;
  if (!name || sameJson(was, is)) return seen;
  const action = was && is ? 'update' : is ? 'create' : 'delete';
  const step = is
    ? { brief: 'change who may connect', detail: 'Change who may connect to its private ports' }
    : { brief: 'open its private ports', detail: 'Open its private ports to every pod of the cluster' };
  return {
    ...seen,
    preview: before ? { ...preview, steps: [...preview.steps, step] } : preview,
    children: [...children, { action, kind: 'NetworkPolicy', name }],
  };
}
