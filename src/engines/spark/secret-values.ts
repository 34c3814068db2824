// Reads the properties whose values are in users' Secrets. Those are not watched, so each read asks the API server.
import { isUtf8 } from 'node:buffer';
import type { Secret } from '../../kube/objects.ts';
import { stalled, type Readiness } from '../../schema/conditions.ts';
import { SECRETS } from '../../kube/resources.ts';
import type { ReconcileContext } from '../../runtime/controller/reconciler.ts';
import type { SecretValues } from './model/secret-conf.ts';
import { fullName, type SparkModel } from './model/workload.ts';

export interface SecretsObservation {
  values: SecretValues;
  /** The condition to report if a Secret or a key is unusable, and so is missing from `values`. */
  problem?: Readiness;
}

function valueIn(secret: Secret | undefined, name: string, key: string): string | { problem: string } {
  if (!secret) return { problem: `there is no Secret ${name} in this namespace; create it` };
  const encoded = secret.data && Object.hasOwn(secret.data, key) ? secret.data[key] : undefined;
  if (encoded === undefined) return { problem: `Secret ${name} has no key ${key}; add it, or name another` };
  const bytes = Buffer.from(encoded, 'base64');
  if (!isUtf8(bytes) || bytes.includes(0))
    return { problem: `key ${key} of Secret ${name} is not text; store it as UTF-8, or mount it as a file` };
  // `echo` and most editors end a file with a line break, which is no part of the password.
  return bytes.toString().replace(/\r?\n$/, '');
}

export async function readSecretValues(
  { owner, confFromSecrets, fields }: SparkModel,
  { read }: Pick<ReconcileContext, 'read'>,
): Promise<SecretsObservation> {
  const { namespace } = owner.metadata;
  const secrets = new Map<string, Secret | undefined>();
  const values: Record<string, string> = {};
  const problems: string[] = [];
  for (const [index, setting] of confFromSecrets.entries()) {
    const { name, key } = setting.secretKeyRef;
    if (!secrets.has(name)) secrets.set(name, await read.get<Secret>(SECRETS, { namespace, name }));
    const value = valueIn(secrets.get(name), name, key);
    if (typeof value === 'string') values[setting.name] = value;
    else problems.push(`${fullName([...fields.confFromSecrets, index])}: ${value.problem}`);
  }
  return {
    values,
    problem: problems.length > 0 ? stalled('SecretUnusable', problems.join('\n')) : undefined,
  };
}
