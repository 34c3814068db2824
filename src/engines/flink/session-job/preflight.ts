// Before a running FlinkJob is given up, a short Job tries what its next launch newly depends on: a savepoint
// that the spec names, and its guard's image and store. The operator has fetched the jar itself.
import { readableTenureOf } from '../../../contracts/handover.ts';
import type { Settings } from '../../../runtime/settings/settings.ts';
import { reconciling, type Readiness } from '../../../schema/conditions.ts';
import { digest } from '../../../schema/json.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { withSecretsMoved } from '../../../schema/secrets/secret-variables.ts';
import { besideSession, helperJobClaims } from '../cluster/helper-job-claims.ts';
import type { LaunchTarget } from '../lifecycle/inputs.ts';
import { chooseProbe, findNamedState, withRemedy } from '../lifecycle/named-state.ts';
import { pendingRequest } from '../lifecycle/origin.ts';
import type { FlinkJob } from '../model/flink-job.ts';
import { jobWordingAt, toJobPolicy } from '../model/job-fields.ts';
import { HELPER_JOB_LABEL, skipsPreflight, withoutNumber } from '../model/naming.ts';
import { helperJobReferences, type PodReference } from '../model/pod-needs.ts';
import { helperJobOutcome } from '../pod-state.ts';
import { podlessJob } from '../podless-job.ts';
import { missingReferences, NOT_LAUNCHED, referenceProblems, type ReferencedObjects } from '../references.ts';
import { renderHelperJob } from '../render/helper-jobs.ts';
import { probeContainer } from '../render/store-probe.ts';
import { guardPodOf, helperJobFor } from './child-plan.ts';
import { withSessionSecrets } from './helper-job-secrets.ts';
import type { SessionCluster } from './session.ts';

export interface JobPreflight {
  children: KubeObject[];
  blockedBy?: Readiness;
}

interface Site {
  sessions: Map<string, SessionCluster>;
  children: KubeObject[];
  referencedObjects?: ReferencedObjects;
  settings: Settings;
  now: number;
}

/** A launch of the revisions with this name is wanted, in place of a job that runs or has run well. */
function isChecked(job: FlinkJob, name: string): boolean {
  const { metadata, spec, status } = job;
  const { currentRevision = '', stableRevision, rolledBack } = status?.revision ?? {};
  const isNew = [currentRevision, rolledBack?.revision ?? ''].every((each) => withoutNumber(each) !== name);
  return (
    (status?.job?.state === 'Running' || stableRevision !== undefined) &&
    (isNew || pendingRequest(spec, status?.job) !== undefined) &&
    !(spec.suspend || metadata.deletionTimestamp || skipsPreflight(job))
  );
}

const isStandby = (job: FlinkJob): boolean => readableTenureOf(job)?.role === 'Standby';

/** The guard's pod has the variables and volumes of the session's JobManager, which may have outlived them. */
export function referencesInQuestion(
  job: FlinkJob,
  name: string,
  session: SessionCluster | undefined,
): PodReference[] {
  if (!session?.spec) return [];
  // A job that is not running may need an errand, and its claims say where that can run.
  if (!isChecked(job, name))
    return job.status?.job?.state === 'Pending' || isStandby(job) ? helperJobClaims(session.spec) : [];
  return helperJobReferences(session.spec).map((reference) => ({
    ...reference,
    field: `${reference.field} of FlinkCluster ${session.name}`,
  }));
}

export function planJobPreflight(job: FlinkJob, wanted: LaunchTarget, site: Site): JobPreflight {
  const { metadata, spec, status } = job;
  const session = site.sessions.get(spec.flinkCluster);
  if (!session?.spec || !status?.job || wanted.blockedBy || !isChecked(job, wanted.name))
    return { children: [] };
  const references = wanted.guard ? referencesInQuestion(job, wanted.name, session) : [];
  const missing = missingReferences(referenceProblems(references, site.referencedObjects));
  if (missing) return { children: [], blockedBy: missing };

  const state = findNamedState(
    { policy: toJobPolicy(spec), wording: jobWordingAt('spec', 'suspend') },
    status.job,
    session.spec,
    wanted.guard !== undefined,
  );
  const probe = chooseProbe(wanted.guard, status.job.guard, state, site.settings);
  if (!probe) return { children: [] };
  const container = probeContainer(session.spec, probe);
  // The id is a label, so it must not be a hash of any password.
  const hidden = withSecretsMoved(container, { secretName: '', prefix: '', values: {} });
  const id = digest([status.revision?.launchId ?? '', hidden], 32);
  const { labels, ...helperJob } = helperJobFor(metadata.name, id, session.name, 'check');
  const check = renderHelperJob(
    besideSession(session.spec, site.referencedObjects),
    { ...helperJob, labels: { ...labels, [HELPER_JOB_LABEL]: 'preflight' } },
    [container],
  );
  const pod = guardPodOf(site.children, id);
  const outcome = pod
    ? helperJobOutcome(pod, [container.name], NOT_LAUNCHED)
    : podlessJob(site.children, id, NOT_LAUNCHED, site.now);
  const pending = reconciling('Preflight', "Checking the new spec's savepoint and checkpoint store");
  return {
    children: withSessionSecrets(check, session),
    blockedBy: outcome === 'passed' ? undefined : withRemedy(outcome ?? pending, state),
  };
}
