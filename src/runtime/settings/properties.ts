// Files of settings: Java's .properties syntax, but in UTF-8.
import { readFile, stat } from 'node:fs/promises';
import { BROKEN_ESCAPE, scanProperties } from '../../schema/java-properties.ts';

/** One key and its value, from a file or a ConfigMap. */
export interface SettingEntry {
  key: string;
  value: string;
  /** Where the entry was written, for messages. */
  place: string;
}

/** As much as a ConfigMap holds. */
const MAX_BYTES = 2 ** 20;

/** Of a key that is repeated, only the last entry is kept. Throws for a malformed `\u`. */
export function parseProperties(text: string, file: string): SettingEntry[] {
  const entries = new Map<string, SettingEntry>();
  for (const { key, value, line, hasBrokenEscape } of scanProperties(text)) {
    const place = `${file}:${line}`;
    if (hasBrokenEscape) throw new Error(`${place}: ${BROKEN_ESCAPE}`);
    entries.set(key, { key, value, place });
  }
  return [...entries.values()];
}

/**
 * The text of a .properties file, less a leading BOM. The path is opened afresh each time, so a swapped symlink
 * is followed.
 */
export async function readPropertiesText(file: string): Promise<string> {
  const found = await stat(file);
  // A pipe would never end.
  if (!found.isFile()) throw new Error(`${file} is not a regular file; name the file itself`);
  if (found.size > MAX_BYTES) throw new Error(`${file} is larger than 1 MiB, so it is no file of settings`);
  const text = new TextDecoder().decode(await readFile(file));
  if (text.includes('\0')) throw new Error(`${file}:1: the file is UTF-16, or not text; save it as UTF-8`);
  return text;
}
