// Presents what a hub knows: its members, and where each workload is or is going.
import type { MoveStatus } from '../contracts/handover.ts';
import { targetsOf, type Binding } from '../fleet/model/binding.ts';
import type { Cluster } from '../fleet/model/cluster.ts';
import type { StatusEvent } from '../contracts/presenter.ts';
import type { MemberSummary, MoveSummary, PlacementSummary } from '../contracts/report.ts';
import { summarizeHealth } from './health.ts';

export function presentMember(cluster: Cluster): MemberSummary {
  const { metadata, spec, status } = cluster;
  const { readyNum = 0, totalNum } = status?.nodeSummary ?? {};
  return {
    name: metadata.name,
    // Every taint makes a new generation, which says nothing of whether the member answers.
    ...summarizeHealth({ ...cluster, metadata: { ...metadata, generation: undefined } }),
    region: spec.region,
    kubernetesVersion: status?.kubernetesVersion,
    nodes: totalNum === undefined ? undefined : { ready: readyNum, wanted: totalNum },
    leftovers: status?.leftovers,
    taints: spec.taints && [...new Set(spec.taints.map(({ key }) => key))],
  };
}

export function placementOf({ spec, status }: Binding): PlacementSummary[] {
  const copies =
    status?.aggregatedStatus?.map(({ clusterName, health }) => ({ name: clusterName, health })) ??
    targetsOf(spec).map(({ name }) => ({ name, health: undefined }));
  const leaving = spec.gracefulEvictionTasks?.map(({ fromCluster }) => fromCluster) ?? [];
  return [
    ...copies
      .filter(({ name }) => !leaving.includes(name))
      .map(({ name, health }): PlacementSummary => ({ member: name, state: health ?? 'Unknown' })),
    ...leaving.map((member): PlacementSummary => ({ member, state: 'Leaving' })),
  ];
}

export function moveOf(move: MoveStatus): MoveSummary {
  const { type, from, to, message, startTime, stage, waitingFor, restorePoint, stages = [] } = move;
  return { type, from, to, message, startTime, stage, waitingFor, restorePoint, stages };
}

export function* fleetStatusEvents(
  binding: Binding | undefined,
  move: MoveStatus | undefined,
): Generator<StatusEvent> {
  if (move) {
    const reason = `${move.type === 'Failover' ? 'Failover' : 'Move'}Started`;
    const message = `From ${move.from} to ${move.to}. ${move.message}`;
    const isSameAs: StatusEvent['isSameAs'] = (event) => event.reason === reason && event.message === message;
    const type = move.type === 'Planned' ? 'Normal' : 'Warning';
    yield { time: move.startTime, type, reason, message, isSameAs };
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
