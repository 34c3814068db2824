// The rules that an application's model must meet, whichever API it came from.
import { formatPath, type FieldPath, type Finding } from '../../../schema/finding.ts';
import { invalid, repeated, unused, warning } from '../../../schema/spec-findings.ts';
import { kindAndName } from '../../../runtime/children/ownership.ts';
import { buildRenderInput, type DriverRenderInput } from '../driver/render-input.ts';
import { renderDriver } from '../driver/render.ts';
import type { SparkApplicationModel } from '../model/application.ts';
import { K8S } from '../model/conf.ts';
import { checkApplicationConf } from './conf-checks.ts';
import { checkSecrets } from './secret-checks.ts';

function checkTemplate(input: DriverRenderInput): Finding[] {
  const { podTemplates, fields, conf, container, sidecars, namespace } = input;
  const { metadata = {}, spec: pod = {} } = podTemplates.driver ?? {};
  const { containers = [] } = pod;
  const path = fields.podTemplates.driver;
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
      `use ${formatPath(fields.restartPolicy)}`,
    ],
    [container.image, [...own, 'image'], `use ${K8S}.driver.container.image`],
    [requests?.cpu, [...own, 'resources', 'requests', 'cpu'], `use ${K8S}.driver.request.cores`],
    [requests?.memory ?? limits?.memory, [...own, 'resources'], 'for memory, use spark.driver.memory'],
  ];
  const findings = overridden.flatMap(([value, at, remedy]) =>
    value ? unused(at, `Spark sets this itself; ${remedy}`) : [],
  );
  if (conf[chosen] && containers.length > 0 && container.name !== conf[chosen])
    findings.push(
      warning(fields.property(chosen), 'the template has no such container, so its first runs Spark'),
    );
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

/** Checks the properties, the secrets and the driver's pod template. */
export function checkDriver(application: SparkApplicationModel): Finding[] {
  const input = buildRenderInput(application, 0);
  return [...checkApplicationConf(input), ...checkSecrets(input), ...checkTemplate(input)];
}

/**
 * Volumes and children come from several fields, so clashes show only in the result. The model must pass every
 * other check.
 */
export function checkClashes(application: SparkApplicationModel): Finding[] {
  const { pod, driverResources } = renderDriver(application, 0);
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
