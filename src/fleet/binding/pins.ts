// Which members a template must not leave, because it has data there that no other member would get.
import type { Interpreted, Interpreter } from '../../contracts/interpreter.ts';
import { isHandedOver } from '../interpreters/registry.ts';
import { describeData, isDeclaredToHoldData, mayLeaveData, referencesOf } from '../interpreters/storage.ts';
import { isSuspendedIn, targetsOf, type BindingSpec, type Target } from '../model/binding.ts';
import { dataRecordLeftOn, dataRecordOf, hasDataIn } from '../model/data-record.ts';
import { compareText } from '../model/names.ts';
import { affinitiesOf, type Placement } from '../model/placement.ts';
import { manifestsOf, reflectionOf } from '../model/work.ts';
import { matchesCluster } from '../policy/selectors.ts';
import type { Pin } from '../scheduling/keep-data.ts';
import { isDivided } from '../scheduling/schedule.ts';
import { uses } from './neighbours.ts';
import { finishedClusters, memberOf, type Parent, type Sighting } from './sighting.ts';

export interface Pins {
  /** By cluster. */
  pins: Map<string, Pin>;
  /** The pins that are certain, to be stored. */
  record: Target[];
  /** The targets in which a workload that would hold data has never been applied. */
  blank: Set<string>;
}

/** A claim, the session cluster that mounts it, and a job on that cluster. */
const MAX_CHAIN = 3;

function isAllowedBy(placement: Placement | undefined, sighting: Sighting, cluster: string): boolean {
  const member = memberOf(sighting, cluster);
  return !member || affinitiesOf(placement).some((term) => matchesCluster(term, member.cluster));
}

/** Whether it, or a workload that it only serves, asks to go or takes its state along. */
function mayLeave(
  sighting: Sighting,
  { template, interpreter }: { template: Interpreted; interpreter: Interpreter },
  cluster: string,
  chain = 1,
): boolean {
  if (mayLeaveData(template, cluster) || isHandedOver(template, interpreter)) return true;
  if (chain >= MAX_CHAIN || !interpreter.followsUsers || isDeclaredToHoldData(template)) return false;
  const users = sighting.neighbours?.inNamespace(() => true).filter((each) => uses(each, template)) ?? [];
  return users.some((user) => mayLeave(sighting, user, cluster, chain + 1));
}

/** A user whose own policy drops one of several members is meant to lose its access there. */
function isNarrowed(sighting: Sighting, spec: BindingSpec, cluster: string): boolean {
  const home = sighting.neighbours?.home();
  return (
    !isAllowedBy(spec.placement, sighting, cluster) &&
    (spec.clusters ?? []).some(({ name }) => isAllowedBy(spec.placement, sighting, name)) &&
    (!home || isAllowedBy(home.placement, sighting, cluster))
  );
}

/** For a topic or a user, which belongs where its Kafka is. */
function causeOfPart(sighting: Sighting, spec: BindingSpec, cluster: string): string | undefined {
  const { template, interpreter, works, neighbours } = sighting;
  if (!interpreter.holdsData && isNarrowed(sighting, spec, cluster)) return undefined;
  const { kind, name } = interpreter.home?.(template) ?? {};
  const home = neighbours?.home();
  const targets = home ? targetsOf(home.binding.spec) : [];
  const { status } = reflectionOf(works.get(cluster)) ?? {};
  if (targets.length === 0 && interpreter.reportsNoHome?.(status)) return undefined;
  // A Kafka that the hub does not place is the member's own.
  if (!home || targets.length === 0 || targets.some((target) => target.name === cluster))
    return `belongs to ${kind} ${name} in ${cluster}`;
  const hasData = interpreter.reportsData?.(status);
  return hasData && !mayLeaveData(home.template, cluster) ? `holds data in ${cluster}` : undefined;
}

/** A cluster that is in the member only for this workload's sake would be made anew wherever that went. */
function dataOfDependency(sighting: Sighting, spec: BindingSpec, cluster: string): string | undefined {
  const { template, interpreter, neighbours } = sighting;
  const wanted = spec.propagateDeps ? referencesOf(template, interpreter) : [];
  const clusters = wanted.filter(({ apiVersion }) => apiVersion !== 'v1');
  if (clusters.length === 0) return undefined;
  const dependency = neighbours
    ?.inNamespace(
      ({ spec: { placement, resource } }) =>
        !placement && clusters.some(({ kind, name }) => kind === resource.kind && name === resource.name),
    )
    .find((each) => describeData(each.template, each.interpreter) && !mayLeaveData(each.template, cluster));
  return dependency && `needs the data of ${dependency.template.kind} ${dependency.template.metadata.name}`;
}

