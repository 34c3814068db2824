// Digests that tell whether a driver was made from an application's present spec. Pods and status store them.
import { withoutDefaults } from '../../../schema/defaults.ts';
import { digest } from '../../../schema/json.ts';
import type { SpecDigests } from '../../../engines/spark/model/application.ts';
import { secretKeysOf } from '../../../engines/spark/model/secret-conf.ts';
import { moveSecrets } from '../../../engines/spark/model/secret-templates.ts';
import { hasPassword } from '../../../schema/secrets/secret-patterns.ts';
import { applicationSpecSchema, URI_FIELDS, type ApplicationSpec } from './schema.ts';

/** Covers whatever only a new driver can apply. */
function digestSpec({ applicationTolerations, suspend, networkPolicy, ...rest }: ApplicationSpec): string {
  return digest(withoutDefaults(applicationSpecSchema, rest), 16);
}

const blanked = (keys: string[]): Record<string, string> => Object.fromEntries(keys.map((key) => [key, '']));

function withoutSecretValues(given: ApplicationSpec): ApplicationSpec {
  const { sparkConf = {} } = given;
  const spec = {
    ...given,
    ...blanked(URI_FIELDS.filter((field) => hasPassword(given[field] ?? ''))),
    sparkConf: { ...sparkConf, ...blanked(secretKeysOf(sparkConf)) },
  };
  for (const role of ['driver', 'executor'] as const) {
    const own = given[`${role}Spec`];
    if (own)
      spec[`${role}Spec`] = { ...own, podTemplateSpec: moveSecrets(own.podTemplateSpec, role).template };
  }
  return spec;
}

const known = new WeakMap<ApplicationSpec, SpecDigests>();

export function specDigestsOf(spec: ApplicationSpec): SpecDigests {
  const digests = known.get(spec) ?? {
    public: digestSpec(withoutSecretValues(spec)),
    whole: digestSpec(spec),
  };
  known.set(spec, digests);
  return digests;
}
