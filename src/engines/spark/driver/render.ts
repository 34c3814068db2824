// Renders a driver's pod and resources as `spark-submit` would in cluster mode. The driver makes the executors itself.
import type { IContainer, IEnvVar, IPodSpec } from 'kubernetes-models/v1';
import { expandingOnly, literally } from '../../../schema/expansion.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { CONFIG_MAPS, PODS } from '../../../kube/resources.ts';
import { hasPassword } from '../../../schema/secrets/secret-patterns.ts';
import type { SparkApplicationModel } from '../model/application.ts';
import { K8S, mapUnder, pullSecretsOf, under, verbatimIn, type Conf } from '../model/conf.ts';
import {
  ATTEMPT_ANNOTATION,
  BIND_ADDRESS,
  CONF_SECRET_ANNOTATION,
  RECORD_GATE,
  SPEC_ANNOTATION,
} from '../model/names.ts';
import { child, withoutPrivilegeEscalation, gracePeriodOf, unlessEmpty } from '../model/objects.ts';
import {
  DRIVER_ENV,
  hasSecretConf,
  isSecretConf,
  PROPERTIES_FILE,
  type SecretValues,
} from '../model/secret-conf.ts';
import { hasTemplateSecrets, moveSecrets } from '../model/secret-templates.ts';
import {
  buildRenderInput,
  metadataUnder,
  type DriverRenderInput,
  type FeatureOutput,
} from './render-input.ts';
import { CONF_DIRECTORY, mountConfDirectory, renderConfObjects, SECRETS_DIRECTORY } from './configuration.ts';
import { moveExecutorSecrets } from './executor-secrets.ts';
import { runFeatureSteps } from './features.ts';
import { renderExternalAccess, portsOf } from './network.ts';
import { podNameOf } from './properties.ts';
import { DriverSecret, hasReferences, type IsVariable } from './secret.ts';
import { resourcesOf } from './sizing.ts';

export interface Driver {
  pod: KubeObject & { spec: IPodSpec };
  /** What the pod mounts, and what leads to it. */
  driverResources: KubeObject[];
  /** Claims that the user has named. They are made if they are missing, but never owned. */
  namedClaims: KubeObject[];
}

export const imageOf = (conf: Conf): string | undefined =>
  conf[`${K8S}.driver.container.image`] || conf[`${K8S}.container.image`];

const variablesIn =
  ({ container }: DriverRenderInput, env: IEnvVar[]): IsVariable =>
  (name) =>
    Boolean(container.envFrom?.length) || env.some((each) => each.name === name);

function renderEnv(input: DriverRenderInput, features: FeatureOutput[]): IEnvVar[] {
  const { rawConf, conf, id, main, container } = input;
  const secret = input.secrets?.secret;
  const python = conf['spark.pyspark.python'];
  const interpreters = {
    PYSPARK_PYTHON: python,
    PYSPARK_DRIVER_PYTHON: conf['spark.pyspark.driver.python'] ?? python,
  };
  const env: IEnvVar[] = [
    ...(container.env ?? []),
    { name: 'SPARK_USER', value: 'spark' },
    { name: 'SPARK_APPLICATION_ID', value: id },
    { name: BIND_ADDRESS, valueFrom: { fieldRef: { apiVersion: 'v1', fieldPath: 'status.podIP' } } },
    ...features.flatMap((each) => each.env ?? []),
    ...Object.entries(main.type === 'python' ? interpreters : {}).flatMap(([name, value]) =>
      value ? [{ name, value: literally(value) }] : [],
    ),
    ...(secret?.variablesUnder(DRIVER_ENV) ?? []),
  ];
  const isVariable = variablesIn(input, env);
  const escape = expandingOnly({ ...container, env });
  // The user's variables come last, so that they can refer to the others.
  for (const [name, value] of under(verbatimIn(rawConf), `${K8S}.driverEnv`)) {
    if (!secret || !isSecretConf(DRIVER_ENV + name, value)) env.push({ name, value: escape(value) });
    else if (hasReferences(value, isVariable)) {
      const { text, variables } = secret.conceal(value, isVariable);
      env.push(...variables, { name, value: text });
    } else env.push(secret.variable(name, value));
  }
  // A SPARK_USER of the user's own replaces ours.
  const hasUser = env.filter(({ name }) => name === 'SPARK_USER').length > 1;
  return hasUser ? env.toSpliced(container.env?.length ?? 0, 1) : env;
}

