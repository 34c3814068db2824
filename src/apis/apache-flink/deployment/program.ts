// What a FlinkDeployment's JobManager runs: the jar, the main class and its arguments.
import type { ClusterJob, Properties } from '../../../engines/flink/model/cluster.ts';
import { parseFlinkList, readFlinkMap } from '../../../engines/flink/model/flink-values.ts';
import { isAtLeast, detectVersion } from '../../../engines/flink/model/version.ts';
import type { JobSpec } from '../job-fields.ts';
import type { DeploymentSpec } from './schema.ts';

export const JAR_HEADERS_KEY = 'user.artifacts.http-headers';

type Program = Pick<ClusterJob, 'jar' | 'jarHeaders' | 'entryClass' | 'args' | 'classPath'>;

export function toProgram(
  { mode, flinkVersion }: DeploymentSpec,
  job: JobSpec,
  configuration: Properties,
): Program {
  const { jarURI, entryClass, args } = job;
  const jar = jarURI || parseFlinkList(configuration['pipeline.jars'])?.[0];
  // Before 1.19 a standalone JobManager cannot pass a jar on to its TaskManagers, so each JVM reads the address itself.
  const isOnClassPath =
    mode === 'standalone' && !isAtLeast(detectVersion(flinkVersion, ''), 1, 19) && /^https?:/.test(jar ?? '');
  return {
    entryClass,
    args,
    ...(jar && isOnClassPath
      ? { classPath: [jar] }
      : { jar, jarHeaders: readFlinkMap(configuration, JAR_HEADERS_KEY) }),
  };
}
