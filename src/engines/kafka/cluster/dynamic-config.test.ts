import { afterEach, expect, test, vi } from 'vitest';
import { kafkaCluster } from '../../../../test/support/kafka-manifests.ts';
import { modelOf } from '../../../../test/support/kafka-planning.ts';
import { KafkaError } from '../admin/types.ts';
import { AppliedConfigCache, applyClusterConfig } from './dynamic-config.ts';

afterEach(() => void vi.useRealTimers());

test('a rejected setting is reported at every poll but sent ever more rarely, and its correction at once', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  const configure = vi.fn().mockRejectedValue(new KafkaError('INVALID_CONFIG', 'not a number'));
  const admin: any = { settings: async () => [new Map()], configure };
  const cache = new AppliedConfigCache();
  const poll = (value: string) => {
    const resource = kafkaCluster({ clusterWideConfig: `num.io.threads=${value}` });
    const { cluster, nodes } = modelOf({ ...resource, status: { dynamicKeys: ['num.io.threads'] } });
    return applyClusterConfig({ admin, cache, cluster }, nodes);
  };

  for (let polls = 0; polls < 30; polls++, vi.advanceTimersByTime(10_000))
    expect((await poll('many')).blockedBy?.reason).toBe('ConfigRejected');
  expect(configure).toHaveBeenCalledTimes(11);

  configure.mockResolvedValue(undefined);
  expect(await poll('4')).toEqual({ keys: ['num.io.threads'], isInSync: true });
});
