// What a Work says of its copies in the member.
import { ready, type Readiness } from '../../schema/conditions.ts';
import type { Interpreted } from '../../contracts/interpreter.ts';
import type { ConditionInput } from '../../runtime/status/status.ts';
import type { HubContext } from '../context.ts';
import { bindingOfWork } from '../model/metadata.ts';
import { groupOf } from '../model/names.ts';
import { NAMESPACE_ALLOWED, type ManifestStatus, type Work } from '../model/work.ts';

export function describes(
  { identifier }: ManifestStatus,
  { apiVersion, kind, metadata }: Interpreted,
): boolean {
  const { group = '', namespace = '' } = identifier;
  return (
    group === groupOf(apiVersion) &&
    identifier.kind === kind &&
    identifier.name === metadata.name &&
    namespace === (metadata.namespace ?? '')
  );
}

function extraConditionsOf({ spec }: Work, problem: Readiness | undefined): ConditionInput[] {
  const dispatching: ConditionInput = spec.suspendDispatching
    ? {
        type: 'Dispatching',
        status: 'False',
        reason: 'SuspendDispatching',
        message: 'Nothing is created, updated or repaired',
      }
    : {
        type: 'Dispatching',
        status: 'True',
        reason: 'Dispatching',
        message: 'Changes are sent to the member',
      };
  const applied: ConditionInput = problem
    ? { type: 'Applied', status: 'False', reason: 'AppliedFailed', message: problem.message }
    : {
        type: 'Applied',
        status: 'True',
        reason: 'AppliedSuccessful',
        message: 'The member has every manifest',
      };
  return [applied, dispatching];
}

interface WorkResult {
  /** With none given, the stored ones stay. */
  manifestStatuses?: ManifestStatus[];
  problem?: Readiness;
  /** Why the hub may not use the Namespace that the Work holds. */
  namespaceConflict?: string;
}

export async function reportWork(
  context: HubContext,
  work: Work,
  { manifestStatuses = work.status?.manifestStatuses ?? [], problem, namespaceConflict }: WorkResult,
): Promise<void> {
  const { state, writer } = context;
  const readiness = problem ?? ready('Applied', 'The member has every manifest');
  const conflicts: ConditionInput[] = namespaceConflict
    ? [{ type: NAMESPACE_ALLOWED, status: 'False', reason: 'Conflict', message: namespaceConflict }]
    : [];
  const wrote = await writer.report(state.works, work, {
    status: { manifestStatuses },
    readiness,
    findings: [],
    extraConditions: [...extraConditionsOf(work, problem), ...conflicts],
  });
  const binding = bindingOfWork(work);
  if (wrote && binding) context.wakeBinding(binding);
}
