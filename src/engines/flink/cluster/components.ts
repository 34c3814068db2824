// Describes what each of a cluster's children is doing, for its status.
import type { Service } from '../../../kube/objects.ts';
import type { KubeObject } from '../../../schema/object.ts';
import type {
  ChildPhase,
  ClusterState,
  ComponentsState,
  ServiceState,
  WorkloadState,
} from '../model/cluster-state.ts';
import { hasLauncher, isNative, managerOf, type Component } from '../model/cluster.ts';
import { podSelector } from '../model/naming.ts';
import { flinkContainerOf } from '../pod-state.ts';
import type { Ingress, Workload } from '../render/objects.ts';
import { frozenModel, isSpecFrozen } from './child-plan.ts';
import { withDefaultsOf } from './launch-defaults.ts';
import { endingOf } from './cleanup.ts';
import { isReady, podsOf, readyCount, type LaunchResources } from './live-children.ts';
import type { ClusterObservation } from './observation.ts';

function describeService(
  name: string,
  service: Service | undefined,
  absent: ChildPhase,
  formerIP?: string,
): ServiceState {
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

function describeIngress({ metadata, spec, status }: Ingress): ComponentsState['jobManagerIngress'] {
  const addresses = (status?.loadBalancer?.ingress ?? []).flatMap(({ hostname, ip }) => hostname ?? ip ?? []);
  const hosts = (spec.rules ?? []).flatMap(({ host }) => host ?? []);
  const urls = (hosts.length > 0 ? hosts : addresses).map(
    (host) => `${spec.tls ? 'https' : 'http'}://${host.includes(':') ? `[${host}]` : host}`,
  );
  return { name: metadata.name, state: addresses.length > 0 ? 'Ready' : 'NotReady', urls };
}

/** Flink starts as many TaskManagers as its jobs need, so any number is the right one. */
function describeNativeTaskManagers(
  name: string,
  launch: LaunchResources,
  absent: ChildPhase,
): WorkloadState {
  const pods = podsOf(launch, 'taskmanager').filter(({ metadata }) => !metadata.deletionTimestamp);
  const readyReplicas = pods.filter((pod) => flinkContainerOf(pod)?.ready).length;
  const state = !launch.jobManager || (absent === 'Deleted' && pods.length === 0) ? absent : 'Ready';
  return { name, state, replicas: pods.length, readyReplicas, ready: `${readyReplicas}/${pods.length}` };
}

/** `state` is the one that this pass has planned. */
export function describeComponents(
  state: ClusterState,
  { cluster, assessment, liveChildren, launch }: ClusterObservation,
): ComponentsState {
  const model = isSpecFrozen(state, assessment)
    ? frozenModel(assessment.running, state)
    : withDefaultsOf(assessment.running, cluster);
  const { workloads, services, configMap, ingress: ingressName } = model.naming;
  const unready = launch.stale.length > 0 || cluster.state.phase === 'Updating' ? 'Updating' : 'NotReady';
  const absent = endingOf(cluster, state) ? 'Deleted' : unready;
  const find = <T extends KubeObject>(
    kind: string,
    name: string,
    among = liveChildren.children,
  ): T | undefined => among.find((child): child is T => child.kind === kind && child.metadata.name === name);
  const describeWorkload = (component: Component, workload: Workload | undefined): WorkloadState => {
    const { replicas } = managerOf(model, component);
    const readyReplicas = readyCount(workload);
    const wanted = !workload && absent === 'Deleted' ? 0 : replicas;
    const present = isReady(workload, replicas) ? 'Ready' : unready;
    return {
      name: workloads[component],
      state: workload ? present : absent,
      replicas: wanted,
      readyReplicas,
      ready: `${readyReplicas}/${wanted}`,
    };
  };
  const ingress = find<Ingress>('Ingress', ingressName);
  const nativeRest = `${model.owner.name}-rest`;
  return {
    configMap: { name: configMap, state: find('ConfigMap', configMap) ? 'Ready' : absent },
    jobManager: describeWorkload('jobmanager', launch.jobManager),
    taskManager: {
      ...(isNative(model)
        ? describeNativeTaskManagers(workloads.taskmanager, launch, absent)
        : describeWorkload('taskmanager', launch.taskManager)),
      selector: Object.entries(podSelector(model, 'taskmanager'))
        .map((pair) => pair.join('='))
        .join(','),
    },
    jobManagerService: describeService(
      services.rest,
      find('Service', services.rest),
      absent,
      state.components?.jobManagerService?.clusterIP,
    ),
    nativeRestService: hasLauncher(model)
      ? describeService(nativeRest, find('Service', nativeRest, liveChildren.flinkServices), absent)
      : undefined,
    jobManagerIngress: ingress && describeIngress(ingress),
  };
}
