// The FlinkCluster kind of the Google and Spotify operators.
import type { KubeObject, Resource } from '../../schema/object.ts';
import { object, required } from '../../schema/builders.ts';
import { specSchema, type FlinkClusterSpec } from './spec.ts';
import { statusSchema, type FlinkClusterStatus } from './status.ts';

export const FLINK_CLUSTERS: Resource = {
  apiVersion: 'flinkoperator.k8s.io/v1beta1',
  kind: 'FlinkCluster',
  plural: 'flinkclusters',
};

export const clusterSchema = object(
  'A Flink cluster: a session cluster, or with spec.job a cluster for one job, whose state is kept through upgrades.',
  { spec: required(specSchema), status: statusSchema },
);

export interface FlinkCluster extends KubeObject {
  spec: FlinkClusterSpec;
  status?: FlinkClusterStatus;
}
