// The alert rules, run by a real promtool. Series are sampled once a minute.
import { readFileSync } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { run } from '../../sandbox/command.ts';
import { promtoolPath } from '../../sandbox/tools.ts';
import { APIS } from '../../src/apis/index.ts';
import { Metrics } from '../../src/runtime/telemetry/metrics.ts';

const RULES_FILE = resolve('charts/spillway/files/alerts.yaml');
const rules: any[] = parse(readFileSync(RULES_FILE, 'utf8')).groups.flatMap((group: any) => group.rules);

const JOB = 'kind="FlinkCluster",namespace="jobs",name="wc"';
const KAFKA = 'namespace="data",name="kafka"';
const state = (name: string, more = '') => `flink_job_state{${JOB},state="${name}"${more}}`;
const stalled = (kind: string) => `object_stalled{kind="${kind}",namespace="jobs",name="a",reason="Failed"}`;
const passes = (result: string) => `reconcile_total{kind="FlinkJob",result="${result}"}`;
const LEADING = { 'leader{pod="a"}': '1x200', 'leader{pod="b"}': '0x200' };

/** A name; series, less their prefix; and at some minutes, every alert that then fires. */
const CASES: [string, Record<string, string>, Record<number, string[]>][] = [
  [
    'all is well',
    {
      [state('Running')]: '1x200',
      [`flink_job_restores_total{${JOB}}`]: '40x200',
      [`flink_job_restarts_total{${JOB}}`]: '9x200',
      [`flink_checkpoint_age_seconds{${JOB}}`]: '3500x200',
      [`flink_checkpoint_interval_seconds{${JOB}}`]: '3600x200',
      [`flink_checkpoint_duration_seconds{${JOB}}`]: '1x200',
      ...Object.fromEntries(
        ['Succeeded', 'Suspended', 'Cancelled'].map((name) => [state(name, `,a="${name}"`), '1x200']),
      ),
      [`kafka_up{${KAFKA}}`]: '1x200',
      [`kafka_wanted_brokers{${KAFKA}}`]: '3x200',
      [`kafka_live_brokers{${KAFKA}}`]: '4x200',
      ...Object.fromEntries(
        ['offline', 'under_min_isr', 'under_replicated'].map((name) => [
          `kafka_${name}_partitions{${KAFKA}}`,
          '0x200',
        ]),
      ),
      [passes('ok')]: '0+60x200',
      [passes('error')]: '0+5x200',
      config_rejected: '0x200',
      'fleet_members{ready="true"}': '2x200',
      'fleet_members{ready="false"}': '0x200',
      'fleet_moves_total{type="Planned"}': '0+1x200',
      'fleet_moves_total{type="Failover"}': '2x200',
      'fleet_moves_under_way{stage="Starting"}': '0x200',
    },
    { 60: [] },
  ],
  ['no replica leads', { 'leader{pod="a"}': '0x200' }, { 4: [], 6: ['SpillwayNoLeader'] }],
  [
    'no replica is scraped',
    { 'leader{pod="a"}': '1x9 stale', 'leader{pod="b"}': '0x9 stale' },
    { 14: [], 16: ['SpillwayNoLeader'] },
  ],
  [
    'passes fail',
    { [passes('ok')]: '0+1x60', [passes('error')]: '0+1x60' },
    { 10: [], 20: ['SpillwayPassesFailing'] },
  ],
  [
    "a standby's configuration is bad",
    { 'config_rejected{pod="a"}': '0x60', 'config_rejected{pod="b"}': '1x60' },
    { 9: [], 11: ['SpillwayConfigRejected'] },
  ],
  [
    'an object stalls, and is mended',
    { [stalled('KafkaTopic')]: '1x20 stale' },
    { 9: [], 11: ['SpillwayObjectStalled'], 22: [] },
  ],
  [
    'a job fails',
    { [state('Failed')]: '1x60' },
    { 1: [], 3: ['FlinkJobFailed'], 16: ['FlinkJobFailed', 'FlinkJobNotRunning'] },
  ],
  [
    'a job stays down through other states and another leader',
    { [state('Recovering', ',pod="a"')]: '1x7 stale', [state('Unknown', ',pod="b"')]: '_x8 1x60' },
    { 14: [], 16: ['FlinkJobNotRunning'] },
  ],
  [
    'tasks keep failing',
    { [`flink_job_restores_total{${JOB}}`]: '0+1x20 20x60' },
    { 5: [], 15: ['FlinkJobRestarting'], 60: [] },
  ],
  [
    'JobManagers keep dying',
    { [`flink_job_restarts_total{${JOB}}`]: '0+1x20' },
    { 15: ['FlinkJobRestarting'] },
  ],
  ['an upgrade starts the count again', { [`flink_job_restores_total{${JOB}}`]: '40x20 1x60' }, { 30: [] }],
  [
    'checkpoints stop',
    {
      [`flink_checkpoint_age_seconds{${JOB}}`]: '0+60x60',
      [`flink_checkpoint_interval_seconds{${JOB}}`]: '59x60',
      [`flink_checkpoint_duration_seconds{${JOB}}`]: '1x60',
    },
    { 13: [], 15: ['FlinkCheckpointsStale'] },
  ],
  [
    'a missed poll starts no wait again',
    {
      [`flink_checkpoint_age_seconds{${JOB}}`]: '900x2 stale 900x60',
      [`flink_checkpoint_interval_seconds{${JOB}}`]: '60x2 stale 60x60',
      [`flink_checkpoint_duration_seconds{${JOB}}`]: '1x2 stale 1x60',
      [`kafka_under_replicated_partitions{${KAFKA}}`]: '8x9 stale 8x60',
      [`kafka_wanted_brokers{${KAFKA}}`]: '3x9 stale 3x60',
      [`kafka_live_brokers{${KAFKA}}`]: '2x9 stale 2x60',
    },
    {
      6: ['FlinkCheckpointsStale'],
      16: ['FlinkCheckpointsStale', 'KafkaBrokersMissing'],
      31: ['FlinkCheckpointsStale', 'KafkaBrokersMissing', 'KafkaPartitionsUnderReplicated'],
    },
  ],
  [
    'checkpoints are slow, but complete',
    {
      [`flink_checkpoint_age_seconds{${JOB}}`]: '960x60',
      [`flink_checkpoint_interval_seconds{${JOB}}`]: '60x60',
      [`flink_checkpoint_duration_seconds{${JOB}}`]: '480x60',
    },
    { 30: [] },
  ],
  ['Kafka does not answer', { [`kafka_up{${KAFKA}}`]: '0x60' }, { 4: [], 6: ['KafkaUnreadable'] }],
  [
    'partitions are offline',
    { [`kafka_offline_partitions{${KAFKA}}`]: '2x60' },
    { 1: [], 3: ['KafkaPartitionsOffline'] },
  ],
  [
    'partitions refuse writes',
    { [`kafka_under_min_isr_partitions{${KAFKA}}`]: '2x60' },
    { 1: [], 3: ['KafkaPartitionsUnderMinIsr'] },
  ],
  [
    'a broker stays down',
    {
      [`kafka_under_replicated_partitions{${KAFKA}}`]: '8x60',
      [`kafka_wanted_brokers{${KAFKA}}`]: '3x60',
      [`kafka_live_brokers{${KAFKA}}`]: '2x60',
    },
    { 14: [], 16: ['KafkaBrokersMissing'], 31: ['KafkaBrokersMissing', 'KafkaPartitionsUnderReplicated'] },
  ],
  [
    'a Spark application fails, and is left there',
    { [stalled('SparkApplication')]: '1x200' },
    { 2: ['SparkApplicationFailed'], 59: ['SparkApplicationFailed'], 61: [], 190: [] },
  ],
  [
    'a snapshot fails, and is left there',
    { [stalled('FlinkStateSnapshot.flink.apache.org')]: '1x200' },
    { 2: ['FlinkSnapshotFailed'], 59: ['FlinkSnapshotFailed'], 61: [] },
  ],
  ['a member is down', { 'fleet_members{ready="false"}': '1x60' }, { 4: [], 6: ['FleetMemberNotReady'] }],
  [
    'a job fails over',
    { 'fleet_moves_total{type="Failover"}': '0x9 1x60' },
    { 9: [], 11: ['FleetJobFailedOver'], 45: [] },
  ],
  [
    'a move never ends',
    {
      'fleet_moves_under_way{stage="Placing"}': '1x9 0x60',
      'fleet_moves_under_way{stage="Starting"}': '0x9 1x60',
    },
    { 19: [], 21: ['FleetMoveStuck'] },
  ],
];

