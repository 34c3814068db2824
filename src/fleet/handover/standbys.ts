// The members that are asked whether they could take a job over.
import type { Binding, BindingStatus } from '../model/binding.ts';
import { ANNOTATIONS } from '../model/names.ts';
import { affinitiesOf } from '../model/placement.ts';
import type { Sighting } from '../binding/sighting.ts';
import { matchesCluster } from '../policy/selectors.ts';
import { answerTo, holdersAnswer, summaryIn, type Ledger } from './ledger.ts';
import { steer } from './steering.ts';

/** A check's id is the time at which it was asked for. One that nobody has withdrawn ends by itself. */
const CHECK_MS = 15 * 60_000;

export function checkEndOf({ metadata }: Binding): number {
  return Date.parse(metadata.annotations?.[ANNOTATIONS.check] ?? '') + CHECK_MS;
}

interface Standby {
  cluster: string;
  check: string;
  /** Why it cannot even be asked. */
  unfitBecause?: string;
}

/** There is a run to look for only once the job runs. */
export function standbysOf(sighting: Sighting, binding: Binding, ledger: Ledger): Standby[] | undefined {
  const { members, works, now } = sighting;
  const { spec, metadata } = binding;
  const check = metadata.annotations?.[ANNOTATIONS.check];
  const isAtRest =
    (ledger.move?.stage ?? 'Done') === 'Done' && holdersAnswer(ledger, works)?.phase === 'Running';
  if (!check || !(now < checkEndOf(binding)) || !isAtRest) return undefined;
  const affinities = affinitiesOf(spec.placement);
  const situation = {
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
      const result = isReady ? steer(situation, name) : `${name} is not ready`;
      return { cluster: name, check, unfitBecause: typeof result === 'string' ? result : undefined };
    });
}

export function checkStatusOf(
  sighting: Sighting,
  binding: Binding,
  ledger: Ledger,
  problems: ReadonlyMap<string, { type: string; message: string }>,
): BindingStatus['check'] {
  const standbys = standbysOf(sighting, binding, ledger)?.map(({ cluster, check, unfitBecause }) => {
    const work = sighting.works.get(cluster);
    const problem = problems.get(cluster);
    const stall = work?.status?.conditions?.find(({ type }) => type === 'Stalled');
    const failure = unfitBecause ?? (problem?.type === 'Stalled' ? problem : stall)?.message;
    if (failure) return { cluster, result: 'Failed' as const, message: failure };
    const { phase } = answerTo(work, { role: 'Standby', epoch: ledger.epoch, check }) ?? {};
    const result = phase === 'Checked' ? 'Passed' : phase === 'Blocked' ? 'Failed' : 'Pending';
    const message = phase ? summaryIn(work)?.message : `The operator in ${cluster} has not answered`;
    return { cluster, result, message } as const;
  });
  return standbys && { id: binding.metadata.annotations?.[ANNOTATIONS.check] ?? '', standbys };
}
