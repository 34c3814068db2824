// Google's and Spotify's operators and the tkestack fork, for `spillway migrate`.
import { blocker, difference } from '../../contracts/former-operator.ts';
import type { FormerOperator, MigrationContext, Remark } from '../../contracts/former-operator.ts';
import { readCluster } from '../../engines/flink/cluster/adapter.ts';
import { CONTROLLER_REVISIONS } from '../../kube/resources.ts';
import { withoutDefaults } from '../../schema/defaults.ts';
import { formatPath, type FieldPath } from '../../schema/finding.ts';
import { isRecord, type KubeObject } from '../../schema/object.ts';
import { parseQuantity } from '../../schema/quantity.ts';
import { flinkClusterAdapter } from './adapter.ts';
import { adoption } from './adopt.ts';
import { handBack } from './hand-back.ts';
import type { FlinkCluster } from './resource.ts';
import { specSchema } from './spec.ts';

/** Those operators leave these out of a revision, since an edit of them restarts nothing. */
const UNRECORDED =
  /^spec\.job\.(cleanupPolicy|restartPolicy|cancelRequested|savepoint(Generation|FormatType))/;

/** Go leaves out empty values, and writes quantities in a form of its own. */
function* findEdits(was: unknown, is: unknown, path: FieldPath): Generator<FieldPath> {
  if ([was, is].some((each) => isRecord(each) || Array.isArray(each))) {
    const [before, after] = [was, is].map((each) => Object(each ?? {}) as Record<string, unknown>);
    for (const key of Object.keys({ ...before, ...after }))
      yield* findEdits(before?.[key], after?.[key], [...path, key]);
    return;
  }
  const [before, after] = [was, is].map((each) => (parseQuantity(each) ?? each) || undefined);
  if (before !== after) yield path;
}

/** The fields that differ from the revision that the other operator last recorded. */
async function findUnseenEdits(
  { metadata, spec, status = {} }: FlinkCluster,
  { read }: MigrationContext,
): Promise<string[]> {
  const name = (status.revision ?? status).nextRevision?.replace(/-\d+$/, '');
  type Revision = KubeObject & { data?: { spec?: Record<string, unknown> } };
  const revision = name
    ? await read.get<Revision>(CONTROLLER_REVISIONS, { namespace: metadata.namespace, name })
    : undefined;
  if (!revision?.data?.spec) return [];
  const { $patch, ...recorded } = revision.data.spec;
  const [was, is] = [recorded, spec].map((each) => withoutDefaults(specSchema, each));
  return [...findEdits(was, is, ['spec'])].map(formatPath).filter((path) => !UNRECORDED.test(path));
}

function* checkStatus(resource: FlinkCluster): Generator<Remark> {
  const { spec, status = {} } = resource;
  const whyNot = adoption.whyNot(readCluster(flinkClusterAdapter, resource), []);
  if (whyNot) return yield blocker(whyNot);
  const { currentRevision, nextRevision } = status.revision ?? status;
  const job: string | undefined = status.components?.job?.state;
  if (currentRevision !== nextRevision || status.state === 'Updating')
    yield blocker('an upgrade is under way; let the other operator finish it');
  else if (job && ['Pending', 'Deploying', 'Restarting'].includes(job))
    yield blocker('its job is starting; wait until it runs');
  if (status.savepoint?.state === 'InProgress' || status.control?.state === 'InProgress')
    yield blocker('a savepoint or a cancellation is under way; let the other operator finish it');
  if (job === 'Running') yield difference('its job has no guard until its next upgrade');
  if (job === 'Running' && spec.job?.fromSavepoint)
    yield difference("spec.job.fromSavepoint counts as used, so the next upgrade keeps the job's state");
}

export const flinkClusterOperator: FormerOperator = {
  name: 'flinkcluster',
  title: 'the FlinkCluster operator',
  images: ['flink-operator', 'flink-on-k8s-operator'],
  async inspect(object, context) {
    const cluster = object as FlinkCluster;
    if (!cluster.status?.state) return [];
    const edits = await findUnseenEdits(cluster, context);
    const message = `the other operator has not seen the edit of ${edits.join(', ')}; let it apply that, or revert it`;
    return [...checkStatus(cluster), ...(edits.length > 0 ? [blocker(message)] : [])];
  },
  nextSteps: [],
  handBack: (object, { read, saved }) =>
    handBack(object as FlinkCluster, saved as FlinkCluster | undefined, read),
};
