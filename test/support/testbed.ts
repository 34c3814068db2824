import { afterAll, afterEach, beforeAll } from 'vitest';
import { openCluster } from '../../sandbox/cluster.ts';
import { startFaultProxy } from '../../sandbox/fault-proxy.ts';
import { spillwayImage } from '../../sandbox/images/spillway.ts';
import { installCrds, startOperator } from '../../sandbox/operator.ts';

export type Testbed = Awaited<ReturnType<typeof startTestbed>>;

/** A cluster with nodes, and the operator running against it through the fault proxy. */
async function startTestbed(images: string[], always: string[] = []) {
  const cluster = await openCluster({ images: [...images, spillwayImage.name], progress: console.log });
  await installCrds(cluster.kubeconfig);
  const proxy = await startFaultProxy(cluster.kubeconfig);
  const start = (flags = ['--poll-seconds', '1']) =>
    startOperator(proxy.kubeconfig, { flags: [...always, ...flags] });
  let operator = start();
  async function restartOperator(flags?: string[], signal?: NodeJS.Signals) {
    await operator.stop(signal);
    operator = start(flags);
  }
  return {
    kubeconfig: cluster.kubeconfig,
    proxy,
    restartOperator,
    log: () => operator.log,
    stopOperator: (signal?: NodeJS.Signals) => operator.stop(signal),
    /** Kills the operator after each write that it makes, before it hears the answer. Returns how often. */
    async crashingAtEachWrite(work: () => Promise<unknown>) {
      let kills = 0;
      let restarting = Promise.resolve();
      const crash = () =>
        restartOperator(undefined, 'SIGKILL').then(() => {
          kills++;
        });
      proxy.intercept(({ method, path }) => {
        if (method === 'GET' || path.includes('dryRun') || path.includes('/events')) return undefined;
        // An upload's answer is its only record, so if every one were lost nothing could go on.
        if (path.includes('/jars/') && proxy.requests.filter((each) => each.path === path).length > 2)
          return undefined;
        return { type: 'before-reply', run: () => (restarting = restarting.then(crash)) };
      });
      await work().finally(() => proxy.intercept());
      await restarting;
      return kills;
    },
    async stop() {
      await operator.stop();
      await proxy.stop();
      await cluster.stop();
    },
  };
}

/** One testbed for all tests of a file, with a fresh operator for each. */
export function useTestbed(images: string[], flags?: string[]): Testbed {
  const testbed = {} as Testbed;
  beforeAll(async () => void Object.assign(testbed, await startTestbed(images, flags)));
  afterEach(async ({ task }) => {
    if (task.result?.state === 'fail')
      console.error(
        testbed
          .log()
          .map(({ time, reason, msg, error }) => [time, reason, msg, error].join(' '))
          .join('\n'),
      );
    testbed.proxy.intercept();
    await testbed.restartOperator();
  });
  afterAll(() => testbed.stop?.());
  return testbed;
}
