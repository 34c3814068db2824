import { readdir, readFile, readlink } from 'node:fs/promises';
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
  kill(daemon: string): Promise<void>;
  /** Kills every process, and those of the pods under that cgroup. */
  crash(cgroup: string): Promise<void>;
  /** Starts the daemons that were killed, in their first order. */
  revive(isUp: (daemon: string) => Promise<unknown>): Promise<void>;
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

/** This process sees only the sandbox's own. Returns how many it found. */
async function killProcesses(holder: number, cgroup: string): Promise<number> {
  const network = await readlink(`/proc/${holder}/ns/net`);
  let found = 0;
  for (const pid of (await readdir('/proc')).map(Number).filter((each) => each && each !== holder)) {
    try {
      const isOnMachine = (await readlink(`/proc/${pid}/ns/net`)) === network;
      if (!isOnMachine && !(await readFile(`/proc/${pid}/cgroup`, 'utf8')).includes(`/${cgroup}/`)) continue;
      process.kill(pid, 'SIGKILL');
      found++;
    } catch {
      // The process has exited.
    }
  }
  return found;
}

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

  const commands = new Map<string, string[]>();
  const daemons = new Map<string, Daemon>();
  const start = (daemon: string, command: string[]): void => {
    commands.set(daemon, command);
    daemons.set(daemon, startDaemon(daemon, [...enter, ...command], directory));
  };
  const kill = async (daemon: string): Promise<void> => {
    await daemons.get(daemon)?.kill();
    daemons.delete(daemon);
  };
  return {
    name,
    directory,
    pid: holder.pid,
    enter,
    start,
    kill,
    async crash(cgroup) {
      await Promise.all([...daemons.keys()].map(kill));
      await waitFor(
        `every process of ${name} to die`,
        async () => (await killProcesses(holder.pid, cgroup)) === 0,
      );
    },
    async revive(isUp) {
      for (const [daemon, command] of commands) {
        if (daemons.has(daemon)) continue;
        start(daemon, command);
        await isUp(daemon);
      }
    },
    async until(what, command) {
      const probe = (): Promise<string> => {
        for (const daemon of daemons.values()) daemon.assertRunning();
        return run('env', [...enter, `HOME=${directory}`, ...command], { timeoutMs: 15_000 });
      };
      await waitFor(what, probe, { timeoutMs: 180_000 });
    },
  };
}
