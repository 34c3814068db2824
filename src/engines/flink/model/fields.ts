// Where the parts of a model are in the user's own manifest, so that findings and messages name the field to edit.
// Every path starts inside the resource's spec.
import { formatPath, type FieldPath } from '../../../schema/finding.ts';

export interface PodFields {
  /** The field that describes these pods as a whole. */
  root: FieldPath;
  labels: FieldPath;
  annotations: FieldPath;
  serviceAccount: FieldPath;
  pullSecrets: FieldPath;
  volumes: FieldPath;
  claims: FieldPath;
  initContainers: FieldPath;
  /** The field of each container after Flink's. */
  sidecars: FieldPath[];
  /** What holds the mounts, resources and probes of Flink's container. */
  container: FieldPath;
  env: FieldPath;
  envFrom: FieldPath;
  /** The ports that Flink listens on, and the container's others. */
  flinkPorts: FieldPath;
  extraPorts: FieldPath;
  replicas: FieldPath;
  maxReplicas: FieldPath;
  resources: FieldPath;
}

export interface ClusterFields {
  image: FieldPath;
  version: FieldPath;
  /** What makes the cluster native. */
  native: FieldPath;
  properties: FieldPath;
  secretProperties: FieldPath;
  logConfig: FieldPath;
  ingress: FieldPath;
  sessionRollback: FieldPath;
  job: FieldPath;
  jar: FieldPath;
  jarPullSecret: FieldPath;
  args: FieldPath;
  parallelism: FieldPath;
  cancel: FieldPath;
  fromSavepoint: FieldPath;
  savepointsDir: FieldPath;
  savepointFormat: FieldPath;
  savepointInterval: FieldPath;
  savepointGeneration: FieldPath;
  jobRollback: FieldPath;
  /** Parts of remedies that no single field gives. */
  phrases: {
    /** The kind that runs a job on a session cluster. */
    sessionJobKind: string;
    /** Follows "use": how to run the job in a standalone cluster. */
    standaloneJob: string;
    /** Follows "raise": how to give Flink's process more memory. */
    processMemory: string;
    /** The status field with the job's id. */
    jobId: string;
  };
}

/** An object in the cluster's namespace that a pod needs, with the field that names it. */
export interface PodReference {
  kind: 'Secret' | 'ConfigMap' | 'PersistentVolumeClaim' | 'ServiceAccount';
  name: string;
  key?: string;
  field: string;
}

/** A field as messages write it, from the top of the manifest. */
export const fieldName = (path: FieldPath, ...more: FieldPath): string =>
  formatPath(['spec', ...path, ...more]);
