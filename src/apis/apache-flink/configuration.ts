// `spec.flinkConfiguration`: Flink's properties, mixed with settings for the operator.
import type { Properties } from '../../engines/flink/model/cluster.ts';
import { toJson } from '../../schema/json.ts';
import { isRecord, type KubeObject } from '../../schema/object.ts';
import { declareNestedSettings } from '../../schema/secrets/secrets.ts';
import { freeForm } from './field-types.ts';
import { siteDefaultsFor, type SiteDefaults } from './site-defaults.ts';

declareNestedSettings('flinkConfiguration');

export const configurationField = freeForm(
  "Flink's configuration. Nested keys are joined with dots, and lists with semicolons.",
);

export const LOG_FILES = ['log4j-console.properties', 'logback-console.xml'];

export interface ConfiguredSpec {
  flinkVersion?: string;
  flinkConfiguration?: Record<string, unknown>;
  /** No field of the CRD. A revision keeps here the defaults that its pods were launched with. */
  siteDefaults?: SiteDefaults;
}

export function flattenConfiguration(configuration: Record<string, unknown> = {}, prefix = ''): Properties {
  const entries = Object.entries(configuration).flatMap(([key, value]): [string, string][] => {
    if (isRecord(value)) return Object.entries(flattenConfiguration(value, `${prefix}${key}.`));
    const items = [value]
      .flat()
      .flatMap((item) => (item === null ? [] : typeof item === 'string' ? item : toJson(item)));
    return items.length > 0 ? [[prefix + key, items.join(';')]] : [];
  });
  return Object.fromEntries(entries);
}

/** The site's defaults for a cluster's pods: those that a launch has kept, or else today's. */
export function defaultsOf({ metadata }: KubeObject, spec: ConfiguredSpec): SiteDefaults {
  if (spec.siteDefaults) return spec.siteDefaults;
  const today = siteDefaultsFor(metadata.namespace, spec.flinkVersion);
  return { ...today, flinkConfiguration: withoutOperatorSettings(today.flinkConfiguration) };
}

/**
 * All the keys in force for a resource, the operator's among them, over the site's defaults. Later specs win, so a
 * session job gives its cluster's spec and then its own. The site's settings for the operator are always today's.
 */
export function effectiveConfiguration(owner: KubeObject, ...specs: ConfiguredSpec[]): Properties {
  const [cluster = {}] = specs;
  const today = siteDefaultsFor(owner.metadata.namespace, cluster.flinkVersion).flinkConfiguration;
  return Object.assign(
    Object.fromEntries(Object.entries(today).filter(([key]) => isOperatorSetting(key))),
    defaultsOf(owner, cluster).flinkConfiguration,
    ...specs.map((spec) => flattenConfiguration(spec.flinkConfiguration)),
  );
}

/** Whether the key is meant for the operator. Flink is not given it, and an edit of it restarts nothing. */
export const isOperatorSetting = (key: string): boolean =>
  /^(kubernetes\.operator|job\.autoscaler)\./.test(key);

export function withoutOperatorSettings(configuration: Properties): Properties {
  return Object.fromEntries(Object.entries(configuration).filter(([key]) => !isOperatorSetting(key)));
}
