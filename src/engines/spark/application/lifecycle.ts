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
import { renderDriver, renderPlaintextDriver } from '../driver/render.ts';
import type { ApplicationStatus, SparkApplication } from '../model/application.ts';
import { attemptOf, beginningAttempt, entering, entry, timeOf, type Entry } from '../model/history.ts';
import { APP_ID_LABEL, RECORD_GATE, SPEC_ANNOTATION } from '../model/names.ts';
import { isFormerDigest } from '../model/spec-digest.ts';
import { endIn, stageOf, type State } from '../model/states.ts';
import { isPod, isReady, podProblem, type Pod } from '../pod-state.ts';
import type { SecretsObservation } from '../secret-values.ts';
import { endTransition, observeDriverEnd } from './driver-end.ts';
import { stepsFrom, timeoutOf } from './progress.ts';
import { isTerminating, planRemoval } from './removal.ts';
import { dueTimeOf, nextAttempt } from './restart.ts';
import { hasLostSecret, isEdited, isSecret, redactFor } from './secrets.ts';
import { belongsTo, isGated, type AttemptResources } from './attempt-resources.ts';

export interface ApplicationObservation extends AttemptResources {
  application: SparkApplication;
  status: ApplicationStatus;
  /** Why nothing may be made from the spec as it is. */
  specError?: Readiness;
  /** The values of `sparkConfFrom`. They are read only where `needsSecretValues`. */
  secrets?: SecretsObservation;
  now: number;
}

export interface ApplicationPlan {
  status: ApplicationStatus;
  actions: ChildAction[];
  /** The actions create a driver, which is then to be recorded. */
  isLaunch?: boolean;
  /** The actions lift the driver's gate. If they fail, `statusBehindGate` takes the place of this status. */
  isStart?: boolean;
  /** What holds the application up, where its state does not say. */
  blockedBy?: Readiness;
  /** When something is due that no watch will announce. */
  dueAt?: number;
  /** Its time to live is over. */
  isExpired?: boolean;
  /** It is being deleted, and its driver has gone. */
  removeFinalizer?: boolean;
}

/** Messages quote pods and the API server, so they are redacted on their one way into status. */
export function withEntry(
  observation: ApplicationObservation,
  status: ApplicationStatus,
  next: Entry<State>,
): ApplicationStatus {
  return entering(status, { ...next, message: redactFor(observation, next.message) });
}

function recordOf({ metadata }: Pod): ApplicationStatus['driver'] {
  return { podName: metadata.name, uid: metadata.uid, specDigest: metadata.annotations?.[SPEC_ANNOTATION] };
}

export function withDriver(status: ApplicationStatus, driver: Pod, now: number): ApplicationStatus {
  const requested = entry<State>('DriverRequested', `Waiting for pod ${driver.metadata.name} to start`, now);
  return { ...entering(status, requested), driver: recordOf(driver) };
}

function planDeletes(
  { application, status, now }: ApplicationObservation,
  children: KubeObject[],
): ApplicationPlan {
  return { status, ...planRemoval(application, children, now) };
}

function planClearing(
  observation: ApplicationObservation,
  blockers: KubeObject[],
  what: string,
): ApplicationPlan {
  const plan = planDeletes(observation, blockers);
  return { ...plan, blockedBy: plan.blockedBy ?? reconciling('Clearing', `Waiting for ${what} to go`) };
}

/** It keeps our label, since the cache that a write goes into must hear of its deletion. */
function unowned(application: SparkApplication, object: KubeObject): KubeObject {
  const { metadata } = asChildOf(application, object);
  return { ...object, metadata: { ...metadata, ownerReferences: undefined } };
}

function createMissing(
  { application, children }: ApplicationObservation,
  wanted: KubeObject[],
): ChildAction[] {
  const present = new Set(children.map(kindAndName));
  return wanted
    .filter((each) => !present.has(kindAndName(each)))
    .map((each) => ({ type: 'create', wanted: asChildOf(application, each) }));
}

/**
 * Earlier attempts' executors, whose names and claims the next driver may need. They are deleted here, since
 * there may be no garbage collector. One that even force does not remove is passed over.
 */
