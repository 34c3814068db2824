// What `spark-submit` makes in cluster mode. The driver makes the executors itself.
import type { IContainer, IEnvVar, IPodSpec } from 'kubernetes-models/v1';
import { expandingOnly, literally } from '../../../schema/expansion.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { hasPassword } from '../../../schema/secrets/secrets.ts';
import { CONFIG_MAPS, PODS } from '../../../kube/resources.ts';
import type { SparkApplication } from '../model/application.ts';
import { K8S, mapUnder, pullSecretsOf, under, verbatimIn, type Conf } from '../model/conf.ts';
import {
  ATTEMPT_ANNOTATION,
  BIND_ADDRESS,
  CONF_SECRET_ANNOTATION,
  RECORD_GATE,
  SPEC_ANNOTATION,
} from '../model/names.ts';
import { child, confined, gracePeriodOf, unlessEmpty } from '../model/objects.ts';
import { DRIVER_ENV, isSecretConf, PROPERTIES_FILE, type SecretValues } from '../model/secret-conf.ts';
import { hasSecrets, specDigestOf, withTemplateSecretsMoved } from '../model/spec-digest.ts';
import { blueprintOf, marksUnder, type Blueprint, type Contribution } from './blueprint.ts';
import { CONF_DIRECTORY, confDirectoryOf, confObjectsOf, SECRETS_DIRECTORY } from './configuration.ts';
import { executorSecretsOf } from './executor-secrets.ts';
import { contributionsTo } from './features.ts';
import { exposureOf, portsOf } from './network.ts';
import { podNameOf } from './properties.ts';
import { DriverSecret, hasReferences, type IsVariable } from './secret.ts';
import { resourcesOf } from './sizing.ts';

interface Driver {
  pod: KubeObject & { spec: IPodSpec };
  /** What the pod mounts, and what leads to it. */
  companions: KubeObject[];
  /** Made if they are missing, but never owned. */
  namedClaims: KubeObject[];
}

export const imageOf = (conf: Conf): string | undefined =>
  conf[`${K8S}.driver.container.image`] || conf[`${K8S}.container.image`];

const variablesIn =
  ({ container }: Blueprint, env: IEnvVar[]): IsVariable =>
  (name) =>
    Boolean(container.envFrom?.length) || env.some((each) => each.name === name);

function variablesOf(blueprint: Blueprint, features: Contribution[]): IEnvVar[] {
  const { spec, conf, id, program, container } = blueprint;
  const secret = blueprint.concealment?.secret;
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
    ...Object.entries(program.type === 'python' ? interpreters : {}).flatMap(([name, value]) =>
      value ? [{ name, value: literally(value) }] : [],
    ),
    ...(secret?.variablesUnder(DRIVER_ENV) ?? []),
  ];
  const isVariable = variablesIn(blueprint, env);
  const escape = expandingOnly({ ...container, env });
  // Last, so that they can refer to the others.
  for (const [name, value] of under(verbatimIn(spec), `${K8S}.driverEnv`)) {
    if (!secret || !isSecretConf(DRIVER_ENV + name, value)) env.push({ name, value: escape(value) });
    else if (hasReferences(value, isVariable)) {
      const { text, variables } = secret.conceal(value, isVariable);
      env.push(...variables, { name, value: text });
    } else env.push(secret.variable(name, value));
  }
  // A template that sets SPARK_USER means it.
  const hasUser = env.filter(({ name }) => name === 'SPARK_USER').length > 1;
  return hasUser ? env.toSpliced(container.env?.length ?? 0, 1) : env;
}

function containerOf(blueprint: Blueprint, features: Contribution[]): IContainer {
  const { conf, spec, program, container } = blueprint;
  const env = variablesOf(blueprint, features);
  const login = hasPassword(program.resource)
    ? blueprint.concealment?.secret.conceal(program.resource, variablesIn(blueprint, env))
    : undefined;
  env.push(...(login?.variables ?? []));
  const args = [
    'driver',
    ...(spec.proxyUser ? ['--proxy-user', spec.proxyUser] : []),
    '--properties-file',
    `${CONF_DIRECTORY}/${PROPERTIES_FILE}`,
    ...(program.mainClass ? ['--class', program.mainClass] : []),
    login?.text ?? program.resource,
    ...(spec.driverArgs ?? []),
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
    resources: resourcesOf(conf, 'driver', program, container.resources),
    volumeMounts: [...(container.volumeMounts ?? []), ...mounts],
  };
}

function podOf(blueprint: Blueprint, features: Contribution[]): Driver['pod'] {
  const { conf, id, labels, attempt, sidecars, concealment } = blueprint;
  const { metadata, spec: template = {} } = blueprint.spec.driverSpec?.podTemplateSpec ?? {};
  const annotations = {
    ...metadata?.annotations,
    ...marksUnder(conf, `${K8S}.driver.annotation`, id),
    [ATTEMPT_ANNOTATION]: String(attempt),
    [SPEC_ANNOTATION]: specDigestOf(concealment?.writtenSpec ?? blueprint.spec),
    ...(concealment && { [CONF_SECRET_ANNOTATION]: concealment.secret.name }),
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
    initContainers: template.initContainers?.map(confined),
    containers: [...(sidecars as IContainer[]), containerOf(blueprint, features)].map(confined),
    volumes: [
      ...(template.volumes ?? []),
      ...features.flatMap(({ volumes = [] }) => volumes.map(({ volume }) => volume)),
    ],
  };
  const pod = child(PODS, { name: podNameOf(blueprint), labels: metadata?.labels, annotations }, labels, {
    spec,
  });
  return { ...pod, metadata: { ...pod.metadata, finalizers: metadata?.finalizers } };
}

function assemble(blueprint: Blueprint): Driver {
  const features = contributionsTo(blueprint);
  // The pod adds to the Secret, so it comes before the objects of the conf directory.
  const pod = podOf(blueprint, [...features, confDirectoryOf(blueprint, features)]);
  const own = (blueprint.spec.configMapSpecs ?? []).map(({ data, ...metadata }) =>
    child(CONFIG_MAPS, metadata, blueprint.labels, { data }),
  );
  return {
    pod,
    companions: [
      ...own,
      ...features.flatMap(({ objects = [] }) => objects),
      ...confObjectsOf(blueprint, features),
      ...exposureOf(blueprint),
    ],
    namedClaims: features.flatMap(({ namedClaims = [] }) => namedClaims),
  };
}

/** The present attempt's objects. Of them, only the Secret depends on `values`. */
export function renderDriver(application: SparkApplication, values?: SecretValues): Driver {
  const written = blueprintOf(application);
  if (!hasSecrets(written.spec)) return assemble(written);
  const secret = new DriverSecret(written.id, written.spec.sparkConfFrom, values);
  const moved = withTemplateSecretsMoved(written.spec, secret.name);
  Object.assign(secret.texts, moved.values);
  const blueprint = blueprintOf({ ...application, spec: moved.spec });
  const executors = executorSecretsOf(blueprint, secret, SECRETS_DIRECTORY);
  return assemble({ ...blueprint, concealment: { secret, executors, writtenSpec: written.spec } });
}

/** The objects of a driver that an earlier release made, with its secrets in ConfigMaps and in the pod. */
export const renderFormerDriver = (application: SparkApplication): Driver =>
  assemble(blueprintOf(application));
