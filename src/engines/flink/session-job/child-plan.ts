// A FlinkJob's children: the records of its launches, and the guard's errand before a submission.
import { nameChildren } from '../../../apis/flinkoperator/naming.ts';
import type { Source } from '../../../kube/cache.ts';
import { CONTROLLER_REVISIONS, JOBS, PODS, SECRETS } from '../../../kube/resources.ts';
import { planChildren, type ChildAction } from '../../../runtime/children/child-plan.ts';
import { ownerLabels, ownerSelector } from '../../../runtime/children/ownership.ts';
import type { Readiness } from '../../../schema/conditions.ts';
import { digest } from '../../../schema/json.ts';
import { keyOf, type KubeObject } from '../../../schema/object.ts';
import { withSecretsMoved } from '../../../schema/secrets/secret-variables.ts';
import { besideSession } from '../cluster/helper-job-claims.ts';
import { archiveDirectoryOf, buildGuardRequest } from '../lifecycle/guard-request.ts';
import { STANDBY_MESSAGES, standbyCheckReadiness } from '../lifecycle/handover.ts';
import type { DesiredJob } from '../lifecycle/inputs.ts';
import { defaultSavepointDirectory } from '../lifecycle/savepoint-directory.ts';
import { FLINK_JOB_LABEL, FLINK_JOBS, type FlinkJob } from '../model/flink-job.ts';
import { HELPER_JOB_LABEL, LAUNCH_LABEL, launchOf } from '../model/naming.ts';
import { savepointDirectoryOf } from '../model/properties.ts';
import { helperJobOutcome, projectPod, type Pod } from '../pod-state.ts';
import { podlessJob } from '../podless-job.ts';
import type { ReferencedObjects } from '../references.ts';
import { renderGuardJob, renderHelperJob, type HelperJob } from '../render/helper-jobs.ts';
import { probeContainer } from '../render/store-probe.ts';
import { planRevisionMigration } from '../revision-migration.ts';
import { findRevision, isRevision, isRevisionKept, packRevision, storeRecord } from '../revisions.ts';
import { withSessionSecrets } from './helper-job-secrets.ts';
import { JOB_REVISIONS, type SessionProgram } from './program.ts';
import type { SessionCluster } from './session.ts';

const ours = {
  labelSelector: ownerSelector(FLINK_JOBS),
  groupOf: ({ metadata: { namespace, labels } }: KubeObject) =>
    keyOf({ namespace, name: labels?.[FLINK_JOB_LABEL] ?? '' }),
};

export const JOB_SOURCES: Source[] = [
  { ...ours, resource: CONTROLLER_REVISIONS, project: packRevision },
  { ...ours, resource: PODS, project: projectPod },
  { ...ours, resource: JOBS },
  // Optional, so that `spillway plan` needs no right to Secrets for a job that has none.
  { ...ours, resource: SECRETS, optional: true },
];

/** The guard's Job, or the Secret with its variables. */
const isHelperJobPart = (child: KubeObject): boolean => child.kind !== 'Pod' && !isRevision(child);

const isCheck = ({ metadata }: KubeObject): boolean => metadata.labels?.[HELPER_JOB_LABEL] === 'preflight';

interface Site {
  children: KubeObject[];
  sessions: Map<string, SessionCluster>;
  referencedObjects?: ReferencedObjects;
  now: number;
}

export function guardPodOf(children: KubeObject[], launchId: string | undefined): Pod | undefined {
  return children.find((child) => child.kind === 'Pod' && launchOf(child) === launchId);
}

export function helperJobFor(job: string, id: string, session: string, role = 'guard'): HelperJob {
  return {
    name: `${job.slice(0, 40).replace(/[.-]+$/, '')}-${digest(job, 6)}-${role}`,
    labels: { [FLINK_JOB_LABEL]: job, ...ownerLabels(FLINK_JOBS), [LAUNCH_LABEL]: id },
    configMap: nameChildren(session).configMap,
  };
}

