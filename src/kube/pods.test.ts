import { expect, test } from 'vitest';
import { describePodProblem, startProblemOf } from './pods.ts';

const waiting = (reason: string): any => ({ name: 'main', state: { waiting: { reason, message: 'why' } } });
const pod = (...conditions: object[]): any => ({ metadata: { name: 'p' }, status: { conditions } });

test.each([
  ['ErrImagePull', 'the image of container main cannot be pulled'],
  ['ImagePullBackOff', 'the image of container main cannot be pulled'],
  ['CreateContainerConfigError', 'container main cannot start: why'],
  ['ContainerCreating', undefined],
  ['CrashLoopBackOff', undefined],
])('a container that waits with %s', (reason, problem) => {
  expect(startProblemOf(waiting(reason))).toBe(problem);
});

test('a lack of room comes before the first problem of a container', () => {
  const problems = [undefined, 'first', 'second'];
  const unready = { type: 'Ready', status: 'False' };
  const unscheduled = { type: 'PodScheduled', status: 'False', message: 'no room' };
  expect(describePodProblem(pod(unready, unscheduled), problems)).toBe(
    'pod p: it cannot be scheduled: no room',
  );
  expect(describePodProblem(pod(unready), problems)).toBe('pod p: first');
  expect(describePodProblem(pod(unready), [undefined])).toBeUndefined();
});
