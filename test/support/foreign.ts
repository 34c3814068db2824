// A cluster as the other operators leave it: their children, by their names and labels, and their status.
export type Dialect = 'google' | 'spotify' | 'tkestack';

/** Flink needs these on Java 17, and a mounted configuration hides the image's own. */
export const JAVA_MODULES = ['util', 'lang', 'io', 'nio', 'net']
  .map((name) => `--add-opens=java.base/java.${name}=ALL-UNNAMED`)
  .join(' ');

const FLINK_CONF = `jobmanager.rpc.address: NAME-jobmanager
jobmanager.rpc.port: 6123
blob.server.port: 6124
jobmanager.memory.process.size: 800m
taskmanager.memory.process.size: 1200m
taskmanager.rpc.port: 6122
env.java.default-opts.all: ${JAVA_MODULES}
`;

export function foreignChildren({ apiVersion, kind, metadata, spec }: any, dialect: Dialect): any[] {
  const { name, uid } = metadata;
  const ownerReferences = [{ apiVersion, kind, name, uid, controller: true }];
  const labelsOf = (component?: string) => ({ app: 'flink', cluster: name, ...(component && { component }) });
  const properties = Object.entries(spec.flinkProperties ?? {}).map((entry) => `${entry.join(': ')}\n`);
  const workload = (
    component: string,
    { volumes = [], volumeMounts = [], securityContext, podLabels }: any,
  ) => {
    // These operators put the user's labels into the selector, which can never change.
    const labels = { ...labelsOf(component), ...podLabels };
    const container = {
      name: component,
      image: spec.image.name,
      args: [component],
      volumeMounts: [...volumeMounts, { name: 'flink-config-volume', mountPath: '/opt/flink/conf' }],
    };
    const config = { name: 'flink-config-volume', configMap: { name: `${name}-configmap` } };
    return {
      apiVersion: 'apps/v1',
      kind: dialect === 'tkestack' ? 'Deployment' : 'StatefulSet',
      metadata: { name: `${name}-${component}`, labels, ownerReferences },
      spec: {
        replicas: component === 'jobmanager' ? 1 : spec.taskManager.replicas,
        selector: { matchLabels: labels },
        template: {
          metadata: { labels },
          spec: { securityContext, containers: [container], volumes: [...volumes, config] },
        },
      },
    };
  };
  return [
    {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: `${name}-configmap`, labels: labelsOf(), ownerReferences },
      data: { 'flink-conf.yaml': FLINK_CONF.replace('NAME', name) + properties.join('') },
    },
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: `${name}-jobmanager`, labels: labelsOf('jobmanager'), ownerReferences },
      spec: {
        selector: labelsOf('jobmanager'),
        ports: Object.entries({ rpc: 6123, blob: 6124, query: 6125, ui: 8081 }).map(([port, number]) => ({
          name: port,
          port: number,
        })),
      },
    },
    workload('jobmanager', spec.jobManager),
    workload('taskmanager', spec.taskManager),
  ];
}

export function foreignStatus(name: string, dialect: Dialect, job?: object) {
  const revision = { currentRevision: `${name}-6d5f8c9b7-3`, nextRevision: `${name}-6d5f8c9b7-3` };
  const suffix = { google: 'StatefulSet', spotify: '', tkestack: 'Deployment' }[dialect];
  return {
    state: 'Running',
    ...(dialect === 'google' && revision),
    ...(dialect === 'spotify' && { revision }),
    components: {
      configMap: { name: `${name}-configmap`, state: 'Ready' },
      [`jobManager${suffix}`]: { name: `${name}-jobmanager`, state: 'Ready' },
      [`taskManager${suffix}`]: { name: `${name}-taskmanager`, state: 'Ready' },
      jobManagerService: { name: `${name}-jobmanager`, state: 'Ready' },
      job,
    },
  };
}
