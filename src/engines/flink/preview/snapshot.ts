// What surrounds a snapshot's reconciler in `spillway plan`: a Flink that takes whatever it is asked for.
import type { Previewer } from '../../../contracts/preview.ts';
import type { ResourceDefinition } from '../../../schema/resource-definition.ts';
import type { SnapshotAdapter, SnapshotResource } from '../snapshot/adapter.ts';
import { snapshotReconciler } from '../snapshot/reconciler.ts';

export function snapshotPreviewer<T extends SnapshotResource>(
  definition: ResourceDefinition<T>,
  adapter: SnapshotAdapter<T>,
): Previewer<T> {
  return {
    definition,
    createWorld: ({ environment }) => ({
      reconciler: snapshotReconciler(environment, definition, adapter),
      route: () => Promise.resolve({ statusCode: 200, text: '{"status":{"id":"IN_PROGRESS"}}' }),
      describe({ start, last: { resource, readiness } }) {
        const { type, job, directory, existingPath, disposesOnDelete } = adapter.toModel(resource);
        const notes = disposesOnDelete ? ["Deleting this resource will delete the savepoint's files"] : [];
        if (adapter.readState(start).phase !== 'Pending')
          return {
            steps: [],
            notes: ['It has been acted on, and an edit takes no other snapshot', ...notes],
          };
        if (existingPath) return { steps: [{ detail: `Record savepoint ${existingPath}` }], notes };
        if (adapter.readState(resource).phase !== 'InProgress') return { steps: [], blockedBy: readiness };
        const detail = `Take a ${type} of ${job?.kind} ${job?.name}${directory ? ` in ${directory}` : ''}`;
        return { steps: [{ brief: type, detail }], notes };
      },
    }),
  };
}
