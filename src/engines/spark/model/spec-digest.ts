// Digests that tell whether a driver was made from an application's present spec.
import { withoutDefaults } from '../../../schema/defaults.ts';
import { digest } from '../../../schema/json.ts';
import { hasPassword } from '../../../schema/secrets/secrets.ts';
import { applicationSpecSchema, type ApplicationSpec } from './application.ts';
import { hasSecretConf, secretKeysOf } from './secret-conf.ts';
import { moveSecrets } from './secret-templates.ts';

const URI_FIELDS = ['jars', 'pyFiles', 'sparkRFiles', 'files'] as const;

const fieldsWithLogins = (spec: ApplicationSpec): (typeof URI_FIELDS)[number][] =>
  URI_FIELDS.filter((field) => hasPassword(spec[field] ?? ''));

/** The spec with templates that refer to a Secret, and what that must hold. */
export function withTemplateSecretsMoved(
  given: ApplicationSpec,
  secretName?: string,
): { spec: ApplicationSpec; values: Record<string, string> } {
  const spec = { ...given };
  const values = {};
  for (const role of ['driver', 'executor'] as const) {
    const own = given[`${role}Spec`];
    const moved = moveSecrets(own?.podTemplateSpec, role, secretName);
    if (moved.template !== own?.podTemplateSpec)
      spec[`${role}Spec`] = { ...own, podTemplateSpec: moved.template };
    Object.assign(values, moved.values);
  }
  return { spec, values };
}

/** Whether its attempts need a Secret. */
export const hasSecrets = (spec: ApplicationSpec): boolean =>
  hasSecretConf(spec) ||
  fieldsWithLogins(spec).length > 0 ||
  Object.keys(withTemplateSecretsMoved(spec).values).length > 0;

/** Of whatever only a new driver can apply. Earlier releases put this one on pods and in status. */
export function wholeDigestOf(spec: ApplicationSpec): string {
  const { applicationTolerations, suspend, networkPolicy, ...rest } = spec;
  return digest(withoutDefaults(applicationSpecSchema, rest), 16);
}

const digests = new WeakMap<ApplicationSpec, string>();

const blanked = (keys: string[]): Record<string, string> => Object.fromEntries(keys.map((key) => [key, '']));

/** The same without the secret values, since a reader of the digest could test guesses against it. */
export function specDigestOf(spec: ApplicationSpec): string {
  const result =
    digests.get(spec) ??
    wholeDigestOf({
      ...withTemplateSecretsMoved(spec).spec,
      ...blanked(fieldsWithLogins(spec)),
      sparkConf: { ...spec.sparkConf, ...blanked(secretKeysOf(spec.sparkConf)) },
    });
  digests.set(spec, result);
  return result;
}

/** Whether an earlier release made the driver from this spec, with its secrets in ConfigMaps and pods. */
export const isFormerDigest = (spec: ApplicationSpec, recorded: string): boolean =>
  recorded !== specDigestOf(spec) && recorded === wholeDigestOf(spec);
