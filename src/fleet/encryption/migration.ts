// Encrypts the Works that were stored with their secret values in the clear, and keys the digests of those values.
// A binding's own pass would not: a decrypted Work looks the same to it, and it leaves alone those that are
// paused, finished or blocked.
import { keyOf } from '../../schema/object.ts';
import { hasCode, messageOf } from '../../kube/errors.ts';
import { writeStatus } from '../../runtime/status/status.ts';
import type { HubContext } from '../context.ts';
import { bindingOfWork } from '../model/metadata.ts';
import { ANNOTATIONS } from '../model/names.ts';
import { manifestsOf, type Work } from '../model/work.ts';
import { withoutSpec } from './encrypting-writer.ts';
import { holdsSecrets } from './secret-paths.ts';
import { decryptWork, encryptWork, isEncrypted, wasDecrypted, withoutOverrideValues } from './stored-work.ts';
import { isKeyedDigest } from './work-key.ts';

const CONFLICT_RETRY_MS = 200;
const RETRY_MS = 10_000;

const isInTheClear = (work: Work): boolean =>
  manifestsOf(work).some(
    (manifest) =>
      manifest.metadata && !wasDecrypted(manifest) && !isEncrypted(manifest) && holdsSecrets(manifest),
  );

export class EncryptionMigration {
  readonly #context: HubContext;
  /** The generations of the Works that last needed no migration, by binding. Searching a manifest is not cheap. */
  readonly #checked = new Map<string, string>();

  constructor(context: HubContext) {
    this.#context = context;
  }

  /** Runs with the binding's pass, which is the only other writer of its Works' specs. Resolves to when to try again. */
  async pass(key: string): Promise<number | undefined> {
    const { state, log } = this.#context;
    const works = state.works.store.inGroup(key).filter((work) => bindingOfWork(work) === key);
    const versions = works
      .map(({ metadata }) => `${metadata.uid} ${metadata.generation}`)
      .sort()
      .join();
    if (versions === (this.#checked.get(key) ?? '')) return undefined;
    try {
      for (const work of works) await this.#keyDigests(isInTheClear(work) ? await this.#encrypt(work) : work);
      await this.#keyRevision(key);
    } catch (error) {
      if (hasCode(error, 404, 409)) return CONFLICT_RETRY_MS;
      log.warn(
        { key, error: messageOf(error) },
        "cannot encrypt the secret values in a binding's Works; retrying",
      );
      return RETRY_MS;
    }
    if (versions) this.#checked.set(key, versions);
    else this.#checked.delete(key);
    return undefined;
  }

  async #encrypt(work: Work): Promise<Work> {
    const { state, client } = this.#context;
    await state.workKey.ensure();
    const request = client.replace(
      state.works.resource,
      encryptWork(withoutOverrideValues(work), state.workKey),
    );
    const stored = decryptWork(await state.works.edit(work.metadata, request), state.workKey);
    this.#context.wakeWork(stored);
    return stored;
  }

  /** Keys the digests in a Work's status. The dispatcher would too, but only for a member that answers. */
  async #keyDigests(work: Work): Promise<void> {
    const { state, client } = this.#context;
    const statuses = work.status?.manifestStatuses ?? [];
    if (
      !manifestsOf(work).some(wasDecrypted) ||
      statuses.every(({ digest }) => !digest || isKeyedDigest(digest))
    )
      return;
    const manifestStatuses = statuses.map((status) => ({
      ...status,
      digest: status.digest && state.workKey.keyedDigest(status.digest),
    }));
    const status = { ...work.status, manifestStatuses };
    await writeStatus(client, state.works, withoutSpec(work), status);
  }

  /** Keys the digest of the template that a Lazy policy leaves on the binding. */
  async #keyRevision(key: string): Promise<void> {
    const { state, writer } = this.#context;
    const binding = state.bindings.get(key);
    const revision = binding?.metadata.annotations?.[ANNOTATIONS.activatedFor];
    if (!binding || !revision || isKeyedDigest(revision)) return;
    if (!state.works.store.inGroup(keyOf(binding.metadata)).flatMap(manifestsOf).some(wasDecrypted)) return;
    await writer.patchMetadata(state.bindings.cacheOf(key), binding, {
      annotations: {
        ...binding.metadata.annotations,
        [ANNOTATIONS.activatedFor]: state.workKey.keyedDigest(revision),
      },
    });
  }
}
