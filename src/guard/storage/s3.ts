import {
  DeleteObjectCommand,
  GetObjectCommand,
  ListObjectsV2Command,
  PutObjectCommand,
  S3Client,
} from '@aws-sdk/client-s3';
import { GarbledReply, isMissingKey, isPastTheEnd, reasonFor, reasonForNoCredentials } from './s3-errors.ts';
import { markFolder } from './s3-folders.ts';
import type { S3Settings } from './s3-settings.ts';
import type { Backend, ByteRange } from './storage.ts';

// Presto, and Hadoop's older clients, mark the folder `a` with an object named `a_$folder$`.
const FOLDER_SUFFIX = '_$folder$';
const DELETIONS_AT_ONCE = 16;

export function openBucket(name: string, settings: S3Settings): Backend {
  const bucket = new Bucket(name, settings);
  async function attempt<T>(work: () => Promise<T>): Promise<T> {
    // Credentials are fetched first and apart, or a refusal by STS would read as one by S3. The SDK keeps them
    // until they expire.
    await bucket.findCredentials().catch((error) => {
      throw new Error(reasonForNoCredentials(error));
    });
    return work().catch((error) => {
      throw new Error(reasonFor(error));
    });
  }
  return {
    list: (path, signal) => attempt(() => bucket.list(prefixOf(path), signal)),
    size: (path, signal) => attempt(() => bucket.size(path.slice(1), signal)),
    writtenAt: (path, signal) => attempt(() => bucket.writtenAt(path.slice(1), signal)),
    read: (path, range, signal) => attempt(() => bucket.read(path.slice(1), range, signal)),
    write: (path, text, signal) => attempt(() => bucket.write(path.slice(1), text, signal)),
    makeDirectory: (path, signal) => attempt(() => bucket.markFolder(prefixOf(path), signal)),
    removeTree: (path, signal) => attempt(() => bucket.removeTree(path.slice(1), signal)),
  };
}

function prefixOf(path: string): string {
  return path === '/' ? '' : `${path.slice(1)}/`;
}

class Bucket {
  readonly #name: string;
  readonly #client: S3Client;

