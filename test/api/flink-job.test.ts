// A FlinkJob up to its submission, against a real registry and an API server with no nodes.
import { randomBytes } from 'node:crypto';
import { request } from 'node:http';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startRegistry, type Registry } from '../../sandbox/registry.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { toJson } from '../../src/schema/json.ts';
import { findAccess } from '../../src/kube/access.ts';
import { KubeClient } from '../../src/kube/client.ts';
import { readClusterRanges } from '../../src/kube/cluster-ranges.ts';
import { sharedApiServer } from '../support/api-server.ts';
import { conditionOf } from '../support/conditions.ts';
import { jarOf, serve } from '../support/jars.ts';
import { flinkCluster } from '../support/manifests.ts';
import type { Namespace } from '../support/namespace.ts';
import { isWrite, namespaceForTest, operatorForTest } from '../support/operators.ts';
import { flinkJob, logIn } from '../support/session-job.ts';

const server = sharedApiServer();
let registry: Registry;

beforeAll(async () => {
  registry = await startRegistry();
  await registry.push('jobs/good:1', jarOf('good'));
});
afterAll(() => registry?.stop());

const fromRegistry = (name: string) => ({ jarRef: `${registry.host}/jobs/${name}`, jarPullSecret: 'login' });
const base64 = (text: string) => Buffer.from(text).toString('base64');

async function setUp(flags = ['--jar-hosts', registry.host]) {
  const ns = await namespaceForTest(server);
  const operator = await operatorForTest(server, [
    '--namespaces',
    ns.name,
    '--poll-seconds',
    '1',
    '--log-level',
    'debug',
    ...flags,
  ]);
  const reaches = (name: string, reason: string) => ns.reaches(name, reason, 30_000, 'FlinkJob');
  const stalls = async (name: string, reason: string) => {
    const job = await reaches(name, reason);
    const { message } = conditionOf(job, 'Stalled');
    expect(job.status).toMatchObject({ error: message, jobStatus: 'ERROR' });
    return message;
  };
  async function expectHidden(...secrets: string[]) {
    const statuses = (await ns.list('FlinkJob')).map(({ status }) => status);
    const said = toJson([operator.log, await ns.list('Event'), statuses]);
    // A status write carries the spec, which the API server ignores.
    const written = operator.proxy.requests
      .filter(({ path }) => /\/events|\/status/.test(path))
      .map(({ body }) => toJson({ ...JSON.parse(body), spec: undefined }));
    for (const secret of secrets) expect(said + written.join()).not.toContain(secret);
  }
  return { ns, operator, reaches, stalls, expectHidden };
}

/** Paused, so that the status which lets jobs launch stays. */
async function createSession(ns: Namespace) {
  await ns.create(flinkCluster('counter', {}, { annotations: { 'spillway.dev/paused': 'true' } }));
  await ns.until('FlinkCluster', 'counter', (found) => conditionOf(found, 'Paused'));
  await ns.patch('FlinkCluster', 'counter', { status: { state: 'Running' } }, 'status');
}

test('a missing session cluster is reported first, by name', async () => {
  const { ns, stalls } = await setUp();
  await ns.create(flinkJob('job', { ...fromRegistry('absent:1'), flinkCluster: 'nowhere' }));
  expect(await stalls('job', 'ClusterNotFound')).toContain('FlinkCluster nowhere');
  await ns.create(flinkCluster('nowhere'));
  expect(await stalls('job', 'JarUnauthorized')).toContain('Secret login');
});

