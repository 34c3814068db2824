import type { KubeObject, Resource } from '../../src/schema/object.ts';
import { bindingKinds, workKind } from '../../src/fleet/model/kinds.ts';
import { workNamespace } from '../../src/fleet/model/names.ts';
import { ensureNamespace } from '../../src/fleet/writes.ts';
import { DEPLOYMENTS } from '../../src/kube/resources.ts';
import { timeUntilCopied, withFleet, type Fleet } from '../fleet-rig.ts';
import { follow, inParallel, NAMESPACE } from '../rig.ts';
import { median, percentile, type Row } from '../row.ts';
import { withSettledHub, type HubStartup } from '../settled-hub.ts';

type Sample = HubStartup & Record<'floorSeconds' | 'editP99' | 'restartSeconds' | 'restartWrites', number>;
type Deployment = KubeObject & { spec: { replicas: number } };

/** An object that the hub made, and the index of its server: 0 for the hub's. */
interface Made {
  site: number;
  resource: Resource;
  object: KubeObject;
}

const EDITS = 100;
const REPLICAS = 5;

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

function measureHub(
  fleet: Fleet,
  count: number,
): Promise<{ sample: Omit<Sample, 'floorSeconds'>; made: Made[] }> {
  return withSettledHub(fleet, count, [], async ({ names, startup, allWrites, relaunch }) => {
    const made = await listMade(fleet);
    const editP99 = percentile(await timeEdits(fleet, names.slice(0, EDITS)), 99);
    const settled = await allWrites();
    const restartSeconds = await relaunch();
    return {
      sample: { ...startup, editP99, restartSeconds, restartWrites: (await allWrites()) - settled },
      made,
    };
  });
}

/** Deployments under one policy, to three members. The floor creates each binding, Work and copy once. */
export const hub: Row<Sample> = {
  name: 'Hub',
  async measure({ clusters: count }) {
    const { sample, made } = await withFleet((fleet) => measureHub(fleet, count));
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
