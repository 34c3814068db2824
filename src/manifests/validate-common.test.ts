import { readFileSync } from 'node:fs';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { brokers, disk, kafkaCluster, kafkaTopic, kafkaUser } from '../../test/support/kafka-manifests.ts';
import { flinkCluster } from '../../test/support/manifests.ts';
import { application, sparkCluster, workers } from '../../test/support/spark.ts';
import { describeFinding, isBlocking } from '../schema/finding.ts';
import { parseQuantity } from '../schema/quantity.ts';
import { redact } from '../schema/secrets/redact.ts';
import type { Schema } from '../schema/builders.ts';
import { kafkaClusterInterpreter } from '../apis/koperator/interpreters.ts';
import { isSameValue } from '../engines/kafka/model/properties.ts';
import { folderOf, under } from '../guard/location.ts';
import { KINDS } from '../operator/kinds.ts';
import { admit } from './admit.ts';
import { isLabelSelector } from './metadata.ts';
import * as limits from './limits.ts';

const times = <T>(length: number, make: (i: number) => T) => Array.from({ length }, (_, i) => make(i));
const entries = (count: number, prefix = 'k') => Object.fromEntries(times(count, (i) => [prefix + i, 'v']));
const lines = (count: number) => times(count, (i) => `k${i}=1\n`).join('');
const kindOf = ({ kind }: any) => KINDS.find(({ resource }) => resource.kind === kind)!;
const errorsIn = (manifest: any) =>
  admit(kindOf(manifest), manifest).findings.filter(isBlocking).map(describeFinding);

const flink = (spec: object) => flinkCluster('a', spec);
const container = (i: number) => ({ name: `c${i}`, image: 'a' });
const { small } = kafkaCluster().spec.brokerConfigGroups;
const withBrokers = (count: number, config: object = {}, spec: object = {}) =>
  kafkaCluster({
    brokerConfigGroups: { small, plain: { ...small, processRoles: ['broker'], ...config } },
    brokers: [...brokers(0), ...times(count - 1, (i) => ({ id: i + 1, brokerConfigGroup: 'plain' }))],
    ...spec,
  });
const nested = (depth: number): unknown => (depth === 0 ? 1 : [nested(depth - 1)]);

test.each<[string, number, (size: number) => object]>([
  ['spec.taskManager.replicas', 20_000, (replicas) => flink({ taskManager: { replicas } })],
  ['spec.envVars', 1000, (n) => flink({ envVars: times(n, (i) => ({ name: `V${i}` })) })],
  ['spec.job.args', 10_000, (n) => flink({ job: { jarFile: 'a.jar', args: times(n, String) } })],
  ['spec.job.args[0]', 131_071, (n) => flink({ job: { jarFile: 'a.jar', args: ['a'.repeat(n)] } })],
  ['spec.envVars[0].value', 131_071, (n) => flink({ envVars: [{ name: 'A', value: 'a'.repeat(n) }] })],
  ['spec.flinkProperties', 5000, (n) => flink({ flinkProperties: entries(n) })],
  ['spec.flinkProperties', 1000, (n) => flink({ flinkProperties: { ['k'.repeat(n)]: 'v' } })],
  ['spec.jobManager.sidecars', 50, (n) => flink({ jobManager: { sidecars: times(n, container) } })],
  [
    'spec.jobManager.initContainers',
    31,
    (n) =>
      flink({
        envVars: [{ name: 'A', value: 'a'.repeat(100_000) }],
        jobManager: { initContainers: times(n, container) },
      }),
  ],
  [
    'spec.jobManager.resources.limits.memory',
    8,
    (n) => flink({ jobManager: { resources: { limits: { memory: `${n}Ei` } } } }),
  ],
  ['spec', 2, (n) => flink({ logConfig: { a: 'a'.repeat(n * limits.MIB) } })],
  ['spec.brokers', 1000, withBrokers],
  ['spec.brokers', 51, (n) => withBrokers(n, {}, { readOnlyConfig: lines(9000) })],
  [
    'spec.brokers',
    50,
    (n) =>
      withBrokers(
        n,
        { storageConfigs: times(100, (i) => disk(`/d${i}`)) },
        {
          brokers: times(n, (id) => ({
            id,
            brokerConfigGroup: 'plain',
            brokerConfig: { processRoles: ['controller'] },
          })),
        },
      ),
  ],
  ['spec.readOnlyConfig', 10_000, (n) => kafkaCluster({ readOnlyConfig: lines(n) })],
  [
    'spec.cruiseControlConfig.config[0][0][0][0][0]',
    97,
    (n) => kafkaCluster({ cruiseControlConfig: { config: nested(n) } }),
  ],
  [
    'spec',
    4,
    (n) => kafkaCluster({ cruiseControlConfig: { config: times(n, () => times(10_000, Number)) } }),
  ],
  ['spec.partitions', 100_000, (partitions) => kafkaTopic('a', { partitions })],
  [
    'spec.topicGrants',
    5000,
    (n) => kafkaUser('a', { topicGrants: times(n, (i) => ({ topicName: `t${i}`, accessType: 'read' })) }),
  ],
  [
    'spec.configMapSpecs',
    100,
    (n) => application('a', { configMapSpecs: times(n, (i) => ({ name: `c${i}` })) }),
  ],
  [
    'spec.sparkConf["spark.local.dir"]',
    1000,
    (n) => application('a', { sparkConf: { 'spark.local.dir': times(n, (i) => `/d${i}`).join() } }),
  ],
  [
    'spec.clusterTolerations.instanceConfig.initWorkers',
    20_000,
    (n) => sparkCluster('a', workers(n, 1, 2 ** 31 - 1)),
  ],
])('%s may reach %i, and no more', (field, limit, make) => {
  expect(errorsIn(make(limit))).toEqual([]);
  expect(errorsIn(make(limit + 1)).map((error) => error.split(': ')[0])).toEqual([field]);
});

