// Hides a spec's secrets, and keeps its shape down to the lines of each text. The masking knows no kind, and
// errs towards hiding too much, since a plan ends up in logs and pull requests.
import { isRecord } from '../object.ts';
import { HIDDEN, redact } from './redact.ts';
import { isSecretName } from './secret-names.ts';
import { followsSecretFlag, isSecretMember, propertyPathOf } from './secrets.ts';

/** Hides the rest of a line after a sensitive name, with the lines that continue it, and private keys. */
function maskText(text: string): string {
  let isContinued = false;
  let isInKey = false;
  const lines = text.split('\n').map((line) => {
    const wasHiding = isContinued || isInKey;
    isInKey = (isInKey || /BEGIN[A-Z ]* PRIVATE KEY/.test(line)) && !line.includes('-----END');
    const name = [...line.matchAll(/([\w.-]{1,255})["']?([=:]\s*|\s+)(?=\S)/g)].find(([, word]) =>
      isSecretName(word ?? ''),
    );
    isContinued = (isContinued || name !== undefined) && /\\\r?$/.test(line);
    if (wasHiding || line.includes('PRIVATE KEY')) return HIDDEN;
    const shown = name ? line.slice(0, name.index + name[0].length) + HIDDEN : line;
    // A URL's query may be a signature, under any name.
    return redact([], shown).replace(/\S+/g, (word) =>
      word.includes('://') ? word.replace(/\?.*/, `?${HIDDEN}`) : word,
    );
  });
  return lines.join('\n');
}

export function masked(value: unknown, isSecret = false, parent?: string[]): unknown {
  if (Array.isArray(value))
    return value.map((item, index) => masked(item, isSecret || followsSecretFlag(value, index)));
  if (isRecord(value)) {
    const entries = Object.entries(value).map(([key, member]) => {
      const path = propertyPathOf(parent, key);
      return [key, masked(member, isSecret || isSecretMember(value, key, path), path)];
    });
    return Object.fromEntries(entries);
  }
  if (!isSecret || typeof value === 'boolean') return typeof value === 'string' ? maskText(value) : value;
  return String(value)
    .split('\n')
    .map(() => HIDDEN)
    .join('\n');
}
