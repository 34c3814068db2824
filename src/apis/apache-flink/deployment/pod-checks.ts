// The rules about a FlinkDeployment's pods: their sizes, their templates, the keys that shape them, and the jar.
import {
  isNative,
  mainContainerOf,
  type ClusterModel,
  type Properties,
} from '../../../engines/flink/model/cluster.ts';
import { parseFlinkList, parseFlinkMap, parseFlinkMaps } from '../../../engines/flink/model/flink-values.ts';
import { isRemote, jarFetcherOf } from '../../../engines/flink/model/jar.ts';
import { isAtLeast } from '../../../engines/flink/model/version.ts';
import { NATIVE_CONTAINER } from '../../../engines/flink/render/manager-pods.ts';
import { CONFIG_DIRECTORY } from '../../../engines/flink/render/scripts.ts';
import type { FieldPath, Finding } from '../../../schema/finding.ts';
import { sameJson } from '../../../schema/json.ts';
import { parseQuantity } from '../../../schema/quantity.ts';
import { invalid, unused, warning } from '../../../schema/spec-findings.ts';
import { withoutOperatorSettings } from '../configuration.ts';
import {
  isEnabled,
  KERBEROS_MOUNT_KEY,
  kerberosMounts,
  PULL_SECRETS_KEY,
  SECRET_VARIABLES_KEY,
} from './pod-properties.ts';
import { fieldOf } from './pod-template.ts';
import {
  CONFIG_DIRECTORY_KEY,
  flinkContainerIn,
  HOST_NETWORK_KEY,
  IMAGE_KEYS,
  imageOf,
  PULL_POLICY_KEY,
  specProperties,
  templateOf,
} from './pods.ts';
import { JAR_HEADERS_KEY } from './program.ts';
import { parseMib, processMibOf, resourceKeysOf } from './resources.ts';
import { ROLES, type DeploymentSpec, type Role } from './schema.ts';

/** Matches keys under `kubernetes.`. In a pattern, a dot is a dot and `*` is any text. */
const keyPattern = (...patterns: string[]): RegExp =>
  new RegExp(`^kubernetes[.](${patterns.join('|').replaceAll('.', '[.]').replaceAll('*', '.+')})$`);

/** The keys that this API, the engine or Flink's JobManager acts on, and those that have a rule elsewhere. */
const ACTIVE_KEYS = keyPattern(
  '(job|task)manager.(labels|annotations|node-selector)(.*)?',
  '(job|task)manager.(tolerations|service-account|cpu|cpu.amount|(cpu|memory).limit-factor)',
  '(rest|internal)-service.(labels|annotations)(.*)?|rest-service.exposed.type',
  'container.image(.ref|.pull-policy|.pull-secrets)?|service-account|entry.path|flink.(log|conf).dir',
  'secrets(.*)?|env.secretKeyRef|hadoop.conf.config-map.name|decorator.(hadoop-conf|kerberos)-mount.enabled',
  'hostnetwork.enabled|jobmanager.replicas|namespace|cluster-id|config.file|transactional-operation.*|client.(io-pool.size|user-agent)',
);
const NATIVE_KEYS = keyPattern(
  '(job|task)manager.entrypoint.args|node-name-label|persistent-volume-claim(s|s.*|-read-only)',
);

const isValidToleration = (each: Properties): boolean =>
  Object.entries(each).every(([name, value]) => !/^tolerationSeconds$/i.test(name) || /^-?\d+$/.test(value));

/** The form that a key's value must have. */
const FORMS: [RegExp | string, (value: string) => unknown, string][] = [
  [keyPattern('*manager.(labels|annotations|node-selector)|secrets'), parseFlinkMap, "a:1,b:'x:y'"],
  [
    keyPattern('*manager.tolerations'),
    (value) => parseFlinkMaps(value)?.every(isValidToleration),
    'key:a,operator:Exists;key:b,value:c',
  ],
  [
    SECRET_VARIABLES_KEY,
    (value) => parseFlinkMaps(value)?.every(({ env, secret, key }) => env && secret && key),
    'env:NAME,secret:a,key:b;env:…',
  ],
  [PULL_SECRETS_KEY, parseFlinkList, 'a;b'],
  [JAR_HEADERS_KEY, parseFlinkMap, 'Authorization:Bearer abc,X-Team:data'],
  [PULL_POLICY_KEY, (value) => /^(Always|IfNotPresent|Never)$/.test(value), 'Always, IfNotPresent or Never'],
  [keyPattern('*manager.cpu(.amount)?'), (value) => Number.isFinite(Number(value)), '0.5'],
  [keyPattern('*manager.(cpu|memory).limit-factor'), (value) => Number(value) >= 1, '1.5, and not below 1'],
];

