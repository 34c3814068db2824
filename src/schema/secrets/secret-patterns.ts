// Finds credentials in free text by their shape. The text may be megabytes from a user's container, so
// every pattern starts at the edge of a word and reads a bounded distance.
import { isNamedSecret, isPlaceholder, mayNameSecret } from './secret-names.ts';

/** A part of a text, from `start` up to but not including `end`. */
export interface TextSpan {
  start: number;
  end: number;
}

/** A value is read only where the name before it may be a secret's. */
interface NamedValue {
  name: RegExp;
  value: RegExp;
}

const NAME = String.raw`(?<![\w.-])([\w.-]{1,255})`;
const QUOTED = String.raw`\\"(?<escaped>[^"]{1,4096}?)\\"|"(?<double>(?:\\.|[^"\\]){1,4096})"|'(?<single>[^']{1,4096})'`;
const quotedOr = (bare: string): RegExp => new RegExp(`${QUOTED}|(?<bare>${bare})`, 'dy');

const NAMED_VALUES: NamedValue[] = [
  { name: new RegExp(`${NAME}=`, 'g'), value: quotedOr(String.raw`[^\s&;,"']{1,4096}`) },
  // A member of a JSON object, which may itself be inside a JSON string.
  { name: new RegExp(String.raw`${NAME}\\?["'] ?: {0,8}`, 'g'), value: quotedOr(String.raw`\d{4,64}`) },
  { name: /(?<![\w.-])(--?[\w.-]{1,255}) {1,8}(?!--)/g, value: quotedOr(String.raw`[^\s"']{1,4096}`) },
];

/** The lines of a YAML or properties file. In prose, "token: expired" has this shape too. */
const CONFIG_LINE: NamedValue = {
  name: /^[ \t-]{0,64}(?:export )?([\w.-]{1,255})[ \t]{0,64}[:=]/gm,
  value: /(?<bare>[^\r\n]*(?:(?<=\\)\r?\n[^\r\n]*){0,1000})/dy,
};

/** A secret key may hold a slash or an @, but digits before a slash are a port. */
const URL_LOGIN = /:\/\/(?<bare>[^/\s@:]{0,255}:(?!\d{0,5}\/)[^\s@]{0,1024}(?:@[^/\s@]{0,255}){0,8})@/dg;

const CREDENTIALS = [
  URL_LOGIN,
  // A token in place of a whole login.
  /https?:\/\/(?<bare>[\w.~-]{12,255})@/dg,
  // A login with no scheme, as in an image's name. A Kafka principal and a digest are no logins.
  /(?<![^\s"'=(,])(?!User:|file:|jdbc:|mailto:)(?<bare>[\w.%+-]{1,255}:(?!\/\/|\d+\/)[^\s@"']{1,255}(?:@[^/\s@"']{1,255})?)@(?!sha\d+:)(?=[\w[])/dg,
  // Oracle's user/password@host. A Kerberos principal has this shape too, with a host's name in the middle.
  /(?<=^|[\s"'=(,]|:(?:thin|oci8?):)[\w$#]{1,128}\/(?!_HOST@|[a-z\d-]{1,63}(?:\.[a-z\d-]{1,63}){1,8}@[A-Z]{2})(?<bare>[^\s@]{1,255})@(?!sha\d+:)(?=[\w/(])/dg,
  /\b(?:Bearer|Authorization: Basic) (?![A-Z]?[a-z]{1,32}\b)(?<bare>[\w.~+/=-]{8,4096})/dg,
  /\b(?:mysql|mariadb)\w{0,8} [^\n|;]{0,255}?(?<= )-p(?<bare>[^\s$"']{1,255})/dg,
  /(?<= )(?:-u|--user) [\w.@-]{1,255}:(?<bare>[^\s$"']{1,255})/dg,
  // The users of a Kafka listener's JAAS setting.
  /\buser_\w{1,255}=(?:"(?<double>[^"]{1,1024})"|'(?<single>[^']{1,1024})')/dg,
  /-----BEGIN[A-Z ]{0,32} PRIVATE KEY-----(?<bare>[^-]{1,16384})/dg,
];

function spanOf({ indices }: RegExpMatchArray): TextSpan {
  const { escaped, double, single, bare } = indices?.groups ?? {};
  const [start, end] = escaped ?? double ?? single ?? bare ?? [0, 0];
  return { start, end };
}

function namedSpansIn(text: string, { name, value }: NamedValue): TextSpan[] {
  const spans: TextSpan[] = [];
  let done = 0;
  for (const { 0: lead, 1: word = '', index } of text.matchAll(name)) {
    if (index < done || !mayNameSecret(word)) continue;
    value.lastIndex = index + lead.length;
    const match = value.exec(text);
    const span = match && spanOf(match);
    if (!span || !isNamedSecret(word, text.slice(span.start, span.end))) continue;
    spans.push(span);
    done = span.end;
  }
  return spans;
}

/** The credentials in any text, such as a message or a command line. */
export function credentialSpansIn(text: string): TextSpan[] {
  const shaped = CREDENTIALS.flatMap((pattern) => [...text.matchAll(pattern)].map(spanOf));
  return [
    ...NAMED_VALUES.flatMap((pattern) => namedSpansIn(text, pattern)),
    ...shaped.filter(({ start, end }) => !isPlaceholder(text.slice(start, end).replace(/^[^:{]*:/, ''))),
  ];
}

/** The credentials in a text from a spec, which may also be a whole config file. */
export function credentialsIn(text: string): string[] {
  // Most of a spec is names, numbers and paths. Every pattern needs one of these signs.
  if (!/[:=@ ]/.test(text)) return [];
  const spans = [...credentialSpansIn(text), ...namedSpansIn(text, CONFIG_LINE)];
  const values = spans.map(({ start, end }) => text.slice(start, end).trim());
  // A setting such as sasl.jaas.config is secret as a whole, and so is each password within it.
  const inner = values.flatMap((value) =>
    credentialSpansIn(value).map(({ start, end }) => value.slice(start, end)),
  );
  return [...values, ...inner];
}

export const hasPassword = (url: string): boolean => url.search(URL_LOGIN) >= 0;
