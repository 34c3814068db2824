// What surrounds Flink's two reconcilers in `spillway plan`, when all goes well.
import type { Previewer, Simulation, World } from '../../../contracts/preview.ts';
import { asChildOf } from '../../../runtime/children/ownership.ts';
import type { Reconciler } from '../../../runtime/controller/reconciler.ts';
import type { ManagedObject } from '../../../runtime/status/status.ts';
import type { KubeObject } from '../../../schema/object.ts';
import type { ResourceDefinition } from '../../../schema/resource-definition.ts';
import type { ClusterAdapter, ClusterResource, SessionJobSource } from '../cluster/adapter.ts';
import { clusterReconciler } from '../cluster/reconciler.ts';
import { canBeGuarded, NO_IMAGE } from '../lifecycle/guard-request.ts';
import type { ClusterModel } from '../model/cluster.ts';
import { LAUNCH_LABEL } from '../model/naming.ts';
import { checkpointDirectoryOf } from '../model/properties.ts';
import { takesBridge } from '../model/store-access.ts';
import type { SessionHost, SessionJobAdapter, SessionJobResource } from '../session-job/adapter.ts';
import { JarCache } from '../session-job/jar-cache.ts';
import { sessionJobReconciler } from '../session-job/reconciler.ts';
import { NEW_CHECKPOINTS, SimulatedFlink } from './rest.ts';
import { describeFlink, type LifecycleState } from './steps.ts';

interface FlinkKind<T extends ManagedObject> {
  reconciler: Reconciler<T>;
  readState: (resource: T) => LifecycleState;
  /** Whether the operator would have given the resource's job a guard, if it had an image for one. */
  canBeGuarded(resource: T): boolean;
}

/** The first release had no guard for a store that takes a bridge, whatever its --guard-image. */
const wouldHaveGuard = (model: ClusterModel): boolean =>
  canBeGuarded(model) && !takesBridge(model, [checkpointDirectoryOf(model)]);

/** A registry may be within the operator's reach alone, and its credentials are not the user's to use. */
class DryRunJarCache extends JarCache {
  /** Whether the operator would download a jar that it has not seen. */
  hasNewJar = false;

  override inspect(...[, , { known }]: Parameters<JarCache['inspect']>): Promise<string> {
    this.hasNewJar ||= !known;
    return Promise.resolve(known ?? 'sha256:unfetched');
  }

  override take(): Promise<never> {
    return Promise.reject(new Error('a plan downloads no jar'));
  }

  override keep(): Promise<boolean> {
    return Promise.resolve(false);
  }
}

/** The JobManager that status tells of. Without a pod, the reconciler would take the job for lost. */
function runningJobManager(owner: KubeObject, launchId: string): KubeObject {
  const name = 'jobmanager';
  const state = { running: { startedAt: '1970-01-01T00:00:00Z' } };
  return asChildOf(owner, {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, labels: { component: name, [LAUNCH_LABEL]: launchId } },
    spec: { containers: [{ name }] },
    status: {
      conditions: [{ type: 'Ready', status: 'True' }],
      containerStatuses: [{ name, ready: true, restartCount: 0, state }],
    },
  });
}

function flinkWorld<T extends ManagedObject>(simulation: Simulation<T>, kind: FlinkKind<T>): World<T> {
  const { before, environment } = simulation;
  const state = (): LifecycleState => kind.readState(simulation.resource());
  const { job, revision } = state();
  // The operator's --guard-image shows in what it last launched.
  const hasNoImage = before && job && !revision?.adopted && kind.canBeGuarded(before);
  environment.settings.guardImage =
    job?.guard?.image ?? (hasNoImage ? NO_IMAGE : environment.settings.guardImage);
  const areTasksDown = before?.status?.conditions?.some(({ reason }) =>
    ['TasksNotRunning', 'Recovering'].includes(reason),
  );
  const flink = new SimulatedFlink(simulation, () => state().job ?? {}, areTasksDown ?? false);
  return {
    reconciler: kind.reconciler,
    route: flink.route,
    advance({ type, reason }) {
      if (flink.hasChanged()) return 'changed';
      if (type !== 'Reconciling') return undefined;
      const restoreFrom = state().job?.fromSavepoint;
      if (
        simulation.runControllers(
          JSON.stringify({ type: 'cleared', checkpoints: NEW_CHECKPOINTS, restoreFrom }),
        )
      )
        return 'changed';
      // A session's jobs stop under their own reconciler. To the session, that is the same as having none.
      const jobs = simulation
        .objects()
        .filter((each) => reason === 'WaitingForJobs' && /^Flink.*Job$/.test(each.kind));
      for (const each of jobs) simulation.remove(each);
      if (jobs.length > 0) return 'changed';
      // Time passes only for a stop or a launch. Otherwise a job on trial would be rolled back for any edit.
      return state().revision?.pendingSince === undefined ? undefined : 'wait';
    },
    describe(trace) {
      const { notes = [], ...preview } = describeFlink(trace, kind.readState);
      const lastError = `Flink could not be asked, so the job is taken to be as its status says: ${flink.lastError}`;
      return { ...preview, notes: flink.lastError ? [...notes, lastError] : notes };
    },
  };
}

export function clusterPreviewer<T extends ClusterResource>(
  definition: ResourceDefinition<T>,
  adapter: ClusterAdapter<T>,
  sessionJobs?: SessionJobSource,
): Previewer<T> {
  return {
    definition,
    createWorld: (simulation) => ({
      ...flinkWorld(simulation, {
        reconciler: clusterReconciler(simulation.environment, definition, adapter, sessionJobs),
        readState: (cluster) => adapter.readState(cluster),
        canBeGuarded: (cluster) => wouldHaveGuard(adapter.toModel(cluster, cluster.spec)),
      }),
      seed() {
        const { revision, job } = adapter.readState(simulation.resource());
        if (revision?.launchId && (!job || job.state === 'Running'))
          simulation.put(runningJobManager(simulation.resource(), revision.launchId));
      },
    }),
  };
}

export function sessionJobPreviewer<T extends SessionJobResource>(
  definition: ResourceDefinition<T>,
  adapter: SessionJobAdapter<T>,
  host: SessionHost,
): Previewer<T> {
  return {
    definition,
    createWorld(simulation) {
      const jarCache = new DryRunJarCache();
      // Offline, nothing is known of the session cluster, and so nothing against it.
      const offline = simulation.isOffline && {
        findSession: (_: unknown, name: string) => Promise.resolve({ name }),
      };
      const reconciler = sessionJobReconciler(simulation.environment, definition, adapter, {
        host,
        jarCache,
        ...offline,
      });
      const world = flinkWorld(simulation, {
        reconciler,
        readState: (job) => adapter.readState(job),
        canBeGuarded: () => true,
      });
      return {
        ...world,
        describe(trace) {
          const preview = world.describe(trace);
          const fetch = { detail: 'Fetch the jar, and go on only if it is sound' };
          return jarCache.hasNewJar && !preview.blockedBy
            ? { ...preview, steps: [fetch, ...preview.steps] }
            : preview;
        },
      };
    },
  };
}
