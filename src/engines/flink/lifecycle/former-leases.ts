// A claim fences only the JobManagers that hold a lease in the same store. When a job that was cut off moves to
// another checkpoint directory or session cluster, its guard must be told where the old lease is.
import { leaseSecondsIn } from '../model/fence.ts';
import type { JobState } from '../model/job-state.ts';
import type { JobObservation, LaunchTarget } from './inputs.ts';
import { hasRestorePoint } from './record.ts';

function ownLeaseStore(job: JobState): string | undefined {
  const mayRun = job.state === 'Deploying' || job.state === 'Running' || job.state === 'Lost';
  return mayRun && !hasRestorePoint(job) && leaseSecondsIn(job)
    ? (job.guard?.leaseStore ?? job.guard?.store)
    : undefined;
}

/**
 * The stores whose leases the next launch must wait out. They are handed on until a launch has got past its guard,
 * and so has fenced them.
 */
export function formerLeaseStores(observed: JobObservation, running: LaunchTarget): string[] | undefined {
  const { record, report, ownsJobManager } = observed;
  const { job } = record;
  const unfenced = job.startTime || job.guard?.checkpoints ? [] : (job.guard?.formerLeaseStores ?? []);
  // A session's JobManager that answers has waited out every earlier one.
  const isSeenGone = !ownsJobManager && report.type === 'answered' && !report.job;
  const stores = [...new Set([...unfenced, ownLeaseStore(job)])].flatMap((store) =>
    store && !(isSeenGone && store === running.lease?.store) ? [store] : [],
  );
  return stores.length > 0 ? stores : undefined;
}
