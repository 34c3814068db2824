// An attempt runs at most once, wherever the operator crashes:
//
// 1. Its children are created, the driver's pod last and behind a scheduling gate. Nothing has run yet, so
//    any of this may be repeated or undone.
// 2. Status records the pod's UID, under an optimistic lock. From then on no driver is created for the attempt.
// 3. A later pass, which reads that record, lifts the gate.
// 4. The attempt's end is recorded before its driver is deleted, and the next attempt is scheduled only
//    once that driver has gone. It starts once that driver's executors have stopped.
import { reconciling, stalled, type Readiness } from '../../../schema/conditions.ts';
import type { KubeObject } from '../../../schema/object.ts';
import type { ChildAction } from '../../../runtime/children/child-plan.ts';
import { APPLIED_ANNOTATION, asChildOf, kindAndName } from '../../../runtime/children/ownership.ts';
import { renderDriver, renderPlaintextDriver, type Driver } from '../driver/render.ts';
import type { SparkApplicationModel } from '../model/application.ts';
import { APP_ID_LABEL, RECORD_GATE, SPEC_ANNOTATION } from '../model/names.ts';
import {
  beginAttempt,
  endIn,
  enter,
  phaseName,
  stageOf,
  timeOf,
  transition,
  type PhaseNames,
  type PhaseTransition,
  type SparkApplicationState,
} from '../model/state.ts';
import { fullName } from '../model/workload.ts';
import { isPod, isReady, podProblem, type SparkPod } from '../pod-state.ts';
import type { SecretsObservation } from '../secret-values.ts';
import { endTransition, observeDriverEnd } from './driver-end.ts';
import { stepsFrom, timeoutOf } from './progress.ts';
import { isTerminating, planRemoval } from './removal.ts';
import { dueTimeOf, nextAttempt } from './restart.ts';
import { hasLostSecret, isEdited, isPlaintextDigest, isSecret, redactFor } from './secrets.ts';
import { belongsTo, isGated, type AttemptResources } from './attempt-resources.ts';

export interface ApplicationObservation extends AttemptResources {
  application: SparkApplicationModel;
  phaseNames: PhaseNames;
  state: SparkApplicationState;
  /** Why nothing may be made from the spec as it is. */
  specError?: Readiness;
  /** The values of `confFromSecrets`. They are read only if `needsSecretValues`. */
  secrets?: SecretsObservation;
  now: number;
}

export interface ApplicationPlan {
  state: SparkApplicationState;
  actions: ChildAction[];
  /** The actions create a driver, which is then to be recorded. */
  isLaunch?: boolean;
  /** The actions lift the driver's gate. If they fail, `stateBehindGate` takes the place of this state. */
  isStart?: boolean;
  /** What holds the application up, where its phase does not say. */
  blockedBy?: Readiness;
  /** When something is due that no watch will announce. */
  dueAt?: number;
  /** The application's time to live is over. */
  isExpired?: boolean;
  /** The application is being deleted, and its driver has gone. */
  removeFinalizer?: boolean;
}

/** Messages quote pods and the API server, so they are redacted on their one way into status. */
export function withTransition(
  observation: ApplicationObservation,
  state: SparkApplicationState,
  next: PhaseTransition,
): SparkApplicationState {
  return enter(state, { ...next, message: redactFor(observation, next.message) });
}

function recordOf({ metadata }: SparkPod): SparkApplicationState['driver'] {
  return { podName: metadata.name, uid: metadata.uid, specDigest: metadata.annotations?.[SPEC_ANNOTATION] };
}

export function withDriver(
  state: SparkApplicationState,
  driver: SparkPod,
  now: number,
): SparkApplicationState {
  const requested = transition('driverPending', `Waiting for pod ${driver.metadata.name} to start`, now);
  return { ...enter(state, requested), driver: recordOf(driver) };
}

function planDeletes(
  { application, state, now }: ApplicationObservation,
  children: KubeObject[],
): ApplicationPlan {
  return { state, ...planRemoval(application, children, now) };
}

function planClearing(
  observation: ApplicationObservation,
  blockers: KubeObject[],
  what: string,
): ApplicationPlan {
  const plan = planDeletes(observation, blockers);
  return { ...plan, blockedBy: plan.blockedBy ?? reconciling('Clearing', `Waiting for ${what} to go`) };
}

