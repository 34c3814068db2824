import { expect, test } from 'vitest';
import { kafkaCluster } from '../../../../test/support/kafka-manifests.ts';
import { readClusterState, writeClusterStatus } from './status.ts';

test.each([
  ['GracefulUpscaleRunning', 'joining', 'GracefulUpscaleRunning'],
  ['GracefulUpscaleSucceeded', 'active', 'GracefulUpscaleSucceeded'],
  ['GracefulDownscaleRunning', 'draining', 'GracefulDownscaleRunning'],
  ['GracefulDownscaleSucceeded', 'unregistered', 'GracefulDownscaleSucceeded'],
  // Only Koperator writes these.
  ['GracefulUpscaleRequired', 'active', 'GracefulUpscaleSucceeded'],
  ['GracefulDownscaleCompletedWithError', 'draining', 'GracefulDownscaleRunning'],
  ['', undefined, undefined],
])('a node stored as %j is %s, and is written as %j', (cruiseControlState, phase, written) => {
  const resource = {
    ...kafkaCluster(),
    status: { brokersState: { 3: { gracefulActionState: { cruiseControlState } } } },
  };
  const state = readClusterState(resource.status);
  expect(state.nodes.get(3)?.phase).toBe(phase);
  const nodes = [{ id: 3, isCurrent: true, variants: [] }];
  const summary = { isReady: true, readyNodes: 1, wantedNodes: 1, isServing: true, nodes, listeners: [] };
  const status = writeClusterStatus(resource, { type: 'reconciled', state, summary }, 0);
  expect(status.brokersState?.[3]?.gracefulActionState?.cruiseControlState).toBe(written);
});
