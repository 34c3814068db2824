// The real lifecycle and the real guard, between a model of Flink and a user who edits the spec.
import { performJobAction } from '../../src/engines/flink/client/actions.ts';
import { observeJob } from '../../src/engines/flink/client/observe.ts';
import { isPermitted } from '../../src/engines/flink/cluster/permit.ts';
import { buildGuardRequest } from '../../src/engines/flink/lifecycle/guard-request.ts';
import type { DesiredJob, LaunchTarget } from '../../src/engines/flink/lifecycle/inputs.ts';
import { planFirstLaunch, planJob } from '../../src/engines/flink/lifecycle/lifecycle.ts';
import { usedNonce } from '../../src/engines/flink/lifecycle/nonces.ts';
import { chooseJobAction, recordOrAct, type JobPlan } from '../../src/engines/flink/lifecycle/plan.ts';
import {
  hasRestorePoint,
  launchNumber,
  stopReasonOf,
  type Launcher,
} from '../../src/engines/flink/lifecycle/record.ts';
import type { JobManagerReport } from '../../src/engines/flink/lifecycle/report.ts';
import { trackJob } from '../../src/engines/flink/lifecycle/track.ts';
import { jobWordingAt } from '../../src/engines/flink/model/job-fields.ts';
import type { JobState } from '../../src/engines/flink/model/job-state.ts';
import { withoutNumber } from '../../src/engines/flink/model/naming.ts';
import type { GuardRequest, GuardResult } from '../../src/guard/protocol.ts';
import { recordFirstCheckpoint } from '../../src/guard/runs.ts';
import { startRun } from '../../src/guard/start-run.ts';
import { digest } from '../../src/schema/json.ts';
import { modelOf } from './flink-cluster.ts';
import { SIDECAR_HOOKS } from './flink-files.ts';
import { ModelFlink, type Submission } from './model-flink.ts';

export type Mode = 'application' | 'submitted' | 'session';

const STORE = 's3://state/job';
const SAVEPOINTS = `${STORE}/savepoints`;
const PLAIN_CLUSTER = modelOf();
const timeOut = () => Promise.reject(new Error('timed out'));
const SILENT = { jobs: timeOut, trigger: timeOut };

/** What exists in Kubernetes for one launch. */
interface Pods {
  order: GuardRequest;
  isBroken: boolean;
  isPermitted?: boolean;
  answer?: GuardResult;
  run?: string;
  submittedTo?: number;
}

export class Simulation {
  readonly flink = new ModelFlink();
  readonly mode: Mode;
  policy: any = {
    restartsOnFailure: true,
    rollbackAfterSeconds: 60,
    savepointDeadlineSeconds: 20,
  };
  /** A name that starts with `broken` is a jar that throws in main(). */
  wanted = 'v0';
  isSuspended = false;
  /** No savepoint completes, and so no checkpoint does while one is under way. */
  isBackPressured = false;
  /** A stop's savepoint completes, and commits output, just as a cancel arrives. */
  losesRaces = false;
  savepointEveryMs = 20_000;
  status: JobPlan;
  writes = 0;
  starts = 0;
  #pods: Pods | undefined;
  /** The launches that used a request to start empty, until a job has started from them or a later one. */
  #emptyFrom: number[] = [];

