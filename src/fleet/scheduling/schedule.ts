// Chooses a binding's clusters and their shares: filter, spread, divide. A failure has no result, so what runs stays.
import { INDEPENDENT_COPIES_ANNOTATION } from '../../contracts/interpreter.ts';
import type { BindingSpec, Target } from '../model/binding.ts';
import type { MemberView } from '../model/cluster.ts';
import { compareText } from '../model/names.ts';
import { affinitiesOf, type Affinity, type Placement } from '../model/placement.ts';
import { matchesCluster, topologyOf } from '../policy/selectors.ts';
import { apportion } from './apportion.ts';
import { freeReplicas } from './capacity.ts';
import { divideByCapacity } from './divide.ts';
import { roomOf, spread, sumOf, type CandidateCluster } from './spread.ts';
import { untoleratedTaint } from './taints.ts';

/** The completions of a divided Job. */
export interface Completions {
  total: number;
  isIndexed: boolean;
  /** By cluster: the shares that have been given out, and cannot change. */
  held: ReadonlyMap<string, number>;
}

export interface ScheduleRequest {
  /** `clusters` is the last result. */
  spec: BindingSpec;
  members: MemberView[];
  /** The group of the last result. */
  affinityName: string | undefined;
  isFresh: boolean;
  isSingle: boolean;
  /** Clusters whose copy has run to its end. They keep their share, and take no more. */
  finished: ReadonlySet<string>;
  completions?: Completions;
  /** The members to prefer: they have the object which this is part of, or data that it once had. */
  preferred?: readonly string[];
  now: number;
}

export interface ScheduleResult {
  clusters: Target[];
  affinityName: string | undefined;
}

export interface ScheduleError {
  reason: 'NoClusterFit' | 'Unschedulable' | 'WouldRunTwice' | 'WouldLoseData';
  message: string;
}

const MAX_EXPLAINED = 10;

export function isDivided({ placement, replicas }: BindingSpec): boolean {
  return replicas !== undefined && placement?.replicaScheduling?.replicaSchedulingType === 'Divided';
}

export function wouldRunTwice({ resource }: BindingSpec, clusters: string[]): ScheduleError {
  return {
    reason: 'WouldRunTwice',
    message:
      `${resource.kind} ${resource.name} keeps state, so it cannot be split or run twice, but it is bound for ${clusters.join(' and ')}. ` +
      'Add spreadConstraints: [{spreadByField: cluster, minGroups: 1, maxGroups: 1}] to the placement. ' +
      `If overrides give each copy its own state and output, annotate it with ${INDEPENDENT_COPIES_ANNOTATION}: "true"`,
  };
}

function whyUnfit(member: MemberView, { spec, now }: ScheduleRequest): string | undefined {
  const { name, cluster } = member;
  const { apiVersion, kind } = spec.resource;
  if (cluster.metadata.deletionTimestamp) return 'is leaving the fleet';
  if (spec.gracefulEvictionTasks?.some(({ fromCluster }) => fromCluster === name)) return 'is being left';
  for (const { spreadByField = 'cluster' } of spec.placement?.spreadConstraints ?? [])
    if (spreadByField !== 'cluster' && topologyOf(cluster, spreadByField).length === 0)
      return `has no ${spreadByField}`;
  // Only an eviction takes work from where it runs.
  if (spec.clusters?.some((target) => target.name === name)) return undefined;
  const served = cluster.status?.apiEnablements?.find(
    ({ groupVersion }) => groupVersion === apiVersion,
  )?.resources;
  return (
    untoleratedTaint(spec, member, now) ??
    (served?.some((each) => each.kind === kind) ? undefined : `does not serve ${apiVersion} ${kind}`)
  );
}

/** The weight of each member that has one, unless the division goes by capacity. */
function staticWeights(
  { replicaScheduling }: Placement,
  members: MemberView[],
): Map<string, number> | undefined {
  const { replicaDivisionPreference, weightPreference } = replicaScheduling ?? {};
  if (replicaDivisionPreference === 'Aggregated' || weightPreference?.dynamicWeight) return undefined;
  const weights = members.flatMap(({ name, cluster }): [string, number][] => {
    const rules =
      weightPreference?.staticWeightList?.filter(({ targetCluster }) =>
        matchesCluster(targetCluster, cluster),
      ) ?? [];
    return rules.length > 0 ? [[name, Math.max(...rules.map(({ weight }) => weight))]] : [];
  });
  return new Map(weights.length > 0 ? weights : members.map(({ name }) => [name, 1]));
}

function candidateOf(
  { name, cluster, isReady }: MemberView,
  { spec, preferred = [] }: ScheduleRequest,
): CandidateCluster {
  const target = spec.clusters?.find((each) => each.name === name);
  return {
    name,
    region: cluster.spec.region ?? '',
    isPreferred: preferred.includes(name),
    current: target && (target.replicas ?? 0),
    free: isReady ? freeReplicas(cluster, spec) : 0,
  };
}

