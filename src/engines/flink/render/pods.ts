import { posix } from 'node:path';
import type {
  IContainer,
  IEnvVar,
  IPodTemplateSpec,
  IProbe,
  IVolume,
  IVolumeMount,
} from 'kubernetes-models/v1';
import { configMapName, groupName, JOB_ID_LABEL, permitName, type Component } from '../model/names.ts';
import type { ClusterSpec, JobSpec, PodFields } from '../model/spec.ts';
import { launchLabels, type Blueprint } from './blueprint.ts';
import {
  applicationArguments,
  CONFIG_DIRECTORY,
  isRemote,
  jobManagerAddress,
  submitterArguments,
} from './job-command.ts';
import { managerOf, resourcesOf } from './sizing.ts';

export const SUBMITTER_CONTAINER = 'main';

/** A volume that every container of every pod gets. */
interface Attachment {
  volume: IVolume;
  mountPath: string;
  variable?: IEnvVar;
}

export function attachmentsOf(name: string, { hadoopConfig, gcpConfig }: ClusterSpec): Attachment[] {
  const attachments: Attachment[] = [
    // Read-only, which also keeps the image's entrypoint from rewriting the JobManager's address.
    {
      volume: { name: 'flink-config-volume', configMap: { name: configMapName(name) } },
      mountPath: CONFIG_DIRECTORY,
    },
  ];
  if (hadoopConfig) {
    const { configMapName: source, mountPath } = hadoopConfig;
    const variable = { name: 'HADOOP_CONF_DIR', value: mountPath };
    attachments.push({
      volume: { name: 'hadoop-config-volume', configMap: { name: source } },
      mountPath,
      variable,
    });
  }
  if (gcpConfig?.serviceAccount) {
    const { secretName, keyFile, mountPath } = gcpConfig.serviceAccount;
    const variable = { name: 'GOOGLE_APPLICATION_CREDENTIALS', value: posix.join(mountPath, keyFile) };
    attachments.push({
      volume: { name: 'gcp-service-account-volume', secret: { secretName } },
      mountPath,
      variable,
    });
  }
  return attachments;
}

export function batchSchedulerOf(spec: ClusterSpec): ClusterSpec['batchScheduler'] {
  return spec.batchSchedulerName ? { name: spec.batchSchedulerName } : spec.batchScheduler;
}

export function isSamePath(a: string, b: string): boolean {
  return posix.join(a, '/') === posix.join(b, '/');
}

/** The container's own variables and mounts win, and its variables come last, so they can refer to these. */
function extend(container: IContainer, variables: IEnvVar[], mounts: IVolumeMount[]): IContainer {
  // Server-side apply rejects a repeated name; Kubernetes would have used the last.
  const env = [...variables, ...(container.env ?? [])].filter(
    (variable, i, all) => all.findLastIndex(({ name }) => name === variable.name) === i,
  );
  const own = container.volumeMounts ?? [];
  const volumeMounts = [
    ...own,
    ...mounts.filter((mount) => !own.some(({ mountPath }) => isSamePath(mountPath, mount.mountPath))),
  ];
  return { ...container, env: env.length > 0 ? env : undefined, volumeMounts };
}

interface PodParts {
  labels: Record<string, string>;
  /** The Flink container, less what all three kinds of pod share. */
  main: IContainer;
  sidecars?: IContainer[];
  /** Mounts that init containers inherit. */
  inherited?: IVolumeMount[];
  /** Must come after the user's variables, so that none can replace it. */
  permit?: IEnvVar;
}

