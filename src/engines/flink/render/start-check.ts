// A Job whose pod takes containers up to their start, and never further.
//
// The kubelet pulls a container's image, then looks up its variables in order, and only then creates it. The
// last variable comes from a ConfigMap that does not exist. So the container waits with that ConfigMap's name in
// its status once all the rest is there: no code of the image runs, and no value leaves the kubelet.
import type { IContainer, IEnvVar, IPodSpec } from 'kubernetes-models/v1';
import type { Labels } from '../../../schema/object.ts';
import type { PodModel } from '../model/cluster.ts';
import type { PodReference } from '../model/fields.ts';
import type { PodImage, PodNeeds } from '../model/pod-needs.ts';
import { retriedJob } from './helper-jobs.ts';
import type { Workload } from './objects.ts';
import { placementOf } from './pods.ts';

/** The ConfigMap that does not exist. */
export const CHECK_PASSED = 'spillway-check-passed';

/** A quota or a LimitRange may refuse a container that names none. */
const RESOURCES = { requests: { cpu: '10m', memory: '64Mi' }, limits: { cpu: '10m', memory: '64Mi' } };

export const checkContainerName = (index: number): string => `image-${index}`;

/** All that decides where a pod runs, and what it may pull. Affinity to other pods is left out, since it is about Flink's pods. */
export function checkPlacementOf(pod: PodModel): Partial<IPodSpec> {
  const { affinity, serviceAccountName, priorityClassName } = pod.template.spec;
  const { nodeAffinity } = affinity ?? {};
  return {
    ...placementOf(pod),
    affinity: nodeAffinity && { nodeAffinity },
    hostAliases: undefined,
    serviceAccountName: serviceAccountName || undefined,
    priorityClassName,
  };
}

function variableFrom({ kind, name, key = '' }: Omit<PodReference, 'field'>, index: number): IEnvVar {
  const source = kind === 'Secret' ? 'secretKeyRef' : 'configMapKeyRef';
  return { name: `CHECK_${index}`, valueFrom: { [source]: { name, key } } };
}

function heldContainer({ name, pullPolicy }: PodImage, keys: PodReference[], index: number): IContainer {
  return {
    name: checkContainerName(index),
    image: name,
    imagePullPolicy: pullPolicy as IContainer['imagePullPolicy'],
    // Should somebody make that ConfigMap, there is still nothing to run.
    command: [`/${CHECK_PASSED}`],
    env: [...keys, { kind: 'ConfigMap', name: CHECK_PASSED, key: CHECK_PASSED } as const].map(variableFrom),
    resources: RESOURCES,
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
  };
}

export interface StartCheck {
  needs: PodNeeds;
  placement: Partial<IPodSpec>;
  images: PodImage[];
  /** The first container looks these up. */
  keys: PodReference[];
}

export function startCheckJob(name: string, labels: Labels, check: StartCheck): Workload {
  const { needs, placement, images, keys } = check;
  return retriedJob(name, labels, needs.pod, {
    ...placement,
    automountServiceAccountToken: false,
    containers: images.map((image, i) => heldContainer(image, i === 0 ? keys : [], i)),
  });
}
