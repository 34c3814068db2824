// The rules for a KafkaCluster's spec that its schema cannot state. Paths are below `spec`.
import { checkAllowedNamespaces } from '../../../engines/kafka/checks/allowed-namespaces.ts';
import { checkReplicationFactors } from '../../../engines/kafka/checks/cluster.ts';
import { ANNOTATIONS } from '../../../engines/kafka/model/names.ts';
import { readProperties } from '../../../engines/kafka/model/properties.ts';
import { GENERATED_KEYS } from '../../../engines/kafka/render/config.ts';
import { validateCommon } from '../../../manifests/validate-common.ts';
import type { FieldPath, Finding } from '../../../schema/finding.ts';
import { BROKEN_ESCAPE, scanProperties } from '../../../schema/java-properties.ts';
import { toJson } from '../../../schema/json.ts';
import { parseQuantity } from '../../../schema/quantity.ts';
import { invalid, refusal, repeated, unused, warning } from '../../../schema/spec-findings.ts';
import { findUnsupported } from '../../../schema/support.ts';
import type { BrokerConfig } from './broker-fields.ts';
import { resolveBrokers, type ResolvedBroker } from './brokers.ts';
import { checkListeners } from './listener-checks.ts';
import { findOverload } from './load.ts';
import { specSchema, type ClusterSpec, type KafkaCluster } from './schema.ts';
import { toClusterModel } from './to-model.ts';
import { expandClaimSpec, toNode } from './to-nodes.ts';

