// What becomes of the Works of a member that is leaving. The bindings move what they can; the rest is left running.
import { stalled, type Readiness } from '../../schema/conditions.ts';
import { MAY_START_EMPTY_ANNOTATION } from '../../contracts/interpreter.ts';
import type { Binding } from '../model/binding.ts';
import type { MemberView } from '../model/cluster.ts';
import { DATA_ANNOTATION } from '../model/metadata.ts';
import { ANNOTATIONS, namedAs, titleOf } from '../model/names.ts';
import { manifestsOf, type Work } from '../model/work.ts';

export interface RemainingWork {
  work: Work;
  binding: Binding | undefined;
  /** The Work's binding has a pass to come, which may move it. */
  isPending: boolean;
  /** The Work holds an unfinished job that must never run in two members at once. */
  isSingle: boolean;
}

interface UnjoinPlan {
  /** Works that are being deleted in an unreachable member. Their finalizer is removed. */
  release: Work[];
  /** Works to delete with their objects, since they have no binding. */
  remove: Work[];
  /** Works to delete while their objects stay in the member. */
  abandon: Work[];
  /** Why the member cannot go. */
  blockedBy: Readiness | undefined;
}

const MAX_NAMED = 10;

function whyBlocked(member: string, jobs: RemainingWork[], isSilent: boolean): Readiness | undefined {
  if (jobs.length === 0) return undefined;
  const titles = jobs.flatMap(({ work }) => manifestsOf(work).map((each) => titleOf(namedAs(each))));
  const hasData = jobs.some(({ binding }) => binding?.metadata.annotations?.[DATA_ANNOTATION]);
  const allowance = hasData
    ? `annotate it with ${MAY_START_EMPTY_ANNOTATION}=${member} if it has data there, `
    : '';
  const remedy = isSilent
    ? 'Make the member ready'
    : `Give it another member in spec.placement, ${allowance}unpause or resume its binding, or delete it`;
  return stalled(
    'WouldRunTwice',
    `${titles.slice(0, MAX_NAMED).join(', ')} may still run in ${member}, and would start elsewhere too. ` +
      `${remedy}; or, once it has stopped, run "spillway unjoin ${member} --force"`,
  );
}

export function planUnjoin(
  { name, cluster, isProbed, isReady }: MemberView,
  all: RemainingWork[],
): UnjoinPlan {
  const isForced = cluster.metadata.annotations?.[ANNOTATIONS.forcedUnjoin] === 'true';
  const isSilent = isProbed && !isReady;
  // A job's Work must stay unless the unjoin is forced, since nothing else keeps a successor from starting.
  const isGuarded = ({ isSingle }: RemainingWork): boolean => isSingle && !isForced;
  const going = all.filter(({ work }) => work.metadata.deletionTimestamp);
  const unreachable = isSilent ? going : [];
  const stranded = all.filter(
    ({ work, binding, isPending }) =>
      !work.metadata.deletionTimestamp && (!binding || !(isPending || binding.metadata.deletionTimestamp)),
  );
  const jobs = [...unreachable, ...stranded.filter(({ binding }) => binding)].filter(isGuarded);
  const last = jobs.length === 0 && stranded.length === all.length ? stranded : [];
  return {
    release: unreachable.filter((each) => !isGuarded(each)).map(({ work }) => work),
    remove: last.filter(({ binding }) => !binding).map(({ work }) => work),
    abandon: last.filter(({ binding }) => binding).map(({ work }) => work),
    blockedBy: whyBlocked(name, jobs, isSilent),
  };
}
