/** A FlinkDeployment that asks for nothing which Spillway refuses. */
export function flinkDeployment(name: string, { job, flinkConfiguration, ...spec }: any = {}): any {
  const resource = { cpu: 1, memory: '2048m' };
  return {
    apiVersion: 'flink.apache.org/v1beta1',
    kind: 'FlinkDeployment',
    metadata: { name },
    spec: {
      mode: 'standalone',
      image: 'flink:1.20.0',
      flinkVersion: 'v1_20',
      serviceAccount: 'flink',
      flinkConfiguration: {
        'execution.checkpointing': { dir: 's3://state/checkpoints', interval: '1 min' },
        ...flinkConfiguration,
      },
      jobManager: { resource },
      taskManager: { resource },
      ...(job !== null && {
        job: {
          jarURI: 'local:///opt/job/a.jar',
          entryClass: 'Main',
          parallelism: 2,
          upgradeMode: 'savepoint',
          ...job,
        },
      }),
      ...spec,
    },
  };
}
