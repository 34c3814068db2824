// The rules about properties that come from Secrets, and about passwords among a job's arguments.
import { isOperatorKey } from '../../../guard/property-variables.ts';
import { DEFAULT_SETTINGS } from '../../../runtime/settings/settings.ts';
import type { Finding } from '../../../schema/finding.ts';
import { secretArgumentsIn } from '../../../schema/secrets/secrets.ts';
import { invalid, repeated, warning } from '../../../schema/spec-findings.ts';
import type { ParsedCluster } from '../cluster/adapter.ts';
import { firstRenderInput } from '../cluster/first-launch.ts';
import { hasLauncher, type ClusterModel, type Properties } from '../model/cluster.ts';
import { fieldName } from '../model/fields.ts';
import { expandsSecret } from '../model/secrets.ts';
import { buildProperties } from '../render/config.ts';
import { variableOfProperty } from '../render/native-secrets.ts';
import { isPropertyKey, UNFIT_KEY } from './configuration.ts';

/** Spillway judges a job's state by these keys, or sets them at a launch. */
const CHECKPOINT_KEYS =
  /^(\$internal\.|execution\.(checkpointing|savepoint|state-recovery)|state\.(checkpoint|savepoints))/;

function whyNotFromSecret(key: string, model: ClusterModel, ours: Properties): string | undefined {
  const properties = fieldName(model.fields.properties);
  const env = fieldName(model.jobManager.fields.env);
  if (!isPropertyKey(key)) return UNFIT_KEY;
  if (Object.hasOwn(model.properties, key)) return `${properties} sets ${key} too; keep one of them`;
  if (key.startsWith('env.'))
    return `Flink's scripts pass ${key} through a shell; take the secret part from a Secret in ${env}, and write \${NAME} in ${properties}`;
  if (variableOfProperty(key)) return `${key} only sets a variable; name the Secret in ${env}`;
  if (Object.hasOwn(ours, key) || isOperatorKey(key) || CHECKPOINT_KEYS.test(key))
    return `Spillway must know or set ${key}, so it cannot come from a Secret; use ${properties}`;
  return undefined;
}

export function* checkSecretProperties(cluster: ParsedCluster): Generator<Finding> {
  const { model } = cluster;
  const settings = (model.secretProperties ?? []).map(({ name }, i) => ({
    name,
    path: [...model.fields.secretProperties, i, 'name'],
  }));
  if (settings.length === 0) return;
  const ours = buildProperties(firstRenderInput(cluster, DEFAULT_SETTINGS));
  for (const { name, path } of settings) {
    const problem = whyNotFromSecret(name, model, ours);
    if (problem) yield invalid(path, problem);
  }
  for (const { name, path } of repeated(settings, (setting) => setting.name))
    yield invalid(path, `${name} is listed twice; keep one of them`);
}

export const PASSWORD_IN_ARGUMENT =
  'this looks like a password, which whoever can read this resource can read';

export function* checkSecretArguments(model: ClusterModel): Generator<Finding> {
  const args = model.job?.args ?? [];
  const copied = 'Flink copies the arguments of a native job into a ConfigMap';
  const remedy = `keep it in a Secret, name that in ${fieldName(model.jobManager.fields.env)}, and have main() read the variable`;
  const literal = new Set(secretArgumentsIn(args));
  for (const [index, arg] of args.entries()) {
    const path = [...model.fields.args, index];
    if (literal.has(index))
      yield warning(path, `${PASSWORD_IN_ARGUMENT}${hasLauncher(model) ? `, and ${copied}` : ''}; ${remedy}`);
    else if (hasLauncher(model) && expandsSecret(model, arg))
      yield warning(path, `${copied}, with this secret filled in; have main() read the variable itself`);
  }
}
