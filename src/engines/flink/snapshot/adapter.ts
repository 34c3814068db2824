// What an API implements to have a kind that asks for one savepoint or checkpoint of a job.
import type { JobAddress } from '../../../contracts/presenter.ts';
import type { CommonStatus } from '../../../schema/conditions.ts';
import type { KubeObject, Labels, Resource } from '../../../schema/object.ts';
import type { FlinkVersion } from '../model/version.ts';
import type { JobState } from '../model/job-state.ts';

export interface SnapshotResource extends KubeObject {
  spec: object;
  status?: CommonStatus;
}

export interface SnapshotModel {
  type: 'savepoint' | 'checkpoint';
  /** In the snapshot's namespace. */
  job?: { kind: string; name: string };
  /** Where a savepoint goes, in place of the job's own directory. */
  directory?: string;
  formatType?: 'CANONICAL' | 'NATIVE';
  /** Set if the resource only stands for a savepoint that is there already. */
  existingPath?: string;
  disposesOnDelete: boolean;
  /** How often a failed try is repeated. */
  retries: number;
  /** The user's names for these, for messages. */
  fields: Record<'job' | 'directory', string>;
}

export interface SnapshotState {
  phase: 'Pending' | 'InProgress' | 'Completed' | 'Failed' | 'Abandoned';
  /** The job that was asked. */
  jobId?: string;
  triggerId?: string;
  triggerTime?: string;
  resultTime?: string;
  path?: string;
  error?: string;
  failures: number;
  /** The id under which Flink is deleting the savepoint. */
  disposalId?: string;
}

/** What a snapshot needs to know of a job's resource. */
export interface SnapshotSubject {
  resource: KubeObject & { status?: CommonStatus };
  host?: KubeObject;
  job?: JobState;
  /** Absent unless the job runs. */
  address?: JobAddress;
  version: FlinkVersion;
  savepointDirectory?: string;
  /** Whether state there is seen by all of its pods, and outlives them. True if that is not known. */
  isDurable(location: string): boolean;
  /** Whether it would start from that savepoint, now or after a crash. */
  needs(location: string): boolean;
}

/** A kind whose jobs can be asked for snapshots. */
export interface SubjectKind {
  resource: Resource;
  /** The session cluster that a job runs on. */
  hostOf?(resource: KubeObject): { resource: Resource; name: string };
  /** Undefined for a session cluster. `host` is what `hostOf` names, if that has been read. */
  read(resource: KubeObject, host?: KubeObject): SnapshotSubject | undefined;
}

export interface SnapshotAdapter<T extends SnapshotResource = SnapshotResource> {
  subjects: SubjectKind[];
  toModel(resource: T): SnapshotModel;
  readState(resource: T): SnapshotState;
  /** The whole status, less the conditions, which the runtime sets. */
  writeStatus(state: SnapshotState): CommonStatus;
  /** The labels that the resource is to have, among others. */
  labelsOf(resource: T, state: SnapshotState): Labels;
}
