// What a cluster's pass asks Kafka: its brokers, partitions, quorum and disks.
import type { Admin } from '../admin/admin.ts';
import type { LogDir, Partition } from '../admin/types.ts';

export const MIN_ISR = 'min.insync.replicas';
const TOPICS_AT_ONCE = 500;

export interface PartitionMetadata extends Partition {
  minIsr: number;
  /** The replicas that are new, while the partition is being reassigned. */
  adding?: number[];
}

/** What Kafka says of itself. */
export interface KafkaMetadata {
  clusterId: string;
  /** The live brokers, each with its rack or an empty string. */
  racks: Map<number, string>;
  partitions: PartitionMetadata[];
  activeController: number;
  /** None with ZooKeeper. */
  voters: { id: number; isCaughtUp: boolean }[];
  /** The disks of the live brokers that are leaving, or losing a disk. */
  logDirs: Map<number, LogDir[]>;
  /** By broker, one of its topics that is missing from `partitions` because the operator may not see it. */
  unseen?: Map<number, string>;
}

async function readMinIsr(admin: Admin, topics: string[]): Promise<Map<string, number>> {
  const found = new Map<string, number>();
  for (let start = 0; start < topics.length; start += TOPICS_AT_ONCE) {
    const names = topics.slice(start, start + TOPICS_AT_ONCE);
    const settings = await admin.settings(
      names.map((topic) => ({ topic })),
      [MIN_ISR],
    );
    names.forEach((name, i) => found.set(name, Number(settings[i]?.get(MIN_ISR)?.value ?? 1)));
  }
  return found;
}

/** A broker lists all that its disks hold, whatever the topics' ACLs. A log may also be left from a deleted topic. */
async function findUnseen(
  admin: Admin,
  brokers: number[],
  seen: Map<string, unknown>,
): Promise<Map<number, string>> {
  const held = new Map<number, string[]>();
  for (const id of brokers) {
    const topics = (await admin.logDirs(id)).flatMap(({ replicas }) => replicas.map(({ topic }) => topic));
    held.set(id, topics.filter((topic) => !seen.has(topic)).sort());
  }
  const forbidden = new Set(await admin.forbiddenTopics([...new Set([...held.values()].flat())]));
  return new Map(
    [...held].flatMap(([id, topics]): [number, string][] => {
      const topic = topics.find((each) => forbidden.has(each));
      return topic === undefined ? [] : [[id, topic]];
    }),
  );
}

interface QueryOptions {
  isKRaft: boolean;
  fetchTimeoutMs: number;
  draining: number[];
  /** The brokers that may hold topics which the operator cannot see. */
  mayHideTopics: number[];
}

/** Throws if any question fails, since a decision on part of the answers could be unsafe. */
export async function readKafkaMetadata(
  admin: Admin,
  { isKRaft, fetchTimeoutMs, draining, mayHideTopics }: QueryOptions,
): Promise<KafkaMetadata> {
  // The first two questions go to the controller, so a broker that is cut off, and whose metadata is old, fails here.
  const quorum = isKRaft ? await admin.quorum() : undefined;
  const moving = new Map(
    (await admin.reassignments()).map(({ topic, index, adding }) => [`${topic}/${index}`, adding]),
  );
  const { clusterId, controllerId, racks, topics } = await admin.topology(null);
  const minIsr = await readMinIsr(admin, [...topics.keys()]);
  const liveOf = (ids: number[]): number[] => ids.filter((id) => racks.has(id));
  const logDirs = new Map<number, LogDir[]>();
  for (const id of liveOf(draining)) logDirs.set(id, await admin.logDirs(id));
  return {
    clusterId,
    racks,
    partitions: [...topics.values()].flat().map((partition) => ({
      ...partition,
      minIsr: minIsr.get(partition.topic) ?? 1,
      adding: moving.get(`${partition.topic}/${partition.index}`),
    })),
    activeController: quorum?.leader ?? controllerId,
    voters: quorum?.voters.map(({ id, lagMs }) => ({ id, isCaughtUp: lagMs < fetchTimeoutMs })) ?? [],
    logDirs,
    unseen: await findUnseen(admin, liveOf(mayHideTopics), topics),
  };
}
