// All that a pass has read about a session job. `observe.ts` fills it in, and the planners read nothing else.
import type { Settings } from '../../../runtime/settings/settings.ts';
import type { Readiness } from '../../../schema/conditions.ts';
import type { Finding } from '../../../schema/finding.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { FlinkRest } from '../client/rest.ts';
import type { JobManagerReport } from '../lifecycle/report.ts';
import type { ReferencedObjects } from '../references.ts';
import type { SessionJob } from './adapter.ts';
import type { NamedJar } from './jars.ts';
import type { RecordedPrograms } from './program.ts';
import type { SessionCluster } from './session.ts';

export interface SessionJobObservation extends RecordedPrograms {
  job: SessionJob;
  findings: Finding[];
  specError?: Readiness;
  jar: NamedJar;
  /** By name: every cluster that one of the programs names. */
  sessions: Map<string, SessionCluster>;
  /** The children, less those in `jarReaders`. */
  children: KubeObject[];
  /** The locations of the jars that a pod must read, and the children that are there for that. */
  jarReaders?: { locations: string[]; children: KubeObject[] };
  /** What the guard's pod would need. Looked up only while a launch is pending. */
  referencedObjects?: ReferencedObjects;
  report: JobManagerReport;
  /** Absent while the job has no JobManager to ask. */
  rest?: FlinkRest;
  /** Changes with the process behind `rest`. Read only when a submission or a loss is in question. */
  jobManager?: string;
  redactor: (text: string) => string;
  settings: Settings;
  /** The resource's deletion has taken too long. */
  isOverdue: boolean;
  now: number;
}
