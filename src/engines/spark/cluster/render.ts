// The children of a standalone cluster: a StatefulSet and a Service for each role, and what goes with them.
import type { IContainer, IServicePort } from 'kubernetes-models/v1';
import { secretData } from '../../../kube/objects.ts';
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
import { isAutoscaled, ROLES, type StandaloneRole, type SparkClusterModel } from '../model/cluster.ts';
import { K8S, pullSecretsOf, type Conf } from '../model/conf.ts';
import { CONF_SECRET_ANNOTATION, ROLE_LABEL, SPEC_ANNOTATION, VERSION_LABEL } from '../model/names.ts';
import { child, withoutPrivilegeEscalation, unlessEmpty } from '../model/objects.ts';
import {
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

export const isStatefulSet = (object: KubeObject): object is StatefulSet => object.kind === 'StatefulSet';

export function webPortOf(conf: Conf, role: StandaloneRole): number {
  return Number(conf[`spark.${role}.ui.port`] ?? (role === 'master' ? 8080 : 8081));
}

export function portsOf(conf: Conf, role: StandaloneRole): [string, number][] {
  const web: [string, number] = ['web', webPortOf(conf, role)];
  const rest = Number(conf['spark.master.rest.port'] ?? 6066);
  return role === 'master' ? [web, ['spark', MASTER_PORT], ['rest', rest]] : [web];
}

/** A selector names the cluster, so that two in a namespace never select each other's pods. */
const selectorOf = ({ naming }: SparkClusterModel, role: StandaloneRole): Labels => ({
  ...naming.selector,
  [ROLE_LABEL]: role,
});

const fileLabelsOf = ({ naming }: SparkClusterModel): Labels => ({ ...naming.labels, ...naming.selector });

function labelsOf(cluster: SparkClusterModel, role?: StandaloneRole): Labels {
  return {
    ...fileLabelsOf(cluster),
    [VERSION_LABEL]: cluster.sparkVersion,
    ...(role && { [ROLE_LABEL]: role }),
  };
}

function clusterProperties(cluster: SparkClusterModel): Record<string, string> {
  const { namespace = 'default' } = cluster.owner.metadata;
  const conf = fileConfOf(cluster);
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

/**
 * The properties go in a file, since options in a variable would be split by a shell, and shown by `ps`. The
 * ConfigMap is mutable, since a kubelet serves its first copy of an immutable one for as long as any of its pods
 * names it. `withSecrets` leaves the secrets in, for pods of an earlier release.
 */
export function renderConfigMap(cluster: SparkClusterModel, { withSecrets = false } = {}): KubeObject {
  const properties = clusterProperties(cluster);
  const data = { [PROPERTIES_FILE]: formatProperties(withSecrets ? properties : withoutSecrets(properties)) };
  return child(CONFIG_MAPS, { name: cluster.naming.conf }, fileLabelsOf(cluster), { data });
}

/** The Secret has the properties even if none is secret, since pods from before an edit may still read them here. */
function renderSecret(
  cluster: SparkClusterModel,
  versions: SecretVersion[],
  values: SecretValues,
): KubeObject {
  const annotations = Object.fromEntries(versions.flatMap((each) => Object.entries(each.annotations)));
  const variables = ROLES.flatMap((role) =>
    Object.entries(moveSecrets(cluster.roles[role].podTemplate, role).values),
  );
  const data = secretData({
    ...renderSecretFiles(clusterProperties(cluster), values),
    ...Object.fromEntries(variables),
  });
  return child(SECRETS, { name: cluster.naming.conf, annotations }, fileLabelsOf(cluster), { data });
}

/** A shell adds the Secret's JVM options, so that those of the user's variable stay, wherever it is set. */
function commandOf({ confFromSecrets }: SparkClusterModel): string[] {
  if (confFromSecrets.length === 0) return [SPARK_CLASS];
  const script = `export SPARK_DAEMON_JAVA_OPTS+=" @${CONF_DIRECTORY}/${OPTIONS_FILE}"; exec "$0" "$@"`;
  return ['bash', '-c', script, SPARK_CLASS];
}

function renderContainer(
  cluster: SparkClusterModel,
  role: StandaloneRole,
  confVolume: string,
  template: Partial<IContainer> = {},
): IContainer {
  const { conf, sparkVersion, roles } = cluster;
  const ports = portsOf(conf, role).map(([name, containerPort]) => ({ name, containerPort }));
  const file = ['--properties-file', `${CONF_DIRECTORY}/${PROPERTIES_FILE}`];
  return {
    imagePullPolicy: conf[`${K8S}.container.image.pullPolicy`] as 'Always' | undefined,
    readinessProbe: { tcpSocket: { port: 'web' }, periodSeconds: 2 },
    ...template,
    name: role,
    image: conf[`${K8S}.container.image`] || template.image || `apache/spark:${sparkVersion}`,
    // Spark runs in the foreground, so that it hears signals and its log is the container's.
    command: commandOf(cluster),
    args:
      role === 'master'
        ? ['org.apache.spark.deploy.master.Master', '--port', String(MASTER_PORT), ...file]
        : [
            'org.apache.spark.deploy.worker.Worker',
            ...file,
            `spark://${roles.master.service.metadata.name}:${MASTER_PORT}`,
          ],
    ports: [
      ...ports,
      ...(template.ports ?? []).filter((own) => !ports.some(({ name }) => name === own.name)),
    ],
    volumeMounts: [...(template.volumeMounts ?? []), { name: confVolume, mountPath: CONF_DIRECTORY }],
  };
}

function renderPod(
  cluster: SparkClusterModel,
  role: StandaloneRole,
  { template, revision, hasSecret }: { template?: PodTemplate; revision: string; hasSecret: boolean },
): PodTemplate {
  const fileName = cluster.naming.conf;
  const { conf } = cluster;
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

/** With `version`, the pods read their properties from the Secret; with `templateVersion`, their secret variables. */
export function renderStatefulSet(
  cluster: SparkClusterModel,
  role: StandaloneRole,
  version?: string,
  templateVersion?: string,
): StatefulSet {
  const { podTemplate: written, statefulSet, service } = cluster.roles[role];
  const { volumeClaimTemplates, podManagementPolicy } = statefulSet.spec;
  const template = templateVersion ? moveSecrets(written, role, cluster.naming.conf).template : written;
  // The revision covers the user's spec alone, so that a release which renders differently restarts nothing.
  const revision = digest(
    [
      version ?? fileConfOf(cluster),
      cluster.sparkVersion,
      { template, volumeClaimTemplates, podManagementPolicy },
      ...(templateVersion ? [templateVersion] : []),
    ],
    16,
  );
  const annotations = {
    ...statefulSet.metadata.annotations,
    [SPEC_ANNOTATION]: revision,
    ...(version && { [CONF_VERSION_ANNOTATION]: version }),
    ...(templateVersion && { [templateVersionAnnotation(role)]: templateVersion }),
  };
  return child(STATEFUL_SETS, { ...statefulSet.metadata, annotations }, labelsOf(cluster, role), {
    spec: {
      podManagementPolicy: 'Parallel' as const,
      ...statefulSet.spec,
      replicas: role === 'master' ? 1 : cluster.workers.initial,
      serviceName: service.metadata.name,
      selector: { matchLabels: selectorOf(cluster, role) },
      template: renderPod(cluster, role, { template, revision, hasSecret: version !== undefined }),
    },
  });
}

function renderService(cluster: SparkClusterModel, role: StandaloneRole): KubeObject {
  const { metadata, spec: serviceSpec } = cluster.roles[role].service;
  const given = serviceSpec.ports ?? [];
  const ports = portsOf(cluster.conf, role)
    .map(([name, port]): IServicePort => ({ name, port, targetPort: name }))
    .filter((own) => !given.some(({ name, port }) => name === own.name || port === own.port));
  return child(SERVICES, metadata, labelsOf(cluster, role), {
    spec: {
      clusterIP: serviceSpec.type ? undefined : 'None',
      // Resolvers remember a name that was missing, and workers start along with the master.
      publishNotReadyAddresses: role === 'master' || undefined,
      ...serviceSpec,
      selector: selectorOf(cluster, role),
      ports: [...ports, ...given],
    },
  });
}

function renderWorkerPolicy(cluster: SparkClusterModel): KubeObject {
  const peers = [cluster.naming.selector, { [ROLE_LABEL]: 'driver' }];
  return child(NETWORK_POLICIES, { name: cluster.naming.workerPolicy }, labelsOf(cluster), {
    spec: {
      podSelector: { matchLabels: selectorOf(cluster, 'worker') },
      policyTypes: ['Ingress'],
      ingress: [{ from: peers.map((matchLabels) => ({ podSelector: { matchLabels } })) }],
    },
  });
}

function renderAutoscaler(cluster: SparkClusterModel): KubeObject {
  const { naming, roles, workers, autoscalerSpec } = cluster;
  const onePodEvery = (periodSeconds: number): object => ({
    policies: [{ type: 'Pods', value: 1, periodSeconds }],
  });
  const target = { type: 'Utilization', averageUtilization: 30 };
  return child(AUTOSCALERS, { name: naming.autoscaler }, labelsOf(cluster), {
    spec: {
      metrics: [
        { type: 'ContainerResource', containerResource: { name: 'cpu', container: 'worker', target } },
      ],
      ...(autoscalerSpec ?? {
        behavior: { scaleUp: onePodEvery(60), scaleDown: onePodEvery(600) },
      }),
      scaleTargetRef: {
        apiVersion: STATEFUL_SETS.apiVersion,
        kind: STATEFUL_SETS.kind,
        name: roles.worker.statefulSet.metadata.name,
      },
      minReplicas: Math.max(1, workers.min),
      maxReplicas: workers.max,
    },
  });
}

function renderDisruptionBudget(cluster: SparkClusterModel): KubeObject {
  return child(DISRUPTION_BUDGETS, { name: cluster.naming.disruptionBudget }, labelsOf(cluster), {
    spec: { minAvailable: 1, selector: { matchLabels: selectorOf(cluster, 'worker') } },
  });
}

/** The children, in the order in which they must come into being. Only the versions of secrets depend on `live`. */
export function renderCluster(
  cluster: SparkClusterModel,
  live: KubeObject[] = [],
  values: SecretValues = {},
): KubeObject[] {
  const conf = confVersionOf(cluster, live);
  const templates = ROLES.map((role) => templateVersionOf(cluster, role, live));
  const versions = [conf, ...templates].filter((each) => each !== undefined);
  return [
    renderConfigMap(cluster),
    ...(versions.length > 0 ? [renderSecret(cluster, versions, values)] : []),
    ...ROLES.map((role) => renderService(cluster, role)),
    renderWorkerPolicy(cluster),
    ...ROLES.map((role, index) => renderStatefulSet(cluster, role, conf?.version, templates[index]?.version)),
    ...(isAutoscaled(cluster) ? [renderAutoscaler(cluster)] : []),
    ...(cluster.workers.min > 0 ? [renderDisruptionBudget(cluster)] : []),
  ];
}
