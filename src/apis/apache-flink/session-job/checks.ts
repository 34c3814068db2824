// The rules for a FlinkSessionJob. They refuse only what Apache's operator refuses, or what could never run here.
import { PASSWORD_IN_ARGUMENT } from '../../../engines/flink/checks/secrets.ts';
import type { ClusterModel } from '../../../engines/flink/model/cluster.ts';
import { namesOf, SAVEPOINTS_KEY } from '../../../engines/flink/model/property-names.ts';
import type { SessionJob } from '../../../engines/flink/session-job/adapter.ts';
import { takesJobProperties } from '../../../engines/flink/session-job/properties.ts';
import { isJarUrl, JAR_URL_RULE } from '../../../jars/reference.ts';
import { validateCommon } from '../../../manifests/validate-common.ts';
import { invalidAt, type Finding } from '../../../schema/finding.ts';
import { hasPassword } from '../../../schema/secrets/secret-patterns.ts';
import { secretArgumentsIn } from '../../../schema/secrets/secrets.ts';
import { invalid, refusal, unused, warning } from '../../../schema/spec-findings.ts';
import { findUnsupported } from '../../../schema/support.ts';
import { flattenConfiguration } from '../configuration.ts';
import { checkJobFields, checkJobPolicy } from '../job-checks.ts';
import type { JobSpec } from '../job-fields.ts';
import { checkOperatorKeys } from '../operator-keys.ts';
import { sessionJobSpec, type FlinkSessionJob, type SessionJobSpec } from './schema.ts';
import { configurationOf, HEADER_KEY, headersIn } from './to-model.ts';

/** Flink reads these once, as its processes start. */
const CLUSTER_KEY =
  /^(high-availability|(s3a?|fs|gs|rest|containerized|env\.java|metrics\.reporter)\.|kubernetes\.(?!operator\.)|(job|task)manager\.(memory\..*\.(size|fraction|min|max)|numberOfTaskSlots)$)/;

function* checkJar({ jarURI, entryClass }: JobSpec): Generator<Finding> {
  const path = ['job', 'jarURI'];
  if (!jarURI) {
    if (!entryClass)
      yield invalid(
        path,
        "there is nothing to run; set it, or spec.job.entryClass for a class in the cluster's lib folder",
      );
  } else if (/^https?:/i.test(jarURI)) {
    if (!isJarUrl(jarURI)) yield invalid(path, JAR_URL_RULE);
  } else if (/^(file:|local:|[^:]*(\/|$))/i.test(jarURI)) {
    yield refusal(
      path,
      "this would be a file of the operator's own; serve the jar over https or from a store such as s3://, or put it in the cluster's lib folder, remove jarURI and set entryClass",
    );
  } else if (hasPassword(jarURI) || !/^[a-z][a-z\d+.-]*:\/\//.test(jarURI)) {
    yield invalid(
      path,
      'it must name its bucket or host, with no password; write it like s3://bucket/job.jar',
    );
  }
}

function* checkConfiguration(spec: SessionJobSpec): Generator<Finding> {
  const own = flattenConfiguration(spec.flinkConfiguration);
  const headers = headersIn(own);
  const isSound = ([name, value]: [string, string]): boolean =>
    /^[\w!#$%&'*+.^`|~-]+$/.test(name) && /^[\t -~]*$/.test(value);
  if (!headers || !Object.entries(headers).every(isSound))
    yield invalid(
      ['flinkConfiguration', HEADER_KEY],
      'write it like Name:value,Other-Name:value, on one line, with quotes around a value that has a colon or a comma',
    );
  for (const key of Object.keys(own).filter((each) => CLUSTER_KEY.test(each)))
    yield unused(
      ['flinkConfiguration', key],
      'Flink reads it only as a cluster starts; set it in the FlinkDeployment',
    );
  yield* checkOperatorKeys(spec, false);
}

function* checkAll({ metadata, spec }: FlinkSessionJob): Generator<Finding> {
  const { deploymentName = '', job } = spec;
  yield* findUnsupported(sessionJobSpec, spec, ['spec']);
  if (metadata.name.length > 63)
    yield invalidAt(['metadata', 'name'], 'it labels pods, so it can have at most 63 characters');
  if (!/^[a-z]([-a-z0-9]{0,43}[a-z0-9])?$/.test(deploymentName))
    yield invalid(
      ['deploymentName'],
      "it must be the name of a session FlinkDeployment in this job's namespace",
    );
  yield* checkConfiguration(spec);
  if (!job) return yield invalid(['job'], 'it is required; set it');
  yield* checkJar(job);
  for (const index of secretArgumentsIn(job.args ?? []))
    yield warning(
      ['job', 'args', index],
      `${PASSWORD_IN_ARGUMENT}; keep it in a Secret, name that in a variable of the cluster's podTemplate, and have main() read the variable`,
    );
  yield* checkJobFields(job);
}

export const checkSessionJob = (resource: FlinkSessionJob): Finding[] =>
  validateCommon(sessionJobSpec, resource.spec, () => checkAll(resource));

export function* checkLive(
  resource: FlinkSessionJob & SessionJob,
  cluster: ClusterModel | undefined,
): Generator<Finding> {
  const { spec, model, state } = resource;
  const home = state.session?.name ?? model.cluster;
  if (home !== model.cluster)
    yield invalid(
      ['deploymentName'],
      `it cannot be changed; set it back to ${home}. To move the job, make this resource again from its savepoint`,
    );
  if (!cluster || !spec.job) return;
  yield* checkJobPolicy(
    model.policy,
    { ...cluster, properties: configurationOf(resource, cluster) },
    state.job,
  );
  if (!takesJobProperties(cluster.version))
    for (const key of Object.keys(model.properties ?? {}).filter(
      (each) => !namesOf(SAVEPOINTS_KEY).includes(each),
    ))
      yield unused(
        ['flinkConfiguration', key],
        'a job has properties of its own only from Flink 1.17; set it in the FlinkDeployment',
      );
}
