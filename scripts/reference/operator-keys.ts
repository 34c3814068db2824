import { OPERATOR_KEYS, OPERATOR_PREFIX } from '../../src/apis/apache-flink/operator-keys.ts';
import { code, prose, table } from './markdown.ts';

export function operatorKeysPage(): string[] {
  const rows = Object.entries(OPERATOR_KEYS).map(([name, key]) => [
    code(name),
    'usual' in key ? code(key.usual) : '',
    prose(key.meaning),
    'isOfPods' in key ? 'No' : 'Yes',
  ]);
  return [
    "# Keys of Apache's Flink operator",
    `Spillway acts on these keys under ${code(OPERATOR_PREFIX)}, in the \`flinkConfiguration\` of a [FlinkDeployment](flink-deployment.md) or a FlinkSessionJob, or in the site's defaults. A FlinkSessionJob also has its cluster's. An edit of one restarts nothing. Durations are Flink's, such as \`6h\` or \`10 min\`.`,
    "A resource's other keys under that prefix or under `job.autoscaler.` do nothing, and nor does a value that cannot be read. `spillway validate` and the condition `FieldsIgnored` name each.",
    table(['Key', 'Default', 'Meaning', 'For a FlinkSessionJob'], rows),
  ];
}