function renderContainer(input: DriverRenderInput, features: FeatureOutput[]): IContainer {
  const { conf, main, container } = input;
  const env = renderEnv(input, features);
  const login = hasPassword(main.resource)
    ? input.secrets?.secret.conceal(main.resource, variablesIn(input, env))
    : undefined;
  env.push(...(login?.variables ?? []));
  const args = [
    'driver',
    ...(main.proxyUser ? ['--proxy-user', main.proxyUser] : []),
    '--properties-file',
    `${CONF_DIRECTORY}/${PROPERTIES_FILE}`,
    ...(main.mainClass ? ['--class', main.mainClass] : []),
    login?.text ?? main.resource,
    ...main.args,
  ];
  const ports = portsOf(conf).map(({ name, port }) => ({
    name,
    containerPort: port,
    protocol: 'TCP' as const,
  }));
  const mounts = features.flatMap(({ volumes = [] }) =>
    volumes.map(({ volume, mount }) => ({ name: volume.name, ...mount })),
  );
  return {
    ...container,
    name: container.name || 'spark-kubernetes-driver',
    image: imageOf(conf),
    imagePullPolicy:
      (conf[`${K8S}.container.image.pullPolicy`] as 'Always' | undefined) ??
      container.imagePullPolicy ??
      'IfNotPresent',
    args: [...(container.args ?? []), ...args.map(expandingOnly({ ...container, env }))],
    env,
    ports: [
      ...(container.ports ?? []),
      ...ports.filter(({ name }) => !container.ports?.some((own) => own.name === name)),
    ],
    resources: resourcesOf(conf, 'driver', main, container.resources),
    volumeMounts: [...(container.volumeMounts ?? []), ...mounts],
  };
}

function renderPod(input: DriverRenderInput, features: FeatureOutput[]): Driver['pod'] {
  const { conf, id, labels, attempt, sidecars, secrets } = input;
  const { metadata, spec: template = {} } = input.podTemplates.driver ?? {};
  const annotations = {
    ...metadata?.annotations,
    ...metadataUnder(conf, `${K8S}.driver.annotation`, id),
    [ATTEMPT_ANNOTATION]: String(attempt),
    [SPEC_ANNOTATION]: input.digests().public,
    ...(secrets && { [CONF_SECRET_ANNOTATION]: secrets.secret.name }),
  };
  const spec: IPodSpec = {
    enableServiceLinks: false,
    ...template,
    restartPolicy: 'Never',
    terminationGracePeriodSeconds: gracePeriodOf(template),
    // Kubernetes allows no gate on a pod that names its node.
    schedulingGates: template.nodeName
      ? undefined
      : [...(template.schedulingGates ?? []), { name: RECORD_GATE }],
    serviceAccountName:
      features.find((each) => each.serviceAccountName)?.serviceAccountName ?? template.serviceAccountName,
    schedulerName:
      conf[`${K8S}.driver.scheduler.name`] ?? conf[`${K8S}.scheduler.name`] ?? template.schedulerName,
    nodeSelector: unlessEmpty({
      ...template.nodeSelector,
      ...mapUnder(conf, `${K8S}.node.selector`),
      ...mapUnder(conf, `${K8S}.driver.node.selector`),
    }),
    imagePullSecrets: unlessEmpty([...(template.imagePullSecrets ?? []), ...pullSecretsOf(conf)]),
    initContainers: template.initContainers?.map(withoutPrivilegeEscalation),
    containers: [...(sidecars as IContainer[]), renderContainer(input, features)].map(
      withoutPrivilegeEscalation,
    ),
    volumes: [
      ...(template.volumes ?? []),
      ...features.flatMap(({ volumes = [] }) => volumes.map(({ volume }) => volume)),
    ],
  };
  const pod = child(PODS, { name: podNameOf(input), labels: metadata?.labels, annotations }, labels, {
    spec,
  });
  return { ...pod, metadata: { ...pod.metadata, finalizers: metadata?.finalizers } };
}

function assemble(input: DriverRenderInput): Driver {
  const features = runFeatureSteps(input);
  // The pod adds to the Secret, so it comes before the objects of the conf directory.
  const pod = renderPod(input, [...features, mountConfDirectory(input, features)]);
  const own = input.configMaps.map(({ metadata, data }) =>
    child(CONFIG_MAPS, metadata, input.labels, { data }),
  );
  return {
    pod,
    driverResources: [
      ...own,
      ...features.flatMap(({ objects = [] }) => objects),
      ...renderConfObjects(input, features),
      ...renderExternalAccess(input),
    ],
    namedClaims: features.flatMap(({ namedClaims = [] }) => namedClaims),
  };
}

/** Whether the application's attempts need a Secret. */
export const hasSecrets = (application: SparkApplicationModel): boolean =>
  hasSecretConf(application) ||
  application.rawUris.some((uris = '') => hasPassword(uris)) ||
  Object.values(application.podTemplates).some(hasTemplateSecrets);

/** One attempt's objects. Of them, only the Secret depends on `values`. */
export function renderDriver(
  application: SparkApplicationModel,
  attempt: number,
  values?: SecretValues,
): Driver {
  const written = buildRenderInput(application, attempt);
  if (!hasSecrets(application)) return assemble(written);
  const secret = new DriverSecret(written.id, application.confFromSecrets, values);
  const podTemplates = { ...application.podTemplates };
  for (const role of ['driver', 'executor'] as const) {
    const moved = moveSecrets(podTemplates[role], role, secret.name);
    podTemplates[role] = moved.template;
    Object.assign(secret.texts, moved.values);
  }
  const input = buildRenderInput({ ...application, podTemplates }, attempt);
  const executors = moveExecutorSecrets(input, secret, SECRETS_DIRECTORY);
  return assemble({ ...input, secrets: { secret, executors } });
}

/** The objects of a driver that an earlier release made, with its secrets in ConfigMaps and in the pod. */
export const renderPlaintextDriver = (application: SparkApplicationModel, attempt: number): Driver =>
  assemble(buildRenderInput(application, attempt));