function podTemplate({ name, spec }: Blueprint, pod: PodFields, parts: PodParts): Required<IPodTemplateSpec> {
  const attachments = attachmentsOf(name, spec);
  const mounts = attachments.map(({ volume, mountPath }) => ({
    name: volume.name,
    mountPath,
    readOnly: true,
  }));
  const variables = attachments.flatMap(({ variable }) => variable ?? []);
  const scheduler = batchSchedulerOf(spec);
  const main: IContainer = {
    ...parts.main,
    image: spec.image.name,
    imagePullPolicy: spec.image.pullPolicy,
    resources: resourcesOf(pod),
    env: [...(parts.main.env ?? []), ...(spec.envVars ?? []), ...(parts.permit ? [parts.permit] : [])],
    envFrom: spec.envFrom,
    volumeMounts: pod.volumeMounts,
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
  const forInit = [...variables, ...(parts.inherited ? (parts.main.env ?? []) : []), ...(spec.envVars ?? [])];
  return {
    metadata: {
      labels: { ...pod.podLabels, ...parts.labels },
      annotations: scheduler
        ? { ...pod.podAnnotations, 'scheduling.k8s.io/group-name': groupName(name) }
        : pod.podAnnotations,
    },
    spec: {
      initContainers: pod.initContainers?.map((init) =>
        extend(extend(init, [], parts.inherited ?? []), forInit, mounts),
      ),
      containers: [main, ...(parts.sidecars ?? [])].map((container) => extend(container, variables, mounts)),
      volumes: [...(pod.volumes ?? []), ...attachments.map(({ volume }) => volume)],
      serviceAccountName: spec.serviceAccountName,
      imagePullSecrets: spec.image.pullSecrets,
      securityContext: pod.securityContext,
      nodeSelector: pod.nodeSelector,
      tolerations: pod.tolerations,
      affinity: pod.affinity,
      hostAliases: pod.hostAliases,
      schedulerName: scheduler?.name,
      priorityClassName: scheduler?.priorityClassName,
    },
  };
}

function probe(port: number, defaults: IProbe, own: IProbe = {}): IProbe {
  const hasHandler = own.exec ?? own.httpGet ?? own.grpc ?? own.tcpSocket;
  return {
    ...(!hasHandler && { tcpSocket: { port } }),
    initialDelaySeconds: 5,
    timeoutSeconds: 10,
    ...defaults,
    ...own,
  };
}

function limitVariables(component: Component): IEnvVar[] {
  const prefix = component === 'jobmanager' ? 'JOB_MANAGER' : 'TASK_MANAGER';
  const variable = (resource: string, divisor: string): IEnvVar => ({
    name: `${prefix}_${resource.toUpperCase()}_LIMIT`,
    valueFrom: { resourceFieldRef: { containerName: component, resource: `limits.${resource}`, divisor } },
  });
  return [variable('cpu', '1m'), variable('memory', '1Mi')];
}

export function managerPod(blueprint: Blueprint, component: Component): Required<IPodTemplateSpec> {
  const { name, spec, launch } = blueprint;
  const manager = managerOf(spec, component);
  const application = component === 'jobmanager' && spec.job?.mode === 'Application' ? spec.job : undefined;
  const ports = Object.entries(manager.ports).sort(([a], [b]) => (a < b ? -1 : 1));
  const template = podTemplate(blueprint, manager, {
    labels: { ...launchLabels(blueprint, component), ...(application && { [JOB_ID_LABEL]: launch.id }) },
    sidecars: manager.sidecars,
    main: {
      name: component,
      args: application ? applicationArguments(blueprint, application) : [component],
      ports: [
        ...ports.map(([portName, containerPort]) => ({ name: portName, containerPort })),
        ...(manager.extraPorts ?? []),
      ],
      env: limitVariables(component),
      livenessProbe: probe(
        manager.ports.rpc,
        { periodSeconds: 60, failureThreshold: 5 },
        manager.livenessProbe,
      ),
      readinessProbe: probe(
        manager.ports.rpc,
        { periodSeconds: 5, failureThreshold: 60 },
        manager.readinessProbe,
      ),
      lifecycle: { preStop: { exec: { command: ['sleep', '30'] } } },
    },
    // The kubelet starts this container only while the key exists: see `launchPermit`.
    permit: application && {
      name: 'SPILLWAY_LAUNCH_PERMIT',
      valueFrom: { configMapKeyRef: { name: permitName(name), key: launch.id } },
    },
  });
  return { ...template, spec: { ...template.spec, terminationGracePeriodSeconds: 60 } };
}

export function submitterPod(blueprint: Blueprint, job: JobSpec): IPodTemplateSpec {
  const env = [{ name: 'FLINK_JM_ADDR', value: jobManagerAddress(blueprint) }];
  if (job.jarFile && isRemote(job.jarFile)) env.push({ name: 'FLINK_JOB_JAR_URI', value: job.jarFile });
  // A label that matched a Service's selector would send the JobManager's traffic to the submitter.
  const { component, ...podLabels } = job.podLabels ?? {};
  const isReserved = component === 'jobmanager' || component === 'taskmanager';
  const template = podTemplate(blueprint, isReserved ? { ...job, podLabels } : job, {
    labels: launchLabels(blueprint),
    inherited: job.volumeMounts ?? [],
    main: { name: SUBMITTER_CONTAINER, args: submitterArguments(blueprint, job), env },
  });
  return { ...template, spec: { ...template.spec, restartPolicy: 'Never' } };
}
