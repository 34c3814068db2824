import { expect, test } from 'vitest';
import { podProblem } from './pod-state.ts';

const CAUSE = 'failed to pull and unpack image "spark:0": not found';

test.each([
  ['ErrImagePull', CAUSE],
  ['ImagePullBackOff', `Back-off pulling image "spark:0": ErrImagePull: ${CAUSE}`],
])('a failed pull reads the same while the kubelet says %s', (reason, message) => {
  const containerStatuses = [{ name: 'main', state: { waiting: { reason, message } } }];
  expect(podProblem({ metadata: { name: 'driver' }, status: { containerStatuses } })).toEqual({
    reason: 'ImagePullFailed',
    message: `pod driver: the image of container main cannot be pulled: ${CAUSE}`,
  });
});
