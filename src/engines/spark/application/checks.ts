import { isBlocking, type FieldPath, type Finding } from '../../../schema/finding.ts';
import { invalid, refusal, repeated, unused, warning } from '../../../schema/spec-findings.ts';
import { checkStructure } from '../../../schema/structure.ts';
import { findUnsupported } from '../../../schema/support.ts';
import { validateCommon } from '../../../manifests/validate-common.ts';
import { kindAndName } from '../../../runtime/children/ownership.ts';
import { buildRenderInput, type DriverRenderInput } from '../driver/render-input.ts';
import { NO_RESOURCE } from '../driver/main-application.ts';
import { hasExecutorPods } from '../driver/properties.ts';
import { renderDriver } from '../driver/render.ts';
import {
  applicationSpecSchema,
  type ApplicationSpec,
  type RouteSpec,
  type SparkApplication,
} from '../model/application.ts';
import { atKey, checkIdentity } from '../model/conf-rules.ts';
import { K8S } from '../model/conf.ts';
import { isServiceName } from '../model/names.ts';
import { FORCE_FIELD, FORMER_FORCE_DEFAULT } from '../model/tolerations.ts';
import { checkApplicationConf, checkUris } from './conf-checks.ts';
import { checkSecrets } from './secret-checks.ts';

function checkProgram({ spec, main }: DriverRenderInput): Finding[] {
  const findings = (['jars', 'pyFiles', 'sparkRFiles', 'files'] as const).flatMap((field) => {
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

function checkTemplate({ spec, conf, container, sidecars, namespace }: DriverRenderInput): Finding[] {
  const { metadata = {}, spec: pod = {} } = spec.driverSpec?.podTemplateSpec ?? {};
  const { containers = [] } = pod;
  const path = ['driverSpec', 'podTemplateSpec'];
  const own = [...path, 'spec', 'containers', containers.indexOf(container)];
  const chosen = `${K8S}.driver.podTemplateContainerName`;
  const { requests, limits } = container.resources ?? {};
  const overridden: [unknown, FieldPath, string][] = [
    [
      metadata.namespace && metadata.namespace !== namespace,
      [...path, 'metadata', 'namespace'],
      'create the resource there',
    ],
    [metadata.name, [...path, 'metadata', 'name'], `use ${K8S}.driver.pod.name`],
    [
      pod.restartPolicy && pod.restartPolicy !== 'Never',
      [...path, 'spec', 'restartPolicy'],
      'use applicationTolerations.restartConfig',
    ],
    [container.image, [...own, 'image'], `use ${K8S}.driver.container.image`],
    [requests?.cpu, [...own, 'resources', 'requests', 'cpu'], `use ${K8S}.driver.request.cores`],
    [requests?.memory ?? limits?.memory, [...own, 'resources'], 'for memory, use spark.driver.memory'],
  ];
  const findings = overridden.flatMap(([value, at, remedy]) =>
    value ? unused(at, `Spark sets this itself; ${remedy}`) : [],
  );
  if (conf[chosen] && containers.length > 0 && container.name !== conf[chosen])
    findings.push(warning(atKey(chosen), 'the template has no such container, so its first runs Spark'));
  for (const sidecar of sidecars.filter(({ name, image }) => !name || !image)) {
    const at = [...path, 'spec', 'containers', containers.indexOf(sidecar)];
    findings.push(
      invalid(at, `a sidecar needs a name and an image; if Spark runs in this one, name it in ${chosen}`),
    );
  }
  if (pod.nodeName) {
    const risk = 'such a pod starts before it is recorded, so an attempt could run twice; use a nodeSelector';
    findings.push(warning([...path, 'spec', 'nodeName'], risk));
  }
  return findings;
}

function checkExposure(spec: ApplicationSpec): Finding[] {
  const lists = ['driverServiceIngressList', 'driverHttpRouteList', 'driverGrpcRouteList'] as const;
  const checkRoute = (path: FieldPath, route: RouteSpec | undefined): Finding[] =>
    route?.parentRefs?.length ? [] : [invalid([...path, 'parentRefs'], 'name the gateway to attach to')];
  return [
    ...lists.flatMap((list) =>
      (spec[list] ?? []).flatMap(({ serviceMetadata, serviceSpec }, index) => [
        ...(isServiceName(serviceMetadata.name)
          ? []
          : [
              invalid(
                [list, index, 'serviceMetadata', 'name'],
                'must be at most 63 lower-case letters, digits and "-", starting with a letter',
              ),
            ]),
        ...(serviceSpec.ports?.length
          ? []
          : [invalid([list, index, 'serviceSpec', 'ports'], 'add the port to expose')]),
      ]),
    ),
    ...(spec.driverHttpRouteList ?? []).flatMap((each, index) =>
      checkRoute([lists[1], index, 'httpRouteSpec'], each.httpRouteSpec),
    ),
    ...(spec.driverGrpcRouteList ?? []).flatMap((each, index) =>
      checkRoute([lists[2], index, 'grpcRouteSpec'], each.grpcRouteSpec),
    ),
  ];
}

function checkThresholds({ spec, conf }: DriverRenderInput): Finding[] {
  const { initExecutors, minExecutors, maxExecutors } = spec.applicationTolerations.instanceConfig;
  const path = ['applicationTolerations', 'instanceConfig'];
  if (initExecutors > 0 && !hasExecutorPods(conf))
    return [unused(path, 'only executor pods can be counted, and this master makes none')];
  return initExecutors <= 0 && (minExecutors > 0 || maxExecutors > 0)
    ? [unused(path, 'executors are counted only if initExecutors is above 0')]
    : [];
}

/** Only a manifest shows that somebody wrote the value. A stored application may have it as a default. */
function checkForce({ metadata, spec }: SparkApplication): Finding[] {
  const delay = spec.applicationTolerations.applicationTimeoutConfig.forceTerminationGracePeriodMillis;
  if (metadata.uid || delay !== FORMER_FORCE_DEFAULT) return [];
  const remedy = `to have pods deleted by force, set another value, such as ${FORMER_FORCE_DEFAULT + 1}`;
  return [
    unused(FORCE_FIELD.split('.').slice(1), `this is the former default, which asks for nothing; ${remedy}`),
  ];
}

/** Volumes and children come from several fields, so clashes show only in the result. */
function checkClashes(application: SparkApplication): Finding[] {
  const { pod, driverResources } = renderDriver(application);
  const clashes = [
    ...driverResources.map(kindAndName),
    ...(pod.spec.volumes ?? []).map(({ name }) => `the driver's volume ${name}`),
    ...(pod.spec.containers.at(-1)?.volumeMounts ?? []).map(
      ({ mountPath }) => `the driver's mount at ${mountPath}`,
    ),
  ];
  const [clash] = repeated(clashes, (each) => each);
  return clash ? [invalid([], `${clash} is defined twice; rename or remove one`)] : [];
}

function checkRules(application: SparkApplication): Finding[] {
  const { spec, metadata } = application;
  const misfits = checkStructure(applicationSpecSchema, spec, ['spec']);
  if (misfits.length > 0) return misfits;
  const input = buildRenderInput(application);
  const findings = [
    ...findUnsupported(applicationSpecSchema, spec, ['spec']),
    ...checkIdentity(application),
    ...checkProgram(input),
    ...checkApplicationConf(input),
    ...checkSecrets(input),
    ...checkTemplate(input),
    ...checkExposure(spec),
    ...checkThresholds(input),
    ...checkForce(application),
  ];
  if (metadata.name.length > 63)
    findings.push({
      severity: 'invalid',
      path: ['metadata', 'name'],
      message: 'it becomes a label, so use at most 63 characters',
    });
  return findings.some(isBlocking) ? findings : [...findings, ...checkClashes(application)];
}

export function checkApplication(application: SparkApplication): Finding[] {
  return validateCommon(applicationSpecSchema, application.spec, () => checkRules(application));
}
