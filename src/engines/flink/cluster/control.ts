// Requests through the user-control annotation. The outcome reaches status before the annotation is
// removed, and status notes that it is still to be removed, so one annotation is one request.
import { timestamp } from '../../../schema/conditions.ts';
import type { EventInput } from '../../../runtime/status/events.ts';
import type { JobRecord } from '../lifecycle/record.ts';
import { hasSavepointDirectory } from '../lifecycle/savepoint-directory.ts';
import { normal, warning } from '../lifecycle/conditions.ts';
import type { FlinkCluster } from '../model/cluster.ts';
import { CONTROL_ANNOTATION } from '../model/naming.ts';
import type { ControlStatus } from '../model/status.ts';

function whyRefused(name: string, { spec }: FlinkCluster, record: JobRecord | undefined): string | undefined {
  if (name !== 'savepoint' && name !== 'job-cancel') return 'the annotation must be savepoint or job-cancel';
  if (!spec.job) return 'a session cluster has no job of its own; use a FlinkJob';
  if (record?.job.state !== 'Running') return 'the job is not running';
  return name === 'savepoint' && !hasSavepointDirectory(spec)
    ? 'spec.job.savepointsDir must name a directory that outlives the pods'
    : undefined;
}

function outcomeOf(
  { name, details }: ControlStatus,
  record: JobRecord | undefined,
): Partial<ControlStatus> | undefined {
  const { job, savepoint } = record ?? {};
  const hasAnswer = savepoint && savepoint.triggerID !== details?.after && savepoint.state !== 'InProgress';
  if (name === 'savepoint' && hasAnswer)
    return savepoint.state === 'Succeeded'
      ? { state: 'Succeeded' }
      : { state: 'Failed', message: savepoint.message };
  if (name === 'job-cancel' && job?.state === 'Cancelled') return { state: 'Succeeded' };
  return job?.state === 'Running' ? undefined : { state: 'Failed', message: 'the job ended first' };
}

export function planControl(
  cluster: FlinkCluster,
  record: JobRecord | undefined,
  now: number,
): ControlStatus | undefined {
  const asked = cluster.metadata.annotations?.[CONTROL_ANNOTATION]?.slice(0, 100);
  const control = cluster.status?.control;
  const updateTime = timestamp(now);
  const ended = { updateTime, details: { annotation: 'spent' } };
  if (control?.state === 'InProgress') {
    const outcome = outcomeOf(control, record);
    return outcome ? { name: control.name, ...outcome, ...ended } : control;
  }
  if (isAnswered(control) && asked === control?.name) return control;
  if (!asked) return isAnswered(control) ? { ...control, details: undefined } : control;
  const message = whyRefused(asked, cluster, record);
  return message
    ? { name: asked, state: 'Failed', message, ...ended }
    : {
        name: asked,
        state: 'InProgress',
        updateTime,
        details: { after: record?.savepoint?.triggerID ?? '' },
      };
}

export function isAnswered(control: ControlStatus | undefined): boolean {
  return control?.details?.annotation === 'spent';
}

/** What the lifecycle is to do about it. One savepoint is asked for, however it turns out. */
export function pendingControl(control: ControlStatus | undefined): string | undefined {
  return control?.state === 'InProgress' ? control.name : undefined;
}

export function controlEvents(
  before: ControlStatus | undefined,
  after: ControlStatus | undefined,
): EventInput[] {
  if (!after || (after.state === before?.state && after.updateTime === before?.updateTime)) return [];
  if (after.state === 'InProgress') return [normal('ControlRequested', `Requested: ${after.name}`)];
  return after.state === 'Succeeded'
    ? [normal('ControlSucceeded', `Done: ${after.name}`)]
    : [warning('ControlFailed', `The request ${after.name} failed: ${after.message}`)];
}
