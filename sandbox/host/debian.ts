// Installs Debian's packages on the host, or unpacks them into the cache.
import { existsSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { cached } from '../cache.ts';
import { findProgram, run } from '../command.ts';
import { type Progress, step } from '../progress.ts';
import { waitFor } from '../wait.ts';

/** Root's PATH may lack these after `su` or in CI. */
export const systemPath = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

// Each package with a program or file that shows it is there, whichever package brought it.
// None of them has a service.
const hostPackages = {
  runc: 'runc',
  iptables: 'iptables',
  iproute2: 'ip',
  openssl: 'openssl',
  debootstrap: 'debootstrap',
  'debian-archive-keyring': '/usr/share/keyrings/debian-archive-keyring.gpg',
};

// Unpacked into the cache instead of installed: installing would enable containerd's service, and
// would displace Docker's containerd and the host's own busybox.
const unpackedPackages = ['containerd', 'containernetworking-plugins', 'busybox-static'];

const aptTimeoutMs = 10 * 60_000;

export async function installHostPackages(progress: Progress): Promise<void> {
  const missing = Object.entries(hostPackages)
    .filter(([, sign]) => !(sign.startsWith('/') ? existsSync(sign) : findProgram(sign, systemPath)))
    .map(([name]) => name);
  if (missing.length > 0) await installDebian(missing, progress);
}

export function installDebian(packages: string[], progress: Progress): Promise<void> {
  return step(progress, `Installing ${packages.join(', ')} with apt-get`, async () => {
    await refreshIndex();
    await aptGet(['install', '--no-install-recommends', '--no-remove', ...packages]);
  });
}

/** A directory that holds the files of containerd, the CNI plugins and busybox, laid out as under `/`. */
export function unpackedDebianFiles(progress: Progress): Promise<string> {
  return unpackDebian('container-runtime', unpackedPackages, progress);
}

/** Unpacks packages into the cache, without what they depend on and without starting their services. */
export function unpackDebian(name: string, packages: string[], progress: Progress): Promise<string> {
  return cached(name, packages, (directory) =>
    step(progress, `Fetching ${packages.join(', ')} with apt-get`, async () => {
      await refreshIndex();
      await aptGet(['download', ...packages], directory);
      for (const archive of await readdir(directory)) {
        await run('dpkg-deb', ['--extract', archive, '.'], { cwd: directory });
        await rm(join(directory, archive));
      }
    }),
  );
}

let refreshed: Promise<unknown> | undefined;

function refreshIndex(): Promise<unknown> {
  // An unrelated source that fails is no reason to stop: if the index is unusable, the next command
  // says so. Only another apt-get's lock is worth waiting for, and `update` does not do that itself.
  const update = (): Promise<boolean> =>
    aptGet(['update']).then(
      () => true,
      (error: Error) => !error.message.includes('Could not get lock'),
    );
  refreshed ??= waitFor('apt-get update', update, { timeoutMs: aptTimeoutMs, intervalMs: 1000 });
  return refreshed;
}

function aptGet(args: string[], cwd?: string): Promise<string> {
  return run('apt-get', ['--yes', '--quiet', '-o', 'DPkg::Lock::Timeout=300', ...args], {
    cwd,
    // needrestart would otherwise restart the host's services after an install.
    env: { PATH: systemPath, LC_ALL: 'C', DEBIAN_FRONTEND: 'noninteractive', NEEDRESTART_SUSPEND: '1' },
    timeoutMs: aptTimeoutMs,
  });
}
