// A real OCI registry on loopback, and the pushing of jars to it.
import { createHash } from 'node:crypto';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { run } from './command.ts';
import { startDaemon } from './daemon.ts';
import { unpackedRegistry } from './images/registry.ts';
import { type Progress, silent } from './progress.ts';
import { toolPath } from './tools.ts';
import { waitFor } from './wait.ts';

export interface Registry {
  /** `127.0.0.1:port`. */
  host: string;
  username: string;
  password: string;
  /** Returns the digest of the jar's blob. */
  push(repositoryAndTag: string, jar: Buffer): Promise<string>;
  /** Changes one byte of a blob on the registry's disk, and returns a function that undoes that. */
  corrupt(digest: string): Promise<() => Promise<void>>;
  stop(): Promise<void>;
}

/** The one account of every sandbox registry. The password is fixed, as the registry wants bcrypt, which Node lacks. */
export const registryLogin = {
  username: 'sandbox',
  password: 'sandbox-password',
  htpasswd: 'sandbox:$2b$05$spillwaysandboxsaltabeCTss5zxiaWJNy5LtuzOuUgXmMr2lyHi',
};

/** Runs oras as that account, over plain http, in a directory that holds only `files`. */
export async function oras(args: string[], files: Record<string, Buffer | string> = {}): Promise<string> {
  const program = await toolPath('oras');
  const directory = await mkdtemp(join(tmpdir(), 'spillway-oras-'));
  try {
    for (const [name, content] of Object.entries(files)) await writeFile(join(directory, name), content);
    const login = ['--username', registryLogin.username, '--password-stdin'];
    return await run(program, [...args, '--plain-http', ...login], {
      cwd: directory,
      input: registryLogin.password,
      // oras must not see the caller's own logins.
      env: { DOCKER_CONFIG: directory },
    });
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}

/** Pushes a jar to the sandbox registry at `host:port`, and returns the digest of its blob. */
export async function pushJar(host: string, repositoryAndTag: string, jar: Buffer): Promise<string> {
  await oras(['push', `${host}/${repositoryAndTag}`, 'job.jar'], { 'job.jar': jar });
  return `sha256:${createHash('sha256').update(jar).digest('hex')}`;
}

/** Starts Debian's docker-registry on a free loopback port, behind a password. */
export async function startRegistry(progress: Progress = silent): Promise<Registry> {
  const [debian] = await Promise.all([unpackedRegistry(progress), toolPath('oras', progress)]);
  const directory = await mkdtemp(join(tmpdir(), 'spillway-registry-'));
  const config = {
    version: '0.1',
    storage: { filesystem: { rootdirectory: join(directory, 'data') } },
    http: { addr: '127.0.0.1:0' },
    auth: { htpasswd: { realm: 'sandbox', path: join(directory, 'htpasswd') } },
  };
  await writeFile(config.auth.htpasswd.path, `${registryLogin.htpasswd}\n`);
  await writeFile(join(directory, 'config.yml'), JSON.stringify(config));

  const command = [join(debian, 'usr/bin/docker-registry'), 'serve', 'config.yml'];
  const daemon = startDaemon('registry', command, directory);
  const stop = async (): Promise<void> => {
    await daemon.kill();
    await rm(directory, { recursive: true, force: true });
  };
  try {
    const host = await waitFor('the registry to listen', async () => {
      daemon.assertRunning();
      return /listening on (127\.0\.0\.1:\d+)/.exec(
        await readFile(join(directory, 'registry.log'), 'utf8'),
      )?.[1];
    });
    return {
      host,
      username: registryLogin.username,
      password: registryLogin.password,
      push: (repositoryAndTag, jar) => pushJar(host, repositoryAndTag, jar),
      corrupt: (digest) => corruptBlob(config.storage.filesystem.rootdirectory, digest),
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function corruptBlob(storage: string, digest: string): Promise<() => Promise<void>> {
  const hex = digest.replace('sha256:', '');
  const path = join(storage, 'docker/registry/v2/blobs/sha256', hex.slice(0, 2), hex, 'data');
  const original = await readFile(path);
  const middle = Math.floor(original.length / 2);
  const damaged = Buffer.from(original);
  damaged.writeUInt8(original.readUInt8(middle) ^ 1, middle);
  await writeFile(path, damaged);
  return () => writeFile(path, original);
}