/** What a copy in the cluster has there, once it has been applied. */
function causeIn(sighting: Sighting, spec: BindingSpec, cluster: string): string | undefined {
  const { template, interpreter, works } = sighting;
  if (interpreter.home) return causeOfPart(sighting, spec, cluster);
  const work = works.get(cluster);
  // An override may have given this member's copy a volume, or taken one away.
  const [copy = template] = work ? manifestsOf(work) : [];
  const data = isDeclaredToHoldData(template)
    ? 'holds data'
    : (describeData(copy, interpreter) ?? dataOfDependency(sighting, spec, cluster));
  return data && `${data} in ${cluster}`;
}

/** The member may have the copy already, since a Work's status follows it. */
function isBeingApplied(sighting: Sighting, spec: BindingSpec, cluster: string): boolean {
  const work = sighting.works.get(cluster);
  const isReady = memberOf(sighting, cluster)?.isReady ?? false;
  return work !== undefined && !work.status && isReady && !isSuspendedIn(spec, cluster);
}

const recordIn = ({ binding, template }: Sighting): Target[] =>
  binding ? dataRecordOf(binding) : dataRecordLeftOn(template);

export function pinsOf(sighting: Sighting, spec: BindingSpec): Pins {
  const found: Pins = { pins: new Map(), record: [], blank: new Set() };
  if (isHandedOver(sighting.template, sighting.interpreter)) return found;
  const recorded = recordIn(sighting);
  const finished = finishedClusters(sighting);
  // Until an eviction can be called off no more, the data that counts is that of the copies before it.
  const before = spec.gracefulEvictionTasks?.find(({ previous }) => previous)?.previous?.clusters;
  for (const target of spec.clusters ?? []) {
    const { name } = target;
    const share = before ? before.find((each) => each.name === name) : target;
    const cause = share && !finished.has(name) && causeIn(sighting, spec, name);
    if (!cause || mayLeave(sighting, sighting, name)) continue;
    const known = recorded.find((each) => each.name === name);
    const isApplied = known !== undefined || reflectionOf(sighting.works.get(name)) !== undefined;
    if (!isApplied && !isBeingApplied(sighting, spec, name)) {
      found.blank.add(name);
      continue;
    }
    const replicas = isDivided(spec) ? Math.max(share.replicas ?? 0, known?.replicas ?? 0) : undefined;
    if (replicas === 0) continue;
    found.pins.set(name, { cause, replicas });
    if (isApplied) found.record.push({ name, replicas });
  }
  return found;
}

/** Where a template that has a new binding was under its last one, if it has data there. */
export function formerClustersOf(sighting: Sighting, spec: BindingSpec): Target[] {
  const recorded = recordIn(sighting);
  const names = new Set([...recorded.map(({ name }) => name), ...sighting.works.keys()]);
  const clusters = [...names].sort(compareText).map((name): Target => {
    const work = sighting.works.get(name);
    const [copy] = work ? manifestsOf(work) : [];
    const share =
      recorded.find((each) => each.name === name)?.replicas ??
      (copy && sighting.interpreter.podSets?.(copy)[0]?.replicas);
    return { name, replicas: isDivided(spec) ? (share ?? spec.replicas) : spec.replicas };
  });
  const { pins } = pinsOf(sighting, { ...spec, clusters });
  return clusters.filter(({ name }) => pins.has(name));
}

/**
 * The workloads that are tied by their data to a member which this template's own placement has dropped,
 * and that need it there. They keep it as if their policy had propagateDeps.
 */
export function keepersOf(sighting: Sighting, spec: BindingSpec): Parent[] {
  const { template, works, neighbours, parents } = sighting;
  const dropped = [...works]
    .filter(
      ([name, work]) =>
        !work.metadata.deletionTimestamp && !spec.clusters?.some((each) => each.name === name),
    )
    .map(([name]) => name);
  if (!spec.placement || dropped.length === 0 || !neighbours) return [];
  return neighbours
    .inNamespace((binding) => dropped.some((name) => hasDataIn(binding, name)))
    .filter((each) => uses(each, template))
    .filter(({ binding }) => !parents.some((each) => each.binding.metadata.name === binding.metadata.name))
    .map(({ binding }) => ({ binding, clusters: dropped.filter((name) => hasDataIn(binding, name)).sort() }))
    .sort((a, b) => compareText(a.binding.metadata.name, b.binding.metadata.name));
}
