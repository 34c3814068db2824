// Reads a status report once: lists the workloads, bindings and members, and asks Flink about checkpoints.
import { listInPages } from '../../kube/paging.ts';
import type { KubeObject } from '../../schema/object.ts';
import type { Binding } from '../../fleet/model/binding.ts';
import type { Cluster } from '../../fleet/model/cluster.ts';
import { KubeClient, pathOf } from '../../kube/client.ts';
import { hasCode } from '../../kube/errors.ts';
import { unknownCheckpoint } from '../checkpoint.ts';
import {
  toListFailure,
  membersIn,
  unknownMemberWarnings,
  observeWorkloads,
  warningsAbout,
  warningsIn,
  type Listing,
  type Listings,
} from '../listing.ts';
import type { Checkpoint, StatusReport } from '../../contracts/report.ts';
import { locateJob, presentWorkload, type JobLocation, type WorkloadObservation } from '../workload.ts';
import { CheckpointReader, CONCURRENCY } from './checkpoint-reader.ts';
import {
  relatedQueries,
  buildQueries,
  toRelatedObjects,
  type ListQuery,
  type ReportSource,
} from './source.ts';

const PAGE_SIZE = 500;
const CHECKPOINT_BUDGET_MS = 10_000;

async function find<T extends KubeObject>(client: KubeClient, query: ListQuery): Promise<T[]> {
  const { resource, namespace, name, fieldSelector, labelSelector } = query;
  if (name) {
    try {
      return [await client.read<T>(pathOf(resource, { namespace, name }))];
    } catch (error) {
      // The 404 of a kind that is not served names no object.
      if (hasCode(error, 404) && error.message.includes(`"${name}"`)) return [];
      throw error;
    }
  }
  const objects: T[] = [];
  const paged = { fieldSelector, labelSelector, limit: PAGE_SIZE };
  for await (const item of listInPages<T>(client, resource, namespace, paged))
    objects.push({ ...item, kind: resource.kind });
  return objects;
}

async function list<T extends KubeObject>(client: KubeClient, query: ListQuery): Promise<Listing<T>> {
  const { resource, namespace } = query;
  try {
    return { resource, namespace, objects: await find<T>(client, query) };
  } catch (error) {
    return { resource, namespace, objects: [], failure: toListFailure(error) };
  }
}

async function readCheckpoints(
  source: ReportSource,
  observations: WorkloadObservation[],
): Promise<Map<WorkloadObservation, Checkpoint>> {
  const reader = new CheckpointReader(source);
  const found = new Map<WorkloadObservation, Checkpoint>();
  const lanes = new Map<KubeClient, [WorkloadObservation, JobLocation][]>();
  const late = unknownCheckpoint(
    `There was no time to ask every job in ${CHECKPOINT_BUDGET_MS / 1000} s; ask for one by name`,
  );
  for (const observation of observations) {
    const location = locateJob(observation);
    if (!location) continue;
    const route = reader.routeTo(location);
    found.set(observation, route instanceof KubeClient ? late : route);
    if (route instanceof KubeClient) lanes.set(route, [...(lanes.get(route) ?? []), [observation, location]]);
  }
  const deadline = performance.now() + CHECKPOINT_BUDGET_MS;
  async function drain(client: KubeClient, lane: [WorkloadObservation, JobLocation][]): Promise<void> {
    for (let next = lane.shift(); next && performance.now() < deadline; next = lane.shift())
      found.set(next[0], await reader.read(next[1], client));
  }
  await Promise.all([...lanes].flatMap((lane) => Array.from({ length: CONCURRENCY }, () => drain(...lane))));
  return found;
}

export async function readReport(
  source: ReportSource,
): Promise<{ report: StatusReport; listings: Listings }> {
  const { client } = source;
  const queries = buildQueries(source);
  const [workloads, bindings, clusters] = await Promise.all([
    Promise.all(queries.workloads.map((query) => list(client, query))),
    list<Binding>(client, queries.bindings),
    list<Cluster>(client, queries.clusters),
  ]);
  const listings = { workloads, bindings, clusters };
  const observations = observeWorkloads(listings);
  const relatedTo = source.name && observations[0] ? relatedQueries(observations[0]) : undefined;
  const [checkpoints, events, pods] = await Promise.all([
    readCheckpoints(source, observations),
    relatedTo && list(client, relatedTo.events),
    relatedTo?.pods && list(client, relatedTo.pods),
  ]);
  const related = events && toRelatedObjects(events, pods);
  const report = {
    members: membersIn(listings),
    workloads: observations.map((observation) =>
      presentWorkload(observation, checkpoints.get(observation), related),
    ),
    warnings: [
      ...warningsIn(listings, observations),
      ...unknownMemberWarnings(listings, source.members.keys()),
      ...warningsAbout([events ?? [], pods ?? []].flat()),
    ],
  };
  return { report, listings };
}
