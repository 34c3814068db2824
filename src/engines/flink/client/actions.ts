// Makes the call to Flink that a stored record announces: a snapshot, a cancel, or the disposal of a savepoint.
import type { JobAction } from '../lifecycle/plan.ts';
import type { JobRecord } from '../lifecycle/record.ts';
import { failSavepoint } from '../lifecycle/savepoints.ts';
import { withCheckpointOutcome } from '../lifecycle/triggered-checkpoints.ts';
import { FlinkRefusal, type FlinkRest } from './rest.ts';

/** Throws any other failure: the snapshot may then be under way, and the next pass asks. */
function causeOfRefusal(error: unknown): string {
  if (error instanceof FlinkRefusal && error.code < 500) return error.message;
  throw error;
}

/** Each call may be repeated: Flink knows a savepoint by the id in the record. */
export async function performJobAction(
  rest: FlinkRest,
  record: JobRecord,
  action: JobAction,
): Promise<JobRecord> {
  const { job, savepoint } = record;
  if (action === 'cancel') await rest.cancel(job.id ?? '');
  if (action === 'dispose') {
    const history = job.savepointHistory ?? [];
    const expired = history.find(({ disposalId }) => disposalId !== undefined);
    const disposalId = expired && (await rest.dispose(expired.location));
    const savepointHistory = history.map((kept) => (kept === expired ? { ...kept, disposalId } : kept));
    return { ...record, job: { ...job, savepointHistory } };
  }
  if (action === 'checkpoint' && job.triggeredCheckpoint) {
    const { triggerID, type } = job.triggeredCheckpoint;
    const cause = await rest.triggerCheckpoint(job.id ?? '', triggerID, type).catch(causeOfRefusal);
    if (cause) return { ...record, job: withCheckpointOutcome(job, { type: 'failed', cause }) };
  }
  if (action !== 'savepoint' || !savepoint) return record;
  try {
    return { job, savepoint: { ...savepoint, triggerID: await rest.takeSavepoint(savepoint) } };
  } catch (error) {
    return { job, savepoint: failSavepoint(savepoint, 'TriggerFailed', causeOfRefusal(error), Date.now()) };
  }
}
