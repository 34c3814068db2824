import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import type { RequestListener } from 'node:http';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import {
  asOperator,
  digestOf,
  jarOf,
  policy,
  pourForEver,
  problemOf,
  scratchFile,
  serve,
} from '../../test/support/jars.ts';
import { fetchJar, type JarPolicy } from './fetch.ts';

const jar = jarOf('job');
const sendJar: RequestListener = (_, response) => response.end(jar);
const redirectTo =
  (location: string): RequestListener =>
  (_, response) =>
    response.writeHead(302, { location }).end();
const answer =
  (status: number): RequestListener =>
  (_, response) =>
    response.writeHead(status, 'hunter2').end('hunter2');
const get = (url: string, changes: Partial<JarPolicy> = {}) =>
  fetchJar({ type: 'http', url }, { ...policy, ...changes }, scratchFile());

test('stores a jar of exactly the limit, with the login of the fields or else of the URL', async () => {
  const { host, requests } = await serve(sendJar);
  const target = scratchFile();
  const source = { type: 'http', url: `http://me:p%40ss%@${host}/job.jar?v=1` } as const;
  const stored = await fetchJar(source, { ...policy, maxBytes: jar.length }, target);
  await fetchJar({ ...source, username: 'you', password: 'word' }, policy, target);

  expect(stored).toEqual({ digest: digestOf(jar), bytes: jar.length });
  expect(await readFile(target.file)).toEqual(jar);
  expect(target.listing()).toEqual(['job.jar']);
  expect(requests.map(({ url, headers }) => [url, headers.authorization])).toEqual([
    ['/job.jar?v=1', `Basic ${btoa('me:p@ss%')}`],
    ['/job.jar?v=1', `Basic ${btoa('you:word')}`],
  ]);
});

test("the user's headers follow a redirect within their origin, and go to no other", async () => {
  const other = await serve(sendJar);
  const own = await serve((request, response) =>
    redirectTo(request.url === '/first' ? '/second' : `${other.origin}/job.jar`)(request, response),
  );
  const headers = { Authorization: 'Bearer hunter2', 'X-Token': 'hunter3' };
  await fetchJar({ type: 'http', url: `${own.origin}/first`, headers }, policy, scratchFile());

  const sent = { headers: { authorization: 'Bearer hunter2', 'x-token': 'hunter3' } };
  expect(own.requests).toMatchObject([sent, sent]);
  expect(other.requests).toHaveLength(1);
  expect(JSON.stringify(other.requests[0]?.headers)).not.toContain('hunter');
});

test.each<[string, string, RequestListener]>([
  ['401', 'JarUnauthorized', answer(401)],
  ['404', 'JarNotFound', answer(404)],
  ['503', 'JarUnreachable', answer(503)],
  ['a web page', 'JarInvalid', answer(200)],
  ['half a jar', 'JarCorrupt', (_, response) => response.end(jar.subarray(0, 60))],
  ['an endless body', 'JarTooLarge', (_, response) => pourForEver(response)],
  [
    'a huge length',
    'JarTooLarge',
    (_, response) => response.writeHead(200, { 'content-length': 1e10 }).flushHeaders(),
  ],
  ['a reset', 'JarUnreachable', ({ socket }) => socket.resetAndDestroy()],
  ['a broken body', 'JarUnreachable', (_, response) => response.write(jar, () => response.destroy())],
  ['a redirect loop', 'JarUnreachable', redirectTo('/again?hunter2')],
  ['a redirect to another scheme', 'JarUnreachable', redirectTo('data:,hunter2')],
])('%s is %s, said alike each time and with no secret, and leaves nothing', async (_, reason, listener) => {
  const { host, origin } = await serve(listener);
  const target = scratchFile();
  const url = `http://me:hunter2@${host}/job.jar?key=hunter2#hunter2`;
  const attempt = () => problemOf(fetchJar({ type: 'http', url }, policy, target));
  const problem = await attempt();

  expect(problem.reason).toBe(reason);
  expect(problem.message).toContain(`${origin}/job.jar`);
  expect(problem.message).not.toMatch(/hunter2|did not finish/);
  expect((await attempt()).message).toBe(problem.message);
  expect(target.listing()).toEqual([]);
});

test('a URL whose password is not escaped is not quoted', async () => {
  const { host } = await serve(answer(404));
  expect((await problemOf(get(`http://${host}/hunter2@jars/job.jar`))).message).not.toContain('hunter2');
  const invalid = await problemOf(get('http://me:hunter2/@/job.jar'));
  expect(invalid.reason).toBe('JarInvalid');
  expect(invalid.message).not.toContain('hunter2');
});

