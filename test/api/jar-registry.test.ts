import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { request } from 'node:http';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { oras, type Registry, startRegistry } from '../../sandbox/registry.ts';
import { fetchJar, resolveJar } from '../../src/jars/fetch.ts';
import type { CachedManifest } from '../../src/jars/manifest.ts';
import { digestOf, jarOf, policy, problemOf, scratchFile, serve } from '../support/jars.ts';

let registry: Registry;

beforeAll(async () => {
  registry = await startRegistry();
});
afterAll(() => registry?.stop());

function source(name: string, password = registry.password) {
  const { host, username } = registry;
  const dockerConfig = JSON.stringify({ auths: { [host]: { username, password } } });
  return { type: 'oci', reference: `${host}/${name}`, dockerConfig } as const;
}

async function pull(name: string, digest?: string) {
  const { file } = scratchFile();
  await fetchJar(source(name), policy, { file, digest });
  return digestOf(await readFile(file));
}

async function describeManifest(name: string) {
  return JSON.parse(await oras(['manifest', 'fetch', '--descriptor', `${registry.host}/${name}`]));
}

test('pulls a jar by its tag, and by the digest of its manifest', async () => {
  const digest = await registry.push('team/single:1', jarOf(randomBytes(900_000)));
  expect(await resolveJar(source('team/single:1'), policy)).toBe(digest);
  expect(await pull('team/single:1')).toBe(digest);
  expect(await pull(`team/single:ignored@${(await describeManifest('team/single:1')).digest}`)).toBe(digest);
});

test.each([
  ['oci', 'application/vnd.oci.image.index.v1+json'],
  ['docker', 'application/vnd.docker.distribution.manifest.list.v2+json'],
])('pulls through an index (%s), past other files', async (name, mediaType) => {
  const jar = jarOf(name);
  await oras(['push', `${registry.host}/${name}:child`, 'notes.txt', 'job.jar'], {
    'notes.txt': 'x',
    'job.jar': jar,
  });
  const child = {
    ...(await describeManifest(`${name}:child`)),
    platform: { os: 'linux', architecture: 'arm64' },
  };
  const index = JSON.stringify({ schemaVersion: 2, mediaType, manifests: [child] });
  await oras(['manifest', 'push', `${registry.host}/${name}:1`, 'index.json'], { 'index.json': index });
  expect(await pull(`${name}:1`)).toBe(digestOf(jar));
});

test('tells a wrong password from a missing secret and from a secret for another host', async () => {
  await registry.push('private:1', jarOf('private'));
  const wrong = source('private:1', 'hunter2');
  for (const [dockerConfig, words] of [
    [wrong.dockerConfig, "with the pull secret's credentials"],
    [undefined, 'give a pull secret'],
    ['{"auths":{}}', `has none for ${registry.host}`],
  ] as const) {
    const problem = await problemOf(resolveJar({ ...wrong, dockerConfig }, policy));
    expect(problem).toMatchObject({ reason: 'JarUnauthorized', message: expect.stringContaining(words) });
    expect(problem.message).not.toContain('hunter2');
  }
});

test('a missing tag is not found until it is pushed', async () => {
  await registry.push('late:1', jarOf('late 1'));
  expect((await problemOf(pull('late:2'))).reason).toBe('JarNotFound');
  const digest = await registry.push('late:2', jarOf('late 2'));
  expect(await pull('late:2')).toBe(digest);
});

test('a blob that is corrupt on disk leaves nothing, until it is mended', async () => {
  const digest = await registry.push('damaged:1', jarOf(randomBytes(1000)));
  const mend = await registry.corrupt(digest);
  const { file, listing } = scratchFile();
  for (const target of [{ file }, { file, digest }]) {
    expect((await problemOf(fetchJar(source('damaged:1'), policy, target))).reason).toBe('JarCorrupt');
  }
  expect(listing()).toEqual([]);
  await mend();
  expect(await pull('damaged:1')).toBe(digest);
});

test('a recorded digest gives the same jar after the tag has moved', async () => {
  const first = await registry.push('moved:1', jarOf('first'));
  const second = await registry.push('moved:1', jarOf('second'));
  expect(await pull('moved:1')).toBe(second);
  expect(await pull('moved:1', first)).toBe(first);
  expect((await problemOf(pull('moved:1', digestOf('never pushed')))).reason).toBe('JarNotFound');
});

/** The real registry, behind a proxy that counts what Docker Hub would, and can lack some of its features. */
async function counted(
  name: string,
  { hides = [] as string[], refusesHead = 0, afterHead = async () => {} } = {},
) {
  let pulls = 0;
  const { host } = await serve(({ method, url, headers }, response) => {
    if (method === 'HEAD' && refusesHead) return void response.writeHead(refusesHead).end();
    const relay = async (reply) => {
      if (method === 'GET' && reply.statusCode === 200 && url!.includes('/manifests/')) pulls++;
      if (method === 'HEAD' && reply.statusCode === 200) await afterHead();
      for (const header of hides) delete reply.headers[header];
      reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    };
    request(`http://${registry.host}${url}`, { method, headers }, (reply) => void relay(reply)).end();
  });
  const { username, password } = registry;
  const dockerConfig = JSON.stringify({ auths: { [host]: { username, password } } });
  const memo: CachedManifest = {};
  const poll = () => resolveJar({ type: 'oci', reference: `${host}/${name}`, dockerConfig }, policy, memo);
  return { poll, pulls: () => pulls };
}

test.each([
  ['has every feature', {}, [1, 2]],
  ['gives only an ETag', { hides: ['docker-content-digest'] }, [1, 2]],
  ['gives neither digest nor ETag', { hides: ['docker-content-digest', 'etag'] }, [3, 6]],
  ['answers HEAD with 405', { refusesHead: 405 }, [3, 6]],
  ['answers HEAD with 404', { refusesHead: 404 }, [3, 6]],
])('polling a registry that %s sees a moved tag, with the fewest pulls', async (_, features, expected) => {
  const { poll, pulls } = await counted('polled:1', features);
  for (const total of expected) {
    const digest = await registry.push('polled:1', jarOf(randomBytes(10)));
    expect([await poll(), await poll(), await poll()]).toEqual([digest, digest, digest]);
    expect(pulls()).toBe(total);
  }
});

test('an artifact with no jar is pulled once, however often it is tried', async () => {
  await oras(['push', `${registry.host}/jarless:1`, 'a.txt', 'b.txt'], { 'a.txt': 'a', 'b.txt': 'b' });
  const { poll, pulls } = await counted('jarless:1');
  for (let tries = 0; tries < 3; tries++) expect((await problemOf(poll())).reason).toBe('JarInvalid');
  expect(pulls()).toBe(1);
});

test('a tag that moves between the HEAD and the GET, and then back, is not remembered wrongly', async () => {
  const first = await registry.push('racing:first', jarOf('first'));
  const second = await registry.push('racing:second', jarOf('second'));
  const point = (at: string) => oras(['tag', `${registry.host}/racing:${at}`, '1']);
  await point('first');
  const moves = ['second'];
  const { poll } = await counted('racing:1', {
    afterHead: async () => {
      if (moves.pop()) await point('second');
    },
  });
  expect(await poll()).toBe(second);
  await point('first');
  expect(await poll()).toBe(first);
});
