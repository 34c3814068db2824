import type { KubeClient } from '../../../kube/client.ts';
import type { ReconcileContext } from '../../../runtime/controller/reconciler.ts';
import type { Finding } from '../../../schema/finding.ts';
import type { KafkaClusterModel } from '../model/cluster.ts';
import type { DesiredNode } from '../model/nodes.ts';
import type { ClusterIdentity } from '../model/state.ts';
import type { StepRunner } from './step-runner.ts';

/** What the steps of one pass over a cluster share. */
export interface KafkaClusterContext extends ReconcileContext {
  cluster: KafkaClusterModel;
  steps: StepRunner;
}

/** The context of a pass whose spec can be acted on. */
export interface ApplyContext extends KafkaClusterContext {
  identity: ClusterIdentity;
  /** With the roles that the quorum leaves them. */
  desiredNodes: DesiredNode[];
  /** Findings that depend on the identity, and so are not among the spec's own. */
  warnings: Finding[];
  client: KubeClient;
}
