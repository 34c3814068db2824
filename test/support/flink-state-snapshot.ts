/** A FlinkStateSnapshot of the FlinkDeployment `job`: a savepoint, unless `spec` asks for a checkpoint. */
export function flinkStateSnapshot(name: string, job: string, spec: any = {}): any {
  return {
    apiVersion: 'flink.apache.org/v1beta1',
    kind: 'FlinkStateSnapshot',
    metadata: { name },
    spec: {
      jobReference: { kind: 'FlinkDeployment', name: job },
      ...(!spec.checkpoint && { savepoint: {} }),
      ...spec,
    },
  };
}
