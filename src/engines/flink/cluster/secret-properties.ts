// Finds the values of the properties that come from the user's Secrets. A revision's own Secret keeps the last good
// values, so a Secret that is deleted or spoiled later stops no pod from starting again.
import { isUtf8 } from 'node:buffer';
import type { Secret } from '../../../kube/objects.ts';
import { stalled } from '../../../schema/conditions.ts';
import { describeFinding, type Finding } from '../../../schema/finding.ts';
import { toJson } from '../../../schema/json.ts';
import { isRecord } from '../../../schema/object.ts';
import type { SecretSetting } from '../../../schema/secrets/secret-settings.ts';
import { warning } from '../../../schema/spec-findings.ts';
import { launchNumber } from '../lifecycle/record.ts';
import type { ClusterModel, Properties } from '../model/cluster.ts';
import { fieldName } from '../model/fields.ts';
import { bytesIn } from '../model/secrets.ts';
import { fitsFlatFile, FLAT_FILE, mayReadFlatFile } from '../render/config-files.ts';
import { isRevisionSecret } from '../revisions.ts';
import type { SpecAssessment } from './assess-spec.ts';
import type { LiveChildren } from './live-children.ts';

const LAST_VALUES_KEY = 'properties-from.json';

export interface SecretProperties {
  /** The values by key. Absent unless every property has one, from its Secret or kept from an earlier reading. */
  properties?: Properties;
  /** The entry in which a revision's Secret keeps those values. */
  kept: Record<string, string>;
  problems: Finding[];
}

type SecretValue = { value: string; problem?: undefined } | { value?: undefined; problem: string };

const addressOf = ({ secretKeyRef: { name, key } }: SecretSetting): string => `${name}/${key}`;

export function secretNamesIn(models: ClusterModel[]): string[] {
  const settings = models.flatMap(({ secretProperties = [] }) => secretProperties);
  return [...new Set(settings.map(({ secretKeyRef }) => secretKeyRef.name))];
}

/** Flink's older file also drops an empty value, and the blanks and control characters around any other. */
function fits(model: ClusterModel, value: string): boolean {
  return !mayReadFlatFile(model.version) || (fitsFlatFile(value) && /^[^\0- ](.*[^\0- ])?$/s.test(value));
}

function read(
  { secretKeyRef: { name, key } }: SecretSetting,
  model: ClusterModel,
  secret?: Secret,
): SecretValue {
  if (!secret) return { problem: `Secret ${name} does not exist; create it in this namespace` };
  const bytes = bytesIn(secret, key);
  if (!bytes) return { problem: `Secret ${name} has no key ${key}; add it, or name another` };
  const subject = `key ${key} of Secret ${name}`;
  if (!isUtf8(bytes)) return { problem: `${subject} is not UTF-8 text; mount a binary file as a volume` };
  // `echo` and most editors end a file with a line break, which is no part of the password.
  const value = bytes.toString().replace(/\r?\n$/, '');
  if (fits(model, value)) return { value };
  const fault = 'is empty, has blanks around it, or holds "#" or a line break';
  const remedy = `change the value, or use Flink 1.19 or later and set ${fieldName(model.fields.version)}`;
  return { problem: `${subject} ${fault}, which ${FLAT_FILE} cannot hold; ${remedy}` };
}

function keptValuesIn(secret: Secret): Record<string, unknown> {
  try {
    const kept: unknown = JSON.parse(bytesIn(secret, LAST_VALUES_KEY)?.toString() ?? '{}');
    return isRecord(kept) ? kept : {};
  } catch {
    return {};
  }
}

function lastValueOf(
  setting: SecretSetting,
  model: ClusterModel,
  { children }: LiveChildren,
): string | undefined {
  return children
    .filter(isRevisionSecret)
    .sort((a, b) => launchNumber(b.metadata.name) - launchNumber(a.metadata.name))
    .map((secret) => keptValuesIn(secret)[addressOf(setting)])
    .find((value): value is string => typeof value === 'string' && fits(model, value));
}

export function resolveSecretProperties(model: ClusterModel, liveChildren: LiveChildren): SecretProperties {
  const problems: Finding[] = [];
  const found = (model.secretProperties ?? []).map((setting, i) => {
    const { value, problem } = read(
      setting,
      model,
      liveChildren.propertySecrets?.get(setting.secretKeyRef.name),
    );
    if (problem)
      problems.push(warning([...model.fields.secretProperties, i], `for ${setting.name}, ${problem}`));
    return { setting, value: value ?? lastValueOf(setting, model, liveChildren) };
  });
  if (found.some(({ value }) => value === undefined)) return { kept: {}, problems };
  const byAddress = Object.fromEntries(found.map(({ setting, value }) => [addressOf(setting), value]));
  return {
    properties: Object.fromEntries(found.map(({ setting, value = '' }) => [setting.name, value])),
    kept: found.length > 0 ? { [LAST_VALUES_KEY]: toJson(byAddress) } : {},
    problems,
  };
}

/** A spec whose Secrets cannot be used is not launched. Pods that already run go on with the last values. */
export function withSecretProblems(
  assessment: SpecAssessment,
  model: ClusterModel,
  liveChildren: LiveChildren,
): SpecAssessment {
  if (assessment.specError || !liveChildren.propertySecrets) return assessment;
  const { properties, problems } = resolveSecretProperties(model, liveChildren);
  if (problems.length === 0) return assessment;
  if (assessment.isChanged || !properties)
    return { ...assessment, specError: stalled('SecretUnusable', problems.map(describeFinding).join('\n')) };
  const warnings = problems.map((each) => ({
    ...each,
    message: `${each.message}. Until then the pods keep the last value`,
  }));
  return { ...assessment, findings: [...assessment.findings, ...warnings] };
}

/** A source for the redactor, which knows a Secret's values to be secret whatever their keys are. */
export function secretPropertyValues(models: ClusterModel[], liveChildren: LiveChildren): object | undefined {
  const stringData = models.map((model) => resolveSecretProperties(model, liveChildren).properties);
  return secretNamesIn(models).length > 0 ? { kind: 'Secret', stringData } : undefined;
}
