// Which members a template must not leave, because it has data there that no other member would get.
import type { Interpreted, Interpreter } from '../../contracts/interpreter.ts';
import { isSameKind } from '../../schema/group-kind.ts';
import { isHandedOver } from '../interpreters/registry.ts';
import { describeData, isDeclaredToHoldData, mayLeaveData, referencesOf } from '../interpreters/storage.ts';
import { isSuspendedIn, targetsOf, type BindingSpec, type Target } from '../model/binding.ts';
import { dataRecordLeftOn, dataRecordOf, hasDataIn } from '../model/data-record.ts';
import { compareText } from '../model/names.ts';
import { affinitiesOf, type Placement } from '../model/placement.ts';
import { manifestsOf, copyStatusIn } from '../model/work.ts';
import { matchesCluster } from '../policy/selectors.ts';
import type { Pin } from '../scheduling/keep-data.ts';
import { isDivided } from '../scheduling/schedule.ts';
import { uses } from './neighbours.ts';
import { finishedClusters, memberOf, type Parent, type BindingObservation } from './observation.ts';

export interface Pins {
  /** Why the template must stay, by cluster. */
  pins: Map<string, Pin>;
  /** The pins that are certain, to be stored. */
  record: Target[];
  /** The targets in which a workload that would hold data has never been applied. */
  neverApplied: Set<string>;
}

/** The longest chain of users that is followed: a claim, the session cluster that mounts it, and a job on that. */
const MAX_CHAIN = 3;

function isAllowedBy(
  placement: Placement | undefined,
  observation: BindingObservation,
  cluster: string,
): boolean {
  const member = memberOf(observation, cluster);
  return !member || affinitiesOf(placement).some((term) => matchesCluster(term, member.cluster));
}

/** Whether the template, or a workload that it only serves, may leave its data behind or takes its state along. */
function mayLeave(
  observation: BindingObservation,
  { template, interpreter }: { template: Interpreted; interpreter: Interpreter },
  cluster: string,
  chain = 1,
): boolean {
  if (mayLeaveData(template, cluster) || isHandedOver(template, interpreter)) return true;
  if (chain >= MAX_CHAIN || !interpreter.followsUsers || isDeclaredToHoldData(template)) return false;
  const users = observation.neighbours?.inNamespace(() => true).filter((each) => uses(each, template)) ?? [];
  return users.some((user) => mayLeave(observation, user, cluster, chain + 1));
}

/** Whether the template's own policy has dropped just this member. A KafkaUser is then meant to lose its access there. */
function isNarrowed(observation: BindingObservation, spec: BindingSpec, cluster: string): boolean {
  const colocation = observation.neighbours?.colocation();
  return (
    !isAllowedBy(spec.placement, observation, cluster) &&
    (spec.clusters ?? []).some(({ name }) => isAllowedBy(spec.placement, observation, name)) &&
    (!colocation || isAllowedBy(colocation.placement, observation, cluster))
  );
}

/** Why a topic or a user must stay in the cluster. Such a template belongs where its Kafka is. */
function whyColocatedIsPinned(
  observation: BindingObservation,
  spec: BindingSpec,
  cluster: string,
): string | undefined {
  const { template, interpreter, works, neighbours } = observation;
  if (!interpreter.holdsData && isNarrowed(observation, spec, cluster)) return undefined;
  const { kind, name } = interpreter.colocateWith?.(template) ?? {};
  const colocation = neighbours?.colocation();
  const targets = colocation ? targetsOf(colocation.binding.spec) : [];
  const { status } = copyStatusIn(works.get(cluster)) ?? {};
  if (targets.length === 0 && interpreter.reportsNoColocation?.(status)) return undefined;
  // A Kafka that the hub does not place is the member's own.
  if (!colocation || targets.length === 0 || targets.some((target) => target.name === cluster))
    return `belongs to ${kind} ${name} in ${cluster}`;
  const hasData = interpreter.reportsData?.(status);
  return hasData && !mayLeaveData(colocation.template, cluster) ? `holds data in ${cluster}` : undefined;
}

