// Where a template belongs now, and for a job that changes hands, who has it meanwhile.
import { digest, toJson } from '../../schema/json.ts';
import { advance, openLedger } from '../handover/advance.ts';
import { ledgerOf, moveRequestOf, type Ledger } from '../handover/ledger.ts';
import { steered } from '../handover/steering.ts';
import { isHandedOver } from '../interpreters/registry.ts';
import { targetsOf, type BindingSpec } from '../model/binding.ts';
import { anyDataRecordOn, dataRecordText } from '../model/data-record.ts';
import { DATA_ANNOTATION, jsonIn } from '../model/marks.ts';
import { ANNOTATIONS, namedAs, titleOf } from '../model/names.ts';
import { reflectionOf } from '../model/work.ts';
import { decide, type Decision } from '../scheduling/decide.ts';
import type { CopyFacts, Situation } from '../scheduling/eviction.ts';
import { completionsOf } from './completions.ts';
import { formerClustersOf, pinsOf } from './pins.ts';
import { finishedClusters, hasEnded, healthIn, isApplied, isStanding, type Sighting } from './sighting.ts';

export type Annotations = Record<string, string | undefined>;

export const orNone = <T>(items: T[] | undefined): T[] | undefined => (items?.length ? items : undefined);

/** A template that is made again prefers the members that still have the data of the last one. */
function membersWithLeftovers({ template, members }: Sighting): string[] {
  const title = titleOf(namedAs(template));
  const reported = members.filter(({ cluster }) => cluster.status?.leftovers?.names.includes(title));
  return [...reported, ...anyDataRecordOn(template)].map(({ name }) => name);
}

export function scheduled(
  sighting: Sighting,
  unscheduled: BindingSpec,
  unhealthySince: ReadonlyMap<string, number>,
): {
  spec: BindingSpec;
  notes: Annotations;
  decision?: Omit<Decision, 'situation'>;
  request?: Ledger['request'];
} {
  if (!unscheduled.placement || hasEnded(sighting)) return { spec: unscheduled, notes: {} };
  const { template, interpreter, binding, works, members, isSingle, now } = sighting;
  const spec = {
    ...unscheduled,
    clusters: unscheduled.clusters ?? orNone(formerClustersOf(sighting, unscheduled)),
  };
  const { pins, blank, record } = pinsOf(sighting, spec);
  const annotations = binding?.metadata.annotations ?? {};
  const copies = new Map<string, CopyFacts>();
  for (const [cluster, work] of works) {
    if (!isStanding(work)) continue;
    copies.set(cluster, {
      isApplied: isApplied(work),
      health: healthIn(sighting, cluster),
      unhealthySince: unhealthySince.get(cluster),
      status: reflectionOf(work)?.status,
    });
  }
  const isFresh =
    spec.rescheduleTriggeredAt !== undefined &&
    spec.rescheduleTriggeredAt !== annotations[ANNOTATIONS.rescheduledFor];
  const seen: Situation = {
    spec,
    members,
    copies,
    pins,
    blank,
    isFresh,
    isSingle,
    now,
    affinityName: annotations[ANNOTATIONS.affinity],
    finished: finishedClusters(sighting),
    completions: completionsOf(sighting, spec),
    beside: sighting.home?.clusters ?? (spec.clusters ? undefined : membersWithLeftovers(sighting)),
  };
  const ledger = isHandedOver(template, interpreter) ? ledgerOf(binding) : undefined;
  const { situation: before = seen, request } = ledger
    ? steered(seen, ledger, works, moveRequestOf(binding))
    : {};
  const { situation, ...decision } = decide(
    before,
    binding && jsonIn(binding.metadata, ANNOTATIONS.appliedPlacement),
  );
  const isDone = !decision.refusal && !spec.suspension?.scheduling;
  const { clusters, gracefulEvictionTasks } = situation.spec;
  return {
    spec: { ...spec, clusters: orNone(clusters), gracefulEvictionTasks: orNone(gracefulEvictionTasks) },
    decision,
    request,
    notes: {
      [ANNOTATIONS.affinity]: situation.affinityName,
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
  sighting: Sighting,
  spec: BindingSpec,
  answered: Ledger['request'],
): Ledger | undefined {
  const { template, interpreter, binding, works, members, now } = sighting;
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
  return advance({ ...ledger, request }, { target, spec, works, members, key, isRequested, now });
}
