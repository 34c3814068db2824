import { columnsWith } from '../../../schema/columns.ts';
import type { ResourceDefinition } from '../../../schema/resource-definition.ts';
import { checkFlinkJob } from '../checks/flink-job.ts';
import type { SessionJobSource } from '../cluster/adapter.ts';
import { savepointDeadlineMs } from '../lifecycle/stop-deadline.ts';
import { FLINK_JOBS, flinkJobSchema, type FlinkJob } from '../model/flink-job.ts';
import { protectionAmong } from './protection.ts';

export const flinkJobKind: ResourceDefinition<FlinkJob> = {
  resource: FLINK_JOBS,
  shortNames: ['fj'],
  schema: flinkJobSchema,
  columns: columnsWith(
    [
      { name: 'Cluster', type: 'string', jsonPath: '.spec.flinkCluster' },
      { name: 'Job', type: 'string', jsonPath: '.status.jobStatus' },
      { name: 'Savepoint', type: 'date', jsonPath: '.status.lastSavepointDate' },
    ],
    [{ name: 'Jar', type: 'string', jsonPath: '.status.runningJarRef' }],
  ),
  check: checkFlinkJob,
  protectionOf: (job, { others }) => protectionAmong(job, others),
  // It becomes a job inside Flink, and no lasting object.
  render: () => [],
};

export const flinkJobSource: SessionJobSource<FlinkJob> = {
  resource: FLINK_JOBS,
  summarize: ({ metadata, spec, status }) => ({
    name: metadata.name,
    session: status?.session?.name,
    job: status?.job,
    savepointDeadlineMs: savepointDeadlineMs(spec),
    needsSavepoint: status?.conditions?.some(({ reason }) => reason === 'SavepointOverdue') ?? false,
  }),
};
