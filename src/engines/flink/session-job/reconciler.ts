// Observe, plan, act, report.
import { readableTenureOf } from '../../../contracts/handover.ts';
import { messageOf } from '../../../kube/errors.ts';
import type {
  Environment,
  ReconcileContext,
  Reconciler,
  ReconcileResult,
} from '../../../runtime/controller/reconciler.ts';
import { ConditionError } from '../../../runtime/status/condition-error.ts';
import { specErrorIn } from '../../../runtime/status/status.ts';
import type { Finding } from '../../../schema/finding.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { protectionCondition } from '../../../schema/protection.ts';
import { redact } from '../../../schema/secrets/redact.ts';
import { unused, warning } from '../../../schema/spec-findings.ts';
import { checkTenure } from '../checks/failover.ts';
import { performJobAction } from '../client/actions.ts';
import { JobMetrics } from '../client/metrics.ts';
import type { FlinkRest } from '../client/rest.ts';
import { deletionEvents, eventsBetween } from '../lifecycle/events.ts';
import { requeueDelayMs } from '../lifecycle/plan.ts';
import { hasRestorePoint, launchNumber, type JobRecord } from '../lifecycle/record.ts';
import type { FlinkJob, FlinkJobStatus } from '../model/flink-job.ts';
import { withRedactedExits } from '../pod-state.ts';
import { lookUpReferences } from '../references.ts';
import { findRevision, publicPartIn } from '../revisions.ts';
import { JOB_SOURCES } from './child-plan.ts';
import { JarCache } from './jar-cache.ts';
import { inspectJar, keepRunningJar, lastLookupOf } from './jars.ts';
import { flinkJobKind } from './kind.ts';
import { planSessionJob, recordOf, type SessionJobObservation, type SessionJobPlan } from './plan.ts';
import { referencesInQuestion } from './preflight.ts';
import { programOf, revisionNameOf, type RecordedPrograms, type SessionProgram } from './program.ts';
import { flinkJobProtection } from './protection.ts';
import { reportFlinkJob } from './report.ts';
import { findSession, observeSession, type SessionCluster } from './session.ts';
import { removeJars, runJar, uploadJar } from './submission.ts';

interface SessionJobContext {
  /** Absent while the job has no JobManager to ask. */
  rest?: FlinkRest;
  jarCache: JarCache;
  context: ReconcileContext;
}

interface Acted {
  record: JobRecord | undefined;
  jarId?: string;
  failure?: unknown;
}

function recordedPrograms(job: FlinkJob, children: KubeObject[]): RecordedPrograms {
  const { currentRevision, stableRevision, rolledBack: givenUp } = job.status?.revision ?? {};
  const [running, stable, rolledBack] = [currentRevision, stableRevision, givenUp?.revision].map(
    (name) => findRevision<{ program: SessionProgram }>(job, children, name)?.content.program,
  );
  const publicHash = running ? undefined : publicPartIn(job, children, currentRevision)?.publicHash;
  return { running, stable, rolledBack, publicHash };
}

async function observe(
  job: FlinkJob,
  findings: Finding[],
  { jarCache, context }: SessionJobContext,
  find: typeof findSession,
): Promise<SessionJobObservation & Pick<SessionJobContext, 'rest'> & { redactor: (text: string) => string }> {
  const { metadata, spec, status = {} } = job;
  const { currentRevision, pendingSince } = status.revision ?? {};
  const specError = specErrorIn(findings);
  const cached = context.children.of(job);
  const recorded = recordedPrograms(job, cached);
  const { running, stable, rolledBack } = recorded;
  const names = [specError ? undefined : spec.flinkCluster, status.session?.name, stable?.flinkCluster];
  const sessions = new Map<string, SessionCluster>();
  for (const name of new Set(names)) if (name) sessions.set(name, await find(job, name, context));
  // The job's code runs with its session's configuration, and may quote that as well as its own arguments.
  const specs = [...sessions.values()].flatMap((each) => [
    each.spec?.source.spec,
    each.outgoing?.source.spec,
  ]);
  const redactor = (text: string): string => redact([job, running, stable, rolledBack, ...specs], text);
  const children = cached.map((child) => (child.kind === 'Pod' ? withRedactedExits(child, redactor) : child));

  const isSuspended = spec.suspend && readableTenureOf(job)?.role !== 'Standby';
  const isIdle =
    specError || isSuspended || metadata.deletionTimestamp || !sessions.get(spec.flinkCluster)?.spec;
  const jar = isIdle
    ? { digest: status.job?.jarDigest }
    : await inspectJar(job, jarCache, context, sessions.get(spec.flinkCluster));
  const references = isIdle
    ? []
    : referencesInQuestion(
        job,
        revisionNameOf(job, programOf(job, jar.digest), recorded),
        sessions.get(spec.flinkCluster),
      );
  const referencedObjects = await lookUpReferences(references, metadata.namespace, context.read);
  const record = recordOf(status);
  const address = status.session;
  const session = sessions.get(address?.name ?? '');
  const query = {
    launch: launchNumber(currentRevision),
    anyJob: false,
    stopping: pendingSince !== undefined,
  };
  const seen =
    record && address && session && (!hasRestorePoint(record.job) || metadata.deletionTimestamp)
      ? await observeSession(job, { session, address, record, query, redactor }, context)
      : { report: { type: 'down' } as const };
  return {
    specError,
    jar,
    ...recorded,
    redactor,
    sessions,
    children,
    referencedObjects,
    ...seen,
    settings: context.settings,
    isOverdue: context.isOverdue,
    now: context.now(),
  };
}

