// The default configuration of the JMX exporter, which turns Kafka's beans into Prometheus metrics.

const NAME = '([^,>]+)';

/** A rule for the beans that have this many keys after `type` and `name`, which become labels. */
function rule(labelCount: number, attribute: string, suffix: string, type: string): object {
  const pairs = Array.from({ length: labelCount }, (_, i) => [`$${4 + 2 * i}`, `$${5 + 2 * i}`]);
  return {
    pattern: String.raw`kafka\.(\w+)<type=${NAME}, name=${NAME}${`, ([^,=>]+)=${NAME}`.repeat(labelCount)}><>${attribute}:`,
    name: `kafka_$1_$2_$3${suffix}`,
    type,
    labels: Object.fromEntries(pairs) as object,
  };
}

/** The exporter reads YAML, of which JSON is a subset. It adds the JVM's own metrics. */
export const DEFAULT_EXPORTER_CONFIG = JSON.stringify(
  {
    lowercaseOutputName: true,
    includeObjectNames: ['kafka.*:*'],
    rules: [
      ...[0, 1, 2].flatMap((count) => [
        rule(count, 'Value', '', 'GAUGE'),
        rule(count, 'Count', '_total', 'COUNTER'),
      ]),
      {
        pattern: String.raw`kafka\.server<type=(raft-metrics|broker-metadata-metrics)><>([a-z-]+): [\d.-]`,
        name: 'kafka_server_$1_$2',
        type: 'GAUGE',
      },
    ],
  },
  null,
  1,
);
