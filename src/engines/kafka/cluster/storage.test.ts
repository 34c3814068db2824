import { expect, test } from 'vitest';
import { kafkaMetadata, partition } from '../../../../test/support/kafka-planning.ts';
import { stillNeeded } from './storage.ts';

test.each([
  ['is empty', false, -1, false],
  ['has failed, while every partition has a leader', true, 1, false],
  ['has failed, while a partition of its broker is offline', true, -1, true],
])('a removed disk that %s', (_, isOffline, leader, isKept) => {
  const disk = { mountPath: '/old', source: { persistentVolumeClaim: { claimName: 'old' } } };
  const logDirs = new Map([[0, [{ path: '/old/kafka', isOffline, usableBytes: 0, replicas: [] }]]]);
  const seen = kafkaMetadata([partition([0, 1], { leader })], { logDirs });
  expect(stillNeeded(0, [disk], seen, [{ metadata: { name: 'old' }, spec: {} }])).toEqual(
    isKept ? [disk] : [],
  );
});
