// Puts one request to a job's operator, by way of the API server, and waits for its answer.
//
// The edit is made only over the version that it was worked out from. A request that fails, or that no
// operator hears, is taken back: it would otherwise be carried out at whatever hour the trouble ends.
import { INDEPENDENT_COPIES_ANNOTATION, isFleetCopy } from '../contracts/interpreter.ts';
import type { JobEdit, JobResource, OperationsAdapter } from '../engines/flink/operations/adapter.ts';
import {
  readJobTarget,
  type JobTarget,
  type Operation,
  type OperationResult,
  type OperationStart,
} from '../engines/flink/operations/operation.ts';
import { claimantOf } from '../fleet/model/metadata.ts';
import { pause } from '../kube/backoff.ts';
import type { KubeClient } from '../kube/client.ts';
import { ApiError, hasCode, messageOf } from '../kube/errors.ts';
import { isPaused, PAUSED_ANNOTATION } from '../runtime/status/status.ts';
import { describeFinding, isBlocking } from '../schema/finding.ts';
import { sameJson } from '../schema/json.ts';
import type { Resource } from '../schema/object.ts';

const POLL_MS = 400;
const MAX_EDIT_TRIES = 20;

export interface Reply extends OperationResult {
  /** `AlreadyDone`: by an earlier request. `Pending`: the wait has ended, and the request stands. */
  outcome: 'Done' | 'AlreadyDone' | 'Failed' | 'Pending';
  jobId?: string;
}

interface ClientOptions {
  client: KubeClient;
  resource: Resource;
  adapter: OperationsAdapter;
  target: { namespace: string; name: string };
  waitSeconds: number;
  /** How long the operator may take to report on a spec. */
  answerSeconds: number;
  interrupted: AbortSignal;
  progress(line: string): void;
}

interface JobSnapshot {
  object: JobResource;
  jobTarget: JobTarget;
  /** The status describes this very spec. */
  isCurrent: boolean;
}

/** The wait has ended, by the deadline or by a signal. */
export class Unfinished extends Error {}

class Outage extends Error {}

function replyOf(
  outcome: Reply['outcome'],
  { job }: JobTarget,
  { message, location }: OperationResult,
): Reply {
  return { outcome, message, jobId: job.id, location };
}

const isTemplate = (object: JobResource): boolean =>
  !isFleetCopy(object) && (claimantOf(object) !== undefined || object.status?.tenure !== undefined);

function whyUneditable(object: JobResource): string | undefined {
  const { annotations = {}, deletionTimestamp } = object.metadata;
  if (deletionTimestamp) return 'It is being deleted';
  if (isPaused(object)) return `It is paused; remove the annotation ${PAUSED_ANNOTATION} first`;
  if (isFleetCopy(object)) return "It is a hub's copy, whose edits the hub undoes; run this against the hub";
  return isTemplate(object) && annotations[INDEPENDENT_COPIES_ANNOTATION] === 'true'
    ? "It has independent copies, and the hub's status speaks for only one; edit its spec, and follow its binding"
    : undefined;
}

function isCurrent(object: JobResource, { readiness, revision }: JobTarget): boolean {
  const { metadata, status } = object;
  // A hub reports at once, but shows a copy's own fields only when the member has seen the spec too.
  const isRelayed = readiness.type !== 'Reconciling' || Boolean(status?.tenure ?? revision.launchId);
  return status?.observedGeneration === metadata.generation && (isRelayed || !isTemplate(object));
}

/** What a hub says of a member that has not reported. */
const hubMessage = ({ object: { metadata, status }, jobTarget }: JobSnapshot): string | undefined =>
  status?.observedGeneration === metadata.generation ? jobTarget.readiness.message : undefined;

export class JobOperationClient {
  readonly #options: ClientOptions;
  #deadline = 0;
  #uid: string | undefined;
  #lastLine = '';

  constructor(options: ClientOptions) {
    this.#options = options;
    this.startClock();
  }

  /** Starts the wait anew, after a person has taken time to answer. */
  startClock(): void {
    this.#deadline = performance.now() + this.#options.waitSeconds * 1000;
  }

