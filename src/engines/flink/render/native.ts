// What makes a JobManager native: its command, the template of its TaskManagers, and the properties that Flink's
// client would have written for it.
import type { IContainer, IPodSpec } from 'kubernetes-models/v1';
import { parseQuantity } from '../../../schema/quantity.ts';
import {
  mainContainerOf,
  managerOf,
  type ClusterModel,
  type Component,
  type Properties,
} from '../model/cluster.ts';
import { propertyOf } from '../model/properties.ts';
import { nameIn, RESTORE_PATH_KEY } from '../model/property-names.ts';
import { isAtLeast } from '../model/version.ts';
import { jarUriOf } from './application-jar.ts';
import type { RenderInput } from './input.ts';
import { applicationIds, guardedStart } from './job-command.ts';
import { PARALLELISM_KEY, parallelismOf } from './sizing.ts';

export const ARGUMENTS_KEY = '$internal.application.program-args';
/** Flink looks for the template there, whatever its configuration says. */
const POD_TEMPLATE_MOUNT = { name: 'pod-template-volume', mountPath: '/opt/flink/pod-template' };

export const podTemplateName = ({ owner }: ClusterModel): string => `pod-template-${owner.name}`;

const targetOf = ({ job }: ClusterModel): string => `kubernetes-${job ? 'application' : 'session'}`;

export const templateFile = (component: Component): string => `${component}-pod-template.yaml`;

/** Leaves out the entries that are absent, empty or zero. */
export function presentProperties(entries: Record<string, string | number | false | undefined>): Properties {
  return Object.fromEntries(
    Object.entries(entries).flatMap(([key, value]) => (value ? [[key, String(value)]] : [])),
  );
}

function cpuProperties(model: ClusterModel, component: Component): Properties {
  const manager = managerOf(model, component);
  const { requests, limits } = mainContainerOf(manager).resources ?? {};
  const limit = parseQuantity(limits?.cpu);
  const amount = manager.cpus || parseQuantity(requests?.cpu) || limit;
  return presentProperties({
    [`kubernetes.${component}.cpu${isAtLeast(model.version, 1, 17) ? '.amount' : ''}`]: amount,
    [`kubernetes.${component}.cpu.limit-factor`]:
      amount && limit && limit > amount ? limit / amount : undefined,
  });
}

/** What the model's other fields stand for. A user's own property replaces any of these. */
export function nativeDefaultProperties(model: ClusterModel): Properties {
  const { jobManager, taskManager } = model;
  return {
    ...cpuProperties(model, 'jobmanager'),
    ...cpuProperties(model, 'taskmanager'),
    ...model.impliedProperties,
    ...presentProperties({
      'kubernetes.jobmanager.service-account': jobManager.template.spec.serviceAccountName,
      'kubernetes.taskmanager.service-account': taskManager.template.spec.serviceAccountName,
      'kubernetes.jobmanager.replicas': jobManager.replicas > 1 && jobManager.replicas,
    }),
  };
}

/** Flink prefers these keys to a template, so TaskManagers with an image of their own must do without. */
export function imageProperties({ image, version, taskManager }: ClusterModel): Properties {
  const own = mainContainerOf(taskManager);
  return presentProperties({
    [`kubernetes.container.image${isAtLeast(version, 1, 17) ? '.ref' : ''}`]: !own.image && image.name,
    'kubernetes.container.image.pull-policy': !own.imagePullPolicy && image.pullPolicy,
  });
}

/** These are fixed where no launcher is involved. */
export function nativeProperties(model: ClusterModel): Properties {
  return presentProperties({
    'execution.target': targetOf(model),
    'kubernetes.cluster-id': model.owner.name,
    'kubernetes.namespace': model.owner.namespace,
    ...imageProperties(model),
  });
}

/** Flink's notation for a list, which every version reads from either configuration file. */
function toFlinkList(items: string[] = []): string {
  const quote = (item: string): string =>
    /^-*[\w./][\w./:=@,+-]*$/.test(item) ? item : `'${item.replaceAll("'", "''")}'`;
  return items.map(quote).join(';');
}

/**
 * A native JobManager takes its job from the configuration file. It cannot be on the command line, since a
 * JobManager copies every option there into its TaskManagers' pods, and an argument may be a secret.
 */
export function applicationProperties(input: RenderInput): Properties {
  const { model, launch } = input;
  const { job, version } = model;
  if (!job || model.deployment !== 'native') return {};
  const recovery = isAtLeast(version, 1, 20) ? 'execution.state-recovery' : 'execution.savepoint';
  const jar = jarUriOf(model);
  return presentProperties({
    ...applicationIds(input),
    '$internal.pipeline.job-id': launch.id,
    '$internal.application.main': job.entryClass,
    [ARGUMENTS_KEY]: toFlinkList(job.args),
    'pipeline.jars': jar && toFlinkList([jar]),
    [PARALLELISM_KEY]: parallelismOf(model),
    [nameIn(version, RESTORE_PATH_KEY)]: launch.restoreFrom,
    [`${recovery}.ignore-unclaimed-state`]: job.allowNonRestoredState && 'true',
  });
}

/** The fields of a native JobManager's container that start it. */
export function nativeStart(input: RenderInput): Pick<IContainer, 'command' | 'args' | 'env'> {
  const { model } = input;
  const script = guardedStart(input);
  // Flink gives the value of this key to the shell as it is.
  const options = propertyOf(model, 'kubernetes.jobmanager.entrypoint.args');
  const start = ['kubernetes-jobmanager.sh', targetOf(model), options].filter(Boolean).join(' ');
  return {
    command: mainContainerOf(model.jobManager).command ?? ['/docker-entrypoint.sh'],
    args: [...script, 'bash', '-c', start],
    env: [
      { name: '_POD_IP_ADDRESS', valueFrom: { fieldRef: { apiVersion: 'v1', fieldPath: 'status.podIP' } } },
      // The image's entrypoint has run before our script does, which must not run it again.
      ...(script.length > 0 ? [{ name: 'SPILLWAY_ENTRY_PATH', value: 'env' }] : []),
    ],
  };
}

/** Gives a native JobManager the template of its TaskManagers. */
export function withNativeVolumes(pod: IPodSpec, model: ClusterModel): IPodSpec {
  const [flink, ...others] = pod.containers;
  if (!flink || model.deployment !== 'native') return pod;
  const volumeMounts = [...(flink.volumeMounts ?? []), POD_TEMPLATE_MOUNT];
  const volumes = [
    ...(pod.volumes ?? []),
    { name: POD_TEMPLATE_MOUNT.name, configMap: { name: podTemplateName(model) } },
  ];
  return { ...pod, containers: [{ ...flink, volumeMounts }, ...others], volumes };
}