/** Why a key of the user's has no effect, if it has none. */
function explainUnused(
  key: string,
  value: string,
  spec: DeploymentSpec,
  model: ClusterModel,
): string | undefined {
  const fromSpec =
    specProperties(spec, model.version)[key] ??
    (IMAGE_KEYS.some((each) => each === key) ? spec.image : undefined);
  const toNumber = key.endsWith('.size') ? parseMib : Number;
  const isSame = fromSpec === value || toNumber(fromSpec) === toNumber(value);
  if (fromSpec && !isSame) return `the spec's own field sets it to ${fromSpec}; keep one of them`;
  if (key === 'pipeline.jars' && (spec.job?.jarURI ?? value) !== value)
    return 'spec.job.jarURI is used in its place';
  if (key === 'kubernetes.jobmanager.replicas' && Number(value) !== model.jobManager.replicas)
    return 'spec.jobManager.replicas is used in its place';
  if (key === HOST_NETWORK_KEY && isNative(model) && isEnabled(value, false))
    return 'a native JobManager would listen on random ports, where nothing could follow its job; use spec.mode: standalone';
  if (key === CONFIG_DIRECTORY_KEY && value !== CONFIG_DIRECTORY)
    return `the configuration is mounted at ${CONFIG_DIRECTORY}; remove it`;
  if (key.startsWith('kubernetes.pod-template-file'))
    return "it names a file on the disk of Apache's operator; put the template in spec.podTemplate";
  if (NATIVE_KEYS.test(key)) return isNative(model) ? undefined : 'it applies only in native mode; remove it';
  const isActive = ACTIVE_KEYS.test(key) || /^containerized\.(master|taskmanager)\.env\./.test(key);
  return !isActive && /^(kubernetes|containerized)\./.test(key)
    ? 'nothing reads this key; check its spelling, or remove it'
    : undefined;
}

function* checkKeys(
  spec: DeploymentSpec,
  configuration: Properties,
  model: ClusterModel,
): Generator<Finding> {
  for (const [key, value] of Object.entries(withoutOperatorSettings(configuration))) {
    const [, isValid, example] =
      FORMS.find(([keys]) => (typeof keys === 'string' ? keys === key : keys.test(key))) ?? [];
    if (isValid && !isValid(value))
      yield invalid(['flinkConfiguration', key], `Flink cannot read it; write it like ${example}`);
    const message = explainUnused(key, value, spec, model);
    if (message) yield unused(['flinkConfiguration', key], message);
  }
  for (const { key, source } of kerberosMounts(model.owner.name, {
    ...configuration,
    ...model.impliedProperties,
  }))
    yield warning(
      ['flinkConfiguration', key],
      `Spillway cannot copy this file from the disk of Apache's operator; put it in the ${source.kind} ${source.name} under the key ${source.key}, or have it in the pods at this path and set ${KERBEROS_MOUNT_KEY} to false`,
    );
}

function* checkSize(spec: DeploymentSpec, role: Role, model: ClusterModel): Generator<Finding> {
  const { resource, resources } = spec[role] ?? {};
  const { cpu = 1, memory, ephemeralStorage = '1' } = resource ?? {};
  if (
    memory === undefined
      ? !processMibOf(role, { ...model.properties, ...model.impliedProperties })
      : !parseMib(memory)
  )
    yield invalid(
      [role, 'resource', 'memory'],
      `a size is needed, here or in ${resourceKeysOf(role).memory}; write it like 2048m or 2Gi`,
    );
  if (cpu <= 0) yield invalid([role, 'resource', 'cpu'], 'it must be above 0');
  if (!parseQuantity(ephemeralStorage))
    yield invalid([role, 'resource', 'ephemeralStorage'], 'this is not a size; write it like 2Gi');
  for (const name of ['cpu', 'memory'] as const)
    if (resource?.[name] && (resources?.requests?.[name] ?? resources?.limits?.[name]))
      yield unused([role, 'resource', name], `spec.${role}.resources is used in its place; keep one of them`);
}

