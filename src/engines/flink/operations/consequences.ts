// What a restore will do, in words, for a person to agree to.
import { isWithin } from '../../../guard/location.ts';
import type { RestoreChoice } from './launch.ts';
import type { JobTarget } from './operation.ts';

function describeStop({ job, policy }: JobTarget, { from }: RestoreChoice, savesFirst: boolean): string[] {
  if (job.state !== 'Running') return [];
  const isByCheckpoint = policy.suspendsLikeUpgrade && policy.upgradeFrom === 'checkpoint';
  if (savesFirst)
    return [
      `stop job ${job.id} ${isByCheckpoint ? 'at its last checkpoint' : 'with a savepoint'}, as a way back`,
    ];
  if (from !== 'Latest') return [`cancel job ${job.id} WITHOUT a savepoint`];
  return [
    `stop job ${job.id}${policy.upgradeFrom === 'checkpoint' ? ' at its last checkpoint' : ' as for an upgrade'}`,
  ];
}

function describeStart({ job, policy }: JobTarget, { from, savepoint = '' }: RestoreChoice): string[] {
  const repeats = 'repeat the output that was committed since, unless the sinks are idempotent';
  if (from === 'Empty')
    return ['start a new job with EMPTY state', 'repeat or skip input, as the sources start afresh'];
  if (from === 'Latest')
    return job.restorePoint?.type === 'Finished'
      ? [
          `run the finished job again, ${policy.fromSavepoint ? `from ${policy.fromSavepoint}` : 'with EMPTY state'}`,
          repeats,
        ]
      : ['start a new job from the newest state'];
  const known = job.savepointHistory?.find(({ location }) => isWithin(savepoint, location));
  const provenance = known
    ? `taken at ${known.time}`
    : "which is not in the job's savepointHistory, and is not checked beforehand";
  return [`start a new job from ${savepoint}, ${provenance}`, repeats];
}

export function describeRestore(jobTarget: JobTarget, choice: RestoreChoice, savesFirst: boolean): string[] {
  const { policy, revision } = jobTarget;
  return [
    ...describeStop(jobTarget, choice, savesFirst),
    ...(policy.isStopped ? ['end its suspension'] : []),
    ...describeStart(jobTarget, choice),
    ...(revision.rolledBack ? ['run the present spec, which was rolled back before'] : []),
    ...(choice.from === 'Latest' ? [] : ['not roll back if the new job fails']),
  ];
}
