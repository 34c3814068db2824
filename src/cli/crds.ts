import { toCrd } from '../api/crd.ts';
import { KINDS } from '../operator/kinds.ts';
import { type OutputFormat, printObjects } from './output.ts';

/** Prints the CRD of every kind, and returns the exit code. */
export function printCrds({ output }: { output: OutputFormat }): number {
  printObjects(KINDS.map(toCrd), output);
  return 0;
}
