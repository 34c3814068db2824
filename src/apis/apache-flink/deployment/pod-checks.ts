// The rules about a FlinkDeployment's pod templates.
import type { PodTemplate } from '../../../schema/embedded.ts';
import type { FieldPath, Finding } from '../../../schema/finding.ts';
import { invalid, unused } from '../../../schema/spec-findings.ts';
import { MAIN_CONTAINER } from './pod-template.ts';
import { ROLES, type DeploymentSpec } from './schema.ts';

/** The fields of Flink's container that rendering sets, each with what to do instead. */
const RENDERED_FIELDS = {
  image: 'set spec.image',
  imagePullPolicy: 'set spec.imagePullPolicy',
  resources: "set the role's resource",
  command: 'remove it',
  args: 'set spec.job.args',
  startupProbe: 'set livenessProbe, from which it is derived',
  terminationMessagePolicy: 'remove it',
};

function* checkTemplate(
  template: PodTemplate | undefined,
  path: FieldPath,
  account?: string,
): Generator<Finding> {
  const { containers = [], serviceAccountName = account } = template?.spec ?? {};
  if (serviceAccountName !== account)
    yield unused([...path, 'spec', 'serviceAccountName'], 'every pod runs as spec.serviceAccount; set that');
  for (const [i, container] of containers.entries()) {
    const at = [...path, 'spec', 'containers', i];
    if (!container.name) yield invalid(at, `it has no name; Flink's container is ${MAIN_CONTAINER}`);
    for (const [field, remedy] of Object.entries(RENDERED_FIELDS))
      if (container.name === MAIN_CONTAINER && field in container)
        yield unused([...at, field], `Spillway sets this in Flink's container; ${remedy}`);
  }
}

export function* checkPodTemplates(spec: DeploymentSpec): Generator<Finding> {
  yield* checkTemplate(spec.podTemplate, ['podTemplate'], spec.serviceAccount);
  for (const role of ROLES)
    yield* checkTemplate(spec[role]?.podTemplate, [role, 'podTemplate'], spec.serviceAccount);
}
