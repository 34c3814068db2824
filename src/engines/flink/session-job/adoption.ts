// Takes over a job that another operator has submitted. Nothing is asked of Flink: the job is known by its id.
import { planChildren } from '../../../runtime/children/child-plan.ts';
import type { ReconcileResult } from '../../../runtime/controller/reconciler.ts';
import { reconciling, stalled, type CommonStatus } from '../../../schema/conditions.ts';
import { ADOPTING, adoptedName, adoptedNumber, adoptedRevision, holdBack } from '../foreign-launch.ts';
import { eventsBetween } from '../lifecycle/events.ts';
import type { SessionJobState } from '../model/session-job.ts';
import { storeRecord } from '../revisions.ts';
import { readSessionJob, type SessionJob, type SessionJobAdoption } from './adapter.ts';
import {
  JOB_REVISIONS,
  jobIdOf,
  programOf,
  publicUri,
  revisionNameOf,
  type SessionProgram,
} from './program.ts';
import { addressOfSession, type SessionJobContext } from './session.ts';

export async function adoptSessionJob(
  written: SessionJob,
  adoption: SessionJobAdoption,
  context: SessionJobContext,
): Promise<ReconcileResult<CommonStatus>> {
  const { model, state: unused, adapter, ...resource } = written;
  const { metadata } = resource;
  const pollMs = context.settings.pollSeconds * 1000;
  // A job that is being deleted is taken as it is, so that it is not left running.
  const whyNot = metadata.deletionTimestamp ? undefined : adoption.whyNot(resource);
  if (whyNot) return holdBack(written, stalled('NotAdopted', whyNot));
  const session = await context.findSession(written, model.cluster, context);
  const cluster = session.outgoing ?? session.model;
  if (!cluster || !session.revision) {
    const message = `Waiting until ${context.host.resource.kind} ${session.name} has been adopted`;
    return holdBack(
      written,
      (!cluster && session.blockedBy) || reconciling('WaitingForCluster', message),
      pollMs,
    );
  }

  const number = adoptedNumber(context.children.of(written));
  const { job, spec, givenUp, isStable, status } = adoption.readForeign(
    resource,
    cluster,
    context.now(),
    number,
  );
  // Which jar was submitted is not known, so these programs have no digest.
  const programFrom = (each = resource.spec): SessionProgram =>
    programOf(readSessionJob(adapter, { ...resource, spec: each }, cluster), undefined);
  const running = programFrom(spec);
  const name = `${adoptedName(written)}-${number}`;
  const revision = adoptedRevision(name, jobIdOf(written, name), {
    isStable,
    givenUp: givenUp && revisionNameOf(written, programFrom(givenUp)),
  });
  const record = (as: string, program: SessionProgram): ReturnType<typeof storeRecord> =>
    storeRecord(as, { [adapter.jobLabel]: metadata.name }, { content: { program } }, JOB_REVISIONS);
  const { rolledBack } = revision;
  const wanted = [
    ...record(name, running),
    ...(rolledBack?.revision ? record(rolledBack.revision, programFrom(givenUp)) : []),
  ];
  for (const action of planChildren(written, [], { wanted })) await context.children.perform(written, action);

  const state: SessionJobState = {
    revision,
    job,
    session: addressOfSession(session.name, cluster),
    runningJar: { reference: running.jarRef, url: publicUri(running.jarUri) },
  };
  return {
    status: adapter.writeStatus(state, status),
    readiness: ADOPTING,
    findings: [],
    events: [...eventsBetween({}, { revision, record: { job } })],
    requeueAfterMs: 0,
  };
}
