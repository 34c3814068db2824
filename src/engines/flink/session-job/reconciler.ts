// Observe, plan, act, report.
import { withDefaults } from '../../../schema/defaults.ts';
import type { Finding } from '../../../schema/finding.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { protectionCondition } from '../../../schema/protection.ts';
import { redact } from '../../../schema/secrets/redact.ts';
import { readableTenureOf } from '../../../contracts/handover.ts';
import { messageOf } from '../../../kube/errors.ts';
import type {
  Environment,
  ReconcileResult,
  ReconcileContext,
  Reconciler,
} from '../../../runtime/controller/reconciler.ts';
import { ConditionError } from '../../../runtime/status/condition-error.ts';
import { specErrorIn } from '../../../runtime/status/status.ts';
import { checkTenure } from '../checks/failover.ts';
import { checkFlinkJob } from '../checks/flink-job.ts';
import { unused, warning } from '../../../schema/spec-findings.ts';
import { delayOf, performJobAction } from '../job/effects.ts';
import { JobMeter } from '../job/meter.ts';
import { isSettled, numberOf, type JobRecord } from '../job/record.ts';
import type { FlinkRest } from '../job/rest.ts';
import { farewell, eventsBetween } from '../job/story.ts';
import { FLINK_JOBS, flinkJobSpec, type FlinkJob, type FlinkJobStatus } from '../model/flink-job.ts';
import { withRedactedExits } from '../pod-state.ts';
import { lookUpReferences } from '../references.ts';
import { findRevision, publicPartIn } from '../revisions.ts';
import { JOB_SOURCES } from './child-plan.ts';
import { JarShelf } from './jar-shelf.ts';
import { inspectJar, keepRunningJar, lastLookupOf } from './jars.ts';
import { planFlinkJob, recordOf, type Observation, type Plan } from './plan.ts';
import { flinkJobProtection } from './protection.ts';
import { referencesInQuestion } from './preflight.ts';
import { programOf, revisionNameOf, type Program, type RecordedPrograms } from './program.ts';
import { reportFlinkJob } from './report.ts';
import { findSession, viewSession, type Session } from './session.ts';
import { removeJars, runJar, uploadJar } from './submission.ts';

interface Means {
  /** Absent while the job has no JobManager to ask. */
  rest?: FlinkRest;
  shelf: JarShelf;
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
    (name) => findRevision<{ program: Program }>(job, children, name)?.content.program,
  );
  const publicHash = running ? undefined : publicPartIn(job, children, currentRevision)?.publicHash;
  return { running, stable, rolledBack, publicHash };
}

export async function observe(
  job: FlinkJob,
  findings: Finding[],
  { shelf, context }: Means,
): Promise<Observation & Pick<Means, 'rest'> & { redactor: (text: string) => string }> {
  const { metadata, spec, status = {} } = job;
  const { currentRevision, pendingSince } = status.revision ?? {};
  const specError = specErrorIn(findings);
  const cached = context.children.of(job);
  const recorded = recordedPrograms(job, cached);
  const { running, stable, rolledBack } = recorded;
  const names = [specError ? undefined : spec.flinkCluster, status.session?.name, stable?.flinkCluster];
  const sessions = new Map<string, Session>();
  for (const name of new Set(names)) if (name) sessions.set(name, await findSession(job, name, context));
  // The job's code runs with its session's configuration, and may quote that as well as its own arguments.
  const specs = [...sessions.values()].flatMap((each) => [each.spec, each.outgoing]);
  const redactor = (text: string): string => redact([job, running, stable, rolledBack, ...specs], text);
  const children = cached.map((child) => (child.kind === 'Pod' ? withRedactedExits(child, redactor) : child));

  const isSuspended = spec.suspend && readableTenureOf(job)?.role !== 'Standby';
  const isIdle =
    specError || isSuspended || metadata.deletionTimestamp || !sessions.get(spec.flinkCluster)?.spec;
  const jar = isIdle
    ? { digest: status.job?.jarDigest }
    : await inspectJar(job, shelf, context, sessions.get(spec.flinkCluster));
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
  const questions = {
    launch: numberOf(currentRevision),
    anyJob: false,
    stopping: pendingSince !== undefined,
  };
  const seen =
    record && address && session && (!isSettled(record.job) || metadata.deletionTimestamp)
      ? await viewSession(job, { session, address, record, questions, redactor }, context)
      : { view: { type: 'down' } as const };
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
    now: Date.now(),
  };
}

