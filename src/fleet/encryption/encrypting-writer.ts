import { sameJson } from '../../schema/json.ts';
import type { KubeObject } from '../../schema/object.ts';
import type { Cache } from '../../kube/cache.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { EventRecorder } from '../../runtime/status/events.ts';
import type { ManagedObject, StatusInput } from '../../runtime/status/status.ts';
import { workKind } from '../model/kinds.ts';
import { manifestsOf, type Work } from '../model/work.ts';
import { Writer } from '../writes.ts';
import { holdsSecrets } from './secret-paths.ts';
import { decryptWork, encryptWork, isEncrypted, wasDecrypted, withoutOverrideValues } from './stored-work.ts';
import type { WorkKey } from './work-key.ts';

const isWork = (object: KubeObject): object is Work => object.kind === workKind.resource.kind;

/** A write of status ignores the spec, so the decrypted values need not travel to the API server and its audit log. */
export const withoutSpec = <T extends KubeObject>(work: T): T => ({ ...work, spec: {} });

/** Takes and returns Works that are decrypted, and stores them encrypted. */
export class EncryptingWriter extends Writer {
  readonly #key: WorkKey;

  constructor(client: KubeClient, events: EventRecorder, key: WorkKey) {
    super(client, events);
    this.#key = key;
  }

  override async save<T extends KubeObject>(cache: Cache<T>, old: T | undefined, next: T): Promise<T> {
    if (!isWork(next) || (old && sameJson(old, next))) return super.save(cache, old, next);
    if (!manifestsOf(next).some((manifest) => isEncrypted(manifest) || holdsSecrets(manifest)))
      return super.save(cache, old, next);
    const work = withoutOverrideValues(next);
    if (old && sameJson(old, work)) return old;
    await this.#key.ensure();
    return this.#decrypted(await super.save(cache, old, encryptWork(work, this.#key) as T & Work));
  }

  override async patchMetadata<T extends KubeObject>(
    cache: Cache<T>,
    object: T,
    next: Parameters<Writer['patchMetadata']>[2],
  ): Promise<T> {
    const stored = await super.patchMetadata(cache, object, next);
    return stored === object ? object : this.#decrypted(stored);
  }

  override report<T extends ManagedObject>(
    cache: Cache<T>,
    object: T,
    report: StatusInput<NonNullable<T['status']>>,
  ): Promise<boolean> {
    const hasSecrets = isWork(object) && manifestsOf(object).some(wasDecrypted);
    return super.report(cache, hasSecrets ? withoutSpec(object) : object, report);
  }

  #decrypted<T extends KubeObject>(object: T): T {
    if (isWork(object)) decryptWork(object, this.#key);
    return object;
  }
}
