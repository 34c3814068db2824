// How a FlinkDeployment's REST API and web UI are reached.
import type { Exposure } from '../../../engines/flink/model/cluster.ts';

export function toExposure(): Exposure {
  return { type: 'ClusterIP' };
}
