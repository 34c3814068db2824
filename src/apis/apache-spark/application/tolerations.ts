// `spec.applicationTolerations`: its schema, and the model's policies that come from it.
import { choice, defaulted, ignored, object, type Field, type Infer } from '../../../schema/builders.ts';
import { withDefaults } from '../../../schema/defaults.ts';
import type { SparkApplicationModel } from '../../../engines/spark/model/application.ts';
import { long } from '../schema.ts';

/** An earlier CRD stored this in every application, so it does not show that anybody asked for force. */
export const FORMER_FORCE_DEFAULT = 300_000;

const count = (description: string): Field<number | bigint> => long(description, { minimum: 0 });
const timeout = (until: string): Field<number | bigint, true> =>
  defaulted(long(`How long to wait ${until}. 0 or less waits for ever.`), 300_000);

const restartConfig = object('Whether and when an attempt is followed by another.', {
  restartPolicy: defaulted(
    choice('Infrastructure failures are SchedulingFailure, DriverStartTimedOut and ExecutorsStartTimedOut.', [
      'Never',
      'Always',
      'OnFailure',
      'OnInfrastructureFailure',
    ]),
    'Never',
  ),
  maxRestartAttempts: defaulted(long('The most restarts: 3 allows four attempts.'), 3),
  restartBackoffMillis: defaulted(long('The wait before a restart.'), 30_000),
  restartCounterResetMillis: defaulted(
    long('An attempt whose driver lasts this long resets the counts. If negative, none does.'),
    -1,
  ),
  maxRestartOnFailure: long('The most restarts after failures in a row.'),
  restartBackoffMillisForFailure: long('The wait after a failure.'),
  maxRestartOnSchedulingFailure: long('The most restarts after scheduling failures in a row.'),
  restartBackoffMillisForSchedulingFailure: long('The wait after a scheduling failure.'),
});

const applicationTimeoutConfig = object('Limits on starting and stopping.', {
  driverStartTimeoutMillis: timeout("for the driver's container to start"),
  driverReadyTimeoutMillis: timeout("from then for the driver's pod to be ready"),
  executorStartTimeoutMillis: timeout('from then for the first executor, and again for initExecutors'),
  forceTerminationGracePeriodMillis: defaulted(
    long(
      `How long a deleted driver, or an executor that it left, may take to go before it is deleted by force, which lets it overlap with the next attempt. If negative, it never is. ${FORMER_FORCE_DEFAULT}, the former default, counts as negative.`,
    ),
    -1,
  ),
  terminationRequeuePeriodMillis: ignored(
    defaulted(long('How often a deleted driver is looked at.'), 2000),
    'the driver is watched, so its end is seen at once',
  ),
});

const instanceConfig = object('How many ready executor pods count as healthy. It asks for none.', {
  initExecutors: defaulted(count('Start-up ends with this many. With 0, executors are not counted.'), 0),
  minExecutors: defaulted(count('With fewer, the state is RunningWithBelowThresholdExecutors.'), 0),
  maxExecutors: defaulted(
    count('With fewer, and no dynamic allocation, it is RunningWithPartialCapacity.'),
    0,
  ),
});

export const tolerationsSchema = object('What the operator does around the driver. Edits apply at once.', {
  restartConfig: defaulted(restartConfig, {}),
  applicationTimeoutConfig: defaulted(applicationTimeoutConfig, {}),
  instanceConfig: defaulted(instanceConfig, {}),
  resourceRetainPolicy: defaulted(
    choice("When the last attempt's driver and other children are kept.", ['Never', 'Always', 'OnFailure']),
    'Never',
  ),
  resourceRetainDurationMillis: defaulted(long('How long they are kept. If negative, for ever.'), -1),
  ttlAfterStopMillis: defaulted(
    long('How long after its end the resource is deleted. If negative, never.'),
    -1,
  ),
});

type Tolerations = Infer<typeof tolerationsSchema>;

const WHEN = {
  Never: 'never',
  Always: 'always',
  OnFailure: 'onFailure',
  OnInfrastructureFailure: 'onInfrastructureFailure',
} as const;

const unlessNegative = (ms: number | bigint): number => (ms < 0 ? Infinity : Number(ms));
const ifPositive = (ms: number | bigint): number => (ms > 0 ? Number(ms) : Infinity);

function toRestartPolicy(config: Tolerations['restartConfig']): SparkApplicationModel['restartPolicy'] {
  const { restartBackoffMillis: backoff, restartBackoffMillisForFailure: afterFailure = backoff } = config;
  const { maxRestartOnSchedulingFailure: maxRejections } = config;
  return {
    when: WHEN[config.restartPolicy],
    maxRestarts: Number(config.maxRestartAttempts),
    maxFailures: Number(config.maxRestartOnFailure ?? Infinity),
    maxRejections: maxRejections === undefined ? undefined : Number(maxRejections),
    backoffMs: {
      succeeded: Number(backoff),
      failed: Number(afterFailure),
      rejected: Number(config.restartBackoffMillisForSchedulingFailure ?? afterFailure),
    },
    resetAfterMs: unlessNegative(config.restartCounterResetMillis),
  };
}

type Policies = 'restartPolicy' | 'timeoutsMs' | 'executorThresholds' | 'forceDeletion' | 'retention';

/** A hub reads these alone, since the rest of a template may be too malformed for a model. */
export function toPolicies(given = {} as Tolerations): Pick<SparkApplicationModel, Policies> {
  const tolerations = withDefaults(tolerationsSchema, given);
  const { applicationTimeoutConfig: timeouts, instanceConfig: executors } = tolerations;
  const forceMs = unlessNegative(timeouts.forceTerminationGracePeriodMillis);
  return {
    restartPolicy: toRestartPolicy(tolerations.restartConfig),
    timeoutsMs: {
      driverStart: ifPositive(timeouts.driverStartTimeoutMillis),
      driverReady: ifPositive(timeouts.driverReadyTimeoutMillis),
      executorStart: ifPositive(timeouts.executorStartTimeoutMillis),
    },
    executorThresholds: {
      initial: executors.initExecutors,
      min: executors.minExecutors,
      max: executors.maxExecutors,
    },
    forceDeletion:
      forceMs === FORMER_FORCE_DEFAULT
        ? {
            afterMs: Infinity,
            caveat: `, but not to ${FORMER_FORCE_DEFAULT}, which earlier releases filled in`,
          }
        : { afterMs: forceMs },
    retention: {
      when: WHEN[tolerations.resourceRetainPolicy],
      keepMs: unlessNegative(tolerations.resourceRetainDurationMillis),
      ttlMs: unlessNegative(tolerations.ttlAfterStopMillis),
    },
  };
}
