import { parseChallenges } from './challenge.ts';
import { type Login, loginFor } from './docker-config.ts';
import { isCertificateError, unexpectedStatus } from './failures.ts';
import { endpointOf, listsHost } from './host-rules.ts';
import type { Get, GuardedHttp, JarReply } from './http.ts';
import { JarProblem } from './problem.ts';
import type { OciReference } from './reference.ts';
import { isLoopback } from './subnet.ts';
import { fetchToken } from './token.ts';

type RequestOptions = Pick<Get, 'accept' | 'isHead'>;

/** The origins at which to try a registry, in order. */
export function registryOrigins(host: string, plainHttpRegistries: string[]): [URL] | [URL, URL] {
  const secure = new URL(`https://${host}`);
  const plain = new URL(`http://${host}`);
  if (listsHost(plainHttpRegistries, endpointOf(plain))) return [plain];
  return isLoopback(endpointOf(secure).host) ? [secure, plain] : [secure];
}

/** Reads from one repository, logging in when the registry asks. */
export class Repository {
  readonly #http: GuardedHttp;
  readonly #reference: OciReference;
  readonly #hasSecret: boolean;
  readonly #login: Login | undefined;
  #origin: URL;
  #fallback: URL | undefined;
  #authorization: string | undefined;

  constructor(
    http: GuardedHttp,
    reference: OciReference,
    options: { dockerConfig?: string; plainHttpRegistries: string[] },
  ) {
    const { dockerConfig, plainHttpRegistries } = options;
    this.#http = http;
    this.#reference = reference;
    this.#hasSecret = dockerConfig !== undefined;
    this.#login = dockerConfig === undefined ? undefined : loginFor(dockerConfig, reference);
    [this.#origin, this.#fallback] = registryOrigins(reference.host, plainHttpRegistries);
  }

  get subject(): string {
    return this.#http.subject;
  }

  /** The successful reply for `manifests/…` or `blobs/…`, or undefined if the registry has no such thing. */
  async get(path: string, accept?: string): Promise<JarReply | undefined> {
    const reply = await this.#ask(path, { accept });
    if (reply.status === 200) return reply;
    if (reply.status === 404) return undefined;
    if (reply.status === 401 || reply.status === 403) throw this.#unauthorized(reply);
    throw unexpectedStatus(this.subject, reply.status);
  }

  /** The headers of that reply, or undefined if only a GET can tell: some proxies refuse every HEAD. */
  async head(path: string, accept: string): Promise<JarReply | undefined> {
    const reply = await this.#ask(path, { accept, isHead: true });
    if (reply.status === 401 && reply.header('www-authenticate')) throw this.#unauthorized(reply);
    if (reply.status === 429) throw unexpectedStatus(this.subject, reply.status);
    return reply.status === 200 ? reply : undefined;
  }

  async #ask(path: string, options: RequestOptions): Promise<JarReply> {
    const reply = await this.#send(path, options);
    if (reply.status !== 401 || reply.foreign) return reply;
    this.#authorization = await this.#answer(reply.header('www-authenticate') ?? '');
    return this.#authorization ? this.#send(path, options) : reply;
  }

  async #send(path: string, options: RequestOptions): Promise<JarReply> {
    // Only the first request, which carries no credentials, may fall back.
    const fallback = this.#fallback;
    this.#fallback = undefined;
    const url = new URL(`/v2/${this.#reference.repository}/${path}`, this.#origin);
    try {
      return await this.#http.get({ url, ...options, authorization: this.#authorization });
    } catch (error) {
      const lacksTls =
        error instanceof JarProblem && error.reason === 'JarUnreachable' && !isCertificateError(error.detail);
      if (!fallback || !lacksTls) throw error;
      this.#origin = fallback;
      return this.#send(path, options);
    }
  }

  async #answer(header: string): Promise<string | undefined> {
    const challenges = parseChallenges(header);
    const challenge = challenges.get('bearer');
    if (!challenge) return challenges.has('basic') ? this.#login?.basic : undefined;
    const { repository } = this.#reference;
    const need = { challenge, registry: this.#origin, repository, login: this.#login };
    const token = await fetchToken(this.#http, need);
    return token && `Bearer ${token}`;
  }

  #unauthorized({ foreign }: JarReply): JarProblem {
    const { host } = this.#reference;
    let why = 'without credentials; check the name, and give a pull secret that may read it';
    if (foreign) why = "at the host to which it redirects; check the registry's storage settings";
    else if (this.#login) why = "with the pull secret's credentials; check them, and that they may read it";
    else if (this.#hasSecret) why = `without credentials, and the pull secret has none for ${host}; add them`;
    return new JarProblem('JarUnauthorized', `The registry refused access to ${this.subject} ${why}.`);
  }
}
