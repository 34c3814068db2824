// The controllers of Apache's three kinds. This file is loaded only where they run or are simulated.
import type { Previewer } from '../../contracts/preview.ts';
import { clusterReconciler } from '../../engines/flink/cluster/reconciler.ts';
import { isSavepointNeeded } from '../../engines/flink/lifecycle/savepoints.ts';
import { snapshotPreviewer } from '../../engines/flink/preview/snapshot.ts';
import { sessionJobSource } from '../../engines/flink/session-job/adapter.ts';
import { sessionJobReconciler } from '../../engines/flink/session-job/reconciler.ts';
import type { SubjectKind } from '../../engines/flink/snapshot/adapter.ts';
import { snapshotReconciler } from '../../engines/flink/snapshot/reconciler.ts';
import { clusterSubjects, sessionJobSubjects } from '../../engines/flink/snapshot/subjects.ts';
import { Controller } from '../../runtime/controller/controller.ts';
import type { Environment } from '../../runtime/controller/reconciler.ts';
import type { Runnable } from '../../runtime/controller/runnable.ts';
import { effectiveConfiguration } from './configuration.ts';
import { flinkDeploymentAdapter, flinkDeploymentKind } from './deployment/index.ts';
import { FLINK_DEPLOYMENTS, type FlinkDeployment } from './deployment/schema.ts';
import { flinkSessionJobAdapter, flinkSessionJobKind, sessionHost } from './session-job/index.ts';
import type { FlinkSessionJob } from './session-job/schema.ts';
import { snapshotAdapter, snapshotKind } from './snapshot/index.ts';
import { recordingSavepoints } from './snapshot/own-savepoints.ts';

/** A job that Apache's operator still runs has no record, and names its state in this field alone. */
const withUpgradePath = (kind: SubjectKind): SubjectKind => ({
  ...kind,
  read(resource: FlinkSessionJob, host) {
    const subject = kind.read(resource, host);
    const { spillway, jobStatus } = resource.status ?? {};
    const asked = {
      fromSavepoint: spillway ? undefined : jobStatus?.upgradeSavepointPath,
      upgradeFrom: 'savepoint',
    } as const;
    return (
      subject && {
        ...subject,
        needs: (location) => subject.needs(location) || isSavepointNeeded(location, {}, asked),
      }
    );
  },
});

const snapshots = snapshotAdapter(
  [clusterSubjects(flinkDeploymentAdapter), sessionJobSubjects(flinkSessionJobAdapter, sessionHost)].map(
    withUpgradePath,
  ),
);

export const previewerOfSnapshots: Previewer = snapshotPreviewer(snapshotKind.definition, snapshots);

export function createControllers(environment: Environment): Runnable[] {
  const source = sessionJobSource(flinkSessionJobAdapter);
  const deployments = recordingSavepoints(
    clusterReconciler(environment, flinkDeploymentKind.definition, flinkDeploymentAdapter, source),
    environment,
    (deployment) => effectiveConfiguration(deployment, deployment.spec),
  );
  const sessionJobs = recordingSavepoints(
    sessionJobReconciler(environment, flinkSessionJobKind.definition, flinkSessionJobAdapter, {
      host: sessionHost,
    }),
    environment,
    async (job) => {
      const target = { namespace: job.metadata.namespace, name: job.spec.deploymentName ?? '' };
      const cluster = await environment.client.get<FlinkDeployment>(FLINK_DEPLOYMENTS, target);
      return effectiveConfiguration(job, cluster?.spec ?? {}, job.spec);
    },
  );
  return [
    new Controller(deployments, environment),
    new Controller(sessionJobs, environment),
    new Controller(snapshotReconciler(environment, snapshotKind.definition, snapshots), environment),
  ];
}