/** A child with no owner. It keeps our label, since the cache that a write goes into must hear of its deletion. */
function unowned(owner: KubeObject, object: KubeObject): KubeObject {
  const { metadata } = asChildOf(owner, object);
  return { ...object, metadata: { ...metadata, ownerReferences: undefined } };
}

function createMissing(
  { application, children }: ApplicationObservation,
  wanted: KubeObject[],
): ChildAction[] {
  const present = new Set(children.map(kindAndName));
  return wanted
    .filter((each) => !present.has(kindAndName(each)))
    .map((each) => ({ type: 'create', wanted: asChildOf(application.owner, each) }));
}

/**
 * Earlier attempts' executors, whose names and claims the next driver may need. They are deleted here, since
 * there may be no garbage collector. An executor that even force does not remove is passed over.
 */
function leftoverExecutors({ unfinished }: ApplicationObservation): SparkPod[] {
  return unfinished.filter((pod) => !pod.metadata.deletionTimestamp || isTerminating(pod));
}

/** Whether the plan may make a Secret. */
export function needsSecretValues(observation: ApplicationObservation): boolean {
  const { application, state, specError } = observation;
  const { owner, confFromSecrets, isSuspended } = application;
  if (confFromSecrets.length === 0 || specError || owner.metadata.deletionTimestamp) return false;
  const stage = stageOf(state.current);
  return (stage === 'waiting' && !isSuspended) || (stage === 'live' && hasLostSecret(observation));
}

/** A Secret is made only for a driver that mounts it, and only with all of its values. */
function createMissingResources(
  observation: ApplicationObservation,
  driverResources: KubeObject[],
): ChildAction[] {
  const { application, secrets } = observation;
  const hasValues = application.confFromSecrets.length === 0 || (secrets !== undefined && !secrets.problem);
  const isSecretWanted = hasValues && hasLostSecret(observation);
  return createMissing(
    observation,
    driverResources.filter((each) => isSecretWanted || !isSecret(each)),
  );
}

function planLaunch(observation: ApplicationObservation): ApplicationPlan {
  const { application, state, children, driver, specError, secrets, now } = observation;
  const { isSuspended, restartPolicy, fields } = application;
  const render = (): Driver => renderDriver(application, state.attempt.number, secrets?.values);
  if (driver && !isGated(driver)) {
    // A driver with no gate may have run: it names its node, or another operator made it.
    const actions = specError ? [] : createMissingResources(observation, render().driverResources);
    return { state: withDriver(state, driver, now), actions };
  }
  const dueAt = dueTimeOf(state, restartPolicy);
  const blockedBy =
    specError ??
    (isSuspended
      ? reconciling('Suspended', `No driver starts while ${fullName(fields.suspend)} is true`)
      : secrets?.problem);
  if (blockedBy) return { ...planDeletes(observation, children), blockedBy };
  if (state.current?.phase === 'backingOff' && now < dueAt) return { state, actions: [], dueAt };

  const { pod, driverResources, namedClaims } = render();
  const wanted = [...driverResources, pod];
  const appliedHashes = new Map(
    children.length === 0
      ? []
      : wanted.map((each) => [
          kindAndName(each),
          asChildOf(application.owner, each).metadata.annotations?.[APPLIED_ANNOTATION],
        ]),
  );
  const stale = children.filter((live) => {
    const { deletionTimestamp, annotations } = live.metadata;
    // An earlier attempt's claim may take a while to go, and is in the way only if its name is needed.
    if (deletionTimestamp) return isPod(live) || appliedHashes.has(kindAndName(live));
    return (
      !belongsTo(live, application.owner) ||
      annotations?.[APPLIED_ANNOTATION] !== (appliedHashes.get(kindAndName(live)) ?? '')
    );
  });
  if (stale.length > 0) return planClearing(observation, stale, stale.map(kindAndName).join(', '));
  // The message names no executor, or status would change with each one that goes.
  const leftovers = leftoverExecutors(observation);
  if (leftovers.length > 0) return planClearing(observation, leftovers, "an earlier attempt's executors");
  const claims = namedClaims.map((claim): ChildAction => ({
    type: 'create',
    wanted: unowned(application.owner, claim),
  }));
  return { state, actions: [...claims, ...createMissing(observation, wanted)], isLaunch: true };
}

