// FlinkStateSnapshot's spec, its status, and the rules that a schema cannot state.
import { PASSWORD_IN_LOCATION } from '../../../engines/flink/checks/lifecycle.ts';
import { validateCommon } from '../../../manifests/validate-common.ts';
import {
  choice,
  flag,
  integer,
  object,
  openChoice,
  required,
  text,
  type Infer,
} from '../../../schema/builders.ts';
import { commonStatusFields } from '../../../schema/conditions.ts';
import type { Finding } from '../../../schema/finding.ts';
import type { KubeObject, Resource } from '../../../schema/object.ts';
import { hasPassword } from '../../../schema/secrets/secret-patterns.ts';
import { invalid } from '../../../schema/spec-findings.ts';
import { API_VERSION } from '../field-types.ts';

export const FLINK_STATE_SNAPSHOTS: Resource = {
  apiVersion: API_VERSION,
  kind: 'FlinkStateSnapshot',
  plural: 'flinkstatesnapshots',
};

export const snapshotSpec = object('The snapshot that you want. It is taken once.', {
  jobReference: object('The job, in this namespace.', {
    kind: choice('Its kind. FlinkDeployment if absent.', ['FlinkDeployment', 'FlinkSessionJob']),
    name: text('Its name.', { form: 'name' }),
  }),
  savepoint: object('Asks for a savepoint.', {
    path: text(
      "The directory to put it in, in place of the job's. With alreadyExists, the savepoint itself.",
    ),
    formatType: choice('CANONICAL if absent or UNKNOWN.', ['CANONICAL', 'NATIVE', 'UNKNOWN']),
    disposeOnDelete: flag("Whether deleting this resource deletes the savepoint's files. True if absent."),
    alreadyExists: flag('Takes no savepoint, and only records the one at path.'),
  }),
  checkpoint: object('Asks for a full checkpoint, from Flink 1.17. Write it as {}.', {}),
  backoffLimit: integer('How often a failed snapshot is tried again. Without end if absent or negative.'),
});

const snapshotStatus = object('How far it is.', {
  ...commonStatusFields,
  state: openChoice(['TRIGGER_PENDING', 'IN_PROGRESS', 'COMPLETED', 'FAILED', 'ABANDONED']),
  path: text('Where it is.'),
  jobId: text("Flink's id for the job that was asked."),
  triggerId: text('The id under which Flink knows the request.'),
  triggerTimestamp: text('When it was asked for.'),
  resultTimestamp: text('When the last try ended.'),
  error: text('Why that failed.'),
  failures: integer('Tries that failed.'),
  disposalId: text('The id under which Flink is deleting it.'),
});

export const snapshotSchema = object(
  'One savepoint or checkpoint of a FlinkDeployment or a FlinkSessionJob.',
  {
    spec: required(snapshotSpec),
    status: snapshotStatus,
  },
);

export type SnapshotStatus = Infer<typeof snapshotStatus>;

export interface FlinkStateSnapshot extends KubeObject {
  spec: Infer<typeof snapshotSpec>;
  status?: SnapshotStatus;
}

function* checkSpec({ savepoint, checkpoint, jobReference }: FlinkStateSnapshot['spec']): Generator<Finding> {
  if (Boolean(savepoint) === Boolean(checkpoint))
    yield invalid([], 'set exactly one of savepoint and checkpoint; either may be {}');
  if (savepoint?.alreadyExists && !savepoint.path)
    yield invalid(['savepoint', 'path'], 'alreadyExists needs the location of the savepoint; set it');
  if (savepoint?.path && hasPassword(savepoint.path))
    yield invalid(['savepoint', 'path'], PASSWORD_IN_LOCATION);
  if (!savepoint?.alreadyExists && !jobReference?.name)
    yield invalid(['jobReference', 'name'], 'name the job to take the snapshot of');
}

export const checkSnapshot = ({ spec }: FlinkStateSnapshot): Finding[] =>
  validateCommon(snapshotSpec, spec, () => checkSpec(spec));
