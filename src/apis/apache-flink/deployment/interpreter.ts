// What a hub needs to know about a FlinkDeployment. Flink's high availability keeps its pointers in one Kubernetes
// cluster, so a job that is to fail over runs without it, and its guard recovers it instead.
import type { Interpreter } from '../../../contracts/interpreter.ts';
import type { ClusterAdapter } from '../../../engines/flink/cluster/adapter.ts';
import { clusterInterpreter } from '../../../engines/flink/cluster/interpreter.ts';
import { isHighlyAvailable, propertyOf } from '../../../engines/flink/model/properties.ts';
import { AVAILABILITY_KEY, CHECKPOINTS_KEY, namesOf } from '../../../engines/flink/model/property-names.ts';
import { checkFencing } from '../../../engines/flink/checks/failover.ts';
import type { Finding } from '../../../schema/finding.ts';
import { flattenConfiguration } from '../configuration.ts';
import { INTERVAL_KEY } from '../job-policy.ts';
import type { DeploymentSpec, FlinkDeployment } from './schema.ts';
import { toModel } from './to-model.ts';

/** The key is set even if the manifest lacks it, since a member's defaults may have it. */
function withoutHighAvailability(spec: DeploymentSpec): DeploymentSpec {
  const { flinkConfiguration, jobManager } = spec;
  const others = Object.entries(flattenConfiguration(flinkConfiguration)).filter(
    ([key]) => !namesOf(AVAILABILITY_KEY).includes(key),
  );
  return {
    ...spec,
    flinkConfiguration: { ...Object.fromEntries(others), [AVAILABILITY_KEY]: 'none' },
    jobManager: jobManager?.replicas ? { ...jobManager, replicas: 1 } : jobManager,
  };
}

/** A member's defaults may have these where the manifest does not. The member checks its copy again. */
const LEFT_TO_MEMBER = [CHECKPOINTS_KEY, INTERVAL_KEY];

function checkAsAdapted(copy: FlinkDeployment): Finding[] {
  const model = toModel(copy, withoutHighAvailability(copy.spec));
  const unset = LEFT_TO_MEMBER.filter((key) => !propertyOf(model, ...namesOf(key)));
  return [...checkFencing(model)].filter(({ path }) => !unset.includes(String(path.at(-1))));
}

function adaptToFailover(copy: FlinkDeployment): string[] {
  if (checkAsAdapted(copy).length > 0) return [];
  const model = toModel(copy, copy.spec);
  copy.spec = withoutHighAvailability(copy.spec);
  return [
    ...(isHighlyAvailable(model) ? ["Flink's high availability"] : []),
    ...(model.jobManager.replicas > 1 ? ['the standby JobManagers'] : []),
  ];
}

function holdBack({ spec }: FlinkDeployment): void {
  if (spec.job) spec.job.state = 'suspended';
}

export function deploymentInterpreter(
  adapter: ClusterAdapter<FlinkDeployment>,
): Interpreter<FlinkDeployment> {
  return {
    ...clusterInterpreter(adapter, holdBack),
    handover: { checkFencing: checkAsAdapted, adaptToFailover, holdBack },
  };
}
