// Gives a resource back to Apache's operator. Its status has that operator's fields already, and its children that
// operator's names, so nothing restarts.
import {
  blocker,
  type HandBack,
  type MigrationContext,
  type ObjectEdit,
} from '../../../contracts/former-operator.ts';
import { listLabelled } from '../../../engines/flink/cluster/adoption.ts';
import type { Properties } from '../../../engines/flink/model/cluster.ts';
import * as kinds from '../../../kube/resources.ts';
import { isOwnedBy, referenceTo } from '../../../runtime/children/ownership.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { effectiveConfiguration, flattenConfiguration } from '../configuration.ts';
import { FLINK_DEPLOYMENTS } from '../deployment/schema.ts';
import { revealSecrets, serialize, specIn } from '../status/reconciliation.ts';
import { configMapIn } from './deployment.ts';
import { inheritedOverrides } from './overrides.ts';
import type { Recorded } from './recorded-launch.ts';
import type { SharedSpec } from './recorded-spec.ts';
import { withRestartBarred } from './running-config.ts';

/** The keys in force for either kind. A session job has its cluster's beneath its own. */
export async function readConfiguration(
  resource: Recorded,
  read: MigrationContext['read'],
): Promise<Properties> {
  const { metadata, spec } = resource;
  const name = 'deploymentName' in spec ? String(spec.deploymentName) : undefined;
  const cluster =
    name && (await read.get<Recorded>(FLINK_DEPLOYMENTS, { namespace: metadata.namespace, name }));
  return effectiveConfiguration(resource, ...(cluster ? [cluster.spec] : []), spec);
}

function whyNotNow({ metadata, status = {} }: Recorded): string | undefined {
  const { revision, job, savepoint } = status.spillway ?? {};
  const isSettled = ['DEPLOYED', 'ROLLED_BACK'].includes(status.reconciliationStatus?.state ?? '');
  if (status.tenure)
    return "it is a hub's copy, which Apache's operator would run beside the job's other copies";
  if (!isSettled || revision?.pendingSince || status.observedGeneration !== metadata.generation)
    return 'Spillway has not applied its last edit; let it finish';
  if (savepoint?.state === 'InProgress') return 'a savepoint is under way; let Spillway finish it';
  return job?.state === 'Lost' || job?.restorePoint?.type === 'Unknown'
    ? "only Spillway's guard could find its job's state; let the job run again first"
    : undefined;
}

/** Apache's operator deletes only the Deployments, and cannot launch again while the Services or ConfigMaps are left. */
async function editChildren(resource: KubeObject, read: MigrationContext['read']): Promise<ObjectEdit[]> {
  const { name } = resource.metadata;
  const children = (await listLabelled(resource, 'app', read)).filter((each) => isOwnedBy(each, resource));
  const jobManager = children.find(({ kind, metadata }) => kind === 'Deployment' && metadata.name === name);
  const configMap = configMapIn(resource, children);
  return [kinds.SERVICES, kinds.CONFIG_MAPS].flatMap((kind) =>
    children
      .filter((live) => live.kind === kind.kind)
      .map((live) => {
        const data = live === configMap ? withRestartBarred(configMap.data, false) : undefined;
        const patch = jobManager && { metadata: { ownerReferences: [referenceTo(jobManager)] }, data };
        return { resource: kind, live, patch };
      }),
  );
}

export async function handBack(resource: Recorded, read: MigrationContext['read']): Promise<HandBack> {
  const { spillway, autoscaler, ...status } = resource.status ?? {};
  if (!spillway?.revision?.launchId) return { remarks: [] };
  const whyNot = whyNotNow(resource);
  if (whyNot) return { remarks: [blocker(whyNot)] };

  // Its autoscaler will put these into the spec again, and they must not count as an edit then.
  const overrides = inheritedOverrides(resource, await readConfiguration(resource, read));
  const withOverrides = (text: string | undefined): string | undefined => {
    const spec: SharedSpec | undefined = specIn(text);
    if (!spec || Object.keys(overrides).length === 0) return text;
    return serialize({
      ...spec,
      flinkConfiguration: { ...flattenConfiguration(spec.flinkConfiguration), ...overrides },
    });
  };
  const { lastReconciledSpec, lastStableSpec, ...rest } = revealSecrets(resource);
  const reconciliationStatus = {
    ...rest,
    lastReconciledSpec: withOverrides(lastReconciledSpec),
    lastStableSpec: withOverrides(lastStableSpec),
  };
  return {
    remarks: [],
    status: { ...status, reconciliationStatus },
    edits: resource.kind === FLINK_DEPLOYMENTS.kind ? await editChildren(resource, read) : [],
  };
}
