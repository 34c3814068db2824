// Starts the slowest files first, so that a tier does not end with one worker busy and the others idle.
// Vitest does that from its cache of the last run, which CI does not have.
import { BaseSequencer, type TestSpecification } from 'vitest/node';

const SLOWEST = [
  'src/preview/offline.test.ts',
  'test/golden/lifecycles.test.ts',
  'test/golden/edits.test.ts',
  'src/guard/claim.test.ts',
  'src/guard/sidecar.test.ts',
  'src/engines/kafka/cluster/certificates.test.ts',
  'src/engines/flink/lifecycle/simulation.test.ts',
  'test/api/fleet.test.ts',
  'test/api/view.test.ts',
  'test/api/bad-input.test.ts',
  'test/api/kafka-topics.test.ts',
  'test/api/spark.test.ts',
  'test/api/commands.test.ts',
  'test/api/migrate.test.ts',
];

function rank({ moduleId }: TestSpecification): number {
  const index = SLOWEST.findIndex((file) => moduleId.endsWith(`/${file}`));
  return index < 0 ? SLOWEST.length : index;
}

export class SlowFirstSequencer extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}
