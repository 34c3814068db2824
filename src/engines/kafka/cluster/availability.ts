// Whether nodes can be spared just now. Nothing here knows of pods.
import type { AllowedDisruptions } from '../render/pdbs.ts';
import type { KafkaMetadata, PartitionMetadata } from './kafka-metadata.ts';

export const replicationFactorOf = ({ replicas, adding = [] }: PartitionMetadata): number =>
  replicas.length - adding.length;

/** A partition with no replica to spare cannot keep its min ISR through a restart, but it can stay online. */
const requiredIsr = (partition: PartitionMetadata): number =>
  Math.min(partition.minIsr, replicationFactorOf(partition) - 1);

/** A quorum of one or two cannot keep its majority through a restart, so it may lose one voter all the same. */
const votersNeeded = (count: number): number => Math.min(Math.floor(count / 2) + 1, count - 1);

/** What would break if the nodes `targets` stopped. Kafka may not yet have noticed that those in `down` have. */
export function whyUnsafeToStop(
  { partitions, voters, unseen }: KafkaMetadata,
  targets: number[],
  down: number[],
): string | undefined {
  const gone = new Set([...targets, ...down]);
  if (voters.some(({ id }) => targets.includes(id))) {
    const left = voters.filter(({ id, isCaughtUp }) => isCaughtUp && !gone.has(id)).length;
    const needed = votersNeeded(voters.length);
    if (left < needed)
      return `the quorum would have ${left} of the ${needed} caught-up controllers that it needs`;
  }
  const [hidden] = targets.flatMap((id) => unseen?.get(id) ?? []);
  if (hidden)
    return `Kafka does not let the operator see whether topic ${hidden} can spare it; add the operator to super.users, or give its listener the type ssl`;
  for (const partition of partitions) {
    const { topic, index, isr } = partition;
    const left = isr.filter((id) => !gone.has(id)).length;
    if (isr.some((id) => targets.includes(id)) && left < requiredIsr(partition))
      return `partition ${topic}-${index} would have ${left} of the ${requiredIsr(partition)} in-sync replicas that it needs`;
  }
  return undefined;
}

/** Brokers with a replica that is out of sync, and controllers that lag. A replica that is being added is neither. */
export function outOfSyncNodes({ partitions, voters }: KafkaMetadata): Set<number> {
  const behind = partitions.flatMap(({ replicas, isr, adding = [] }) =>
    replicas.filter((id) => !isr.includes(id) && !adding.includes(id)),
  );
  return new Set([...behind, ...voters.filter(({ isCaughtUp }) => !isCaughtUp).map(({ id }) => id)]);
}

/**
 * How many nodes may be down at once, counting those that are. A disruption budget already counts a pod that
 * is not ready, but not one that is ready and still catching up.
 */
export function allowedDisruptions(kafka: KafkaMetadata | undefined, unready: number[]): AllowedDisruptions {
  if (!kafka) return { brokers: 0, controllers: 0 };
  let brokers = Infinity;
  for (const partition of kafka.partitions) {
    const counted = partition.replicas.filter((id) => partition.isr.includes(id) || unready.includes(id));
    if (replicationFactorOf(partition) > 1)
      brokers = Math.min(brokers, counted.length - requiredIsr(partition));
  }
  const voters = kafka.voters.filter(({ id, isCaughtUp }) => isCaughtUp || unready.includes(id));
  return {
    brokers: Math.max(0, brokers),
    controllers: Math.max(0, voters.length - (Math.floor(kafka.voters.length / 2) + 1)),
  };
}
