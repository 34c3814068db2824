// What the cache keeps of an attempt's ConfigMaps and Secret, and what they tell of its secrets and of edits.
import type { ConfigMap, Secret } from '../../../kube/objects.ts';
import type { PodTemplate } from '../../../schema/embedded.ts';
import type { FieldPath, Finding } from '../../../schema/finding.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { redact } from '../../../schema/secrets/redact.ts';
import { CONFIG_MAPS, SECRETS } from '../../../kube/resources.ts';
import { kindAndName } from '../../../runtime/children/ownership.ts';
import { CONFIG_MAP_SUFFIX } from '../driver/configuration.ts';
import { EXECUTOR_TEMPLATE_KEY, EXECUTOR_TEMPLATE_SUFFIX } from '../driver/features.ts';
import { COPIED_KEY_PREFIX } from '../driver/secret.ts';
import type { ApplicationFieldPaths, SparkApplicationModel } from '../model/application.ts';
import { CONF_SECRET_ANNOTATION, SPEC_ANNOTATION } from '../model/names.ts';
import { plaintextWarning } from '../model/secret-checks.ts';
import { PROPERTIES_FILE, secretKeysInFile } from '../model/secret-conf.ts';
import { secretsShownBy } from '../model/secret-templates.ts';
import { belongsTo, type AttemptResources } from './attempt-resources.ts';

/** A Secret's projected `stringData` has the values of `confFromSecrets`, which are hidden in messages. */
interface DriverResource extends ConfigMap, Secret {
  /** Added by the projection: the keys whose secret values a ConfigMap or a driver's pod holds. */
  plaintextKeys?: string[];
}

export const isSecret = ({ kind }: KubeObject): boolean => kind === SECRETS.kind;

function secretsInTemplateFile(file = ''): string[] {
  try {
    return secretsShownBy((JSON.parse(file) as PodTemplate).spec);
  } catch {
    // Spillway writes a pod in JSON, so this file is someone else's.
    return [];
  }
}

/** A driver's resources are never edited, so little more than their identity is kept. */
export function projectDriverResource(object: DriverResource): DriverResource {
  const { apiVersion, kind, metadata, data = {} } = object;
  const identity = { apiVersion, kind, metadata };
  if (kind === CONFIG_MAPS.kind && metadata.name.endsWith(CONFIG_MAP_SUFFIX))
    return { ...identity, plaintextKeys: secretKeysInFile(data[PROPERTIES_FILE]) };
  if (kind === CONFIG_MAPS.kind && metadata.name.endsWith(EXECUTOR_TEMPLATE_SUFFIX))
    return { ...identity, plaintextKeys: secretsInTemplateFile(data[EXECUTOR_TEMPLATE_KEY]) };
  if (kind !== SECRETS.kind) return identity;
  const copied = Object.entries(data)
    .filter(([key]) => key.startsWith(COPIED_KEY_PREFIX))
    .map(([key, value]) => [key, Buffer.from(value, 'base64').toString()] as const);
  return { ...identity, stringData: Object.fromEntries(copied) };
}

interface Attempt extends Pick<AttemptResources, 'children' | 'driver'> {
  application: SparkApplicationModel;
}

/** Hides the spec's secrets, and those that the attempt took from Secrets. */
export const redactFor = ({ application, children }: Attempt, text: string): string =>
  redact([application.owner, ...children.filter(isSecret)], text);

/** Whether the driver mounts a Secret of ours that has gone. */
export function hasLostSecret({ children, driver }: Attempt): boolean {
  return Boolean(driver?.metadata.annotations?.[CONF_SECRET_ANNOTATION]) && !children.some(isSecret);
}

/** Whether an earlier release made the driver from this spec, with its secrets in ConfigMaps and pods. */
export const isPlaintextDigest = ({ digests }: SparkApplicationModel, recorded: string): boolean =>
  recorded !== digests().public && recorded === digests().whole;

/** Whether the spec has changed since the driver was made. Only the attempt's Secret can show an edit of a secret value. */
export function isEdited({ application, children }: Attempt, recorded: string): boolean {
  const { owner, digests } = application;
  if (recorded !== digests().public) return !isPlaintextDigest(application, recorded);
  const secret = children.find((each) => isSecret(each) && belongsTo(each, owner));
  return secret !== undefined && secret.metadata.annotations?.[SPEC_ANNOTATION] !== digests().whole;
}

function fieldShownBy({ kind, metadata }: KubeObject, fields: ApplicationFieldPaths): FieldPath {
  if (kind !== CONFIG_MAPS.kind) return fields.roles.driver;
  return metadata.name.endsWith(EXECUTOR_TEMPLATE_SUFFIX) ? fields.roles.executor : fields.conf;
}

/** Warns of secrets in an earlier release's driver and ConfigMaps, which are immutable and so cannot be mended. */
export function findPlaintextSecrets({ application, children }: Attempt): Finding[] {
  const remedy =
    'it goes with this attempt, and the next keeps them in a Secret; if the application has ended, delete it or this object';
  const { fields } = application;
  return children.flatMap((each: DriverResource) =>
    plaintextWarning(kindAndName(each), each.plaintextKeys ?? [], remedy, fieldShownBy(each, fields)),
  );
}
