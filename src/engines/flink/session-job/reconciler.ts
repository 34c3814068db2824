// Runs one pass over a session job of any API: it observes, plans, acts and reports.
import { JarPending, JarProblem } from '../../../jars/problem.ts';
import { messageOf } from '../../../kube/errors.ts';
import type { Environment, Reconciler, ReconcileResult } from '../../../runtime/controller/reconciler.ts';
import { ConditionError } from '../../../runtime/status/condition-error.ts';
import type { CommonStatus } from '../../../schema/conditions.ts';
import type { Finding } from '../../../schema/finding.ts';
import { protectionCondition } from '../../../schema/protection.ts';
import type { ResourceDefinition } from '../../../schema/resource-definition.ts';
import { unused, warning } from '../../../schema/spec-findings.ts';
import { performJobAction } from '../client/actions.ts';
import { JobMetrics } from '../client/metrics.ts';
import { deletionEvents, eventsBetween } from '../lifecycle/events.ts';
import { requeueDelayMs } from '../lifecycle/plan.ts';
import { jobRecordOf, type JobRecord } from '../lifecycle/record.ts';
import type { SessionJobState } from '../model/session-job.ts';
import {
  readSessionJob,
  type SessionJob,
  type SessionJobAdapter,
  type SessionJobResource,
} from './adapter.ts';
import { adoptSessionJob } from './adoption.ts';
import { childSources } from './child-plan.ts';
import { JarCache } from './jar-cache.ts';
import { keepRunningJar, lastLookupOf } from './jars.ts';
import type { SessionJobObservation } from './observation.ts';
import { observeSessionJob } from './observe.ts';
import { planSessionJob, type SessionJobPlan } from './plan.ts';
import { liveProtection } from './protection.ts';
import { reportSessionJob } from './report.ts';
import { findSession, type SessionJobContext } from './session.ts';
import { removeJars, runJar, uploadJar } from './submission.ts';

interface ActionResult {
  record: JobRecord | undefined;
  jarId?: string;
  failure?: unknown;
}

async function act(
  plan: SessionJobPlan,
  { job, rest }: SessionJobObservation,
  context: SessionJobContext,
): Promise<ActionResult> {
  const { jobAction, program } = plan;
  const { record } = plan.jobPlan;
  try {
    for (const action of plan.childActions) await context.children.perform(job, action);
    if (!rest || !record) return { record };
    for (const id of plan.strays) await rest.cancel(id);
    if (jobAction === 'upload')
      return { record, jarId: program && (await uploadJar(job, program, rest, context)) };
    if (jobAction === 'run') return { record: program ? await runJar(job, program, record, rest) : record };
    return { record: jobAction ? await performJobAction(rest, record, jobAction) : record };
  } catch (failure) {
    return { record, failure };
  }
}

/** The findings that only the session cluster and the jar's server can show. `kept` is the outcome of keeping the jar. */
function* liveFindings(
  { desired }: SessionJobPlan,
  { job, jar, sessions }: SessionJobObservation,
  kept: string | JarProblem | undefined,
): Generator<Finding> {
  const { cluster, fields, policy, wording } = job.model;
  if (jar.digest && jar.problem && !(jar.problem instanceof JarPending))
    yield warning(fields.jar, `the running jar could not be fetched again: ${jar.problem.message}`);
  const hasDirectory = desired.savepointDirectories.some((directory) => desired.running.isDurable(directory));
  if (sessions.get(cluster)?.model && desired.wanted && policy.savepointEveryMs && !hasDirectory)
    yield unused(
      fields.savepointInterval,
      `there is nowhere lasting to put savepoints; set ${wording.fields.savepointsDir}`,
    );
  if (kept instanceof JarProblem && !(kept instanceof JarPending))
    yield warning(
      fields.jar,
      `the jar is not kept with the job's state, so a recovery needs its source. ${kept.message}`,
    );
}

