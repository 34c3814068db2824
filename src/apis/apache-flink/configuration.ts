// `spec.flinkConfiguration`: Flink's properties, mixed with settings for the operator.
import type { Properties } from '../../engines/flink/model/cluster.ts';
import { toJson } from '../../schema/json.ts';
import { isRecord, type KubeObject } from '../../schema/object.ts';
import { freeForm } from './field-types.ts';

export const configurationField = freeForm(
  "Flink's configuration. Nested keys are joined with dots, and lists with semicolons.",
);

export interface ConfiguredSpec {
  flinkVersion?: string;
  flinkConfiguration?: Record<string, unknown>;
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

/**
 * All the keys in force for a resource, the operator's among them. Later specs win, so a session job gives its
 * cluster's spec and then its own.
 */
export function effectiveConfiguration(_owner: KubeObject, ...specs: ConfiguredSpec[]): Properties {
  return Object.assign({}, ...specs.map((spec) => flattenConfiguration(spec.flinkConfiguration)));
}

/** Whether the key is meant for the operator. Flink is not given it, and an edit of it restarts nothing. */
export const isOperatorSetting = (key: string): boolean =>
  /^(kubernetes\.operator|job\.autoscaler)\./.test(key);

export function withoutOperatorSettings(configuration: Properties): Properties {
  return Object.fromEntries(Object.entries(configuration).filter(([key]) => !isOperatorSetting(key)));
}