/** Puts back the driver's lost resources. After an edit, only the essential ones, since nothing new may appear beside it. */
function planRepairs(observation: ApplicationObservation, driver: SparkPod): ChildAction[] {
  const { application, state, specError, secrets } = observation;
  const launchedFrom = state.driver?.specDigest;
  if (!launchedFrom || specError) return [];
  const { pod, driverResources } = isPlaintextDigest(application, launchedFrom)
    ? renderPlaintextDriver(application, state.attempt.number)
    : renderDriver(application, state.attempt.number, secrets?.values);
  if (!isEdited(observation, launchedFrom)) return createMissingResources(observation, driverResources);
  if (pod.metadata.labels?.[APP_ID_LABEL] !== driver.metadata.labels?.[APP_ID_LABEL]) return [];
  const essential = driverResources.filter(({ metadata }) =>
    /-(driver-svc|spark-drv-(conf-map|secret))$/.test(metadata.name),
  );
  return createMissingResources(observation, essential);
}

/** Lifts the gate. A long wait behind it was the operator's delay, so the driver's time then starts afresh. */
function planStart(
  observation: ApplicationObservation,
  driver: SparkPod,
  current: PhaseTransition,
): ApplicationPlan {
  const { application, state, now } = observation;
  const schedulingGates = driver.spec?.schedulingGates?.filter(({ name }) => name !== RECORD_GATE);
  const lift: ChildAction = { type: 'patch', live: driver, patch: { spec: { schedulingGates } } };
  const actions = [...planRepairs(observation, driver), lift];
  const timeout = timeoutOf(current, application);
  if (!timeout || timeout.at - now > timeout.ms / 2)
    return { state, actions, dueAt: timeout?.at, isStart: true };
  const restarted = { ...current, time: new Date(now).toISOString() };
  const history = { ...state.history, [Object.keys(state.history).at(-1) ?? '0']: restarted };
  return { state: { ...state, current: restarted, history }, actions, isStart: true };
}

/** While the gate cannot be lifted the driver's time runs on, so that the attempt ends. */
export function stateBehindGate(
  observation: ApplicationObservation,
  driver: SparkPod,
  cause: string,
): SparkApplicationState {
  const { application, state, now } = observation;
  const timeout = timeoutOf(state.current, application);
  if (!timeout || now < timeout.at) return state;
  const message = `${timeout.message}: its scheduling gate could not be lifted: ${cause}`;
  return withTransition(observation, state, endTransition(driver, timeout.end, message, now));
}

function planLive(observation: ApplicationObservation, current: PhaseTransition): ApplicationPlan {
  const { application, driver, executors, now } = observation;
  let { state } = observation;
  const ending = (end: PhaseTransition): ApplicationPlan => ({
    state: withTransition(observation, state, end),
    actions: [],
  });
  if (!driver)
    return ending(transition('failed', "The driver's pod was deleted before its end was seen", now));
  state = { ...state, driver: state.driver ?? recordOf(driver) };
  const end = observeDriverEnd(driver, now);
  if (end) return ending(end);
  if (isGated(driver) && !driver.metadata.deletionTimestamp) return planStart(observation, driver, current);

  for (const step of stepsFrom(current.phase, application, driver, executors.filter(isReady).length))
    state = enter(state, transition(...step, now));
  const timeout = timeoutOf(state.current, application);
  const dueAt = timeout?.at;
  const problem = timeout && [driver, ...executors].map(podProblem).find(Boolean);
  if (timeout && timeout.at <= now)
    return ending(
      endTransition(driver, timeout.end, [timeout.message, problem?.message ?? []].flat().join(': '), now),
    );
  if (!driver.metadata.deletionTimestamp)
    return {
      state,
      actions: planRepairs(observation, driver),
      dueAt,
      blockedBy: observation.secrets?.problem,
    };
  const plan = planDeletes(observation, [driver]);
  return { ...plan, state, dueAt: Math.min(plan.dueAt ?? Infinity, dueAt ?? Infinity) };
}

/**
 * A driver that is kept after a timeout keeps its pod and logs, but must not go on to do the work.
 * A driver behind our gate cannot run, and may be stuck there because it takes no patch.
 */