  constructor(mode: Mode, policy: object = {}) {
    Object.assign(this.policy, policy);
    this.mode = mode;
    this.status = { revision: {} };
    this.status = planFirstLaunch(this.#desired(), this.flink.now);
  }

  /** Time passes for Flink and the kubelet, with no operator. */
  async tick(ms = 5000) {
    const { flink } = this;
    const pods = this.#pods;
    flink.now += ms;
    if (flink.isRunning && flink.job.request)
      return this.isBackPressured ? undefined : flink.answerSavepoint('done');
    if (flink.isRunning) return flink.checkpoint();
    if (this.mode !== 'application') return flink.boot();
    if (flink.process || !pods?.isPermitted) return;
    const answer = await this.#askGuard(pods);
    if (answer.type !== 'cleared') return;
    pods.answer = undefined;
    flink.boot();
    this.#start(pods, answer);
    if (pods.isBroken) flink.end('FAILED');
  }

  async noteCheckpoint() {
    const { job, storage } = this.flink;
    if (this.mode === 'application' && job?.checkpoint)
      await recordFirstCheckpoint(storage, this.#pods!.run!, `${job.checkpoints}/${job.id}`);
  }

  /** Like the reconcilers, a pass either records or acts. */
  async pass(isCutOff = false) {
    const { revision, record: stored } = this.status as Required<JobPlan>;
    const { now, rest, process } = this.flink;
    const pods = this.#pods?.order.jobId === revision.launchId ? this.#pods : undefined;
    const launch = launchNumber(revision.currentRevision);
    const isUp = process && (pods || this.mode === 'session') && !hasRestorePoint(stored.job);
    const query = { launch, anyJob: false, stopping: revision.pendingSince !== undefined };
    const reached = isCutOff ? SILENT : rest;
    const report: JobManagerReport = isUp ? await observeJob(reached, stored, query) : { type: 'down' };
    const launcher = this.#launcher(pods);
    const restartsItself = this.mode === 'application';
    const ownsJobManager = this.mode !== 'session';
    const observed = trackJob(
      { revision, record: stored, report, launcher, ownsJobManager, now },
      {
        guardResult: pods?.answer,
        canLaunch: report.type === 'answered' && report.others.length === 0,
        heals: restartsItself && isPermitted(PLAIN_CLUSTER, stored),
        restartsItself,
        statisticsCacheMs: 3000,
      },
    );
    this.status = planJob(observed, this.#desired());
    if (this.status.record?.job.restartId !== stored.job.restartId && this.policy.restart.from === 'Empty')
      this.#emptyFrom.push(launch + 1);
    if (this.status.revision.launchId !== revision.launchId) this.#noteLaunch(revision, observed.record.job);
    const planned = { revision: this.status.revision, ...this.status.record };
    if (recordOrAct({ revision, ...stored }, planned, this.status, observed).type === 'act')
      await this.#act(pods, report);
    else this.writes++;
  }

  /** A stateless job must drop its state for another spec, a nonce or a resume, and for nothing else. */
  #noteLaunch({ currentRevision: last = '' }: JobPlan['revision'], job: JobState) {
    const { revision, record } = this.status;
    const { currentRevision = '', rolledBack } = revision;
    const isRollback = rolledBack?.revision === last;
    const isNonce = usedNonce(record?.job, 'restart') !== usedNonce(job, 'restart');
    const isUpgrade =
      isNonce || withoutNumber(currentRevision) !== withoutNumber(last) || job.state === 'Suspended';
    const isLatestAsked = record?.job.restartId !== job.restartId;
    if (this.policy.upgradeFrom === 'empty' && (isRollback || isUpgrade) && !isLatestAsked)
      this.#emptyFrom.push(launchNumber(currentRevision));
  }

  async #act(present: Pods | undefined, report: JobManagerReport) {
    const { flink, mode } = this;
    const { revision, record } = this.status as Required<JobPlan>;
    const { job } = record;
    if (!present && mode !== 'session') flink.crash();
    const pods = (this.#pods = present ?? this.#render());
    pods.isPermitted = isPermitted(PLAIN_CLUSTER, record);
    const action = chooseJobAction(record, report);
    if (action === 'cancel' && this.losesRaces) this.#completeStop();
    if (action) this.status.record = await performJobAction(flink.rest, record, action);
    if (mode === 'application' || report.type === 'unreachable') return;
    if (report.type === 'answered' && report.others.length > 0) return flink.end('CANCELED');
    if (job.state === 'Pending' && pods.answer?.type !== 'cleared') await this.#askGuard(pods);
    const isHeld = mode === 'session' && revision.pendingSince;
    if (job.state !== 'Deploying' || pods.submittedTo || !flink.process || isHeld) return;
    pods.submittedTo = flink.process;
    if (!pods.isBroken)
      this.#start(pods, { checkpoints: job.guard!.checkpoints!, restoreFrom: job.fromSavepoint });
  }

  /** The request fails all the same, and the job ends as cancelled. */
  #completeStop() {
    const { flink } = this;
    const { request } = flink.job;
    if (!stopReasonOf(request)) return;
    const end = flink.end.bind(flink);
    flink.end = () => end('CANCELED');
    flink.answerSavepoint('done');
    flink.end = end;
    flink.job.triggers.set(request.triggerID, { type: 'failed', cause: 'the job was cancelled' });
  }

  #render(): Pods {
    const revision = this.status.revision.currentRevision!;
    const archive = `${STORE}/ends`;
    // The guard of a launch by an earlier release was told of no directory.
    const savepoints = launchNumber(revision) > 1 ? SAVEPOINTS : undefined;
    const setting = { revision, uid: 'uid-1', isHighlyAvailable: false, archive, savepoints };
    return {
      order: buildGuardRequest(this.status.record!.job, PLAIN_CLUSTER, setting)!,
      isBroken: revision.startsWith('broken'),
    };
  }

  async #askGuard(pods: Pods) {
    const {
      result: answer,
      run,
      deleteOldRuns,
    } = await startRun(
      this.flink.storage,
      pods.order,
      this.mode === 'application' ? SIDECAR_HOOKS : undefined,
    );
    await deleteOldRuns?.();
    Object.assign(pods, { answer, run });
    return answer;
  }

  #start({ order }: Pods, state: Pick<Submission, 'checkpoints' | 'restoreFrom'>) {
    if (this.#emptyFrom.some((launch) => launch <= order.launch)) this.flink.committed = undefined;
    this.#emptyFrom = this.#emptyFrom.filter((launch) => launch > order.launch);
    this.flink.submit({ ...state, id: order.jobId, archive: order.archive });
    this.starts++;
  }

  #launcher(pods: Pods | undefined): Launcher {
    const { process } = this.flink;
    if (this.mode === 'application') return { type: pods && process ? 'active' : 'idle' };
    if (!pods?.submittedTo) return { type: 'idle' };
    return { type: 'exited', mayHaveRun: pods.submittedTo !== process, cause: 'main() threw' };
  }

  #desired(): DesiredJob {
    const launchTarget = (name: string): LaunchTarget => ({
      name,
      idOf: (revision) => digest(revision, 32),
      guard: { store: STORE, image: 'guard' },
      startsItself: this.mode === 'application',
      isDurable: () => true,
    });
    const { currentRevision = '', stableRevision = currentRevision } = this.status.revision;
    return {
      wording: jobWordingAt('spec', 'suspend'),
      policy: { ...this.policy, savepointEveryMs: this.savepointEveryMs },
      halt: this.isSuspended ? 'suspend' : undefined,
      savepointDirectories: [SAVEPOINTS],
      wanted: launchTarget(this.wanted),
      isChanged: this.wanted !== withoutNumber(currentRevision),
      running: launchTarget(withoutNumber(currentRevision)),
      stable: stableRevision === currentRevision ? undefined : launchTarget(withoutNumber(stableRevision)),
    };
  }
}
