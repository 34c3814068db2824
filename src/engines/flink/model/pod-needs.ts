// What a cluster's pods cannot start without: images, and other objects of their namespace. Each comes with
// the field that names it.
import type { IContainer, IEnvFromSource, IEnvVar, IVolume } from 'kubernetes-models/v1';
import { jarFetcherOf } from './jar.ts';
import { isNative, serviceAccountOf } from './mode.ts';
import { propertyOf } from './properties.ts';
import type { ClusterSpec, ManagerSpec, PodFields } from './spec.ts';

export interface PodReference {
  kind: 'Secret' | 'ConfigMap' | 'PersistentVolumeClaim' | 'ServiceAccount';
  name: string;
  key?: string;
  field: string;
}

export interface PodImage {
  name: string;
  pullPolicy?: string;
  field: string;
}

export type PodRole = 'jobManager' | 'taskManager' | 'job';

export interface PodNeeds {
  /** The field that describes the pod. `job` is the submitter. */
  role: PodRole;
  fields: PodFields;
  serviceAccount?: string;
  /** Flink's comes first. */
  images: PodImage[];
  references: PodReference[];
}

/** It makes Secrets as a pod mounts its volume, so they may be missing until then. */
const SECRETS_STORE_DRIVER = 'secrets-store.csi.k8s.io';

interface Source {
  name?: string;
  key?: string;
  items?: { key: string }[];
  optional?: boolean;
}

function referTo(kind: PodReference['kind'], source: Source | undefined, field: string): PodReference[] {
  if (!source?.name || source.optional) return [];
  const { name, key, items } = source;
  const keys = items?.length ? items.map((item) => item.key) : [key];
  return keys.map((each) => ({ kind, name, key: each, field }));
}

/** Of two variables with one name, only the last reaches the pod. */
function inVariables(variables: IEnvVar[] = [], field: string): PodReference[] {
  const lastIndex = new Map(variables.map(({ name }, i) => [name, i]));
  return variables.flatMap(({ name, valueFrom }, i) =>
    lastIndex.get(name) === i
      ? [
          ...referTo('Secret', valueFrom?.secretKeyRef, `${field}[${i}]`),
          ...referTo('ConfigMap', valueFrom?.configMapKeyRef, `${field}[${i}]`),
        ]
      : [],
  );
}

function inVariableSources(sources: IEnvFromSource[] = [], field: string): PodReference[] {
  return sources.flatMap(({ secretRef, configMapRef }, i) => [
    ...referTo('Secret', secretRef, `${field}[${i}]`),
    ...referTo('ConfigMap', configMapRef, `${field}[${i}]`),
  ]);
}

function inMountedVolume(volume: IVolume, field: string): PodReference[] {
  const { secret, configMap, projected, csi, azureFile, cephfs, rbd, iscsi, flexVolume } = volume;
  const sources = projected?.sources ?? [];
  const secrets = [
    secret && { ...secret, name: secret.secretName },
    azureFile && { name: azureFile.secretName },
    csi?.nodePublishSecretRef,
    (cephfs ?? rbd ?? iscsi ?? flexVolume)?.secretRef,
    ...sources.map((each) => each.secret),
  ];
  return [
    ...secrets.flatMap((each) => referTo('Secret', each, field)),
    ...[configMap, ...sources.map((each) => each.configMap)].flatMap((each) =>
      referTo('ConfigMap', each, field),
    ),
  ];
}

type AnyPod = PodFields & Partial<Pick<ManagerSpec, 'sidecars' | 'volumeClaimTemplates'>>;

function containersOf(pod: AnyPod, role: PodRole): { container: IContainer; field: string }[] {
  return (['initContainers', 'sidecars'] as const).flatMap((list) =>
    (pod[list] ?? []).map((container, i) => ({ container, field: `spec.${role}.${list}[${i}]` })),
  );
}

/** The kubelet skips a volume that nothing mounts, but the scheduler wants every claim. */
function inVolumes(pod: AnyPod, role: PodRole): PodReference[] {
  const mounts = [pod, ...containersOf(pod, role).map(({ container }) => container)].flatMap(
    ({ volumeMounts = [] }) => volumeMounts,
  );
  return (pod.volumes ?? []).flatMap((volume, i) => {
    const field = `spec.${role}.volumes[${i}]`;
    if (pod.volumeClaimTemplates?.some(({ metadata }) => metadata?.name === volume.name)) return [];
    return [
      ...referTo('PersistentVolumeClaim', { name: volume.persistentVolumeClaim?.claimName }, field),
      ...(mounts.some(({ name }) => name === volume.name) ? inMountedVolume(volume, field) : []),
    ];
  });
}

const propertyField = (key: string): string => `spec.flinkProperties["${key}"]`;

