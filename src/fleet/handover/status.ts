// What a binding's status and conditions say about a hand-over.
import { reconciling, stalled, type Readiness } from '../../schema/conditions.ts';
import { relayed, type Reason } from '../../schema/reasons.ts';
import type { MoveStatus } from '../../contracts/handover.ts';
import type { ConditionInput } from '../../runtime/status/status.ts';
import { memberOf, type BindingObservation } from '../binding/observation.ts';
import { wantsFailover, type Binding } from '../model/binding.ts';
import {
  tenureReport,
  checkOf,
  holderReport,
  reportIn,
  readinessIn,
  type Ledger,
  type Move,
} from './ledger.ts';
import { describeSetAside } from './protection.ts';
import { whyNotFenceable } from './work-plan.ts';

function waitingFor(move: Move, ledger: Ledger, observation: BindingObservation): string {
  const { from, to, stage } = move;
  const silent = [ledger.holder, to].find((name) => !memberOf(observation, name)?.isReady);
  if (silent === from && !ledger.isFenced)
    return `${from} to answer, since the job is not fenced and may still run there. If it is lost for good, "spillway unjoin --force" says so`;
  if (silent) return `${silent} to answer`;
  const fencing =
    move.type === 'Failover' ? `, once the copy in ${from} has stopped or its lease has run out` : '';
  return {
    Checking: `${to} to show that it can start the job`,
    Stopping: move.isByRemoval
      ? `the copy in ${from} to be deleted`
      : `the job to stop in ${from}, with its state`,
    Placing: `the operator in ${to} to take the job up`,
    Starting: `the JobManager in ${to} to start${fencing}`,
    Restoring: `the job to restore its state in ${to}, and run steadily`,
    Done: '',
  }[stage];
}

export function buildMoveStatus(ledger: Ledger, observation: BindingObservation): MoveStatus | undefined {
  if (!ledger.move) return undefined;
  const { stageAt, isByRemoval, ...move } = ledger.move;
  const awaited = move.stage === 'Done' ? undefined : waitingFor(ledger.move, ledger, observation);
  return { ...move, epoch: ledger.epoch, waitingFor: awaited };
}

/** What a move that is under way, or that failed, makes of the job's Ready condition. */
export function moveReadiness(
  ledger: Ledger,
  observation: BindingObservation,
  problems: ReadonlyMap<string, Readiness>,
): Readiness | undefined {
  const { move, shunned, holder, epoch } = ledger;
  const { works } = observation;
  if (!move || move.stage === 'Done') {
    const remedy = 'To try again, change the template or the placement, or run "spillway move"';
    return shunned && stalled('MoveFailed', `The job is back in ${holder}. ${shunned.message}. ${remedy}`);
  }
  const isChecking = move.stage === 'Checking';
  const cluster = isChecking ? move.to : holder;
  const work = works.get(cluster);
  const answer = isChecking
    ? tenureReport(work, { role: 'Standby', epoch, check: checkOf(move) })
    : holderReport(ledger, works);
  const said = answer && memberOf(observation, cluster)?.isReady ? readinessIn(work) : undefined;
  const problem = problems.get(cluster);
  const stall =
    (problem?.type === 'Stalled' ? problem : undefined) ??
    work?.status?.conditions?.find(({ type }) => type === 'Stalled') ??
    (said?.isStalled ? said : undefined);
  const meanwhile = isChecking ? `. The job stays in ${holder} meanwhile` : '';
  if (stall) return stalled(relayed(stall.reason), `${cluster}: ${stall.message}${meanwhile}`);
  const detail = said ? ` (${cluster}: ${said.message})` : '';
  return reconciling(
    move.type === 'Failover' ? 'FailingOver' : 'Moving',
    `From ${move.from} to ${move.to}. Waiting for ${waitingFor(move, ledger, observation)}${detail}`,
  );
}

/** Whether the job would be failed over if its cluster were lost now. */
export function failoverCondition(
  ledger: Ledger,
  observation: BindingObservation,
  { spec }: Binding,
): ConditionInput | undefined {
  const work = observation.works.get(ledger.holder);
  if (!wantsFailover(spec) || !work) return undefined;
  const no = (reason: Reason, message: string): ConditionInput => ({
    type: 'FailoverReady',
    status: 'False',
    reason,
    message,
  });
  const blockedBy = whyNotFenceable(work, spec, observation.interpreter);
  if (blockedBy) return no(blockedBy.reason, blockedBy.message);
  const { tenure } = reportIn(work) ?? {};
  if (!tenure)
    return no(
      'WaitingForMember',
      `The operator in ${ledger.holder} has not answered; it must be as new as the hub's`,
    );
  if (!tenure.isFenced)
    return no(
      'NotFenced',
      'The job was launched without fencing. Unless it is restarting already, set spec.job.restart to {id: <anything new>, from: Latest}',
    );
  const summary = readinessIn(work);
  // A job that was rolled back runs a spec that only its own member has.
  if (summary?.isStalled)
    return no(
      'JobStalled',
      `Another member would get the same template, with which ${ledger.holder} has stalled: ${summary.reason}`,
    );
  const { template, interpreter } = observation;
  const setAside = interpreter.handover?.adaptToFailover?.(structuredClone(template)) ?? [];
  return {
    type: 'FailoverReady',
    status: 'True',
    reason: 'Fenced',
    message: `The job stops itself once another copy claims its state; the epoch is ${ledger.epoch}${setAside.length > 0 ? `. ${describeSetAside(setAside)}` : ''}`,
  };
}
