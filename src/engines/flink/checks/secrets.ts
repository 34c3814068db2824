import type { FieldPath, Finding } from '../../../schema/finding.ts';
import { secretArgumentsIn } from '../../../schema/secrets/secrets.ts';
import { invalid, repeated, warning } from '../../../schema/spec-findings.ts';
import { isOperatorKey } from '../../../guard/property-variables.ts';
import { DEFAULT_SETTINGS } from '../../../runtime/settings/settings.ts';
import { firstRenderInput } from '../cluster/first-launch.ts';
import type { FlinkCluster } from '../model/cluster.ts';
import { isNative } from '../model/mode.ts';
import { expandsSecret } from '../model/secrets.ts';
import { buildProperties } from '../render/config.ts';
import { variableOfProperty } from '../render/native-secrets.ts';
import { isPropertyKey, UNFIT_KEY } from './configuration.ts';

/** Spillway judges a job's state by these, or sets them at a launch. */
const CHECKPOINT_KEYS =
  /^(\$internal\.|execution\.(checkpointing|savepoint|state-recovery)|state\.(checkpoint|savepoints))/;

function whyNotFromSecret(key: string, { spec }: FlinkCluster, ours: object): string | undefined {
  if (!isPropertyKey(key)) return UNFIT_KEY;
  if (Object.hasOwn(spec.flinkProperties ?? {}, key))
    return `spec.flinkProperties sets ${key} too; keep one of them`;
  if (key.startsWith('env.'))
    return `Flink's scripts pass ${key} through a shell; take the secret part from a Secret in spec.envVars, and write \${NAME} in spec.flinkProperties`;
  if (variableOfProperty(key)) return `${key} only sets a variable; name the Secret in spec.envVars`;
  if (Object.hasOwn(ours, key) || isOperatorKey(key) || CHECKPOINT_KEYS.test(key))
    return `Spillway must know or set ${key}, so it cannot come from a Secret; use spec.flinkProperties`;
  return undefined;
}

export function* checkPropertiesFrom(cluster: FlinkCluster): Generator<Finding> {
  const settings = (cluster.spec.flinkPropertiesFrom ?? []).map(({ name }, i) => ({
    name,
    path: ['flinkPropertiesFrom', i, 'name'],
  }));
  if (settings.length === 0) return;
  const ours = buildProperties(firstRenderInput(cluster, DEFAULT_SETTINGS));
  for (const { name, path } of settings) {
    const problem = whyNotFromSecret(name, cluster, ours);
    if (problem) yield invalid(path, problem);
  }
  for (const { name, path } of repeated(settings, (setting) => setting.name))
    yield invalid(path, `${name} is listed twice; keep one of them`);
}

const PASSWORD = 'this looks like a password, which whoever can read this resource can read';

export function* checkSecretArguments({ spec }: FlinkCluster): Generator<Finding> {
  const args = spec.job?.args ?? [];
  const copied = 'Flink copies the arguments of a native job into a ConfigMap';
  const remedy = 'keep it in a Secret, name that in spec.envVars, and have main() read the variable';
  const literal = new Set(secretArgumentsIn(args));
  for (const [index, arg] of args.entries()) {
    const path = ['job', 'args', index];
    if (literal.has(index))
      yield warning(path, `${PASSWORD}${isNative(spec) ? `, and ${copied}` : ''}; ${remedy}`);
    else if (isNative(spec) && expandsSecret(spec, arg))
      yield warning(path, `${copied}, with this secret filled in; have main() read the variable itself`);
  }
}

/** `pathOf` gives the field that an argument came from. */
export function* checkSessionJobArguments(
  args: string[],
  pathOf: (index: number) => FieldPath,
): Generator<Finding> {
  for (const index of secretArgumentsIn(args))
    yield warning(
      pathOf(index),
      `${PASSWORD}; keep it in a Secret, name that in the session cluster's spec.envVars, and have main() read the variable`,
    );
}
