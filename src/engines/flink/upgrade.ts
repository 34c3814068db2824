// Moves a cluster from one revision to the next. It only changes the record in status: effects follow in
// a later pass, once that record is stored, so a crash at any point resumes where it was.
import { timestamp, type Verdict } from '../../api/conditions.ts';
import type { Intent } from './intent.ts';
import { planHandover, type HandoverPolicy, type Situation, type Step } from './job/handover.ts';
import { beginCancel, beginLaunch, beginSavepoint, forgetRequest } from './job/intents.ts';
import { isStoppingForUpdate, type JobRecord } from './job/record.ts';
import type { FlinkCluster } from './model/cluster.ts';
import { submitterName } from './model/names.ts';
import { checkpointDirectoryOf, savepointDirectoryOf } from './model/properties.ts';
import type { ClusterSpec } from './model/spec.ts';
import type { ClusterStatus } from './model/status.ts';
import { isDurable } from './model/storage.ts';
import { launchOf, numberOf } from './revision.ts';

export interface Progress {
  revision: NonNullable<ClusterStatus['revision']>;
  record?: JobRecord;
  /** What this pass decided. Anything but waiting is a new intent. */
  step?: Step['type'];
  waiting?: Verdict;
}

export type JobFacts = Omit<Situation, 'pendingForMs' | 'now'>;

function policyOf(target: ClusterSpec, { running }: Intent, requested: string | undefined): HandoverPolicy {
  const {
    takeSavepointOnUpdate,
    takeSavepointOnUpgrade,
    maxStateAgeToRestoreSeconds = Infinity,
    fromSavepoint,
  } = target.job ?? {};
  return {
    takeSavepoint: takeSavepointOnUpdate ?? takeSavepointOnUpgrade ?? true,
    directories: [target, running].flatMap((spec) => savepointDirectoryOf(spec) ?? []),
    isDurable: (location) => isDurable(running, location) && isDurable(target, location),
    maxStateAgeMs: maxStateAgeToRestoreSeconds * 1000,
    requested,
    initial: fromSavepoint,
    checkpointHint: checkpointDirectoryOf(running),
  };
}

export function planUpgrade(
  cluster: FlinkCluster,
  intent: Intent,
  facts: JobFacts | undefined,
  now: number,
): Progress {
  const stored = cluster.status?.revision ?? {};
  const record = facts?.record;
  // A stop that has begun is seen through; if the spec has turned bad since, the last good one returns.
  const isDue = (record && isStoppingForUpdate(record)) || (intent.wantsNewPods && !intent.objection);
  if (!isDue) {
    const revision = { ...stored, nextRevision: stored.currentRevision, pendingSince: undefined };
    return { revision, record: record && !cluster.spec.job?.fromSavepoint ? forgetRequest(record) : record };
  }

  const target = intent.objection ? intent.running : cluster.spec;
  const requested = intent.objection ? undefined : intent.requested;
  const next = launchOf(cluster, target, numberOf(stored.currentRevision) + 1);
  const pendingSince = stored.pendingSince ?? timestamp(now);
  const revision = { ...stored, nextRevision: next.revision, pendingSince };
  const step: Step = facts
    ? planHandover(
        { ...facts, pendingForMs: now - Date.parse(pendingSince), now },
        policyOf(target, intent, requested),
      )
    : { type: 'launch', restoreFrom: requested };

  if (step.type === 'wait') return { step: 'wait', revision, record, waiting: step.verdict };
  if (step.type === 'launch') {
    const submitter = target.job?.mode === 'Application' ? undefined : submitterName(cluster.metadata.name);
    return {
      step: 'launch',
      revision: { currentRevision: next.revision, nextRevision: next.revision, launchId: next.id },
      record:
        target.job &&
        beginLaunch(record, { id: next.id, restoreFrom: step.restoreFrom, requested, submitter }, now),
    };
  }
  const request =
    step.type === 'savepoint' ? { ...step, formatType: target.job?.savepointFormatType } : undefined;
  return {
    step: step.type,
    revision,
    record: record && (request ? beginSavepoint(record, request, now) : beginCancel(record)),
  };
}
