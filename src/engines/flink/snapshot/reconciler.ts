// The controller of a snapshot of any API. It watches no job: a snapshot is soon settled, and then needs none.
import { isKindTerminating } from '../../../kube/discovery.ts';
import { messageOf } from '../../../kube/errors.ts';
import { NAMESPACES } from '../../../kube/resources.ts';
import type {
  Environment,
  ReconcileContext,
  Reconciler,
  ReconcileResult,
} from '../../../runtime/controller/reconciler.ts';
import { reconciling, type CommonStatus, type Readiness } from '../../../schema/conditions.ts';
import { hasForeignStatus } from '../../../schema/foreign.ts';
import type { KubeObject } from '../../../schema/object.ts';
import type { ResourceDefinition } from '../../../schema/resource-definition.ts';
import { redact } from '../../../schema/secrets/redact.ts';
import { FlinkRefusal, FlinkRest } from '../client/rest.ts';
import { normal, warning } from '../lifecycle/events.ts';
import type { SnapshotAdapter, SnapshotResource, SnapshotState, SnapshotSubject } from './adapter.ts';
import {
  abandon,
  complete,
  completeCheckpoint,
  describeSnapshot,
  directoryOf,
  fail,
  planPending,
  retryWaitMs,
  whyKept,
  type SnapshotObservation,
} from './plan.ts';

const FOLLOW_MS = 1000;

type Reader = ReconcileContext['read'];

type Context = ReconcileContext & { isKindTerminating(): Promise<boolean> };

/** A pass's result, with the state that the adapter is yet to turn into status. */
interface Outcome extends Omit<ReconcileResult<CommonStatus>, 'status' | 'readiness'> {
  state: SnapshotState;
  readiness?: Readiness;
}

/** A socket's own message has its port in it, which would make every pass a write. */
function causeOf(error: unknown): string {
  const { code } = error as { code?: unknown };
  return typeof code === 'string' ? code : messageOf(error);
}

async function findSubject(
  resource: SnapshotResource,
  adapter: SnapshotAdapter,
  read: Reader,
): Promise<SnapshotSubject | undefined> {
  const { job } = adapter.toModel(resource);
  const kind = adapter.subjects.find((each) => each.resource.kind === job?.kind);
  const target = { namespace: resource.metadata.namespace, name: job?.name ?? '' };
  const found = kind && target.name && (await read.get(kind.resource, target));
  if (!found) return undefined;
  const host = kind.hostOf?.(found);
  return kind.read(
    found,
    host?.name ? await read.get(host.resource, { ...target, name: host.name }) : undefined,
  );
}

async function listSubjects(
  namespace: string | undefined,
  adapter: SnapshotAdapter,
  read: Reader,
): Promise<SnapshotSubject[]> {
  const lists = adapter.subjects.map(async (kind) => {
    const { items } = await read.list(kind.resource, namespace, {});
    return items.flatMap((item) => kind.read(item) ?? []);
  });
  return (await Promise.all(lists)).flat();
}

/** Undefined unless the job runs. */
function connect({ subject }: SnapshotObservation, { callService }: ReconcileContext): FlinkRest | undefined {
  if (!subject?.address) return undefined;
  const { resource, host, version, address } = subject;
  const service = {
    namespace: resource.metadata.namespace ?? '',
    name: address.service,
    port: address.port,
    isTls: address.isTls,
  };
  return new FlinkRest(callService, service, version, (text) => redact([resource, host], text));
}

/** Asks how the stored trigger stands. One that Flink does not know is sent, if `maySend`. */
async function followTrigger(
  observation: SnapshotObservation,
  context: ReconcileContext,
  maySend: boolean,
): Promise<SnapshotState> {
  const { model, state, subject } = observation;
  const jobID = subject?.address?.jobId ?? '';
  // Another operator stores no job id.
  const { triggerId: triggerID = '', jobId: asked = jobID } = state;
  const rest = asked === jobID && connect(observation, context);
  if (!rest) return abandon(observation);
  const isSavepoint = model.type === 'savepoint';
  const result = await (isSavepoint
    ? rest.trigger({ jobID, triggerID })
    : rest.checkpointTrigger(jobID, triggerID));
  if (result.type === 'running') return state;
  if (result.type === 'failed') return fail(observation, result.cause);
  if (result.type === 'done')
    return isSavepoint
      ? complete(observation, result.location)
      : completeCheckpoint(observation, await rest.checkpointPath(jobID, result.location));
  if (!maySend) return abandon(observation);
  try {
    const request = { jobID, triggerID, directory: directoryOf(observation), formatType: model.formatType };
    // Before 1.15, Flink chooses the id itself.
    const chosen = await (isSavepoint
      ? rest.takeSavepoint({ ...request, triggerReason: 'user requested' })
      : rest.triggerCheckpoint(jobID, triggerID, 'FULL'));
    return chosen && chosen !== triggerID ? { ...state, triggerId: chosen } : state;
  } catch (error) {
    // After any other failure the snapshot may be under way, and the next pass asks.
    if (!(error instanceof FlinkRefusal && error.code <= 500)) throw error;
    return fail(observation, error.message);
  }
}