function planHalt(driver: SparkPod | undefined, now: number): ChildAction[] {
  if (
    !driver ||
    isGated(driver) ||
    driver.metadata.deletionTimestamp ||
    observeDriverEnd(driver, now) ||
    driver.spec?.activeDeadlineSeconds === 1
  )
    return [];
  return [{ type: 'patch', live: driver, patch: { spec: { activeDeadlineSeconds: 1 } } }];
}

function planEnded(observation: ApplicationObservation, end: PhaseTransition): ApplicationPlan {
  const { application, state, children, driver, now } = observation;
  const { when } = application.retention;
  const next = nextAttempt(state, application.restartPolicy);
  const opening = next === 'spent' ? 'No restarts are left; the' : 'The';
  if (
    typeof next !== 'object' &&
    (when === 'always' || (when === 'onFailure' && end.phase !== 'succeeded'))
  ) {
    const kept = transition('retained', `${opening} driver and its resources are kept`, now);
    return { state: enter(state, kept), actions: planHalt(driver, now) };
  }
  const plan = planDeletes(observation, children);
  if (children.some(isPod)) return plan;
  if (typeof next !== 'object')
    return {
      ...plan,
      state: enter(state, transition('released', `${opening} driver and its resources are deleted`, now)),
    };
  const cause = `Attempt ${state.attempt.number} ended in ${phaseName(end, observation.phaseNames)}: ${end.message}`;
  return { ...plan, state: beginAttempt(state, next, transition('backingOff', cause, now)) };
}

function planFinished(observation: ApplicationObservation, current: PhaseTransition): ApplicationPlan {
  const { application, state, children, driver, now } = observation;
  const { owner, retention } = application;
  const endedAt = timeOf(endIn(state.history) ?? current);
  const expiresAt = endedAt + retention.ttlMs;
  const isKept = current.phase === 'retained';
  const keptUntil = Math.min(endedAt + retention.keepMs, expiresAt);
  // The driver is halted again, since a lifting of its gate may have arrived late. Another operator's is left alone.
  if (isKept && now < keptUntil)
    return { state, actions: state.driver?.specDigest ? planHalt(driver, now) : [], dueAt: keptUntil };
  const plan = planDeletes(observation, children);
  if (children.some(isPod)) return plan;
  // A status that is out of date is written first, since afterwards there is nothing to write it to.
  const isExpired = now >= expiresAt && owner.status?.observedGeneration === owner.metadata.generation;
  if (!isKept) return isExpired ? { ...plan, isExpired } : { ...plan, dueAt: expiresAt };
  return { ...plan, state: enter(state, transition('released', 'The kept resources are deleted', now)) };
}

function planDeletion(observation: ApplicationObservation): ApplicationPlan {
  const { application, state, children, driver, now } = observation;
  const pods = children.filter(isPod);
  // A hub that is moving the application must hear if it has finished, but not of an end that the move caused.
  const end =
    driver &&
    stageOf(state.current) === 'live' &&
    observeDriverEnd(driver, now, application.owner.metadata.deletionTimestamp);
  if (end && (end.phase === 'succeeded' || !driver.metadata.deletionTimestamp))
    return { state: withTransition(observation, state, end), actions: [] };
  // The hub starts the next copy once this one has gone, so its executors must have stopped too.
  const awaited = pods.length > 0 ? pods : leftoverExecutors(observation);
  const plan = planDeletes(observation, awaited);
  const what = pods.length > 0 ? "the driver's pod" : 'the executors';
  const blockedBy = plan.blockedBy ?? reconciling('Deleting', `Waiting for ${what} to go`);
  return { ...plan, blockedBy, removeFinalizer: awaited.length === 0 };
}

export function planApplication(observation: ApplicationObservation): ApplicationPlan {
  const { application, state, now } = observation;
  const { current } = state;
  if (application.owner.metadata.deletionTimestamp) return planDeletion(observation);
  if (!current)
    return { state: enter(state, transition('submitted', 'The application is accepted', now)), actions: [] };
  switch (stageOf(current)) {
    case 'waiting':
      return planLaunch(observation);
    case 'live':
      return planLive(observation, current);
    case 'ended':
      return planEnded(observation, current);
    case 'over':
      return planFinished(observation, current);
    case undefined: {
      const message = `Another operator left it in ${phaseName(current, observation.phaseNames)}; create it anew to run it`;
      return { state, actions: [], blockedBy: stalled('UnknownState', message) };
    }
  }
}
