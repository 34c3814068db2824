import { componentName } from '../../src/apis/flinkoperator/naming.ts';
import { FLINK_CLUSTERS } from '../../src/apis/flinkoperator/resource.ts';
import type { Workload } from '../../src/engines/flink/render/objects.ts';
import { STATEFUL_SETS } from '../../src/kube/resources.ts';
import { follow } from '../rig.ts';
import { median, percentile, type Row } from '../row.ts';
import { settledWrites } from '../settled.ts';

const EDITS = 100;
const REPLICAS = 5;

/** From sending a patch of the TaskManager count to the StatefulSet's watch event, one edit after another. */
export const editLatency: Row<{ p50: number; p99: number }> = {
  name: 'One edit',
  async measure(run) {
    const { rig, clusters } = await run.settled();
    const awaited = new Map<string, (at: number) => void>();
    const watch = await follow<Workload>(rig, STATEFUL_SETS, ({ metadata, spec }) => {
      if (spec.replicas === REPLICAS) awaited.get(metadata.name)?.(performance.now());
    });
    const latencies: number[] = [];
    for (const cluster of clusters.slice(0, EDITS)) {
      const seen = new Promise<number>((resolve) =>
        awaited.set(componentName(cluster.name, 'taskmanager'), resolve),
      );
      const sentAt = performance.now();
      await rig.client.patch(FLINK_CLUSTERS, cluster, { spec: { taskManager: { replicas: REPLICAS } } });
      latencies.push((await Promise.race([seen, watch.failed])) - sentAt);
    }
    await watch.close();
    await settledWrites(rig);
    return { p50: percentile(latencies, 50), p99: percentile(latencies, 99) };
  },
  summarize: (samples) => [
    { name: 'p50', value: median(samples, (sample) => sample.p50), unit: 'ms' },
    { name: 'p99', value: median(samples, (sample) => sample.p99), unit: 'ms', atMost: 100 },
  ],
};
