// Which jobs a deleted session cluster waits for.
import type { DeletionWait } from '../../../engines/flink/cluster/adapter.ts';
import { fieldName } from '../../../engines/flink/model/fields.ts';
import { effectiveConfiguration } from '../configuration.ts';
import { OPERATOR_PREFIX, readOperatorKeys } from '../operator-keys.ts';
import type { FlinkDeployment } from './schema.ts';

const SESSION_JOBS = 'session.deletion.block-on-session-jobs';
const OTHER_JOBS = 'session.deletion.block-on-unmanaged-jobs';

const fieldOf = (name: string): string => fieldName(['flinkConfiguration', OPERATOR_PREFIX + name]);

/** As under Apache's operator, the first key turns both waits off. */
export function deletionWait(resource: FlinkDeployment): DeletionWait | undefined {
  const configuration = effectiveConfiguration(resource, resource.spec);
  const keys = readOperatorKeys(configuration);
  if (!keys[SESSION_JOBS]) return undefined;
  const byEarlierName =
    OPERATOR_PREFIX + OTHER_JOBS in configuration ? undefined : keys['session.block-on-unmanaged-jobs'];
  return {
    forSessionJobs: fieldOf(SESSION_JOBS),
    forOtherJobs: (byEarlierName ?? keys[OTHER_JOBS]) ? fieldOf(OTHER_JOBS) : undefined,
  };
}
