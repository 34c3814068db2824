// Before a running session job is given up, a short Job tries what its next launch newly depends on: a savepoint
// that the spec names, and its guard's image and store. The operator has fetched the jar itself.
import { readableTenureOf } from '../../../contracts/handover.ts';
import { reconciling, type Readiness } from '../../../schema/conditions.ts';
import { digest } from '../../../schema/json.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { withSecretsMoved } from '../../../schema/secrets/secret-variables.ts';
import { checkJobOutcome } from '../check-job.ts';
import { besideSession, helperJobClaims } from '../cluster/helper-job-claims.ts';
import type { LaunchTarget } from '../lifecycle/inputs.ts';
import { chooseProbe, findNamedState, withRemedy } from '../lifecycle/named-state.ts';
import { pendingRequest } from '../lifecycle/origin.ts';
import type { PodReference } from '../model/fields.ts';
import { HELPER_JOB_LABEL, skipsPreflight, withoutNumber } from '../model/naming.ts';
import { helperJobReferences } from '../model/pod-needs.ts';
import { missingReferences, NOT_LAUNCHED, referenceProblems } from '../references.ts';
import { renderHelperJob } from '../render/helper-jobs.ts';
import { probeContainer } from '../render/store-probe.ts';
import type { SessionJob } from './adapter.ts';
import { guardPodOf, helperJobFor } from './child-plan.ts';
import { withSessionSecrets } from './helper-job-secrets.ts';
import type { SessionJobObservation } from './observation.ts';
import type { SessionCluster } from './session.ts';

export interface JobPreflight {
  children: KubeObject[];
  blockedBy?: Readiness;
}

/**
 * Whether a launch of the revisions with this name is checked first: it is wanted in place of a job that runs, or
 * has run well.
 */
function isChecked(job: SessionJob, name: string): boolean {
  const { metadata, model, state } = job;
  const { currentRevision = '', stableRevision, rolledBack } = state.revision ?? {};
  const isNew = [currentRevision, rolledBack?.revision ?? ''].every((each) => withoutNumber(each) !== name);
  return (
    (state.job?.state === 'Running' || stableRevision !== undefined) &&
    (isNew || pendingRequest(model.policy, state.job) !== undefined) &&
    !(model.policy.stop || metadata.deletionTimestamp || skipsPreflight(job))
  );
}

const isStandby = (job: SessionJob): boolean => readableTenureOf(job)?.role === 'Standby';

/** The guard's pod has the variables and volumes of the session's JobManager, which may have outlived them. */
export function referencesToLookUp(
  job: SessionJob,
  name: string,
  session: SessionCluster | undefined,
): PodReference[] {
  if (!session?.model) return [];
  // A job that is not running may need an helper Job, and its claims say where that can run.
  if (!isChecked(job, name))
    return job.state.job?.state === 'Pending' || isStandby(job) ? helperJobClaims(session.model) : [];
  const { kind } = session.model.owner;
  return helperJobReferences(session.model).map((reference) => ({
    ...reference,
    field: `${reference.field} of ${kind} ${session.name}`,
  }));
}

export function planJobPreflight(wanted: LaunchTarget, observation: SessionJobObservation): JobPreflight {
  const { job, sessions, children, referencedObjects, settings, now } = observation;
  const { model, state } = job;
  const session = sessions.get(model.cluster);
  if (!session?.model || !state.job || wanted.blockedBy || !isChecked(job, wanted.name))
    return { children: [] };
  const references = wanted.guard ? referencesToLookUp(job, wanted.name, session) : [];
  const missing = missingReferences(referenceProblems(references, referencedObjects));
  if (missing) return { children: [], blockedBy: missing };

  const namedState = findNamedState(model, state.job, session.model, wanted.guard !== undefined);
  const probe = chooseProbe(wanted.guard, state.job.guard, namedState, settings);
  if (!probe) return { children: [] };
  const container = probeContainer(session.model, probe);
  // The id is a label, so it must not be a hash of any password.
  const hidden = withSecretsMoved(container, { secretName: '', prefix: '', values: {} });
  const id = digest([state.revision?.launchId ?? '', hidden], 32);
  const { labels, ...helperJob } = helperJobFor(job, id, session.model, 'check');
  const check = renderHelperJob(
    besideSession(session.model, referencedObjects),
    { ...helperJob, labels: { ...labels, [HELPER_JOB_LABEL]: 'preflight' } },
    [container],
  );
  const pod = guardPodOf(children, id);
  const outcome = checkJobOutcome({ id, pod, containers: [container.name] }, children, NOT_LAUNCHED, now);
  const pending = reconciling('Preflight', "Checking the new spec's savepoint and checkpoint store");
  return {
    children: withSessionSecrets(check, session),
    blockedBy: outcome === 'passed' ? undefined : withRemedy(outcome ?? pending, namedState),
  };
}
