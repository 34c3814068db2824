// Requests for a savepoint or a cancellation that come through an API's control annotation. The outcome reaches
// status before the annotation is removed, and status notes that it is still to be removed. So each time the
// annotation is set, it is acted on once.
import type { EventInput } from '../../../runtime/status/events.ts';
import { timestamp } from '../../../schema/conditions.ts';
import { normal, warning } from '../lifecycle/events.ts';
import type { JobRecord } from '../lifecycle/record.ts';
import { hasSavepointDirectory } from '../lifecycle/savepoint-directory.ts';
import type { ControlState } from '../model/cluster-state.ts';
import type { ClusterModel } from '../model/cluster.ts';
import { fieldName } from '../model/fields.ts';
import type { ParsedCluster } from './adapter.ts';

function whyRefused(name: string, model: ClusterModel, record: JobRecord | undefined): string | undefined {
  const { job, fields } = model;
  if (name !== 'savepoint' && name !== 'job-cancel') return 'the annotation must be savepoint or job-cancel';
  if (!job) return `a session cluster has no job of its own; use a ${fields.phrases.sessionJobKind}`;
  if (record?.job.state !== 'Running') return 'the job is not running';
  return name === 'savepoint' && !hasSavepointDirectory(model)
    ? `${fieldName(fields.savepointsDir)} must name a directory that outlives the pods`
    : undefined;
}

/** Undefined while the request is still under way. */
function findOutcome(
  { name, details }: ControlState,
  record: JobRecord | undefined,
): ControlState | undefined {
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
  { metadata, model, state: { control }, adapter: { controlAnnotation } }: ParsedCluster,
  record: JobRecord | undefined,
  now: number,
): ControlState | undefined {
  const asked = controlAnnotation && metadata.annotations?.[controlAnnotation]?.slice(0, 100);
  const updateTime = timestamp(now);
  const ended = { updateTime, details: { annotation: 'spent' } };
  if (control?.state === 'InProgress') {
    const outcome = findOutcome(control, record);
    return outcome ? { name: control.name, ...outcome, ...ended } : control;
  }
  if (isAnswered(control) && asked === control?.name) return control;
  if (!asked) return isAnswered(control) ? { ...control, details: undefined } : control;
  const message = whyRefused(asked, model, record);
  return message
    ? { name: asked, state: 'Failed', message, ...ended }
    : {
        name: asked,
        state: 'InProgress',
        updateTime,
        details: { after: record?.savepoint?.triggerID ?? '' },
      };
}

/** Whether the request has its outcome, and its annotation is still to be removed. */
export function isAnswered(control: ControlState | undefined): boolean {
  return control?.details?.annotation === 'spent';
}

/** The request that the lifecycle is to carry out. A savepoint is tried once, however it turns out. */
export function pendingControl(control: ControlState | undefined): string | undefined {
  return control?.state === 'InProgress' ? control.name : undefined;
}

export function controlEvents(
  before: ControlState | undefined,
  after: ControlState | undefined,
): EventInput[] {
  if (!after || (after.state === before?.state && after.updateTime === before?.updateTime)) return [];
  if (after.state === 'InProgress') return [normal('ControlRequested', `Requested: ${after.name}`)];
  return after.state === 'Succeeded'
    ? [normal('ControlSucceeded', `Done: ${after.name}`)]
    : [warning('ControlFailed', `The request ${after.name} failed: ${after.message}`)];
}
