import type { IContainer, IServicePort, IServiceSpec } from 'kubernetes-models/v1';
import type { EmbeddedTypes, PodTemplate } from '../../../schema/embedded.ts';
import { formatProperties } from '../../../schema/java-properties.ts';
import { digest } from '../../../schema/json.ts';
import type { KubeObject, Labels } from '../../../schema/object.ts';
import {
  AUTOSCALERS,
  CONFIG_MAPS,
  DISRUPTION_BUDGETS,
  NETWORK_POLICIES,
  SECRETS,
  SERVICES,
  STATEFUL_SETS,
} from '../../../kube/resources.ts';
import { isAutoscaled, ROLES, type ClusterSpec, type Role, type SparkCluster } from '../model/cluster.ts';
import { confOf, K8S, pullSecretsOf } from '../model/conf.ts';
import {
  CLUSTER_LABEL,
  CONF_SECRET_ANNOTATION,
  OPERATOR_LABELS,
  ROLE_LABEL,
  SPEC_ANNOTATION,
  VERSION_LABEL,
} from '../model/names.ts';
import { child, withoutPrivilegeEscalation, unlessEmpty } from '../model/objects.ts';
import {
  inBase64,
  OPTIONS_FILE,
  PROPERTIES_FILE,
  renderSecretFiles,
  withoutSecrets,
  type SecretValues,
} from '../model/secret-conf.ts';
import { moveSecrets } from '../model/secret-templates.ts';
import {
  CONF_VERSION_ANNOTATION,
  confVersionOf,
  fileConfOf,
  templateOf,
  templateVersionAnnotation,
  templateVersionOf,
  type SecretVersion,
} from './conf-version.ts';

const CONF_DIRECTORY = '/opt/spark/cluster-conf';
export const CONF_VOLUME = 'spark-cluster-conf';
const SECRET_VOLUME = 'spark-cluster-secret';
const SPARK_CLASS = '/opt/spark/bin/spark-class';
const MASTER_PORT = 7077;

export interface StatefulSet extends KubeObject {
  spec: EmbeddedTypes['StatefulSetSpec'];
  status?: {
    observedGeneration?: number;
    replicas?: number;
    readyReplicas?: number;
    updatedReplicas?: number;
  };
}

export interface Service extends KubeObject {
  spec: IServiceSpec;
}

export const serviceNameOf = ({ metadata }: SparkCluster, role: Role): string =>
  `${metadata.name}-${role}-svc`;

/** The Secret has this name too. */
export const configMapNameOf = ({ metadata }: SparkCluster): string => `${metadata.name}-cluster-properties`;

export function webPortOf(spec: ClusterSpec, role: Role): number {
  return Number(confOf(spec)[`spark.${role}.ui.port`] ?? (role === 'master' ? 8080 : 8081));
}

export function portsOf(spec: ClusterSpec, role: Role): [string, number][] {
  const web: [string, number] = ['web', webPortOf(spec, role)];
  const rest = Number(confOf(spec)['spark.master.rest.port'] ?? 6066);
  return role === 'master' ? [web, ['spark', MASTER_PORT], ['rest', rest]] : [web];
}

/** It names the cluster, so that two in a namespace never select each other's pods. */
const selectorOf = ({ metadata }: SparkCluster, role: Role): Labels => ({
  [CLUSTER_LABEL]: metadata.name,
  [ROLE_LABEL]: role,
});

function labelsOf({ metadata, spec }: SparkCluster, role?: Role): Labels {
  return {
    ...OPERATOR_LABELS,
    [CLUSTER_LABEL]: metadata.name,
    [VERSION_LABEL]: spec.runtimeVersions.sparkVersion,
    ...(role && { [ROLE_LABEL]: role }),
  };
}

