// The status that a template shows on the hub, made from the statuses of its copies.
import {
  ready,
  reconciling,
  RUNNING_CONDITION,
  stalled,
  type CommonStatus,
  type Readiness,
} from '../../schema/conditions.ts';
import type { CopyReport } from '../../contracts/interpreter.ts';
import { PROTECTION_CONDITION, protectionCondition, protectionIn } from '../../schema/protection.ts';
import { relayed } from '../../schema/reasons.ts';
import { reportedStatus, type ConditionInput } from '../../runtime/status/status.ts';
import { underPolicy } from '../handover/protection.ts';
import { isHandedOver } from '../interpreters/registry.ts';
import { manifestsOf, copyStatusIn, templateGenerationOf } from '../model/work.ts';
import { isDataHold, type BindingReport } from './report.ts';
import { hasEnded, type BindingObservation } from './observation.ts';
import { orNone } from './schedule-binding.ts';

const SEVERITY = ['Stalled', 'Reconciling', 'Ready'];

function summarizeCopies(
  { template, works }: BindingObservation,
  { status }: BindingReport,
): CopyReport<CommonStatus | undefined>[] {
  return (status.aggregatedStatus ?? []).map(
    ({ clusterName, applied = false, status: reported, finishedGeneration }) => {
      const work = works.get(clusterName);
      const [manifest] = work ? manifestsOf(work) : [];
      const common = reported as CommonStatus | undefined;
      const hasSeen =
        manifest &&
        templateGenerationOf(manifest) === template.metadata.generation &&
        (common?.observedGeneration ?? 0) >= (copyStatusIn(work)?.generation ?? Infinity);
      return {
        cluster: clusterName,
        status: common,
        isCurrent: finishedGeneration !== undefined || (applied && Boolean(hasSeen)),
      };
    },
  );
}

function readinessOf({ cluster, status, isCurrent }: CopyReport<CommonStatus | undefined>): Readiness {
  const holds = (type: string): boolean =>
    status?.conditions?.some((each) => each.type === type && each.status === 'True') ?? false;
  const summary = status?.conditions?.find(({ type }) => type === 'Ready');
  if (!isCurrent || !summary)
    return reconciling('WaitingForMember', `The operator in ${cluster} has not reported on this spec yet`);
  const readiness = holds('Stalled') ? stalled : holds('Ready') ? ready : reconciling;
  return readiness(relayed(summary.reason), `${cluster}: ${summary.message}`);
}

/** A copy's condition as the template shows it. The policy, not the member, decides what follows a lost cluster. */
function onTemplate(
  condition: ConditionInput,
  cluster: string,
  observation: BindingObservation,
  report: BindingReport,
): ConditionInput {
  const { template, interpreter, policy, works } = observation;
  const own = condition.type === PROTECTION_CONDITION ? protectionIn([condition]) : undefined;
  if (!own || !isHandedOver(template, interpreter)) return condition;
  const work = works.get(cluster);
  const [copy = template] = work ? manifestsOf(work) : [];
  return protectionCondition(
    underPolicy(own, {
      isInPolicy: (observation.binding ?? policy)?.spec.failover?.cluster !== undefined,
      fencingFindings: interpreter.handover?.checkFencing(copy) ?? [],
      failoverReady: report.extraConditions?.find(({ type }) => type === 'FailoverReady')?.status,
    }),
  );
}

/** The status of the copy that most needs attention, in terms of the template's own generation. */
function mirror(
  observation: BindingObservation,
  copies: CopyReport<CommonStatus | undefined>[],
  report: BindingReport,
): CommonStatus {
  const { template, now } = observation;
  // The template has ended once its status says so, which must wait for the last copy.
  const finished = report.status.aggregatedStatus?.filter((copy) => copy.finishedGeneration !== undefined);
  const rank = (cluster: string): number => Number(finished?.some((copy) => copy.clusterName === cluster));
  const [worst] = copies
    .map((copy) => ({ ...copy, readiness: readinessOf(copy) }))
    .sort(
      (a, b) =>
        SEVERITY.indexOf(a.readiness.type) - SEVERITY.indexOf(b.readiness.type) ||
        rank(a.cluster) - rank(b.cluster),
    );
  const isSilent =
    report.status.aggregatedStatus?.some(({ health }) => health === 'Unknown') &&
    worst?.readiness.type === 'Ready';
  const readiness =
    report.blockedBy ??
    (worst && !isSilent ? worst.readiness : reconciling(report.readiness.reason, report.readiness.message));
  // What ran an earlier spec, or in a member that has fallen silent, must not end a wait for this one.
  const leftOut = worst?.isCurrent && !isSilent ? SEVERITY : [...SEVERITY, RUNNING_CONDITION];
  const extraConditions = [
    ...(
      (worst?.status?.conditions?.filter(({ type }) => !leftOut.includes(type)) ?? []) as ConditionInput[]
    ).map((condition) => onTemplate(condition, worst?.cluster ?? '', observation, report)),
    ...(report.extraConditions?.filter(
      (condition) => condition.type === 'FailoverReady' || isDataHold(condition),
    ) ?? []),
  ];
  // An old status that says the job has finished must not pass for that of a new spec.
  const status = { ...(worst?.isCurrent && worst.status), move: report.status.move };
  return reportedStatus(template, { status, readiness, extraConditions, findings: [] }, now);
}

/** The status of a built-in kind. `kubectl describe` on the template is where its owner looks for a hold. */
function aggregate(
  { template, interpreter }: BindingObservation,
  copies: CopyReport<CommonStatus | undefined>[],
  report: BindingReport,
): object | undefined {
  if (!interpreter.takesConditions) return interpreter.aggregate?.(template, copies);
  const withConditions = (status: object | undefined, conditions: { type: string }[]): object => ({
    ...status,
    conditions: orNone(conditions),
  });
  const ownOf = (status: CommonStatus | undefined): { type: string }[] =>
    status?.conditions?.filter((condition) => !isDataHold(condition)) ?? [];
  const before = { ...template, status: withConditions(template.status, ownOf(template.status)) };
  const status = interpreter.aggregate?.(before, copies);
  return withConditions(status, [...ownOf(status), ...(report.extraConditions?.filter(isDataHold) ?? [])]);
}

/** What the template's status should be, or undefined to leave it. */
export function buildTemplateStatus(
  observation: BindingObservation,
  report: BindingReport,
): object | undefined {
  const { interpreter } = observation;
  const copies = summarizeCopies(observation, report);
  if (hasEnded(observation) && copies.length === 0) return undefined;
  return (interpreter.mirrorsStatus ? mirror : aggregate)(observation, copies, report);
}
