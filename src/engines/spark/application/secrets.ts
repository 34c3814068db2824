// What is kept of an attempt's ConfigMap and Secret, and what they say about its secrets.
import type { PodTemplate } from '../../../schema/embedded.ts';
import type { Finding } from '../../../schema/finding.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { redact } from '../../../schema/secrets/redact.ts';
import { CONFIG_MAPS, SECRETS } from '../../../kube/resources.ts';
import { kindAndName } from '../../../runtime/children/ownership.ts';
import { CONFIG_MAP_SUFFIX } from '../driver/configuration.ts';
import { EXECUTOR_TEMPLATE_KEY, EXECUTOR_TEMPLATE_SUFFIX } from '../driver/features.ts';
import { COPIED_KEY_PREFIX } from '../driver/secret.ts';
import type { SparkApplication } from '../model/application.ts';
import { CONF_SECRET_ANNOTATION, SPEC_ANNOTATION } from '../model/names.ts';
import { plaintextWarning } from '../model/secret-checks.ts';
import { PROPERTIES_FILE, secretKeysInFile } from '../model/secret-conf.ts';
import { secretsShownBy } from '../model/secret-templates.ts';
import { isFormerDigest, specDigestOf, wholeDigestOf } from '../model/spec-digest.ts';
import { belongsTo, type AttemptResources } from './attempt-resources.ts';

interface DriverResource extends KubeObject {
  data?: Record<string, string>;
  /** Of a Secret: the values of `sparkConfFrom`, which are hidden in messages. */
  stringData?: Record<string, string>;
  /** Not Kubernetes': the keys whose secret values a ConfigMap or a driver's pod holds. */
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

/** Companions are never edited, so little more than their identity is kept. */
export function projectDriverResource({
  apiVersion,
  kind,
  metadata,
  data = {},
}: DriverResource): DriverResource {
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
  application: SparkApplication;
}

/** Hides the spec's secrets, and those that the attempt took from Secrets. */
export const redactFor = ({ application, children }: Attempt, text: string): string =>
  redact([application, ...children.filter(isSecret)], text);

/** Whether the driver mounts a Secret of ours that has gone. */
export function hasLostSecret({ children, driver }: Attempt): boolean {
  return Boolean(driver?.metadata.annotations?.[CONF_SECRET_ANNOTATION]) && !children.some(isSecret);
}

/** Only the attempt's Secret has a digest that covers secret values. */
export function isEdited({ application, children }: Attempt, recorded: string): boolean {
  const { spec } = application;
  if (recorded !== specDigestOf(spec)) return !isFormerDigest(spec, recorded);
  const secret = children.find((each) => isSecret(each) && belongsTo(each, application));
  return secret !== undefined && secret.metadata.annotations?.[SPEC_ANNOTATION] !== wholeDigestOf(spec);
}

function fieldShownBy({ kind, metadata }: KubeObject): string {
  if (kind !== CONFIG_MAPS.kind) return 'driverSpec';
  return metadata.name.endsWith(EXECUTOR_TEMPLATE_SUFFIX) ? 'executorSpec' : 'sparkConf';
}

/** An earlier release's driver and its ConfigMaps are immutable, so they stay as they are. */
export function findPlaintextSecrets({ children }: Attempt): Finding[] {
  const remedy =
    'it goes with this attempt, and the next keeps them in a Secret; if the application has ended, delete it or this object';
  return children.flatMap((each: DriverResource) =>
    plaintextWarning(kindAndName(each), each.plaintextKeys ?? [], remedy, fieldShownBy(each)),
  );
}
