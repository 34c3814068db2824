// How `spillway savepoint`, `suspend`, `resume` and `restore` edit both kinds of job. They leave the nonces alone:
// a nonce acts again when a GitOps tool puts its old value back, which would rewind the job.
import type { ClusterAdapter } from '../../engines/flink/cluster/adapter.ts';
import type { JobPolicy, JobWording } from '../../engines/flink/model/job.ts';
import {
  editsOfLifecycleFields,
  type OperatedJob,
  type OperationsAdapter,
} from '../../engines/flink/operations/adapter.ts';
import type { SessionJobAdapter, SessionJobResource } from '../../engines/flink/session-job/adapter.ts';
import type { FlinkDeployment } from './deployment/schema.ts';

const { check, patchFor } = editsOfLifecycleFields(['job'], 'state');

const edits: Omit<OperationsAdapter, 'readJob'> = {
  check: ({ restart }) => check({ upgradeFrom: 'savepoint', restart }),
  patchFor(edit) {
    const { job } = patchFor(edit) as { job: object };
    return { job: 'isStopped' in edit ? { ...job, state: edit.isStopped ? 'suspended' : 'running' } : job };
  },
};

const asOperated = (policy: JobPolicy, wording: JobWording): Pick<OperatedJob, 'policy' | 'wording'> => ({
  policy: { ...policy, isStopped: policy.stop && true },
  wording: {
    ...wording,
    fields: {
      ...wording.fields,
      restart: 'spec.job.restart',
      savepointGeneration: 'spec.job.savepointGeneration',
    },
  },
});

export const deploymentOperations = (
  adapter: ClusterAdapter<FlinkDeployment>,
): OperationsAdapter<FlinkDeployment> => ({
  ...edits,
  readJob(resource) {
    const cluster = adapter.toModel(resource, resource.spec);
    const { job, jobWording } = cluster;
    return job && { ...asOperated(job.policy, jobWording), cluster, state: adapter.readState(resource) };
  },
});

export const sessionJobOperations = <T extends SessionJobResource>(
  adapter: SessionJobAdapter<T>,
): OperationsAdapter<T> => ({
  ...edits,
  readJob(resource) {
    const { policy, wording } = adapter.toModel(resource);
    return { ...asOperated(policy, wording), state: adapter.readState(resource) };
  },
});
