// Measures a hub from its start until it has nothing left to write.
import { startOperator, type Operator } from '../sandbox/operator.ts';
import { toolPath } from '../sandbox/tools.ts';
import type { Resource } from '../src/schema/object.ts';
import { propagationKinds } from '../src/fleet/model/kinds.ts';
import { DEPLOYMENTS } from '../src/kube/resources.ts';
import { timeUntilCopied, type Fleet } from './fleet-rig.ts';
import { inParallel, NAMESPACE } from './rig.ts';
import { settledWrites, untilExit, untilIdle } from './settled.ts';
import { processUsage, serverUsage } from './usage.ts';

/** `writes` is for each template. */
export type HubStartup = Record<'seconds' | 'settledSeconds' | 'writes' | 'idleMib' | 'loadedMib', number>;

interface SettledHub {
  names: string[];
  startup: HubStartup;
  /** Of all four servers, once the hub's have stopped. */
  allWrites: () => Promise<number>;
  /** Resolves to the seconds that a new process takes to be idle. */
  relaunch: () => Promise<number>;
}

async function createTemplates({ hub: { client } }: Fleet, names: string[]): Promise<void> {
  const create = (
    { apiVersion, kind, ...resource }: Resource,
    name: string,
    spec: object,
  ): Promise<unknown> =>
    client.create(
      { apiVersion, kind, ...resource },
      { apiVersion, kind, metadata: { namespace: NAMESPACE, name }, spec },
    );
  const { apiVersion, kind } = DEPLOYMENTS;
  await create(propagationKinds[0].resource, 'all', { resourceSelectors: [{ apiVersion, kind }] });
  await inParallel(names, (name) => {
    const labels = { app: name };
    const template = { metadata: { labels }, spec: { containers: [{ name: 'main', image: 'nginx' }] } };
    return create(DEPLOYMENTS, name, { selector: { matchLabels: labels }, template });
  });
}

/** Starts the bundled hub over that many new templates, and measures it on the way. */
export async function withSettledHub<T>(
  fleet: Fleet,
  count: number,
  flags: string[],
  work: (hub: SettledHub) => Promise<T>,
): Promise<T> {
  const names = Array.from({ length: count }, (_, index) => `bench-${index}`);
  const node = await toolPath('node');
  const launch = (): Operator =>
    startOperator(fleet.hub.server.kubeconfig, {
      node,
      flags: ['--role', 'hub', '--http-port', '0', ...flags],
    });
  const allWrites = async (): Promise<number> => {
    await settledWrites(fleet.hub);
    const usages = await Promise.all([fleet.hub, ...fleet.members].map(({ client }) => serverUsage(client)));
    return usages.reduce((sum, { writes }) => sum + writes, 0);
  };
  // Once beforehand, so that the members are known, as in a fleet that has been running.
  let operator = launch();
  const relaunch = async (): Promise<number> => {
    await operator.stop();
    const startedAt = performance.now();
    await untilIdle((operator = launch()));
    return (performance.now() - startedAt) / 1000;
  };
  try {
    await untilIdle(operator);
    await allWrites();
    const idleMib = processUsage(operator.pid).residentMib;
    await operator.stop();
    await createTemplates(fleet, names);
    const before = await allWrites();
    let launchedAt = 0;
    // Nothing is asked of the hub while the clock runs: answering would cost it a tenth of its time.
    const seconds = await timeUntilCopied(fleet, count, () => {
      launchedAt = performance.now();
      return untilExit((operator = launch()));
    });
    await Promise.race([untilIdle(operator), untilExit(operator)]);
    const settledSeconds = (performance.now() - launchedAt) / 1000;
    const writes = ((await allWrites()) - before) / count;
    const loadedMib = processUsage(operator.pid).residentMib;
    const startup = { seconds, settledSeconds, writes, idleMib, loadedMib };
    return await work({ names, startup, allWrites, relaunch });
  } finally {
    await operator.stop();
  }
}
