// The phases of a live attempt, from its driver's creation until it runs, and their timeouts.
import { hasExecutorPods, isDynamic } from '../driver/properties.ts';
import type { SparkApplicationModel, StartTimeout } from '../model/application.ts';
import { timeOf, type ApplicationPhase, type PhaseTransition } from '../model/state.ts';
import { isReady, type SparkPod } from '../pod-state.ts';
import { sparkContainerIn } from './driver-end.ts';

/** A phase, and its message. */
type Step = [ApplicationPhase, string];

function stepByExecutors(
  phase: ApplicationPhase,
  { conf, executorThresholds: { initial, min, max } }: SparkApplicationModel,
  ready: number,
): Step | undefined {
  const isStarting = phase === 'driverReady' || phase === 'executorsStarting';
  if (initial <= 0 || !hasExecutorPods(conf) || (!isStarting && min <= 0))
    return ['running', 'The application is running'];
  if (isStarting && ready < initial)
    return ready > 0 ? ['executorsStarting', `Fewer than ${initial} executors are ready`] : undefined;
  if (ready < min) return ['belowMinExecutors', `Fewer than ${min} executors are ready`];
  return min > 0 && ready < max && !isDynamic(conf)
    ? ['belowMaxExecutors', `The application is running with fewer than ${max} executors`]
    : ['running', 'The application is running'];
}

function stepByDriver(phase: 'driverPending' | 'driverStarted', driver: SparkPod): Step | undefined {
  if (phase === 'driverStarted')
    return isReady(driver) ? ['driverReady', "The driver's pod is ready"] : undefined;
  return sparkContainerIn(driver)?.ready || isReady(driver)
    ? ['driverStarted', 'The driver has started']
    : undefined;
}

/** The phases that an attempt whose driver has not ended has gone through since `phase`. */
export function stepsFrom(
  phase: ApplicationPhase,
  application: SparkApplicationModel,
  driver: SparkPod,
  readyExecutors: number,
): Step[] {
  const step =
    phase === 'driverPending' || phase === 'driverStarted'
      ? stepByDriver(phase, driver)
      : stepByExecutors(phase, application, readyExecutors);
  return step && step[0] !== phase ? [step, ...stepsFrom(step[0], application, driver, readyExecutors)] : [];
}

const EXECUTORS = ['executorStart', 'Too few executors were ready'] as const;
const TIMEOUTS: Partial<Record<ApplicationPhase, readonly [StartTimeout, string]>> = {
  driverPending: ['driverStart', 'The driver had not started'],
  driverStarted: ['driverReady', "The driver's pod was not ready"],
  driverReady: EXECUTORS,
  executorsStarting: EXECUTORS,
};

/** How long and until when an attempt may stay in its current phase, and how it then ends. */
export function timeoutOf(
  current: PhaseTransition | undefined,
  { timeoutsMs, fields }: SparkApplicationModel,
): { ms: number; at: number; end: ApplicationPhase; message: string } | undefined {
  const [name, what] = (current && TIMEOUTS[current.phase]) ?? [];
  if (!name || timeoutsMs[name] === Infinity) return undefined;
  const ms = timeoutsMs[name];
  const message = `${what} after ${ms} ms (${fields.timeouts[name].at(-1)})`;
  return { ms, at: timeOf(current) + ms, end: `${name}Timeout`, message };
}
