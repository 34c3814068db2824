// What a hub knows: its members, and where each workload is or is going.
import type { MoveStatus } from '../contracts/handover.ts';
import { targetsOf, type Binding } from '../fleet/model/binding.ts';
import type { Cluster } from '../fleet/model/cluster.ts';
import type { Memory } from './lens.ts';
import type { Member, Move, Placement } from './model.ts';
import { standingOf } from './standing.ts';

export function memberOf(cluster: Cluster): Member {
  const { metadata, spec, status } = cluster;
  const { readyNum = 0, totalNum } = status?.nodeSummary ?? {};
  return {
    name: metadata.name,
    // Every taint makes a new generation, which says nothing of whether the member answers.
    ...standingOf({ ...cluster, metadata: { ...metadata, generation: undefined } }),
    region: spec.region,
    kubernetesVersion: status?.kubernetesVersion,
    nodes: totalNum === undefined ? undefined : { ready: readyNum, wanted: totalNum },
    leftovers: status?.leftovers,
    taints: spec.taints && [...new Set(spec.taints.map(({ key }) => key))],
  };
}

export function placementOf({ spec, status }: Binding): Placement[] {
  const copies =
    status?.aggregatedStatus?.map(({ clusterName, health }) => ({ name: clusterName, health })) ??
    targetsOf(spec).map(({ name }) => ({ name, health: undefined }));
  const leaving = spec.gracefulEvictionTasks?.map(({ fromCluster }) => fromCluster) ?? [];
  return [
    ...copies
      .filter(({ name }) => !leaving.includes(name))
      .map(({ name, health }): Placement => ({ member: name, state: health ?? 'Unknown' })),
    ...leaving.map((member): Placement => ({ member, state: 'Leaving' })),
  ];
}

export function moveOf(move: MoveStatus): Move {
  const { type, from, to, message, startTime, stage, waitingFor, restorePoint, stages = [] } = move;
  return { type, from, to, message, startTime, stage, waitingFor, restorePoint, stages };
}

export function* fleetMemories(
  binding: Binding | undefined,
  move: MoveStatus | undefined,
): Generator<Memory> {
  if (move) {
    const reason = `${move.type === 'Failover' ? 'Failover' : 'Move'}Started`;
    const message = `From ${move.from} to ${move.to}. ${move.message}`;
    const isToldBy: Memory['isToldBy'] = (event) => event.reason === reason && event.message === message;
    yield {
      time: move.startTime,
      type: move.type === 'Planned' ? 'Normal' : 'Warning',
      reason,
      message,
      isToldBy,
    };
    return;
  }
  for (const { fromCluster, creationTimestamp: time, reason, message } of binding?.spec
    .gracefulEvictionTasks ?? [])
    if (time)
      yield {
        time,
        type: 'Warning',
        reason: 'Evicting',
        message: `Leaving ${fromCluster}: ${message ?? reason}`,
      };
}
