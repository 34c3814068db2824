const SENSITIVE =
  'password|passwd|secret|token|credential|jaas|api[-_.]?key|access[-_.]?key|account[-_.]?key|service[-_.]?key|signature';
const SENSITIVE_NAME = new RegExp(SENSITIVE, 'i');
const SENSITIVE_ASSIGNMENT = new RegExp(
  `((?:${SENSITIVE}|\\bsig)[\\w.-]{0,40}=)("[^"]*"|'[^']*'|[^\\s&;,]+)`,
  'gi',
);
// A secret key may hold a slash or an @, but digits before a slash are a port.
const URL_USER = /(:\/\/)[^/\s@:]*:(?!\d*\/)[^\s@]*(?:@[^/\s@]*)*@/g;
const HIDDEN = '***';

/** Each word is searched only up to its last @, since every search that fails reads on to the end. */
function hideUrlUsers(text: string, mask: string): string {
  return text.replace(/\S+/g, (word) => {
    const end = word.lastIndexOf('@') + 1;
    return word.slice(0, end).replace(URL_USER, `$1${mask}@`) + word.slice(end);
  });
}

export function hasPassword(url: string): boolean {
  return url.includes('@') && hideUrlUsers(url, '') !== url;
}

export const isSensitiveName = (name: string): boolean => SENSITIVE_NAME.test(name);

/** Where a spec may hold a secret under a name. */
interface NamedValues {
  properties?: Record<string, string>;
  env?: { name: string; value?: string }[];
  args?: string[];
}

/** Hides the values that have a sensitive name, and anything that looks like a credential. */
export function hideSecrets({ properties = {}, env = [], args = [] }: NamedValues, text: string): string {
  const named: [string, string | undefined][] = [
    ...Object.entries(properties),
    ...env.map(({ name, value }): [string, string | undefined] => [name, value]),
    ...args.map((arg, i): [string, string | undefined] =>
      arg.includes('=')
        ? [arg.slice(0, arg.indexOf('=')), arg.slice(arg.indexOf('=') + 1)]
        : [arg, args[i + 1]],
    ),
  ];
  let clean = text;
  for (const [name, value = ''] of named) {
    // Hiding every "true" or "1" would only garble the text.
    if (value.trim().length > 5 && SENSITIVE_NAME.test(name)) clean = clean.replaceAll(value.trim(), HIDDEN);
  }
  return hideUrlUsers(clean, HIDDEN).replace(SENSITIVE_ASSIGNMENT, `$1${HIDDEN}`);
}