async function take(observation: SnapshotObservation, context: ReconcileContext): Promise<Outcome> {
  const { state: before, subject, now } = observation;
  let state = before;
  if (before.phase === 'Pending') state = planPending(observation);
  if (before.phase === 'InProgress') state = await followTrigger(observation, context, true);
  const pendingMs = subject ? Math.max(0, retryWaitMs(state, now)) : context.settings.pollSeconds * 1000;
  const followMs = state === before ? FOLLOW_MS : 0;
  return {
    state,
    requeueAfterMs:
      state.phase === 'Pending' ? pendingMs : state.phase === 'InProgress' ? followMs : undefined,
  };
}

async function dispose(
  { metadata: { namespace } }: KubeObject,
  observation: SnapshotObservation,
  adapter: SnapshotAdapter,
  context: Context,
): Promise<Outcome> {
  const { model, state } = observation;
  const { read, isOverdue } = context;
  const released = { state, removeFinalizer: true };
  if (!model.disposesOnDelete) return released;
  if (state.phase === 'InProgress' && !isOverdue)
    return { state: await followTrigger(observation, context, false), requeueAfterMs: FOLLOW_MS };
  if (state.phase !== 'Completed' || !state.path) return released;
  const keep = (cause: string): Outcome => ({
    ...released,
    events: [warning('SavepointKept', `Savepoint ${state.path} was not deleted: ${cause}`)],
  });
  if (isOverdue) return keep('Flink did not do that in time');
  // The files may be all that is left of the namespace's jobs.
  if ((await read.get(NAMESPACES, { name: namespace ?? '' }))?.metadata.deletionTimestamp)
    return keep('its whole namespace is being deleted');
  if (await context.isKindTerminating()) return keep('the CRD of its whole kind is being deleted');
  const cause = whyKept(observation, await listSubjects(namespace, adapter, read));
  if (cause) return keep(cause);

  const rest = connect(observation, context);
  const progress = state.disposalId ? await rest?.disposal(state.disposalId) : 'unknown';
  if (progress === 'done')
    return { ...released, events: [normal('SavepointDeleted', `Deleted savepoint ${state.path}`)] };
  return {
    state: rest && progress === 'unknown' ? { ...state, disposalId: await rest.dispose(state.path) } : state,
    readiness: reconciling(
      'Deleting',
      `${rest ? 'Deleting' : 'Waiting for the job to run, to delete'} savepoint ${state.path}`,
    ),
    requeueAfterMs: FOLLOW_MS,
  };
}

async function reconcile(
  resource: SnapshotResource,
  adapter: SnapshotAdapter,
  context: Context,
): Promise<ReconcileResult<CommonStatus>> {
  const { uid = '', deletionTimestamp } = resource.metadata;
  const stored = adapter.readState(resource);
  const isOpen = stored.phase === 'Pending' || stored.phase === 'InProgress';
  const subject =
    isOpen || deletionTimestamp ? await findSubject(resource, adapter, context.read) : undefined;
  const observation = { uid, model: adapter.toModel(resource), state: stored, subject, now: context.now() };
  const specError = stored.phase === 'Pending' ? context.specError : undefined;
  const work = async (): Promise<Outcome> => {
    if (deletionTimestamp) return dispose(resource, observation, adapter, context);
    return specError ? { state: stored, readiness: specError } : take(observation, context);
  };
  const { state, readiness, ...result } = await work().catch(
    // Flink's silence is no fault of the operator's, so it does not fail the pass.
    (error: unknown): Outcome => ({
      state: stored,
      readiness: reconciling('Retrying', `The last try failed: ${causeOf(error)}`),
      requeueAfterMs: context.settings.pollSeconds * 1000,
    }),
  );
  return {
    ...result,
    status: adapter.writeStatus(state),
    readiness: readiness ?? describeSnapshot(observation, state),
    labels: adapter.labelsOf(resource, state),
  };
}

export function snapshotReconciler<T extends SnapshotResource>(
  { client }: Environment,
  definition: ResourceDefinition<T>,
  adapter: SnapshotAdapter<T>,
): Reconciler<T> {
  return {
    definition,
    sources: [],
    reconcile: (resource, context) =>
      reconcile(resource, adapter, {
        ...context,
        isKindTerminating: () => isKindTerminating(client, definition.resource),
      }),
    needsFinalizer: (resource) => adapter.toModel(resource).disposesOnDelete,
    async belongsToOurs(resource) {
      const subject = await findSubject(resource, adapter, client);
      const { status } = subject?.resource ?? {};
      const isHeld = status?.conditions?.some(({ reason }) => reason === 'NotAdopted');
      return !subject || !(hasForeignStatus(subject.resource) || isHeld);
    },
  };
}
