// Interpreters for Jobs and CronJobs.
import type { ICronJobStatus, IJobSpec } from 'kubernetes-models/batch/v1';
import type { CopyReport, Interpreted, Interpreter } from '../../contracts/interpreter.ts';
import { referencesOfPod } from '../../contracts/pod-references.ts';
import { sumCounts, trueCondition, type WorkloadCondition } from './workloads.ts';

interface JobStatus {
  active?: number;
  succeeded?: number;
  failed?: number;
  startTime?: string;
  completionTime?: string;
  conditions?: WorkloadCondition[];
}

export interface BatchJob extends Interpreted {
  spec: IJobSpec;
  status?: JobStatus;
}

interface CronJob extends Interpreted {
  spec: { jobTemplate: { spec?: IJobSpec } };
  status?: Pick<ICronJobStatus, 'lastScheduleTime' | 'lastSuccessfulTime'>;
}

const GENERATED_LABELS = ['controller-uid', 'job-name'].flatMap((key) => [key, `batch.kubernetes.io/${key}`]);

const hasEnded = (status: JobStatus | undefined): boolean =>
  Boolean(trueCondition(status, 'Complete') ?? trueCondition(status, 'Failed'));

function sortedTimes<S>(
  copies: CopyReport<S | undefined>[],
  read: (status: S) => string | undefined,
): string[] {
  return copies.flatMap(({ status }) => (status && read(status)) ?? []).sort();
}

/** The API server lets no count fall and no ending be undone, and wants each ending announced by another condition. */
function aggregateJob(
  { status: old }: BatchJob,
  copies: CopyReport<JobStatus | undefined>[],
): JobStatus | undefined {
  if (hasEnded(old)) return old;
  const { active, succeeded = 0, failed = 0 } = sumCounts(copies, ['active', 'succeeded', 'failed']);
  const counts = {
    succeeded: Math.max(succeeded, old?.succeeded ?? 0),
    failed: Math.max(failed, old?.failed ?? 0),
    startTime: old?.startTime ?? sortedTimes(copies, ({ startTime }) => startTime)[0],
  };
  const ending = (types: string[], reason: string, message: string): WorkloadCondition[] =>
    types.map((type) => ({ type, status: 'True', reason, message }));
  const failures = copies
    .filter(({ status }) => trueCondition(status, 'Failed'))
    .map(({ cluster }) => cluster);
  if (failures.length > 0)
    return {
      ...counts,
      conditions: ending(['FailureTarget', 'Failed'], 'JobFailed', `Failed in ${failures.join(', ')}`),
    };
  if (copies.length === 0 || !copies.every(({ status }) => trueCondition(status, 'Complete')))
    return { ...counts, active };
  return {
    ...counts,
    completionTime: sortedTimes(copies, ({ completionTime }) => completionTime).at(-1),
    conditions: ending(['SuccessCriteriaMet', 'Complete'], 'CompletionsReached', 'Complete in every member'),
  };
}

const job: Interpreter<BatchJob> = {
  group: 'batch',
  kind: 'Job',
  podSets: ({ spec }) => [{ name: 'pod', replicas: spec.parallelism ?? 1, pod: spec.template.spec ?? {} }],
  setReplicas({ spec }, replicas) {
    spec.parallelism = replicas;
  },
  dependencies: ({ spec }) => referencesOfPod(spec.template.spec ?? {}),
  prune({ metadata, spec }) {
    // Only the template expires, and takes its copies with it.
    delete spec.ttlSecondsAfterFinished;
    if (spec.manualSelector) return;
    for (const labels of [metadata.labels, spec.selector?.matchLabels, spec.template.metadata?.labels])
      for (const key of GENERATED_LABELS) delete labels?.[key];
  },
  retain({ spec }, live) {
    spec.selector = live.spec.selector;
    spec.template.metadata = { ...spec.template.metadata, labels: live.spec.template.metadata?.labels };
  },
  isFinished: ({ status }) => hasEnded(status),
  aggregate: aggregateJob,
};

const cronJob: Interpreter<CronJob> = {
  group: 'batch',
  kind: 'CronJob',
  dependencies: ({ spec }) => referencesOfPod(spec.jobTemplate.spec?.template.spec ?? {}),
  aggregate: (_, copies) => ({
    lastScheduleTime: sortedTimes(copies, ({ lastScheduleTime }) => lastScheduleTime).at(-1),
    lastSuccessfulTime: sortedTimes(copies, ({ lastSuccessfulTime }) => lastSuccessfulTime).at(-1),
  }),
};

export const JOB_INTERPRETERS: Interpreter[] = [job, cronJob];
