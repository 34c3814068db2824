import type { Download } from './download.ts';
import { tooLarge } from './failures.ts';
import type { GuardedHttp } from './http.ts';
import { findJarLayer, type Layer, lookUpJarLayer, type CachedManifest } from './manifest.ts';
import { JarProblem } from './problem.ts';
import { parseReference, type OciReference } from './reference.ts';
import { Repository } from './registry.ts';

export interface OciSource {
  type: 'oci';
  reference: string;
  /** The text of a Secret's `.dockerconfigjson`, or of a legacy `.dockercfg`. */
  dockerConfig?: string;
}

export function referenceOf(source: OciSource): OciReference {
  const reference = parseReference(source.reference);
  if (reference) return reference;
  throw new JarProblem(
    'JarInvalid',
    "The jar's OCI reference is not valid; write it as host[:port]/repository[:tag][@sha256:…].",
  );
}

export function ociSubject(source: OciSource): string {
  const { host, repository, tag = 'latest', digest } = referenceOf(source);
  return `${host}/${repository}${digest ? `@${digest}` : `:${tag}`}`;
}

/** A jar in a registry. */
export class Artifact {
  readonly #reference: OciReference;
  readonly #repository: Repository;
  readonly #maxBytes: number;

  constructor(
    http: GuardedHttp,
    source: OciSource,
    policy: { plainHttpRegistries: string[]; maxBytes: number },
  ) {
    const { plainHttpRegistries, maxBytes } = policy;
    const { dockerConfig } = source;
    this.#reference = referenceOf(source);
    this.#repository = new Repository(http, this.#reference, { dockerConfig, plainHttpRegistries });
    this.#maxBytes = maxBytes;
  }

  async resolve(memo?: CachedManifest): Promise<Layer> {
    const { digest, tag = 'latest' } = this.#reference;
    const name = digest ?? tag;
    const layer = await (memo
      ? lookUpJarLayer(this.#repository, name, memo)
      : findJarLayer(this.#repository, name));
    if ((layer.size ?? 0) > this.#maxBytes) throw tooLarge(this.#repository.subject, this.#maxBytes);
    return layer;
  }

  /** With a recorded digest no manifest is read, so a moved tag cannot change the code. */
  async open(recorded?: string): Promise<Download> {
    const { digest, size } = recorded ? { digest: recorded, size: undefined } : await this.resolve();
    const jar = `jar ${digest} of ${this.#repository.subject}`;
    const reply = await this.#repository.get(`blobs/${digest}`);
    if (!reply) {
      throw new JarProblem('JarNotFound', `The registry does not have the ${jar}; push that jar again.`);
    }
    const mismatch = `The ${jar} does not match its digest or size; repair the registry's copy, or push a new build.`;
    return { reply, digest, size, mismatch };
  }
}
