// Translates a FlinkSessionJob into the Flink engine's model, with the defaults of Apache's operator.
import type { ClusterModel, Properties } from '../../../engines/flink/model/cluster.ts';
import { parseFlinkMap } from '../../../engines/flink/model/flink-values.ts';
import { RETENTION_KEY } from '../../../engines/flink/model/properties.ts';
import { namesOf, SAVEPOINTS_KEY } from '../../../engines/flink/model/property-names.ts';
import { UNCLAIMED_STATE_KEY, type SessionJobModel } from '../../../engines/flink/model/session-job.ts';
import { inheritedOverrides } from '../adoption/overrides.ts';
import { effectiveConfiguration, flattenConfiguration, withoutOperatorSettings } from '../configuration.ts';
import { impliedByUpgradeMode, JOB_WORDING, toJobPolicy } from '../job-policy.ts';
import type { FlinkSessionJob } from './schema.ts';

export const HEADER_KEY = 'kubernetes.operator.user.artifacts.http.header';
const PARALLELISM_KEY = 'parallelism.default';

/** The site's defaults, the cluster's keys over them, and the job's own over both. */
export const configurationOf = (resource: FlinkSessionJob, cluster: ClusterModel | undefined): Properties =>
  effectiveConfiguration(resource, cluster?.source.spec ?? {}, resource.spec);

/** Flink reads a map from its own key, or else from the keys under it. Undefined if it is not a map. */
export function headersIn(configuration: Properties): Record<string, string> | undefined {
  if (configuration[HEADER_KEY]) return parseFlinkMap(configuration[HEADER_KEY]);
  const under = Object.entries(configuration).filter(([key]) => key.startsWith(`${HEADER_KEY}.`));
  return Object.fromEntries(under.map(([key, value]) => [key.slice(HEADER_KEY.length + 1), value]));
}

export function toModel(resource: FlinkSessionJob, cluster?: ClusterModel): SessionJobModel {
  const { metadata, spec } = resource;
  const { job = {} } = spec;
  const configuration = configurationOf(resource, cluster);
  const { [PARALLELISM_KEY]: parallelism, ...properties } = withoutOperatorSettings(
    flattenConfiguration(spec.flinkConfiguration),
  );
  const defaults = {
    'pipeline.name': metadata.name,
    [RETENTION_KEY]: 'RETAIN_ON_CANCELLATION',
    ...impliedByUpgradeMode(job),
  };
  return {
    cluster: spec.deploymentName ?? '',
    key: metadata.name,
    properties,
    // An edit of any of these restarts nothing.
    impliedProperties: {
      ...Object.fromEntries(Object.entries(defaults).filter(([key]) => !(key in configuration))),
      ...inheritedOverrides(resource, configuration),
      ...(parallelism && { [PARALLELISM_KEY]: parallelism }),
      ...(job.allowNonRestoredState !== undefined && {
        [UNCLAIMED_STATE_KEY]: String(job.allowNonRestoredState),
      }),
    },
    jar: { url: job.jarURI || undefined, headers: headersIn(configuration), isReadAgain: true },
    entryClass: job.entryClass || undefined,
    args: job.args ?? [],
    parallelism: job.parallelism || undefined,
    retriesSubmission: true,
    policy: {
      ...toJobPolicy(job, configuration, spec.restartNonce),
      // The job's own directory is known even where its cluster is not, as in a hub's plan.
      savepointsDir: namesOf(SAVEPOINTS_KEY)
        .map((key) => properties[key])
        .find(Boolean),
    },
    wording: JOB_WORDING,
    fields: {
      cluster: ['deploymentName'],
      jar: ['job', 'jarURI'],
      pullSecret: ['job', 'jarURI'],
      savepointInterval: ['flinkConfiguration', 'kubernetes.operator.periodic.savepoint.interval'],
    },
  };
}