test('content that differs from the recorded digest leaves the earlier file alone', async () => {
  const { origin } = await serve(sendJar);
  const { file } = scratchFile();
  await writeFile(file, 'earlier');
  const attempt = (digest: string) => fetchJar({ type: 'http', url: origin }, policy, { file, digest });

  const problem = await problemOf(attempt(digestOf('earlier')));
  expect(problem).toMatchObject({ reason: 'JarCorrupt', message: expect.stringContaining('has changed') });
  expect((await problemOf(attempt('sha256:../x'))).reason).toBe('JarInvalid');
  expect(await readFile(file, 'utf8')).toBe('earlier');
  expect((await attempt(digestOf(jar))).bytes).toBe(jar.length);
});

test('a directory that is missing is a problem too', async () => {
  const { origin } = await serve(sendJar);
  const file = join(scratchFile().directory, 'missing', 'job.jar');
  const { message } = await problemOf(fetchJar({ type: 'http', url: origin }, policy, { file }));
  expect(message).toContain('Cannot store');
});

test('credentials follow a redirect within the origin, and are gone once it is left', async () => {
  const home = await serve((request, response) => {
    const next = { '/1': '/2', '/2': away.origin }[request.url!];
    (next ? redirectTo(next) : sendJar)(request, response);
  });
  const away = await serve(redirectTo(`${home.origin}/3`));
  await get(`http://me:word@${home.host}/1`);

  const basic = `Basic ${btoa('me:word')}`;
  expect(home.requests.map(({ headers }) => headers.authorization)).toEqual([basic, basic, undefined]);
  expect(away.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});

describe('host rules', () => {
  test('hold for the target of a redirect', async () => {
    const away = await serve(sendJar);
    const home = await serve(redirectTo(away.origin));
    const problem = await problemOf(get(home.origin, { allowedHosts: [home.host] }));
    expect(problem).toMatchObject({ reason: 'JarHostRefused', detail: away.host });
    expect(problem.message).not.toContain(away.host);
    expect(away.requests).toEqual([]);
  });

  test('keep the operator from following a redirect to an internal host until that is listed', async () => {
    const away = await serve(sendJar);
    const home = await serve(redirectTo(away.origin));
    const { message } = await problemOf(get(home.origin, asOperator('*', home.host)));
    expect(message).toContain(`add ${away.host} to the operator's --jar-hosts`);
    expect(away.requests).toEqual([]);
    expect((await get(home.origin, asOperator(home.host, away.host))).bytes).toBe(jar.length);
  });

  test('do not name a host that may be part of a password', async () => {
    const { port, host } = await serve(sendJar);
    const { reason, message } = await problemOf(get(`http://${host}/rest@jars/job.jar`, asOperator()));
    expect([reason, message.includes(String(port))]).toEqual(['JarHostRefused', false]);
  });

  test('hold for the addresses that a name resolves to', async () => {
    const { port, requests } = await serve(sendJar);
    const url = `http://localhost:${port}`;
    expect((await problemOf(get(url, { allowedHosts: ['127.0.0.2'] }))).reason).toBe('JarHostRefused');
    expect(requests).toEqual([]);
    expect((await get(url, { allowedHosts: ['127.0.0.1'] })).bytes).toBe(jar.length);
  });
});

describe('a server that hangs', () => {
  test.each(['http', 'https'])('over %s is hung up on at the deadline', async (scheme) => {
    const sockets: Socket[] = [];
    const server = createServer((socket) => sockets.push(socket.on('error', () => undefined).resume()));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const url = `${scheme}://127.0.0.1:${(server.address() as AddressInfo).port}`;

    expect((await problemOf(get(url, { timeoutMs: 500 }))).message).toContain('within 0.5 s');
    await vi.waitFor(() => expect(sockets.map(({ closed }) => closed)).toEqual([true]), 5000);
  });

  test('within the body can be cancelled, which removes the partial file', async () => {
    const { origin, requests } = await serve((_, response) => response.write(jar));
    const target = scratchFile();
    const stop = new AbortController();
    const attempt = fetchJar({ type: 'http', url: origin }, { ...policy, signal: stop.signal }, target);
    const partial = () => readFile(join(target.directory, target.listing()[0]!));
    await vi.waitFor(async () => expect(await partial()).toEqual(jar), 10_000);
    expect(target.listing()).not.toContain('job.jar');
    stop.abort();

    expect((await problemOf(attempt)).message).toContain('cancelled');
    expect(target.listing()).toEqual([]);
    await vi.waitFor(() => expect(requests[0]!.socket.closed).toBe(true), 10_000);
  });
});
