// A session job's children: its revisions, and the Job whose guard picks the state before each submission.
import type { Source } from '../../../kube/cache.ts';
import type { Pod } from '../../../kube/pods.ts';
import { CONTROLLER_REVISIONS, JOBS, PODS, SECRETS } from '../../../kube/resources.ts';
import { planChildren, type ChildAction } from '../../../runtime/children/child-plan.ts';
import { ownerLabels, ownerSelector } from '../../../runtime/children/ownership.ts';
import type { Readiness } from '../../../schema/conditions.ts';
import { digest } from '../../../schema/json.ts';
import { keyOf, type KubeObject } from '../../../schema/object.ts';
import { withSecretsMoved } from '../../../schema/secrets/secret-variables.ts';
import { checkJobOutcome } from '../check-job.ts';
import { besideSession } from '../cluster/helper-job-claims.ts';
import { archiveDirectoryOf, buildGuardRequest } from '../lifecycle/guard-request.ts';
import { STANDBY_MESSAGES, standbyCheckReadiness } from '../lifecycle/handover.ts';
import type { DesiredJob } from '../lifecycle/inputs.ts';
import { defaultSavepointDirectory } from '../lifecycle/savepoint-directory.ts';
import type { ClusterModel } from '../model/cluster.ts';
import { HELPER_JOB_LABEL, LAUNCH_LABEL, launchOf } from '../model/naming.ts';
import { savepointDirectoryOf } from '../model/properties.ts';
import { projectPod } from '../pod-state.ts';
import { renderGuardJob, renderHelperJob, type HelperJob } from '../render/helper-jobs.ts';
import { probeContainer } from '../render/store-probe.ts';
import { planRevisionMigration } from '../revision-migration.ts';
import { findRevision, isRevision, isRevisionKept, packRevision, storeRecord } from '../revisions.ts';
import type { SessionJob, SessionJobAdapter } from './adapter.ts';
import { withSessionSecrets } from './helper-job-secrets.ts';
import type { SessionJobObservation } from './observation.ts';
import { JOB_REVISIONS, storeOwnerOf, type SessionProgram } from './program.ts';
import { withJobProperties } from './properties.ts';

export function childSources({ resource, jobLabel }: SessionJobAdapter): Source[] {
  const ours = {
    labelSelector: ownerSelector(resource),
    groupOf: ({ metadata: { namespace, labels } }: KubeObject) =>
      keyOf({ namespace, name: labels?.[jobLabel] ?? '' }),
  };
  return [
    { ...ours, resource: CONTROLLER_REVISIONS, project: packRevision },
    { ...ours, resource: PODS, project: projectPod },
    { ...ours, resource: JOBS },
    // Optional, so that `spillway plan` needs no right to Secrets for a job that has none.
    { ...ours, resource: SECRETS, optional: true },
  ];
}

/** The guard's Job, or the Secret with its variables. */
const isHelperJobPart = (child: KubeObject): boolean => child.kind !== 'Pod' && !isRevision(child);

const isCheck = ({ metadata }: KubeObject): boolean => metadata.labels?.[HELPER_JOB_LABEL] === 'preflight';

export function guardPodOf(children: KubeObject[], launchId: string | undefined): Pod | undefined {
  return children.find((child) => child.kind === 'Pod' && launchOf(child) === launchId);
}

export function helperJobFor(
  { metadata: { name }, adapter }: SessionJob,
  id: string,
  session: ClusterModel,
  role = 'guard',
): HelperJob {
  return {
    name: `${name.slice(0, 40).replace(/[.-]+$/, '')}-${digest(name, 6)}-${role}`,
    labels: { [adapter.jobLabel]: name, ...ownerLabels(adapter.resource), [LAUNCH_LABEL]: id },
    configMap: session.naming.configMap,
  };
}

