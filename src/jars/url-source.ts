import { unescape } from 'node:querystring';
import { describeChange, type Download } from './download.ts';
import { unexpectedStatus, UNNAMED_URL } from './failures.ts';
import { basicAuthorization, type GuardedHttp, parseHttpUrl } from './http.ts';
import { JarProblem } from './problem.ts';

export interface UrlSource {
  type: 'http';
  url: string;
  username?: string;
  password?: string;
  headers?: Record<string, string>;
}

export function urlOf(source: UrlSource): URL {
  const url = parseHttpUrl(source.url);
  if (url) return url;
  throw new JarProblem('JarInvalid', "The jar's URL is not a valid http:// or https:// URL; correct it.");
}

/** The URL without the parts that may hold a secret. */
export function urlSubject(source: UrlSource): string {
  const { origin, pathname, search, hash } = urlOf(source);
  // A password with an unescaped `/`, `?` or `#` is read as part of the host and what follows it.
  if ((pathname + search + hash).includes('@')) return UNNAMED_URL;
  return origin + pathname.replace(/;.*/, '');
}

export async function openUrl(http: GuardedHttp, source: UrlSource, digest?: string): Promise<Download> {
  const { subject } = http;
  const url = urlOf(source);
  const username = source.username || unescape(url.username);
  const password = source.password || unescape(url.password);
  const authorization = username || password ? basicAuthorization(username, password) : undefined;
  const reply = await http.get({ url, authorization, headers: source.headers });

  if (reply.status === 401 || reply.status === 403) {
    let why = 'without credentials; give a username and password, or renew the URL if it is signed';
    if (reply.foreign)
      why = 'after a redirect to another origin, which gets no credentials; use the final URL';
    else if (Object.keys(source.headers ?? {}).length > 0) why = 'with the given headers; check them';
    else if (authorization) why = 'with the given username and password; check them';
    throw new JarProblem('JarUnauthorized', `The server refused access to ${subject} ${why}.`);
  }
  if (reply.status === 404 || reply.status === 410) {
    throw new JarProblem('JarNotFound', `There is no jar at ${subject}; publish it, or correct the URL.`);
  }
  if (reply.status !== 200) throw unexpectedStatus(subject, reply.status);
  return { reply, digest, mismatch: describeChange(subject, digest) };
}
