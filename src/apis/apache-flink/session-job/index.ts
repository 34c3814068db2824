// FlinkSessionJob: its adapter, its definition, and how a hub and the views read it.
import { sessionJobPresenter } from '../../../engines/flink/presenter.ts';
import {
  readSessionJob,
  type SessionHost,
  type SessionJobAdapter,
} from '../../../engines/flink/session-job/adapter.ts';
import { sessionJobInterpreter } from '../../../engines/flink/session-job/interpreter.ts';
import { manifestProtection } from '../../../engines/flink/session-job/protection.ts';
import { columnsWith } from '../../../schema/columns.ts';
import type { ResourceDefinition } from '../../../schema/resource-definition.ts';
import { sessionJobAdoption } from '../adoption/session-job.ts';
import { flinkDeploymentAdapter } from '../deployment/index.ts';
import type { FlinkDeployment } from '../deployment/schema.ts';
import { sessionJobOperations } from '../operations.ts';
import { readState, runningCondition, writeSessionJobStatus } from '../status/write.ts';
import { checkLive, checkSessionJob } from './checks.ts';
import { FLINK_SESSION_JOBS, sessionJobSchema, type FlinkSessionJob } from './schema.ts';
import { toModel } from './to-model.ts';

export const sessionHost: SessionHost<FlinkDeployment> = {
  ...flinkDeploymentAdapter,
  locateJobManager: (cluster) => ({
    service: `${cluster}-rest`,
    podSelector: `app=${cluster},component=jobmanager,type in (flink-native-kubernetes,flink-standalone-kubernetes)`,
  }),
};

export const flinkSessionJobAdapter: SessionJobAdapter<FlinkSessionJob> = {
  resource: FLINK_SESSION_JOBS,
  jobLabel: 'spillway.dev/flink-session-job',
  toModel,
  checkLive,
  readState,
  writeStatus: writeSessionJobStatus,
  adoption: sessionJobAdoption,
};

const definition: ResourceDefinition<FlinkSessionJob> = {
  resource: FLINK_SESSION_JOBS,
  shortNames: ['sessionjob'],
  schema: sessionJobSchema,
  foreignFinalizers: { pattern: /^flinksessionjobs\.flink\.apache\.org\/finalizer$/ },
  conditionsOf: runningCondition,
  columns: columnsWith([
    { name: 'Job Status', type: 'string', jsonPath: '.status.jobStatus.state' },
    { name: 'Lifecycle State', type: 'string', jsonPath: '.status.lifecycleState' },
  ]),
  check: checkSessionJob,
  protectionOf: (job, { others }) =>
    manifestProtection(readSessionJob(flinkSessionJobAdapter, job), sessionHost, others),
  // It becomes a job inside Flink, and no lasting object.
  render: () => [],
};

export const flinkSessionJobKind = {
  definition,
  interpreter: sessionJobInterpreter(flinkSessionJobAdapter, sessionHost, {
    holdBack({ spec }) {
      if (spec.job) spec.job.state = 'suspended';
    },
    ownCluster: 'a FlinkDeployment with spec.job',
  }),
  presenter: sessionJobPresenter(flinkSessionJobAdapter, sessionHost),
  operations: sessionJobOperations(flinkSessionJobAdapter),
};
