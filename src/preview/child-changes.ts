// What a simulation did to a resource's children, and whether the real API server would allow it.
import { formatPath, type FieldPath } from '../schema/finding.ts';
import { controllerOf, isRecord, type KubeObject } from '../schema/object.ts';
import type { KubeClient } from '../kube/client.ts';
import { satisfies } from '../kube/drift.ts';
import { Children } from '../runtime/children/children.ts';
import type { ConditionError } from '../runtime/status/condition-error.ts';
import type { Trace } from '../contracts/preview.ts';
import { idOf } from './dry-run-client.ts';
import type { Simulator } from './simulator.ts';

export interface ChildChange {
  action: 'create' | 'update' | 'replace' | 'delete';
  kind: string;
  name: string;
  /** The fields that an update sets. Their values are left out, since a child may hold a secret anywhere. */
  fields?: string[];
}

const FIELD_DEPTH = 3;

const byId = (objects: KubeObject[]): Map<string, KubeObject> =>
  new Map(objects.map((object) => [idOf(object, object.metadata), object]));

function unsatisfied(live: unknown, wanted: unknown, path: FieldPath = []): FieldPath[] {
  if (satisfies(live, wanted) || String(path.at(-1)).startsWith('spillway.dev/')) return [];
  if (!isRecord(live) || !isRecord(wanted) || path.length === FIELD_DEPTH) return [path];
  return Object.keys(wanted).flatMap((key) => unsatisfied(live[key], wanted[key], [...path, key]));
}

/** Leaves out the operator's own records, pods that belong to a workload, and children that came and went. */
export function listChildChanges(
  { memory, world }: Simulator,
  { start, children }: Trace<KubeObject>,
): ChildChange[] {
  const [before, after] = [byId(children.before), byId(children.after)];
  return [...new Map([...before, ...after])].flatMap(([id, child]): ChildChange[] => {
    const [was, is, sent] = [before.get(id), after.get(id), memory.sent.get(id)];
    const { kind, metadata } = child;
    const isWorkloadPod = kind === 'Pod' && (controllerOf(child)?.kind ?? start.kind) !== start.kind;
    if (kind === 'ControllerRevision' || isWorkloadPod) return [];
    const named = { kind, name: metadata.name };
    if (!was || !is)
      return was?.metadata.deletionTimestamp ? [] : [{ action: was ? 'delete' : 'create', ...named }];
    if (was.metadata.uid !== is.metadata.uid) return [{ action: 'replace', ...named }];
    if (!sent || was === is || world.volatileKinds?.includes(kind)) return [];
    return [{ action: 'update', ...named, fields: unsatisfied(was, sent.body).map(formatPath) }];
  });
}

/** Asks the real API server, by dry run, whether it would take the children that the simulation ended with. */
export function dryRunChildren(
  { memory, cachesBefore }: Simulator,
  { start, children }: Trace<KubeObject>,
  client: KubeClient,
): Promise<ConditionError | undefined> {
  const before = byId(children.before);
  // A dry run can only create, and a second Service cannot have the first one's ports.
  const sent = [...byId(children.after)].flatMap(([id, { kind }]) =>
    kind === 'Service' && before.has(id) ? [] : (memory.sent.get(id)?.whole ?? []),
  );
  return new Children(client, cachesBefore).dryRun(start, sent);
}
