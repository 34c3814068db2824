// Interpreters for the built-in kinds that have no replicas.
import type { IIngressSpec } from 'kubernetes-models/networking.k8s.io/v1';
import type * as core from 'kubernetes-models/v1';
import type { CopyReport, Interpreted, Interpreter } from '../../contracts/interpreter.ts';
import { toJson } from '../../schema/json.ts';
import { coreReferences, referencesOfPod } from '../../contracts/pod-references.ts';
import { healthyIf, sumCounts, trueCondition, type WorkloadCondition } from './workloads.ts';

type Having<Spec, Status = object> = Interpreted & { spec: Spec; status?: Status };
type Balanced = { loadBalancer?: { ingress?: object[] } };
type Phased = { phase?: string; conditions?: WorkloadCondition[] };
type Named = { name?: string }[];

const unique = <T>(items: T[]): T[] => [...new Map(items.map((item) => [toJson(item), item])).values()];
const addressesOf = (status: Balanced | undefined): object[] => status?.loadBalancer?.ingress ?? [];

function mergeAddresses(copies: CopyReport<Balanced | undefined>[]): Balanced {
  return { loadBalancer: { ingress: unique(copies.flatMap(({ status }) => addressesOf(status))) } };
}

/** The first of `phases` that any copy is in. A copy that has not reported is Pending. */
function worstPhase(copies: CopyReport<Phased | undefined>[], phases: string[]): string {
  return (
    phases.find((phase) => copies.some(({ status }) => (status?.phase ?? 'Pending') === phase)) ?? 'Pending'
  );
}

const service: Interpreter<Having<core.IServiceSpec, Balanced>> = {
  group: '',
  kind: 'Service',
  prune({ spec }) {
    if (spec.clusterIP === 'None') return;
    delete spec.clusterIP;
    delete spec.clusterIPs;
  },
  retain({ spec }, live) {
    if (spec.type === 'ExternalName') return;
    spec.clusterIP = live.spec.clusterIP;
    spec.clusterIPs = live.spec.clusterIPs;
    if (spec.healthCheckNodePort)
      spec.healthCheckNodePort = live.spec.healthCheckNodePort ?? spec.healthCheckNodePort;
  },
  health: ({ spec, status }) => healthyIf(spec.type !== 'LoadBalancer' || addressesOf(status).length > 0),
  aggregate: ({ spec, status }, copies) => (spec.type === 'LoadBalancer' ? mergeAddresses(copies) : status),
};

const ingress: Interpreter<Having<IIngressSpec, Balanced>> = {
  group: 'networking.k8s.io',
  kind: 'Ingress',
  dependencies: ({ spec }) => coreReferences('Secret', spec.tls?.map(({ secretName }) => secretName) ?? []),
  health: ({ status }) => healthyIf(addressesOf(status).length > 0),
  aggregate: (_, copies) => mergeAddresses(copies),
};

const serviceAccount: Interpreter<Interpreted & { secrets?: Named; imagePullSecrets?: Named }> = {
  group: '',
  kind: 'ServiceAccount',
  prune(copy) {
    copy.secrets &&= copy.secrets.filter(({ name }) => !name?.startsWith(`${copy.metadata.name}-token-`));
  },
  retain(copy, live) {
    for (const field of ['secrets', 'imagePullSecrets'] as const)
      copy[field] = unique([...(copy[field] ?? []), ...(live[field] ?? [])]);
  },
};

const ACCOUNT_TOKEN = 'kubernetes.io/service-account-token';

const secret: Interpreter<Interpreted & { type?: string; data?: object }> = {
  group: '',
  kind: 'Secret',
  prune(copy) {
    if (copy.type !== ACCOUNT_TOKEN) return;
    delete copy.data;
    delete copy.metadata.annotations?.['kubernetes.io/service-account.uid'];
  },
  retain(copy, live) {
    if (copy.type === ACCOUNT_TOKEN) copy.data = live.data;
  },
  redact: (_, text) => text.replace(/"(?:\\.|[^"\\])*"/g, '"***"'),
};

const claim: Interpreter<Having<core.IPersistentVolumeClaimSpec, Phased>> = {
  group: '',
  kind: 'PersistentVolumeClaim',
  holdsData: true,
  followsUsers: true,
  takesConditions: true,
  prune({ metadata }) {
    delete metadata.annotations?.['volume.kubernetes.io/selected-node'];
  },
  retain({ spec }, live) {
    spec.volumeName = live.spec.volumeName;
    // The member fills in its default class, which can then never be unset.
    spec.storageClassName ??= live.spec.storageClassName;
  },
  health: ({ status }) => healthyIf(status?.phase === 'Bound'),
  aggregate: ({ status }, copies) => ({ ...status, phase: worstPhase(copies, ['Lost', 'Pending', 'Bound']) }),
};

const volume: Interpreter<Having<core.IPersistentVolumeSpec>> = {
  group: '',
  kind: 'PersistentVolume',
  isStorage: true,
  retain({ spec }, live) {
    spec.claimRef = live.spec.claimRef ?? spec.claimRef;
  },
};

const pod: Interpreter<Having<core.IPodSpec, Phased>> = {
  group: '',
  kind: 'Pod',
  podSets: ({ spec }) => [{ name: 'pod', replicas: 1, pod: spec }],
  dependencies: ({ spec }) => referencesOfPod(spec),
  retain({ spec }, { spec: live }) {
    const { nodeName, serviceAccountName, serviceAccount: account, volumes } = live;
    Object.assign(spec, { nodeName, serviceAccountName, serviceAccount: account, volumes });
    const theirs = [...live.containers, ...(live.initContainers ?? [])];
    for (const container of [...spec.containers, ...(spec.initContainers ?? [])])
      container.volumeMounts = theirs.find(({ name }) => name === container.name)?.volumeMounts;
  },
  health: ({ status }) =>
    healthyIf(
      status?.phase === 'Succeeded' ||
        (status?.phase === 'Running' && Boolean(trueCondition(status, 'Ready'))),
    ),
  isFinished: ({ status }) => status?.phase === 'Succeeded',
  aggregate: ({ status }, copies) => ({
    ...status,
    phase: worstPhase(copies, ['Failed', 'Pending', 'Running', 'Succeeded']),
  }),
};

const BUDGET_COUNTS = ['currentHealthy', 'desiredHealthy', 'disruptionsAllowed', 'expectedPods'] as const;

const budget: Interpreter<Having<object, Partial<Record<(typeof BUDGET_COUNTS)[number], number>>>> = {
  group: 'policy',
  kind: 'PodDisruptionBudget',
  health: ({ status }) => healthyIf((status?.currentHealthy ?? 0) >= (status?.desiredHealthy ?? 0)),
  aggregate: (_, copies) => sumCounts(copies, BUDGET_COUNTS),
};

export const CORE_INTERPRETERS: Interpreter[] = [
  service,
  ingress,
  serviceAccount,
  secret,
  claim,
  volume,
  pod,
  budget,
];
