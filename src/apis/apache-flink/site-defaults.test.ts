// The whole operator, in memory, under a site's defaults that change.
//
// Modules that first load under its fake timers must not reach other files. Options that differ get it a worker of its own.
// @vitest-environment-options {"ownWorker":true}
import { expect, onTestFinished, test } from 'vitest';
import { Lifecycle } from '../../../test/golden/lifecycle.ts';
import { flinkDeployment } from '../../../test/support/flink-deployment.ts';
import { NO_DEFAULTS, setSiteDefaults } from './site-defaults.ts';

test('new defaults reach only a launch that an edit or a nonce asks for', async () => {
  onTestFinished(() => setSiteDefaults(NO_DEFAULTS));
  const useDefault = (value: number) =>
    setSiteDefaults({ ...NO_DEFAULTS, flinkConfiguration: { 'site.value': String(value) } });
  const manifest = flinkDeployment('orders');
  const seen: string[] = [];
  await Lifecycle.record(
    'flink',
    async (life) => {
      const look = () => {
        const { currentRevision } = life.server.get('FlinkDeployment', 'orders').status.spillway.revision;
        const { data } = life.server.get('ConfigMap', 'flink-config-orders');
        seen.push(
          `launch ${currentRevision.split('-').at(-1)}, ${/site.value: \d/.exec(data['flink-conf.yaml'])?.[0]}`,
        );
      };
      const edit = (spec: object) => life.edit(manifest, { spec }, 30).then(look);
      useDefault(1);
      await life.create(manifest, 20);
      useDefault(2);
      await edit({ job: { upgradeMode: 'last-state' } });
      await life.edit(manifest, { spec: { job: { state: 'suspended' } } }, 20);
      await edit({ job: { state: 'running' } });
      await edit({ restartNonce: 1 });
      useDefault(3);
      await edit({ job: { args: ['a'] } });
      useDefault(4);
      await edit({ job: { args: null } });
    },
    ['apache-flink'],
  );
  expect(seen).toEqual([
    'launch 1, site.value: 1',
    'launch 2, site.value: 1',
    'launch 3, site.value: 2',
    'launch 4, site.value: 3',
    'launch 5, site.value: 4',
  ]);
});
