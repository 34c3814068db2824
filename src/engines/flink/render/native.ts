// Native modes: a launcher runs Flink's own client, which makes the JobManager's Deployment. What the spec
// says about pods reaches them through Flink's keys and pod templates.
import { parseQuantity } from '../../../schema/quantity.ts';
import type { Labels } from '../../../schema/object.ts';
import { FLINK_CLUSTERS } from '../model/cluster.ts';
import { serviceAccountOf } from '../model/mode.ts';
import type { Component } from '../model/naming.ts';
import { propertyOf } from '../model/properties.ts';
import type { ClusterSpec } from '../model/spec.ts';
import { isAtLeast, type FlinkVersion } from '../model/version.ts';
import { launchLabels, type RenderInput } from './input.ts';
import type { Properties } from './config.ts';
import { CONFIG_DIRECTORY, NATIVE_CONFIG_DIRECTORY } from './scripts.ts';
import { startScriptOf } from './single-start.ts';
import { managerOf } from './sizing.ts';

export const templateFile = (component: Component): string => `${component}-pod-template.yaml`;

function present(entries: Record<string, string | number | undefined>): Properties {
  return Object.fromEntries(
    Object.entries(entries).flatMap(([key, value]) => (value ? [[key, String(value)]] : [])),
  );
}

function cpuProperties(spec: ClusterSpec, version: FlinkVersion, component: Component): Properties {
  const { CPUJobManager, taskManagerCPU } = spec.nativeSessionClusterJob ?? {};
  const { requests, limits } = managerOf(spec, component).resources ?? {};
  const limit = parseQuantity(limits?.cpu);
  const amount =
    (component === 'jobmanager' ? CPUJobManager : taskManagerCPU) || parseQuantity(requests?.cpu) || limit;
  return present({
    [`kubernetes.${component}.cpu${isAtLeast(version, 1, 17) ? '.amount' : ''}`]: amount,
    [`kubernetes.${component}.cpu.limit-factor`]:
      amount && limit && limit > amount ? limit / amount : undefined,
  });
}

/** The fork's fields, each under its own key. They beat the sizes that resources imply. */
export function nativeFieldProperties(spec: ClusterSpec, version: FlinkVersion): Properties {
  const { nativeSessionClusterJob: session = {}, nativeJobClusterJob: application } = spec;
  const mib = (amount: number | undefined): string | undefined => (amount ? `${amount}m` : undefined);
  return {
    ...cpuProperties(spec, version, 'jobmanager'),
    ...cpuProperties(spec, version, 'taskmanager'),
    ...present({
      'kubernetes.config.file': session.kubeConfig,
      'kubernetes.container-start-command-template': session.containerStartCommandTemplate,
      'kubernetes.entry.path': session.entryPath,
      'kubernetes.flink.conf.dir': session.congfigDir,
      'kubernetes.flink.log.dir': session.logDir,
      'kubernetes.rest-service.exposed.type': session.flinkRestServiceType,
      'kubernetes.service.create-timeout': session.flinkServiceCreateTimeout,
      'kubernetes.jobmanager.service-account': serviceAccountOf(spec),
      'kubernetes.taskmanager.service-account': spec.serviceAccountName ?? serviceAccountOf(spec),
      'kubernetes.jobmanager.replicas': spec.jobManager.replicas > 1 ? spec.jobManager.replicas : undefined,
      'kubernetes.rest-service.annotations': application?.restServiceAnnotations,
      [isAtLeast(version, 1, 11) ? 'jobmanager.memory.heap.size' : 'jobmanager.heap.size']: mib(
        application?.heapSize,
      ),
      'taskmanager.memory.process.size': mib(application?.memoryProcessSize),
      'taskmanager.numberOfTaskSlots': application?.numberOfTaskSlots,
    }),
  };
}

const pairs = (labels: Labels): string =>
  Object.entries(labels)
    .map((pair) => pair.join(':'))
    .join(',');

/** What makes Flink's objects ours, and the spec's pods Flink's. */
export function nativeFixedProperties(input: RenderInput): Properties {
  const script = startScriptOf(input);
  const { name, namespace, uid, spec, version } = input;
  const { apiVersion, kind } = FLINK_CLUSTERS;
  const { app, ...labels } = launchLabels(input);
  const properties = present({
    'kubernetes.cluster-id': name,
    'kubernetes.namespace': namespace,
    [`kubernetes.container.image${isAtLeast(version, 1, 17) ? '.ref' : ''}`]: spec.image.name,
    'kubernetes.container.image.pull-policy': spec.image.pullPolicy,
    'kubernetes.container.image.pull-secrets': spec.image.pullSecrets?.map((secret) => secret.name).join(';'),
    'kubernetes.jobmanager.owner.reference':
      uid && pairs({ apiVersion, kind, name, uid, controller: 'true' }),
    'kubernetes.entry.path': script && `${NATIVE_CONFIG_DIRECTORY}/${script}`,
    // The pod templates mount it already.
    'kubernetes.decorator.hadoop-conf-mount.enabled': spec.hadoopConfig && 'false',
  });
  for (const component of ['jobmanager', 'taskmanager'] as const) {
    const key = `kubernetes.${component}.labels`;
    properties[key] = [propertyOf(spec, key), pairs(labels)].filter(Boolean).join(',');
    properties[`kubernetes.pod-template-file.${component}`] =
      `${CONFIG_DIRECTORY}/${templateFile(component)}`;
  }
  return properties;
}
