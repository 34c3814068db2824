// The servers that trials run on: a member with every engine, or a hub with two members. One testbed serves any
// number of trials.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname } from 'node:path';
import type { KubeObject } from '../../src/schema/object.ts';
import { Admin } from '../../src/engines/kafka/admin/admin.ts';
import { encode } from '../../src/fleet/member/credentials.ts';
import {
  bindingKinds,
  clusterKind,
  overrideKinds,
  propagationKinds,
  workKind,
} from '../../src/fleet/model/kinds.ts';
import { CLUSTER_NAMESPACE } from '../../src/fleet/model/names.ts';
import { ENGINE_KINDS } from '../../src/operator/kinds.ts';
import { readExample } from '../counter/manifests.ts';
import { startDaemon, type Daemon } from '../daemon.ts';
import { startFaultProxy, type FaultProxy } from '../fault-proxy.ts';
import { presentAsCluster, startKafka } from '../kafka.ts';
import { toolPath } from '../tools.ts';
import { tunnelsTo } from './kafka-tunnel.ts';
import { Kubelet } from './kubelet.ts';
import { startSite, type Site } from './site.ts';
import { nodeIdOf } from '../../src/apis/koperator/cluster/naming.ts';
import * as kinds from '../../src/kube/resources.ts';

/** Several operators can share a member, each with the resources that have its own value of this label. */
export const ROUND_LABEL = 'round';

/** How one operator reaches the testbed. The first proxy leads to the operator's own API server. */
export interface OperatorAccess {
  proxies: [FaultProxy, ...FaultProxy[]];
  flags: string[];
  close(): Promise<void>;
}

export interface Testbed {
  /** The API server that the operator runs against, and that users write to. */
  primary: Site;
  members: Record<string, Site>;
  engines?: { kubelet: Kubelet; kafka: Admin; kafkaPort: number; jarUri: string };
  openAccess(round: string): Promise<OperatorAccess>;
  stop(): Promise<void>;
}

type Defer = (stop: () => unknown) => void;

const CHILD_KINDS = [
  kinds.CONFIG_MAPS,
  kinds.SECRETS,
  kinds.SERVICES,
  kinds.PODS,
  kinds.VOLUME_CLAIMS,
  kinds.CONTROLLER_REVISIONS,
  kinds.STATEFUL_SETS,
  kinds.JOBS,
  kinds.AUTOSCALERS,
  kinds.INGRESSES,
  kinds.NETWORK_POLICIES,
  kinds.DISRUPTION_BUDGETS,
];
const TEMPLATE_KINDS = [kinds.NAMESPACES, kinds.CONFIG_MAPS, kinds.DEPLOYMENTS];

async function assemble(build: (defer: Defer) => Promise<Omit<Testbed, 'stop'>>): Promise<Testbed> {
  const stops: (() => unknown)[] = [];
  const stop = async (): Promise<void> => {
    for (const each of stops.splice(0).reverse()) await each();
  };
  try {
    return { ...(await build((each) => stops.push(each))), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function kept<T extends { stop(): unknown }>(defer: Defer, starting: Promise<T>): Promise<T> {
  const started = await starting;
  defer(() => started.stop());
  return started;
}

/** Kubernetes' own controllers make the pods of StatefulSets and Jobs, and collect garbage. */
async function startControllers({ server: { kubeconfig } }: Site): Promise<Daemon> {
  const command = [
    await toolPath('kube-controller-manager'),
    `--kubeconfig=${kubeconfig}`,
    '--controllers=statefulset,job,garbagecollector,pvc-protection',
    '--leader-elect=false',
    '--secure-port=0',
    '--kube-api-qps=1000',
    '--kube-api-burst=1000',
  ];
  return startDaemon('kube-controller-manager', command, dirname(kubeconfig));
}

async function serveJar(defer: Defer): Promise<string> {
  const { binaryData } = readExample('flink/counter.yaml').at(-1) as { binaryData?: Record<string, string> };
  const jar = Buffer.from(binaryData?.['counter.jar'] ?? '', 'base64');
  const server = createServer((_, response) => response.end(jar));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  defer(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/counter.jar`;
}

/** A real API server, controller manager and Kafka, with stand-ins for the kubelet, JobManagers and Spark's master. */
export function startMemberTestbed(): Promise<Testbed> {
  return assemble(async (defer) => {
    const authorizer = [
      'authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      'super.users=User:ANONYMOUS',
    ];
    const resources = [...ENGINE_KINDS.map(({ resource }) => resource), ...CHILD_KINDS];
    const [primary, broker] = await Promise.all([
      kept(defer, startSite(resources, 'member')),
      kept(defer, startKafka(authorizer)),
    ]);
    const controllers = await startControllers(primary);
    defer(() => controllers.kill());
    const kafka = new Admin(primary.client, true, nodeIdOf).use([
      await presentAsCluster(primary.client, 'default', broker),
    ]);
    defer(() => kafka.use([]));
    const kubelet = new Kubelet(primary);
    return {
      primary,
      members: {},
      engines: { kubelet, kafka, kafkaPort: broker.port, jarUri: await serveJar(defer) },
      async openAccess(round) {
        const pods = { answer: kubelet.answer.bind(kubelet), tunnel: tunnelsTo(broker.port) };
        const proxy = await startFaultProxy(primary.server.kubeconfig, { pods });
        const flags = ['--selector', `${ROUND_LABEL}=${round}`, '--guard-image', 'none'];
        return {
          proxies: [proxy],
          flags: [...flags, '--engines', 'flink,kafka,spark'],
          close: () => proxy.stop(),
        };
      },
    };
  });
}

async function joinMember({ client }: Site, name: string, { access }: FaultProxy): Promise<void> {
  const secretRef = { namespace: CLUSTER_NAMESPACE, name };
  const data = { token: encode(access.token), caBundle: encode(access.ca) };
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: secretRef, data };
  await client.create<KubeObject>(kinds.SECRETS, secret);
  const { apiVersion, kind } = clusterKind.resource;
  const spec = { syncMode: 'Push', apiEndpoint: access.url, secretRef };
  const cluster = { apiVersion, kind, metadata: { name }, spec };
  await client.create<KubeObject>(clusterKind.resource, cluster);
}

/** Three bare API servers, each behind a fault proxy. Only one hub operator can use them at a time. */
export function startHubTestbed(): Promise<Testbed> {
  return assemble(async (defer) => {
    const fleetKinds = [...propagationKinds, ...overrideKinds, ...bindingKinds, workKind];
    const [primary, east, west] = await Promise.all([
      kept(defer, startSite([...TEMPLATE_KINDS, ...fleetKinds.map(({ resource }) => resource)], 'hub')),
      kept(defer, startSite(TEMPLATE_KINDS)),
      kept(defer, startSite(TEMPLATE_KINDS)),
    ]);
    const members = { east, west };
    const proxies: OperatorAccess['proxies'] = [
      await kept(defer, startFaultProxy(primary.server.kubeconfig)),
    ];
    const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: CLUSTER_NAMESPACE } };
    await primary.client.create(kinds.NAMESPACES, namespace);
    for (const [name, { server }] of Object.entries(members)) {
      const proxy = await kept(defer, startFaultProxy(server.kubeconfig, { isSecure: true }));
      proxies.push(proxy);
      await joinMember(primary, name, proxy);
    }
    const access = { proxies, flags: ['--role', 'hub'], close: () => Promise.resolve() };
    return { primary, members, openAccess: () => Promise.resolve(access) };
  });
}
