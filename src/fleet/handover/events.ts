// The Events and metrics of a hand-over.
import type { KubeObject } from '../../schema/object.ts';
import type { EventInput } from '../../runtime/status/events.ts';
import type { HubContext } from '../context.ts';
import type { Binding } from '../model/binding.ts';
import { ledgerOf, type Ledger, type Move } from './ledger.ts';

const isSameMove = (a: Move | undefined, b: Move): boolean =>
  a?.startTime === b.startTime && a.type === b.type && a.from === b.from && a.to === b.to;

/** The move that has come to its end between two ledgers. */
function completedBetween(before: Ledger | undefined, { move }: Ledger): Move | undefined {
  const wasDone = move && isSameMove(before?.move, move) && before?.move?.stage === 'Done';
  return move?.stage === 'Done' && !wasDone ? move : undefined;
}

function* eventsBetween(before: Ledger | undefined, after: Ledger): Generator<EventInput> {
  const { move, epoch, holder, request } = after;
  if (request?.refusal && request.id !== before?.request?.id)
    yield { type: 'Warning', reason: 'MoveRefused', message: request.refusal };
  if (!move) {
    if (before?.move && before.move.stage !== 'Done')
      yield { type: 'Normal', reason: 'MoveCalledOff', message: `The job stays in ${holder}` };
    return;
  }
  const { type, from, to, message, restorePoint, restorePointAgeSeconds: age, stages = [] } = move;
  const name = type === 'Failover' ? 'Failover' : 'Move';
  if (!isSameMove(before?.move, move))
    yield {
      type: type === 'Planned' ? 'Normal' : 'Warning',
      reason: `${name}Started`,
      message: `From ${from} to ${to}. ${message}`,
    };
  if (before && before.holder !== holder)
    yield { type: 'Normal', reason: 'HandedOver', message: `${holder} has the job, in epoch ${epoch}` };
  if (!completedBetween(before, after)) return;
  const state = restorePoint
    ? `, from ${restorePoint}${age === undefined ? '' : `, which was ${age} s old`}`
    : '';
  const times = stages.map((stage) => `${stage.name} ${stage.seconds} s`).join(', ');
  yield {
    type: 'Normal',
    reason: `${name}Completed`,
    message: `The job is in ${to}, in epoch ${epoch}${state}. ${times}`,
  };
}

export function recordMoveEvents(
  { events, metrics }: HubContext,
  template: KubeObject,
  old: Binding | undefined,
  binding: Binding,
): void {
  const [before, after] = [ledgerOf(old), ledgerOf(binding)];
  if (!after) return;
  for (const event of eventsBetween(before, after))
    for (const object of [binding, template]) events.record(object, event);
  const { type, stages = [], restorePointAgeSeconds } = completedBetween(before, after) ?? {};
  if (!type) return;
  metrics.moves.inc({ type });
  for (const { name, seconds } of stages) metrics.moveStageSeconds.observe({ type, stage: name }, seconds);
  if (restorePointAgeSeconds !== undefined) metrics.restorePointAge.observe({ type }, restorePointAgeSeconds);
}
