import type { KubeObject, Resource } from '../../src/schema/object.ts';
import { CONFIG_MAPS, PODS, SECRETS } from '../../src/kube/resources.ts';
import { inParallel, NAMESPACE } from '../rig.ts';
import { median, type Row } from '../row.ts';
import { settledWrites, untilIdle } from '../settled.ts';
import { processUsage } from '../usage.ts';

const TEXT = 'x'.repeat(1024);
const CONTENTS: [Resource, object][] = [
  [PODS, { spec: { containers: [{ name: 'main', image: 'nginx' }] } }],
  [SECRETS, { stringData: { text: TEXT } }],
  [CONFIG_MAPS, { data: { text: TEXT } }],
];

/** Ten pods, ten Secrets and ten ConfigMaps that are not ours for each cluster. They stay, so this row comes last. */
export const bystanders: Row<{ grownMib: number; restartedMib: number }> = {
  name: "Others' objects",
  async measure(run) {
    const settled = await run.settled();
    const relaunched = async (): Promise<number> => {
      const { operator } = await settled.relaunch();
      await untilIdle(operator);
      await settledWrites(settled.rig);
      return operator.pid;
    };
    const pid = await relaunched();
    const before = processUsage(pid).residentMib;
    const names = Array.from({ length: 10 * run.clusters }, (_, i) => `other-${i}`);
    for (const [resource, content] of CONTENTS) {
      await inParallel(names, (name) => {
        const metadata = { namespace: NAMESPACE, name, labels: { app: name } };
        const object = { apiVersion: resource.apiVersion, kind: resource.kind, metadata, ...content };
        return settled.rig.client.create<KubeObject>(resource, object);
      });
    }
    const grownMib = processUsage(pid).residentMib - before;
    return { grownMib, restartedMib: processUsage(await relaunched()).residentMib };
  },
  summarize: (samples) => [
    {
      name: 'memory that they add',
      value: median(samples, ({ grownMib }) => grownMib),
      unit: 'MiB',
      atMost: 2,
    },
    {
      name: 'memory after a restart',
      value: median(samples, ({ restartedMib }) => restartedMib),
      unit: 'MiB',
      atMost: 200,
    },
  ],
};
