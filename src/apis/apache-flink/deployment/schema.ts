// FlinkDeployment's spec, with every field of Apache's kind. Like Apache's, the CRD requires none of them.
import { MAX_REPLICAS } from '../../../manifests/limits.ts';
import {
  choice,
  defaulted,
  integer,
  list,
  object,
  text,
  textList,
  textMap,
  type Field,
  type Infer,
} from '../../../schema/builders.ts';
import { embedded } from '../../../schema/embedded.ts';
import { networkPolicyField } from '../../../schema/network-policy.ts';
import type { KubeObject, Resource } from '../../../schema/object.ts';
import { configurationField } from '../configuration.ts';
import { API_VERSION, nonce } from '../field-types.ts';
import { jobField } from '../job-fields.ts';
import { deploymentStatus, type DeploymentStatus } from '../status/schema.ts';

export const FLINK_DEPLOYMENTS: Resource = {
  apiVersion: API_VERSION,
  kind: 'FlinkDeployment',
  plural: 'flinkdeployments',
};

export const CANARY_LABEL = 'flink.apache.org/canary';

/** Such a resource, which usually has no spec, is there only for Apache's operator to find out whether it is stuck. */
export const isCanary = ({ metadata }: KubeObject): boolean =>
  metadata.labels?.[CANARY_LABEL]?.toLowerCase() === 'true';

const managerFields = {
  resource: object(
    "The size of Flink's container. Limits equal requests, unless a limit factor is configured.",
    {
      cpu: { type: 'number', description: 'CPUs.' } as Field<number>,
      memory: text("Memory, such as 2048m or 2Gi, where m is MiB. All of it is Flink's process."),
      ephemeralStorage: text('Ephemeral storage, such as 2Gi.'),
    },
  ),
  resources: embedded(
    'ResourceRequirements',
    "Requests and limits of Flink's container, in place of resource. In a size of memory, m is MiB.",
  ),
  podTemplate: embedded('Pod', 'Merged over spec.podTemplate. Lists are merged by position.'),
};

const ingress = object('An Ingress for the web UI and the REST API.', {
  template: text('Its host, path or both, such as flink.example.com/{{namespace}}/{{name}}.'),
  className: text('Its ingressClassName.', { form: 'name' }),
  annotations: textMap('Its annotations.', { form: 'annotations' }),
  labels: textMap('Its labels.', { form: 'labels' }),
  tls: list(
    'Its TLS settings.',
    object('One certificate.', {
      hosts: textList('The hosts that it is for.'),
      secretName: text('The Secret that holds it.', { form: 'name' }),
    }),
  ),
});

export const deploymentSpec = object('The Flink cluster that you want.', {
  image: text('The image of every Flink container.', { form: 'image' }),
  imagePullPolicy: choice('When to pull it. IfNotPresent if absent.', [
    'Always',
    'IfNotPresent',
    'Never',
    '',
  ]),
  flinkVersion: text('The Flink version in the image, such as v1_20.'),
  serviceAccount: text('Service account of every pod.', { form: 'name' }),
  mode: choice(
    'Who makes the TaskManagers: Flink (native) or the operator. native if absent, and it cannot change.',
    ['native', 'standalone'],
  ),
  flinkConfiguration: configurationField,
  logConfiguration: textMap("Files for Flink's configuration directory, such as log4j-console.properties.", {
    form: 'files',
  }),
  podTemplate: embedded('Pod', "The pod to start from. Flink's container is named flink-main-container."),
  jobManager: object('The JobManager.', {
    ...managerFields,
    replicas: integer("Number of JobManagers. 1 if absent; more need Flink's high availability.", {
      limit: 100,
    }),
  }),
  taskManager: object('The TaskManagers.', {
    ...managerFields,
    replicas: integer(
      "Number of TaskManagers. A job gets all their slots. If absent, as many as the job's parallelism needs.",
      { limit: MAX_REPLICAS },
    ),
  }),
  job: {
    ...jobField,
    description: 'The one job that this cluster exists for. Without it, this is a session cluster.',
  },
  restartNonce: nonce('Any change of it is an upgrade.'),
  ingress,
  networkPolicy: networkPolicyField,
});

export const deploymentSchema = object(
  "A Flink cluster in the form of Apache's operator: a session cluster, or with spec.job a cluster for one job.",
  {
    spec: defaulted(deploymentSpec, {}),
    status: deploymentStatus,
  },
);

export type DeploymentSpec = Infer<typeof deploymentSpec>;
export type Role = 'jobManager' | 'taskManager';
export const ROLES: Role[] = ['jobManager', 'taskManager'];

export interface FlinkDeployment extends KubeObject {
  spec: DeploymentSpec;
  status?: DeploymentStatus;
}