/** What Flink adds to the pods that it makes. */
function inNativeProperties(spec: ClusterSpec): PodReference[] {
  const entriesOf = (key: string, separator: string): string[] =>
    (propertyOf(spec, key) ?? '').split(separator);
  const [mounted, variables] = ['kubernetes.secrets', 'kubernetes.env.secretKeyRef'];
  return [
    ...entriesOf(mounted, ',').flatMap((entry) =>
      referTo('Secret', { name: /^\s*([a-z0-9.-]+):/.exec(entry)?.[1] }, propertyField(mounted)),
    ),
    ...entriesOf(variables, ';').flatMap((entry) => {
      const part = (name: string): string | undefined =>
        new RegExp(`(?:^|,)\\s*${name}:\\s*([\\w.-]+)\\s*(?:,|$)`).exec(entry)?.[1];
      return referTo('Secret', { name: part('secret'), key: part('key') }, propertyField(variables));
    }),
  ];
}

function inEveryPod(spec: ClusterSpec): PodReference[] {
  const { secretName, keyFile } = spec.gcpConfig?.serviceAccount ?? {};
  return [
    ...inVariables(spec.envVars, 'spec.envVars'),
    ...inVariableSources(spec.envFrom, 'spec.envFrom'),
    ...referTo('ConfigMap', { name: spec.hadoopConfig?.configMapName }, 'spec.hadoopConfig.configMapName'),
    ...referTo('Secret', { name: secretName, key: keyFile }, 'spec.gcpConfig.serviceAccount'),
    ...(isNative(spec) ? inNativeProperties(spec) : []),
  ];
}

function accountOf(spec: ClusterSpec, role: PodRole): PodReference[] {
  const name = (role === 'taskManager' && spec.serviceAccountName) || serviceAccountOf(spec);
  const nativeField = spec.nativeJobClusterJob
    ? 'spec.nativeJobClusterJob.jobManagerServiceAccount'
    : 'spec.nativeSessionClusterJob.flinkClusterSA';
  const field = name === spec.serviceAccountName ? 'spec.serviceAccountName' : nativeField;
  return referTo('ServiceAccount', { name }, field);
}

function needsOf(spec: ClusterSpec, role: PodRole, pod: AnyPod): PodNeeds {
  const containers = containersOf(pod, role);
  const account = accountOf(spec, role);
  const fetchesJar = role === (spec.job?.mode === 'Application' ? 'jobManager' : 'job') && jarFetcherOf(spec);
  const references = [
    ...account,
    ...inEveryPod(spec),
    ...inVolumes(pod, role),
    ...containers.flatMap(({ container: { env, envFrom }, field }) => [
      ...inVariables(env, `${field}.env`),
      ...inVariableSources(envFrom, `${field}.envFrom`),
    ]),
    ...(fetchesJar ? referTo('Secret', { name: spec.job?.jarPullSecret }, 'spec.job.jarPullSecret') : []),
  ];
  const makesSecrets = pod.volumes?.some(({ csi }) => csi?.driver === SECRETS_STORE_DRIVER);
  return {
    role,
    fields: pod,
    serviceAccount: account[0]?.name,
    images: [
      { name: spec.image.name, pullPolicy: spec.image.pullPolicy, field: 'spec.image.name' },
      ...containers.flatMap(({ container: { image, imagePullPolicy }, field }) =>
        image ? [{ name: image, pullPolicy: imagePullPolicy, field: `${field}.image` }] : [],
      ),
    ],
    references: makesSecrets ? references.filter(({ kind }) => kind !== 'Secret') : references,
  };
}

export function listPodNeeds(spec: ClusterSpec): PodNeeds[] {
  const { jobManager, taskManager, job } = spec;
  return [
    needsOf(spec, 'jobManager', jobManager),
    needsOf(spec, 'taskManager', taskManager),
    ...(job && job.mode !== 'Application' ? [needsOf(spec, 'job', job)] : []),
  ];
}

export function referencesOf(spec: ClusterSpec): PodReference[] {
  return listPodNeeds(spec).flatMap(({ references }) => references);
}

/** What a short Job needs that has the JobManager's variables and volumes, and none of its containers. */
export function helperJobReferences(spec: ClusterSpec): PodReference[] {
  const pod = { ...spec.jobManager, initContainers: undefined, sidecars: undefined };
  return needsOf(spec, 'jobManager', pod).references;
}

/** A pod starts without these, if its images can be had in another way. */
export function pullSecretsOf(spec: ClusterSpec): PodReference[] {
  return (spec.image.pullSecrets ?? []).flatMap((secret, i) =>
    referTo('Secret', secret, `spec.image.pullSecrets[${i}]`),
  );
}
