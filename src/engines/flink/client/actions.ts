// Makes the call to Flink that a stored record announces: a savepoint, a cancel, or the disposal of a savepoint.
import type { JobAction } from '../lifecycle/plan.ts';
import type { JobRecord } from '../lifecycle/record.ts';
import { failSavepoint } from '../lifecycle/savepoints.ts';
import { FlinkRefusal, type FlinkRest } from './rest.ts';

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
  if (action !== 'savepoint' || !savepoint) return record;
  try {
    return { job, savepoint: { ...savepoint, triggerID: await rest.takeSavepoint(savepoint) } };
  } catch (error) {
    // After any other failure the savepoint may be under way, and the next pass asks.
    if (!(error instanceof FlinkRefusal && error.code < 500)) throw error;
    return { job, savepoint: failSavepoint(savepoint, 'TriggerFailed', error.message, Date.now()) };
  }
}
