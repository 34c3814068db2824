// The union of the Google, Spotify and tkestack specs. Only defaults that all of them agree on are here;
// to-model.ts and rendering settle the disputed ones.
import type { CleanupAction } from '../../engines/flink/model/cluster.ts';
import { lifecycleFields } from '../../engines/flink/model/job-fields.ts';
import { MAX_REPLICAS } from '../../manifests/limits.ts';
import {
  choice,
  defaulted,
  flag,
  integer,
  list,
  object,
  required,
  text,
  textList,
  textMap,
  type Field,
  type Infer,
} from '../../schema/builders.ts';
import { embedded } from '../../schema/embedded.ts';
import { networkPolicyField } from '../../schema/network-policy.ts';
import { secretSettings } from '../../schema/secrets/secret-settings.ts';

const PORT_RANGE = { minimum: 1, maximum: 65535 };
const PERCENT = { minimum: 0, maximum: 100 };
const NOT_EMPTY = { minLength: 1 };
const CONTAINERS = { limit: 50 };

const port = (description: string, number: number): Field<number, true> =>
  defaulted(integer(description, PORT_RANGE), number);
const container = embedded('Container', 'A container.');

export const podTemplateField = embedded(
  'PodTemplateSpec',
  "Merged over the pod that the other fields describe. Flink's container is named flink-main-container.",
);

const podFields = {
  resources: embedded(
    'ResourceRequirements',
    'CPU and memory of the Flink container. If absent: requests of 200m and 512Mi, limits of 2 and 2Gi.',
  ),
  volumes: list('Volumes of the pod.', embedded('Volume', 'A volume. One with only a name is an emptyDir.')),
  volumeMounts: list('Mounts of the Flink container.', embedded('VolumeMount', 'A mount.')),
  initContainers: list('Containers that run first. They also get envVars.', container, CONTAINERS),
  podAnnotations: textMap('Annotations of the pod.', { form: 'annotations' }),
  podLabels: textMap('Labels of the pod, besides app, cluster and component.', { form: 'labels' }),
  securityContext: embedded('PodSecurityContext', 'Security context of the pod.'),
  nodeSelector: textMap('Labels that the node must have.'),
  tolerations: list('Taints that the pod tolerates.', embedded('Toleration', 'A toleration.')),
  affinity: embedded('Affinity', 'Scheduling constraints of the pod.'),
  hostAliases: list("Entries for the pod's /etc/hosts.", embedded('HostAlias', 'An entry.')),
  podTemplate: podTemplateField,
};

const managerFields = {
  ...podFields,
  extraPorts: list(
    'More ports of the Flink container. They are not added to the Service.',
    object('A container port.', {
      name: text('Its name.'),
      containerPort: required(integer('Its number.', PORT_RANGE)),
      protocol: choice('TCP if absent.', ['TCP', 'UDP', 'SCTP']),
    }),
  ),
  memoryProcessRatio: integer(
    "Percentage of the container's memory that Flink's process may use. 80 if absent.",
    PERCENT,
  ),
  memoryOffHeapRatio: integer(
    'Before Flink 1.11: percentage of memory to keep off the heap. 25 if absent.',
    PERCENT,
  ),
  memoryOffHeapMin: embedded(
    'Quantity',
    'Before Flink 1.11: least memory to keep off the heap. 600M if absent.',
  ),
  sidecars: list('Containers that run beside Flink.', container, CONTAINERS),
  volumeClaimTemplates: list(
    'A claim of each for every pod. In a Deployment they become ephemeral volumes.',
    embedded('PersistentVolumeClaim', 'A claim.'),
  ),
  livenessProbe: embedded('Probe', 'Merged over the default: TCP on the rpc port, every 60 s, 5 failures.'),
  readinessProbe: embedded('Probe', 'Merged over the default: TCP on the rpc port, every 5 s, 60 failures.'),
};