function leftoverExecutors({ unfinished }: ApplicationObservation): Pod[] {
  return unfinished.filter((pod) => !pod.metadata.deletionTimestamp || isTerminating(pod));
}

/** Whether the plan may make a Secret. */
export function needsSecretValues(observation: ApplicationObservation): boolean {
  const { application, status, specError } = observation;
  const { spec, metadata } = application;
  if (!spec.sparkConfFrom?.length || specError || metadata.deletionTimestamp) return false;
  const stage = stageOf(status.currentState);
  return (stage === 'waiting' && !spec.suspend) || (stage === 'live' && hasLostSecret(observation));
}

/** A Secret is made only for a driver that mounts it, and only with all of its values. */
function createMissingResources(
  observation: ApplicationObservation,
  driverResources: KubeObject[],
): ChildAction[] {
  const { application, secrets } = observation;
  const hasValues = !application.spec.sparkConfFrom?.length || (secrets !== undefined && !secrets.problem);
  const isSecretWanted = hasValues && hasLostSecret(observation);
  return createMissing(
    observation,
    driverResources.filter((each) => isSecretWanted || !isSecret(each)),
  );
}

function planLaunch(observation: ApplicationObservation): ApplicationPlan {
  const { application, status, children, driver, specError, secrets, now } = observation;
  const { suspend, applicationTolerations } = application.spec;
  if (driver && !isGated(driver)) {
    // It may have run: it names its node, or another operator made it.
    const actions = specError
      ? []
      : createMissingResources(observation, renderDriver(application, secrets?.values).driverResources);
    return { status: withDriver(status, driver, now), actions };
  }
  const dueAt = dueTimeOf(status, applicationTolerations.restartConfig);
  const blockedBy =
    specError ??
    (suspend ? reconciling('Suspended', 'No driver starts while spec.suspend is true') : secrets?.problem);
  if (blockedBy) return { ...planDeletes(observation, children), blockedBy };
  if (status.currentState?.currentStateSummary === 'ScheduledToRestart' && now < dueAt)
    return { status, actions: [], dueAt };

  const { pod, driverResources, namedClaims } = renderDriver(application, secrets?.values);
  const wanted = [...driverResources, pod];
  const appliedHashes = new Map(
    children.length === 0
      ? []
      : wanted.map((each) => [
          kindAndName(each),
          asChildOf(application, each).metadata.annotations?.[APPLIED_ANNOTATION],
        ]),
  );
  const stale = children.filter((live) => {
    const { deletionTimestamp, annotations } = live.metadata;
    // An earlier attempt's claim may take a while to go, and is in the way only if its name is needed.
    if (deletionTimestamp) return isPod(live) || appliedHashes.has(kindAndName(live));
    return (
      !belongsTo(live, application) ||
      annotations?.[APPLIED_ANNOTATION] !== (appliedHashes.get(kindAndName(live)) ?? '')
    );
  });
  if (stale.length > 0) return planClearing(observation, stale, stale.map(kindAndName).join(', '));
  // They are not named, or status would change with each one that goes.
  const leftovers = leftoverExecutors(observation);
  if (leftovers.length > 0) return planClearing(observation, leftovers, "an earlier attempt's executors");
  const claims = namedClaims.map((claim): ChildAction => ({
    type: 'create',
    wanted: unowned(application, claim),
  }));
  return { status, actions: [...claims, ...createMissing(observation, wanted)], isLaunch: true };
}

/** After an edit, only what the driver cannot do without is put back: nothing new may appear beside it. */
function planRepairs(observation: ApplicationObservation, driver: Pod): ChildAction[] {
  const { application, status, specError, secrets } = observation;
  const launchedFrom = status.driver?.specDigest;
  if (!launchedFrom || specError) return [];
  const { pod, driverResources } = isFormerDigest(application.spec, launchedFrom)
    ? renderPlaintextDriver(application)
    : renderDriver(application, secrets?.values);
  if (!isEdited(observation, launchedFrom)) return createMissingResources(observation, driverResources);
  if (pod.metadata.labels?.[APP_ID_LABEL] !== driver.metadata.labels?.[APP_ID_LABEL]) return [];
  const essential = driverResources.filter(({ metadata }) =>
    /-(driver-svc|spark-drv-(conf-map|secret))$/.test(metadata.name),
  );
  return createMissingResources(observation, essential);
}

