// Finds a username and password in a listener's JAAS setting, so that the operator can log in as brokers do.
import type { KafkaConfig } from './properties.ts';

export const SASL_MECHANISMS = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512'] as const;

interface Login {
  mechanism: (typeof SASL_MECHANISMS)[number];
  username: string;
  password: string;
}

/** A comment, a quoted text, a word or a sign, as Java's StreamTokenizer has them. */
const TOKEN = /\/\*[^]*?(?:\*\/|$)|\/.*|"((?:[^"\\\n]|\\.)*)"?|'((?:[^'\\\n]|\\.)*)'?|([^\s;="'/]+)|([;=])/g;
const CONTROLS: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

function unescape(quoted: string): string {
  return quoted.replace(
    /\\(?:([0-3][0-7]{0,2}|[4-7][0-7]?)|(.))/g,
    (_, octal?: string, other: string = '') =>
      octal ? String.fromCharCode(Number.parseInt(octal, 8)) : (CONTROLS[other] ?? other),
  );
}

/** The options of a JAAS setting, which follow its module and flag. */
function optionsOf(jaas: string): Map<string, string> {
  const options = new Map<string, string>();
  let [previous, name]: (string | undefined)[] = [];
  for (const [, double, single, word, sign] of jaas.matchAll(TOKEN)) {
    if (sign === ';') break;
    if (sign) name = previous;
    const quoted = double ?? single;
    const text = quoted === undefined ? word : unescape(quoted);
    if (text === undefined) continue;
    // Only the broker can resolve a reference to a config provider.
    if (name !== undefined && !text.includes('${')) options.set(name, text);
    [previous, name] = [text, undefined];
  }
  return options;
}

/** The login with which brokers themselves use a listener. */
export function findLogin(properties: KafkaConfig, listener: string): Login | undefined {
  for (const mechanism of SASL_MECHANISMS) {
    const jaas = properties[`listener.name.${listener}.${mechanism.toLowerCase()}.sasl.jaas.config`] ?? '';
    const options = optionsOf(jaas);
    const [username, password] = [options.get('username'), options.get('password')];
    if (username && password) return { mechanism, username, password };
  }
  return undefined;
}
