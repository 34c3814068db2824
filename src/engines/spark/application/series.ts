import type { Sample, Series } from '../../../runtime/telemetry/series.ts';
import type { SparkApplication } from '../model/application.ts';
import { endIn, stageOf } from '../model/states.ts';

export const APPLICATIONS: Series = {
  name: 'spillway_spark_applications',
  type: 'gauge',
  labelNames: ['namespace', 'state'],
  help: 'Spark applications, by state. One that is over counts under how it ended, such as Succeeded or Failed',
};

export function measureApplication({ metadata, status }: SparkApplication): Sample[] {
  const end = stageOf(status?.currentState) === 'over' ? endIn(status?.stateTransitionHistory) : undefined;
  const state = (end ?? status?.currentState)?.currentStateSummary ?? 'Submitted';
  return [[APPLICATIONS, { namespace: metadata.namespace ?? '', state }, 1]];
}
