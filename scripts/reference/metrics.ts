import { APIS } from '../../src/apis/index.ts';
import { Metrics } from '../../src/runtime/telemetry/metrics.ts';
import { code, prose, table } from './markdown.ts';

function seriesTable(series: { name: string; type: unknown; labelNames?: string[]; help: string }[]): string {
  const rows = series.map(({ name, type, labelNames = [], help }) => [
    code(name),
    String(type),
    labelNames.map(code).join(', '),
    prose(help),
  ]);
  return table(['Name', 'Type', 'Labels', 'Meaning'], rows);
}

export function metricsPage(): string[] {
  return [
    '# Metrics and health',
    'Nothing listens unless `spillway run` is given `--http-port`; see [settings](settings.md).',
    '## Endpoints',
    table(
      ['Path', 'Answer'],
      [
        ['`/metrics`', "The series below, in Prometheus' text format."],
        [
          '`/healthz`',
          '200, unless a watch has had no answer of any kind for ten times `--watch-seconds`, or a reload of the ' +
            'configuration has hung for ten times `--request-seconds`; then 503, naming it. A refusal, a short outage ' +
            'and a rejected reload leave it at 200: a restart would cure none of them.',
        ],
        [
          '`/readyz`',
          '200 once the live configuration is loaded, and every kind is listed and watched; otherwise 503, with one problem on each line. ' +
            'A standby is ready once it can read the Lease. A hub leaves out a propagated kind that it cannot watch, ' +
            'and a member an [engine that it started by itself](configuration.md#engines).',
        ],
      ],
    ),
    '## Series',
    seriesTable(new Metrics().registry.getMetricsAsArray()),
    "Node's standard `process_*` and `nodejs_*` series are served too. [Alerts](alerts.md) has rules over all of these.",
    '## Workloads',
    seriesTable([...new Set(APIS.flatMap(({ series }) => series))]),
    [
      "- They come from the leader in the cluster where the workload runs, not from a hub. Scrape with `honor_labels: true`, which keeps the workload's `namespace`.",
      "- An object has none once it is deleted or paused, or its namespace is no longer managed. A session cluster has none; its jobs do. For Apache's kinds, `kind` includes the group, as in `FlinkDeployment.flink.apache.org`.",
      '- What comes from Flink or Kafka is as old as the last poll. If that could not read it, or was over three times `--poll-seconds` and 15 s ago, the series is left out.',
      '- They cost no write, and a scrape makes no request. A job that takes checkpoints costs one more request to Flink in each poll, for 10 minutes after a scrape. So the very first scrape may lack its checkpoints and restores.',
    ].join('\n'),
  ];
}
