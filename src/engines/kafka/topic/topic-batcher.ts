// Gathers the passes' questions about single topics into batches, so that a thousand topics cost few requests.
import { batched } from '../../../runtime/controller/batch.ts';
import type { Admin } from '../admin/admin.ts';
import type { Creation, NewTopic } from '../admin/types.ts';
import type { LiveTopic } from './plan.ts';

const TOPICS_AT_ONCE = 200;
/** Kafka refuses a whole request that would add more partitions than this. */
const MOST_PARTITIONS = 10_000;

/** One cluster's topic calls. */
interface TopicBatcher {
  describe(name: string): Promise<LiveTopic | undefined>;
  create(topic: NewTopic): Promise<Creation>;
}

async function describeAll(admin: Admin, names: string[]): Promise<(LiveTopic | undefined)[]> {
  const { topics, topicIds } = await admin.topology([...new Set(names)]);
  const found = [...topics];
  const settings = await admin.settings(found.map(([topic]) => ({ topic })));

  const live = new Map(
    found.map(([name, partitions], i) => {
      const own = [...(settings[i] ?? [])]
        .filter(([, { isOwn }]) => isOwn)
        .map(([key, { value }]): [string, string] => [key, value ?? '']);
      // A partition that is being moved has extra replicas, which are not yet in sync.
      const replicationFactor = partitions.find(({ replicas, isr }) => replicas.length === isr.length)
        ?.replicas.length;
      return [
        name,
        settings[i] && {
          id: topicIds.get(name),
          partitions: partitions.length,
          replicationFactor,
          config: Object.fromEntries(own),
        },
      ];
    }),
  );
  return names.map((name) => live.get(name));
}

const batchers = new WeakMap<Admin, TopicBatcher>();

export function batcherFor(admin: Admin): TopicBatcher {
  const known = batchers.get(admin);
  if (known) return known;
  const createTogether = batched(TOPICS_AT_ONCE, (topics: NewTopic[]) => admin.createTopics(topics));
  const batcher: TopicBatcher = {
    describe: batched(TOPICS_AT_ONCE, (names: string[]) => describeAll(admin, names)),
    create: async (topic) =>
      topic.partitions * TOPICS_AT_ONCE < MOST_PARTITIONS
        ? createTogether(topic)
        : ((await admin.createTopics([topic]))[0] as Creation),
  };
  batchers.set(admin, batcher);
  return batcher;
}
