import { withDefaults } from '../../../schema/defaults.ts';
import type { ReconcileContext } from '../../../runtime/controller/reconciler.ts';
import type { Change, Preview, Previewer } from '../../../contracts/preview.ts';
import { DEFAULT_SETTINGS } from '../../../runtime/settings/settings.ts';
import { checkFlinkJob } from '../checks/flink-job.ts';
import { foreseeJob, notesOnSilence, requireRecord, viewFromStatus } from '../lifecycle/forecast.ts';
import { NO_IMAGE } from '../lifecycle/guard-request.ts';
import { FLINK_JOBS, flinkJobSpec, type FlinkJob } from '../model/flink-job.ts';
import { JOB_SOURCES } from './child-plan.ts';
import { JarCache } from './jar-cache.ts';
import { knownDigestOf } from './jars.ts';
import { planSessionJob, recordOf, type SessionJobObservation } from './plan.ts';
import { programOf } from './program.ts';
import { observe } from './reconciler.ts';

const UNFETCHED = 'sha256:unfetched';

/** A registry may be within the operator's reach alone, and its credentials are not the user's to use. */
class BareShelf extends JarCache {
  override inspect(...[, , { known }]: Parameters<JarCache['inspect']>): Promise<string> {
    return Promise.resolve(known ?? UNFETCHED);
  }
}

const filled = (job: FlinkJob): FlinkJob => ({ ...job, spec: withDefaults(flinkJobSpec, job.spec) });

function courseOf(job: FlinkJob, seen: SessionJobObservation): Preview {
  if (seen.specError) return { steps: [], blockedBy: seen.specError };
  const { status } = job;
  const record = recordOf(status);
  const isUnasked = seen.report.type === 'unreachable';
  const report = isUnasked ? viewFromStatus(record?.job, status, seen.now) : seen.report;
  const { desired } = planSessionJob(job, { ...seen, report });
  const outset = { revision: status?.revision ?? {}, record, report, ownsJobManager: false, now: seen.now };
  const { steps, blockedBy, notes = [] } = foreseeJob(outset, desired);
  const isFetched = seen.jar.digest === UNFETCHED && !job.spec.suspend && !blockedBy;
  return {
    steps: isFetched ? [{ detail: 'Fetch the jar, and go on only if it is sound' }, ...steps] : steps,
    blockedBy,
    notes: [...notes, ...notesOnSilence(seen.report)],
  };
}

async function preview({ after }: Change<FlinkJob>, given: ReconcileContext): Promise<Preview> {
  const job = filled(after);
  const { status } = job;
  // The operator's --guard-image shows in what it last launched.
  const guardImage = status?.job ? (status.job.guard?.image ?? NO_IMAGE) : given.settings.guardImage;
  const context = { ...given, settings: { ...given.settings, guardImage } };
  // Its checkpoints are asked about only if a stop is pending.
  const stopping = {
    ...job,
    status: status && { ...status, revision: { ...status.revision, pendingSince: '' } },
  };
  const seen = await observe(stopping, checkFlinkJob(job), { jarCache: new BareShelf(), context });
  await requireRecord(job, seen.children, context);
  return courseOf(job, seen);
}

function estimate({ before, after }: Required<Change<FlinkJob>>): Preview {
  const job = filled(after);
  return courseOf(job, {
    jar: { digest: knownDigestOf(job) ?? UNFETCHED },
    running: programOf(filled(before), before.status?.job?.jarDigest),
    sessions: new Map(),
    children: [],
    report: { type: 'unreachable', cause: '' },
    settings: DEFAULT_SETTINGS,
    isOverdue: false,
    now: Date.now(),
  });
}

export const flinkJobForecaster: Previewer<FlinkJob> = {
  resource: FLINK_JOBS,
  sources: JOB_SOURCES,
  preview,
  estimate,
};
