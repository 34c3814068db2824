import { toCrd } from '../api/crd.ts';
import { ENGINE_KINDS, KINDS } from '../operator/kinds.ts';
import type { Settings } from '../runtime/settings.ts';
import { type OutputFormat, printObjects } from './output.ts';

/** Prints the CRDs that a role needs, and returns the exit code. */
export function printCrds({ output, role }: { output: OutputFormat; role: Settings['role'] }): number {
  printObjects((role === 'hub' ? KINDS : ENGINE_KINDS).map(toCrd), output);
  return 0;
}
