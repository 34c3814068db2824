// What a pass over a cluster has read. observe.ts fills it in, and it is the only input of every planner.
import type { Settings } from '../../../runtime/settings/settings.ts';
import type { KubeObject } from '../../../schema/object.ts';
import type { JobManagerReport } from '../lifecycle/report.ts';
import type { ParsedCluster, SessionJobSummary } from './adapter.ts';
import type { SpecAssessment } from './assess-spec.ts';
import type { LaunchResources, LiveChildren } from './live-children.ts';

export interface ClusterObservation {
  cluster: ParsedCluster;
  assessment: SpecAssessment;
  liveChildren: LiveChildren;
  /** The workloads and pods of the launch that the stored state names. */
  launch: LaunchResources;
  report: JobManagerReport;
  /** Flink's high-availability ConfigMaps, read only when they may have to go. */
  haConfigMaps: KubeObject[];
  /** The newest checkpoint that they list, read only if nothing else could tell. */
  haCheckpoint?: string;
  /** The namespace's session jobs, read only when a session cluster's pods may be replaced. */
  sessionJobs: SessionJobSummary[];
  settings: Settings;
  /** The resource's deletion has taken too long. */
  isOverdue: boolean;
  now: number;
}

/** The part of an observation that the cache gives, which decides what else is worth a request. */
export type CachedObservation = Pick<
  ClusterObservation,
  'cluster' | 'assessment' | 'liveChildren' | 'launch'
>;
