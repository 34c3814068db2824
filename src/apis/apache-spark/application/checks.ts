// Checks a SparkApplication: the rules for this API's own fields, together with the engine's for its model.
import { invalidAt, isBlocking, type FieldPath, type Finding } from '../../../schema/finding.ts';
import { invalid, refusal, unused } from '../../../schema/spec-findings.ts';
import { checkStructure } from '../../../schema/structure.ts';
import { findUnsupported } from '../../../schema/support.ts';
import { checkClashes, checkDriver } from '../../../engines/spark/application/checks.ts';
import { checkUris } from '../../../engines/spark/application/conf-checks.ts';
import { hasExecutorPods } from '../../../engines/spark/driver/properties.ts';
import type { SparkApplicationModel } from '../../../engines/spark/model/application.ts';
import { isServiceName } from '../../../engines/spark/model/names.ts';
import { validateCommon } from '../../../manifests/validate-common.ts';
import { checkCommon } from '../workload.ts';
import {
  applicationSpecSchema,
  URI_FIELDS,
  type ApplicationSpec,
  type RouteSpec,
  type SparkApplication,
} from './schema.ts';
import { NO_RESOURCE, toApplicationModel } from './to-model.ts';
import { FORMER_FORCE_DEFAULT } from './tolerations.ts';

function checkMainApplication(spec: ApplicationSpec, { main }: SparkApplicationModel): Finding[] {
  const findings = URI_FIELDS.flatMap((field) => {
    const problem = checkUris(spec[field]);
    return problem ? refusal([field], problem) : [];
  });
  if (main.resource === NO_RESOURCE && !main.mainClass)
    findings.push(
      invalid(['mainClass'], 'there is nothing to run; set mainClass, jars, pyFiles or sparkRFiles'),
    );
  if (spec.mainClass && spec.mainClass !== main.mainClass)
    findings.push(unused(['mainClass'], 'with no jar, the script is what runs'));
  if (spec.sparkRFiles && main.type !== 'r')
    findings.push(unused(['sparkRFiles'], 'the jar or the Python script is what runs'));
  return findings;
}

function* checkRoutes(spec: ApplicationSpec): Generator<Finding> {
  const nameRule = 'must be at most 63 lower-case letters, digits and "-", starting with a letter';
  for (const list of ['driverServiceIngressList', 'driverHttpRouteList', 'driverGrpcRouteList'] as const)
    for (const [index, { serviceMetadata, serviceSpec }] of (spec[list] ?? []).entries()) {
      if (!isServiceName(serviceMetadata.name))
        yield invalid([list, index, 'serviceMetadata', 'name'], nameRule);
      if (!serviceSpec.ports?.length)
        yield invalid([list, index, 'serviceSpec', 'ports'], 'add the port to expose');
    }
  const checkRoute = (path: FieldPath, route: RouteSpec | undefined): Finding[] =>
    route?.parentRefs?.length ? [] : [invalid([...path, 'parentRefs'], 'name the gateway to attach to')];
  for (const [index, { httpRouteSpec }] of (spec.driverHttpRouteList ?? []).entries())
    yield* checkRoute(['driverHttpRouteList', index, 'httpRouteSpec'], httpRouteSpec);
  for (const [index, { grpcRouteSpec }] of (spec.driverGrpcRouteList ?? []).entries())
    yield* checkRoute(['driverGrpcRouteList', index, 'grpcRouteSpec'], grpcRouteSpec);
}

function checkThresholds({ executorThresholds, conf }: SparkApplicationModel): Finding[] {
  const { initial, min, max } = executorThresholds;
  const path = ['applicationTolerations', 'instanceConfig'];
  if (initial > 0 && !hasExecutorPods(conf))
    return [unused(path, 'only executor pods can be counted, and this master makes none')];
  return initial <= 0 && (min > 0 || max > 0)
    ? [unused(path, 'executors are counted only if initExecutors is above 0')]
    : [];
}

/** Only a manifest, which has no UID, shows that somebody wrote the value. A stored application may have it as a default. */
function checkForce(spec: ApplicationSpec, { owner, fields }: SparkApplicationModel): Finding[] {
  const delay = spec.applicationTolerations.applicationTimeoutConfig.forceTerminationGracePeriodMillis;
  if (owner.metadata.uid || delay !== FORMER_FORCE_DEFAULT) return [];
  const remedy = `to have pods deleted by force, set another value, such as ${FORMER_FORCE_DEFAULT + 1}`;
  return [unused(fields.forceDeletion, `this is the former default, which asks for nothing; ${remedy}`)];
}

function checkRules(application: SparkApplication): Finding[] {
  const { spec } = application;
  const misfits = checkStructure(applicationSpecSchema, spec, ['spec']);
  if (misfits.length > 0) return misfits;
  const model = toApplicationModel(application);

  const findings = [
    ...findUnsupported(applicationSpecSchema, spec, ['spec']),
    ...checkCommon(model),
    ...checkMainApplication(spec, model),
    ...checkDriver(model),
    ...checkRoutes(spec),
    ...checkThresholds(model),
    ...checkForce(spec, model),
  ];
  if (application.metadata.name.length > 63)
    findings.push(invalidAt(['metadata', 'name'], 'it becomes a label, so use at most 63 characters'));
  return findings.some(isBlocking) ? findings : [...findings, ...checkClashes(model)];
}

export function checkApplication(application: SparkApplication): Finding[] {
  return validateCommon(applicationSpecSchema, application.spec, () => checkRules(application));
}
