import { hideSecrets } from '../../../api/secrets.ts';
import type { ClusterSpec } from './cluster.ts';
import { isSensitive, readProperties } from './properties.ts';

/** Each part of the spec is read once, and not once for each node: this also serves a spec that is too large. */
export function redact(spec: ClusterSpec, text: string): string {
  const configs = [
    ...Object.values(spec.brokerConfigGroups ?? {}),
    ...spec.brokers.flatMap(({ brokerConfig }) => brokerConfig ?? []),
  ];
  const sensitive = [
    spec.readOnlyConfig,
    spec.clusterWideConfig,
    ...spec.brokers.map(({ readOnlyConfig }) => readOnlyConfig),
    ...configs.map(({ config }) => config),
  ]
    .flatMap((each) => Object.entries(readProperties(each)))
    .filter(([key, value]) => isSensitive(key, value));
  // Kafka quotes single words of a JAAS setting that it cannot parse.
  const values = sensitive.flatMap(([, value]) => [
    value,
    ...[...value.matchAll(/(?:password|user_\w{1,255})=(?:"([^"]+)"|'([^']+)')/g)].map(
      ([, double, single]) => double ?? single,
    ),
  ]);
  const env = [
    ...values.map((value) => ({ name: 'password', value })),
    ...[spec, ...configs].flatMap(({ envs = [] }) => envs),
  ];
  return hideSecrets({ env }, text);
}
