// The descriptive half of status: what each child is doing.
import type { KubeObject } from '../../../schema/object.ts';
import { isNative } from '../model/mode.ts';
import { componentName, configMapName, podSelector } from '../model/naming.ts';
import type { ClusterSpec } from '../model/spec.ts';
import type { Components } from '../model/status.ts';
import { flinkContainerOf } from '../pod-state.ts';
import type { Ingress, Service } from '../render/network.ts';
import type { Workload } from '../render/objects.ts';
import { isReady, podsOf, readyCount, type LiveChildren, type LaunchResources } from './live-children.ts';

type State = NonNullable<NonNullable<Components['configMap']>['state']>;

interface Circumstances {
  /** What to say of a child that does not exist. */
  absent: State;
  isUpdating: boolean;
  /** The spec that the children follow. */
  spec: ClusterSpec;
  /** The address that the JobManager's Service last had. */
  serviceIP?: string;
}

function workloadStatus(
  name: string,
  workload: Workload | undefined,
  replicas: number,
  { absent, isUpdating }: Circumstances,
): Components['jobManager'] {
  const readyReplicas = readyCount(workload);
  const wanted = !workload && absent === 'Deleted' ? 0 : replicas;
  const unready = isUpdating ? 'Updating' : 'NotReady';
  const present = isReady(workload, replicas) ? 'Ready' : unready;
  return {
    name,
    state: workload ? present : absent,
    replicas: wanted,
    readyReplicas,
    ready: `${readyReplicas}/${wanted}`,
  };
}

function serviceStatus(
  name: string,
  service: Service | undefined,
  absent: State,
  formerIP?: string,
): Components['jobManagerService'] {
  if (!service) return { name, state: absent, clusterIP: absent === 'Deleted' ? undefined : formerIP };
  const clusterIP = service.spec.clusterIP === 'None' ? undefined : service.spec.clusterIP;
  if (service.metadata.deletionTimestamp) return { name, state: 'Updating', clusterIP };
  const addresses = service.status?.loadBalancer?.ingress;
  return {
    name,
    state: service.spec.type === 'LoadBalancer' && !addresses?.length ? 'NotReady' : 'Ready',
    clusterIP,
    nodePort: service.spec.ports?.find((port) => port.name === 'ui' || port.name === 'rest')?.nodePort,
    loadBalancerIngress: addresses?.map(({ ip, hostname }) => ({ ip, hostname })),
  };
}

function ingressStatus({ metadata, spec, status }: Ingress): Components['jobManagerIngress'] {
  const addresses = (status?.loadBalancer?.ingress ?? []).flatMap(({ hostname, ip }) => hostname ?? ip ?? []);
  const hosts = (spec.rules ?? []).flatMap(({ host }) => host ?? []);
  const urls = (hosts.length > 0 ? hosts : addresses).map(
    (host) => `${spec.tls ? 'https' : 'http'}://${host.includes(':') ? `[${host}]` : host}`,
  );
  return { name: metadata.name, state: addresses.length > 0 ? 'Ready' : 'NotReady', urls };
}

/** Flink starts as many as its jobs need, so any number is the right one. */
function nativeTaskManagers(name: string, launch: LaunchResources, absent: State): Components['jobManager'] {
  const pods = podsOf(launch, 'taskmanager').filter(({ metadata }) => !metadata.deletionTimestamp);
  const readyReplicas = pods.filter((pod) => flinkContainerOf(pod)?.ready).length;
  const state = !launch.jobManager || (absent === 'Deleted' && pods.length === 0) ? absent : 'Ready';
  return { name, state, replicas: pods.length, readyReplicas, ready: `${readyReplicas}/${pods.length}` };
}

export function describeComponents(
  name: string,
  { children, flinkServices }: LiveChildren,
  launch: LaunchResources,
  circumstances: Circumstances,
): Components {
  const find = (kind: string, wanted: string): KubeObject | undefined =>
    children.find((child) => child.kind === kind && child.metadata.name === wanted);
  const jobManager = componentName(name, 'jobmanager');
  const ingress = find('Ingress', jobManager) as Ingress | undefined;
  const { absent, spec } = circumstances;
  const native = isNative(spec);
  const taskManager = componentName(name, 'taskmanager');
  const restService = flinkServices.find(({ metadata }) => metadata.name === `${name}-rest`) as
    Service | undefined;
  return {
    configMap: {
      name: configMapName(name),
      state: find('ConfigMap', configMapName(name)) ? 'Ready' : absent,
    },
    jobManager: workloadStatus(
      native ? name : jobManager,
      launch.jobManager,
      spec.jobManager.replicas,
      circumstances,
    ),
    taskManager: {
      ...(native
        ? nativeTaskManagers(taskManager, launch, absent)
        : workloadStatus(taskManager, launch.taskManager, spec.taskManager.replicas, circumstances)),
      selector: Object.entries(podSelector(name, native, 'taskmanager'))
        .map((pair) => pair.join('='))
        .join(','),
    },
    jobManagerService: serviceStatus(
      jobManager,
      find('Service', jobManager) as Service | undefined,
      absent,
      circumstances.serviceIP,
    ),
    nativeRestService: native ? serviceStatus(`${name}-rest`, restService, absent) : undefined,
    jobManagerIngress: ingress && ingressStatus(ingress),
  };
}
