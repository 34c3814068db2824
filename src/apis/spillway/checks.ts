// The rules for a FlinkJob's spec that its schema cannot state.
import { checkLifecycle } from '../../engines/flink/checks/lifecycle.ts';
import { PASSWORD_IN_ARGUMENT } from '../../engines/flink/checks/secrets.ts';
import { parseDuration } from '../../engines/flink/model/duration.ts';
import { isJarUrl, JAR_URL_RULE, parseReference } from '../../jars/reference.ts';
import { validateCommon } from '../../manifests/validate-common.ts';
import type { Finding } from '../../schema/finding.ts';
import { isRecord } from '../../schema/object.ts';
import { secretArgumentsIn } from '../../schema/secrets/secrets.ts';
import { invalid, unused, warning } from '../../schema/spec-findings.ts';
import { argumentsOf } from './adapter.ts';
import { flinkJobSpec, type FlinkJob, type FlinkJobSpec } from './schema.ts';

function* checkArguments(spec: FlinkJobSpec): Generator<Finding> {
  const { args } = spec;
  if (args === undefined) return;
  if (!Array.isArray(args) && !isRecord(args))
    return yield invalid(['args'], 'it must be a list or a map; write it like [--rate, "5"]');
  const entries: [string | number, unknown][] = Array.isArray(args)
    ? [...args.entries()]
    : Object.entries(args);
  for (const [key, value] of entries) {
    if (typeof value === 'object')
      yield invalid(['args', key], 'an argument is text, a number or a boolean; put it in quotes');
  }
  if (entries.some(([, value]) => typeof value === 'object')) return;
  // A map becomes a flag and a value for each key, in the order of the keys.
  const keys = Object.keys(args).sort();
  for (const index of secretArgumentsIn(argumentsOf(spec)))
    yield warning(
      ['args', Array.isArray(args) ? index : (keys[Math.floor(index / 2)] ?? '')],
      `${PASSWORD_IN_ARGUMENT}; keep it in a Secret, name that in the session cluster's spec.envVars, and have main() read the variable`,
    );
}

function* checkJar(spec: FlinkJobSpec): Generator<Finding> {
  const { jarRef, jarUri } = spec;
  const idle = jarRef
    ? (['jarUri', 'jarURIBasicAuthUsername', 'jarURIBasicAuthPassword'] as const)
    : (['jarPullSecret'] as const);
  for (const field of idle)
    if (spec[field])
      yield unused(
        [field],
        jarRef ? 'jarRef is used in place of jarUri; remove it' : 'it applies only to jarRef',
      );
  if (jarRef) {
    if (!parseReference(jarRef))
      yield invalid(
        ['jarRef'],
        'this is not an OCI reference; write it like registry.example.com/jobs/counter:1.2',
      );
  } else if (!jarUri) {
    yield invalid(['jarRef'], 'there is nothing to run; set jarRef');
  } else if (!isJarUrl(jarUri)) {
    yield invalid(['jarUri'], JAR_URL_RULE);
  }
}

function* checkAll({ metadata, spec }: FlinkJob): Generator<Finding> {
  if (metadata.name.length > 63)
    yield {
      severity: 'invalid',
      path: ['metadata', 'name'],
      message: 'it labels pods, so it can have at most 63 characters',
    };
  if (!/^[a-z][-a-z0-9]{0,62}$/.test(spec.flinkCluster))
    yield invalid(
      ['flinkCluster'],
      "it must be the name of a FlinkCluster in this job's namespace, with no namespace or address",
    );
  const intervalMs = spec.savepointInterval ? parseDuration(spec.savepointInterval) : 0;
  if (intervalMs === undefined)
    yield invalid(['savepointInterval'], 'this is not a duration; write it like 90s or 1h30m');
  yield* checkArguments(spec);
  yield* checkJar(spec);
  yield* checkLifecycle(spec, []);
}

export function checkFlinkJob(job: FlinkJob): Finding[] {
  return validateCommon(flinkJobSpec, job.spec, () => checkAll(job));
}
