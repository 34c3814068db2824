// The sandbox's promises to its host: it is cut off from the network, and leaves nothing behind.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { cacheDirectory } from '../../sandbox/cache.ts';
import { type Sandbox, startSandbox } from '../../sandbox/cluster.ts';
import { run } from '../../sandbox/command.ts';
import { startSandboxProcess } from '../../sandbox/host/sandbox-process.ts';
import { outlet, pauseImageName } from '../../sandbox/inside/protocol.ts';
import { kubectl } from '../../sandbox/kubectl.ts';
import { waitFor } from '../../sandbox/wait.ts';

const workload = (greeting: string) => `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: site }
spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
---
apiVersion: v1
kind: Service
metadata: { name: web }
spec: { selector: { app: web }, ports: [{ port: 80 }] }
---
apiVersion: v1
kind: Pod
metadata: { name: web, labels: { app: web } }
spec:
  volumes: [{ name: site, persistentVolumeClaim: { claimName: site } }]
  containers:
    - name: web
      image: ${pauseImageName}
      command: [/busybox, sh, -c, 'echo ${greeting} >/site/index.html && httpd -f -h /site']
      volumeMounts: [{ name: site, mountPath: /site }]
`;

async function runWorkload(kubeconfig: string, greeting = 'hello') {
  await kubectl(kubeconfig, ['apply', '-f', '-'], { input: workload(greeting) });
  await kubectl(kubeconfig, ['wait', '--for=condition=Ready', 'pod/web', '--timeout=100s']);
}

const lines = (text: string) => text.split('\n').filter((line) => line !== '');

async function processTable() {
  return lines(await run('ps', ['-ewwo', 'pid=,ppid=,stat=,args='])).flatMap((line) => {
    const [pid, parent, state, ...args] = line.trim().split(/\s+/);
    return state!.startsWith('Z')
      ? []
      : [{ pid: Number(pid), parent: Number(parent), command: args.join(' ') }];
  });
}

async function cgroupsOf(runDirectory: string) {
  return lines(
    await run('find', ['/sys/fs/cgroup', '-maxdepth', '2', '-name', `${basename(runDirectory)}*`]),
  );
}

/** All that a live sandbox holds. Its orphans stay under isolate.sh, because it has its own process 1. */
async function footprintOf(kubeconfig: string) {
  const runDirectory = dirname(dirname(kubeconfig));
  const table = await processTable();
  const processes = table.filter(({ command }) => command.includes(`isolate.sh ${runDirectory}`));
  for (const { pid } of processes) processes.push(...table.filter(({ parent }) => parent === pid));
  const pidsOf = (program: string) =>
    processes.filter(({ command }) => command.includes(program)).map(({ pid }) => pid);
  expect(pidsOf('httpd')).not.toEqual([]);
  expect(await cgroupsOf(runDirectory)).not.toEqual([]);
  return { runDirectory, processes, pidsOf };
}

type Footprint = Awaited<ReturnType<typeof footprintOf>>;

/** A namespace lives on only through a process or a mount, so these cover namespaces too. */
async function leftoversOf({ runDirectory, processes }: Footprint) {
  const alive = (await processTable()).filter(({ pid, command }) =>
    processes.some((old) => old.pid === pid && old.command === command),
  );
  const mounts = lines(readFileSync('/proc/mounts', 'utf8')).filter((mount) => !hostMounts.includes(mount));
  return [
    ...alive.map(({ command }) => `process ${command}`),
    ...mounts
      .filter((mount) => /spillway|nsfs|containerd|kubelet/.test(mount))
      .map((mount) => `mount ${mount}`),
    ...(await cgroupsOf(runDirectory)),
    ...(existsSync(runDirectory) ? [runDirectory] : []),
  ];
}

async function untilNothingLeft(footprint: Footprint) {
  await waitFor('the sandbox to vanish', async () => {
    expect(await leftoversOf(footprint)).toEqual([]);
    return true;
  });
}

