import { withDeadline } from '../kube/deadline.ts';
import { describeChange, type Download, receiveJar, type StoredJar, writeAtomically } from './download.ts';
import { codeOf, notStored } from './failures.ts';
import type { HostPolicy } from './host-check.ts';
import { GuardedHttp } from './http.ts';
import type { CachedManifest } from './manifest.ts';
import { Artifact, type OciSource, ociSubject, referenceOf } from './oci-source.ts';
import { JarProblem } from './problem.ts';
import { isDigest } from './reference.ts';
import { registryOrigins } from './registry.ts';
import { openUrl, urlOf, type UrlSource, urlSubject } from './url-source.ts';

/** A jar that the caller reads itself, so no rule for hosts applies to it. */
interface StreamSource {
  type: 'stream';
  /** The jar's place, as messages name it. */
  subject: string;
  /** Fails only with a JarProblem. */
  read(): AsyncIterable<Buffer>;
}

export type JarSource = OciSource | UrlSource | StreamSource;

export interface JarPolicy extends HostPolicy {
  plainHttpRegistries: string[];
  maxBytes: number;
  /** Covers everything from the first lookup to the last byte. */
  timeoutMs: number;
  signal?: AbortSignal;
}

function subjectOf(source: JarSource): string {
  if (source.type === 'stream') return source.subject;
  return source.type === 'oci' ? ociSubject(source) : urlSubject(source);
}

/** Fails as a fetch would if the source's own host is refused, but connects to nothing. */
export async function checkJarHost(source: JarSource, policy: JarPolicy): Promise<void> {
  if (source.type === 'stream') return;
  const [url] =
    source.type === 'oci'
      ? registryOrigins(referenceOf(source).host, policy.plainHttpRegistries)
      : [urlOf(source)];
  await withHttp(subjectOf(source), policy, (http) => http.check(url));
}

/** The digest of the jar that a reference names now, without downloading it. Fails only with a JarProblem. */
export async function resolveJar(
  source: JarSource & { type: 'oci' },
  policy: JarPolicy,
  memo: CachedManifest = {},
): Promise<string> {
  const layer = await withHttp(ociSubject(source), policy, (http) =>
    new Artifact(http, source, policy).resolve(memo),
  );
  return layer.digest;
}

async function openSource(
  http: GuardedHttp,
  source: JarSource,
  policy: JarPolicy,
  digest?: string,
): Promise<Download> {
  if (source.type === 'oci') return new Artifact(http, source, policy).open(digest);
  if (source.type === 'http') return openUrl(http, source, digest);
  const reply = { header: () => undefined, body: source.read() };
  return { reply, digest, mismatch: describeChange(source.subject, digest) };
}

/** Downloads and checks a jar. It fails only with a JarProblem, and then leaves `target.file` as it was. */
export async function fetchJar(
  source: JarSource,
  policy: JarPolicy,
  target: { file: string; digest?: string },
): Promise<StoredJar> {
  const subject = subjectOf(source);
  const { digest } = target;
  if (digest !== undefined && !isDigest(digest)) {
    throw new JarProblem(
      'JarInvalid',
      `The digest recorded for ${subject} is not valid; it must be sha256: and 64 hexadecimal digits.`,
    );
  }
  try {
    // The file is outside the deadline, so that it is gone by the time a timeout is reported.
    return await writeAtomically(target.file, (file) =>
      withHttp(subject, policy, async (http) => {
        const download = await openSource(http, source, policy, digest);
        return receiveJar(download, file, { subject, maxBytes: policy.maxBytes });
      }),
    );
  } catch (error) {
    throw error instanceof JarProblem ? error : notStored(subject, error);
  }
}

async function withHttp<T>(
  subject: string,
  policy: JarPolicy,
  work: (http: GuardedHttp) => Promise<T>,
): Promise<T> {
  const http = new GuardedHttp(subject, policy);
  try {
    return await withDeadline(policy, () => work(http));
  } catch (error) {
    if (error instanceof JarProblem) throw error;
    const what = policy.signal?.aborted
      ? 'was cancelled; try again'
      : `did not finish within ${policy.timeoutMs / 1000} s; check the server and the network to it`;
    throw new JarProblem('JarUnreachable', `Fetching ${subject} ${what}.`, codeOf(error));
  } finally {
    http.close();
  }
}
