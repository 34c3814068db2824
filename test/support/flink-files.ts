// The files that Flink leaves in a checkpoint store, and a request to the guard to look there.
import type { SidecarHooks } from '../../src/guard/claim.ts';
import { uptime } from '../../src/guard/lease.ts';
import type { GuardRequest } from '../../src/guard/protocol.ts';

type SavepointKind = 'Checkpoint' | 'Savepoint' | 'Suspend Savepoint' | 'Terminate Savepoint';

export const jobIdOf = (launch: number) => String(launch).padStart(2, '0').repeat(16);

export function guardRequestOf(
  store: string,
  launch: number,
  change: Partial<GuardRequest> = {},
): GuardRequest {
  return {
    store,
    uid: 'uid-1',
    launch,
    jobId: jobIdOf(launch),
    origin: { type: 'First', since: 1 },
    used: [],
    isRecovery: false,
    isHighlyAvailable: false,
    ...change,
  };
}

/** A guard that stays beside its JobManager, and has no lease to keep. */
export const SIDECAR_HOOKS: SidecarHooks = {
  clock: uptime,
  stop: new AbortController().signal,
  onClaiming() {},
  setDeadline() {},
};

/** Magic number, version, checkpoint id; from version 4 (Flink 1.16) the kind comes last. */
export function metadataOf(id: number, kind: SavepointKind, version = 4): Buffer {
  const header = Buffer.alloc(16);
  header.writeUInt32BE(0x4960672d);
  header.writeInt32BE(version, 4);
  header.writeBigInt64BE(BigInt(id), 8);
  const ending = `CheckpointProperties ${kind} ${kind === 'Checkpoint' ? 'FORWARD_BACKWARD' : 'NONE'}`;
  return Buffer.concat([header, Buffer.alloc(5000), Buffer.from(version >= 4 ? ending : '')]);
}

/** The file that Flink writes under `jobmanager.archive.fs.dir`. */
export function archiveOf(jobId: string, state: string, latest: object = {}): string {
  const archive = [
    { path: `/jobs/${jobId}`, json: JSON.stringify({ state }) },
    { path: `/jobs/${jobId}/checkpoints`, json: JSON.stringify({ latest }) },
  ];
  return JSON.stringify({ archive });
}

export const stoppedIn = (path: string) => ({
  savepoint: { checkpoint_type: 'SYNC_SAVEPOINT', external_path: path },
});