/** Whether this cluster could take the job over: its session cluster, its jar, and the store that it runs with now. */
export function planStandby(
  job: FlinkJob,
  { wanted, tenure }: DesiredJob,
  { children, sessions, referencedObjects, now }: Site,
): { check: Readiness; childActions: ChildAction[] } {
  const session = sessions.get(job.spec.flinkCluster);
  if (!wanted?.guard || wanted.blockedBy || !session?.spec)
    return { check: standbyCheckReadiness(wanted?.blockedBy), childActions: [] };
  const { name, spec } = session;
  const probe = probeContainer(spec, { ...wanted.guard, run: tenure?.legacy?.run });
  // The id is a label, so it must not be a hash of any password.
  const id = digest(
    [tenure?.check ?? '', withSecretsMoved(probe, { secretName: '', prefix: '', values: {} })],
    32,
  );
  const pod = guardPodOf(children, id);
  const { failing } = STANDBY_MESSAGES;
  const outcome = pod ? helperJobOutcome(pod, [probe.name], failing) : podlessJob(children, id, failing, now);
  return {
    check: standbyCheckReadiness(outcome === 'passed' ? undefined : (outcome ?? STANDBY_MESSAGES.pending)),
    childActions: planChildren(job, children.filter(isHelperJobPart), {
      wanted: withSessionSecrets(
        renderHelperJob(besideSession(spec, referencedObjects), helperJobFor(job.metadata.name, id, name), [
          probe,
        ]),
        session,
      ),
      leaveAlone: (live) => live.kind === 'Job' && launchOf(live) === id,
      mustReplace: ({ kind }) => kind === 'Job',
    }),
  };
}

function buildGuardJob(
  { kind, metadata, spec, status }: FlinkJob,
  { key }: SessionProgram,
  session: SessionCluster | undefined,
  referencedObjects: ReferencedObjects | undefined,
): KubeObject[] {
  const { job, revision: { currentRevision: revision = '', launchId = '' } = {} } = status ?? {};
  if (job?.state !== 'Pending' || !job.guard || !session?.spec) return [];
  // The session cluster has been made again since the launch, and its old JobManager has not been outlasted.
  const { leaseStore, formerLeaseStores = [] } = job.guard;
  const left = leaseStore && leaseStore !== session.lease?.store ? [leaseStore] : [];
  const guard = {
    ...job.guard,
    leaseStore: session.lease?.store ?? leaseStore,
    formerLeaseStores: [...formerLeaseStores, ...left],
  };
  const order = buildGuardRequest({ ...job, guard }, session.spec, {
    revision,
    uid: metadata.uid ?? '',
    isHighlyAvailable: false,
    archive: archiveDirectoryOf(session.spec),
    savepoints:
      spec.savepointsDir ||
      (savepointDirectoryOf(session.spec) ??
        defaultSavepointDirectory(session.spec, { kind, namespace: metadata.namespace, identity: key })),
  });
  const helperJob = helperJobFor(metadata.name, launchId, session.name);
  const placed = besideSession(session.spec, referencedObjects);
  return order ? withSessionSecrets(renderGuardJob(placed, helperJob, job.guard.image, order), session) : [];
}

/** `isQuiet`: Flink has said that no earlier job of this resource runs, so the store holds still. */
export function planJobChildren(
  job: FlinkJob,
  program: SessionProgram | undefined,
  { children, sessions, referencedObjects }: Site,
  { isQuiet, preflight }: { isQuiet: boolean; preflight: KubeObject[] },
): ChildAction[] {
  const { revision = {}, session } = job.status ?? {};
  const { currentRevision, launchId } = revision;
  if (!currentRevision || !program) return [];
  const isStored = findRevision(job, children, currentRevision)?.isExact ?? false;
  const isUnderWay = children.some((child) => child.kind === 'Job' && launchOf(child) === launchId);
  const isClear = children.every(
    (child) => isRevision(child) || isCheck(child) || launchOf(child) === launchId,
  );
  const helperJob =
    isUnderWay || (isClear && isQuiet)
      ? buildGuardJob(job, program, sessions.get(session?.name ?? ''), referencedObjects)
      : [];
  const labels = { [FLINK_JOB_LABEL]: job.metadata.name };
  const record = isStored
    ? []
    : storeRecord(currentRevision, labels, { content: { program } }, JOB_REVISIONS);
  const isKept = (live: KubeObject): boolean =>
    isStored
      ? isRevisionKept(live, revision)
      : live.kind !== 'Secret' || live.metadata.name !== currentRevision;
  const actions = planChildren(
    job,
    children.filter(({ kind }) => kind !== 'Pod'),
    {
      wanted: [...record, ...helperJob, ...preflight],
      mustReplace: (live) => live.kind === 'Job' && isCheck(live),
      leaveAlone: (live) =>
        isRevision(live)
          ? isKept(live)
          : live.kind === 'Job' &&
            [...helperJob, ...preflight].some((each) => launchOf(each) === launchOf(live)),
    },
  );
  return isStored
    ? [...actions, ...planRevisionMigration(job, children.filter(isKept), JOB_REVISIONS)]
    : actions;
}