/** Lifts the gate. A long wait behind it was the operator's delay, so the driver's time then starts afresh. */
function planStart(observation: ApplicationObservation, driver: Pod, current: Entry<State>): ApplicationPlan {
  const { application, status, now } = observation;
  const schedulingGates = driver.spec?.schedulingGates?.filter(({ name }) => name !== RECORD_GATE);
  const lift: ChildAction = { type: 'patch', live: driver, patch: { spec: { schedulingGates } } };
  const actions = [...planRepairs(observation, driver), lift];
  const timeoutMs =
    timeoutOf(current.currentStateSummary, application.spec.applicationTolerations)?.ms ?? Infinity;
  const dueAt = timeOf(current) + timeoutMs;
  if (dueAt - now > timeoutMs / 2 || dueAt === Infinity) return { status, actions, dueAt, isStart: true };
  const currentState = { ...current, lastTransitionTime: new Date(now).toISOString() };
  const last = Object.keys(status.stateTransitionHistory ?? {}).at(-1) ?? '0';
  const stateTransitionHistory = { ...status.stateTransitionHistory, [last]: currentState };
  return { status: { ...status, currentState, stateTransitionHistory }, actions, isStart: true };
}

/** While the gate cannot be lifted the driver's time runs on, so that the attempt ends. */
export function statusBehindGate(
  observation: ApplicationObservation,
  driver: Pod,
  cause: string,
): ApplicationStatus {
  const { application, status, now } = observation;
  const current = status.currentState;
  const timeout = current && timeoutOf(current.currentStateSummary, application.spec.applicationTolerations);
  if (!timeout || now < timeOf(current) + timeout.ms) return status;
  const message = `${timeout.message}: its scheduling gate could not be lifted: ${cause}`;
  return withEntry(observation, status, endTransition(driver, timeout.end, message, now));
}

function planLive(observation: ApplicationObservation, current: Entry<State>): ApplicationPlan {
  const { application, driver, executors, now } = observation;
  let { status } = observation;
  const ending = (end: Entry<State>): ApplicationPlan => ({
    status: withEntry(observation, status, end),
    actions: [],
  });
  if (!driver) return ending(entry('Failed', "The driver's pod was deleted before its end was seen", now));
  status = { ...status, driver: status.driver ?? recordOf(driver) };
  const end = observeDriverEnd(driver, now);
  if (end) return ending(end);
  if (isGated(driver) && !driver.metadata.deletionTimestamp) return planStart(observation, driver, current);

  for (const step of stepsFrom(
    current.currentStateSummary,
    application.spec,
    driver,
    executors.filter(isReady).length,
  ))
    status = entering(status, entry(...step, now));
  const reached = status.currentState ?? current;
  const timeout = timeoutOf(reached.currentStateSummary, application.spec.applicationTolerations);
  const dueAt = timeout && timeOf(reached) + timeout.ms;
  const problem = timeout && [driver, ...executors].map(podProblem).find(Boolean);
  if (timeout && timeOf(reached) + timeout.ms <= now)
    return ending(
      endTransition(driver, timeout.end, [timeout.message, problem?.message ?? []].flat().join(': '), now),
    );
  if (!driver.metadata.deletionTimestamp)
    return {
      status,
      actions: planRepairs(observation, driver),
      dueAt,
      blockedBy: observation.secrets?.problem,
    };
  const plan = planDeletes(observation, [driver]);
  return { ...plan, status, dueAt: Math.min(plan.dueAt ?? Infinity, dueAt ?? Infinity) };
}

/**
 * A driver that is kept after a timeout keeps its pod and logs, but must not go on to do the work.
 * One behind our gate cannot, and may be there because it takes no patch.
 */
