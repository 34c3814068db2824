// The part of a FlinkDeployment's spec that only new pods can take up. Any other edit restarts nothing.
import type { Properties } from '../../../engines/flink/model/cluster.ts';
import { PARALLELISM_KEY } from '../../../engines/flink/render/sizing.ts';
import { toJson } from '../../../schema/json.ts';
import { flattenConfiguration, withoutOperatorSettings } from '../configuration.ts';
import { restartKeyOfJob } from '../job-fields.ts';
import type { DeploymentSpec } from './schema.ts';

/** Flink fits a reactive job to whatever TaskManagers there are, so their number can change as it runs. */
const isReactive = ({ mode }: DeploymentSpec, properties: Properties): boolean =>
  mode === 'standalone' && /^reactive$/i.test(properties['scheduler-mode']?.trim() ?? '');

const unlessEmpty = <T extends object>(value: T | undefined): T | undefined =>
  value && toJson(value) !== '{}' ? value : undefined;

/** A default that is written out is the same as none. The site's defaults are no part of it. */
export function restartKeyOf(spec: DeploymentSpec): unknown {
  const { job, jobManager = {}, taskManager = {}, mode } = spec;
  const { [PARALLELISM_KEY]: _, ...properties } = withoutOperatorSettings(
    flattenConfiguration(spec.flinkConfiguration),
  );
  const scalesInPlace = !job || isReactive(spec, properties);
  return {
    image: spec.image,
    imagePullPolicy: spec.imagePullPolicy,
    flinkVersion: spec.flinkVersion,
    serviceAccount: spec.serviceAccount,
    mode: mode === 'native' ? undefined : mode,
    flinkConfiguration: properties,
    logConfiguration: unlessEmpty(spec.logConfiguration),
    podTemplate: unlessEmpty(spec.podTemplate),
    jobManager: { ...jobManager, replicas: jobManager.replicas === 1 ? undefined : jobManager.replicas },
    taskManager: scalesInPlace ? { ...taskManager, replicas: undefined } : taskManager,
    job:
      job &&
      restartKeyOfJob(scalesInPlace || taskManager.replicas ? { ...job, parallelism: undefined } : job),
  };
}
