// The kinds of the Apache Flink Kubernetes Operator.
import type { Api } from '../../contracts/api.ts';
import { clusterApi } from '../../engines/flink/cluster/api.ts';
import { sessionJobSource } from '../../engines/flink/session-job/adapter.ts';
import { sessionJobApi } from '../../engines/flink/session-job/api.ts';
import { flinkDeploymentAdapter, flinkDeploymentKind } from './deployment/index.ts';
import { loadSiteDefaults } from './read-site-defaults.ts';
import { flinkSessionJobAdapter, flinkSessionJobKind, sessionHost } from './session-job/index.ts';
import { snapshotKind } from './snapshot/index.ts';

const clusters = clusterApi(
  flinkDeploymentKind.definition,
  flinkDeploymentAdapter,
  sessionJobSource(flinkSessionJobAdapter),
);
const parts = [clusters, sessionJobApi(flinkSessionJobKind.definition, flinkSessionJobAdapter, sessionHost)];

export const apacheFlinkApi: Api = {
  name: 'apache-flink',
  group: 'flink.apache.org',
  // Apache's own CRD has the same name, so no default may install this one.
  activation: 'opt-in',
  configure: loadSiteDefaults,
  kinds: [flinkDeploymentKind, flinkSessionJobKind, snapshotKind],
  permissions: [
    {
      verbs: ['create', 'delete'],
      resources: [snapshotKind.definition.resource],
      purpose: "To record the jobs' savepoints",
    },
  ],
  ...clusters,
  formerOperator: async () => (await import('./adoption/former-operator.ts')).apacheFlinkOperator,
  controllers: async (environment) => (await import('./controllers.ts')).createControllers(environment),
  previewers: async (context) => [
    ...(await Promise.all(parts.map((part) => part.previewers(context)))).flat(),
    (await import('./controllers.ts')).previewerOfSnapshots,
  ],
};