test('of very many findings, some of each severity are kept', () => {
  const { findings } = admit(
    kindOf(flink({})),
    flink({ flinkProperties: entries(500, 'a b'), job: { jarFile: 'a.jar', jarPullSecret: 'a' } }),
  );
  expect(findings).toHaveLength(202);
  expect(findings.slice(-2).map(describeFinding)).toEqual([
    'spec: 300 more findings are not shown',
    expect.stringContaining('jarPullSecret'),
  ]);
});

test('a hub does not unfold a KafkaCluster that is too large', () => {
  const template = withBrokers(1000, {}, { readOnlyConfig: lines(9000) });
  expect(() => kafkaClusterInterpreter.podSets!(template)).toThrow('spec.brokers: with what they share');
  expect(() => kafkaClusterInterpreter.dependencies!(template)).toThrow('the limit is 500,000');
});

// Each of these once took time by the square of the length: for a megabyte, many minutes.
test.each<[string, (text: string) => unknown]>([
  ['1', parseQuantity],
  ['1', (text) => errorsIn(application('a', { sparkConf: { 'spark.driver.memoryOverheadFactor': text } }))],
  [' ', (text) => errorsIn(flink({ flinkProperties: { 'env.java.opts': `a${text}` } }))],
  [' ', (text) => isSameValue('a', `a${text}`)],
  ['://a:', (text) => redact([], text)],
  ['pwd=0', (text) => redact([{ args: [text] }], text)],
  ['a=', (text) => redact([{ args: [text] }], text)],
  ['user_', (text) => redact([kafkaCluster({ readOnlyConfig: `password=${text}` })], '')],
  ['/', (text) => under(folderOf(text), 'a')],
  ['a= ,', (text) => isLabelSelector(text.slice(-10_000))],
])('a megabyte of %j is read to its end (case %#)', (unit, read) => {
  const text = `${unit.repeat(limits.MIB / unit.length)}!`;
  expect(() => runInNewContext('read(text)', { read, text }, { timeout: 30_000 })).not.toThrow();
});

test('the manual states each limit that a field has of its own', () => {
  const rows = readFileSync(new URL('../../docs/limits.md', import.meta.url), 'utf8').split('\n');
  function walk({ limit, items, additionalProperties, properties = {} }: Schema, name: string) {
    if (limit !== undefined)
      expect(
        rows.filter((row) => row.includes(`${name}\``) && row.includes(` ${limits.formatCount(limit)} `)),
        name,
      ).not.toEqual([]);
    for (const inner of [items, additionalProperties]) if (inner) walk(inner, name);
    for (const [key, member] of Object.entries(properties)) walk(member, key);
  }
  for (const { schema } of KINDS) walk(schema, '');
});
