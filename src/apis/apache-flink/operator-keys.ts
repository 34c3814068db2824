// The keys of `spec.flinkConfiguration` that are meant for the operator.
import type { Finding } from '../../schema/finding.ts';
import { unused } from '../../schema/spec-findings.ts';
import { flattenConfiguration, isOperatorSetting, type ConfiguredSpec } from './configuration.ts';

/** Reports those that the resource itself sets, and that nothing acts on. */
export function* checkOperatorKeys({ flinkConfiguration }: ConfiguredSpec): Generator<Finding> {
  for (const key of Object.keys(flattenConfiguration(flinkConfiguration)).filter(isOperatorSetting))
    yield unused(
      ['flinkConfiguration', key],
      key.includes('job.autoscaler.')
        ? 'there is no autoscaler; remove it'
        : 'Spillway has no such setting; remove it',
    );
}
