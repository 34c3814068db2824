// Tries what a launch will need of its stores, before anything is stopped for it. The probe writes no claim, so it
// stops no run.
import { refusalFor } from './start-run.ts';
import { folderOf, METADATA, under } from './location.ts';
import type { Refused } from './protocol.ts';
import { listRuns } from './runs.ts';
import type { Storage } from './storage/storage.ts';
import { checkStore } from './find-restore-point.ts';

export interface ProbeRequest {
  /** The store, which must be writable. Absent if the launch has no guard. */
  store?: string;
  /** A run that the store must hold, to prove that it is the job's store. */
  run?: string;
  /** A savepoint or checkpoint that must exist. */
  state?: string;
}

async function tryStore(
  storage: Storage,
  store: string,
  run: string | undefined,
): Promise<Refused | undefined> {
  const wrongStore = run && checkStore(store, await listRuns(storage, store), { run, store: '' });
  if (wrongStore) return wrongStore;
  await storage.write(under(store, 'probe'), '');
  await storage.removeTree(under(store, 'probe'));
  return undefined;
}

async function findState(storage: Storage, state: string): Promise<Refused | undefined> {
  const file = under(folderOf(state), METADATA);
  if (!storage.reaches(file) || (await storage.size(file)) !== undefined) return undefined;
  return { type: 'refused', reason: 'StateMissing', message: `${file} does not exist` };
}

/** Undefined if all is well. */
export async function probe(
  storage: Storage,
  { store, run, state }: ProbeRequest,
): Promise<Refused | undefined> {
  try {
    const refusal = store ? await tryStore(storage, store, run) : undefined;
    return refusal ?? (state ? await findState(storage, state) : undefined);
  } catch (error) {
    // With no guard in the launch only Flink reads the state, and it may have a way in that we lack.
    return store ? refusalFor(error) : undefined;
  }
}
