// Which of a site's defaults a cluster gets. New ones wait for a launch that its owner asks for, which stops the job
// cleanly. A recovery could not restore its checkpoints from another store, or into another backend.
import { sameJson } from '../../../schema/json.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { pendingRequest } from '../lifecycle/origin.ts';
import { launchNumber } from '../lifecycle/record.ts';
import type { ClusterModel } from '../model/cluster.ts';
import { withoutNumber } from '../model/naming.ts';
import type { ParsedCluster } from './adapter.ts';
import { needsRestart, openRevision } from './revision.ts';

/** The spec's model under the defaults that the running pods began with, so that new ones resize or rewire nothing. */
export function withDefaultsOf(running: ClusterModel, cluster: ParsedCluster): ClusterModel {
  const { model, adapter, spec } = cluster;
  const { defaults } = running.source;
  return sameJson(defaults, model.source.defaults)
    ? model
    : adapter.toModel(cluster, { ...spec, ...defaults });
}

function requestsOf({ job, restartNonce }: ClusterModel): (string | undefined)[] {
  const { nonces, restart } = job?.policy ?? {};
  return [restartNonce, nonces?.restart, nonces?.redeploy, restart?.id];
}

/** The cluster with the defaults of its last launch, unless its spec asks for another. */
export function withLaunchDefaults(cluster: ParsedCluster, children: KubeObject[]): ParsedCluster {
  const { model, state } = cluster;
  const current = state.revision?.currentRevision;
  if (!model.source.defaults || !current) return cluster;
  const recorded = (name: string): ClusterModel | undefined => {
    const found = openRevision(cluster, children, name);
    return found?.isExact ? found.model : undefined;
  };
  // A launch that has just been decided has no record yet.
  const running = recorded(current);
  const last = running ?? recorded(`${withoutNumber(current)}-${launchNumber(current) - 1}`);
  if (!last || sameJson(last.source.defaults, model.source.defaults) || needsRestart(last, model))
    return cluster;
  // That launch has left the request waiting, so it only brings back what ran.
  if (!running && model.job && pendingRequest(model.job.policy, state.job))
    return { ...cluster, model: last };
  const used = requestsOf(last);
  const isRequested = requestsOf(model).some((id, i) => id !== undefined && id !== used[i]);
  return isRequested ? cluster : { ...cluster, model: withDefaultsOf(last, cluster) };
}