test('each fault with a jar gives one condition, which clears by itself once it is mended', async () => {
  const { ns, reaches, stalls, expectHidden } = await setUp();
  const mend = await registry.corrupt(await registry.push('jobs/damaged:1', jarOf(randomBytes(1000))));
  await ns.create(flinkCluster('counter'));
  await ns.create(flinkJob('secretless', fromRegistry('good:1')));
  expect(await stalls('secretless', 'JarUnauthorized')).toMatch(/Secret login.* does not exist/);

  await logIn(ns, { ...registry, password: 'wrong-password' });
  await ns.create(flinkJob('refused', fromRegistry('good:1')));
  expect(await stalls('refused', 'JarUnauthorized')).toContain('credentials');

  await logIn(ns, registry);
  await ns.create(flinkJob('untagged', fromRegistry('good:2')));
  await ns.create(flinkJob('damaged', fromRegistry('damaged:1')));
  expect(await stalls('untagged', 'JarNotFound')).toContain('jobs/good');
  expect(await stalls('damaged', 'JarCorrupt')).toContain('jobs/damaged');
  await Promise.all([registry.push('jobs/good:2', jarOf('late')), mend()]);

  for (const name of ['secretless', 'refused', 'untagged', 'damaged']) {
    const { metadata, status } = await reaches(name, 'WaitingForCluster');
    expect([metadata.generation, status.error]).toEqual([1, undefined]);
  }
  await ns.events('refused', 'JarUnauthorized');
  await expectHidden(
    ...[registry.password, 'wrong-password'].flatMap((word) => [
      word,
      base64(`${registry.username}:${word}`),
    ]),
  );
});

test('a host outside --jar-hosts is refused without being asked, and no credential of a URL is shown', async () => {
  const [listed, other] = [
    await serve((_, reply) => reply.writeHead(401).end()),
    await serve((_, reply) => reply.end()),
  ];
  const { ns, stalls, expectHidden } = await setUp(['--jar-hosts', listed.host]);
  const from = ({ origin }: typeof listed) => ({
    jarUri: `${origin}/job.jar?key=query-secret`,
    jarURIBasicAuthUsername: 'me',
    jarURIBasicAuthPassword: 'field-secret',
  });
  await ns.create(flinkCluster('counter'));
  await ns.create(flinkJob('listed', from(listed)));
  await ns.create(flinkJob('other', from(other)));
  await ns.create(flinkJob('inline', { jarUri: `http://me:inline-secret@${listed.host}/job.jar` }));

  expect(await stalls('other', 'JarHostRefused')).toContain('127.0.0.1');
  for (const name of ['listed', 'inline']) await ns.events(name, 'JarUnauthorized');
  expect(other.requests).toEqual([]);
  expect(listed.requests.map(({ headers }) => headers.authorization)).toContain(
    `Basic ${base64('me:field-secret')}`,
  );
  await expectHidden('query-secret', 'field-secret', 'inline-secret', base64('me:field-secret'));
});

test('by default nothing is asked of a loopback server, and the message says what to list', async () => {
  const web = await serve((_, reply) => reply.end(jarOf('job')));
  const { ns, operator, stalls, reaches } = await setUp([]);
  const jobs = [
    ['address', { jarUri: `${web.origin}/jobs/0123/yarn-cancel` }, web.host],
    ['name', { jarUri: `http://localhost:${web.port}/job.jar` }, `localhost:${web.port}`],
    ['registry', { jarRef: `${web.host}/jobs/good:1` }, web.host],
  ] as const;
  await ns.create(flinkCluster('counter'));
  for (const [name, spec, entry] of jobs) {
    await ns.create(flinkJob(name, spec));
    expect(await stalls(name, 'JarHostRefused')).toContain(`--jar-hosts to '*,${entry}'`);
  }
  expect(web.requests).toEqual([]);

  await operator.stop();
  await operatorForTest(server, ['--namespaces', ns.name, '--jar-hosts', `*,localhost:${web.port}`]);
  await reaches('name', 'WaitingForCluster');
  expect(web.requests.map(({ url }) => url)).toEqual(['/job.jar']);
});