function clusterProperties(cluster: SparkCluster): Record<string, string> {
  const { namespace = 'default' } = cluster.metadata;
  const conf = fileConfOf(cluster.spec);
  // After its first few tries a worker waits a minute between them, which a restarted master would outlast.
  const retries = {
    'spark.worker.initialRegistrationRetries': '60',
    'spark.worker.maxRegistrationRetries': '70',
  };
  return {
    ...(Object.keys(retries).every((key) => !conf[key]) && retries),
    'spark.shuffle.service.enabled': 'true',
    // Otherwise workers look for a restarted master at its old address.
    'spark.worker.preferConfiguredMasterAddress': 'true',
    ...conf,
    [`${K8S}.namespace`]: namespace,
  };
}

const fileLabelsOf = ({ metadata }: SparkCluster): Labels => ({
  ...OPERATOR_LABELS,
  [CLUSTER_LABEL]: metadata.name,
});

/**
 * A file, since options in a variable would be split as a shell splits them, and shown by `ps`. It is mutable,
 * since a kubelet serves its first copy of an immutable one for as long as any of its pods names it.
 * `isWhole` leaves the secrets in, for pods of an earlier release.
 */
export function renderConfigMap(
  cluster: SparkCluster,
  { name = configMapNameOf(cluster), isWhole = false } = {},
): KubeObject {
  const properties = clusterProperties(cluster);
  const data = { [PROPERTIES_FILE]: formatProperties(isWhole ? properties : withoutSecrets(properties)) };
  return child(CONFIG_MAPS, { name }, fileLabelsOf(cluster), { data });
}

/** It has the properties even if none is secret, since pods from before an edit may still read them here. */
function renderSecret(cluster: SparkCluster, versions: SecretVersion[], values: SecretValues): KubeObject {
  const annotations = Object.fromEntries(versions.flatMap((each) => Object.entries(each.annotations)));
  const variables = ROLES.flatMap((role) =>
    Object.entries(moveSecrets(templateOf(cluster.spec, role), role).values),
  );
  const data = inBase64({
    ...renderSecretFiles(clusterProperties(cluster), values),
    ...Object.fromEntries(variables),
  });
  return child(SECRETS, { name: configMapNameOf(cluster), annotations }, fileLabelsOf(cluster), { data });
}

/** A shell adds the Secret's JVM options, so that those of the user's variable stay, wherever it is set. */
function commandOf({ sparkConfFrom }: ClusterSpec): string[] {
  if (!sparkConfFrom?.length) return [SPARK_CLASS];
  const script = `export SPARK_DAEMON_JAVA_OPTS+=" @${CONF_DIRECTORY}/${OPTIONS_FILE}"; exec "$0" "$@"`;
  return ['bash', '-c', script, SPARK_CLASS];
}

function renderContainer(
  cluster: SparkCluster,
  role: Role,
  confVolume: string,
  template: Partial<IContainer> = {},
): IContainer {
  const { spec } = cluster;
  const conf = confOf(spec);
  const ports = portsOf(spec, role).map(([name, containerPort]) => ({ name, containerPort }));
  const file = ['--properties-file', `${CONF_DIRECTORY}/${PROPERTIES_FILE}`];
  return {
    imagePullPolicy: conf[`${K8S}.container.image.pullPolicy`] as 'Always' | undefined,
    readinessProbe: { tcpSocket: { port: 'web' }, periodSeconds: 2 },
    ...template,
    name: role,
    image:
      conf[`${K8S}.container.image`] || template.image || `apache/spark:${spec.runtimeVersions.sparkVersion}`,
    // In the foreground, so that it hears signals and its log is the container's.
    command: commandOf(spec),
    args:
      role === 'master'
        ? ['org.apache.spark.deploy.master.Master', '--port', String(MASTER_PORT), ...file]
        : [
            'org.apache.spark.deploy.worker.Worker',
            ...file,
            `spark://${serviceNameOf(cluster, 'master')}:${MASTER_PORT}`,
          ],
    ports: [
      ...ports,
      ...(template.ports ?? []).filter((own) => !ports.some(({ name }) => name === own.name)),
    ],
    volumeMounts: [...(template.volumeMounts ?? []), { name: confVolume, mountPath: CONF_DIRECTORY }],
  };
}

