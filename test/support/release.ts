// A sandbox in which the chart, and nothing else, runs the operator.
import { fileURLToPath } from 'node:url';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { startSandbox, type Sandbox } from '../../sandbox/cluster.ts';
import { spillwayImage } from '../../sandbox/images/spillway.ts';
import { kubectl } from '../../sandbox/kubectl.ts';
import type { LogLine } from '../../sandbox/operator.ts';
import { waitFor } from '../../sandbox/wait.ts';
import type { Namespace } from './namespace.ts';

const OPERATOR = 'app.kubernetes.io/name=spillway';

export const examples = (...files: string[]) =>
  files.flatMap((file) => ['-f', fileURLToPath(new URL(`../../examples/${file}`, import.meta.url))]);

/** One sandbox for a file. When a test fails, the state of its first cluster is printed. */
export function useSandbox(images: string[], clusters = 1): Sandbox {
  const sandbox = {} as Sandbox;
  beforeAll(async () => {
    Object.assign(sandbox, await startSandbox({ clusters, images: [...images, spillwayImage.name] }));
  });
  afterEach(async ({ task }) => {
    if (task.result?.state !== 'fail') return;
    const readiness = '{range .items[*]}{.metadata.name} {.status.conditions}{"\\n"}{end}';
    for (const args of [
      ['get', 'pods', '-A', '-o', 'wide'],
      ['get', 'events', '-A', '--field-selector', 'type=Warning'],
      ['get', 'spillway', '-A', '-o', `jsonpath=${readiness}`],
      ['logs', '-n', 'spillway', '-l', OPERATOR, '--tail=60'],
    ])
      console.error(await kubectl(sandbox.clusters[0]!.kubeconfig, args).catch(String));
  });
  afterAll(() => sandbox.stop?.());
  return sandbox;
}

/** The pods of the release in `home`. Its Lease is in `leases`. */
export function replicasIn(home: Namespace, leases = home) {
  const pods = () => home.list('Pod', OPERATOR);
  const logOf = async (pod: string): Promise<LogLine[]> =>
    (await home.kubectl(['logs', pod]))
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  const metricsOf = (pod: string) =>
    home.kubectl(['get', '--raw', `/api/v1/namespaces/${home.name}/pods/${pod}:8080/proxy/metrics`]);
  return {
    pods,
    logOf,
    async leader() {
      const { spec } = await leases.until('Lease', 'spillway', (lease) => lease.spec.holderIdentity);
      return { identity: spec.holderIdentity as string, pod: spec.holderIdentity.split('_')[0] as string };
    },
    /** The check at start-up found nothing missing, and no request since was forbidden. */
    async expectNothingForbidden() {
      const running = await pods();
      expect(running).toHaveLength(2);
      for (const { metadata } of running) {
        await waitFor('the check', async () =>
          (await logOf(metadata.name)).some(({ msg }) => msg === 'CRDs and permissions are in place'),
        );
        expect(await metricsOf(metadata.name)).not.toContain('code="403"');
      }
    },
  };
}
