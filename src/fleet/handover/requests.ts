// The requests that commands make of the hub's operator, through annotations. Each waits for the outcome.
import { randomBytes } from 'node:crypto';
import type { CommonStatus, Condition } from '../../schema/conditions.ts';
import { MAY_START_EMPTY_ANNOTATION } from '../../contracts/interpreter.ts';
import { pause } from '../../kube/backoff.ts';
import type { KubeClient } from '../../kube/client.ts';
import { isSameKind, type TypeMeta } from '../../schema/group-kind.ts';
import type { Binding, BindingStatus } from '../model/binding.ts';
import { dataRecordOf } from '../model/data-record.ts';
import { bindingKinds, kindForScope } from '../model/kinds.ts';
import { ANNOTATIONS, bindingName, titleOf, type Named } from '../model/names.ts';
import { ledgerOf, type Ledger } from './ledger.ts';

const POLL_MS = 500;

export interface HubCommandContext {
  client: KubeClient;
  waitSeconds: number;
  /** Gets each change in what is being waited for. */
  progress(line: string): void;
}

/** `check` returns the outcome, or else what is still awaited. */
export async function pollUntil<T>(
  context: HubCommandContext,
  check: () => Promise<{ outcome: T } | string>,
): Promise<T> {
  const deadline = performance.now() + context.waitSeconds * 1000;
  for (let last = ''; ; await pause(POLL_MS, undefined)) {
    const seen = await check();
    if (typeof seen !== 'string') return seen.outcome;
    if (seen !== last) context.progress((last = seen));
    if (performance.now() > deadline)
      throw new Error(`Gave up waiting after ${context.waitSeconds} s. ${seen}`);
  }
}

export const conditionOf = ({ status }: { status?: CommonStatus }, type: string): Condition | undefined =>
  status?.conditions?.find((condition) => condition.type === type);

async function readJob(
  { client }: HubCommandContext,
  job: Named & TypeMeta,
): Promise<{ binding: Binding; ledger: Ledger }> {
  const { resource } = kindForScope(bindingKinds, job.namespace);
  const binding = await client.get<Binding>(resource, { namespace: job.namespace, name: bindingName(job) });
  // A binding's name has no group in it, so the binding may be a namesake's.
  if (!binding || !isSameKind(binding.spec.resource, job))
    throw new Error(
      `${titleOf(job)} has no binding; see that it is on the hub, and that a policy selects it`,
    );
  const ledger = ledgerOf(binding);
  const data = dataRecordOf(binding).map(({ name }) => name);
  if (!ledger && data.length > 0)
    throw new Error(
      `${titleOf(job)} has data in ${data.join(' and ')}, which cannot be moved. To start it elsewhere without that data, ` +
        `annotate it with ${MAY_START_EMPTY_ANNOTATION}=${data.join(',')} and change its placement`,
    );
  if (!ledger)
    throw new Error(`${titleOf(job)} is not a job that runs in one member; change its placement instead`);
  return { binding, ledger };
}

async function annotate(
  { client }: HubCommandContext,
  { metadata }: Binding,
  key: string,
  value: string | null,
): Promise<void> {
  const { resource } = kindForScope(bindingKinds, metadata.namespace);
  await client.patch(resource, metadata, { metadata: { annotations: { [key]: value } } });
}

export const UNANSWERED = "Waiting for the hub's operator";

/** Returns the ledger once the job runs there. */
export async function moveJob(
  context: HubCommandContext,
  job: Named & TypeMeta,
  to: string,
): Promise<Ledger> {
  const id = randomBytes(6).toString('hex');
  await annotate(
    context,
    (await readJob(context, job)).binding,
    ANNOTATIONS.moveRequest,
    JSON.stringify({ id, to }),
  );
  return pollUntil(context, async () => {
    const { binding, ledger } = await readJob(context, job);
    const { request, holder, move } = ledger;
    if (request?.id !== id) return UNANSWERED;
    if (request.refusal) throw new Error(request.refusal);
    if (!move || move.stage === 'Done') {
      if (holder === to) return { outcome: ledger };
      throw new Error(`The job is in ${holder}. ${move?.message ?? 'The move was called off'}`);
    }
    const { observedGeneration, move: reported } = binding.status ?? {};
    if (observedGeneration !== binding.metadata.generation || reported?.startTime !== move.startTime)
      return UNANSWERED;
    const stall = conditionOf(binding, 'Stalled');
    if (!stall || move.stage !== 'Checking') return conditionOf(binding, 'Ready')?.message ?? UNANSWERED;
    // The request is withdrawn, or the job would move at whatever hour the destination is mended.
    await annotate(
      context,
      binding,
      ANNOTATIONS.moveRequest,
      JSON.stringify({ id: `${id}-undo`, to: holder }),
    );
    throw new Error(stall.message.replace(/ meanwhile$/, ''));
  });
}

type Standbys = NonNullable<BindingStatus['check']>['standbys'];

/** Throws if the job itself could not be failed over. */
export async function checkStandbys(context: HubCommandContext, job: Named & TypeMeta): Promise<Standbys> {
  const { binding } = await readJob(context, job);
  const failoverReady = conditionOf(binding, 'FailoverReady');
  if (!failoverReady)
    context.progress('The policy has no failover, so the job moves only when it is told to');
  else if (failoverReady.status !== 'True') throw new Error(failoverReady.message);
  const id = new Date().toISOString();
  await annotate(context, binding, ANNOTATIONS.check, id);
  try {
    return await pollUntil(context, async () => {
      const { check } = (await readJob(context, job)).binding.status ?? {};
      if (check?.id !== id) return `${UNANSWERED}, and for the job to run`;
      const pending = check.standbys.filter(({ result }) => result === 'Pending');
      return (
        pending.map(({ cluster, message }) => `${cluster}: ${message}`).join('\n') || {
          outcome: check.standbys,
        }
      );
    });
  } finally {
    await annotate(context, binding, ANNOTATIONS.check, null);
  }
}
