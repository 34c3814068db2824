// The program that runs inside a sandbox's namespaces. It starts clusters on request, then serves their relays and
// volumes. It never cleans up: when it exits, the kernel and isolate.sh do.
import { once } from 'node:events';
import { createServer, type Server } from 'node:net';
import { bringUpCluster } from './bring-up.ts';
import { addressesOf, createHub } from './network.ts';
import {
  outlet,
  outletSocket,
  type ClusterRequest,
  type ClusterReport,
  type Fault,
  type FaultRequest,
  type OutletRequest,
} from './protocol.ts';
import { relay } from './relay.ts';

type SupervisorRequest = ClusterRequest | FaultRequest | OutletRequest;

process.on('disconnect', () => process.exit());
if (!process.connected) process.exit();

const breakers = new Map<string, (fault: Fault) => Promise<void>>();
/** Each cluster's directory, by the address of its node, behind which its pods are masqueraded. */
const directories = new Map<string | undefined, string>();
const outletPorts = new Set<number>();

async function openOutlet(port: number): Promise<void> {
  if (outletPorts.has(port)) return;
  outletPorts.add(port);
  const listener = createServer().listen({ ...outlet, port });
  relay(listener, ({ remoteAddress }) => {
    const directory = directories.get(remoteAddress);
    return { path: directory ? outletSocket(directory, port) : '/dev/null' };
  });
  await once(listener, 'listening');
}

const hub = createHub().then(() => openOutlet(outlet.port));

async function handle(request: SupervisorRequest, listener: Server): Promise<void> {
  await hub;
  if ('fault' in request) return breakers.get(request.name)?.(request.fault);
  if ('port' in request) return openOutlet(request.port);
  directories.set(addressesOf(request.number).node, request.directory);
  breakers.set(request.name, await bringUpCluster(request, listener));
}

process.on('message', (request: SupervisorRequest, listener) => {
  const id = 'id' in request ? request.id : request.name;
  const report = (message: ClusterReport): unknown => process.send?.(message);
  handle(request, listener as Server).then(
    () => report({ id }),
    (error: Error) => report({ id, failure: error.message }),
  );
});
