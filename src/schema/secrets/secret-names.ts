// Judges by its name whether a setting, variable, flag or field holds a secret.

/** These patterns see a name as lower-case words with one space between them. */
const SECRET_WORD =
  /(passw(or)?d|passphrase|secret|token|credential|jaas|signature|authorization)s?\d*\b|\b(sas|user info|connection ?string|auth ?params|basic auth|(http|exporter) headers|artifacts http header)\b|(api|access|account|service|secret|private|encryption|keystore|signing|license|master|shared|app|sse) ?key(s|id)?\d*\b/;
/** These words are too common to count anywhere but at the end of a name. */
const SECRET_LAST_WORD = /(pwd|\b(db|pg|ssh|key|store|admin|root|user)?pass|\bpw|\bauth|\bsig)\d*$/;
/** A name that ends like this says where a secret is kept or how it is used, and holds none. */
const DESCRIPTIVE_LAST_WORD =
  /\b(credentials? source|names?|namespace|refs?|(secret|credentials?|token) id|arn|files?|path|dir|directory|location|url|uri|endpoint|providers?|class|impl|type|mode|method|algorithm|enabled?|region|length|ratio|interval|backoff|timeout|ttl|ms|seconds)$/;
/** A name that starts like this counts something, such as a model's tokens. */
const COUNT = /^(max|min|num)\b/;
/** These settings list Kubernetes Secrets by name. */
const SECRET_REFERENCE = /pull secrets?$|\bsecret key ref\b|\bkubernetes (\w+ )?secrets\b/;

/** Values that are switches, or are hidden already. */
const HARMLESS_VALUE =
  /^(|true|false|yes|no|on|off|none|null|required|requested|optional|basic|simple|kerberos|\*{3}\W*)$/i;

/** A value that only points to a variable or a config provider. */
export const isPlaceholder = (value: string): boolean => /^(\$[A-Z_]+|\$\(\w+\)|\$\{[^}]*\})$/.test(value);

const wordsOf = (name: string): string =>
  name
    // Of an annotation's key or an override's path, only the last part names the value.
    .slice(Math.max(name.lastIndexOf('/') + 1, name.length - 300))
    .replace(/([a-z\d])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .replace(/[^a-z\d]+/g, ' ')
    .trim();

/** A quick test that nearly every other name fails. */
export const mayNameSecret = (name: string): boolean =>
  /pass|pw|secret|token|cred|jaas|sig|auth|sas|info|string|header|key/i.test(name);

export function isSecretName(name: string): boolean {
  if (!mayNameSecret(name)) return false;
  const words = wordsOf(name);
  return (
    (SECRET_WORD.test(words) || SECRET_LAST_WORD.test(words)) &&
    !DESCRIPTIVE_LAST_WORD.test(words) &&
    !COUNT.test(words) &&
    !SECRET_REFERENCE.test(words)
  );
}

/** Whether the whole value is a secret, because of the name that it is given under. */
export function isNamedSecret(name: string, value: string): boolean {
  // STRIPE_KEY holds a secret and PARTITION_KEY does not, which only the value shows.
  if (/[_.-]key$/i.test(name) && /^(?=.*\d)(?=.*[a-z])[\w+=-]{20,255}$/i.test(value)) return true;
  if (!isSecretName(name) || HARMLESS_VALUE.test(value.trim()) || isPlaceholder(value.trim())) return false;
  // GOOGLE_APPLICATION_CREDENTIALS and the shell's PWD hold paths.
  return !(/credentials$|^pwd$/i.test(name) && value.startsWith('/'));
}
