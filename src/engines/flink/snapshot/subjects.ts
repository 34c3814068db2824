// Reads a cluster's own job, or a session job, as the subject of a snapshot.
import type { ClusterAdapter, ClusterResource } from '../cluster/adapter.ts';
import { clusterSavepointDirectory, defaultSavepointDirectory } from '../lifecycle/savepoint-directory.ts';
import { isInSavepoint, isSavepointNeeded, storageOf } from '../lifecycle/savepoints.ts';
import type { Properties } from '../model/cluster.ts';
import { namesOf, RESTORE_PATH_KEY } from '../model/property-names.ts';
import { clusterPresenter, sessionJobPresenter } from '../presenter.ts';
import type { SessionHost, SessionJobAdapter, SessionJobResource } from '../session-job/adapter.ts';
import { withJobProperties } from '../session-job/properties.ts';
import { versionAt } from '../session-job/session.ts';
import type { SubjectKind } from './adapter.ts';

/** Whether Flink's own key names the savepoint as the state to start from. */
const isConfigured = (location: string, properties: Properties = {}): boolean =>
  namesOf(RESTORE_PATH_KEY).some((key) => isInSavepoint(properties[key], location));

export function clusterSubjects<T extends ClusterResource>(adapter: ClusterAdapter<T>): SubjectKind {
  return {
    resource: adapter.resource,
    read(resource: T) {
      const model = resource.spec && adapter.toModel(resource, resource.spec);
      if (!model?.job) return undefined;
      const { policy } = model.job;
      const { job } = adapter.readState(resource);
      return {
        resource,
        job,
        address: clusterPresenter(adapter).jobAddress?.(resource),
        version: model.version,
        savepointDirectory: policy.savepointsDir ?? clusterSavepointDirectory(model),
        isDurable: storageOf(model).isDurable,
        needs: (location) =>
          isSavepointNeeded(location, job ?? {}, policy) || isConfigured(location, model.properties),
      };
    },
  };
}

export function sessionJobSubjects<T extends SessionJobResource>(
  adapter: SessionJobAdapter<T>,
  host: SessionHost,
): SubjectKind {
  return {
    resource: adapter.resource,
    hostOf: (resource: T) => ({
      resource: host.resource,
      name: adapter.readState(resource).session?.name ?? '',
    }),
    read(resource: T, found?: ClusterResource) {
      if (!resource.spec) return undefined;
      const cluster = found && host.toModel(found, found.spec);
      const { policy, key, properties } = adapter.toModel(resource, cluster);
      const { job, session } = adapter.readState(resource);
      const owner = { kind: resource.kind, namespace: resource.metadata.namespace, identity: key };
      return {
        resource,
        host: found,
        job,
        address: sessionJobPresenter(adapter, host).jobAddress?.(resource),
        version: versionAt(session),
        savepointDirectory:
          policy.savepointsDir ??
          session?.savepointsDir ??
          (cluster && defaultSavepointDirectory(withJobProperties(cluster, properties), owner)),
        isDurable: storageOf(cluster).isDurable,
        needs: (location) =>
          isSavepointNeeded(location, job ?? {}, policy) || isConfigured(location, properties),
      };
    },
  };
}
