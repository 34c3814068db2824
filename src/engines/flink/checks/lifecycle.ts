import type { FieldPath, Finding } from '../../../schema/finding.ts';
import { hasPassword } from '../../../schema/secrets/secret-patterns.ts';
import { invalid } from '../../../schema/spec-findings.ts';
import type { JobPolicy } from '../model/job.ts';

export const PASSWORD_IN_LOCATION =
  "locations are shown in status and Events, so they cannot hold a password; give it to Flink's file system through its properties";

export function* checkLifecycle(
  { restart, savepointsDir, fromSavepoint }: Pick<JobPolicy, 'restart' | 'savepointsDir' | 'fromSavepoint'>,
  path: FieldPath,
): Generator<Finding> {
  if (restart && (restart.from === 'Savepoint') !== (restart.savepoint !== undefined))
    yield invalid([...path, 'restart', 'savepoint'], 'it goes with from: Savepoint; set both, or neither');
  const locations: [FieldPath, string | undefined][] = [
    [['savepointsDir'], savepointsDir],
    [['fromSavepoint'], fromSavepoint],
    [['restart', 'savepoint'], restart?.savepoint],
  ];
  for (const [field, location = ''] of locations)
    if (hasPassword(location)) yield invalid([...path, ...field], PASSWORD_IN_LOCATION);
}
