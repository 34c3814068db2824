import { openCluster } from '../../sandbox/cluster.ts';
import { startFaultProxy } from '../../sandbox/fault-proxy.ts';
import { installCrds, startOperator } from '../../sandbox/operator.ts';

export type Stage = Awaited<ReturnType<typeof startStage>>;

/** A cluster with nodes, and the operator running against it through the fault proxy. */
export async function startStage(images: string[]) {
  const cluster = await openCluster({ images, progress: console.log });
  await installCrds(cluster.kubeconfig);
  const proxy = await startFaultProxy(cluster.kubeconfig);
  const start = (flags = ['--poll-seconds', '1']) => startOperator(proxy.kubeconfig, { flags });
  let operator = start();
  return {
    kubeconfig: cluster.kubeconfig,
    proxy,
    stopOperator: (signal?: NodeJS.Signals) => operator.stop(signal),
    async restartOperator(flags?: string[]) {
      await operator.stop();
      operator = start(flags);
    },
    async stop() {
      await operator.stop();
      await proxy.stop();
      await cluster.stop();
    },
  };
}
