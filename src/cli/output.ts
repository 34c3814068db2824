// Writes commands' output as text, JSON or YAML.
import { toJson } from '../schema/json.ts';
import { toYaml } from '../manifests/yaml-output.ts';
import { escapeControlsByLine } from './terminal.ts';

export type OutputFormat = 'yaml' | 'json';

function onWriteError(error: NodeJS.ErrnoException): void {
  // A reader that has seen enough, such as `head`, is no failure. A full disk is.
  if (error.code === 'EPIPE') return;
  process.stderr.write(`error: cannot write the output: ${error.message}\n`);
  process.exit(1);
}

/** A pipe takes large output in pieces, so callers set `process.exitCode` and never call `process.exit`. */
export function print(stream: NodeJS.WriteStream, text: string): void {
  if (!stream.listeners('error').includes(onWriteError)) stream.on('error', onWriteError);
  stream.write(text);
}

/** Prints objects as `kubectl apply -f -` takes them: YAML documents, or one JSON `List`. */
export function printObjects(items: readonly object[], format: OutputFormat): void {
  const text =
    format === 'yaml' ? toYaml(items) : `${toJson({ apiVersion: 'v1', kind: 'List', items }, 2)}\n`;
  print(process.stdout, text);
}

/** Prints a command's own result as one document. */
export function printResult(result: object, format: OutputFormat): void {
  print(
    process.stdout,
    escapeControlsByLine(format === 'yaml' ? toYaml([result]) : `${toJson(result, 2)}\n`),
  );
}
