// The program that runs inside a sandbox's namespaces. It starts clusters as ordered, then serves their
// relays and volumes. It never cleans up: when it exits, the kernel and the keeper do.
import type { Server } from 'node:net';
import { bringUpCluster } from './bring-up.ts';
import { createHub } from './network.ts';
import type { ClusterOrder, ClusterReport } from './protocol.ts';

process.on('disconnect', () => process.exit());
if (!process.connected) process.exit();

const hub = createHub();

process.on('message', (order: ClusterOrder, listener) => {
  const report = (message: ClusterReport): unknown => process.send?.(message);
  hub
    .then(() => bringUpCluster(order, listener as Server))
    .then(
      () => report({ name: order.name }),
      (error: Error) => report({ name: order.name, failure: error.message }),
    );
});
