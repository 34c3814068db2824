// Spotify's status names are written. Google's and the fork's are kept in the schema, so that what
// those operators stored is never pruned.
import { tenureFields } from '../../contracts/handover.ts';
import type { ClusterState } from '../../engines/flink/model/cluster-state.ts';
import {
  FOREIGN,
  jobStatus,
  revisionStatus,
  savepointStatus,
} from '../../engines/flink/model/state-schema.ts';
import {
  integer,
  list,
  object,
  openChoice,
  text,
  textList,
  textMap,
  type Infer,
} from '../../schema/builders.ts';
import { commonStatusFields } from '../../schema/conditions.ts';
import { embedded } from '../../schema/embedded.ts';

const component = {
  name: text('Name of the object.'),
  state: openChoice(['NotReady', 'Ready', 'Updating', 'Deleted']),
};

const workload = {
  ...component,
  replicas: integer('Pods that it should have.'),
  readyReplicas: integer('Pods that are ready.'),
  ready: text('Both, as "ready/replicas".'),
};

const serviceFields = {
  ...component,
  clusterIP: text('Its address in the cluster, which it keeps if Spillway makes it again.'),
  nodePort: integer('Node port of the web UI.'),
  loadBalancerIngress: list(
    'Addresses of the load balancer.',
    embedded('LoadBalancerIngress', 'An address.'),
  ),
};

export const statusSchema = object('What is running.', {
  ...commonStatusFields,
  ...tenureFields,
  state: openChoice([
    'Creating',
    'Running',
    'Reconciling',
    'Updating',
    'Stopping',
    'PartiallyStopped',
    'Stopped',
  ]),
  revision: revisionStatus,
  components: object('The parts of the cluster.', {
    configMap: object("Flink's configuration.", component),
    jobManager: object('The JobManager.', workload),
    taskManager: object('The TaskManagers.', { ...workload, selector: text('Selects their pods.') }),
    jobManagerService: object("The JobManager's Service.", serviceFields),
    jobManagerIngress: object("The JobManager's Ingress.", {
      ...component,
      urls: textList('Where the web UI is.'),
    }),
    nativeRestService: object('The REST Service that Flink makes in the native modes.', serviceFields),
    job: jobStatus,
    jobManagerStatefulSet: object(FOREIGN, component),
    taskManagerStatefulSet: object(FOREIGN, component),
    jobManagerDeployment: object(FOREIGN, component),
    taskManagerDeployment: object(FOREIGN, component),
  }),
  savepoint: savepointStatus,
  control: object('The last request through the user-control annotation.', {
    name: text('What was asked for.'),
    state: openChoice(['Requested', 'InProgress', 'Succeeded', 'Failed']),
    details: textMap('More about it.'),
    message: text('Why it failed.'),
    updateTime: text('When its state last changed.'),
  }),
  currentRevision: text(FOREIGN),
  nextRevision: text(FOREIGN),
  collisionCount: integer(FOREIGN),
});

export type FlinkClusterStatus = Infer<typeof statusSchema>;

export function readState({ status = {} }: { status?: FlinkClusterStatus }): ClusterState {
  const { state: phase, revision, savepoint, control, tenure } = status;
  const { job, ...components } = status.components ?? {};
  return { phase, revision, job, savepoint, control, tenure, components: status.components && components };
}

export function toStatus(
  { phase, job, components, ...state }: ClusterState,
  stored: FlinkClusterStatus | undefined,
): FlinkClusterStatus {
  return { ...stored, ...state, state: phase, components: job ? { ...components, job } : components };
}