test('a launch whose host is no longer allowed is warned of, and is not given up for an edit', async () => {
  const web = await serve((_, reply) => reply.end(jarOf('job')));
  const { ns, operator, stalls } = await setUp(['--jar-hosts', web.host]);
  await createSession(ns);
  await ns.create(flinkJob('job', { jarUri: `${web.origin}/job.jar` }));
  const { status } = await ns.until('FlinkJob', 'job', (found) => found.status?.job);
  await ns.until('ControllerRevision', status.revision.currentRevision, Boolean);

  await operator.stop();
  await operatorForTest(server, ['--namespaces', ns.name, '--poll-seconds', '1']);
  const warned = await ns.until('FlinkJob', 'job', (found) =>
    conditionOf(found, 'SpecWarnings')?.message.includes(`'*,${web.host}'`),
  );
  expect(conditionOf(warned, 'Stalled')).toBeUndefined();
  await ns.patch('FlinkJob', 'job', { spec: { args: ['v2'] } });
  expect(await stalls('job', 'JarHostRefused')).toContain(web.host);
  expect((await ns.get('FlinkJob', 'job')).status.job.id).toBe(status.job.id);
  expect(web.requests).toHaveLength(1);
});

test('a tag is polled with HEAD, and an operator that restarts reads no manifest again', async () => {
  const manifests: string[] = [];
  const { host } = await serve(({ method, url, headers }, response) => {
    request(`http://${registry.host}${url}`, { method, headers }, (reply) => {
      if (reply.statusCode === 200 && url!.includes('/manifests/')) manifests.push(method!);
      reply.pipe(response.writeHead(reply.statusCode!, reply.headers));
    }).end();
  });
  const flags = ['--jar-hosts', host, '--jar-check-seconds', '1'];
  const { ns, operator } = await setUp(flags);
  const count = (method: string) => manifests.filter((each) => each === method).length;
  const polls = (total: number) => waitFor('polls', () => count('HEAD') >= total);
  await logIn(ns, { ...registry, host });
  await createSession(ns);
  await ns.create(flinkJob('job', { jarRef: `${host}/jobs/good:1`, jarPullSecret: 'login' }));
  await ns.until('FlinkJob', 'job', ({ status }) => status?.runningJarDigest);
  await polls(3);
  await operator.stop();
  await operatorForTest(server, ['--namespaces', ns.name, '--poll-seconds', '1', ...flags]);
  await polls(count('HEAD') + 2);
  expect(count('GET')).toBe(1);
});

test("the cluster's ranges are read from its ServiceCIDRs and nodes", async () => {
  const ns = await namespaceForTest(server);
  const node = {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name: ns.name },
    spec: { podCIDRs: ['11.1.0.0/24'] },
  };
  await ns.kubectl(['create', '-f', '-'], toJson(node));
  onTestFinished(async () => {
    await ns.kubectl(['delete', 'node', ns.name]);
  });
  const addresses = [
    { type: 'ExternalIP', address: '11.2.0.1' },
    { type: 'Hostname', address: 'worker' },
  ];
  const patch = toJson({ status: { addresses } });
  await ns.kubectl(['patch', 'node', ns.name, '--subresource=status', '--type=merge', '-p', patch]);
  const client = new KubeClient(await findAccess(server.kubeconfig, undefined), { timeoutMs: 30_000 });
  onTestFinished(() => client.close());

  const ranges = await readClusterRanges(client);
  expect(ranges).toEqual(expect.arrayContaining(['10.96.0.0/16', '11.1.0.0/24', '11.2.0.1']));
  expect(ranges).not.toContain('worker');
});

