// The Apache Flink Kubernetes Operator, for `spillway migrate`.
import { blocker, difference } from '../../../contracts/former-operator.ts';
import type { FormerOperator, MigrationContext, Remark } from '../../../contracts/former-operator.ts';
import { listLabelled } from '../../../engines/flink/cluster/adoption.ts';
import { listPrivatePorts } from '../../../engines/flink/cluster/private-ports.ts';
import { isInFileSystem } from '../../../engines/flink/session-job/program.ts';
import { isJarUrl } from '../../../jars/reference.ts';
import { sameJson } from '../../../schema/json.ts';
import { FLINK_DEPLOYMENTS, type FlinkDeployment } from '../deployment/schema.ts';
import { toModel } from '../deployment/to-model.ts';
import { carrySettings } from '../read-site-defaults.ts';
import { launchOf, whyNotAdoptable } from './deployment.ts';
import { handBack, readConfiguration } from './hand-back.ts';
import { hasEnded, readLaunch, whyUnsettled, type Recorded } from './recorded-launch.ts';
import { inWordsOf } from './recorded-spec.ts';

/** The fields in which a spec differs from the one that Apache's operator last acted on. */
function findEdits({ spec }: Recorded, last: Recorded['spec']): string[] {
  const [was, is] = [last, inWordsOf(spec, spec)] as Record<string, unknown>[];
  return Object.keys({ ...was, ...is }).filter((field) => !sameJson(was?.[field], is?.[field]));
}

function* inspectRestPort(cluster: FlinkDeployment): Generator<Remark> {
  if (listPrivatePorts(toModel(cluster, cluster.spec)).exposed?.length) return;
  yield difference(
    'a NetworkPolicy will close its REST port to other namespaces; admit any client there in spec.networkPolicy, before Spillway starts',
  );
}

/** The job runs on either way, so a jar that is out of reach would show only at its next upgrade or recovery. */
function* inspectJar(jarURI = ''): Generator<Remark> {
  if (isInFileSystem(jarURI))
    yield difference("its jar will be read with the session cluster's credentials; see that they allow it");
  else if (isJarUrl(jarURI))
    yield difference(
      `its jar will be fetched from ${new URL(jarURI).host} only if that host is public, or is in --jar-hosts`,
    );
}

async function* inspect(resource: Recorded, { read }: MigrationContext): AsyncGenerator<Remark> {
  const { kind, metadata, spec, status } = resource;
  if (metadata.ownerReferences?.some((owner) => owner.kind === 'FlinkBlueGreenDeployment'))
    yield blocker('it belongs to a FlinkBlueGreenDeployment, which Spillway does not serve');
  if (!status?.reconciliationStatus?.lastReconciledSpec) return;

  const cluster = kind === FLINK_DEPLOYMENTS.kind ? (resource as FlinkDeployment) : undefined;
  const found = cluster ? await listLabelled(cluster, 'app', read) : [];
  const whyNot = cluster ? whyNotAdoptable(cluster, found) : whyUnsettled(resource);
  if (whyNot) return yield blocker(whyNot);

  const launch = cluster
    ? launchOf(cluster, found)
    : readLaunch(resource, await readConfiguration(resource, read));
  const edits = findEdits(resource, launch.last).map((field) => `spec.${field}`);
  if (edits.length > 0)
    yield difference(
      `Apache's operator has not applied the edit of ${edits.join(', ')}; Spillway will, which may restart it`,
    );
  else if (launch.givenUp)
    yield difference('it was rolled back, and its spec is not tried again until it changes');
  if (launch.status?.autoscaler)
    yield difference('it keeps the parallelism that the autoscaler gave it, but is scaled no further');
  if (spec.job && !hasEnded(resource)) yield difference('its job has no guard until its next upgrade');
}

export const apacheFlinkOperator: FormerOperator = {
  name: 'apache-flink',
  title: 'the Apache Flink operator',
  images: ['flink-kubernetes-operator'],
  probeLabel: 'flink.apache.org/canary',
  carrySettings,
  async inspect(resource, context) {
    const remarks: Remark[] = [];
    for await (const remark of inspect(resource as Recorded, context)) remarks.push(remark);
    const isCluster = resource.kind === FLINK_DEPLOYMENTS.kind;
    return [
      ...remarks,
      ...(isCluster
        ? inspectRestPort(resource as FlinkDeployment)
        : inspectJar((resource as Recorded).spec.job?.jarURI)),
    ];
  },
  nextSteps: [
    "Keep the service account flink, its Role and its RoleBinding, which that operator's chart made.",
  ],
  handBack: (resource, { read }) => handBack(resource as Recorded, read),
};