const jobManager = object('The JobManager, which coordinates jobs and serves the REST API and web UI.', {
  ...managerFields,
  replicas: defaulted(
    integer("Number of JobManagers. More than 1 needs Flink's high availability.", {
      minimum: 1,
      limit: 100,
    }),
    1,
  ),
  leaseSeconds: integer(
    'How long a JobManager with a guard runs on without reaching its checkpoint store, and so how long the next one may wait for it. 60 if absent.',
    { minimum: 5, maximum: 600 },
  ),
  accessScope: defaulted(
    choice(
      'Who can reach the Service: Cluster (ClusterIP), VPC (internal load balancer on GCP, AWS and Azure), External (load balancer), NodePort or Headless.',
      ['Cluster', 'VPC', 'External', 'NodePort', 'Headless'],
    ),
    'Cluster',
  ),
  ServiceAnnotations: textMap('Annotations of the Service. The capital S is intended.', {
    form: 'annotations',
  }),
  ServiceLabels: textMap('Labels of the Service. The capital S is intended.', { form: 'labels' }),
  ingress: object('An Ingress for the web UI and REST API.', {
    hostFormat: text(
      'Its host, in which {{$clusterName}} stands for the name of this resource. Any host if absent.',
    ),
    annotations: textMap('Its annotations.'),
    useTls: defaulted(flag('Whether it terminates TLS.'), false),
    tlsSecretName: text("The Secret with its certificate. The controller's default if absent.", {
      form: 'name',
    }),
  }),
  ports: defaulted(
    object('Ports of the container and the Service.', {
      rpc: port('RPC from TaskManagers.', 6123),
      blob: port('Blob server.', 6124),
      query: port('Queryable state.', 6125),
      ui: port('REST API and web UI.', 8081),
    }),
    {},
  ),
});

const taskManager = object('The TaskManagers, which run the tasks.', {
  ...managerFields,
  // Defaulted in the CRD because the scale subresource fails where the field is absent.
  replicas: defaulted(
    integer('Number of TaskManagers. Changing it restarts nothing.', { minimum: 1, limit: MAX_REPLICAS }),
    3,
  ),
  deploymentType: defaulted(choice('The kind of workload.', ['StatefulSet', 'Deployment']), 'StatefulSet'),
  ports: defaulted(
    object('Ports of the container and the Service.', {
      data: port('Data exchange between tasks.', 6121),
      rpc: port('RPC from the JobManager.', 6122),
      query: port('Queryable state.', 6125),
    }),
    {},
  ),
  horizontalPodAutoscaler: object('An autoscaler that sets replicas through the scale subresource.', {
    minReplicas: integer('Fewest TaskManagers. 1 if absent.', { minimum: 1 }),
    maxReplicas: required(integer('Most TaskManagers.', { minimum: 1 })),
    metrics: list(
      'What to scale on. 80% of requested CPU if absent.',
      embedded('MetricSpec', 'A metric and its target.'),
    ),
    behavior: embedded('HorizontalPodAutoscalerBehavior', 'How fast to scale.'),
  }),
});

const cleanup = (when: string, action: CleanupAction): Field<CleanupAction, true> =>
  defaulted(
    choice(`What to delete after the job ${when}.`, ['KeepCluster', 'DeleteCluster', 'DeleteTaskManager']),
    action,
  );