/** `<name>-controller-headless` must be a Service's name. */
const NAME = /^[a-z]([-a-z0-9]{0,41}[a-z0-9])?$/;
const RESERVED_PATH = /^\/(config|opt\/kafka|var\/run\/spillway)?\/*$/;

function checkEscapes(path: FieldPath, text = ''): Finding[] {
  const broken = text.includes('\\u') && scanProperties(text).find(({ hasBrokenEscape }) => hasBrokenEscape);
  return broken ? [warning(path, `in line ${broken.line}, ${BROKEN_ESCAPE}`)] : [];
}

function checkStatic(path: FieldPath, text: string | undefined): Finding[] {
  return Object.entries(readProperties(text)).flatMap(([key, value]) => {
    if (
      key.startsWith('migration.broker.') ||
      (key === 'zookeeper.metadata.migration.enable' && value !== 'false')
    )
      return [
        refusal(
          path,
          `${key} is for a migration from ZooKeeper to KRaft; finish that under Koperator, and then remove it`,
        ),
      ];
    return GENERATED_KEYS.includes(key)
      ? [unused(path, `the operator sets ${key} from the rest of the spec`)]
      : [];
  });
}

function checkMode(spec: ClusterSpec, nodes: ResolvedBroker[]): Finding[] {
  const findings: Finding[] = [];
  const controllers = nodes.filter(({ isController }) => isController).length;
  if (!nodes.some(({ isBroker }) => isBroker))
    findings.push(invalid(['brokers'], 'needs at least one node with the broker role'));
  if (!spec.kRaft) {
    if (!spec.zkAddresses?.length) findings.push(invalid(['zkAddresses'], 'is needed, unless kRaft is true'));
    if (/(^|\/)kafka:(2\.13-)?([4-9]|\d\d)\.\d+\.\d+/.test(spec.clusterImage ?? ''))
      findings.push(
        invalid(['clusterImage'], 'Kafka 4 has no ZooKeeper mode; use Kafka 3, or kRaft for a new cluster'),
      );
    return findings;
  }
  for (const field of ['zkAddresses', 'zkPath'] as const)
    if (spec[field]?.length) findings.push(unused([field], 'KRaft needs no ZooKeeper'));
  if (controllers === 0)
    findings.push(invalid(['brokers'], 'KRaft needs a node whose processRoles include controller'));
  if (controllers === 2)
    findings.push(
      warning(['brokers'], 'two controllers lose their quorum whenever one restarts; use one or three'),
    );
  return findings;
}

function checkConfig(spec: ClusterSpec, path: FieldPath, config: BrokerConfig): Finding[] {
  const { storageConfigs = [], envs = [], processRoles } = config;
  const findings = storageConfigs.flatMap((disk, index) => {
    const at = [...path, 'storageConfigs', index];
    const { mountPath, pvcSpec, emptyDir } = disk;
    if (
      !/^\/[\w./@+-]{0,4000}$/.test(mountPath) ||
      /\/\/|\/\.\.?(\/|$)/.test(mountPath) ||
      RESERVED_PATH.test(mountPath)
    )
      return [invalid([...at, 'mountPath'], 'must be a plain absolute path of its own, such as /kafka-logs')];
    if (!pvcSpec) return emptyDir ? [] : [invalid(at, 'needs pvcSpec or emptyDir')];
    if (toJson(expandClaimSpec(disk, 0)).includes('{{'))
      return [
        invalid([...at, 'pvcSpec'], 'may hold only the templates {{ .BrokerId }} and {{ .MountPath }}'),
      ];
    if (!parseQuantity(pvcSpec.resources?.requests?.storage))
      return [invalid([...at, 'pvcSpec'], 'needs resources.requests.storage')];
    return emptyDir ? [unused([...at, 'emptyDir'], 'pvcSpec takes its place')] : [];
  });
  for (const disk of repeated(storageConfigs, ({ mountPath }) => mountPath.replace(/\/$/, '')))
    findings.push(
      invalid(
        [...path, 'storageConfigs', storageConfigs.indexOf(disk), 'mountPath'],
        'is that of an earlier disk too',
      ),
    );
  if (config.brokerAnnotations?.[ANNOTATIONS.forceRestart] === 'true')
    findings.push(
      invalid(
        [...path, 'brokerAnnotations', ANNOTATIONS.forceRestart],
        'would restart every new pod, for ever; remove it, and annotate the pod itself',
      ),
    );
  if (processRoles?.includes('controller') && !spec.kRaft)
    findings.push(unused([...path, 'processRoles'], 'roles matter only with kRaft'));
  return [...findings, ...checkEnv(path, envs), ...checkEscapes([...path, 'config'], config.config)];
}

function checkEnv(path: FieldPath, envs: BrokerConfig['envs'] = []): Finding[] {
  return envs.flatMap(({ name, valueFrom }, index) =>
    valueFrom && /^\+|\+$/.test(name)
      ? [invalid([...path, 'envs', index], 'only a value can be prepended or appended, and not valueFrom')]
      : [],
  );
}

function checkNode(
  spec: ClusterSpec,
  { id, index, isBroker, isController, config }: ResolvedBroker,
): Finding[] {
  const path = ['brokers', index];
  const { brokerConfigGroup: group, brokerConfig = {}, readOnlyConfig } = spec.brokers[index] ?? {};
  if (group && !Object.hasOwn(spec.brokerConfigGroups ?? {}, group))
    return [invalid([...path, 'brokerConfigGroup'], `brokerConfigGroups has no ${JSON.stringify(group)}`)];
  const findings = [
    ...checkStatic([...path, 'readOnlyConfig'], readOnlyConfig),
    ...checkEscapes([...path, 'readOnlyConfig'], readOnlyConfig),
    ...checkConfig(spec, [...path, 'brokerConfig'], brokerConfig),
  ];
  if (!isBroker && !isController)
    findings.push(invalid(path, 'needs processRoles under KRaft: broker, controller, or both'));
  if (!config.storageConfigs?.length || config.storageConfigs.some(({ pvcSpec }) => !pvcSpec))
    findings.push(
      warning(
        path,
        `node ${id} loses data whenever its pod is replaced; give it storageConfigs with a pvcSpec`,
      ),
    );
  if (!isBroker && config.config)
    findings.push(unused(path, `node ${id} is no broker, so it has no dynamic config; use readOnlyConfig`));
  return findings;
}

function checkRules(resource: KafkaCluster): Finding[] {
  const { metadata, spec } = resource;
  const overload = findOverload(resource);
  if (overload) return [overload];
  const cluster = toClusterModel(resource);
  const brokers = resolveBrokers(spec);
  const nodes = brokers.map((broker) => toNode(spec, cluster, broker));
  const { failureThreshold = 1 } = spec.rollingUpgradeConfig ?? {};
  const findings = [
    ...findUnsupported(specSchema, spec, ['spec']),
    ...checkStatic(['readOnlyConfig'], spec.readOnlyConfig),
    ...(['readOnlyConfig', 'clusterWideConfig'] as const).flatMap((field) =>
      checkEscapes([field], spec[field]),
    ),
    ...checkEnv([], spec.envs),
    ...checkMode(spec, brokers),
    ...checkReplicationFactors(['spec', 'readOnlyConfig'], readProperties(spec.readOnlyConfig), nodes),
    ...repeated(brokers, ({ id }) => id).map(({ index }) =>
      invalid(['brokers', index, 'id'], 'is that of an earlier node too'),
    ),
    ...Object.entries(spec.brokerConfigGroups ?? {}).flatMap(([name, config]) =>
      checkConfig(spec, ['brokerConfigGroups', name], config),
    ),
    ...brokers.flatMap((broker) => checkNode(spec, broker)),
    ...checkListeners(spec, brokers, cluster, nodes),
    ...checkAllowedNamespaces(cluster, nodes),
  ];
  if (!NAME.test(metadata.name))
    findings.push({
      severity: 'invalid',
      path: ['metadata', 'name'],
      message:
        'must be at most 43 lower-case letters, digits and "-", starting with a letter, since Services are named after it',
    });
  if (failureThreshold < 1)
    findings.push(
      warning(['rollingUpgradeConfig', 'failureThreshold'], 'would block every roll, and is taken as 1'),
    );
  return findings;
}

export const checkCluster = (resource: KafkaCluster): Finding[] =>
  validateCommon(specSchema, resource.spec, () => checkRules(resource));