function renderPod(
  cluster: SparkCluster,
  role: Role,
  { template, revision, hasSecret }: { template?: PodTemplate; revision: string; hasSecret: boolean },
): PodTemplate {
  const fileName = configMapNameOf(cluster);
  const conf = confOf(cluster.spec);
  const { metadata, spec = {} } = template ?? {};
  const { containers = [], volumes = [], imagePullSecrets = [] } = spec;
  const own = containers.find(({ name }) => name === role);
  return {
    metadata: {
      ...metadata,
      labels: { ...metadata?.labels, ...labelsOf(cluster, role) },
      annotations: {
        ...metadata?.annotations,
        [SPEC_ANNOTATION]: revision,
        ...(hasSecret && { [CONF_SECRET_ANNOTATION]: fileName }),
      },
    },
    spec: {
      enableServiceLinks: false,
      ...spec,
      schedulerName: conf[`${K8S}.scheduler.name`] ?? spec.schedulerName,
      imagePullSecrets: unlessEmpty([...imagePullSecrets, ...pullSecretsOf(conf)]),
      initContainers: spec.initContainers?.map(withoutPrivilegeEscalation),
      containers: [
        renderContainer(cluster, role, hasSecret ? SECRET_VOLUME : CONF_VOLUME, own),
        ...containers.filter((each) => each !== own),
      ].map(withoutPrivilegeEscalation),
      volumes: [
        ...volumes,
        { name: CONF_VOLUME, configMap: { name: fileName } },
        ...(hasSecret ? [{ name: SECRET_VOLUME, secret: { secretName: fileName } }] : []),
      ],
    },
  };
}

/** With `version`, its pods read their properties from the Secret; with `templateVersion`, their secret variables. */
export function renderStatefulSet(
  cluster: SparkCluster,
  role: Role,
  version?: string,
  templateVersion?: string,
): StatefulSet {
  const { metadata, spec } = cluster;
  const { statefulSetMetadata, statefulSetSpec = {} } = spec[`${role}Spec`] ?? {};
  const { template: written, volumeClaimTemplates, podManagementPolicy } = statefulSetSpec;
  const template = templateVersion ? moveSecrets(written, role, configMapNameOf(cluster)).template : written;
  // Of the user's spec alone, so that a release which renders differently restarts nothing.
  const revision = digest(
    [
      version ?? fileConfOf(spec),
      spec.runtimeVersions.sparkVersion,
      { template, volumeClaimTemplates, podManagementPolicy },
      ...(templateVersion ? [templateVersion] : []),
    ],
    16,
  );
  const annotations = {
    ...statefulSetMetadata?.annotations,
    [SPEC_ANNOTATION]: revision,
    ...(version && { [CONF_VERSION_ANNOTATION]: version }),
    ...(templateVersion && { [templateVersionAnnotation(role)]: templateVersion }),
  };
  return child(
    STATEFUL_SETS,
    { ...statefulSetMetadata, name: `${metadata.name}-${role}`, annotations },
    labelsOf(cluster, role),
    {
      spec: {
        podManagementPolicy: 'Parallel' as const,
        ...statefulSetSpec,
        replicas: role === 'master' ? 1 : spec.clusterTolerations.instanceConfig.initWorkers,
        serviceName: serviceNameOf(cluster, role),
        selector: { matchLabels: selectorOf(cluster, role) },
        template: renderPod(cluster, role, { template, revision, hasSecret: version !== undefined }),
      },
    },
  );
}

