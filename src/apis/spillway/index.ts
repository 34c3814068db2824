// FlinkJob, Spillway's own kind for a job on a session cluster.
import type { Api } from '../../contracts/api.ts';
import { SERIES } from '../../engines/flink/model/series.ts';
import type { JobKind } from '../../engines/flink/operations/adapter.ts';
import { sessionJobPresenter } from '../../engines/flink/presenter.ts';
import {
  readSessionJob,
  sessionJobSource,
  type SessionHost,
} from '../../engines/flink/session-job/adapter.ts';
import { sessionJobApi } from '../../engines/flink/session-job/api.ts';
import { sessionJobInterpreter } from '../../engines/flink/session-job/interpreter.ts';
import { manifestProtection } from '../../engines/flink/session-job/protection.ts';
import { columnsWith } from '../../schema/columns.ts';
import type { ResourceDefinition } from '../../schema/resource-definition.ts';
import { flinkJobAdapter, flinkJobOperations } from './adapter.ts';
import { checkFlinkJob } from './checks.ts';
import { FLINK_JOBS, flinkJobSchema, type FlinkJob } from './schema.ts';

/** For the API of the session clusters, which wait for these jobs to stop. */
export const flinkJobSource = sessionJobSource(flinkJobAdapter);

const defineFlinkJob = (host: SessionHost): ResourceDefinition<FlinkJob> => ({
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
  protectionOf: (job, { others }) => manifestProtection(readSessionJob(flinkJobAdapter, job), host, others),
  // A FlinkJob becomes a job inside Flink, and no lasting object.
  render: () => [],
});

/** `host` is the kind of cluster that `spec.flinkCluster` names. */
export function spillwayApi(host: SessionHost): Api {
  const definition = defineFlinkJob(host);
  const kind: JobKind = {
    definition,
    interpreter: sessionJobInterpreter(flinkJobAdapter, host, {
      holdBack: ({ spec }) => void (spec.suspend = true),
      ownCluster: 'a FlinkCluster with spec.job',
    }),
    presenter: sessionJobPresenter(flinkJobAdapter, host),
    operations: flinkJobOperations,
  };
  return {
    name: 'spillway',
    group: 'spillway.dev',
    engine: 'flink',
    activation: 'always',
    kinds: [kind],
    series: Object.values(SERIES),
    ...sessionJobApi(definition, flinkJobAdapter, host),
  };
}
