import { isRecord } from '../schema/object.ts';
import { basicAuthorization } from './http.ts';
import { parseJsonObject } from './json-object.ts';
import { JarProblem } from './problem.ts';
import { canonicalHost, type OciReference } from './reference.ts';

export interface Login {
  /** An Authorization header. */
  basic?: string;
  /** An OAuth refresh token. */
  identityToken?: string;
}

const textOf = (value: unknown): string => (typeof value === 'string' ? value : '');
const withoutDefaultPort = (host: string): string => host.replace(/:443$/, '');

/** The login that a `.dockerconfigjson` or `.dockercfg` holds for a repository: the most specific one. */
export function loginFor(dockerConfig: string, reference: OciReference): Login | undefined {
  const config = parseJsonObject(dockerConfig);
  if (!config) {
    throw new JarProblem(
      'JarUnauthorized',
      'The pull secret does not hold a Docker config in JSON; create it with `kubectl create secret docker-registry`.',
    );
  }
  return Object.entries(isRecord(config.auths) ? config.auths : config)
    .map(([key, entry]) => ({ rank: specificity(key, reference), login: loginOf(entry) }))
    .filter(({ rank, login }) => rank >= 0 && login)
    .sort((a, b) => b.rank - a.rank)[0]?.login;
}

/** Negative if the key is for something else. As for the kubelet, `*` stands for one label of a host. */
function specificity(key: string, { host, repository }: OciReference): number {
  const [keyHost = '', ...segments] = key.replace(/^https?:\/\//i, '').split('/');
  const labels = withoutDefaultPort(canonicalHost(keyHost)).split(/\.|(?=:)/);
  const wanted = withoutDefaultPort(host).split(/\.|(?=:)/);
  const matches = (label: string, index: number): boolean =>
    label === wanted[index] || (label === '*' && !wanted[index]?.startsWith(':'));
  if (labels.length !== wanted.length || !labels.every(matches)) return -1;

  // `docker login` once recorded the API's own path.
  const path = segments.filter((segment, index) => segment && !(index === 0 && /^v[12]$/.test(segment)));
  const parts = repository.split('/');
  if (!path.every((segment, index) => segment === parts[index])) return -1;
  return path.length * 2 + (labels.includes('*') ? 0 : 1);
}

function loginOf(entry: unknown): Login | undefined {
  if (!isRecord(entry)) return undefined;
  const [name, ...rest] = Buffer.from(textOf(entry.auth), 'base64').toString().split(':');
  const [username, password] =
    rest.length > 0 ? [textOf(name), rest.join(':')] : [textOf(entry.username), textOf(entry.password)];
  const basic = username || password ? basicAuthorization(username, password) : undefined;
  const identityToken = textOf(entry.identitytoken) || undefined;
  return basic || identityToken ? { basic, identityToken } : undefined;
}