/** Reports what the template asks for, and its pod does not have. */
function* checkTemplate(
  spec: DeploymentSpec,
  role: Role,
  configuration: Properties,
  model: ClusterModel,
): Generator<Finding> {
  const written = templateOf(spec, role, configuration);
  const [own, ownPod = {}] = [flinkContainerIn(written), written.spec];
  const [main, pod] = [mainContainerOf(model[role]), model[role].template.spec];
  const inPod = (name: string): FieldPath => fieldOf(spec, role, ['spec', name]);
  const inMain = (...path: FieldPath): FieldPath => fieldOf(spec, role, path, NATIVE_CONTAINER);
  const isBarePod = role === 'taskManager' && isNative(model);
  const overridden: [FieldPath, unknown, unknown, string][] = [
    [inMain('image'), own.image, main.image ?? model.image.name, 'set spec.image'],
    [
      inMain('imagePullPolicy'),
      own.imagePullPolicy,
      main.imagePullPolicy ?? model.image.pullPolicy,
      'set spec.imagePullPolicy',
    ],
    [inMain('command'), own.command, main.command, 'set kubernetes.entry.path'],
    [inMain('args'), own.args, [], "a job's arguments go in spec.job.args"],
    [inMain('terminationMessagePolicy'), own.terminationMessagePolicy, 'FallbackToLogsOnError', 'remove it'],
    [
      inPod('serviceAccountName'),
      ownPod.serviceAccountName,
      pod.serviceAccountName,
      'set spec.serviceAccount',
    ],
    [inPod('serviceAccount'), ownPod.serviceAccount, pod.serviceAccountName, 'set spec.serviceAccount'],
    [inPod('restartPolicy'), ownPod.restartPolicy, isBarePod ? 'Never' : 'Always', 'remove it'],
    [
      inPod('hostNetwork'),
      ownPod.hostNetwork,
      pod.hostNetwork ?? false,
      `in standalone mode, set ${HOST_NETWORK_KEY}`,
    ],
    [inPod('ephemeralContainers'), Object(ownPod).ephemeralContainers, [], 'use kubectl debug'],
  ];
  for (const side of ['requests', 'limits'] as const)
    for (const [name, amount] of Object.entries(own.resources?.[side] ?? {})) {
      const used = parseQuantity(main.resources?.[side]?.[name]);
      overridden.push([
        inMain('resources', side, name),
        parseQuantity(amount),
        used,
        "set the role's resource",
      ]);
    }
  for (const [path, wanted, used, remedy] of overridden)
    if (wanted !== undefined && !sameJson(wanted, used))
      yield unused(path, `the template does not decide this in Flink's pods; ${remedy}`);
  for (const { name = '', image } of ownPod.containers ?? [])
    if (name !== NATIVE_CONTAINER && !(name && image))
      yield invalid(
        fieldOf(spec, role, [], name),
        `it needs a name and an image; if it is Flink's container, name it ${NATIVE_CONTAINER}`,
      );
  if (role === 'jobManager' && !imageOf(spec, configuration, written).name)
    yield warning(['image'], `nothing names an image, so ${model.image.name} is used; set it`);
}

function* checkJar(model: ClusterModel): Generator<Finding> {
  const { job, fields, version } = model;
  if (!job) return;
  const remedy = 'put the jar in the image, and write it like local:///opt/flink/usrlib/job.jar';
  if (job.jar && isRemote(job.jar) && !jarFetcherOf(model))
    yield invalid(
      fields.jar,
      `Flink ${version.major}.${version.minor} cannot download it; use 1.19 or later, or ${remedy}`,
    );
  if (job.classPath && !job.entryClass)
    yield invalid(
      ['job', 'entryClass'],
      'before Flink 1.19, standalone mode cannot read the manifest of a remote jar; name the main class',
    );
  else if (job.classPath)
    yield warning(
      fields.jar,
      `before Flink 1.19 every standalone pod downloads it at each start, so a changed jar runs with no upgrade; ${remedy}`,
    );
  const isPython = job.args?.some((each) => /^(-pym?|--python|--pyModule)$/.test(each));
  if (isNative(model) && !isAtLeast(version, 2, 1) && !(job.jar || job.entryClass || isPython))
    yield invalid(fields.job, 'there is nothing to run; set jarURI or entryClass');
}

/** `configuration` is all the keys in force, the site's defaults among them. */
export function* checkPods(
  spec: DeploymentSpec,
  configuration: Properties,
  model: ClusterModel,
): Generator<Finding> {
  for (const role of ROLES) {
    yield* checkSize(spec, role, model);
    yield* checkTemplate(spec, role, configuration, model);
  }
  yield* checkKeys(spec, configuration, model);
  yield* checkJar(model);
}
