import { expect, test } from 'vitest';
import { inheritedJar, jarSourceOf } from './inherited-jar.ts';

const jar = { source: jarSourceOf('https://me:old@host/job.jar?signature=old'), digest: 'sha256:kept' };
const tenure = { role: 'Run', epoch: 2, lineage: 'a', legacy: { epoch: 1, jar } } as const;

test.each([
  ['a renewed address', 'https://me:new@host/job.jar?signature=new', {}, undefined, jar.digest],
  ['another jar', 'https://host/next.jar', {}, undefined, undefined],
  [
    'a new restart request',
    'https://host/job.jar',
    { restart: { id: '1', from: 'Latest' } },
    undefined,
    undefined,
  ],
  [
    'a launch of its own since',
    'https://host/job.jar',
    {},
    { state: 'Lost', tenure: { epoch: 2 } },
    undefined,
  ],
] as any[])("a copy with %s inherits only its predecessor's own jar", (_, address, policy, job, expected) =>
  expect(inheritedJar(tenure, job, policy, address)).toBe(expected),
);
