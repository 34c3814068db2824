// Recognises the other operator's Deployments, and plans their stop and their start.
import { blocker, difference } from '../contracts/former-operator.ts';
import type { Pod } from '../kube/pods.ts';
import { isTracking, matchesLabels } from '../schema/labels.ts';
import { controllerOf, keyOf } from '../schema/object.ts';
import { about, referenceTo } from './model.ts';
import type { Deployment, Migration, Note, OperatorObservation, Step } from './model.ts';

/** Both are written in the request that stops the Deployment, so no crash can lose its size. */
const OPERATOR_ANNOTATION = 'spillway.dev/stopped-operator';
const REPLICAS_ANNOTATION = 'spillway.dev/stopped-replicas';

export const isRunning = ({ spec }: Deployment): boolean => spec.replicas !== 0;

export const wasStopped = ({ metadata }: Deployment, { operator }: Migration): boolean =>
  metadata.annotations?.[OPERATOR_ANNOTATION] === operator.name;

/** The Deployment's image, with no tag, that has the name of one of the operator's. */
export const operatorImageOf = ({ spec }: Deployment, { operator }: Migration): string | undefined =>
  spec.template.spec?.containers
    ?.map(({ image = '' }) => image.replace(/[:@][^/]*$/, ''))
    .find((image) => operator.images.includes(image.replace(/.*\//, '')));

/** Selectors as plain as `control-plane: controller-manager` are common, so the pod's ReplicaSet counts too. */
export const isLivePodOf = (pod: Pod, { metadata, spec }: Deployment): boolean =>
  pod.metadata.namespace === metadata.namespace &&
  matchesLabels(spec.selector, pod.metadata.labels) &&
  controllerOf(pod)?.name.replace(/-[^-]*$/, '') === metadata.name &&
  !['Succeeded', 'Failed'].includes(pod.status?.phase ?? '');

function* checkDeployment(deployment: Deployment): Generator<Note> {
  if (!isRunning(deployment)) return;
  const { ownerReferences: [owner] = [], labels, annotations } = deployment.metadata;
  if (owner) {
    const message = `belongs to ${owner.kind} ${owner.name}, which would start it again; have that scale it to zero`;
    yield* about(deployment, blocker(message));
  }
  const tracking = Object.keys({ ...labels, ...annotations }).filter(isTracking);
  if (tracking.some((key) => !key.startsWith('kubectl.'))) {
    const message =
      'a GitOps tool manages it; suspend that first, or it may restore the operator, or prune a CRD';
    yield* about(deployment, difference(message));
  }
}

export function* checkOperator(migration: Migration, seen: OperatorObservation): Generator<Note> {
  const { operator, named, isAlreadyStopped } = migration;
  const { deployments, lookalikes } = seen;
  for (const key of named.deployments)
    if (!deployments.some(({ metadata }) => keyOf(metadata) === key))
      yield* about(`--deployment ${key}`, blocker('there is no such Deployment; write NAMESPACE/NAME'));
  for (const each of lookalikes) {
    const message = `has an image like that of ${operator.title}, but is left alone; if it is that operator, name it with --deployment`;
    yield* about(each, difference(message));
  }
  if (deployments.length === 0 && !isAlreadyStopped) {
    const host = operator.toManifest ? ' Give the cluster of its pods with --host-context.' : '';
    const message = `no Deployment is certain to be it.${host} Name it with --deployment NAMESPACE/NAME, or stop it yourself and add --already-stopped`;
    yield* about(operator.title, blocker(message));
  }
  for (const each of deployments) yield* checkDeployment(each);
}

export function planStop(migration: Migration, { deployments, pods }: OperatorObservation): Step[] {
  const scalings = deployments
    .filter((live) => isRunning(live) || !wasStopped(live, migration))
    .map((live): Step => {
      const annotations = {
        [OPERATOR_ANNOTATION]: migration.operator.name,
        [REPLICAS_ANNOTATION]: String(live.spec.replicas ?? 1),
      };
      const patch = { metadata: { uid: live.metadata.uid, annotations }, spec: { replicas: 0 } };
      return { summary: `scale ${referenceTo(live)} to 0`, requests: [{ type: 'scale', live, patch }] };
    });
  const waits = deployments
    .filter((live) => isRunning(live) || live.status?.replicas || pods.some((pod) => isLivePodOf(pod, live)))
    .map((live): Step => ({
      summary: `wait until the pods of ${referenceTo(live)} have gone`,
      requests: [{ type: 'await-stop', live }],
    }));
  return [...scalings, ...waits];
}

export function planStart(migration: Migration, deployments: Deployment[]): Step[] {
  return deployments
    .filter((live) => wasStopped(live, migration))
    .map((live) => {
      const replicas = live.spec.replicas || Number(live.metadata.annotations?.[REPLICAS_ANNOTATION] ?? 1);
      const annotations = { [OPERATOR_ANNOTATION]: null, [REPLICAS_ANNOTATION]: null };
      const patch = { metadata: { uid: live.metadata.uid, annotations }, spec: { replicas } };
      return {
        summary: `scale ${referenceTo(live)} to ${replicas}, as it was`,
        requests: [{ type: 'scale', live, patch }],
      };
    });
}