/** The data of a dependency that is in the member only for this workload, and would be made anew wherever that went. */
function dataOfDependency(
  observation: BindingObservation,
  spec: BindingSpec,
  cluster: string,
): string | undefined {
  const { template, interpreter, neighbours } = observation;
  const wanted = spec.propagateDeps ? referencesOf(template, interpreter) : [];
  const clusters = wanted.filter(({ apiVersion }) => apiVersion !== 'v1');
  if (clusters.length === 0) return undefined;
  const dependency = neighbours
    ?.inNamespace(
      ({ spec: { placement, resource } }) =>
        !placement && clusters.some((each) => isSameKind(each, resource) && each.name === resource.name),
    )
    .find((each) => describeData(each.template, each.interpreter) && !mayLeaveData(each.template, cluster));
  return dependency && `needs the data of ${dependency.template.kind} ${dependency.template.metadata.name}`;
}

/** The data that keeps a copy in the cluster once it has been applied there, in words. */
function whyPinned(observation: BindingObservation, spec: BindingSpec, cluster: string): string | undefined {
  const { template, interpreter, works } = observation;
  if (interpreter.colocateWith) return whyColocatedIsPinned(observation, spec, cluster);
  const work = works.get(cluster);
  // An override may have given this member's copy a volume, or taken one away.
  const [copy = template] = work ? manifestsOf(work) : [];
  const data = isDeclaredToHoldData(template)
    ? 'holds data'
    : (describeData(copy, interpreter) ?? dataOfDependency(observation, spec, cluster));
  return data && `${data} in ${cluster}`;
}

/** Whether the member may have the copy already, though its Work has no status yet. */
function isBeingApplied(observation: BindingObservation, spec: BindingSpec, cluster: string): boolean {
  const work = observation.works.get(cluster);
  const isReady = memberOf(observation, cluster)?.isReady ?? false;
  return work !== undefined && !work.status && isReady && !isSuspendedIn(spec, cluster);
}

const recordIn = ({ binding, template }: BindingObservation): Target[] =>
  binding ? dataRecordOf(binding) : dataRecordLeftOn(template);

export function findPins(observation: BindingObservation, spec: BindingSpec): Pins {
  const found: Pins = { pins: new Map(), record: [], neverApplied: new Set() };
  if (isHandedOver(observation.template, observation.interpreter)) return found;
  const recorded = recordIn(observation);
  const finished = finishedClusters(observation);
  // While an eviction may still be called off, the data that counts is that of the copies from before it.
  const before = spec.gracefulEvictionTasks?.find(({ previous }) => previous)?.previous?.clusters;
  for (const target of spec.clusters ?? []) {
    const { name } = target;
    const share = before ? before.find((each) => each.name === name) : target;
    const cause = share && !finished.has(name) && whyPinned(observation, spec, name);
    if (!cause || mayLeave(observation, observation, name)) continue;
    const known = recorded.find((each) => each.name === name);
    const isApplied = known !== undefined || copyStatusIn(observation.works.get(name)) !== undefined;
    if (!isApplied && !isBeingApplied(observation, spec, name)) {
      found.neverApplied.add(name);
      continue;
    }
    const replicas = isDivided(spec) ? Math.max(share.replicas ?? 0, known?.replicas ?? 0) : undefined;
    if (replicas === 0) continue;
    found.pins.set(name, { cause, replicas });
    if (isApplied) found.record.push({ name, replicas });
  }
  return found;
}

/** For a template with a new binding: the clusters in which it has data from under its last one. */
export function findFormerClusters(observation: BindingObservation, spec: BindingSpec): Target[] {
  const recorded = recordIn(observation);
  const names = new Set([...recorded.map(({ name }) => name), ...observation.works.keys()]);
  const clusters = [...names].sort(compareText).map((name): Target => {
    const work = observation.works.get(name);
    const [copy] = work ? manifestsOf(work) : [];
    const share =
      recorded.find((each) => each.name === name)?.replicas ??
      (copy && observation.interpreter.podSets?.(copy)[0]?.replicas);
    return { name, replicas: isDivided(spec) ? (share ?? spec.replicas) : spec.replicas };
  });
  const { pins } = findPins(observation, { ...spec, clusters });
  return clusters.filter(({ name }) => pins.has(name));
}

/**
 * The workloads that are tied by their data to a member which this template's own placement has dropped,
 * and that need it there. They keep it as if their policy had propagateDeps.
 */
export function findDataHolders(observation: BindingObservation, spec: BindingSpec): Parent[] {
  const { template, works, neighbours, parents } = observation;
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
