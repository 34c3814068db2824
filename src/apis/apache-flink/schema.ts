// FlinkDeployment's spec and status. Every spec field of Apache's kind is here, so that one which Spillway does not
// honour is refused by name, and not dropped by the API server.
import { tenureFields } from '../../contracts/handover.ts';
import type { ClusterPhase, ComponentsState } from '../../engines/flink/model/cluster-state.ts';
import { jobStatus, revisionStatus, savepointStatus } from '../../engines/flink/model/state-schema.ts';
import { MAX_REPLICAS } from '../../manifests/limits.ts';
import {
  choice,
  flag,
  integer,
  object,
  openChoice,
  refused,
  required,
  text,
  textList,
  textMap,
  type Field,
  type Infer,
} from '../../schema/builders.ts';
import { commonStatusFields } from '../../schema/conditions.ts';
import { embedded } from '../../schema/embedded.ts';
import type { KubeObject, Resource } from '../../schema/object.ts';

export const FLINK_DEPLOYMENTS: Resource = {
  apiVersion: 'flink.apache.org/v1beta1',
  kind: 'FlinkDeployment',
  plural: 'flinkdeployments',
};

const nonce = (description: string): Field<number> => integer(description, { format: 'int64' });
const freeForm = (description: string): Field<Record<string, unknown>> => ({
  type: 'object',
  description,
  'x-kubernetes-preserve-unknown-fields': true,
});

const managerFields = {
  resource: object("The size of Flink's container. Its limits equal its requests.", {
    cpu: { type: 'number', description: 'CPUs. 1 if absent.' } as Field<number>,
    memory: text("Memory, such as 2048m or 2Gi, where m is MiB. All of it is Flink's process."),
    ephemeralStorage: text('Ephemeral storage, such as 2Gi.'),
  }),
  resources: refused(freeForm("Kubernetes' requests and limits."), 'use resource, with cpu and memory'),
  podTemplate: embedded('PodTemplateSpec', 'Merged over spec.podTemplate. Lists are merged by position.'),
};

const job = object('The one job that this cluster exists for. Without it, this is a session cluster.', {
  jarURI: text('A jar in the pods, as local:///path. It is added to the class path.', { form: 'operand' }),
  entryClass: text('The main class.', { form: 'operand' }),
  args: textList('Arguments of main().'),
  parallelism: integer('Default parallelism, unless taskManager.replicas is set.', {
    minimum: 0,
    limit: MAX_REPLICAS,
  }),
  state: choice('A suspended job is stopped with a savepoint, and its pods are deleted. running if absent.', [
    'running',
    'suspended',
  ]),
  upgradeMode: choice(
    'What an upgrade resumes from: a savepoint that stops the job, or for last-state its newest checkpoint. stateless, the default, is refused.',
    ['stateless', 'savepoint', 'last-state'],
  ),
  initialSavepointPath: text(
    'The state to start from, at the first launch and for a new savepointRedeployNonce.',
    { form: 'operand' },
  ),
  allowNonRestoredState: flag('Whether state that no operator claims may be dropped on restore.'),
  savepointRedeployNonce: nonce(
    'Each value that is new to this resource cancels the job, and starts it from initialSavepointPath.',
  ),
  savepointTriggerNonce: refused(
    nonce('Asks for a savepoint.'),
    "remove it, and ask Flink's REST API for the savepoint",
  ),
  checkpointTriggerNonce: refused(
    nonce('Asks for a checkpoint.'),
    "remove it, and ask Flink's REST API for the checkpoint",
  ),
  autoscalerResetNonce: refused(nonce('Resets the autoscaler.'), 'there is no autoscaler; remove it'),
});

export const deploymentSpec = object('The Flink cluster that you want.', {
  image: text('The image of every Flink container.', { form: 'image' }),
  imagePullPolicy: choice('When to pull it. IfNotPresent if absent.', ['Always', 'IfNotPresent', 'Never']),
  flinkVersion: text('The Flink version in the image, such as v1_20. At least v1_15.'),
  serviceAccount: text('Service account of every pod.', { form: 'name' }),
  mode: choice('Who makes the TaskManagers. native, the default, is refused.', ['native', 'standalone']),
  flinkConfiguration: freeForm(
    "Flink's configuration. Nested keys are joined with dots, and lists with semicolons.",
  ),
  logConfiguration: textMap("Files for Flink's configuration directory, such as log4j-console.properties.", {
    form: 'files',
  }),
  podTemplate: embedded(
    'PodTemplateSpec',
    "The pod to start from. Flink's container is named flink-main-container.",
  ),
  jobManager: object('The JobManager.', {
    ...managerFields,
    replicas: integer("Number of JobManagers. 1 if absent; more need Flink's high availability.", {
      minimum: 1,
      limit: 100,
    }),
  }),
  taskManager: object('The TaskManagers.', {
    ...managerFields,
    replicas: integer(
      "Number of TaskManagers. A job gets all their slots. If absent, as many as the job's parallelism needs.",
      { minimum: 1, limit: MAX_REPLICAS },
    ),
  }),
  job,
  restartNonce: nonce('Any change of it is an upgrade.'),
  ingress: refused(
    freeForm('An Ingress for the web UI.'),
    'remove it, and make an Ingress of your own for the Service <name>-rest',
  ),
});

const deploymentStatus = object("What is running. Whatever else Apache's operator has stored here is kept.", {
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
});

export const deploymentSchema = object(
  "A standalone Flink cluster in the form of Apache's operator: a session cluster, or with spec.job a cluster for one job.",
  {
    spec: required(deploymentSpec),
    status: { ...deploymentStatus, 'x-kubernetes-preserve-unknown-fields': true },
  },
);

export type DeploymentSpec = Infer<typeof deploymentSpec>;
export type DeploymentStatus = Infer<typeof deploymentStatus> & { reconciliationStatus?: object };

export interface FlinkDeployment extends KubeObject {
  spec: DeploymentSpec;
  status?: DeploymentStatus;
}
