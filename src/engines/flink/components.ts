// The descriptive half of status: what each child is doing.
import type { KubeObject } from '../../api/object.ts';
import { isReady, type Launched } from './inventory.ts';
import { componentName, configMapName, selectorLabels } from './model/names.ts';
import type { Components } from './model/status.ts';
import type { Ingress, Service } from './render/network.ts';
import type { Workload } from './render/workloads.ts';

type State = NonNullable<NonNullable<Components['configMap']>['state']>;

export interface Circumstances {
  /** What to say of a child that does not exist. */
  absent: State;
  isUpdating: boolean;
  taskManagers: number;
}

function workloadStatus(
  name: string,
  workload: Workload | undefined,
  replicas: number,
  { absent, isUpdating }: Circumstances,
): Components['jobManager'] {
  const readyReplicas = workload?.status?.readyReplicas ?? 0;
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
): Components['jobManagerService'] {
  if (!service) return { name, state: absent };
  const addresses = service.status?.loadBalancer?.ingress;
  return {
    name,
    state: service.spec.type === 'LoadBalancer' && !addresses?.length ? 'NotReady' : 'Ready',
    nodePort: service.spec.ports?.find((port) => port.name === 'ui')?.nodePort,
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

export function describeComponents(
  name: string,
  children: KubeObject[],
  launched: Launched,
  circumstances: Circumstances,
): Components {
  const find = (kind: string, wanted: string): KubeObject | undefined =>
    children.find((child) => child.kind === kind && child.metadata.name === wanted);
  const jobManager = componentName(name, 'jobmanager');
  const ingress = find('Ingress', jobManager) as Ingress | undefined;
  const { absent, taskManagers } = circumstances;
  return {
    configMap: {
      name: configMapName(name),
      state: find('ConfigMap', configMapName(name)) ? 'Ready' : absent,
    },
    jobManager: workloadStatus(jobManager, launched.jobManager, 1, circumstances),
    taskManager: {
      ...workloadStatus(
        componentName(name, 'taskmanager'),
        launched.taskManager,
        taskManagers,
        circumstances,
      ),
      selector: Object.entries(selectorLabels(name, 'taskmanager'))
        .map((pair) => pair.join('='))
        .join(','),
    },
    jobManagerService: serviceStatus(jobManager, find('Service', jobManager) as Service | undefined, absent),
    jobManagerIngress: ingress && ingressStatus(ingress),
  };
}
