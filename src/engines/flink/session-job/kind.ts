import type { Kind } from '../../../api/kind.ts';
import { checkFlinkJob } from '../checks/flink-job.ts';
import { FLINK_JOBS, flinkJobSchema, type FlinkJob } from '../model/flink-job.ts';

const ready = (field: string): string => `.status.conditions[?(@.type=="Ready")].${field}`;

export const flinkJobKind: Kind<FlinkJob> = {
  resource: FLINK_JOBS,
  shortNames: ['fj'],
  schema: flinkJobSchema,
  columns: [
    { name: 'Ready', type: 'string', jsonPath: ready('status') },
    { name: 'Reason', type: 'string', jsonPath: ready('reason') },
    { name: 'Cluster', type: 'string', jsonPath: '.spec.flinkCluster' },
    { name: 'Job', type: 'string', jsonPath: '.status.jobStatus' },
    { name: 'Savepoint', type: 'date', jsonPath: '.status.lastSavepointDate' },
    { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
    { name: 'Jar', type: 'string', priority: 1, jsonPath: '.status.runningJarRef' },
    { name: 'Message', type: 'string', priority: 1, jsonPath: ready('message') },
  ],
  check: checkFlinkJob,
  // It becomes a job inside Flink, and no lasting object.
  render: () => [],
};
