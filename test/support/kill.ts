import type { Namespace } from './namespace.ts';

/**
 * Sends SIGKILL from outside the container, and returns when it did. `image` is any that is on the node and has a
 * shell.
 */
export async function killContainer(ns: Namespace, containerID: string, image: string): Promise<number> {
  // The others end with the first process, and may be gone before their own signal is sent.
  const script =
    'pids=$(grep -ls "$0" /proc/[0-9]*/cgroup | cut -d/ -f3); date +%s%3N; kill -9 $pids 2>/dev/null; [ -n "$pids" ]';
  const container = {
    name: 'kill',
    image,
    command: ['sh', '-c', script, containerID.split('//')[1]],
    securityContext: { privileged: true, runAsUser: 0 },
  };
  const name = `kill-${containerID.slice(-8)}`;
  const spec = { hostPID: true, restartPolicy: 'Never', containers: [container] };
  await ns.create({ apiVersion: 'v1', kind: 'Pod', metadata: { name }, spec });
  await ns.until('Pod', name, (found) => found.status.phase === 'Succeeded');
  return Number(await ns.kubectl(['logs', name]));
}