  constructor(name: string, settings: S3Settings) {
    this.#name = name;
    this.#client = new S3Client({
      ...settings,
      followRegionRedirects: settings.endpoint === undefined,
      // Flink ignores AWS_ENDPOINT_URL, and both must see the same store.
      ignoreConfiguredEndpointUrls: true,
      // Many S3-compatible stores reject the newer checksums.
      requestChecksumCalculation: 'WHEN_REQUIRED',
      responseChecksumValidation: 'WHEN_REQUIRED',
      // These also bound a request to STS, which no call's signal reaches and every call waits for.
      requestHandler: { connectionTimeout: 5000, socketTimeout: 20_000 },
    });
  }

  async findCredentials(): Promise<void> {
    await this.#client.config.credentials();
  }

  async list(prefix: string, signal: AbortSignal): Promise<string[]> {
    const { keys, folders } = await this.#children(prefix, signal);
    const names = [
      ...folders.map((folder) => folder.slice(prefix.length, -1)),
      ...keys.map((key) =>
        key
          .slice(prefix.length, key.endsWith(FOLDER_SUFFIX) ? -FOLDER_SUFFIX.length : undefined)
          .replace(/\/$/, ''),
      ),
    ];
    return [...new Set(names)].filter((name) => name !== '');
  }

  /** The size is not read by HEAD, whose reply has no body to tell a missing key from a missing bucket. */
  async size(key: string, signal: AbortSignal): Promise<number | undefined> {
    try {
      return (await this.#get(key, { start: 0, end: 1 }, signal))?.size;
    } catch (error) {
      if (isPastTheEnd(error)) return 0;
      throw error;
    }
  }

  async writtenAt(key: string, signal: AbortSignal): Promise<Date | undefined> {
    return (await this.#get(key, { start: 0, end: 1 }, signal))?.time;
  }

  async read(key: string, range: ByteRange | undefined, signal: AbortSignal): Promise<Buffer | undefined> {
    try {
      return (await this.#get(key, range, signal))?.bytes;
    } catch (error) {
      if (range && isPastTheEnd(error)) return Buffer.alloc(0);
      throw error;
    }
  }

  async write(key: string, text: string | Uint8Array, abortSignal: AbortSignal): Promise<void> {
    const command = new PutObjectCommand({ Bucket: this.#name, Key: key, Body: Buffer.from(text) });
    const { ETag } = await this.#client.send(command, { abortSignal });
    if (!ETag) throw new GarbledReply('it has no ETag');
  }

  markFolder(prefix: string, signal: AbortSignal): Promise<void> {
    return markFolder(this.#client, { Bucket: this.#name, Key: prefix }, signal);
  }

  async removeTree(key: string, signal: AbortSignal): Promise<void> {
    await this.#removeFolder(`${key}/`, signal);
    await this.#delete(key + FOLDER_SUFFIX, signal);
    await this.#delete(key, signal);
  }

  /** Deletes folder by folder, since some stores keep real directories, which outlast their files. */
  async #removeFolder(prefix: string, signal: AbortSignal): Promise<void> {
    const { keys, folders } = await this.#children(prefix, signal);
    for (const folder of folders) await this.#removeFolder(folder, signal);
    const doomed = keys.filter((key) => key !== prefix);
    // Objects are deleted singly, because stores disagree about the checksum that a bulk deletion needs.
    while (doomed.length > 0) {
      await Promise.all(doomed.splice(0, DELETIONS_AT_ONCE).map((key) => this.#delete(key, signal)));
    }
    await this.#delete(prefix, signal);
  }

  async #delete(key: string, abortSignal: AbortSignal): Promise<void> {
    try {
      await this.#client.send(new DeleteObjectCommand({ Bucket: this.#name, Key: key }), { abortSignal });
    } catch (error) {
      if (!isMissingKey(error)) throw error;
    }
  }

  async #children(prefix: string, abortSignal: AbortSignal): Promise<{ keys: string[]; folders: string[] }> {
    const keys: string[] = [];
    const folders: string[] = [];
    const inside = (key: string | undefined): string => {
      if (!key?.startsWith(prefix)) throw new GarbledReply('it lists something outside the directory');
      return key;
    };
    let token: string | undefined;
    for (;;) {
      const request = { Bucket: this.#name, Prefix: prefix, Delimiter: '/', ContinuationToken: token };
      const page = await this.#client.send(new ListObjectsV2Command(request), { abortSignal });
      // The SDK reads an empty body, or any other XML, as a listing of nothing.
      if (!page.Name || page.IsTruncated === undefined) throw new GarbledReply('it is not a listing');
      keys.push(...(page.Contents ?? []).map(({ Key }) => inside(Key)));
      folders.push(...(page.CommonPrefixes ?? []).map(({ Prefix }) => inside(Prefix)));
      if (!page.IsTruncated) return { keys, folders: folders.filter((folder) => folder !== prefix) };
      if (!page.NextContinuationToken || page.NextContinuationToken === token) {
        throw new GarbledReply('the listing has no next page');
      }
      token = page.NextContinuationToken;
    }
  }

  async #get(
    key: string,
    range: ByteRange | undefined,
    abortSignal: AbortSignal,
  ): Promise<{ bytes: Buffer; size: number; time?: Date } | undefined> {
    const request = { Bucket: this.#name, Key: key, Range: range && `bytes=${range.start}-${range.end - 1}` };
    const reply = await this.#client.send(new GetObjectCommand(request), { abortSignal }).catch((error) => {
      if (isMissingKey(error)) return undefined;
      throw error;
    });
    if (!reply) return undefined;
    const bytes = Buffer.from((await reply.Body?.transformToByteArray()) ?? []);
    if (!reply.ETag) throw new GarbledReply('it has no ETag');
    // SeaweedFS serves a directory as an empty file with an empty ETag, unless it is asked for a range.
    if (!range && reply.ETag === '""' && (await this.size(key, abortSignal)) === undefined) return undefined;
    if (reply.ContentRange === undefined) {
      // A server may ignore a range and send everything.
      return {
        bytes: bytes.subarray(range?.start, range?.end),
        size: bytes.length,
        time: reply.LastModified,
      };
    }
    const [, start, size] = (/^bytes (\d+)-\d+\/(\d+)$/.exec(reply.ContentRange) ?? []).map(Number);
    const wanted = range ?? { start: 0, end: Infinity };
    if (size === undefined || start !== wanted.start || bytes.length !== Math.min(wanted.end, size) - start) {
      throw new GarbledReply('it is not the range that was asked for');
    }
    return { bytes, size, time: reply.LastModified };
  }
}