test('args reach the revision as written, and a launch that was never submitted is deleted at once', async () => {
  const { ns } = await setUp();
  const big = 9007199254740993n;
  const cases = [
    [
      'list',
      ['-x', '--in', 'b', '--in', 'a', '', big, 'odd'],
      ['-x', '--in', 'b', '--in', 'a', '', `${big}`, 'odd'],
    ],
    ['map', { seed: big, dry: false, rate: 1.5 }, ['--dry', 'false', '--rate', '1.5', '--seed', `${big}`]],
  ] as const;
  await logIn(ns, registry);
  // Paused, so that the status which lets jobs launch stays.
  await ns.create(flinkCluster('counter', {}, { annotations: { 'spillway.dev/paused': 'true' } }));
  await ns.until('FlinkCluster', 'counter', (found) => conditionOf(found, 'Paused'));
  await ns.patch('FlinkCluster', 'counter', { status: { state: 'Running' } }, 'status');
  for (const [name, args] of cases) await ns.create(flinkJob(name, { ...fromRegistry('good:1'), args }));

  for (const [name, args, expected] of cases) {
    const { spec, status } = await ns.until(
      'FlinkJob',
      name,
      (found) => found.metadata.finalizers && found.status.job,
    );
    expect(spec.args).toEqual(args);
    const { data } = await ns.until('ControllerRevision', status.revision.currentRevision, Boolean);
    expect(data.program.args).toEqual(expected);
    await ns.remove('FlinkJob', name);
    await ns.gone('FlinkJob', name, 20_000);
  }
});

test("a session's new volume does not vouch for the savepoints of its old pods", async () => {
  const { ns } = await setUp();
  const mounting = (volume: object) => {
    const pod = {
      volumes: [{ name: 'data', ...volume }],
      volumeMounts: [{ name: 'data', mountPath: '/data' }],
    };
    return { jobManager: pod, taskManager: pod };
  };
  await logIn(ns, registry);
  await ns.create(flinkCluster('counter', mounting({ emptyDir: {} })));
  await ns.reaches('counter', 'WaitingForPods');
  // Paused, so that the pods are still to be replaced, as when jobs hold them up.
  await ns.patch('FlinkCluster', 'counter', {
    metadata: { annotations: { 'spillway.dev/paused': 'true' } },
    spec: mounting({ persistentVolumeClaim: { claimName: 'data' } }),
  });
  await ns.create(
    flinkJob('saver', {
      ...fromRegistry('good:1'),
      savepointsDir: 'file:///data/saved',
      savepointInterval: '1h',
    }),
  );
  const warned = await ns.until('FlinkJob', 'saver', (found) => conditionOf(found, 'FieldsIgnored'));
  expect(conditionOf(warned, 'FieldsIgnored').message).toContain('nowhere lasting');

  await ns.patch('FlinkCluster', 'counter', { metadata: { annotations: null } });
  await ns.until('FlinkJob', 'saver', (found) => !conditionOf(found, 'FieldsIgnored'));
});

test('a stalled or waiting job causes no writes, and goes at once when deleted', async () => {
  const { ns, operator, reaches } = await setUp();
  const jobs = [
    ['homeless', 'ClusterNotFound', { ...fromRegistry('good:1'), flinkCluster: 'nowhere' }],
    ['untagged', 'JarNotFound', fromRegistry('good:never')],
    ['waiting', 'WaitingForCluster', fromRegistry('good:1')],
  ] as const;
  await logIn(ns, registry);
  await ns.create(flinkCluster('counter'));
  await ns.events('counter', 'Creating');
  for (const [name, , spec] of jobs) await ns.create(flinkJob(name, spec));
  for (const [name, reason] of jobs) await reaches(name, reason);
  for (const [name, reason] of jobs.slice(0, 2)) await ns.events(name, reason);

  const start = operator.proxy.requests.length;
  const since = () => operator.proxy.requests.slice(start);
  // Each pass reads the cluster, and each try at the registry reads the Secret.
  const reads = (path: string) => since().filter((request) => request.path.includes(path)).length;
  await waitFor('more passes', () => reads('/flinkclusters/nowhere') >= 3 && reads('/secrets/login') >= 1);
  expect(since().filter(isWrite)).toEqual([]);

  for (const [name] of jobs) {
    await ns.remove('FlinkJob', name);
    await ns.gone('FlinkJob', name, 20_000);
  }
});
