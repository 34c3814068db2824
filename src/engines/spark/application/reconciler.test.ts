import { expect, test } from 'vitest';
import { application, merged } from '../../../../test/support/spark.ts';
import { applicationAdapter } from '../../../apis/apache-spark/application/index.ts';
import { callReconciler } from '../../../runtime/controller/call-reconciler.ts';
import { DEFAULT_SETTINGS } from '../../../runtime/settings/settings.ts';
import { describeFinding } from '../../../schema/finding.ts';
import type { SparkApplicationAdapter, SparkApplicationModel } from '../model/application.ts';
import type { SparkApplicationState } from '../model/state.ts';
import { checkDriver } from './checks.ts';
import { sparkApplicationReconciler } from './reconciler.ts';

/** Another API: it has its own labels, ids and field names, and stores the engine's state as it is. */
const other: SparkApplicationAdapter<any> = {
  ...applicationAdapter,
  nameLabel: 'example.com/app',
  toModel(resource): SparkApplicationModel {
    const model = applicationAdapter.toModel(resource);
    const selector = { 'example.com/app': resource.metadata.name };
    const podTemplates = { driver: ['driver', 'template'], executor: ['executor', 'template'] };
    return {
      ...model,
      naming: { selector, labels: {}, portsPolicy: 'ports', appId: (attempt) => `run-${attempt}` },
      fields: { ...model.fields, property: (key) => ['properties', key], suspend: ['paused'], podTemplates },
    };
  },
  readState: (resource) => resource.status?.engine ?? applicationAdapter.readState(resource),
  toStatus: (_, engine) => ({ engine, conditions: [] }),
};

/** The result of the last of these passes, and the children that they made. */
async function afterPasses(count: number, adapter: SparkApplicationAdapter<any>, spec: object) {
  const reconciler = sparkApplicationReconciler(adapter, {} as any);
  const resource = merged(application('pi', spec), { metadata: { uid: 'pi' } });
  const made: any[] = [];
  const ports: any = {
    children: { of: () => made, perform: (_: unknown, { wanted }: any) => made.push(wanted) },
    yieldWorker: (work: unknown) => work,
    settings: DEFAULT_SETTINGS,
    now: Date.now,
  };
  for (let i = 1; i < count; i++)
    resource.status = (await callReconciler(reconciler, resource, ports)).status;
  return { ...(await callReconciler(reconciler, resource, ports)), made };
}

test("children have the adapter's names and labels, and the state is stored where it says", async () => {
  const { made, status } = await afterPasses(2, other, {});
  expect(made.at(-1).metadata).toMatchObject({ name: 'run-0-driver', labels: { 'example.com/app': 'pi' } });
  expect(JSON.stringify(made)).not.toContain('spark.operator');
  const { current, driver } = (status as { engine: SparkApplicationState }).engine;
  expect([current?.phase, driver?.podName]).toEqual(['driverPending', 'run-0-driver']);
});

test("messages and findings name the adapter's fields", async () => {
  const { readiness } = await afterPasses(2, other, { suspend: true });
  expect(readiness.message).toBe('No driver starts while spec.paused is true');
  const sparkConf = { 'spark.kubernetes.driver.podTemplateFile': '/pod.yaml' };
  expect(checkDriver(other.toModel(application('pi', { sparkConf }))).map(describeFinding)).toEqual([
    expect.stringMatching(/^spec\.properties\[.*; use spec\.driver\.template$/),
  ]);
});

test('a spec that is too malformed for a model stalls with its findings', async () => {
  await expect(afterPasses(1, applicationAdapter, { jars: 5 })).rejects.toMatchObject({
    readiness: { reason: 'InvalidSpec', message: expect.stringContaining('spec.jars') },
  });
});
