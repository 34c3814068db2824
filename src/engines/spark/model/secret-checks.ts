// Findings about secrets that applications and clusters share. No message quotes a value.
import { formatPath, type FieldPath, type Finding } from '../../../schema/finding.ts';
import { invalid, refusal, warning } from '../../../schema/spec-findings.ts';
import { isPodKey, REDACTION_REGEX } from './secret-conf.ts';
import type { SparkFieldPaths, SparkModel } from './workload.ts';

export const readByOperator = (fields: SparkFieldPaths): string =>
  `the operator reads or sets this key itself, so it cannot come from a Secret; set it in ${formatPath(fields.conf)}`;

/** `whyNotFromSecret` says why a key cannot come from a Secret, for this kind. */
export function checkConfFromSecrets(
  { rawConf, confFromSecrets, fields }: SparkModel,
  whyNotFromSecret: (key: string) => string | undefined,
): Finding[] {
  const seen = new Set<string>();
  return confFromSecrets.flatMap(({ name }, index) => {
    const path = [...fields.confFromSecrets, index, 'name'];
    if (!/^spark\.[!-<>-~]+$/.test(name))
      return invalid(path, 'must start with "spark.", and be printable ASCII with no space and no "="');
    if (Object.hasOwn(rawConf, name))
      return invalid(path, `${formatPath(fields.conf)} has this key too; remove one`);
    if (seen.has(name)) return invalid(path, 'an earlier entry has this key too; remove one');
    seen.add(name);
    const problem =
      isPodKey(name) || name === REDACTION_REGEX ? readByOperator(fields) : whyNotFromSecret(name);
    return problem ? refusal(path, problem) : [];
  });
}

/** Warns of secrets that an earlier release, or another operator, left where the `view` role can read them. */
export function plaintextWarning(
  holder: string,
  keys: string[],
  remedy: string,
  field: FieldPath,
): Finding[] {
  if (keys.length === 0) return [];
  const fact = `${holder} was made before such values were kept in Secrets, and still shows ${keys.join(', ')}`;
  return [warning(field, `${fact}; ${remedy}`)];
}
