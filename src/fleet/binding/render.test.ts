import { expect, test } from 'vitest';
import { renderWork } from './render.ts';

const task = (purgeMode: string, more: object = {}) => ({
  fromCluster: 'a',
  purgeMode,
  preservedLabelState: { job: 'id' },
  ...more,
});

test.each<[string, object[], string[], string | undefined]>([
  ['the last task is Directly', [task('Gracefully'), task('Directly')], ['b'], 'id'],
  ['only an earlier one is', [task('Directly'), task('Gracefully')], ['b'], undefined],
  ['there are two targets', [task('Directly')], ['b', 'c'], undefined],
  [
    'the target was there before',
    [task('Directly', { clustersBeforeFailover: ['a', 'b'] })],
    ['b'],
    undefined,
  ],
])('preserved state, when %s', (_, gracefulEvictionTasks, clusters, label) => {
  const metadata = { name: 'a', namespace: 'ns', labels: { 'argocd.argoproj.io/instance': 'app' } };
  const observation: any = {
    template: { apiVersion: 'v1', kind: 'ConfigMap', metadata },
    interpreter: {},
    overrides: [],
    works: new Map(),
  };
  const binding: any = {
    metadata,
    spec: {
      conflictResolution: 'Abort',
      gracefulEvictionTasks,
      clusters: clusters.map((name) => ({ name })),
    },
  };
  const { labels } = renderWork(observation, binding, { name: 'b' }, {} as any).spec.workload!.manifests![0]!
    .metadata;
  expect(labels?.job).toBe(label);
  expect(labels).not.toHaveProperty(['argocd.argoproj.io/instance']);
});
