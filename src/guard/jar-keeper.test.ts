import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { digestOf, jarOf, policy as small, problemOf, scratchFile, serve } from '../../test/support/jars.ts';
import { PART_BYTES } from '../jars/kept-jars.ts';
import { fetchForPod } from './jar-fetcher.ts';
import { setUpKeptJars } from './jar-keeper.ts';
import { serveJars } from './jar-server.ts';
import { openStorage } from './storage/open.ts';

const policy = { ...small, maxBytes: 4 * PART_BYTES };
const storage = openStorage({}, {});
const log = () => undefined;
const hexOf = (jar: Buffer) => digestOf(jar).slice('sha256:'.length);
const OVERHEAD = jarOf('').length;

/** A source that serves one jar at a time, or refuses, and a job's store. */
async function world(mode: 'Application' | 'Detached') {
  const source: { jar?: Buffer } = {};
  const web = await serve(({ headers }, reply) =>
    source.jar && headers['x-key'] === 'abc' ? reply.end(source.jar) : reply.writeHead(403).end(),
  );
  const { directory } = scratchFile();
  const server = await serveJars(
    storage,
    { type: 'serve', port: 0, stores: `file://${directory}`, job: 'job' },
    log,
    '127.0.0.1',
  );
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;

  /** What one pod does before Flink starts. Returns the jar's digest, or the reason that it has none. */
  async function start(jar?: Buffer, stableJar?: Buffer): Promise<string> {
    const place = { file: scratchFile().file, policy, pullSecret: '/nowhere' };
    const stable = stableJar && digestOf(stableJar);
    const envOf = (request: object) => ({
      SPILLWAY_JAR: web.origin,
      SPILLWAY_JAR_HTTP_HEADERS: '{"X-Key":"abc"}',
      SPILLWAY_JAR_DIGEST: jar && digestOf(jar),
      SPILLWAY_JAR_ORDER: JSON.stringify(request),
      SPILLWAY_GUARD_ADDRESS: '127.0.0.1',
    });
    const request = mode === 'Detached' ? { type: 'remote', port, job: 'job', stable } : { type: 'defer' };
    const fetching = fetchForPod(place, envOf(request), log);
    if (!(await fetching.catch(() => false))) return (await problemOf(fetching)).reason;
    if (mode === 'Application') {
      const own = { type: 'own', store: `file://${directory}/job`, ...place, stable };
      const keeper = (await setUpKeptJars(storage, envOf(own), log))!;
      const refusal = await keeper.provide();
      if (refusal) return existsSync(place.file) ? 'a jar was left' : refusal.reason;
      await keeper.keep(new AbortController().signal);
    }
    return digestOf(await readFile(place.file));
  }
  const jars = join(directory, 'job/jars');
  return { source, web, start, port, jars, directory, kept: () => readdirSync(jars).sort() };
}

describe.each(['Application', 'Detached'] as const)('in %s mode', (mode) => {
  test.each([1000, PART_BYTES, 2 * PART_BYTES + 1])(
    'a jar of %d bytes comes back without its source',
    async (size) => {
      const { source, web, start } = await world(mode);
      const jar = (source.jar = jarOf(randomBytes(size - OVERHEAD)));
      expect(await start()).toBe(digestOf(jar));
      source.jar = undefined;
      expect(await start(jar)).toBe(digestOf(jar));
      expect(web.requests).toHaveLength(1);
    },
  );

  test.each([
    ['changed', (part: string) => writeFile(part, jarOf('other'))],
    ['missing', (part: string) => rm(part)],
  ])('a copy with a part that is %s is never run, and is mended from the source', async (_, damage) => {
    const { source, start, jars } = await world(mode);
    const jar = (source.jar = jarOf(randomBytes(PART_BYTES)));
    await start();
    await damage(join(jars, hexOf(jar), '1'));
    source.jar = undefined;
    expect(await start(jar)).toBe('JarUnauthorized');
    source.jar = jar;
    expect(await start(jar)).toBe(digestOf(jar));
    source.jar = undefined;
    expect(await start(jar)).toBe(digestOf(jar));
  });

  test("only the present jar and the stable revision's stay", async () => {
    const { source, start, kept } = await world(mode);
    const [stable, failed, next] = [jarOf('stable'), jarOf('failed'), jarOf('next')];
    for (const jar of [stable, failed, next]) await start((source.jar = jar), stable);
    expect(kept()).toEqual([stable, next].map(hexOf).sort());
    source.jar = undefined;
    expect(await start(stable, stable)).toBe(digestOf(stable));
    expect(kept()).toEqual([hexOf(stable)]);
  });

  test('a copy is read as this release stores it', async () => {
    const { start, jars } = await world(mode);
    const jar = jarOf(randomBytes(5_000_000));
    await mkdir(join(jars, hexOf(jar)), { recursive: true });
    await writeFile(join(jars, hexOf(jar), '0'), jar.subarray(0, 4_194_304));
    await writeFile(join(jars, hexOf(jar), '1'), jar.subarray(4_194_304));
    expect(await start(jar)).toBe(digestOf(jar));
  });
});

test('a submitter starts from the source while the store refuses', async () => {
  const { source, start, directory } = await world('Detached');
  await writeFile(join(directory, 'job'), 'not a folder');
  const jar = (source.jar = jarOf('job'));
  expect(await start(jar)).toBe(digestOf(jar));
});

test("the guard serves nothing but its job's jars, in parts of the usual size", async () => {
  const { port, directory } = await world('Detached');
  const put = async (path: string, body = 'AAAA') =>
    (await fetch(`http://127.0.0.1:${port}${path}`, { method: 'PUT', body })).status;
  const digest = digestOf('any');
  for (const path of [
    `/jars/other/${digest}/0`,
    '/jars/job/runs/0',
    `/jars/job/${digest}/claim.json`,
    `/jars/job/${digest}`,
  ])
    expect(await put(path)).toBe(400);
  expect(await put(`/jars/job/${digest}/0`, 'A'.repeat(2 * PART_BYTES)).catch(() => 400)).toBe(400);
  expect(readdirSync(directory)).toEqual([]);
});
