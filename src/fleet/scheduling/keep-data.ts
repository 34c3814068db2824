// Corrects a schedule, so that it replaces no copy that holds data with an empty one.
import { MAY_START_EMPTY_ANNOTATION } from '../../contracts/interpreter.ts';
import type { BindingSpec, Target } from '../model/binding.ts';
import { compareText } from '../model/names.ts';
import { apportion } from './apportion.ts';
import {
  isDivided,
  schedule,
  type ScheduleError,
  type ScheduleRequest,
  type ScheduleResult,
} from './schedule.ts';
import { sumOf } from './spread.ts';

/** What ties a copy to its member. */
export interface Pin {
  /** Completes a sentence about the workload, such as "holds data in east". */
  cause: string;
  /** How many replicas of a divided workload have volumes there. */
  replicas?: number;
}

export interface PinnedRequest extends ScheduleRequest {
  /** By cluster. */
  pins?: ReadonlyMap<string, Pin>;
}

interface PinnedSchedule extends ScheduleResult {
  /** The clusters that keep more than the placement gives them. */
  held: string[];
}

const shareIn = (targets: Target[], cluster: string): number =>
  targets.find(({ name }) => name === cluster)?.replicas ?? 0;
const isIn = (targets: Target[], cluster: string): boolean => targets.some(({ name }) => name === cluster);
const byName = (a: Target, b: Target): number => compareText(a.name, b.name);

/** Why the work stays in these clusters, and how to let it go. */
export function explainPins({ spec, pins }: PinnedRequest, clusters: string[]): string {
  const { kind, name } = spec.resource;
  const causes = clusters.flatMap((cluster) => pins?.get(cluster)?.cause ?? []);
  return (
    `${kind} ${name} ${causes.join(' and ')}, so it stays there. To let it go without that data, ` +
    `annotate it on the hub with ${MAY_START_EMPTY_ANNOTATION}=${clusters.join(',')}`
  );
}

export function wouldLoseData(request: PinnedRequest, clusters: string[]): ScheduleError {
  const taken = isDivided(request.spec) ? 'replicas' : 'it';
  return {
    reason: 'WouldLoseData',
    message: `The placement would take ${taken} out of ${clusters.join(' and ')}. ${explainPins(request, clusters)}`,
  };
}

/** While one whole copy is held, no member gets a new one: that would be its empty replacement. */
function keepCopies(wanted: Target[], pinned: string[], { clusters = [], replicas }: BindingSpec): Target[] {
  if (pinned.every((name) => isIn(wanted, name))) return wanted;
  const names = new Set([
    ...pinned,
    ...wanted.map(({ name }) => name).filter((name) => isIn(clusters, name)),
  ]);
  return [...names].map((name) => ({ name, replicas })).sort(byName);
}

/**
 * The shares nearest to `wanted` in which no replica starts on a new volume while an old one has no replica.
 * A member that is scaled down to none keeps its copy, and with it its claims.
 */
function keepReplicas(wanted: Target[], floors: Target[], { resource }: BindingSpec): Target[] {
  const names = [...new Set([...wanted, ...floors].map(({ name }) => name))];
  const total = (targets: Target[]): number => sumOf(targets, ({ replicas = 0 }) => replicas);
  const surplus = total(wanted) - total(floors);
  const direction = surplus < 0 ? -1 : 1;
  const weighted = names.map((name) => ({
    name,
    weight: Math.max(0, direction * (shareIn(wanted, name) - shareIn(floors, name))),
  }));
  const changes = apportion(Math.abs(surplus), weighted, resource.uid);
  return names
    .map((name) => ({ name, replicas: shareIn(floors, name) + direction * (changes.get(name) ?? 0) }))
    .filter(({ name, replicas }) => replicas > 0 || isIn(floors, name) || total(wanted) === 0)
    .sort(byName);
}

export function scheduleKeepingData(request: PinnedRequest): PinnedSchedule | ScheduleError {
  const result = schedule(request);
  if ('reason' in result) return result;
  const { spec, members, finished, pins } = request;
  const { clusters: current = [] } = spec;
  const wanted = result.clusters;
  const divides = isDivided(spec);
  const hasGain = wanted.some(
    ({ name, replicas = 0 }) => !isIn(current, name) || (divides && replicas > shareIn(current, name)),
  );
  // A copy in a cluster that has left the fleet can be forgotten, unless another would take its place.
  const pinned = [...(pins ?? [])]
    .filter(([cluster]) => hasGain || members.some(({ name }) => name === cluster))
    .map(([name, { replicas }]) => ({ name, replicas }));
  if (pinned.length === 0) return { ...result, held: [] };

  const names = pinned.map(({ name }) => name);
  const clusters = divides
    ? keepReplicas(wanted, [...pinned, ...wanted.filter(({ name }) => finished.has(name))], spec)
    : keepCopies(wanted, names, spec);
  const held = names.filter((name) =>
    divides ? shareIn(clusters, name) > shareIn(wanted, name) : !isIn(wanted, name),
  );
  return { clusters, held, affinityName: held.length > 0 ? request.affinityName : result.affinityName };
}
