// Restates a resource's revisions as `status.reconciliationStatus`. Apache's operator compares the specs in there
// with the resource's own, and restarts the job for a difference. It takes no unknown member beside `spec`.
import type { PassSummary } from '../../../engines/flink/lifecycle/pass-summary.ts';
import type { JobState, RevisionState } from '../../../engines/flink/model/job-state.ts';
import { withoutNumber } from '../../../engines/flink/model/naming.ts';
import { parseJson, sameJson, toJson } from '../../../schema/json.ts';
import { isRecord } from '../../../schema/object.ts';
import { masked } from '../../../schema/secrets/masking.ts';
import { findSpecTexts } from '../../../schema/secrets/secrets.ts';
import { API_VERSION } from '../field-types.ts';
import { UNKNOWN_STATE } from './job-status.ts';
import type { SessionJobStatus } from './schema.ts';

type Reconciliation = NonNullable<SessionJobStatus['reconciliationStatus']>;

interface Spec {
  job?: { jarURI?: string };
}

interface Launched {
  revision?: RevisionState;
  job?: JobState;
}

export function specIn(text: string | undefined): Spec | undefined {
  try {
    const parsed = parseJson(text ?? '');
    if (!isRecord(parsed)) return undefined;
    // The oldest releases wrote the bare spec.
    return isRecord(parsed.spec) ? parsed.spec : parsed;
  } catch {
    return undefined;
  }
}

export const serialize = (spec: unknown): string =>
  toJson({ spec, resource_metadata: { apiVersion: API_VERSION, firstDeployment: false } });

/** A status goes to places that a spec does not, such as a hub's bindings. Any query may be a signature. */
const withoutSecrets = (spec: Spec): unknown =>
  findSpecTexts(spec).secrets.length > 0 || spec.job?.jarURI?.includes('?') ? masked(spec) : spec;

/** There, `job.state` is what the job is doing, and `job.upgradeMode` how it was last stopped or restored. */
function asReconciled(spec: Spec, job: JobState | undefined, path: string | undefined): string {
  const state = job?.state === 'Suspended' || job?.state === 'Updating' ? 'suspended' : 'running';
  const upgradeMode = path === UNKNOWN_STATE ? 'last-state' : path ? 'savepoint' : 'stateless';
  const asItRuns = spec.job && { ...spec.job, state, upgradeMode };
  return serialize(withoutSecrets({ ...spec, job: asItRuns }));
}

function stateOf({ revision = {}, job }: Launched, summary: PassSummary): Reconciliation['state'] {
  const { launchId, currentRevision, nextRevision, pendingSince, rolledBack } = revision;
  const isEditAwaited = !summary.isSpecLaunched && !rolledBack && summary.readiness.type === 'Reconciling';
  const isPending = !launchId || currentRevision !== nextRevision || pendingSince || isEditAwaited;
  const isSettled = !isPending && (summary.isDeployed || job?.restorePoint);
  const isOtherSpecDue = withoutNumber(nextRevision ?? '') !== withoutNumber(currentRevision ?? '');
  const isGivenUp = rolledBack && (rolledBack.revision === currentRevision || !isOtherSpecDue);
  if (isGivenUp) return isSettled ? 'ROLLED_BACK' : 'ROLLING_BACK';
  return isSettled ? 'DEPLOYED' : 'UPGRADING';
}

/**
 * Whether the present launch has run well. One that may yet be rolled back has not, since the stable spec is where
 * a rollback leads.
 */
export function isStable(
  { revision = {}, job }: Launched,
  stored: SessionJobStatus | undefined,
  { readiness }: PassSummary,
): boolean {
  const { currentRevision, stableRevision } = revision;
  const isSameLaunch = stored?.spillway?.revision?.launchId === revision.launchId;
  if (isSameLaunch && stored?.lifecycleState === 'STABLE') return true;
  if (job?.state === 'Succeeded' || job?.state === 'Suspended') return true;
  if (stableRevision) return stableRevision === currentRevision;
  return job ? job.healthy === true : readiness.type === 'Ready';
}

/** `path` is the job's `upgradeSavepointPath`. */
export function describeReconciliation(
  launched: Launched,
  status: SessionJobStatus | undefined,
  summary: PassSummary,
  path: string | undefined,
): Reconciliation {
  const { revision = {}, job } = launched;
  const stored = status?.reconciliationStatus ?? {};
  const state = stateOf(launched, summary);
  const isInForce =
    revision.launchId && summary.isSpecLaunched && revision.currentRevision === revision.nextRevision;
  const spec = isInForce ? summary.spec : specIn(stored.lastReconciledSpec);
  const lastReconciledSpec = spec && asReconciled(spec, job, path);
  const stable = specIn(stored.lastStableSpec);
  const earlier =
    stable && (state === 'ROLLED_BACK' ? asReconciled(stable, job, path) : serialize(withoutSecrets(stable)));
  const isSame = state === stored.state && lastReconciledSpec === stored.lastReconciledSpec;
  return {
    state,
    reconciliationTimestamp: (isSame && stored.reconciliationTimestamp) || summary.now,
    lastReconciledSpec,
    lastStableSpec:
      state === 'DEPLOYED' && isStable(launched, status, summary) ? lastReconciledSpec : earlier,
  };
}

function unmasked(value: unknown, hidden: unknown, plain: unknown): unknown {
  if (sameJson(value, hidden)) return plain;
  const member = (key: string | number, each: unknown): unknown =>
    unmasked(each, Object(hidden)[key], Object(plain)[key]);
  if (Array.isArray(value)) return value.map((each, index) => member(index, each));
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, member(key, each)]));
}

/**
 * The stored specs with the resource's secrets put back, for a resource that returns to Apache's operator. That
 * operator would take a hidden secret for an edit.
 */
export function revealSecrets({ spec, status }: { spec: Spec; status?: SessionJobStatus }): Reconciliation {
  const stored = status?.reconciliationStatus ?? {};
  const reveal = (text: string | undefined): string | undefined =>
    text && serialize(unmasked(specIn(text), masked(spec), spec));
  return {
    ...stored,
    lastReconciledSpec: reveal(stored.lastReconciledSpec),
    lastStableSpec: reveal(stored.lastStableSpec),
  };
}
