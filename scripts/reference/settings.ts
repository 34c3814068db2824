import { SETTINGS } from '../../src/runtime/settings.ts';
import { code, prose, table } from './markdown.ts';

function defaultOf(value: unknown): string {
  if (typeof value === 'boolean') return value ? 'on' : 'off';
  if (Array.isArray(value)) return value.length > 0 ? code(value.join(',')) : '';
  return typeof value === 'string' || typeof value === 'number' ? code(String(value)) : '';
}

export function settingsPage(): string[] {
  const rows = SETTINGS.map(({ flag, argument, variable, default: fallback, description }) => [
    code(argument ? `${flag} ${argument}` : flag),
    code(variable),
    defaultOf(fallback),
    prose(description),
  ]);
  return [
    '# Settings',
    'The settings of `spillway run`. A flag beats its environment variable, which beats the default. An empty ' +
      'variable counts as unset, and the variable of a switch is `true` or `false`. A bad value ends the ' +
      'process at start, with a message that says what is allowed.',
    table(['Flag', 'Variable', 'Default', 'Meaning'], rows),
  ];
}
