// All that the lifecycle tests know of the source: the whole operator, with its three ways out redirected.
// Only this file follows when the source moves.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pino } from 'pino';
import { onTestFinished, vi } from 'vitest';
import { Admin } from '../../src/engines/kafka/admin/admin.ts';
import * as jars from '../../src/jars/fetch.ts';
import { Transport } from '../../src/kube/transport.ts';
import { runOperator } from '../../src/operator/operator.ts';
import { DEFAULT_SETTINGS } from '../../src/runtime/settings/settings.ts';
import type { Answer, ApiServer } from './api-server.ts';
import { hash } from './expected-file.ts';
import { JAR_DIGEST, type Workloads } from './workloads.ts';

const KUBECONFIG = JSON.stringify({
  'current-context': 'a',
  contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
  clusters: [{ name: 'a', cluster: { server: 'https://server.invalid' } }],
  users: [{ name: 'a', user: { token: 'a' } }],
});

function redirectKubernetes(server: ApiServer, workloads: Workloads) {
  Transport.prototype.call = async ({ method, path, body, headers }) => {
    const answer = server.answer(method, path, body as string, headers?.['content-type']);
    return { statusCode: answer.code, headers: {}, text: JSON.stringify(answer.body) };
  };
  Transport.prototype.send = async ({ method, path, body = '', signal }, read) => {
    const reply = ({ code, body: json }: Answer) =>
      read({ statusCode: code, headers: {}, body: Readable.from([Buffer.from(JSON.stringify(json))]) });
    const [, host, call] = /\/([^/:]+):\d+\/proxy(\/.*)/.exec(decodeURIComponent(path)) ?? [];
    if (host)
      return reply(workloads.answer(host, method, call!, typeof body === 'string' ? body : await text(body)));
    if (!path.includes('watch=true')) return reply(server.answer(method, path));
    const events = server.watch(path);
    signal?.addEventListener('abort', () => events.destroy());
    return read({ statusCode: 200, headers: {}, body: events });
  };
  Transport.prototype.webSocket = () => Promise.reject(new Error('no tunnels'));
}

/** A Kafka whose ready nodes are all registered and caught up. */
function redirectKafka(server: ApiServer) {
  const ids = (role: string) =>
    server
      .all('Pod')
      .filter(({ metadata, status }) => status?.phase === 'Running' && metadata.labels?.[role] === 'true')
      .map(({ metadata }) => Number(metadata.labels.brokerId));
  const clusterId = () =>
    server.all('PersistentVolumeClaim')[0]?.metadata.annotations?.['spillway.dev/cluster-id'] ?? 'zookeeper';
  const admin = Admin.prototype;
  const topics = new Map<string, number>();
  const partitionsOf = (topic: string) =>
    Array.from({ length: topics.get(topic)! }, (_, index) => ({
      topic,
      index,
      leader: 0,
      replicas: [0],
      isr: [0],
    }));
  admin.topology = async (names) => ({
    clusterId: clusterId(),
    controllerId: 0,
    racks: new Map(ids('isBrokerNode').map((id) => [id, ''])),
    topics: new Map(
      (names ?? [...topics.keys()])
        .filter((name) => topics.has(name))
        .map((name) => [name, partitionsOf(name)]),
    ),
    topicIds: new Map([...topics.keys()].map((name) => [name, `id-of-${name}`])),
  });
  admin.quorum = async () => ({ leader: 0, voters: ids('isControllerNode').map((id) => ({ id, lagMs: 0 })) });
  admin.createTopics = async (wanted) =>
    wanted.map(({ name, partitions }) => (topics.set(name, partitions), { id: `id-of-${name}` }));
  admin.controllerHasTopic = async (name) => topics.has(name);
  admin.growTopic = async (name, count) => void topics.set(name, count);
  admin.deleteTopic = async (name) => void topics.delete(name);
  admin.forbiddenTopics = async () => [];
  const granted = new Set<string>();
  admin.missingAcls = async (_, acls) => acls.filter((acl) => !granted.has(hash(acl)));
  admin.hasOtherAcls = async () => false;
  admin.grant = async (acls) => acls.forEach((acl) => granted.add(hash(acl)));
  admin.revoke = async (acls) => acls.forEach((acl) => granted.delete(hash(acl)));
  admin.reassignments = async () => [];
  admin.logDirs = async () => [];
  admin.unregister = async () => undefined;
  admin.metadataLevels = async () => ({ supported: 25, finalized: 25 });
  const stored = new Map<string, Map<string, { value: string | null; isOwn: boolean }>>();
  admin.settings = async (scopes) => scopes.map((scope) => stored.get(JSON.stringify(scope)) ?? new Map());
  admin.configure = async (edits) => {
    for (const [scope, changes] of edits) {
      const settings = new Map(stored.get(JSON.stringify(scope)));
      for (const [key, value] of Object.entries(changes))
        if (value === null) settings.delete(key);
        else settings.set(key, { value, isOwn: true });
      stored.set(JSON.stringify(scope), settings);
    }
  };
}

function redirectJars() {
  vi.spyOn(jars, 'resolveJar').mockResolvedValue(JAR_DIGEST);
  vi.spyOn(jars, 'checkJarHost').mockResolvedValue(undefined);
  vi.spyOn(jars, 'fetchJar').mockImplementation(async (_source, _policy, { file }) => {
    writeFileSync(file, 'jar');
    return { digest: JAR_DIGEST, bytes: 3 };
  });
}

/** Resolves, once the operator watches, to the function that stops it. */
export async function startOperator(
  server: ApiServer,
  workloads: Workloads,
  engine: string,
  apis = DEFAULT_SETTINGS.apis,
) {
  for (const { prototype } of [Transport, Admin]) {
    const methods = Object.getOwnPropertyDescriptors(prototype);
    onTestFinished(() => void Object.defineProperties(prototype, methods));
  }
  redirectKubernetes(server, workloads);
  redirectKafka(server);
  redirectJars();
  const folder = mkdtempSync(`${tmpdir()}/golden-`);
  const kubeconfig = `${folder}/kubeconfig`;
  writeFileSync(kubeconfig, KUBECONFIG);
  const settings = {
    ...DEFAULT_SETTINGS,
    kubeconfig,
    engines: [engine],
    apis,
    leaderElect: false,
    httpPort: undefined,
    guardImage: 'spillway:golden',
  };
  const stop = new AbortController();
  let running!: Promise<void>;
  await new Promise((started, failed) => {
    const write = (line: string) => line.includes('"msg":"started"') && started(undefined);
    running = runOperator(settings, pino({}, { write }), stop.signal);
    running.catch(failed);
  });
  rmSync(folder, { recursive: true });
  return () => (stop.abort(), running);
}