export const jobSchema = object(
  'The one job that this cluster exists for. Without it, this is a session cluster. Its pod fields are for the submitter.',
  {
    ...podFields,
    ...lifecycleFields,
    mode: defaulted(
      choice(
        'Where main() runs: in a submitter pod that leaves once the job is submitted (Detached) or has ended (Blocking), or in the JobManager (Application).',
        ['Detached', 'Blocking', 'Application'],
      ),
      'Detached',
    ),
    jarFile: text(
      "The jar: an http(s):// or oci:// address, one that Flink's file systems read (s3://, gs://, hdfs://), or a path in the pod that runs main(), which starts at /opt/flink if relative.",
    ),
    failoverLeaseSeconds: integer(
      'Takes the place of jobManager.leaseSeconds in a job that a hub can fail over, and so bounds how long a failover waits for it. 30 if absent.',
      { minimum: 5, maximum: 120 },
    ),
    jarPullSecret: text('A Secret of type kubernetes.io/dockerconfigjson, for an oci:// jar.', {
      form: 'name',
    }),
    className: text("The main class. The jar's manifest names it if absent.", { form: 'operand' }),
    args: textList(
      'Arguments of main(), kept as written, except that $(NAME) expands a variable from envVars or envFrom.',
    ),
    classPath: textList("URLs to add to the job's class path, on every pod.", { form: 'operand' }),
    pyFile: text('A Python program to run. The image needs Python and PyFlink.', { form: 'operand' }),
    pyFiles: text('More Python files, separated by commas.', { form: 'operand' }),
    pyModule: text('A Python module to run, from pyFiles.', { form: 'operand' }),
    parallelism: integer('Default parallelism. If absent, TaskManagers times slots at launch.', {
      minimum: 1,
    }),
    noLoggingToStdout: defaulted(flag("Before Flink 1.10: silences the submitter's progress output."), false),
    takeSavepointOnUpgrade: flag('The older spelling of takeSavepointOnUpdate.'),
    maxStateAgeToRestoreSeconds: integer(
      'Oldest state that an upgrade may resume from when it takes no savepoint. No limit if absent.',
      { minimum: 0 },
    ),
    autoSavepointSeconds: integer(
      "Seconds from one savepoint, or the job's start, to the next. 0 for none.",
      {
        minimum: 0,
      },
    ),
    cancelRequested: flag(
      'Stops the job, with a savepoint if there is a directory for one, and keeps it stopped.',
    ),
    cleanupPolicy: defaulted(
      object('What to delete once the job has ended. This resource always stays.', {
        afterJobSucceeds: cleanup('succeeds', 'DeleteCluster'),
        afterJobFails: cleanup('fails', 'KeepCluster'),
        afterJobCancelled: cleanup('is cancelled', 'DeleteCluster'),
      }),
      {},
    ),
  },
);

const nativeSession = object('A session cluster whose TaskManagers Flink starts itself.', {
  flinkClusterID: text('Unused: the cluster id is the name of this resource.'),
  kubeConfig: text('Kubeconfig file in the image.'),
  containerStartCommandTemplate: text("Template of the containers' start command."),
  entryPath: text("Entrypoint of Flink's containers."),
  congfigDir: text("Flink's configuration directory. The spelling is intended."),
  logDir: text("Flink's log directory."),
  CPUJobManager: integer('CPUs of the JobManager.'),
  taskManagerCPU: integer('CPUs of each TaskManager.'),
  flinkClusterSA: text('Service account of the JobManager.', { form: 'name' }),
  flinkRestServiceType: text('Type of the REST Service.'),
  flinkServiceCreateTimeout: text('How long to wait for the Service.'),
});

const nativeJob = object(
  "A job cluster whose TaskManagers Flink starts itself, in Flink's application mode. spec.job may add its class, arguments and savepoints.",
  {
    flinkClusterID: text('Unused: the cluster id is the name of this resource.'),
    jarFile: required(
      text("Path of the jar in the JobManager's pod, or an address as for spec.job.jarFile."),
    ),
    heapSize: integer('Heap of the JobManager, in MiB.'),
    memoryProcessSize: integer('Process memory of each TaskManager, in MiB.'),
    numberOfTaskSlots: integer('Slots of each TaskManager.'),
    jobManagerServiceAccount: text('Service account of the JobManager.', { form: 'name' }),
    restServiceAnnotations: text('Annotations of the REST Service, as key:value,key:value.'),
  },
);

