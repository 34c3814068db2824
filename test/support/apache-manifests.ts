// The counter job as a FlinkDeployment that uses much of what Apache's operator and Flink turn into pods.
import { counterArgs } from './counter.ts';

export const HIGH_AVAILABILITY = {
  'high-availability.type': 'kubernetes',
  'high-availability.storageDir': 'file:///data/ha',
};

/** The objects that `richDeployment` refers to. */
export const RICH_COMPANIONS = [
  { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'login' }, stringData: { user: 'ada' } },
];

const mount = (name: string, mountPath: string) => ({ name, mountPath });

export function richDeployment(mode: string, flinkConfiguration: object, job: object | undefined): any {
  const main = (container: object) => [{ name: 'flink-main-container', ...container }];
  return {
    apiVersion: 'flink.apache.org/v1beta1',
    kind: 'FlinkDeployment',
    metadata: { name: 'counter', labels: { team: 'data' } },
    spec: {
      mode,
      image: 'flink:1.20.0',
      flinkVersion: 'v1_20',
      serviceAccount: 'flink',
      flinkConfiguration: {
        'taskmanager.numberOfTaskSlots': 2,
        'execution.checkpointing': {
          interval: '2s',
          dir: 'file:///data/checkpoints',
          'savepoint-dir': 'file:///data/savepoints',
        },
        'env.java.opts.all': '-XX:TieredStopAtLevel=1',
        'kubernetes.jobmanager.cpu.limit-factor': '20',
        'kubernetes.taskmanager.cpu.limit-factor': '20',
        'kubernetes.taskmanager.memory.limit-factor': '1.5',
        'kubernetes.jobmanager.labels': 'tier:control',
        'kubernetes.taskmanager.annotations': 'example.com/scrape:true',
        'kubernetes.taskmanager.node-selector': 'kubernetes.io/os:linux',
        'kubernetes.jobmanager.tolerations': 'key:spot,operator:Exists,effect:NoSchedule',
        'kubernetes.rest-service.annotations': 'example.com/owner:data',
        'kubernetes.secrets': 'login:/login',
        'kubernetes.env.secretKeyRef': 'env:LOGIN_USER,secret:login,key:user',
        'containerized.master.env.ROLE': 'master',
        'containerized.taskmanager.env.ROLE': 'worker',
        ...flinkConfiguration,
      },
      ingress: { template: 'flink.example.com/{{namespace}}/{{name}}', className: 'nginx' },
      podTemplate: {
        metadata: { labels: { volume: 'counter-data' }, annotations: { 'example.com/team': 'data' } },
        spec: {
          securityContext: { fsGroup: 9999 },
          terminationGracePeriodSeconds: 5,
          volumes: [
            { name: 'job', configMap: { name: 'counter-job' } },
            { name: 'data', persistentVolumeClaim: { claimName: 'counter-data' } },
          ],
          containers: main({
            env: [{ name: 'REGION', value: 'north' }],
            volumeMounts: [mount('job', '/job'), mount('data', '/data')],
          }),
        },
      },
      jobManager: {
        resource: { cpu: 0.1, memory: '1024m', ephemeralStorage: '1G' },
        podTemplate: {
          spec: { initContainers: [{ name: 'prepare', image: 'flink:1.20.0', command: ['true'] }] },
        },
      },
      taskManager: {
        resource: { cpu: 0.1, memory: '1536m' },
        podTemplate: {
          spec: {
            containers: main({
              env: [{ name: 'REGION', value: 'south' }],
              ports: [{ name: 'metrics', containerPort: 9249 }],
            }),
          },
        },
      },
      job: job && {
        jarURI: 'local:///job/counter.jar',
        entryClass: 'dev.spillway.examples.Counter',
        args: counterArgs('v1'),
        parallelism: 2,
        ...job,
      },
    },
  };
}