function renderService(cluster: SparkCluster, role: Role): Service {
  const { serviceMetadata, serviceSpec = {} } = cluster.spec[`${role}Spec`] ?? {};
  const given = serviceSpec.ports ?? [];
  const ports = portsOf(cluster.spec, role)
    .map(([name, port]): IServicePort => ({ name, port, targetPort: name }))
    .filter((own) => !given.some(({ name, port }) => name === own.name || port === own.port));
  return child(
    SERVICES,
    { ...serviceMetadata, name: serviceNameOf(cluster, role) },
    labelsOf(cluster, role),
    {
      spec: {
        clusterIP: serviceSpec.type ? undefined : 'None',
        // Resolvers remember a name that was missing, and workers start along with the master.
        publishNotReadyAddresses: role === 'master' || undefined,
        ...serviceSpec,
        selector: selectorOf(cluster, role),
        ports: [...ports, ...given],
      },
    },
  );
}

function renderWorkerPolicy(cluster: SparkCluster): KubeObject {
  const { name } = cluster.metadata;
  const peers = [{ [CLUSTER_LABEL]: name }, { [ROLE_LABEL]: 'driver' }];
  return child(NETWORK_POLICIES, { name: `${name}-worker` }, labelsOf(cluster), {
    spec: {
      podSelector: { matchLabels: selectorOf(cluster, 'worker') },
      policyTypes: ['Ingress'],
      ingress: [{ from: peers.map((matchLabels) => ({ podSelector: { matchLabels } })) }],
    },
  });
}

function renderAutoscaler(cluster: SparkCluster): KubeObject {
  const { metadata, spec } = cluster;
  const { minWorkers, maxWorkers } = spec.clusterTolerations.instanceConfig;
  const onePodEvery = (periodSeconds: number): object => ({
    policies: [{ type: 'Pods', value: 1, periodSeconds }],
  });
  const target = { type: 'Utilization', averageUtilization: 30 };
  return child(AUTOSCALERS, { name: `${metadata.name}-worker-hpa` }, labelsOf(cluster), {
    spec: {
      metrics: [
        { type: 'ContainerResource', containerResource: { name: 'cpu', container: 'worker', target } },
      ],
      ...(spec.workerSpec?.horizontalPodAutoscalerSpec ?? {
        behavior: { scaleUp: onePodEvery(60), scaleDown: onePodEvery(600) },
      }),
      scaleTargetRef: {
        apiVersion: STATEFUL_SETS.apiVersion,
        kind: STATEFUL_SETS.kind,
        name: `${metadata.name}-worker`,
      },
      minReplicas: Math.max(1, minWorkers),
      maxReplicas: maxWorkers,
    },
  });
}

function renderDisruptionBudget(cluster: SparkCluster): KubeObject {
  return child(DISRUPTION_BUDGETS, { name: `${cluster.metadata.name}-worker-pdb` }, labelsOf(cluster), {
    spec: { minAvailable: 1, selector: { matchLabels: selectorOf(cluster, 'worker') } },
  });
}

/** In the order in which they must come into being. Only the versions of secrets depend on `live`. */
export function renderCluster(
  cluster: SparkCluster,
  live: KubeObject[] = [],
  values: SecretValues = {},
): KubeObject[] {
  const { spec } = cluster;
  const conf = confVersionOf(cluster, live);
  const templates = ROLES.map((role) => templateVersionOf(cluster, role, live));
  const versions = [conf, ...templates].filter((each) => each !== undefined);
  return [
    renderConfigMap(cluster),
    ...(versions.length > 0 ? [renderSecret(cluster, versions, values)] : []),
    ...ROLES.map((role) => renderService(cluster, role)),
    renderWorkerPolicy(cluster),
    ...ROLES.map((role, index) => renderStatefulSet(cluster, role, conf?.version, templates[index]?.version)),
    ...(isAutoscaled(spec) ? [renderAutoscaler(cluster)] : []),
    ...(spec.clusterTolerations.instanceConfig.minWorkers > 0 ? [renderDisruptionBudget(cluster)] : []),
  ];
}
