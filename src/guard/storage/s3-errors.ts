import { isRecord } from '../../schema/object.ts';

/** A reply that cannot be trusted, though its status says success. */
export class GarbledReply extends Error {}

function statusOf(error: unknown): unknown {
  return isRecord(error) && isRecord(error.$metadata) ? error.$metadata.httpStatusCode : undefined;
}

/** A bare 404 is not enough: a missing bucket gives one, and so does a proxy with no route. */
export function isMissingKey(error: unknown): boolean {
  return statusOf(error) === 404 && (error as Error).name === 'NoSuchKey';
}

export function isPastTheEnd(error: unknown): boolean {
  return statusOf(error) === 416 && (error as Error).name === 'InvalidRange';
}

/** The store understood the request, and would answer it the same way again. */
export function isDeclined(error: unknown): boolean {
  return [400, 403, 404, 405, 409, 501].some((status) => status === statusOf(error));
}

const HINTS: Record<string, string> = {
  NoSuchBucket: 'the bucket does not exist',
  AccessDenied: "the job's identity is not allowed to",
  InvalidAccessKeyId: 'the access key is not known',
  SignatureDoesNotMatch: 'the secret key is wrong',
  ExpiredToken: 'the session token has expired',
};

export function reasonForNoCredentials(error: unknown): string {
  const { name, code } = error as NodeJS.ErrnoException;
  return name === 'CredentialsProviderError'
    ? "no S3 credentials were found in Flink's properties, the environment or the pod's identity"
    : `S3 credentials could not be obtained for the pod's identity (${code ?? name})`;
}

/** The reason is built from codes alone, because a server's own words may quote the request and its credentials. */
export function reasonFor(error: unknown): string {
  if (error instanceof GarbledReply) return `the reply from S3 was garbled (${error.message})`;
  const { name = 'Error', code } = error as Partial<NodeJS.ErrnoException>;
  const status = statusOf(error);
  if (typeof status !== 'number') return `the request to S3 failed (${code ?? name})`;
  if (status < 300) return `the reply from S3 was garbled (${code ?? 'it could not be parsed'})`;
  const isCode = /^[A-Z][a-z][A-Za-z]{1,60}$/.test(name) && !/^(Unknown|Error$)/.test(name);
  const answer = `S3 answered ${status}${isCode ? ` ${name}` : ''}`;
  return Object.hasOwn(HINTS, name) ? `${HINTS[name]} (${answer})` : answer;
}
