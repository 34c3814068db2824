// The checks of Spark's properties that applications and clusters share. No message quotes a value, since any
// may be a secret.
import type { Finding } from '../../../schema/finding.ts';
import { invalid, unused } from '../../../schema/spec-findings.ts';
import { STRING_FORMATS, type TextRule } from '../../../manifests/string-formats.ts';
import { formatCount, MAX_LIST_OF_MAPS } from '../../../manifests/limits.ts';
import { checkLabels } from '../../../manifests/metadata.ts';
import { itemsOf, K8S, type Conf } from './conf.ts';
import { VERSION_LABEL } from './names.ts';
import type { SparkFieldPaths, SparkModel } from './workload.ts';

/** What the value of each of these keys must be, if it is set. */
export interface ValueRule {
  keys: string[];
  accepts: (value: string) => boolean;
  must: string;
}

export const portRule = (lowest: number, keys: string[]): ValueRule => ({
  keys,
  accepts: (value) => /^\d{1,5}$/.test(value) && Number(value) >= lowest && Number(value) < 2 ** 16,
  must: `a port, from ${lowest} to 65535`,
});

export const choiceRule = (key: string, values: string[]): ValueRule => ({
  keys: [key],
  accepts: (value) => values.includes(value),
  must: `one of ${values.map((value) => `"${value}"`).join(', ')}`,
});

/** An empty value counts as absent. */
const formRule = ({ accepts, message }: TextRule, keys: string[]): ValueRule => ({
  keys,
  accepts: (value) => value === '' || accepts(value),
  must: message.replace(/^must be /, ''),
});

/** A list is limited, since each of its items becomes a part of a pod. */
export const listRule = (key: string): ValueRule => ({
  keys: [key],
  accepts: (value) => itemsOf(value).length <= MAX_LIST_OF_MAPS,
  must: `a list of at most ${formatCount(MAX_LIST_OF_MAPS)} items`,
});

const COMMON_RULES = [
  choiceRule(`${K8S}.container.image.pullPolicy`, ['Always', 'IfNotPresent', 'Never']),
  formRule(STRING_FORMATS.image, [`${K8S}.container.image`]),
  listRule(`${K8S}.container.image.pullSecrets`),
];

export function checkConf(
  { conf, fields }: { conf: Conf; fields: SparkFieldPaths },
  rules: ValueRule[],
): Finding[] {
  return [
    ...Object.keys(conf)
      .filter((key) => !key.startsWith('spark.'))
      .map((key) => unused(fields.property(key), 'Spark reads only the keys that start with "spark."')),
    ...[...COMMON_RULES, ...rules].flatMap(({ keys, accepts, must }) =>
      keys
        .filter((key) => conf[key] !== undefined && !accepts(conf[key]))
        .map((key) => invalid(fields.property(key), `must be ${must}`)),
    ),
  ];
}

export function checkSparkVersion({ sparkVersion, fields }: SparkModel): Finding[] {
  return checkLabels({ [VERSION_LABEL]: sparkVersion }, []).map(({ message }) =>
    invalid(fields.sparkVersion, `it becomes a label, so ${message}`),
  );
}
