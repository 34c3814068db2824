// What a FlinkDeployment's JobManager runs: the jar, the main class and its arguments.
import type { ClusterJob } from '../../../engines/flink/model/cluster.ts';
import type { JobSpec } from '../job-fields.ts';

export function toProgram({
  jarURI,
  entryClass,
  args,
}: JobSpec): Pick<ClusterJob, 'jar' | 'entryClass' | 'args'> {
  return { jar: jarURI || undefined, entryClass, args };
}
