// Reads the CPU time, memory and write counts of the operator and the API server.
import { readFileSync } from 'node:fs';
import type { KubeClient } from '../src/kube/client.ts';
import { readText } from '../src/kube/transport.ts';

const TICKS_PER_SECOND = 100;
// The API server writes these by itself: its own Lease, and one IPAddress for each Service address.
const OWN_WRITES = /resource="(leases|ipaddresses)"/;
// Reviews of permissions are POSTs that store nothing.
const REVIEWS = /group="authorization\.k8s\.io"/;
const WRITE = /^apiserver_request_total\{.*verb="(POST|PUT|PATCH|APPLY|DELETE)"/;

interface ProcessUsage {
  residentMib: number;
  peakMib: number;
  cpuSeconds: number;
}

export function processUsage(pid: number): ProcessUsage {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  const mib = (field: string): number => Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1]) / 1024;
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  const [user, system] = stat
    .slice(stat.lastIndexOf(')') + 2)
    .split(' ')
    .slice(11, 13);
  return {
    residentMib: mib('VmRSS'),
    peakMib: mib('VmHWM'),
    cpuSeconds: (Number(user) + Number(system)) / TICKS_PER_SECOND,
  };
}

/** The API server's own totals since it started. Refused writes count too. */
export async function serverUsage(client: KubeClient): Promise<{ writes: number; cpuSeconds: number }> {
  const text = await client.exchange(
    { method: 'GET', path: '/metrics', headers: { accept: 'text/plain' }, timeoutMs: 30_000 },
    ({ body }) => readText(body),
  );
  const sum = (matches: (line: string) => boolean): number =>
    text
      .split('\n')
      .filter(matches)
      .reduce((total, line) => total + Number(line.slice(line.lastIndexOf(' '))), 0);
  return {
    writes: sum((line) => WRITE.test(line) && !OWN_WRITES.test(line) && !REVIEWS.test(line)),
    cpuSeconds: sum((line) => line.startsWith('process_cpu_seconds_total ')),
  };
}
