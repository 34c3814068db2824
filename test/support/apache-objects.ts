// A resource's status and children in the shape that Apache's operator leaves them, cut down to what is read.
import { flattenConfiguration } from '../../src/apis/apache-flink/configuration.ts';

export const JOB_ID = 'a'.repeat(32);

/** With the nulls and the defaults of that operator's Java classes. */
export function recordedSpec(spec: any, job: object = {}): string {
  const manager = (own: any, replicas: number | null) =>
    own && { replicas, podTemplate: null, ...own, resource: { ephemeralStorage: null, ...own.resource } };
  const nonces = { savepointTriggerNonce: null, savepointRedeployNonce: null, initialSavepointPath: null };
  const filled = {
    restartNonce: null,
    flinkConfiguration: {},
    ...spec,
    job: spec.job
      ? {
          parallelism: 0,
          args: [],
          ...nonces,
          ...spec.job,
          state: 'running',
          upgradeMode: 'stateless',
          ...job,
        }
      : null,
    jobManager: manager(spec.jobManager, 1),
    taskManager: manager(spec.taskManager, null),
  };
  return JSON.stringify({ spec: filled, resource_metadata: { apiVersion: 'flink.apache.org/v1beta1' } });
}

/** The status of a resource that runs that spec. `job` changes the recorded spec's. */
export function apacheStatus(spec: any, jobStatus: object = {}, job: object = {}): any {
  const recorded = recordedSpec(spec, job);
  return {
    lifecycleState: 'STABLE',
    observedGeneration: 1,
    jobManagerDeploymentStatus: spec.deploymentName ? undefined : 'READY',
    jobStatus: spec.job && {
      jobId: JOB_ID,
      state: 'RUNNING',
      startTime: '1000',
      updateTime: '2000',
      ...jobStatus,
    },
    reconciliationStatus: { state: 'DEPLOYED', lastReconciledSpec: recorded, lastStableSpec: recorded },
  };
}

const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }: any, controller: boolean) => [
  { apiVersion, kind, name, uid, controller, blockOwnerDeletion: true },
];

/** Makes a FlinkDeployment's children with `create`. `defaults` are those of the operator's own configuration. */
export async function createApacheChildren(
  create: (object: any) => any,
  resource: any,
  defaults: Record<string, string> = {},
) {
  const { name, namespace } = resource.metadata;
  const { mode = 'native', flinkConfiguration, image } = resource.spec;
  const labels = { app: name, type: `flink-${mode}-kubernetes` };
  const child = (kind: string, own: string, ownerReferences: object[], rest: object, more: object = labels) =>
    create({
      apiVersion: kind === 'Deployment' ? 'apps/v1' : 'v1',
      kind,
      metadata: { name: own, namespace, labels: more, ownerReferences },
      ...rest,
    });
  const podOf = (component: string, args: string[] = []) => ({
    metadata: { labels: { ...labels, component } },
    spec: { containers: [{ name: 'flink-main-container', image, args }] },
  });
  const deployment = (own: string, template: any, replicas: number) => {
    const spec = { replicas, selector: { matchLabels: template.metadata.labels }, template };
    return child('Deployment', own, ownedBy(resource, false), { spec }, template.metadata.labels);
  };

  const jobManager = await deployment(name, podOf('jobmanager', ['--job-id', JOB_ID, 'theirs']), 1);
  const owner = ownedBy(jobManager, true);
  const { metadata, spec } = podOf('taskmanager');
  if (mode === 'native') await child('Pod', `${name}-taskmanager-1-1`, owner, { spec }, metadata.labels);
  else
    await deployment(`${name}-taskmanager`, { metadata, spec }, resource.status?.taskManager?.replicas ?? 2);
  const selector = { ...labels, component: 'jobmanager' };
  await child('Service', `${name}-rest`, owner, {
    spec: { selector, ports: [{ name: 'rest', port: 8081 }] },
  });
  const properties = {
    '$internal.pipeline.job-id': JOB_ID,
    'kubernetes.cluster-id': name,
    'kubernetes.jobmanager.annotations': 'flinkdeployment.flink.apache.org/generation:1',
    'taskmanager.numberOfTaskSlots': '1',
    ...defaults,
    ...flattenConfiguration(flinkConfiguration),
  };
  const file = Object.entries(properties).map(([key, value]) => `${key}: ${value}\n`);
  await child('ConfigMap', `flink-config-${name}`, owner, { data: { 'flink-conf.yaml': file.join('') } });
  await child(
    'ConfigMap',
    `autoscaler-${name}`,
    ownedBy(resource, false),
    {},
    { app: name, component: 'autoscaler' },
  );
}
