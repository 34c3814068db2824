// Findings about secrets that both kinds have. No message quotes a value.
import type { Finding } from '../../../schema/finding.ts';
import { invalid, refusal, warning } from '../../../schema/spec-findings.ts';
import { isPodKey, REDACTION_REGEX, type SecretConfigured } from './secret-conf.ts';

export const READ_BY_OPERATOR =
  'the operator reads or sets this key itself, so it cannot come from a Secret; set it in sparkConf';

/** `whyNotFromSecret` says why a key cannot come from a Secret, for this kind. */
export function checkConfFrom(
  { sparkConf = {}, sparkConfFrom = [] }: SecretConfigured,
  whyNotFromSecret: (key: string) => string | undefined,
): Finding[] {
  const seen = new Set<string>();
  return sparkConfFrom.flatMap(({ name }, index) => {
    const path = ['sparkConfFrom', index, 'name'];
    if (!/^spark\.[!-<>-~]+$/.test(name))
      return invalid(path, 'must start with "spark.", and be printable ASCII with no space and no "="');
    if (Object.hasOwn(sparkConf, name)) return invalid(path, 'sparkConf has this key too; remove one');
    if (seen.has(name)) return invalid(path, 'an earlier entry has this key too; remove one');
    seen.add(name);
    const problem = isPodKey(name) || name === REDACTION_REGEX ? READ_BY_OPERATOR : whyNotFromSecret(name);
    return problem ? refusal(path, problem) : [];
  });
}

/** For secrets that an earlier release, or another operator, left where the `view` role can read them. */
export function plaintextWarning(
  holder: string,
  keys: string[],
  remedy: string,
  field = 'sparkConf',
): Finding[] {
  if (keys.length === 0) return [];
  const fact = `${holder} was made before such values were kept in Secrets, and still shows ${keys.join(', ')}`;
  return [warning([field], `${fact}; ${remedy}`)];
}
