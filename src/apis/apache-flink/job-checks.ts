// The rules about `spec.job` that hold for both kinds that have one.
import { PASSWORD_IN_LOCATION } from '../../engines/flink/checks/lifecycle.ts';
import type { Finding } from '../../schema/finding.ts';
import { hasPassword } from '../../schema/secrets/secret-patterns.ts';
import { invalid } from '../../schema/spec-findings.ts';
import type { JobSpec } from './job-fields.ts';

export function* checkJobFields({
  savepointRedeployNonce,
  initialSavepointPath = '',
}: JobSpec): Generator<Finding> {
  if (savepointRedeployNonce !== undefined && !initialSavepointPath)
    yield invalid(
      ['job', 'initialSavepointPath'],
      'savepointRedeployNonce starts the job from it; set both, or neither',
    );
  if (hasPassword(initialSavepointPath)) yield invalid(['job', 'initialSavepointPath'], PASSWORD_IN_LOCATION);
}