/** What a kubelet or containerd would change on a host of its own. */
function hostState() {
  const settings = ['vm/overcommit_memory', 'kernel/panic', 'kernel/panic_on_oops', 'net/ipv4/ip_forward'];
  const paths = [
    '/var/lib/kubelet',
    '/var/lib/cni',
    '/var/log/containers',
    '/run/containerd',
    '/opt/containerd',
  ];
  return {
    settings: settings.map((setting) => readFileSync(`/proc/sys/${setting}`, 'utf8')),
    paths: [...paths, '/usr/libexec/kubernetes', '/etc/cni'].filter((path) => existsSync(path)),
    interfaces: readdirSync('/sys/class/net'),
  };
}

const hostMounts = lines(readFileSync('/proc/mounts', 'utf8'));

describe('two clusters side by side', () => {
  const hostBefore = hostState();
  let sandbox: Sandbox;
  let footprint: Footprint;

  beforeAll(async () => {
    sandbox = await startSandbox({ clusters: 2 });
    await Promise.all(sandbox.clusters.map(({ kubeconfig, name }) => runWorkload(kubeconfig, name)));
    footprint = await footprintOf(sandbox.clusters[0]!.kubeconfig);
  });

  afterAll(() => sandbox?.stop());

  it('have their own DNS, Services and volumes', async () => {
    expect(sandbox.clusters.map(({ name }) => name)).toEqual(['cluster1', 'cluster2']);
    for (const { kubeconfig, name } of sandbox.clusters) {
      const get = ['exec', 'web', '--', '/busybox', 'wget', '-qO-', 'http://web.default.svc.cluster.local'];
      expect(await waitFor('the Service', () => kubectl(kubeconfig, get))).toBe(`${name}\n`);
      expect(await kubectl(kubeconfig, ['get', 'pvc', 'site', '-o', 'jsonpath={.status.phase}'])).toBe(
        'Bound',
      );
    }
  });

  it('listen on the host at one loopback port each', async () => {
    const addresses = lines(await run('ss', ['--no-header', '-tulnp']))
      .filter((line) => footprint.processes.some(({ pid }) => line.includes(`pid=${pid},`)))
      .map((line) => line.split(/\s+/)[4]);
    const loopback = expect.stringMatching(/^127\.0\.0\.1:\d+$/);
    expect(addresses).toEqual([loopback, loopback]);
  });

  it('have no route off the machine', async () => {
    const inside = (pid: number, ...command: string[]) =>
      run('nsenter', [`--target=${pid}`, '--net', ...command]);
    const hub = footprint.pidsOf('supervisor.ts').at(-1)!;

    // isolate.sh only waits; everything under it is off the host's network.
    const hostNetwork = readlinkSync('/proc/self/ns/net');
    const onHostNetwork = footprint.processes.filter(
      ({ pid }) => existsSync(`/proc/${pid}`) && readlinkSync(`/proc/${pid}/ns/net`) === hostNetwork,
    );
    expect(onHostNetwork).toEqual([footprint.processes[0]]);

    expect(lines(await inside(hub, 'ip', 'route'))).toEqual([
      expect.stringMatching(/^10\.77\.0\.0\/24 dev hub /),
    ]);
    expect(await inside(hub, 'ip', '-6', 'route', 'show', 'default')).toBe('');
    expect(await inside(hub, 'cat', '/proc/sys/net/ipv4/ip_forward')).toBe('0\n');
    // By the program, since the shell that watches over a kubelet has its path as an argument.
    const kubelets = footprint.processes.filter(({ command }) => /^\S+\/kubelet /.test(command));
    expect(kubelets).toHaveLength(2);
    for (const { pid } of kubelets) {
      expect((await inside(pid, 'ip', 'route', 'show', 'default')).trim()).toBe(
        'default via 10.77.0.1 dev eth0',
      );
    }
  });

  it("reach a port of the host's loopback only while it is exposed to them", async () => {
    const server = createServer((_, response) => response.end('from the host'));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    const { port } = server.address() as AddressInfo;
    const get = ['exec', 'web', '--', '/busybox', 'wget', '-qO-', `http://${outlet.host}:${port}`];
    const answers = () =>
      Promise.all(sandbox.clusters.map(({ kubeconfig }) => kubectl(kubeconfig, get).catch(() => 'nothing')));

    expect(await answers()).toEqual(['nothing', 'nothing']);
    const withdraw = await sandbox.clusters[0]!.expose(port);
    expect(await answers()).toEqual(['from the host', 'nothing']);
    onTestFinished(await sandbox.clusters[1]!.expose(port));
    withdraw();
    expect(await answers()).toEqual(['nothing', 'from the host']);
  });

  it("leave the host's settings, directories and interfaces as they were", () => {
    expect(hostState()).toEqual(hostBefore);
  });

  it('are not swept by another sandbox', async () => {
    await startSandboxProcess().stop();
    for (const { kubeconfig } of sandbox.clusters) {
      expect(await kubectl(kubeconfig, ['exec', 'web', '--', '/busybox', 'echo', 'alive'])).toBe('alive\n');
    }
  });

  it('have left nothing by the time stop() returns', async () => {
    await sandbox.stop();
    expect(await leftoversOf(footprint)).toEqual([]);
  });
});

