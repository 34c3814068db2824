// One look at a cluster.
import type { KubeObject } from '../../schema/object.ts';
import type { Binding } from '../../fleet/model/binding.ts';
import type { Cluster } from '../../fleet/model/cluster.ts';
import { KubeClient, pathOf } from '../../kube/client.ts';
import { hasCode } from '../../kube/errors.ts';
import { unknownCheckpoint } from '../checkpoint.ts';
import {
  gapOf,
  membersIn,
  strangersIn,
  subjectsIn,
  warningsAbout,
  warningsIn,
  type Listing,
  type Listings,
} from '../listing.ts';
import type { Checkpoint, Report } from '../model.ts';
import { jobSiteOf, workloadOf, type JobSite, type Subject } from '../workload.ts';
import { CheckpointReader, CONCURRENCY } from './checkpoint-reader.ts';
import { queriesAround, queriesOf, surroundingsIn, type Query, type Source } from './source.ts';

const PAGE_SIZE = 500;
const CHECKPOINT_BUDGET_MS = 10_000;

async function find<T extends KubeObject>(client: KubeClient, query: Query): Promise<T[]> {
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
  let next: string | undefined;
  do {
    const page = await client.list<T>(resource, namespace, {
      fieldSelector,
      labelSelector,
      limit: PAGE_SIZE,
      continue: next,
    });
    objects.push(...page.items.map((item) => ({ ...item, kind: resource.kind })));
    next = page.metadata.continue;
  } while (next);
  return objects;
}

async function list<T extends KubeObject>(client: KubeClient, query: Query): Promise<Listing<T>> {
  const { resource, namespace } = query;
  try {
    return { resource, namespace, objects: await find<T>(client, query) };
  } catch (error) {
    return { resource, namespace, objects: [], gap: gapOf(error) };
  }
}

async function readCheckpoints(source: Source, subjects: Subject[]): Promise<Map<Subject, Checkpoint>> {
  const reader = new CheckpointReader(source);
  const found = new Map<Subject, Checkpoint>();
  const lanes = new Map<KubeClient, [Subject, JobSite][]>();
  const late = unknownCheckpoint(
    `There was no time to ask every job in ${CHECKPOINT_BUDGET_MS / 1000} s; ask for one by name`,
  );
  for (const subject of subjects) {
    const site = jobSiteOf(subject);
    if (!site) continue;
    const route = reader.routeTo(site);
    found.set(subject, route instanceof KubeClient ? late : route);
    if (route instanceof KubeClient) lanes.set(route, [...(lanes.get(route) ?? []), [subject, site]]);
  }
  const deadline = performance.now() + CHECKPOINT_BUDGET_MS;
  async function drain(client: KubeClient, lane: [Subject, JobSite][]): Promise<void> {
    for (let next = lane.shift(); next && performance.now() < deadline; next = lane.shift())
      found.set(next[0], await reader.read(next[1], client));
  }
  await Promise.all([...lanes].flatMap((lane) => Array.from({ length: CONCURRENCY }, () => drain(...lane))));
  return found;
}

export async function glance(source: Source): Promise<{ report: Report; listings: Listings }> {
  const { client } = source;
  const queries = queriesOf(source);
  const [workloads, bindings, clusters] = await Promise.all([
    Promise.all(queries.workloads.map((query) => list(client, query))),
    list<Binding>(client, queries.bindings),
    list<Cluster>(client, queries.clusters),
  ]);
  const listings = { workloads, bindings, clusters };
  const subjects = subjectsIn(listings);
  const around = source.name && subjects[0] ? queriesAround(subjects[0]) : undefined;
  const [checkpoints, events, pods] = await Promise.all([
    readCheckpoints(source, subjects),
    around && list(client, around.events),
    around?.pods && list(client, around.pods),
  ]);
  const surroundings = events && surroundingsIn(events, pods);
  const report = {
    members: membersIn(listings),
    workloads: subjects.map((subject) => workloadOf(subject, checkpoints.get(subject), surroundings)),
    warnings: [
      ...warningsIn(listings, subjects),
      ...strangersIn(listings, source.members.keys()),
      ...warningsAbout([events ?? [], pods ?? []].flat()),
    ],
  };
  return { report, listings };
}
