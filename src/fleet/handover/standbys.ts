// The members that are asked whether they could take a job over.
import type { Binding, BindingStatus } from '../model/binding.ts';
import { ANNOTATIONS } from '../model/names.ts';
import { affinitiesOf } from '../model/placement.ts';
import type { BindingObservation } from '../binding/observation.ts';
import { matchesCluster } from '../policy/selectors.ts';
import { tenureReport, holderReport, readinessIn, type Ledger } from './ledger.ts';
import { pinTo } from './pin-schedule.ts';

/** How long a check lasts if nobody withdraws it. A check's id is the time at which it was asked for. */
const CHECK_MS = 15 * 60_000;

export function checkEndOf({ metadata }: Binding): number {
  return Date.parse(metadata.annotations?.[ANNOTATIONS.check] ?? '') + CHECK_MS;
}

interface Standby {
  cluster: string;
  check: string;
  /** Why the member cannot even be asked. */
  unfitBecause?: string;
}

/** The members that a check concerns. There are none until the job runs, since a standby looks for its run in the store. */
export function listStandbys(
  observation: BindingObservation,
  binding: Binding,
  ledger: Ledger,
): Standby[] | undefined {
  const { members, works, now } = observation;
  const { spec, metadata } = binding;
  const check = metadata.annotations?.[ANNOTATIONS.check];
  const isAtRest =
    (ledger.move?.stage ?? 'Done') === 'Done' && holderReport(ledger, works)?.phase === 'Running';
  if (!check || !(now < checkEndOf(binding)) || !isAtRest) return undefined;
  const affinities = affinitiesOf(spec.placement);
  const input = {
    spec,
    members,
    now,
    affinityName: undefined,
    isFresh: true,
    isSingle: true,
    finished: new Set<string>(),
    copies: new Map(),
  };
  return members
    .filter(
      ({ name, cluster }) =>
        name !== ledger.holder && affinities.some((each) => matchesCluster(each, cluster)),
    )
    .map(({ name, isReady }) => {
      const result = isReady ? pinTo(input, name) : `${name} is not ready`;
      return { cluster: name, check, unfitBecause: typeof result === 'string' ? result : undefined };
    });
}

export function buildCheckStatus(
  observation: BindingObservation,
  binding: Binding,
  ledger: Ledger,
  problems: ReadonlyMap<string, { type: string; message: string }>,
): BindingStatus['check'] {
  const standbys = listStandbys(observation, binding, ledger)?.map(({ cluster, check, unfitBecause }) => {
    const work = observation.works.get(cluster);
    const problem = problems.get(cluster);
    const stall = work?.status?.conditions?.find(({ type }) => type === 'Stalled');
    const failure = unfitBecause ?? (problem?.type === 'Stalled' ? problem : stall)?.message;
    if (failure) return { cluster, result: 'Failed' as const, message: failure };
    const { phase } = tenureReport(work, { role: 'Standby', epoch: ledger.epoch, check }) ?? {};
    const result = phase === 'Checked' ? 'Passed' : phase === 'Blocked' ? 'Failed' : 'Pending';
    const message = phase ? readinessIn(work)?.message : `The operator in ${cluster} has not answered`;
    return { cluster, result, message } as const;
  });
  return standbys && { id: binding.metadata.annotations?.[ANNOTATIONS.check] ?? '', standbys };
}