function assign(members: MemberView[], request: ScheduleRequest): Target[] | ScheduleError {
  const { spec, isFresh, finished } = request;
  const { placement = {}, resource } = spec;
  const divides = isDivided(spec) && spec.replicas !== 0;
  const done = spec.clusters?.filter(({ name }) => finished.has(name)) ?? [];
  const replicas = Math.max(0, (spec.replicas ?? 0) - sumOf(done, (target) => target.replicas ?? 0));
  const open = divides ? members.filter(({ name }) => !finished.has(name)) : members;
  const weights = divides ? staticWeights(placement, open) : undefined;
  const candidates = open
    .filter(({ name }) => weights?.has(name) ?? true)
    .map((member) => candidateOf(member, request));
  const chosen = spread(candidates, placement, divides && !weights ? replicas : 0);
  if (typeof chosen === 'string') return { reason: 'NoClusterFit', message: chosen };

  const isAggregated = placement.replicaScheduling?.replicaDivisionPreference === 'Aggregated';
  let shares: Map<string, number | undefined> | undefined;
  if (!divides) shares = new Map(chosen.map(({ name }) => [name, spec.replicas]));
  else if (weights)
    shares = apportion(
      replicas,
      chosen.map(({ name }) => ({ name, weight: weights.get(name) ?? 0 })),
      resource.uid,
    );
  else shares = divideByCapacity(chosen, { replicas, isAggregated, isFresh, uid: resource.uid });
  if (!shares)
    return {
      reason: 'Unschedulable',
      message: `${replicas} replicas are wanted, and there is room for ${sumOf(chosen, roomOf)}`,
    };
  const targets = [...shares].filter(([name, share]) => !finished.has(name) && !(divides && share === 0));
  return [...done, ...targets.map(([name, share]) => ({ name, replicas: share }))].sort((a, b) =>
    compareText(a.name, b.name),
  );
}

/** Why a Job would not run each of its completions once in these clusters. */
function checkCompletions(
  targets: Target[],
  { spec, completions }: ScheduleRequest,
): ScheduleError | undefined {
  if (!completions) return undefined;
  const { total, isIndexed, held } = completions;
  const names = targets.map(({ name }) => name);
  if (isIndexed && names.length > 1)
    return {
      reason: 'WouldRunTwice',
      message:
        `Job ${spec.resource.name} has spec.completionMode Indexed, so ${names.join(' and ')} would each start at index 0. ` +
        'Add spreadConstraints: [{spreadByField: cluster, minGroups: 1, maxGroups: 1}] to the placement',
    };
  const dropped = [...held.keys()].filter((name) => !names.includes(name));
  const hasTaker = names.some((name) => !held.has(name));
  if (hasTaker || dropped.length === 0 || sumOf(names, (name) => held.get(name) ?? 0) >= total)
    return undefined;
  return {
    reason: 'Unschedulable',
    message:
      `spec.completions of Job ${spec.resource.name} cannot change in ${names.join(' or ')}, so the share of ${dropped.join(' and ')} would be lost. ` +
      'Keep its members and spec.parallelism, or add a member that has no share yet',
  };
}

function scheduleWithin(affinity: Affinity | undefined, request: ScheduleRequest): Target[] | ScheduleError {
  const matching = request.members.filter(({ cluster }) => matchesCluster(affinity, cluster));
  const whyEachUnfit = matching.map((member) => whyUnfit(member, request));
  const fit = matching.filter((_, index) => !whyEachUnfit[index]);
  const result = fit.length > 0 ? assign(fit, request) : undefined;
  if (Array.isArray(result)) return checkCompletions(result, request) ?? result;
  const causes = matching
    .flatMap(({ name }, index) => (whyEachUnfit[index] ? [`${name} ${whyEachUnfit[index]}`] : []))
    .sort();
  const message = [result?.message ?? [], causes.slice(0, MAX_EXPLAINED)].flat().join('; ');
  return { reason: result?.reason ?? 'NoClusterFit', message: message || 'no cluster matches the affinity' };
}

function preferredFirst<T extends Affinity>(terms: T[], request: ScheduleRequest): T[] {
  const preferredMembers = request.members.filter(
    (member) => request.preferred?.includes(member.name) && !whyUnfit(member, request),
  );
  const hasPreferred = (term: T): number =>
    Number(preferredMembers.some(({ cluster }) => matchesCluster(term, cluster)));
  return terms.toSorted((a, b) => hasPreferred(b) - hasPreferred(a));
}

export function schedule(request: ScheduleRequest): ScheduleResult | ScheduleError {
  const terms = affinitiesOf(request.spec.placement);
  const start = request.isFresh
    ? 0
    : Math.max(
        0,
        terms.findIndex(({ affinityName }) => affinityName === request.affinityName),
      );
  const errors: ScheduleError[] = [];
  // Earlier groups come last: work does not go back by itself, but may when its present group fails.
  for (const term of preferredFirst([...terms.slice(start), ...terms.slice(0, start)], request)) {
    const { affinityName } = term;
    const result = scheduleWithin(term, request);
    if (!Array.isArray(result) && result.reason === 'WouldRunTwice') return result;
    if (!Array.isArray(result))
      errors.push({
        ...result,
        message: affinityName ? `in ${affinityName}, ${result.message}` : result.message,
      });
    else if (request.isSingle && result.length > 1)
      return wouldRunTwice(
        request.spec,
        result.map(({ name }) => name),
      );
    else return { clusters: result, affinityName };
  }
  return {
    reason: errors.some(({ reason }) => reason === 'Unschedulable') ? 'Unschedulable' : 'NoClusterFit',
    message: `No placement fits: ${errors.map(({ message }) => message).join('; ')}`,
  };
}
