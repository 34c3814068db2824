import { expect, test, vi } from 'vitest';
import { sparkCluster } from '../../../../test/support/spark.ts';
import { clusterAdapter } from '../../../apis/apache-spark/cluster/index.ts';
import { callReconciler } from '../../../runtime/controller/call-reconciler.ts';
import { DEFAULT_SETTINGS } from '../../../runtime/settings/settings.ts';
import { ROLE_LABEL } from '../model/names.ts';
import { sparkClusterReconciler } from './reconciler.ts';

const master = {
  kind: 'Pod',
  metadata: { name: 'c-master-0', labels: { [ROLE_LABEL]: 'master' } },
  status: { phase: 'Running', podIP: '127.0.0.1', conditions: [{ type: 'Ready', status: 'True' }] },
};

test.each([
  [1, 1],
  [2, 0],
])(
  'after %i calls to its master have timed out, a cluster counts %i workers',
  async (failures, registered) => {
    const callService = vi
      .fn()
      .mockResolvedValue({ statusCode: 200, text: '{"workers":[{"state":"ALIVE"}]}' });
    for (let i = 0; i < failures; i++) callService.mockRejectedValueOnce(new Error('no complete answer'));
    const children = { of: () => [master], dryRun: vi.fn(), perform: vi.fn() };
    const cluster = { ...sparkCluster('c'), status: { workers: { wanted: 1, registered: 1 } } };
    const { status } = await callReconciler(sparkClusterReconciler(clusterAdapter), cluster, {
      children,
      callService,
      settings: DEFAULT_SETTINGS,
      now: Date.now,
    });
    expect(status.workers.registered).toBe(registered);
  },
);
