import { startOperator, type Operator } from '../../sandbox/operator.ts';
import { toolPath } from '../../sandbox/tools.ts';
import type { KubeObject, Resource } from '../../src/api/object.ts';
import { bindingKinds, propagationKinds, workKind } from '../../src/fleet/model/kinds.ts';
import { workNamespace } from '../../src/fleet/model/names.ts';
import { ensureNamespace } from '../../src/fleet/writes.ts';
import { DEPLOYMENTS } from '../../src/kube/resources.ts';
import { timeUntilCopied, withFleet, type Fleet } from '../fleet-rig.ts';
import { follow, inParallel, NAMESPACE } from '../rig.ts';
import { median, percentile, type Row } from '../row.ts';
import { settledWrites, untilExit, untilIdle } from '../settled.ts';
import { processUsage, serverUsage } from '../usage.ts';

type Sample = Record<
  | 'seconds'
  | 'settledSeconds'
  | 'floorSeconds'
  | 'writes'
  | 'loadedMib'
  | 'editP99'
  | 'restartSeconds'
  | 'restartWrites',
  number
>;
type Deployment = KubeObject & { spec: { replicas: number } };

/** An object that the hub made, and the index of its server: 0 for the hub's. */
interface Made {
  site: number;
  resource: Resource;
  object: KubeObject;
}

const EDITS = 100;
const REPLICAS = 5;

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

async function listMade({ hub, members }: Fleet): Promise<Made[]> {
  const sources: [number, Resource][] = [
    [0, bindingKinds[0].resource],
    [0, workKind.resource],
    ...members.map((_, index): [number, Resource] => [index + 1, DEPLOYMENTS]),
  ];
  const lists = sources.map(async ([site, resource]) => {
    const { items } = await (members[site - 1] ?? hub).client.list<KubeObject & { spec: object }>(
      resource,
      undefined,
      {},
    );
    return items.map(({ metadata: { name, namespace, labels, annotations }, spec }) => ({
      site,
      resource,
      object: {
        apiVersion: resource.apiVersion,
        kind: resource.kind,
        metadata: { name, namespace, labels, annotations },
        spec,
      },
    }));
  });
  return (await Promise.all(lists)).flat();
}

async function timeEdits({ hub, members }: Fleet, names: string[]): Promise<number[]> {
  const awaited = new Map<string, () => void>();
  const watches = await Promise.all(
    members.map((member) =>
      follow<Deployment>(member, DEPLOYMENTS, ({ metadata, spec }) => {
        if (spec.replicas === REPLICAS) awaited.get(`${member.name} ${metadata.name}`)?.();
      }),
    ),
  );
  const latencies: number[] = [];
  for (const name of names) {
    const seen = members.map(
      (member) => new Promise<void>((resolve) => awaited.set(`${member.name} ${name}`, resolve)),
    );
    const sentAt = performance.now();
    await hub.client.patch(DEPLOYMENTS, { namespace: NAMESPACE, name }, { spec: { replicas: REPLICAS } });
    await Promise.race([Promise.all(seen), ...watches.map(({ failed }) => failed)]);
    latencies.push(performance.now() - sentAt);
  }
  await Promise.all(watches.map(({ close }) => close()));
  return latencies;
}

async function measureHub(
  fleet: Fleet,
  names: string[],
): Promise<{ sample: Omit<Sample, 'floorSeconds'>; made: Made[] }> {
  const node = await toolPath('node');
  const launch = (): Operator =>
    startOperator(fleet.hub.server.kubeconfig, { node, flags: ['--role', 'hub', '--http-port', '0'] });
  const allWrites = async (): Promise<number> => {
    await settledWrites(fleet.hub);
    const usages = await Promise.all([fleet.hub, ...fleet.members].map(({ client }) => serverUsage(client)));
    return usages.reduce((sum, { writes }) => sum + writes, 0);
  };
  // Once beforehand, so that the members are known, as in a fleet that has been running.
  let operator = launch();
  try {
    await untilIdle(operator);
    await allWrites();
    await operator.stop();
    await createTemplates(fleet, names);
    const before = await allWrites();
    let launchedAt = 0;
    // Nothing is asked of the hub while the clock runs: answering would cost it a tenth of its time.
    const seconds = await timeUntilCopied(fleet, names.length, () => {
      launchedAt = performance.now();
      return untilExit((operator = launch()));
    });
    await untilIdle(operator);
    const settledSeconds = (performance.now() - launchedAt) / 1000;
    const writes = ((await allWrites()) - before) / names.length;
    const loadedMib = processUsage(operator.pid).residentMib;
    const made = await listMade(fleet);
    const editP99 = percentile(await timeEdits(fleet, names.slice(0, EDITS)), 99);

    const settled = await allWrites();
    await operator.stop();
    const startedAt = performance.now();
    await untilIdle((operator = launch()));
    const restartSeconds = (performance.now() - startedAt) / 1000;
    return {
      sample: {
        seconds,
        settledSeconds,
        writes,
        loadedMib,
        editP99,
        restartSeconds,
        restartWrites: (await allWrites()) - settled,
      },
      made,
    };
  } finally {
    await operator.stop();
  }
}

/** Deployments under one policy, to three members. The floor creates each binding, Work and copy once. */
export const hub: Row<Sample> = {
  name: 'Hub',
  async measure({ clusters: count }) {
    const names = Array.from({ length: count }, (_, index) => `bench-${index}`);
    const { sample, made } = await withFleet((fleet) => measureHub(fleet, names));
    const floorSeconds = await withFleet(async (fleet) => {
      const clientOf = (site: number): Fleet['hub']['client'] =>
        (fleet.members[site - 1] ?? fleet.hub).client;
      for (const { name } of fleet.members) await ensureNamespace(fleet.hub.client, workNamespace(name));
      return timeUntilCopied(fleet, count, () =>
        inParallel(made, ({ site, resource, object }) => clientOf(site).create(resource, object)),
      );
    });
    return { ...sample, floorSeconds };
  },
  summarize(samples) {
    const of = (figure: keyof Sample): number => median(samples, (sample) => sample[figure]);
    const floor = Math.min(...samples.map(({ floorSeconds }) => floorSeconds));
    return [
      { name: 'until all members have them', value: of('seconds'), unit: 's' },
      { name: 'floor', value: floor, unit: 's' },
      { name: 'over the floor', value: of('seconds') / floor, unit: '×', atMost: 2 },
      { name: 'until every status is written', value: of('settledSeconds'), unit: 's' },
      { name: 'writes for each template', value: of('writes'), unit: '', atMost: 15 },
      { name: 'memory', value: of('loadedMib'), unit: 'MiB', atMost: 200 },
      { name: 'one edit, p99', value: of('editP99'), unit: 'ms', atMost: 200 },
      { name: 'restart, ready and idle', value: of('restartSeconds'), unit: 's', atMost: 5 },
      {
        name: 'restart, writes',
        value: Math.max(...samples.map(({ restartWrites }) => restartWrites)),
        unit: '',
        atMost: 0,
      },
    ];
  },
};