/** Whether this cluster could take the job over: its session cluster, its jar, and the store that it runs with now. */
export function planStandby(
  { wanted, tenure }: DesiredJob,
  { job, children, sessions, referencedObjects, now }: SessionJobObservation,
): { check: Readiness; childActions: ChildAction[] } {
  const session = sessions.get(job.model.cluster);
  if (!wanted?.guard || wanted.blockedBy || !session?.model)
    return { check: standbyCheckReadiness(wanted?.blockedBy), childActions: [] };
  const { model } = session;
  const probe = probeContainer(model, { ...wanted.guard, run: tenure?.legacy?.run });
  // The id is a label, so it must not be a hash of any password.
  const id = digest(
    [tenure?.check ?? '', withSecretsMoved(probe, { secretName: '', prefix: '', values: {} })],
    32,
  );
  const pod = guardPodOf(children, id);
  const { failing } = STANDBY_MESSAGES;
  const outcome = checkJobOutcome({ id, pod, containers: [probe.name] }, children, failing, now);
  return {
    check: standbyCheckReadiness(outcome === 'passed' ? undefined : (outcome ?? STANDBY_MESSAGES.pending)),
    childActions: planChildren(job, children.filter(isHelperJobPart), {
      wanted: withSessionSecrets(
        renderHelperJob(besideSession(model, referencedObjects), helperJobFor(job, id, model), [probe]),
        session,
      ),
      leaveAlone: (live) => live.kind === 'Job' && launchOf(live) === id,
      mustReplace: ({ kind }) => kind === 'Job',
    }),
  };
}

function buildGuardJob(
  program: SessionProgram,
  { job: owner, sessions, referencedObjects }: SessionJobObservation,
): KubeObject[] {
  const { job, revision: { currentRevision: revision = '', launchId = '' } = {} } = owner.state;
  const session = sessions.get(owner.state.session?.name ?? '');
  if (job?.state !== 'Pending' || !job.guard || !session?.model) return [];
  // If the session cluster has been made again since the launch, the guard must wait out its old JobManager's lease.
  const { leaseStore, formerLeaseStores = [] } = job.guard;
  const left = leaseStore && leaseStore !== session.lease?.store ? [leaseStore] : [];
  const guard = {
    ...job.guard,
    leaseStore: session.lease?.store ?? leaseStore,
    formerLeaseStores: [...formerLeaseStores, ...left],
  };
  const cluster = withJobProperties(session.model, program.properties);
  const request = buildGuardRequest({ ...job, guard }, session.model, {
    revision,
    uid: owner.metadata.uid ?? '',
    isHighlyAvailable: false,
    archive: archiveDirectoryOf(session.model),
    savepoints:
      owner.model.policy.savepointsDir ||
      (savepointDirectoryOf(cluster) ?? defaultSavepointDirectory(cluster, storeOwnerOf(owner, program))),
  });
  const helperJob = helperJobFor(owner, launchId, session.model);
  const placed = besideSession(session.model, referencedObjects);
  return request
    ? withSessionSecrets(renderGuardJob(placed, helperJob, job.guard.image, request), session)
    : [];
}

/** `isQuiet`: Flink has said that no earlier job of this resource runs, so the store holds still. */
export function planJobChildren(
  program: SessionProgram | undefined,
  observation: SessionJobObservation,
  { isQuiet, preflight }: { isQuiet: boolean; preflight: KubeObject[] },
): ChildAction[] {
  const { job, children } = observation;
  const { revision = {} } = job.state;
  const { currentRevision, launchId } = revision;
  if (!currentRevision || !program) return [];
  const isStored = findRevision(job, children, currentRevision)?.isExact ?? false;
  const isUnderWay = children.some((child) => child.kind === 'Job' && launchOf(child) === launchId);
  const isClear = children.every(
    (child) => isRevision(child) || isCheck(child) || launchOf(child) === launchId,
  );
  const helperJob = isUnderWay || (isClear && isQuiet) ? buildGuardJob(program, observation) : [];
  const labels = { [job.adapter.jobLabel]: job.metadata.name };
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
