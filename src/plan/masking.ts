// A spec with its secrets hidden, and its shape kept down to the lines of each text. It knows no kind, and
// hides too much sooner than too little: a plan ends up in logs and pull requests.
import { isRecord } from '../api/object.ts';
import { hideSecrets, isSensitiveName } from '../api/secrets.ts';

export const HIDDEN = '***';

const ALSO_SENSITIVE =
  /passphrase|(^|[^a-z])(pass|pwd|auth)($|[^a-z.])|authorization|user\.info|connection\.?string|(keystore|private|encryption)[._-]?key/i;
/** These say where a secret is. */
const REFERENCE =
  /^(\w*[sS]ecretName|\w*[pP]ullSecrets?|secret(Key)?Ref|sslSecrets|\w+(SSLCert|SASL)Secret)$/;
/** An override does not show the name of what it sets there. */
const BLIND_PATH = /\/(data|stringData|env\w*|\w*args|command)(\/|$)/i;

const isSensitive = (name: unknown): boolean =>
  typeof name === 'string' && (isSensitiveName(name) || ALSO_SENSITIVE.test(name));

const isReference = (key: string, member: unknown): boolean =>
  REFERENCE.test(key) || (key === 'secret' && isRecord(member) && 'secretName' in member);

/** Hides the rest of a line after a sensitive name, with the lines that continue it, and private keys. */
function maskText(text: string): string {
  let isContinued = false;
  let isInKey = false;
  const lines = text.split('\n').map((line) => {
    const wasHiding = isContinued || isInKey;
    isInKey = (isInKey || /BEGIN[A-Z ]* PRIVATE KEY/.test(line)) && !line.includes('-----END');
    const name = [...line.matchAll(/([\w.-]{1,255})["']?([=:]\s*|\s+)(?=\S)/g)].find(([, word]) =>
      isSensitive(word),
    );
    isContinued = (isContinued || name !== undefined) && /\\\r?$/.test(line);
    if (wasHiding || line.includes('PRIVATE KEY')) return HIDDEN;
    const shown = name ? line.slice(0, name.index + name[0].length) + HIDDEN : line;
    // A URL's query may be a signature, under any name.
    return hideSecrets({}, shown).replace(/\S+/g, (word) =>
      word.includes('://') ? word.replace(/\?.*/, `?${HIDDEN}`) : word,
    );
  });
  return lines.join('\n');
}

function isSecretMember(holder: Record<string, unknown>, key: string): boolean {
  if (holder.kind === 'Secret' && (key === 'data' || key === 'stringData')) return true;
  const paths = [holder.path, holder.subPath, holder.fieldPath].filter((path) => typeof path === 'string');
  const isNamed =
    isSensitive(holder.name) || paths.some((path) => isSensitive(path) || BLIND_PATH.test(path));
  return isSensitive(key) || (key === 'value' && isNamed);
}

/** Adds what it hides whole to `found`, so that it can be kept out of messages too. */
export function masked(value: unknown, found: Set<string>, isSecret = false): unknown {
  if (Array.isArray(value)) {
    const followsFlag = (index: number): boolean =>
      isSensitive(value[index - 1]) && /^-[\w.-]+$/.test(value[index - 1]);
    return value.map((item, index) => masked(item, found, isSecret || followsFlag(index)));
  }
  if (isRecord(value)) {
    const entries = Object.entries(value).map(([key, member]) => [
      key,
      masked(member, found, isSecret || (!isReference(key, member) && isSecretMember(value, key))),
    ]);
    return Object.fromEntries(entries);
  }
  if (!isSecret || typeof value === 'boolean') return typeof value === 'string' ? maskText(value) : value;
  found.add(String(value));
  return String(value)
    .split('\n')
    .map(() => HIDDEN)
    .join('\n');
}
