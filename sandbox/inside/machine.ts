import { readFile } from 'node:fs/promises';
import { run } from '../command.ts';
import { type Daemon, startDaemon } from '../daemon.ts';
import { waitFor } from '../wait.ts';

/** What a cluster takes for its machine: network, mount and host name namespaces of its own. */
export interface Machine {
  name: string;
  directory: string;
  /** A process that holds the namespaces open. */
  pid: number;
  /** Put before a command to run it on this machine, in `directory`. */
  enter: string[];
  start(name: string, command: string[]): void;
  /** Waits until a command succeeds, and gives up at once if a daemon has exited. */
  until(what: string, command: string[]): Promise<void>;
}

// The kubelet overwrites these settings, which belong to the whole host. It gets copies.
const hostWideSettings = [
  'vm/overcommit_memory',
  'vm/panic_on_oom',
  'kernel/panic',
  'kernel/panic_on_oops',
  'kernel/keys/root_maxkeys',
  'kernel/keys/root_maxbytes',
];

// The kubelet, containerd and CNI write to fixed paths under /run, /var/log and /var/lib.
const privateMounts = `
  mount -t tmpfs tmpfs /run
  mount -t tmpfs tmpfs /var/log
  mkdir /run/upper /run/work /run/settings
  mount -t overlay -o lowerdir=/var/lib,upperdir=/run/upper,workdir=/run/work overlay /var/lib
  for setting in ${hostWideSettings.join(' ')}; do
    [ -e /proc/sys/$setting ] || continue
    cat /proc/sys/$setting >/run/settings/\${setting##*/}
    mount --bind /run/settings/\${setting##*/} /proc/sys/$setting
  done
  mount --make-rshared /
  echo "$0" >/proc/sys/kernel/hostname
`;

export async function createMachine(name: string, directory: string): Promise<Machine> {
  const holder = startDaemon(
    'namespaces',
    ['unshare', '--net', '--mount', '--uts', 'sleep', 'infinity'],
    directory,
  );
  // Before `sleep` runs, the namespaces may still be the sandbox's own.
  await waitFor(
    `the namespaces of ${name}`,
    async () => {
      holder.assertRunning();
      return (await readFile(`/proc/${holder.pid}/comm`, 'utf8')) === 'sleep\n';
    },
    { intervalMs: 10 },
  );
  const enter = ['nsenter', `--target=${holder.pid}`, '--net', '--mount', '--uts', 'env', '-C', directory];
  await run('env', [...enter, 'sh', '-ec', privateMounts, name]);

  const daemons: Daemon[] = [];
  return {
    name,
    directory,
    pid: holder.pid,
    enter,
    start(daemon, command) {
      daemons.push(startDaemon(daemon, [...enter, ...command], directory));
    },
    async until(what, command) {
      const probe = (): Promise<string> => {
        for (const daemon of daemons) daemon.assertRunning();
        return run('env', [...enter, `HOME=${directory}`, ...command], { timeoutMs: 15_000 });
      };
      await waitFor(what, probe, { timeoutMs: 180_000 });
    },
  };
}
