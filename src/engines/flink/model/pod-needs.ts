// What a cluster's pods cannot start without: images, and other objects of their namespace. Each comes with
// the field that names it.
import type { IEnvFromSource, IEnvVar, IVolume } from 'kubernetes-models/v1';
import {
  COMPONENTS,
  hasLauncher,
  listContainers,
  mainContainerOf,
  mainPodOf,
  managerOf,
  withPodSpec,
  type ClusterModel,
  type Component,
  type ManagerModel,
  type PodModel,
} from './cluster.ts';
import { fieldName, type PodReference } from './fields.ts';
import { jarFetcherOf } from './jar.ts';
import { propertyOf } from './properties.ts';

export interface PodImage {
  name: string;
  pullPolicy?: string;
  field: string;
}

export interface PodNeeds {
  role: Component | 'submitter';
  pod: PodModel;
  /** Flink's comes first. */
  images: PodImage[];
  references: PodReference[];
}

/** This driver makes Secrets as a pod mounts its volume, so they may be missing until then. */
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

/** The kubelet skips a volume that nothing mounts, but the scheduler wants every claim. */
function inVolumes({ template, fields, claims }: PodModel & Partial<ManagerModel>): PodReference[] {
  const { containers, initContainers = [], volumes = [] } = template.spec;
  const mounts = [...containers, ...initContainers].flatMap(({ volumeMounts = [] }) => volumeMounts);
  return volumes.flatMap((volume, i) => {
    const field = fieldName(fields.volumes, i);
    if (claims?.some(({ metadata }) => metadata?.name === volume.name)) return [];
    return [
      ...referTo('PersistentVolumeClaim', { name: volume.persistentVolumeClaim?.claimName }, field),
      ...(mounts.some(({ name }) => name === volume.name) ? inMountedVolume(volume, field) : []),
    ];
  });
}

/** What Flink adds to the pods of a launcher's cluster. */
function inNativeProperties(model: ClusterModel): PodReference[] {
  const propertyField = (key: string): string => fieldName(model.fields.properties, key);
  const entriesOf = (key: string, separator: string): string[] =>
    (propertyOf(model, key) ?? '').split(separator);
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

function findNeeds(model: ClusterModel, role: PodNeeds['role'], pod: PodModel): PodNeeds {
  const { image, job, sharedVolumes } = model;
  const { template, fields } = pod;
  const flink = mainContainerOf(pod);
  const others = listContainers(pod).slice(1);
  const fetchesJar = pod.fields === mainPodOf(model).fields && jarFetcherOf(model);
  const references = [
    ...(pod.references ?? []),
    ...referTo(
      'ServiceAccount',
      { name: template.spec.serviceAccountName },
      fieldName(fields.serviceAccount),
    ),
    ...inVariables(flink.env, fieldName(fields.env)),
    ...inVariableSources(flink.envFrom, fieldName(fields.envFrom)),
    ...sharedVolumes.flatMap(({ reference }) => reference ?? []),
    ...(hasLauncher(model) ? inNativeProperties(model) : []),
    ...inVolumes(pod),
    ...others.flatMap(({ container: { env, envFrom }, path }) => [
      ...inVariables(env, fieldName(path, 'env')),
      ...inVariableSources(envFrom, fieldName(path, 'envFrom')),
    ]),
    ...(fetchesJar
      ? referTo('Secret', { name: job?.jarPullSecret }, fieldName(model.fields.jarPullSecret))
      : []),
  ];
  const makesSecrets = template.spec.volumes?.some(({ csi }) => csi?.driver === SECRETS_STORE_DRIVER);
  return {
    role,
    pod,
    images: [
      {
        name: flink.image ?? image.name,
        pullPolicy: flink.imagePullPolicy ?? image.pullPolicy,
        field: flink.image ? fieldName(fields.container, 'image') : fieldName(model.fields.image),
      },
      ...others.flatMap(({ container: { image: name, imagePullPolicy: pullPolicy }, path }) =>
        name ? [{ name, pullPolicy, field: fieldName(path, 'image') }] : [],
      ),
    ],
    references: makesSecrets ? references.filter(({ kind }) => kind !== 'Secret') : references,
  };
}

export function listPodNeeds(model: ClusterModel): PodNeeds[] {
  const submitter = model.job?.submitter;
  return [
    ...COMPONENTS.map((component) => findNeeds(model, component, managerOf(model, component))),
    ...(submitter ? [findNeeds(model, 'submitter', submitter)] : []),
  ];
}

export function referencesOf(model: ClusterModel): PodReference[] {
  return listPodNeeds(model).flatMap(({ references }) => references);
}

/** What a helper Job needs. It has the JobManager's variables and volumes, and none of its other containers. */
export function helperJobReferences(model: ClusterModel): PodReference[] {
  const { jobManager } = model;
  const pod = withPodSpec(jobManager, {
    initContainers: undefined,
    containers: [mainContainerOf(jobManager)],
  });
  return findNeeds(model, 'jobmanager', pod).references;
}

/** A pod starts without these, if its images can be had in another way. */
export function pullSecretsOf(model: ClusterModel): PodReference[] {
  return listPodNeeds(model).flatMap(({ pod: { template, fields } }) =>
    (template.spec.imagePullSecrets ?? []).flatMap((secret, i) =>
      referTo('Secret', secret, fieldName(fields.pullSecrets, i)),
    ),
  );
}