async function withCheckpoints<T extends Observation & Pick<Means, 'rest'>>(
  job: FlinkJob,
  seen: T,
  meter: JobMeter,
): Promise<T> {
  const home = seen.sessions.get(job.status?.session?.name ?? '');
  const meterInput = {
    cluster: home?.outgoing ?? home?.spec,
    isLagging: Boolean(job.status?.job?.checkpointLag),
  };
  return { ...seen, view: await meter.read(job, seen.view, seen.rest, meterInput) };
}

async function act(job: FlinkJob, plan: Plan, { rest, shelf, context }: Means): Promise<Acted> {
  const {
    jobAction,
    program,
    progress: { record },
  } = plan;
  try {
    for (const action of plan.childActions) await context.children.perform(job, action);
    if (!rest || !record) return { record };
    for (const id of plan.strays) await rest.cancel(id);
    if (jobAction === 'upload')
      return { record, jarId: program && (await uploadJar(job, program, { rest, shelf, context })) };
    if (jobAction === 'run') return { record: program ? await runJar(job, program, record, rest) : record };
    return { record: jobAction ? await performJobAction(rest, record, jobAction) : record };
  } catch (failure) {
    return { record, failure };
  }
}

/** What only the cluster and the registry can show about the spec. */
function* advice({ spec }: FlinkJob, { wishes }: Plan, { jar, sessions }: Observation): Generator<Finding> {
  const cluster = sessions.get(spec.flinkCluster)?.spec;
  if (jar.digest && jar.problem)
    yield warning(
      [spec.jarRef ? 'jarRef' : 'jarUri'],
      `the running jar could not be fetched again: ${jar.problem.message}`,
    );
  if (!cluster || !wishes.wanted) return;
  if (
    wishes.savepointEveryMs &&
    !wishes.savepointDirectories.some((directory) => wishes.running.isDurable(directory))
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
  stored: FlinkJob,
  shelf: JarShelf,
  meter: JobMeter,
  context: ReconcileContext,
): Promise<ReconcileResult<FlinkJobStatus>> {
  const job = { ...stored, spec: withDefaults(flinkJobSpec, stored.spec) };
  const findings = [...checkFlinkJob(job), ...checkTenure(job)];
  const observation = await withCheckpoints(job, await observe(job, findings, { shelf, context }), meter);
  const { rest, view, jobManager, redactor } = observation;
  const plan = planFlinkJob(job, observation);
  const { record, jarId, failure } = await act(job, plan, { rest, shelf, context });
  const blockedBy = failure instanceof ConditionError ? failure.readiness : undefined;
  const report = reportFlinkJob(job, plan, record, {
    ...observation,
    specError: observation.specError ?? blockedBy,
  });
  const { launchId, pendingSince } = plan.progress.revision;
  const isSameLaunch = launchId === job.status?.revision?.launchId;
  const keptBefore = isSameLaunch ? job.status?.keptJarDigest : undefined;
  const kept =
    isSameLaunch && !pendingSince ? await keepRunningJar(job, plan.program, shelf, context) : keptBefore;
  const { session } = report.status;
  const status = {
    ...report.status,
    keptJarDigest: typeof kept === 'string' ? kept : undefined,
    jarLookup: lastLookupOf(job, shelf),
    ...(jarId && { jarId, session: session && { ...session, jobManager } }),
  };

  if (plan.removeFinalizer && rest && view.type === 'answered')
    await removeJars(job, rest).catch(() => undefined);
  const before = { revision: job.status?.revision, record: recordOf(job.status) };
  const isSubmitting =
    plan.jobAction === 'upload' || (plan.jobAction === 'run' && record !== plan.progress.record);
  return {
    status,
    readiness: report.readiness,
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
      ? farewell(record, plan.progress.isHalted || view.type === 'down')
      : [...eventsBetween(before, { revision: status.revision, record })],
    requeueAfterMs: delayOf(isSubmitting ? 'now' : plan.again, context.settings.pollSeconds),
    removeFinalizer: plan.removeFinalizer,
    failure: redactedFailure(failure, redactor),
  };
}

export function flinkJobReconciler(environment: Environment): Reconciler<FlinkJob> {
  const shelf = new JarShelf();
  const meter = new JobMeter(environment);
  return {
    resource: FLINK_JOBS,
    sources: JOB_SOURCES,
    reconcile: (job, context) => reconcile(job, shelf, meter, context),
    // One that has launched nothing has nothing to stop.
    needsFinalizer: ({ status }) => status?.job !== undefined,
    forget(key) {
      shelf.forget(key);
      meter.forget(key);
    },
    measure: (job) => meter.measure(job, job.status?.job),
  };
}
