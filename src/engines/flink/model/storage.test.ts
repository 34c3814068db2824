import { expect, test } from 'vitest';
import { modelOf } from '../../../../test/support/flink-cluster.ts';
import { isDurable, placeOnClaim } from './storage.ts';

const pod = {
  volumes: [
    { name: 'data', persistentVolumeClaim: { claimName: 'data' } },
    { name: 'bare' },
    { name: 'empty', emptyDir: {} },
  ],
  volumeMounts: Object.entries({ data: '/data', bare: '/bare', empty: '/data/tmp' }).map(
    ([name, mountPath]) => ({ name, mountPath }),
  ),
};

test.each(
  Object.entries({
    's3://bucket/a': true,
    'hdfs:///a': true,
    'file:///data/a': true,
    'file:/data': true,
    '/data/a': true,
    '/database': false,
    '/data/../etc': false,
    '/data/tmp/a': false,
    '/bare/a': false,
    savepoints: false,
  }),
)('%s outlives the pods: %s', (location, expected) => {
  expect(isDurable(modelOf({ jobManager: pod, taskManager: pod }), location)).toBe(expected);
});

test.each(['jobManager', 'taskManager'])('a volume on the %s alone is not enough', (component) => {
  expect(isDurable(modelOf({ [component]: pod }), '/data/a')).toBe(false);
});

test.each([
  ['file:///data/a', {}, 'data/a'],
  ['/data/a', { subPath: 'jobs' }, 'data/jobs/a'],
  ['/data/a', { subPathExpr: '$(POD)' }, undefined],
  ['s3://data/a', {}, undefined],
])('%s under a mount with %j is at %s on a claim', (location, mount, expected) => {
  const jobManager = { ...pod, volumeMounts: [{ name: 'data', mountPath: '/data', ...mount }] };
  expect(placeOnClaim(modelOf({ jobManager }), location)).toBe(expected);
});
