// What Kubernetes' controllers and kubelets do for a resource's children when all goes well, in memory.
import type { IContainer, IPodSpec, IPodStatus } from 'kubernetes-models/v1';
import type { Service } from '../kube/objects.ts';
import { timestamp } from '../schema/conditions.ts';
import { matchesLabels } from '../schema/labels.ts';
import { controllerOf, type KubeObject, type Labels } from '../schema/object.ts';
import { referenceTo } from '../runtime/children/ownership.ts';
import type { MemoryClient } from './memory-client.ts';

type Pod = KubeObject & { spec?: IPodSpec; status?: IPodStatus };

interface Workload extends KubeObject {
  spec: { replicas?: number; template: { metadata?: { labels?: Labels }; spec?: IPodSpec } };
  status?: { observedGeneration?: number; readyReplicas?: number; conditions?: unknown[] };
}

const TRUE = { status: 'True' };

/** The pod gets no address, so that nothing ever tries to connect to it. */
function started(pod: Pod, now: number, message: string | undefined): Pod {
  const isJob = controllerOf(pod)?.kind === 'Job';
  const statuses = (containers: IContainer[] = [], hasEnded = true): IPodStatus['containerStatuses'] =>
    containers.map(({ name }) => ({
      name,
      image: '',
      imageID: '',
      restartCount: 0,
      ready: !hasEnded,
      state: hasEnded ? { terminated: { exitCode: 0, message } } : { running: { startedAt: timestamp(now) } },
    }));
  const status: IPodStatus = {
    phase: isJob ? 'Succeeded' : 'Running',
    conditions: [{ type: 'PodScheduled', ...TRUE }, ...(isJob ? [] : [{ type: 'Ready', ...TRUE }])],
    initContainerStatuses: statuses(pod.spec?.initContainers),
    containerStatuses: statuses(pod.spec?.containers, isJob),
  };
  return { ...pod, status };
}

const isStarting = ({ status: { phase = 'Pending', conditions = [] } = {} }: Pod): boolean =>
  !['Succeeded', 'Failed'].includes(phase) &&
  !conditions.some(({ type, status }) => type === 'Ready' && status === 'True');

/** One pod stands for all of a workload's replicas. Its status has the count. */
function* runWorkload(workload: Workload, pods: KubeObject[]): Generator<Pod | Workload> {
  const { kind, metadata, spec, status = {} } = workload;
  const { replicas = 1, template } = spec;
  const labels = template.metadata?.labels;
  const isJob = kind === 'Job';
  if (isJob && status.conditions?.length) return;
  const isOwn = (pod: KubeObject): boolean =>
    isJob
      ? controllerOf(pod)?.uid === metadata.uid
      : matchesLabels({ matchLabels: labels }, pod.metadata.labels);
  if (replicas > 0 && !pods.some(isOwn)) {
    const name = `${metadata.name}-${metadata.uid?.slice(0, 5)}${metadata.generation}`;
    yield {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name, namespace: metadata.namespace, labels, ownerReferences: [referenceTo(workload)] },
      spec: template.spec,
    };
  }
  if (
    !isJob &&
    (status.observedGeneration !== metadata.generation || (status.readyReplicas ?? 0) !== replicas)
  )
    yield { ...workload, status: { observedGeneration: metadata.generation, readyReplicas: replicas } };
}

function addressed(service: Service): Service | undefined {
  const { spec, status } = service;
  if (spec.type === 'LoadBalancer' && !status?.loadBalancer?.ingress?.length)
    return { ...service, status: { loadBalancer: { ingress: [{ hostname: 'pending.invalid' }] } } };
  if (spec.type !== 'NodePort' || spec.ports?.every(({ nodePort }) => nodePort)) return undefined;
  const ports = spec.ports?.map((port) => ({ ...port, nodePort: port.nodePort || 30_000 }));
  return ports && { ...service, spec: { ...spec, ports } };
}

export function runControllers(memory: MemoryClient, children: KubeObject[], message?: string): void {
  const leaving = children.filter(({ metadata }) => metadata.deletionTimestamp);
  for (const child of leaving) memory.remove(child);
  // Their pods have gone with them, so the rest is for the next call.
  if (leaving.length > 0) return;
  const pods = children.filter(({ kind }) => kind === 'Pod');
  const changed = children.flatMap((child): KubeObject | KubeObject[] => {
    if (['StatefulSet', 'Deployment', 'Job'].includes(child.kind))
      return [...runWorkload(child as Workload, pods)];
    if (child.kind === 'Service') return addressed(child as Service) ?? [];
    return child.kind === 'Pod' && isStarting(child) ? [child] : [];
  });
  for (const each of changed) memory.put(each.kind === 'Pod' ? started(each, memory.now, message) : each);
}