describe('a sandbox whose owner dies', () => {
  async function startOwner() {
    const script = `
      import { startSandbox } from '${new URL('../../sandbox/cluster.ts', import.meta.url).href}';
      console.log((await startSandbox()).clusters[0].kubeconfig);`;
    // In a process group of its own, as a shell would run it.
    const owner = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '--eval', script], {
      detached: true,
      stdio: ['ignore', 'pipe', 'inherit'],
      timeout: 600_000,
    });
    onTestFinished(() => void owner.kill('SIGKILL'));
    const kubeconfig = String(await once(owner.stdout, 'data')).trim();
    await runWorkload(kubeconfig);
    return { group: -owner.pid!, footprint: await footprintOf(kubeconfig) };
  }

  it.each(['SIGINT', 'SIGKILL'])('leaves nothing after %s', async (signal) => {
    const { group, footprint } = await startOwner();
    process.kill(group, signal);
    await untilNothingLeft(footprint);
  });

  it('is swept by the next one if its isolate.sh was killed too', async () => {
    const { group, footprint } = await startOwner();
    process.kill(footprint.processes[0]!.pid, 'SIGKILL');
    process.kill(group, 'SIGKILL');
    await waitFor('its processes to end', async () =>
      (await leftoversOf(footprint)).every((leftover) => !leftover.startsWith('process')),
    );
    expect(await leftoversOf(footprint)).toContain(footprint.runDirectory);

    await startSandboxProcess().stop();
    expect(await leftoversOf(footprint)).toEqual([]);
  });
});

describe('the up and down commands', () => {
  // With a cache of its own, so as not to meet a sandbox that the developer has left up.
  it('leave one sandbox running however often up is run, and then nothing', async () => {
    const cache = mkdtempSync(join(tmpdir(), 'spillway-cache-'));
    for (const entry of readdirSync(cacheDirectory()).filter((name) => /-[0-9a-f]{12}$/.test(name))) {
      symlinkSync(join(cacheDirectory(), entry), join(cache, entry));
    }
    const main = (...args: string[]) =>
      run(process.execPath, ['--import', 'tsx', 'sandbox/main.ts', ...args], {
        env: { SPILLWAY_CACHE: cache },
        timeoutMs: 600_000,
      });
    onTestFinished(async () => {
      await main('down');
      rmSync(cache, { recursive: true });
    });
    const up = async () => /KUBECONFIG=(\S+)/.exec(await main('up', '--images='))![1]!;

    const [kubeconfig, concurrent] = await Promise.all([up(), up()]);
    expect([concurrent, await up()]).toEqual([kubeconfig, kubeconfig]);
    await expect(main('up', '--clusters=2')).rejects.toThrow('already up');
    await runWorkload(kubeconfig);
    const footprint = await footprintOf(kubeconfig);

    await main('down');
    expect(await leftoversOf(footprint)).toEqual([]);
    expect(await main('down')).toBe('No sandbox is up.\n');
  });
});
