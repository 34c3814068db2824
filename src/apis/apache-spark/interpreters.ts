// What a hub needs to know about Apache's two Spark kinds.
import type { CopyHealth, Interpreter, ObjectReference } from '../../contracts/interpreter.ts';
import { unused } from '../../schema/spec-findings.ts';
import { applicationDependencies, applicationPodSets } from '../../engines/spark/application/footprint.ts';
import { isFinished } from '../../engines/spark/application/restart.ts';
import { clusterDependencies, clusterPodSets } from '../../engines/spark/cluster/footprint.ts';
import type { SparkApplicationModel } from '../../engines/spark/model/application.ts';
import { isHealthy } from '../../engines/spark/model/state.ts';
import { SPARK_APPLICATIONS, type SparkApplication } from './application/schema.ts';
import { readState } from './application/status.ts';
import { toApplicationModel } from './application/to-model.ts';
import { toPolicies } from './application/tolerations.ts';
import { SPARK_CLUSTERS, type SparkCluster } from './cluster/schema.ts';
import { toClusterModel } from './cluster/to-model.ts';
import { GROUP } from './names.ts';

function healthOf({ metadata, status }: SparkApplication | SparkCluster, isRunning: boolean): CopyHealth {
  if (status?.observedGeneration !== metadata.generation) return 'Unknown';
  const summary = status?.conditions?.find(({ type }) => type === 'Ready');
  // Neither a suspended workload nor one that runs with a refused edit would do better elsewhere.
  return isRunning || summary?.status === 'True' || summary?.reason === 'Suspended' ? 'Healthy' : 'Unhealthy';
}

/** The SparkCluster that the application's master URL leads to, if that is in the same namespace. */
function clusterUsedBy({ conf, owner }: SparkApplicationModel): ObjectReference[] {
  const { namespace = 'default' } = owner.metadata;
  const [, name, where = namespace] =
    /^spark:\/\/([a-z\d-]+)-master-svc(?:\.([a-z\d-]+)(?:\.svc(?:\.[a-z\d.-]+)?)?)?:\d+$/.exec(
      conf['spark.master'] ?? '',
    ) ?? [];
  const { apiVersion, kind } = SPARK_CLUSTERS;
  return name && where === namespace ? [{ apiVersion, kind, name }] : [];
}

const TTL_IN_FLEET =
  'a copy that deleted itself unseen would be made again, so only its kept resources expire; delete the template';

export const sparkApplicationInterpreter: Interpreter<SparkApplication> = {
  group: GROUP,
  kind: SPARK_APPLICATIONS.kind,
  podSets: (template) => applicationPodSets(toApplicationModel(template)),
  isSingle: () => true,
  dependencies(template) {
    const application = toApplicationModel(template);
    return [...applicationDependencies(application), ...clusterUsedBy(application)];
  },
  review: (template) =>
    toPolicies(template.spec.applicationTolerations).retention.ttlMs === Infinity
      ? []
      : [unused(['applicationTolerations', 'ttlAfterStopMillis'], TTL_IN_FLEET)],
  prune(copy) {
    const tolerations = copy.spec.applicationTolerations;
    const { ttlMs, keepMs } = toPolicies(tolerations).retention;
    if (ttlMs === Infinity) return;
    if (keepMs > ttlMs) tolerations.resourceRetainDurationMillis = tolerations.ttlAfterStopMillis;
    tolerations.ttlAfterStopMillis = -1;
  },
  health: (live) => healthOf(live, isHealthy(readState(live))),
  isFinished: (live) =>
    isFinished(readState(live), toPolicies(live.spec.applicationTolerations).restartPolicy),
  mirrorsStatus: true,
};

export const sparkClusterInterpreter: Interpreter<SparkCluster> = {
  group: GROUP,
  kind: SPARK_CLUSTERS.kind,
  podSets: (template) => clusterPodSets(toClusterModel(template)),
  dependencies: (template) => clusterDependencies(toClusterModel(template)),
  health(live) {
    const { wanted = 0, registered = 0 } = live.status?.workers ?? {};
    return healthOf(live, registered > 0 && registered >= wanted);
  },
  mirrorsStatus: true,
};
