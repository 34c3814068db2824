export interface OciReference {
  /** The registry's host, with its port if it has one. */
  host: string;
  repository: string;
  /** The tag as written: a pull takes `latest` when there is neither tag nor digest. */
  tag?: string;
  digest?: string;
}

export const DOCKER_HUB = 'registry-1.docker.io';

const MAX_LENGTH = 1024;
const PARTS = /^(?<name>[^@]+?)(?::(?<tag>\w[\w.-]{0,127}))?(?:@(?<digest>.*))?$/;
const HOST = /^(?:[a-z\d](?:[a-z\d.-]*[a-z\d])?|\[[a-f\d:]+\])(?::[1-9]\d*)?$/;
const SEGMENT = /^[a-z\d]+(?:(?:\.|__?|-+)[a-z\d]+)*$/;

export function isDigest(value: unknown): value is string {
  return typeof value === 'string' && /^sha256:[a-f\d]{64}$/.test(value);
}

/** The one spelling of a registry's host. */
export function canonicalHost(host: string): string {
  const lower = host.toLowerCase();
  return lower === 'docker.io' || lower === 'index.docker.io' ? DOCKER_HUB : lower;
}

/** Reads `[oci://][host[:port]/]repository[:tag][@sha256:…]`. */
export function parseReference(text: string): OciReference | undefined {
  if (text.length > MAX_LENGTH) return undefined;
  const { name, tag, digest } = PARTS.exec(text.replace(/^oci:\/\//, ''))?.groups ?? {};
  if (name === undefined || (digest !== undefined && !isDigest(digest))) return undefined;

  const [first = '', ...rest] = name.split('/');
  const namesHost = rest.length > 0 && /[.:]|^localhost$/.test(first);
  const host = namesHost ? canonicalHost(first) : DOCKER_HUB;
  const path = namesHost ? rest : [first, ...rest];
  if (!HOST.test(host) || !URL.canParse(`https://${host}`)) return undefined;
  if (!path.every((segment) => SEGMENT.test(segment))) return undefined;
  if (host === DOCKER_HUB && path.length === 1) path.unshift('library');
  return { host, repository: path.join('/'), ...(tag && { tag }), ...(digest && { digest }) };
}

export const JAR_URL_RULE = 'it must be an http:// or https:// URL, with any @ after the host written as %40';

/** An `@` after the host may mean that a password has been cut short there, and messages could not name the URL. */
export const isJarUrl = (text: string): boolean =>
  URL.canParse(text) && /^https?:\/\/[^/?#]*([/?#][^@]*)?$/i.test(text);
