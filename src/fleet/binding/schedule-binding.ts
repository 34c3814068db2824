// Calls the scheduler for a template, and advances the hand-over of a job that runs in one member at a time.
import { digest, toJson } from '../../schema/json.ts';
import { advanceHandover, openLedger } from '../handover/state-machine.ts';
import { ledgerOf, moveRequestOf, type Ledger } from '../handover/ledger.ts';
import { applyMoveRequest } from '../handover/pin-schedule.ts';
import { isHandedOver } from '../interpreters/registry.ts';
import { targetsOf, type BindingSpec } from '../model/binding.ts';
import { anyDataRecordOn, dataRecordText } from '../model/data-record.ts';
import { DATA_ANNOTATION, jsonIn } from '../model/metadata.ts';
import { ANNOTATIONS, namedAs, titleOf } from '../model/names.ts';
import { copyStatusIn } from '../model/work.ts';
import { decide, type SchedulingPlan } from '../scheduling/decide.ts';
import type { CopyObservation, SchedulingInput } from '../scheduling/eviction.ts';
import { countCompletions } from './completions.ts';
import { findFormerClusters, findPins } from './pins.ts';
import {
  finishedClusters,
  hasEnded,
  healthIn,
  isApplied,
  isActive,
  type BindingObservation,
} from './observation.ts';

export type Annotations = Record<string, string | undefined>;

export const orNone = <T>(items: T[] | undefined): T[] | undefined => (items?.length ? items : undefined);

/** A template that is made again prefers the members that still have the data of the last one. */
function membersWithLeftovers({ template, members }: BindingObservation): string[] {
  const title = titleOf(namedAs(template));
  const reported = members.filter(({ cluster }) => cluster.status?.leftovers?.names.includes(title));
  return [...reported, ...anyDataRecordOn(template)].map(({ name }) => name);
}

export function scheduleBinding(
  observation: BindingObservation,
  unscheduled: BindingSpec,
  unhealthySince: ReadonlyMap<string, number>,
): {
  spec: BindingSpec;
  annotationChanges: Annotations;
  decision?: Omit<SchedulingPlan, 'input'>;
  request?: Ledger['request'];
} {
  if (!unscheduled.placement || hasEnded(observation)) return { spec: unscheduled, annotationChanges: {} };
  const { template, interpreter, binding, works, members, isSingle, now } = observation;
  const spec = {
    ...unscheduled,
    clusters: unscheduled.clusters ?? orNone(findFormerClusters(observation, unscheduled)),
  };
  const { pins, neverApplied, record } = findPins(observation, spec);
  const annotations = binding?.metadata.annotations ?? {};
  const copies = new Map<string, CopyObservation>();
  for (const [cluster, work] of works) {
    if (!isActive(work)) continue;
    copies.set(cluster, {
      isApplied: isApplied(work),
      health: healthIn(observation, cluster),
      unhealthySince: unhealthySince.get(cluster),
      status: copyStatusIn(work)?.status,
    });
  }
  const isFresh =
    spec.rescheduleTriggeredAt !== undefined &&
    spec.rescheduleTriggeredAt !== annotations[ANNOTATIONS.rescheduledFor];
  const seen: SchedulingInput = {
    spec,
    members,
    copies,
    pins,
    neverApplied,
    isFresh,
    isSingle,
    now,
    affinityName: annotations[ANNOTATIONS.affinity],
    finished: finishedClusters(observation),
    completions: countCompletions(observation, spec),
    preferred:
      observation.colocation?.clusters ?? (spec.clusters ? undefined : membersWithLeftovers(observation)),
  };
  const ledger = isHandedOver(template, interpreter) ? ledgerOf(binding) : undefined;
  const { input: before = seen, request } = ledger
    ? applyMoveRequest(seen, ledger, works, moveRequestOf(binding))
    : {};
  const { input, ...decision } = decide(
    before,
    binding && jsonIn(binding.metadata, ANNOTATIONS.appliedPlacement),
  );
  const isDone = !decision.scheduleError && !spec.suspension?.scheduling;
  const { clusters, gracefulEvictionTasks } = input.spec;
  return {
    spec: { ...spec, clusters: orNone(clusters), gracefulEvictionTasks: orNone(gracefulEvictionTasks) },
    decision,
    request,
    annotationChanges: {
      [ANNOTATIONS.affinity]: input.affinityName,
      [DATA_ANNOTATION]: dataRecordText(
        template.metadata.uid,
        record.filter(({ name }) => clusters?.some((target) => target.name === name)),
      ),
      ...(decision.isUnchecked && { [ANNOTATIONS.appliedPlacement]: undefined }),
      ...(isDone && {
        [ANNOTATIONS.appliedPlacement]: toJson(spec.placement),
        [ANNOTATIONS.rescheduledFor]: spec.rescheduleTriggeredAt,
      }),
    },
  };
}

export function nextLedger(
  observation: BindingObservation,
  spec: BindingSpec,
  answered: Ledger['request'],
): Ledger | undefined {
  const { template, interpreter, binding, works, members, now } = observation;
  if (!isHandedOver(template, interpreter)) return undefined;
  const stored = ledgerOf(binding);
  const [target, rival] = targetsOf(spec).map(({ name }) => name);
  if (!target || rival) return stored;
  const ledger = stored ?? openLedger(template.metadata.uid ?? '', { target, works });
  const request = answered ?? ledger.request;
  const isRequested = request?.id !== ledger.request?.id && !request?.refusal;
  const key = digest(
    [template.metadata.generation, spec.placement, spec.rescheduleTriggeredAt, request?.id],
    16,
  );
  return advanceHandover({ ...ledger, request }, { target, spec, works, members, key, isRequested, now });
}
