import { expect, test } from 'vitest';
import { clusterAdapter } from '../../../apis/koperator/cluster/adapter.ts';
import { entriesOf } from '../../../apis/koperator/user/acl-entries.ts';
import { locationOf, UserRecords } from './records.ts';

const STORED = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: {
    namespace: 'platform',
    name: 'kafka-user-4e5ef144c51cd252',
    labels: { kafka_cr: 'kafka', 'spillway.dev/user-namespace': 'team', 'spillway.dev/unlisted': 'true' },
  },
  data: {
    user: 'app',
    acls: 'Group LITERAL * Read\nTopic PREFIXED in. Describe,DescribeConfigs,Read\n',
    clusterId: 'c3BpbGx3YXktc2FuZGJveA',
    certificateExpiry: '2027-01-01T00:00:00Z',
    deleted: 'false',
  },
};

const client: any = { create: async (_: unknown, object: unknown) => object };

test('a stored record opens whole, and is written as it was', async () => {
  const records = new UserRecords(client, clusterAdapter.clusterLabel);
  const { stored, ...record } = records.parse(STORED);
  expect(entriesOf(record.acls)).toEqual([
    'User:CN=app,Group,LITERAL,*,Read,Allow,*',
    'User:CN=app,Topic,PREFIXED,in.,Describe,Allow,*',
    'User:CN=app,Topic,PREFIXED,in.,Read,Allow,*',
  ]);
  expect(locationOf(record).name).toBe(STORED.metadata.name);

  expect((await records.save(record)).stored).toEqual(STORED);
});