async function withCheckpoints<T extends SessionJobObservation & Pick<SessionJobContext, 'rest'>>(
  job: FlinkJob,
  seen: T,
  jobMetrics: JobMetrics,
): Promise<T> {
  const home = seen.sessions.get(job.status?.session?.name ?? '');
  const meterInput = {
    cluster: home?.outgoing ?? home?.spec,
    isLagging: Boolean(job.status?.job?.checkpointLag),
  };
  return { ...seen, report: await jobMetrics.read(job, seen.report, seen.rest, meterInput) };
}

async function act(
  job: FlinkJob,
  plan: SessionJobPlan,
  { rest, jarCache, context }: SessionJobContext,
): Promise<Acted> {
  const {
    jobAction,
    program,
    jobPlan: { record },
  } = plan;
  try {
    for (const action of plan.childActions) await context.children.perform(job, action);
    if (!rest || !record) return { record };
    for (const id of plan.strays) await rest.cancel(id);
    if (jobAction === 'upload')
      return { record, jarId: program && (await uploadJar(job, program, { rest, jarCache, context })) };
    if (jobAction === 'run') return { record: program ? await runJar(job, program, record, rest) : record };
    return { record: jobAction ? await performJobAction(rest, record, jobAction) : record };
  } catch (failure) {
    return { record, failure };
  }
}

/** What only the cluster and the registry can show about the spec. */
function* advice(
  { spec }: FlinkJob,
  { desired }: SessionJobPlan,
  { jar, sessions }: SessionJobObservation,
): Generator<Finding> {
  const cluster = sessions.get(spec.flinkCluster)?.spec;
  if (jar.digest && jar.problem)
    yield warning(
      [spec.jarRef ? 'jarRef' : 'jarUri'],
      `the running jar could not be fetched again: ${jar.problem.message}`,
    );
  if (!cluster || !desired.wanted) return;
  if (
    desired.policy.savepointEveryMs &&
    !desired.savepointDirectories.some((directory) => desired.running.isDurable(directory))
  )
    yield unused(['savepointInterval'], 'there is nowhere lasting to put savepoints; set spec.savepointsDir');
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
  job: FlinkJob,
  { jarCache, find }: { jarCache: JarCache; find: typeof findSession },
  jobMetrics: JobMetrics,
  context: ReconcileContext,
): Promise<ReconcileResult<FlinkJobStatus>> {
  const findings = [...context.findings, ...checkTenure(job)];
  const observation = await withCheckpoints(
    job,
    await observe(job, findings, { jarCache, context }, find),
    jobMetrics,
  );
  const { rest, report, jobManager, redactor } = observation;
  const plan = planSessionJob(job, observation);
  const { record, jarId, failure } = await act(job, plan, { rest, jarCache, context });
  const blockedBy = failure instanceof ConditionError ? failure.readiness : undefined;
  const reported = reportFlinkJob(job, plan, record, {
    ...observation,
    specError: observation.specError ?? blockedBy,
  });
  const { launchId, pendingSince } = plan.jobPlan.revision;
  const isSameLaunch = launchId === job.status?.revision?.launchId;
  const keptBefore = isSameLaunch ? job.status?.keptJarDigest : undefined;
  const kept =
    isSameLaunch && !pendingSince ? await keepRunningJar(job, plan.program, jarCache, context) : keptBefore;
  const { session } = reported.status;
  const status = {
    ...reported.status,
    keptJarDigest: typeof kept === 'string' ? kept : undefined,
    jarLookup: lastLookupOf(job, jarCache),
    ...(jarId && { jarId, session: session && { ...session, jobManager } }),
  };

  if (plan.removeFinalizer && rest && report.type === 'answered')
    await removeJars(job, rest).catch(() => undefined);
  const before = { revision: job.status?.revision, record: recordOf(job.status) };
  const isSubmitting =
    plan.jobAction === 'upload' || (plan.jobAction === 'run' && record !== plan.jobPlan.record);
  return {
    status,
    readiness: reported.readiness,
    extraConditions: [protectionCondition(flinkJobProtection(job, status, plan, observation))],
    findings: [
      ...findings,
      ...advice(job, plan, observation),
      ...(typeof kept === 'object'
        ? [
            warning(
              [job.spec.jarRef ? 'jarRef' : 'jarUri'],
              `the jar is not kept with the job's state, so a recovery needs its source. ${kept.message}`,
            ),
          ]
        : []),
    ],
    events: plan.removeFinalizer
      ? deletionEvents(record, plan.jobPlan.isHalted || report.type === 'down')
      : [...eventsBetween(before, { revision: status.revision, record })],
    requeueAfterMs: requeueDelayMs(isSubmitting ? 'now' : plan.again, context.settings.pollSeconds),
    removeFinalizer: plan.removeFinalizer,
    failure: redactedFailure(failure, redactor),
  };
}

export function flinkJobReconciler(
  environment: Environment,
  jarCache = new JarCache(),
  find = findSession,
): Reconciler<FlinkJob> {
  const jobMetrics = new JobMetrics(environment);
  return {
    definition: flinkJobKind,
    sources: JOB_SOURCES,
    reconcile: (job, context) => reconcile(job, { jarCache, find }, jobMetrics, context),
    // One that has launched nothing has nothing to stop.
    needsFinalizer: ({ status }) => status?.job !== undefined,
    forget(key) {
      jarCache.forget(key);
      jobMetrics.forget(key);
    },
    measure: (job) => jobMetrics.measure(job, job.status?.job),
  };
}
