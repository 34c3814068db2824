// FlinkJob, as the Flink engine sees it.
import { parseDuration } from '../../engines/flink/model/duration.ts';
import { jobWordingAt, toJobPolicy } from '../../engines/flink/model/job-fields.ts';
import type { SessionJobModel } from '../../engines/flink/model/session-job.ts';
import { editsOfLifecycleFields, type OperationsAdapter } from '../../engines/flink/operations/adapter.ts';
import type { SessionJobAdapter } from '../../engines/flink/session-job/adapter.ts';
import { toJson } from '../../schema/json.ts';
import { isRecord } from '../../schema/object.ts';
import { FLINK_JOBS, type FlinkJob, type FlinkJobSpec } from './schema.ts';
import { readState, writeStatus } from './status.ts';

const WORDING = jobWordingAt('spec', 'suspend');

/** A list or a map is refused by the checks, but must not throw here: `String` would call its `toString` member. */
const toText = (value: unknown): string => (typeof value === 'string' ? value : toJson(value));

export function argumentsOf({ args }: FlinkJobSpec): string[] {
  if (Array.isArray(args)) return args.map(toText);
  if (!isRecord(args)) return [];
  return Object.keys(args)
    .sort()
    .flatMap((key) => [`--${key}`, toText(args[key])]);
}

function toModel({ metadata, spec }: FlinkJob): SessionJobModel {
  return {
    cluster: spec.flinkCluster,
    key: spec.key || metadata.name,
    impliedProperties: spec.name ? { 'pipeline.name': spec.name } : undefined,
    jar: {
      reference: spec.jarRef,
      pullSecret: spec.jarPullSecret,
      url: spec.jarUri,
      username: spec.jarURIBasicAuthUsername,
      password: spec.jarURIBasicAuthPassword,
    },
    entryClass: spec.entryClass || undefined,
    args: argumentsOf(spec),
    parallelism: spec.parallelism || undefined,
    allowNonRestoredState: spec.allowNonRestoredState,
    policy: {
      ...toJobPolicy(spec),
      stop: spec.suspend ? 'suspend' : undefined,
      savepointEveryMs: parseDuration(spec.savepointInterval ?? ''),
    },
    wording: WORDING,
    fields: {
      cluster: ['flinkCluster'],
      jar: [spec.jarRef ? 'jarRef' : 'jarUri'],
      pullSecret: ['jarPullSecret'],
      savepointInterval: ['savepointInterval'],
    },
  };
}

export const flinkJobAdapter: SessionJobAdapter<FlinkJob> = {
  resource: FLINK_JOBS,
  jobLabel: 'spillway.dev/flink-job',
  toModel,
  readState,
  writeStatus,
};

export const flinkJobOperations: OperationsAdapter<FlinkJob> = {
  ...editsOfLifecycleFields([], 'suspend'),
  readJob(resource) {
    const { policy, wording } = toModel(resource);
    return { policy: { ...policy, isStopped: resource.spec.suspend }, wording, state: readState(resource) };
  },
};