function planHalt(driver: Pod | undefined, now: number): ChildAction[] {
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

function planEnded(observation: ApplicationObservation, end: Entry<State>): ApplicationPlan {
  const { application, status, children, driver, now } = observation;
  const { restartConfig, resourceRetainPolicy: policy } = application.spec.applicationTolerations;
  const next = nextAttempt(status, restartConfig);
  const opening = next === 'spent' ? 'No restarts are left; the' : 'The';
  if (
    typeof next !== 'object' &&
    (policy === 'Always' || (policy === 'OnFailure' && end.currentStateSummary !== 'Succeeded'))
  ) {
    const kept = entry<State>(
      'TerminatedWithoutReleaseResources',
      `${opening} driver and its resources are kept`,
      now,
    );
    return { status: entering(status, kept), actions: planHalt(driver, now) };
  }
  const plan = planDeletes(observation, children);
  if (children.some(isPod)) return plan;
  if (typeof next !== 'object')
    return {
      ...plan,
      status: entering(
        status,
        entry('ResourceReleased', `${opening} driver and its resources are deleted`, now),
      ),
    };
  const cause = `Attempt ${attemptOf(status).id} ended in ${end.currentStateSummary}: ${end.message}`;
  return { ...plan, status: beginningAttempt(status, next, entry('ScheduledToRestart', cause, now)) };
}

function planFinished(observation: ApplicationObservation, current: Entry<State>): ApplicationPlan {
  const { application, status, children, driver, now } = observation;
  const { resourceRetainDurationMillis, ttlAfterStopMillis } = application.spec.applicationTolerations;
  const endedAt = timeOf(endIn(status.stateTransitionHistory) ?? current);
  const after = (ms: number | bigint): number => (ms < 0 ? Infinity : endedAt + Number(ms));
  const expiresAt = after(ttlAfterStopMillis);
  const isKept = current.currentStateSummary === 'TerminatedWithoutReleaseResources';
  const keptUntil = Math.min(after(resourceRetainDurationMillis), expiresAt);
  // A lift that was given up may still have arrived. Another operator's driver is left as that kept it.
  if (isKept && now < keptUntil)
    return { status, actions: status.driver?.specDigest ? planHalt(driver, now) : [], dueAt: keptUntil };
  const plan = planDeletes(observation, children);
  if (children.some(isPod)) return plan;
  // A status that is out of date is written first, since afterwards there is nothing to write it to.
  const isExpired = now >= expiresAt && status.observedGeneration === application.metadata.generation;
  if (!isKept) return isExpired ? { ...plan, isExpired } : { ...plan, dueAt: expiresAt };
  return {
    ...plan,
    status: entering(status, entry('ResourceReleased', 'The kept resources are deleted', now)),
  };
}

function planDeletion(observation: ApplicationObservation): ApplicationPlan {
  const { application, status, children, driver, now } = observation;
  const pods = children.filter(isPod);
  // A hub that is moving the application must hear if it has finished, but not of an end that the move caused.
  const end =
    driver &&
    stageOf(status.currentState) === 'live' &&
    observeDriverEnd(driver, now, application.metadata.deletionTimestamp);
  if (end && (end.currentStateSummary === 'Succeeded' || !driver.metadata.deletionTimestamp))
    return { status: withEntry(observation, status, end), actions: [] };
  // The hub starts the next copy once this one has gone, so its executors must have stopped too.
  const awaited = pods.length > 0 ? pods : leftoverExecutors(observation);
  const plan = planDeletes(observation, awaited);
  const what = pods.length > 0 ? "the driver's pod" : 'the executors';
  const blockedBy = plan.blockedBy ?? reconciling('Deleting', `Waiting for ${what} to go`);
  return { ...plan, blockedBy, removeFinalizer: awaited.length === 0 };
}

export function planApplication(observation: ApplicationObservation): ApplicationPlan {
  const { application, status, now } = observation;
  const { currentState } = status;
  if (application.metadata.deletionTimestamp) return planDeletion(observation);
  if (!currentState) {
    const first: ApplicationStatus = { currentAttemptSummary: { attemptInfo: attemptOf(status) } };
    return { status: entering(first, entry('Submitted', 'The application is accepted', now)), actions: [] };
  }
  switch (stageOf(currentState)) {
    case 'waiting':
      return planLaunch(observation);
    case 'live':
      return planLive(observation, currentState);
    case 'ended':
      return planEnded(observation, currentState);
    case 'over':
      return planFinished(observation, currentState);
    case undefined: {
      const message = `Another operator left it in ${currentState.currentStateSummary}; create it anew to run it`;
      return { status, actions: [], blockedBy: stalled('UnknownState', message) };
    }
  }
}
