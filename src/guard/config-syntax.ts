// Parses Flink's two formats of configuration file.
import { parseDocument } from 'yaml';
import { isRecord } from '../schema/object.ts';

export type Entries = [key: string, value: string][];

/** The older file only looks like YAML: it has no quoting, and `#` starts a comment anywhere. */
export function flatEntries(text: string): Entries {
  const lines = text.replace(/#.*/g, '').split(/[\r\n]+/);
  return lines.flatMap((line): Entries => {
    const at = line.indexOf(': ');
    const [key, value] = [line.slice(0, at).trim(), line.slice(at + 2).trim()];
    return at > 0 && key && value ? [[key, value]] : [];
  });
}

export function parseYamlFile(text: string, path: string): Record<string, unknown> {
  // Scalars stay as they were written, so that a key made of digits is not rounded.
  const document = parseDocument(text, { schema: 'failsafe', customTags: ['null'], logLevel: 'error' });
  // The parser's own message quotes the line, which may hold a secret.
  const [error] = document.errors;
  if (error) throw new Error(`${path} is not valid YAML, at line ${error.linePos?.[0].line ?? 1}.`);
  const root: unknown = document.toJS() ?? {};
  if (!isRecord(root)) throw new Error(`${path} is not a map of Flink properties.`);
  return root;
}
