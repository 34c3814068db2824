import type { S3Scheme } from './schemes.ts';

export interface S3Settings {
  /** Unset for AWS itself. */
  endpoint?: string;
  region: string;
  forcePathStyle: boolean;
  /** Unset to use the AWS SDK's own chain. */
  credentials?: { accessKeyId: string; secretAccessKey: string; sessionToken?: string };
}

const PRESTO = ['presto.s3.'];
const HADOOP = ['fs.s3a.', 's3a.'];

/** Either plugin may serve `s3://`. Presto comes first, as the one that Flink recommends for checkpoints. */
function prefixesFor(scheme: S3Scheme, bucket: string): string[] {
  if (scheme === 's3p') return [...PRESTO, 's3.'];
  const perBucket = [...HADOOP, 's3.'].map((prefix) => `${prefix}bucket.${bucket}.`);
  return scheme === 's3a' ? [...perBucket, ...HADOOP, 's3.'] : [...PRESTO, ...perBucket, 's3.', ...HADOOP];
}

/** How Flink's S3 plugins would reach a bucket. */
export function s3Settings(
  { scheme, bucket }: { scheme: S3Scheme; bucket: string },
  properties: Record<string, string>,
  env: NodeJS.ProcessEnv,
): S3Settings {
  const setting = (...names: string[]): string | undefined =>
    prefixesFor(scheme, bucket)
      .flatMap((prefix) => names.map((name) => properties[prefix + name]?.trim()))
      .find(Boolean);

  const usesTls = setting('ssl.enabled', 'connection.ssl.enabled')?.toLowerCase() !== 'false';
  const endpoint = parseEndpoint(setting('endpoint'), usesTls);
  const host = endpoint?.hostname ?? '';
  return {
    // The global endpoint is left to the SDK, which can then follow a bucket to its region.
    endpoint: host === 's3.amazonaws.com' ? undefined : endpoint?.href,
    region:
      setting('endpoint.region', 'region') ??
      /[.-]([a-z]{2}(?:-[a-z]+){1,4}-\d+)\.(?:vpce\.)?amazonaws\.com(?:\.cn)?$/.exec(host)?.[1] ??
      (env.AWS_REGION || env.AWS_DEFAULT_REGION || 'us-east-1'),
    forcePathStyle: setting('path.style.access', 'path-style-access')?.toLowerCase() === 'true',
    credentials:
      keys(
        setting('access-key', 'access.key'),
        setting('secret-key', 'secret.key'),
        setting('session.token', 'session-token'),
      ) ??
      // Flink's Java SDK also knows the shorter names.
      keys(
        env.AWS_ACCESS_KEY_ID || env.AWS_ACCESS_KEY,
        env.AWS_SECRET_ACCESS_KEY || env.AWS_SECRET_KEY,
        env.AWS_SESSION_TOKEN,
      ),
  };
}

// Trimmed, as in Java: a Secret made from a file often ends with a newline.
function keys(id?: string, secret?: string, token?: string): S3Settings['credentials'] {
  if (!id || !secret) return undefined;
  return { accessKeyId: id.trim(), secretAccessKey: secret.trim(), sessionToken: token?.trim() || undefined };
}

function parseEndpoint(text: string | undefined, usesTls: boolean): URL | undefined {
  if (text === undefined) return undefined;
  const url = text.includes('://') ? text : `${usesTls ? 'https' : 'http'}://${text}`;
  if (/^https?:/i.test(url) && URL.canParse(url)) return new URL(url);
  throw new Error("the S3 endpoint in Flink's properties is neither a host nor an HTTP URL");
}
