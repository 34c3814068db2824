// The status of Apache's kinds.
import { tenureFields } from '../../../contracts/handover.ts';
import type { ClusterPhase, ComponentsState } from '../../../engines/flink/model/cluster-state.ts';
import { jobStatus, revisionStatus, savepointStatus } from '../../../engines/flink/model/state-schema.ts';
import { integer, object, openChoice, text, type Field, type Infer } from '../../../schema/builders.ts';
import { commonStatusFields } from '../../../schema/conditions.ts';
import { freeForm } from '../field-types.ts';

export const deploymentStatus = object(
  "What is running. Whatever else Apache's operator has stored here is kept.",
  {
    ...commonStatusFields,
    ...tenureFields,
    lifecycleState: openChoice(['CREATED', 'DEPLOYED', 'STABLE', 'UPGRADING', 'SUSPENDED', 'FAILED']),
    jobManagerDeploymentStatus: openChoice(['MISSING', 'DEPLOYING', 'READY']),
    jobStatus: {
      ...freeForm('The job.'),
      ...object('The job.', {
        jobId: text("Flink's job id. Every launch has a new one."),
        jobName: text("Flink's name for it."),
        state: openChoice(['RUNNING', 'FINISHED', 'FAILED', 'CANCELED', 'RECONCILING']),
      }),
    },
    taskManager: object('The TaskManagers.', {
      replicas: integer('Pods that they should have.'),
      labelSelector: text('Selects their pods.'),
    }),
    spillway: object("Spillway's own record of the cluster and its job.", {
      phase: text('How far the cluster is.') as Field<ClusterPhase>,
      revision: revisionStatus,
      job: jobStatus,
      savepoint: savepointStatus,
      components: freeForm('What each child was doing at the last look.') as Field<ComponentsState>,
    }),
  },
);

export type DeploymentStatus = Infer<typeof deploymentStatus> & { reconciliationStatus?: object };
