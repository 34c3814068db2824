// The gauge that counts applications by phase.
import type { Sample, Series } from '../../../runtime/telemetry/series.ts';
import { endIn, phaseName, stageOf, type PhaseNames, type SparkApplicationState } from '../model/state.ts';

export const APPLICATIONS: Series = {
  name: 'spillway_spark_applications',
  type: 'gauge',
  labelNames: ['namespace', 'state'],
  help: 'Spark applications, by state. One that is over counts under how it ended, such as Succeeded or Failed',
};

export function measureApplication(
  { current, history }: SparkApplicationState,
  names: PhaseNames,
  namespace = '',
): Sample[] {
  const shown = (stageOf(current) === 'over' ? endIn(history) : undefined) ?? current;
  return [[APPLICATIONS, { namespace, state: shown ? phaseName(shown, names) : names.submitted }, 1]];
}
