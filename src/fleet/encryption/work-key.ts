// The hub's key for the secret values in Works. It is kept in a Secret, beside the members' tokens.
import { createCipheriv, createDecipheriv, createHmac, randomBytes } from 'node:crypto';
import type { KubeObject } from '../../schema/object.ts';
import type { KubeClient } from '../../kube/client.ts';
import { hasCode } from '../../kube/errors.ts';
import { SECRETS } from '../../kube/resources.ts';
import { CLUSTER_NAMESPACE } from '../model/names.ts';
import { ensureNamespace } from '../writes.ts';

type KeySecret = KubeObject & { immutable?: boolean; data?: { key?: string } };

/** A member's name has no dot, so no member's token is in a Secret of this name. */
export const WORK_KEY_SECRET = { namespace: CLUSTER_NAMESPACE, name: 'spillway.work-key' };

const CIPHER = 'aes-256-gcm';
const KEY_BYTES = 32;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const KEYED_PREFIX = 'hmac-';

const hmac = (key: Buffer, ...parts: (string | Buffer)[]): Buffer =>
  parts.reduce((mac, part) => mac.update(part), createHmac('sha256', key)).digest();

export const isKeyedDigest = (digest: string): boolean => digest.startsWith(KEYED_PREFIX);

export class WorkKey {
  readonly #client: KubeClient;
  /** A key for each use, derived from the stored one. */
  #keys: { cipher: Buffer; nonce: Buffer; digest: Buffer } | undefined;
  #creating: Promise<void> | undefined;

  constructor(client: KubeClient) {
    this.#client = client;
  }

  get isLoaded(): boolean {
    return this.#keys !== undefined;
  }

  /** Reads the key, if there is one and the client may read it. */
  async load(): Promise<void> {
    try {
      this.#use(await this.#client.get<KeySecret>(SECRETS, WORK_KEY_SECRET));
    } catch (error) {
      if (!hasCode(error, 403)) throw error;
    }
  }

  /** Reads the key, or makes it if there is none. */
  async ensure(): Promise<void> {
    if (this.isLoaded) return;
    await (this.#creating ??= this.#create().finally(() => (this.#creating = undefined)));
  }

  /**
   * The same input gives the same output, so writing a Work again changes nothing. The output decrypts only
   * with the same `context`.
   */
  encrypt(plain: Buffer, context: string): Buffer {
    if (!this.#keys) throw new Error('the key for Works is not loaded');
    const nonce = hmac(this.#keys.nonce, context, '\0', plain).subarray(0, NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.#keys.cipher, nonce).setAAD(Buffer.from(context));
    const body = Buffer.concat([cipher.update(plain), cipher.final()]);
    return Buffer.concat([nonce, cipher.getAuthTag(), body]);
  }

  /** Undefined unless this key encrypted it, with this context. */
  decrypt(encrypted: Buffer, context: string): Buffer | undefined {
    if (!this.#keys) return undefined;
    try {
      const nonce = encrypted.subarray(0, NONCE_BYTES);
      const decipher = createDecipheriv(CIPHER, this.#keys.cipher, nonce, { authTagLength: TAG_BYTES })
        .setAAD(Buffer.from(context))
        .setAuthTag(encrypted.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
      return Buffer.concat([decipher.update(encrypted.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()]);
    } catch {
      return undefined;
    }
  }

  /** A digest that nobody without the key can test a guess against. A digest that is keyed already is unchanged. */
  keyedDigest(digest: string): string {
    if (!this.#keys || isKeyedDigest(digest)) return digest;
    return KEYED_PREFIX + hmac(this.#keys.digest, digest).toString('hex').slice(0, 20);
  }

  async #create(): Promise<void> {
    const client = this.#client;
    let secret = await client.get<KeySecret>(SECRETS, WORK_KEY_SECRET);
    if (!secret) {
      await ensureNamespace(client, WORK_KEY_SECRET.namespace);
      const { apiVersion, kind } = SECRETS;
      const data = { key: randomBytes(KEY_BYTES).toString('base64') };
      secret = await client.create(SECRETS, {
        apiVersion,
        kind,
        metadata: WORK_KEY_SECRET,
        immutable: true,
        data,
      });
    }
    this.#use(secret);
    if (!this.isLoaded)
      throw new Error(
        `Secret ${WORK_KEY_SECRET.namespace}/${WORK_KEY_SECRET.name} has no "key" of at least ${KEY_BYTES} bytes; delete it, and the hub makes another`,
      );
  }

  #use(secret: KeySecret | undefined): void {
    const key = Buffer.from(secret?.data?.key ?? '', 'base64');
    if (key.length >= KEY_BYTES)
      this.#keys = { cipher: hmac(key, 'cipher'), nonce: hmac(key, 'nonce'), digest: hmac(key, 'digest') };
  }
}
