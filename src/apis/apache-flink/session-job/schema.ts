// FlinkSessionJob's spec and status.
import { object, required, text, type Infer } from '../../../schema/builders.ts';
import type { KubeObject, Resource } from '../../../schema/object.ts';
import { configurationField } from '../configuration.ts';
import { API_VERSION, nonce } from '../field-types.ts';
import { jobField } from '../job-fields.ts';
import { sessionJobStatus, type SessionJobStatus } from '../status/schema.ts';

export const FLINK_SESSION_JOBS: Resource = {
  apiVersion: API_VERSION,
  kind: 'FlinkSessionJob',
  plural: 'flinksessionjobs',
};

export const sessionJobSpec = object('The job that you want.', {
  deploymentName: text(
    'The session FlinkDeployment to run on, in this namespace. It is fixed once the job has been launched.',
  ),
  job: jobField,
  flinkConfiguration: configurationField,
  restartNonce: nonce('A change of it is an upgrade.'),
});

export const sessionJobSchema = object('A job that runs on a session FlinkDeployment.', {
  spec: required(sessionJobSpec),
  status: sessionJobStatus,
});

export type SessionJobSpec = Infer<typeof sessionJobSpec>;

export interface FlinkSessionJob extends KubeObject {
  spec: SessionJobSpec;
  status?: SessionJobStatus;
}
