// Spillway's own spec fields for a job's policy, which an API may embed, and their translation into the model.
import {
  choice,
  defaulted,
  flag,
  integer,
  object,
  required,
  text,
  type Infer,
} from '../../../schema/builders.ts';
import type { JobPolicy, JobWording } from './job.ts';

export const lifecycleFields = {
  fromSavepoint: text(
    "A savepoint or checkpoint to start from. Each new value is used once: later upgrades carry on from the job's own state.",
    { form: 'operand' },
  ),
  restart: object('Restarts the job once, from the state that you choose.', {
    id: required(text('Any text. Each new value is acted on once.', { minLength: 1 })),
    from: required(
      choice(
        "Latest is the job's newest state, even what an earlier resource of this name left. Savepoint is the one named here. Empty is no state.",
        ['Latest', 'Savepoint', 'Empty'],
      ),
    ),
    savepoint: text('The savepoint or checkpoint, if from is Savepoint.', { minLength: 1, form: 'operand' }),
  }),
  allowNonRestoredState: defaulted(
    flag('Whether state that no operator claims may be dropped on restore.'),
    false,
  ),
  savepointsDir: text(
    "Where savepoints go. It must outlive the pods. If absent, Flink's own savepoint directory, or else a folder beside the job's checkpoints.",
  ),
  savepointFormatType: choice("Format of savepoints, from Flink 1.15. Flink's default if absent.", [
    'CANONICAL',
    'NATIVE',
  ]),
  savepointGeneration: integer('Raise it above the one in status to ask for one savepoint.', { minimum: 0 }),
  savepointHistoryLimit: integer(
    "How many of the job's savepoints to keep; older ones are deleted, unless still needed. If absent, none is deleted.",
    { minimum: 1, maximum: 100 },
  ),
  takeSavepointOnUpdate: flag(
    'Whether an upgrade stops the job with a savepoint. True if absent. If false, the job is cancelled and resumes from its newest retained checkpoint.',
  ),
  savepointDeadlineSeconds: integer(
    "How long an upgrade waits for its savepoint, before it goes on from the job's newest checkpoint if that is safe. 300 if absent; 0 waits for ever.",
    { minimum: 0 },
  ),
  restartPolicy: defaulted(
    choice(
      'Whether a job that Flink has given up on is launched again, from its newest state. One that lost its JobManager always is.',
      ['Never', 'FromSavepointOnFailure'],
    ),
    'Never',
  ),
  rollbackAfterSeconds: integer(
    'How long a new revision has to become healthy, before the last good one returns. 600 if absent; 0 never rolls back.',
    { minimum: 0 },
  ),
};

const lifecycleSpec = object('', lifecycleFields);
export type LifecycleSpec = Infer<typeof lifecycleSpec>;

export function toJobPolicy(spec: LifecycleSpec): JobPolicy {
  return {
    upgradeFrom: spec.takeSavepointOnUpdate === false ? 'checkpoint' : 'savepoint',
    restart: spec.restart,
    fromSavepoint: spec.fromSavepoint,
    savepointGeneration: spec.savepointGeneration,
    savepointsDir: spec.savepointsDir,
    savepointFormatType: spec.savepointFormatType,
    savepointHistoryLimit: spec.savepointHistoryLimit,
    savepointDeadlineSeconds: spec.savepointDeadlineSeconds,
    restartsOnFailure: spec.restartPolicy === 'FromSavepointOnFailure',
    rollbackAfterSeconds: spec.rollbackAfterSeconds,
  };
}

/** `path` is where the API embeds these fields, and `stopField` is its own field beside them that stops the job. */
export function jobWordingAt(path: string, stopField: string): JobWording {
  const restart = `${path}.restart`;
  const request = (from: string): string => `{id: <anything new>, from: ${from}}`;
  return {
    fields: {
      stop: `${path}.${stopField}`,
      restart,
      restartSavepoint: `${restart}.savepoint`,
      fromSavepoint: `${path}.fromSavepoint`,
      savepointGeneration: `${path}.savepointGeneration`,
      savepointsDir: `${path}.savepointsDir`,
      maxStateAge: `${path}.maxStateAgeToRestoreSeconds`,
    },
    upgradeFromCheckpoint: `${path}.takeSavepointOnUpdate to false`,
    restartFromLatest: `${restart} to ${request('Latest')}`,
    latestInManifest: `${restart}: ${request('Latest')}`,
    restartFromSavepoint: (savepoint) =>
      `${restart} to ${request(`Savepoint, savepoint: ${savepoint}`)}, or to ${request('Empty')}`,
    restartEmpty: 'with from: Empty',
  };
}
