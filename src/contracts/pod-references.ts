// Lists the objects that a pod refers to, so that a hub can send them along with its workload.
import type { IContainer, IPodSpec, IVolume } from 'kubernetes-models/v1';
import type { ObjectReference } from './interpreter.ts';

/** As much of a pod's spec as can name another object. */
interface Referrer extends Pick<IPodSpec, 'volumes' | 'imagePullSecrets' | 'serviceAccountName'> {
  containers?: Pick<IContainer, 'env' | 'envFrom'>[];
  initContainers?: Pick<IContainer, 'env' | 'envFrom'>[];
}

export function coreReferences(kind: string, names: (string | undefined)[]): ObjectReference[] {
  return names.flatMap((name) => (name ? [{ apiVersion: 'v1', kind, name }] : []));
}

function secretsOfVolume(volume: IVolume): (string | undefined)[] {
  const { cephfs, cinder, flexVolume, iscsi, rbd, scaleIO, storageos } = volume;
  return [
    volume.secret?.secretName,
    volume.azureFile?.secretName,
    volume.csi?.nodePublishSecretRef?.name,
    ...[cephfs, cinder, flexVolume, iscsi, rbd, scaleIO, storageos].map((driver) => driver?.secretRef?.name),
  ];
}

/** The ConfigMaps, Secrets, claims and service account that a pod needs. Some may repeat. */
export function referencesOfPod(pod: Referrer): ObjectReference[] {
  const {
    volumes = [],
    imagePullSecrets = [],
    containers = [],
    initContainers = [],
    serviceAccountName,
  } = pod;
  const all = [...containers, ...initContainers];
  const values = all.flatMap(({ env = [] }) => env.map(({ valueFrom }) => valueFrom));
  const sources = all.flatMap(({ envFrom = [] }) => envFrom);
  const projected = volumes.flatMap((volume) => volume.projected?.sources ?? []);
  return [
    ...coreReferences('ConfigMap', [
      ...values.map((value) => value?.configMapKeyRef?.name),
      ...sources.map(({ configMapRef }) => configMapRef?.name),
      ...[...volumes, ...projected].map(({ configMap }) => configMap?.name),
    ]),
    ...coreReferences('Secret', [
      ...values.map((value) => value?.secretKeyRef?.name),
      ...sources.map(({ secretRef }) => secretRef?.name),
      ...projected.map(({ secret }) => secret?.name),
      ...volumes.flatMap(secretsOfVolume),
      ...imagePullSecrets.map(({ name }) => name),
    ]),
    ...coreReferences(
      'PersistentVolumeClaim',
      volumes.map((volume) => volume.persistentVolumeClaim?.claimName),
    ),
    ...coreReferences('ServiceAccount', serviceAccountName === 'default' ? [] : [serviceAccountName]),
  ];
}