/** The runtime logs and reports a failure, and knows only the job's own secrets. */
function redactedFailure(failure: unknown, redactor: (text: string) => string): unknown {
  if (failure === undefined) return undefined;
  const message = redactor(messageOf(failure));
  if (message === messageOf(failure)) return failure;
  return failure instanceof ConditionError
    ? new ConditionError({ ...failure.readiness, message: redactor(failure.readiness.message) })
    : new Error(message);
}

async function reconcile(
  written: SessionJob,
  context: SessionJobContext,
): Promise<ReconcileResult<CommonStatus>> {
  const { adoption } = written.adapter;
  if (adoption?.isForeign(written)) return adoptSessionJob(written, adoption, context);

  const observation = await observeSessionJob(written, context);
  const { job, findings, rest, report, jobManager, redactor, now } = observation;
  const plan = planSessionJob(observation);
  const { record, jarId, failure } = await act(plan, observation, context);
  const blockedBy = failure instanceof ConditionError ? failure.readiness : undefined;
  const { readiness, ...reported } = reportSessionJob(
    { ...plan, jobPlan: { ...plan.jobPlan, record } },
    { ...observation, specError: observation.specError ?? blockedBy },
  );
  const { launchId, pendingSince } = plan.jobPlan.revision;
  const isSameLaunch = launchId === job.state.revision?.launchId;
  const keptBefore = isSameLaunch ? job.state.keptJarDigest : undefined;
  const kept = isSameLaunch && !pendingSince ? await keepRunningJar(job, plan.program, context) : keptBefore;
  const { session } = reported.state;
  const state: SessionJobState = {
    ...reported.state,
    keptJarDigest: typeof kept === 'string' ? kept : undefined,
    jarLookup: lastLookupOf(job, context.jarCache),
    ...(jarId && { jarId, session: session && { ...session, jobManager } }),
  };

  if (plan.removeFinalizer && rest && report.type === 'answered')
    await removeJars(job, rest).catch(() => undefined);
  const before = { revision: job.state.revision, record: jobRecordOf(job.state) };
  const isSubmitting =
    plan.jobAction === 'upload' || (plan.jobAction === 'run' && record !== plan.jobPlan.record);
  return {
    status: job.adapter.writeStatus(state, job.status, {
      resource: job,
      spec: job.spec,
      readiness,
      report,
      isSpecLaunched: plan.desired.wanted !== undefined && !plan.desired.isChanged,
      isDeployed: state.job?.state === 'Running',
      now,
    }),
    readiness,
    extraConditions: [protectionCondition(liveProtection(state, plan, observation))],
    findings: [...findings, ...liveFindings(plan, observation, kept)],
    events: plan.removeFinalizer
      ? deletionEvents(record, plan.jobPlan.isHalted || report.type === 'down')
      : [...eventsBetween(before, { revision: state.revision, record })],
    requeueAfterMs: requeueDelayMs(isSubmitting ? 'now' : plan.requeue, context.settings.pollSeconds),
    removeFinalizer: plan.removeFinalizer,
    failure: redactedFailure(failure, redactor),
  };
}

/** `spillway plan` replaces the jar cache, and offline the lookup of clusters too. */
export function sessionJobReconciler<T extends SessionJobResource>(
  environment: Environment,
  definition: ResourceDefinition<T>,
  adapter: SessionJobAdapter<T>,
  ports: Pick<SessionJobContext, 'host'> & Partial<Pick<SessionJobContext, 'jarCache' | 'findSession'>>,
): Reconciler<T> {
  const shared = { jarCache: new JarCache(), jobMetrics: new JobMetrics(environment), findSession, ...ports };
  return {
    definition,
    sources: childSources(adapter),
    reconcile: (resource, context) => reconcile(readSessionJob(adapter, resource), { ...context, ...shared }),
    // A resource that has launched nothing has nothing to stop.
    needsFinalizer: (resource) =>
      adapter.readState(resource).job !== undefined || Boolean(adapter.adoption?.isForeign(resource)),
    forget(key) {
      shared.jarCache.forget(key);
      shared.jobMetrics.forget(key);
    },
    measure: (resource) => shared.jobMetrics.measure(resource, adapter.readState(resource).job),
  };
}
