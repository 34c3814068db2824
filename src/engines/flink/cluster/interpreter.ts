// What a hub needs to know about a Flink cluster of any API, to place it, copy it and judge its copies.
import type { Interpreter, ObjectReference, PodSet } from '../../../contracts/interpreter.ts';
import { coreReferences, referencesOfPod } from '../../../contracts/pod-references.ts';
import { apiGroupOf } from '../../../schema/group-kind.ts';
import { checkFencing } from '../checks/failover.ts';
import { healthOf, isObserved } from '../interpreters.ts';
import { COMPONENTS, managerOf, sidecarsOf, type ClusterModel, type Component } from '../model/cluster.ts';
import { resourcesOf } from '../render/sizing.ts';
import type { ClusterAdapter, ClusterResource } from './adapter.ts';

function podSetOf(model: ClusterModel, component: Component): PodSet {
  const manager = managerOf(model, component);
  const containers = [{ name: component, resources: resourcesOf(manager) }, ...sidecarsOf(manager)];
  const { initContainers } = manager.template.spec;
  return { name: component, replicas: manager.replicas, pod: { containers, initContainers } };
}

function listDependencies(model: ClusterModel): ObjectReference[] {
  const { jobManager, taskManager, job, sharedVolumes, exposure, secretProperties = [] } = model;
  const pods = [jobManager, taskManager, ...(job?.submitter ? [job.submitter] : [])].map(
    ({ template }) => template.spec,
  );
  return [
    ...pods.flatMap(referencesOfPod),
    ...sharedVolumes.flatMap(({ reference }) =>
      reference ? coreReferences(reference.kind, [reference.name]) : [],
    ),
    ...coreReferences('Secret', [
      ...(exposure.ingress?.tls ?? []).map(({ secretName }) => secretName),
      job?.jarPullSecret,
      ...secretProperties.map(({ secretKeyRef }) => secretKeyRef.name),
    ]),
  ];
}

/** `holdBack` edits a standby's spec so that it starts no job. An API may add further hooks to the result. */
export function clusterInterpreter<T extends ClusterResource>(
  adapter: ClusterAdapter<T>,
  holdBack: (copy: T) => void,
): Interpreter<T> {
  const modelOf = (resource: T): ClusterModel => adapter.toModel(resource, resource.spec);
  return {
    group: apiGroupOf(adapter.resource),
    kind: adapter.resource.kind,
    podSets: (template) => COMPONENTS.map((component) => podSetOf(modelOf(template), component)),
    // A job can turn checkpoints on in its own code, so every job counts as stateful.
    isSingle: (template) => modelOf(template).job !== undefined,
    dependencies: (template) => listDependencies(modelOf(template)),
    // A session cluster mounts the store through which its jobs hand their state over.
    followsUsers: true,
    health: (live) => healthOf(live, adapter.readState(live).job),
    isFinished: (live) => isObserved(live) && adapter.readState(live).job?.state === 'Succeeded',
    runsAgainOnEdit: true,
    mirrorsStatus: true,
    handover: { checkFencing: (copy) => [...checkFencing(modelOf(copy))], holdBack },
  };
}
