/** A stateless FlinkSessionJob on the FlinkDeployment `session`. */
export function flinkSessionJob(name: string, { job, ...spec }: any = {}): any {
  return {
    apiVersion: 'flink.apache.org/v1beta1',
    kind: 'FlinkSessionJob',
    metadata: { name },
    spec: {
      deploymentName: 'session',
      job: { jarURI: 'https://jars.example.com/job.jar', parallelism: 2, ...job },
      ...spec,
    },
  };
}
