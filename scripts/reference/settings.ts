import { SPARK_OPERATOR_KEYS } from '../../src/apis/apache-spark/setting-keys.ts';
import { SETTINGS } from '../../src/runtime/settings/settings.ts';
import { code, prose, table } from './markdown.ts';

function defaultOf(value: unknown): string {
  if (typeof value === 'boolean') return value ? 'on' : 'off';
  if (Array.isArray(value)) return value.length > 0 ? code(value.join(',')) : '';
  return typeof value === 'string' || typeof value === 'number' ? code(String(value)) : '';
}

export function settingsPage(): string[] {
  const { prefix, aliases } = SPARK_OPERATOR_KEYS;
  const rows = SETTINGS.map(({ flag, argument, variable, default: fallback, description, isLive }) => [
    code(argument ? `${flag} ${argument}` : flag),
    code(variable),
    defaultOf(fallback),
    isLive ? 'yes' : '',
    prose(description),
  ]);
  return [
    '# Settings',
    'The settings of `spillway run`. A live override beats a flag; then come the environment variable, the ' +
      'file and the default. In a file or a ConfigMap, the key is the flag without its leading dashes. An empty ' +
      'value there or in a variable counts as unset, and a switch is `true` or `false`. A bad value ends the ' +
      'process at start, with a message that says what is allowed. [Configuration](configuration.md) ' +
      'explains the files, and how live settings change.',
    table(['Flag', 'Variable', 'Default', 'Live', 'Meaning'], rows),
    "## The Spark operator's keys",
    `After ${code(prefix)}, these work in files and ConfigMaps too; see [the differences](migration.md#its-settings).`,
    table(
      ['Key', 'Setting'],
      SETTINGS.flatMap(({ key, name }) => (aliases[key] ? [[code(aliases[key]), code(name)]] : [])),
    ),
  ];
}
