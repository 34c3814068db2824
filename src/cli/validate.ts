import { print } from './output.ts';
import { review } from './review.ts';

const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? '' : 's'}`;

/** Prints every problem in `files` and a summary, and returns the exit code. */
export async function validate(files: string[]): Promise<number> {
  const { checked, skipped, errors, warnings } = await review(files, process.stdout);
  const objects = `${count(checked, 'object')} checked${skipped > 0 ? `, ${skipped} skipped` : ''}`;
  print(process.stdout, `${objects}: ${count(errors, 'error')}, ${count(warnings, 'warning')}\n`);
  return errors > 0 ? 1 : 0;
}