  /** The job, once its operator has reported on its present spec. */
  async look(): Promise<JobTarget> {
    return (await this.#beforeAsking()).jobTarget;
  }

  /** Carries one operation out. Throws if it fails. */
  async ask(open: (jobTarget: JobTarget) => OperationStart): Promise<Reply> {
    for (let tries = 1; tries <= MAX_EDIT_TRIES; tries++) {
      const before = await this.#beforeAsking();
      const started = open(before.jobTarget);
      if (started.type === 'refused') throw new Error(started.message);
      if (started.type === 'done') return replyOf('AlreadyDone', before.jobTarget, started);
      if (!started.edit) this.#say('An earlier request is under way; waiting for that one');
      else if (!(await this.#edit(before, started.edit))) continue;
      const reply = await this.#follow(started, before.jobTarget);
      if (reply) return reply;
    }
    throw new Error('It keeps changing under the request; try again');
  }

  #say(line: string): void {
    if (line !== this.#lastLine) this.#options.progress((this.#lastLine = line));
  }

  async #rest(line: string): Promise<void> {
    const { interrupted, waitSeconds } = this.#options;
    this.#say(line);
    await pause(POLL_MS, interrupted);
    if (interrupted.aborted) throw new Unfinished('Interrupted');
    if (performance.now() > this.#deadline) throw new Unfinished(`Gave up waiting after ${waitSeconds} s`);
  }

  async #read(): Promise<JobSnapshot> {
    const { client, resource, adapter, target } = this.#options;
    const object = await client.get<JobResource>(resource, target).catch((error: unknown) => {
      const isPassing = !(error instanceof ApiError) || error.code >= 500 || error.code === 429;
      throw isPassing && this.#uid ? new Outage(messageOf(error)) : error;
    });
    if (this.#uid && object?.metadata.uid !== this.#uid) throw new Error('It has been deleted');
    if (!object) throw new Error(`There is none in namespace ${target.namespace}`);
    this.#uid = object.metadata.uid;
    const jobTarget = readJobTarget(adapter, object);
    if (!jobTarget)
      throw new Error('It is a session cluster, with no job of its own; name one of the jobs on it');
    return { object, jobTarget, isCurrent: isCurrent(object, jobTarget) };
  }

  /** A request outlives an API server's restart, so the wait for it does too. */
  async #readPatiently(): Promise<JobSnapshot> {
    for (;;) {
      try {
        return await this.#read();
      } catch (error) {
        if (!(error instanceof Outage)) throw error;
        await this.#rest(`The API server does not answer: ${messageOf(error)}`);
      }
    }
  }

  async #awaitCurrent(seconds = this.#options.answerSeconds): Promise<JobSnapshot> {
    const limit = performance.now() + seconds * 1000;
    for (;;) {
      const snapshot = await this.#readPatiently();
      const blockedBy = whyUneditable(snapshot.object);
      if (blockedBy) throw new Error(blockedBy);
      if (snapshot.isCurrent) return snapshot;
      const word = hubMessage(snapshot);
      if (performance.now() > limit) {
        const remedy = isTemplate(snapshot.object)
          ? "see that the hub's and the member's run, and that its binding is not paused"
          : 'see that one runs and manages this object, or on a hub that a policy selects it';
        throw new Error(
          `No operator has reported on it in ${seconds} s; ${remedy}${word ? `. ${word}` : ''}`,
        );
      }
      await this.#rest(word ?? 'Waiting for the operator');
    }
  }

  /** A wait that ends here leaves no request standing. */
  async #beforeAsking(): Promise<JobSnapshot> {
    try {
      const snapshot = await this.#awaitCurrent();
      if (this.#options.interrupted.aborted) throw new Unfinished('Interrupted');
      return snapshot;
    } catch (error) {
      throw error instanceof Unfinished ? new Error(`${error.message}, before the request was made`) : error;
    }
  }

  /** Returns false if the object has changed since it was read. */
  async #edit({ object, jobTarget }: JobSnapshot, edit: JobEdit): Promise<boolean> {
    const { client, resource, adapter, target } = this.#options;
    const problem = [...adapter.check({ ...jobTarget.policy, ...edit })].find(isBlocking);
    if (problem) throw new Error(describeFinding(problem));
    const { resourceVersion } = object.metadata;
    try {
      await client.patch(resource, target, {
        metadata: { resourceVersion },
        spec: adapter.patchFor(edit),
      });
      return true;
    } catch (error) {
      if (hasCode(error, 409)) return false;
      if (error instanceof ApiError && error.code < 500) throw error;
      throw new Unfinished(`The edit may or may not have been stored: ${messageOf(error)}`);
    }
  }

  /** Edits only fields that still hold what `ours` put there. Returns whether it did. */
  async #revise(ours: JobEdit, next: JobEdit, isTooLate?: (now: JobTarget) => boolean): Promise<boolean> {
    for (let tries = 1; tries <= MAX_EDIT_TRIES; tries++) {
      const snapshot = await this.#read();
      const { jobTarget } = snapshot;
      const isAsLeft = (Object.keys(next) as (keyof JobEdit)[]).every((key) =>
        sameJson(jobTarget.policy[key], ours[key]),
      );
      if (!isAsLeft || isTooLate?.(jobTarget)) return false;
      if (await this.#edit(snapshot, next)) return true;
    }
    return false;
  }

  async #withdraw(request: Operation, before: JobTarget): Promise<string> {
    const { edit } = request;
    if (!edit) return '';
    const undoing = Object.fromEntries(
      Object.keys(edit).map((key) => [key, before.policy[key as keyof JobEdit]]),
    );
    const caveat = before.job.tenure
      ? '. A member that had heard of it may have acted on it; see "spillway status"'
      : '';
    return this.#revise(edit, undoing, (now) => request.isTakenUp?.(now) ?? false).then(
      (isWithdrawn) => (isWithdrawn ? `\nThe request has been withdrawn${caveat}` : ''),
      (error: unknown) => `\nThe request could not be withdrawn: ${messageOf(error)}`,
    );
  }

  /** Undefined if the request must be made anew. */
  async #follow(request: Operation, before: JobTarget): Promise<Reply | undefined> {
    try {
      // Once the operator has seen the request, it carries on with it even after a restart.
      for (let seconds = this.#options.answerSeconds; ; seconds = Infinity) {
        const { jobTarget } = await this.#awaitCurrent(seconds);
        const operationProgress = request.follow(jobTarget);
        if (operationProgress.type === 'overtaken') return undefined;
        if (operationProgress.type === 'failed') throw new Error(operationProgress.message);
        if (operationProgress.type === 'done') {
          await this.#tidy(request, before);
          return replyOf(request.edit ? 'Done' : 'AlreadyDone', jobTarget, operationProgress);
        }
        await this.#rest(operationProgress.message);
      }
    } catch (error) {
      if (error instanceof Unfinished) throw new Unfinished(`${error.message}. The request stands`);
      throw new Error(messageOf(error) + (await this.#withdraw(request, before)), { cause: error });
    }
  }

  async #tidy({ edit, cleanup }: Operation, before: JobTarget): Promise<void> {
    if (!cleanup) return;
    await this.#revise(edit ?? before.policy, cleanup).catch((error: unknown) =>
      this.#say(`The spent request stays in ${before.wording.fields.restart}: ${messageOf(error)}`),
    );
  }
}
