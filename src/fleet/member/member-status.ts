// Reads a member's Kubernetes version, APIs and capacity, for its Cluster's status.
import type { INodeSpec, INodeStatus, IPodSpec } from 'kubernetes-models/v1';
import { listInPages } from '../../kube/paging.ts';
import type { KubeObject } from '../../schema/object.ts';
import type { KubeClient } from '../../kube/client.ts';
import { listServed } from '../../kube/discovery.ts';
import { NODES, PODS } from '../../kube/resources.ts';
import type { MemberClusterStatus } from '../model/cluster.ts';
import { addTo, amountsOf, quantitiesOf, requestsOf, type Amounts } from '../scheduling/capacity.ts';

export interface MemberStatus {
  status: Pick<
    MemberClusterStatus,
    'kubernetesVersion' | 'apiEnablements' | 'nodeSummary' | 'resourceSummary'
  >;
  hasAllApis: boolean;
}

const PAGE_SIZE = 250;

type Node = KubeObject & { spec?: INodeSpec; status?: INodeStatus };
type Pod = KubeObject & { spec: IPodSpec };

async function measure(
  client: KubeClient,
): Promise<Pick<MemberClusterStatus, 'nodeSummary' | 'resourceSummary'>> {
  const nodeSummary = { totalNum: 0, readyNum: 0 };
  const usable = new Set<string>();
  const [allocatable, allocated, allocating]: [Amounts, Amounts, Amounts] = [new Map(), new Map(), new Map()];
  const nodes = listInPages<Node>(client, NODES, undefined, { limit: PAGE_SIZE });
  for await (const { metadata, spec, status } of nodes) {
    nodeSummary.totalNum++;
    if (!status?.conditions?.some((condition) => condition.type === 'Ready' && condition.status === 'True'))
      continue;
    nodeSummary.readyNum++;
    if (spec?.unschedulable) continue;
    usable.add(metadata.name);
    addTo(allocatable, amountsOf(status.allocatable));
  }
  if (usable.size === 0) return { nodeSummary };
  const unfinished = { fieldSelector: 'status.phase!=Succeeded,status.phase!=Failed', limit: PAGE_SIZE };
  for await (const { spec } of listInPages<Pod>(client, PODS, undefined, unfinished)) {
    if (!spec.nodeName || usable.has(spec.nodeName))
      addTo(spec.nodeName ? allocated : allocating, addTo(requestsOf(spec), amountsOf({ pods: 1 })));
  }
  return {
    nodeSummary,
    resourceSummary: {
      allocatable: quantitiesOf(allocatable),
      allocated: quantitiesOf(allocated),
      allocating: quantitiesOf(allocating),
    },
  };
}

export async function readMemberStatus(client: KubeClient): Promise<MemberStatus> {
  const [{ gitVersion }, { versions, isComplete }, capacity] = await Promise.all([
    client.read<{ gitVersion: string }>('/version'),
    listServed(client),
    measure(client),
  ]);
  return {
    status: { kubernetesVersion: gitVersion, apiEnablements: versions, ...capacity },
    hasAllApis: isComplete,
  };
}
