import { expect, test } from 'vitest';
import { example, kafkaTopic } from '../../../../test/support/kafka-manifests.ts';
import { formatPath } from '../../../schema/finding.ts';
import { topicAdapter } from '../topic/adapter.ts';
import { checkCluster } from './checks.ts';

const [secure] = example('tls');

function findingsOf(cluster: any, ...allowedNamespaces: object[]) {
  return checkCluster({ ...cluster, spec: { ...cluster.spec, allowedNamespaces } }).map(
    ({ severity, path }) => `${severity} ${formatPath(path.slice(3))}`.trim(),
  );
}

test.each([
  [{ names: ['a'], prefix: '{namespace}.' }, []],
  [{ selector: {} }, []],
  [{ prefix: 'a.' }, ['invalid']],
  [{ names: ['a'], selector: {} }, ['invalid']],
  [{ names: ['*'] }, ['invalid names[0]']],
  [{ names: ['a'], prefix: '*' }, ['invalid prefix']],
  [{ selector: {}, prefix: '{namespace}-' }, ['invalid prefix']],
  [{ names: ['a'], prefix: 'A_' }, ['warning prefix']],
  [
    { selector: { matchExpressions: [{ key: 'team', operator: 'NotIn' }] } },
    ['invalid selector.matchExpressions[0].values'],
  ],
])('the entry %j has the findings %j', (entry, findings) => {
  expect(findingsOf(secure, entry)).toEqual(findings);
});

test.each(['', 'authorizer.class.name=a\nallow.everyone.if.no.acl.found=true'])(
  'a list that Kafka would not enforce, with %j, is warned of',
  (readOnlyConfig) => {
    expect(findingsOf({ ...secure, spec: { ...secure.spec, readOnlyConfig } }, { names: ['a'] })).toEqual([
      'warning',
    ]);
  },
);

test.each([
  ['__consumer_offsets', undefined, 1],
  ['..transaction.state', undefined, 1],
  ['__consumer_offsets', 'kafka', 0],
  ['__CruiseControlMetrics', undefined, 0],
])("%s, left to %s, has %i findings as one of Kafka's own topics", (name, managedBy, count) => {
  expect(topicAdapter.definition.check(kafkaTopic('a', { name }, { managedBy }))).toHaveLength(count);
});
