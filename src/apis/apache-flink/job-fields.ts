// `spec.job`, which a FlinkDeployment and a FlinkSessionJob share.
import { lifecycleFields } from '../../engines/flink/model/job-fields.ts';
import { MAX_REPLICAS } from '../../manifests/limits.ts';
import { choice, flag, ignored, integer, object, text, textList, type Infer } from '../../schema/builders.ts';
import { nonce } from './field-types.ts';

export const jobField = object('The job.', {
  jarURI: text("The job's jar: local:///path for one in the image, or an address.", { form: 'operand' }),
  entryClass: text("The main class. If absent, the jar's manifest names it.", { form: 'operand' }),
  args: textList('Arguments of main().'),
  parallelism: integer('Default parallelism, unless taskManager.replicas is set.', {
    limit: MAX_REPLICAS,
  }),
  state: choice('A suspended job is stopped as upgradeMode says. running if absent.', [
    'running',
    'suspended',
  ]),
  upgradeMode: choice(
    'What an upgrade resumes from: nothing, a savepoint that stops the job, or its newest checkpoint. stateless if absent.',
    ['stateless', 'savepoint', 'last-state'],
  ),
  initialSavepointPath: text(
    'The state to start from, at the first launch and for a new savepointRedeployNonce.',
    { form: 'operand' },
  ),
  allowNonRestoredState: flag('Whether state that no operator claims may be dropped on restore.'),
  savepointRedeployNonce: nonce('A change of it cancels the job, and starts it from initialSavepointPath.'),
  savepointTriggerNonce: nonce('A change of it asks for one savepoint.'),
  checkpointTriggerNonce: nonce('A change of it asks for one checkpoint.'),
  // Spillway's own, through which its commands act. A nonce would act again when Git put its old value back.
  restart: lifecycleFields.restart,
  savepointGeneration: lifecycleFields.savepointGeneration,
  autoscalerResetNonce: ignored(nonce('Resets the autoscaler.'), 'there is no autoscaler; remove it'),
});

export type JobSpec = Infer<typeof jobField>;

/** The fields of a job that only a new launch can take up. */
export function restartKeyOfJob({ jarURI, entryClass, args, parallelism }: JobSpec): object {
  return { jarURI, entryClass, args: args?.length ? args : undefined, parallelism: parallelism || undefined };
}