const inputOf = (series: Record<string, string>) =>
  Object.entries({ ...LEADING, ...series }).map(([name, values]) => ({ series: `spillway_${name}`, values }));

async function promtoolTest(...tests: object[]) {
  const folder = await mkdtemp(join(tmpdir(), 'spillway-alerts-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  const file = join(folder, 'test.yaml');
  await writeFile(
    file,
    JSON.stringify({ rule_files: [RULES_FILE], tests: tests.map((each) => ({ interval: '1m', ...each })) }),
  );
  return run(await promtoolPath(), ['test', 'rules', file]);
}

function testOf([name, series, firing]: (typeof CASES)[number]) {
  const checks = Object.entries(firing).map(([minute, alerts]) => ({
    expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
    eval_time: `${minute}m`,
    exp_samples: alerts.map((alert) => ({ labels: `{alertname="${alert}"}`, value: 1 })),
  }));
  return { name, input_series: inputOf(series), promql_expr_test: checks };
}

test('each alert fires when it should, and no other with it', async () => {
  expect(await promtoolTest(...CASES.map(testOf))).toContain('SUCCESS');
  const fired = new Set(CASES.flatMap(([, , firing]) => Object.values(firing).flat()));
  expect(fired).toEqual(new Set(rules.map(({ alert }) => alert)));
});

test('control: promtool notices an alert that was not expected', async () => {
  await expect(promtoolTest(testOf(['', { [state('Failed')]: '1x9' }, { 3: [] }]))).rejects.toThrow(
    'FlinkJobFailed',
  );
});

test("an alert names its workload, and keeps the scraper's labels but for the replica", async () => {
  const labels = `{${JOB},cluster="east",instance="10.0.0.1:8080",pod="a"}`;
  const series = {
    [`flink_checkpoint_age_seconds${labels}`]: '900x9',
    [`flink_checkpoint_interval_seconds${labels}`]: '5x9',
    [`flink_checkpoint_duration_seconds${labels}`]: '1x9',
  };
  const alert = {
    exp_labels: {
      kind: 'FlinkCluster',
      namespace: 'jobs',
      name: 'wc',
      cluster: 'east',
      severity: 'critical',
    },
    exp_annotations: {
      summary: 'A Flink job completes no checkpoints.',
      description:
        'The job of FlinkCluster jobs/wc has completed no checkpoint for 15m 0s, and its transactional sinks have committed nothing since.',
      runbook: 'docs/alerts.md#flinkcheckpointsstale',
    },
  };
  const checks = [{ eval_time: '6m', alertname: 'FlinkCheckpointsStale', exp_alerts: [alert] }];
  expect(await promtoolTest({ input_series: inputOf(series), alert_rule_test: checks })).toContain('SUCCESS');
});

test('every alert has a runbook entry that gives its severity, and every entry an alert', () => {
  const entries = [...readFileSync('docs/alerts.md', 'utf8').matchAll(/^### (\w+)\n\n(\w+)[^\n]*\n\n[^#]/gm)];
  expect(
    entries.map(([, name, severity]) => [
      name,
      severity!.toLowerCase(),
      `docs/alerts.md#${name!.toLowerCase()}`,
    ]),
  ).toEqual(rules.map(({ alert, labels, annotations }) => [alert, labels.severity, annotations.runbook]));
});

test('every metric that a rule names is served, with the labels that the rule uses', () => {
  const served = [
    ...new Metrics().registry.getMetricsAsArray(),
    ...new Set(APIS.flatMap(({ series }) => series)),
  ];
  const labelsOf = new Map(served.map(({ name, labelNames = [] }: any) => [name, labelNames]));
  for (const { expr, annotations } of rules) {
    const shown = [...annotations.description.matchAll(/\$labels\.(\w+)/g)].map(([, label]) => label);
    const selectors = [...expr.matchAll(/(spillway_\w+)(\{.*?\})?/g)];
    expect(selectors).not.toEqual([]);
    for (const [, name, matchers = ''] of selectors) {
      const used = [...shown, ...(matchers.match(/\w+(?=[=!])/g) ?? [])];
      expect([name, labelsOf.get(name)]).toEqual([name, expect.arrayContaining(used)]);
    }
  }
});
