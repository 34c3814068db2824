import { execFileSync } from 'node:child_process';
import { chmod, mkdir, mkdtemp, open, readdir, rm, stat, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { files } from './files.ts';
import { openStorage } from './open.ts';

const storage = openStorage({}, {});
let root: string;

beforeEach(async () => {
  root = await mkdtemp(join(tmpdir(), 'spillway-files-'));
});
afterEach(() => rm(root, { recursive: true }));

test('what is made is group-writable, whatever the umask, and keeps an inherited setgid bit', async () => {
  await chmod(root, 0o2700);
  const umask = process.umask(0o077);
  await storage.write(`${root}/a/b/file`, 'x').finally(() => process.umask(umask));
  const modeOf = async (path: string) => (await stat(join(root, path))).mode & 0o7777;
  expect(await Promise.all(['', 'a', 'a/b', 'a/b/file'].map(modeOf))).toEqual([
    0o2700, 0o2775, 0o2775, 0o664,
  ]);
});

test('the draft of a write that crashed is not listed', async () => {
  await writeFile(join(root, '.spillway-draft-0123'), 'x');
  expect(await storage.list(root)).toEqual([]);
});

test('a write that was given up on changes nothing', async () => {
  await expect(files.write(`${root}/file`, 'late', AbortSignal.abort())).rejects.toThrow('aborted');
  expect(await readdir(root)).toEqual([]);
});

test('a permission error is not absence', async () => {
  const locked = join(root, 'locked');
  await mkdir(locked, 0o000);
  // Permissions do not bind root.
  const isRoot = process.geteuid?.() === 0;
  if (isRoot) process.seteuid?.(9999);
  try {
    await expect(storage.list(locked)).rejects.toThrow('permission denied');
    await expect(storage.size(`${locked}/x`)).rejects.toThrow('permission denied');
    await expect(storage.read(`${locked}/x`)).rejects.toThrow('permission denied');
    await expect(storage.write(`${locked}/x`, '')).rejects.toThrow('permission denied');
  } finally {
    if (isRoot) process.seteuid?.(0);
    await chmod(locked, 0o700);
  }
});

test('a loop of links is not absence', async () => {
  await symlink('loop', join(root, 'loop'));
  await expect(storage.list(`${root}/loop`)).rejects.toThrow('ELOOP');
});

test('a file cannot stand in for a directory', async () => {
  await storage.write(`${root}/file`, '');
  await expect(storage.makeDirectory(`${root}/file`)).rejects.toThrow('is not a directory');
});

test('a system call that hangs meets the deadline', async () => {
  const pipe = join(root, 'pipe');
  execFileSync('mkfifo', [pipe]);
  await expect(openStorage({}, {}, { timeoutMs: 100 }).read(pipe)).rejects.toThrow(
    `Could not read ${pipe}: there was no answer within 0.1 s.`,
  );
  // Frees the thread that is still waiting.
  await (await open(pipe, 'w')).close();
});
