import { expect, test } from 'vitest';
import { flinkClusterInterpreter } from './interpreter.ts';

test.each([
  ['RolledBack', 'Healthy'],
  ['InvalidSpec', 'Healthy'],
  ['TasksNotRunning', 'Unhealthy'],
  ['WaitingForPods', 'Unhealthy'],
])('a job that once proved itself, and is now %s, is %s', (reason, health) => {
  const conditions = [{ type: 'Ready', status: 'False', reason }];
  const status = {
    observedGeneration: 1,
    conditions,
    components: { job: { state: 'Running', healthy: true } },
  };
  expect(flinkClusterInterpreter.health!({ metadata: { generation: 1 }, status } as any)).toBe(health);
});

test('a cluster depends on the Secrets that its properties come from', () => {
  const flinkPropertiesFrom = [{ name: 's3.secret-key', secretKeyRef: { name: 'store', key: 'secret' } }];
  const spec = { image: { name: 'flink:1.20.0' }, jobManager: {}, taskManager: {}, flinkPropertiesFrom };
  expect(flinkClusterInterpreter.dependencies!({ metadata: {}, spec } as any)).toEqual([
    { apiVersion: 'v1', kind: 'Secret', name: 'store' },
  ]);
});
