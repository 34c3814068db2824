import { formatPosition } from '../manifests/diagnostic.ts';
import { print } from './output.ts';
import { protectionNote } from './protection-notes.ts';
import { printable, validateManifests, type ManifestFlags } from './validate-manifests.ts';

const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? '' : 's'}`;

/** Prints every problem in `files`, what each job's state would survive, and a summary, and returns the exit code. */
export async function validate(files: string[], flags: ManifestFlags): Promise<number> {
  const { checked, skipped, errors, warnings, entries } = await validateManifests(
    files,
    process.stdout,
    flags,
  );
  const sound = entries.flatMap(({ admitted }) => admitted ?? []);
  for (const each of entries) {
    const [heading, ...lines] = protectionNote(each, sound);
    if (!heading) continue;
    const subject = `${formatPosition(each.place)}: note: ${each.admitted?.kind} ${each.admitted?.metadata.name}`;
    print(process.stdout, `${[`${subject}: ${heading}`, ...lines].map(printable).join('\n  ')}\n`);
  }
  const objects = `${count(checked, 'object')} checked${skipped > 0 ? `, ${skipped} skipped` : ''}`;
  print(process.stdout, `${objects}: ${count(errors, 'error')}, ${count(warnings, 'warning')}\n`);
  return errors > 0 ? 1 : 0;
}