export const specSchema = object('The Flink cluster that you want.', {
  flinkVersion: text(
    'The Flink version in the image, such as "1.20". Taken from the image\'s tag if absent.',
  ),
  image: required(
    object('The image of every Flink container.', {
      name: required(text('Its name and tag.', { ...NOT_EMPTY, form: 'image' })),
      pullPolicy: defaulted(choice('When to pull it.', ['Always', 'IfNotPresent', 'Never']), 'Always'),
      pullSecrets: list('Secrets to pull it with.', embedded('LocalObjectReference', 'A Secret.')),
    }),
  ),
  jobManager: defaulted(jobManager, {}),
  taskManager: defaulted(taskManager, {}),
  job: jobSchema,
  nativeSessionClusterJob: nativeSession,
  nativeJobClusterJob: nativeJob,
  serviceAccountName: text('Service account of every pod.'),
  envVars: list(
    'Environment of the Flink containers and init containers.',
    embedded('EnvVar', 'A variable.'),
  ),
  envFrom: list(
    'Sources of more environment for the Flink containers.',
    embedded('EnvFromSource', 'A ConfigMap or Secret.'),
  ),
  flinkProperties: textMap("Flink's configuration. Quote numbers and booleans."),
  flinkPropertiesFrom: secretSettings(
    "More of Flink's configuration, with each value taken from a Secret. Flink and the guard both see it.",
  ),
  logConfig: textMap(
    "Files for Flink's configuration directory, by name. They replace the default logging files of the same names.",
    { form: 'files' },
  ),
  hadoopConfig: object('Hadoop configuration to mount, as HADOOP_CONF_DIR.', {
    configMapName: required(text('The ConfigMap that holds it.', { ...NOT_EMPTY, form: 'name' })),
    mountPath: defaulted(text('Where to mount it.'), '/etc/hadoop/conf'),
  }),
  gcpConfig: object('Google Cloud settings.', {
    serviceAccount: object('A key to mount, as GOOGLE_APPLICATION_CREDENTIALS.', {
      secretName: required(text('The Secret that holds it.', { ...NOT_EMPTY, form: 'name' })),
      keyFile: required(text('Its key in the Secret.', NOT_EMPTY)),
      mountPath: required(text('The directory to mount the Secret at.', NOT_EMPTY)),
    }),
  }),
  batchSchedulerName: text(
    'The older form of batchScheduler.name. It replaces batchScheduler if both are set.',
  ),
  batchScheduler: object('Gang scheduling, through a PodGroup.', {
    name: required(text('The scheduler. Only volcano is supported.')),
    queue: text('Its queue.', { form: 'name' }),
    priorityClassName: text('Priority class of the group and its pods.'),
  }),
  podDisruptionBudget: embedded(
    'PodDisruptionBudgetSpec',
    "A disruption budget. Its selector is narrowed to this cluster's pods.",
  ),
  revisionHistoryLimit: integer('How many earlier ControllerRevisions to keep. 10 if absent.', {
    minimum: 0,
  }),
  rollbackAfterSeconds: integer(
    "How long a session cluster's new pods have to become ready, before the last good ones return. 600 if absent; 0 never rolls back.",
    { minimum: 0 },
  ),
  networkPolicy: networkPolicyField,
  recreateOnUpdate: defaulted(
    flag(
      'Whether an upgrade deletes the workloads and makes new ones, or edits them in place. Either way every pod is replaced.',
    ),
    true,
  ),
});

export type FlinkClusterSpec = Infer<typeof specSchema>;
export type ClusterJobSpec = Infer<typeof jobSchema>;
export type ManagerSpec = Infer<typeof jobManager> | Infer<typeof taskManager>;
export type PodFieldsSpec = Pick<ClusterJobSpec, keyof typeof podFields>;

export const POD_FIELD_NAMES = Object.keys(podFields) as (keyof PodFieldsSpec)[];
