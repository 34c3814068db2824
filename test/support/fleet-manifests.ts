// Templates and policies for tests of the hub.
const POLICY_API = 'policy.karmada.io/v1alpha1';

export const ONE_CLUSTER = [{ spreadByField: 'cluster', minGroups: 1, maxGroups: 1 }];
export const on = (...clusterNames: string[]) => ({ clusterAffinity: { clusterNames } });
export const inOrder = (...names: string[]) => ({
  clusterAffinities: names.map((name) => ({ affinityName: name, clusterNames: [name] })),
});
export const weighted = (weights: Record<string, number>) => ({
  ...on(...Object.keys(weights)),
  replicaScheduling: {
    replicaSchedulingType: 'Divided',
    replicaDivisionPreference: 'Weighted',
    weightPreference: {
      staticWeightList: Object.entries(weights).map(([name, weight]) => ({
        targetCluster: { clusterNames: [name] },
        weight,
      })),
    },
  },
});
export const leavingAfter = (tolerationSeconds: number) => ({
  clusterTolerations: [
    { key: 'cluster.karmada.io/not-ready', operator: 'Exists', effect: 'NoExecute', tolerationSeconds },
  ],
});

export const selectorOf = ({ apiVersion, kind, metadata }: any) => ({
  apiVersion,
  kind,
  name: metadata.name,
});

export const policyFor = (
  template: any,
  placement: object,
  more: object = {},
  name = template.metadata.name,
): any => ({
  apiVersion: POLICY_API,
  kind: 'PropagationPolicy',
  metadata: { name },
  spec: { resourceSelectors: [selectorOf(template)], placement, ...more },
});

export const overrideFor = (
  template: any,
  byCluster: Record<string, object>,
  name = template.metadata.name,
): any => ({
  apiVersion: POLICY_API,
  kind: 'OverridePolicy',
  metadata: { name },
  spec: {
    resourceSelectors: [selectorOf(template)],
    overrideRules: Object.entries(byCluster).map(([cluster, overriders]) => ({
      targetCluster: { clusterNames: [cluster] },
      overriders,
    })),
  },
});

export const configMap = (name: string, data: object = { key: 'value' }): any => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name },
  data,
});

export const secret = (name: string, stringData: object = { key: 'value' }): any => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name },
  stringData,
});

export const deployment = (name: string, replicas = 1, container: object = {}): any => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name },
  spec: {
    replicas,
    selector: { matchLabels: { app: name } },
    template: {
      metadata: { labels: { app: name } },
      spec: { containers: [{ name: 'main', image: 'nginx', ...container }] },
    },
  },
});

export const job = (name: string, spec: object = {}): any => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name },
  spec: {
    template: { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'busybox' }] } },
    ...spec,
  },
});

export const flinkSession = (name: string, spec: object = {}): any => ({
  apiVersion: 'flinkoperator.k8s.io/v1beta1',
  kind: 'FlinkCluster',
  metadata: { name },
  spec: { image: { name: 'flink:1.20.0' }, ...spec },
});

export const flinkApplication = (name: string): any =>
  flinkSession(name, {
    job: { mode: 'Application', className: 'a.Job', savepointsDir: 's3://bucket/savepoints' },
    flinkProperties: {
      'execution.checkpointing.dir': 's3://bucket/checkpoints',
      'execution.checkpointing.interval': '10s',
    },
  });

const CLAIM_SPEC = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };

export const volumeClaim = (name: string): any => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name },
  spec: CLAIM_SPEC,
});

export function mounting(workload: any, claimName: string): any {
  workload.spec.template.spec.volumes = [{ name: 'data', persistentVolumeClaim: { claimName } }];
  return workload;
}

export function statefulSet(name: string, replicas = 1, container: object = {}): any {
  const { spec, ...rest } = deployment(name, replicas, container);
  const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: CLAIM_SPEC }];
  return { ...rest, kind: 'StatefulSet', spec: { ...spec, serviceName: name, volumeClaimTemplates } };
}
