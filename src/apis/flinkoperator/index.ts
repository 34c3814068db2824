// FlinkCluster, as Google's, Spotify's and tkestack's Flink operators define it.
import type { Api } from '../../contracts/api.ts';
import type { SessionJobSource } from '../../engines/flink/cluster/adapter.ts';
import { clusterApi } from '../../engines/flink/cluster/api.ts';
import type { JobKind } from '../../engines/flink/operations/adapter.ts';
import { clusterPresenter } from '../../engines/flink/presenter.ts';
import { flinkClusterAdapter, flinkClusterOperations } from './adapter.ts';
import { flinkClusterDefinition } from './definition.ts';
import { flinkClusterInterpreter } from './interpreter.ts';

export { flinkClusterAdapter };

const kind: JobKind = {
  definition: flinkClusterDefinition,
  interpreter: flinkClusterInterpreter,
  presenter: clusterPresenter(flinkClusterAdapter),
  operations: flinkClusterOperations,
};

/** `sessionJobs` is the kind of job that runs on its session clusters. */
export const flinkOperatorApi = (sessionJobs: SessionJobSource): Api => ({
  name: 'spotify-flink',
  group: 'flinkoperator.k8s.io',
  activation: 'always',
  formerOperator: async () => (await import('./former-operator.ts')).flinkClusterOperator,
  kinds: [kind],
  ...clusterApi(flinkClusterDefinition, flinkClusterAdapter, sessionJobs),
});
