// Removes and spoils each field of the fullest manifests in turn, and freezes the findings and a hash of the children.
import { test } from 'vitest';
import { FLINK_CLUSTERS, FLINK_JOBS } from './cases/flink.ts';
import { KAFKA_CLUSTERS, KAFKA_TOPICS, KAFKA_USERS } from './cases/kafka.ts';
import { SPARK_APPLICATIONS, SPARK_CLUSTERS } from './cases/spark.ts';
import { expectFile, hash } from './expected-file.ts';
import { evaluate } from './offline.ts';

/** Kubernetes' own types are passed on whole, so their members are not edited. */
const WHOLE = /^(affinity|tolerations|hostAliases|metrics|(pod)?[sS]ecurityContext|from|env|valueFrom)$/;

function* pathsIn(value: any, path: string[], depth: number): Generator<string[]> {
  if (typeof value !== 'object' || depth === 0 || WHOLE.test(path.at(-1)!)) return;
  for (const key of Object.keys(value)) {
    yield [...path, key];
    yield* pathsIn(value[key], [...path, key], depth - 1);
  }
}

type Edit = (parent: any, key: string) => void;

function editsOf(value: unknown): Record<string, Edit> {
  const removed: Edit = (parent, key) =>
    Array.isArray(parent) ? parent.splice(+key, 1) : delete parent[key];
  const set =
    (to: unknown): Edit =>
    (parent, key) =>
      void (parent[key] = to);
  if (typeof value === 'string') return { removed, spoiled: set('A b:$(c)\n') };
  if (typeof value === 'number') return { removed, zero: set(0) };
  if (typeof value === 'boolean') return { flipped: set(!value) };
  return Array.isArray(value) ? { doubled: set([...value, ...value]) } : { removed };
}

function describeEdits(manifest: any, depth: number, fields = /./): string {
  const before = evaluate(manifest);
  const unedited = hash(before.children);
  const lines = [];
  for (const path of pathsIn(manifest.spec, ['spec'], depth)) {
    if (!fields.test(path[1]!)) continue;
    const parentIn = (root: any) => path.slice(0, -1).reduce((value, key) => value[key], root);
    for (const [verb, edit] of Object.entries(editsOf(parentIn(manifest)[path.at(-1)!]))) {
      const edited = structuredClone(manifest);
      edit(parentIn(edited), path.at(-1)!);
      const { findings, children } = evaluate(edited);
      const result = children ? hash(children).replace(unedited, 'same') : 'refused';
      lines.push(`${path.join('.')} ${verb}: ${result}`);
      for (const finding of findings) if (!before.findings.includes(finding)) lines.push(`  ${finding}`);
    }
  }
  return `${lines.join('\n')}\n`;
}

test.each<[string, object, number, RegExp?]>([
  ['flink-detached', FLINK_CLUSTERS['full-detached'], 3],
  ['flink-application', FLINK_CLUSTERS['full-application'], 2, /^job$/],
  ['flink-session', FLINK_CLUSTERS['full-session'], 1],
  ['flink-native-session', FLINK_CLUSTERS['full-native-session'], 2, /^(native|taskManager)/],
  ['flink-native-job', FLINK_CLUSTERS['full-native-job'], 2, /^(native|jobManager)/],
  ['flink-job', FLINK_JOBS.full, 2],
  ['kafka-cluster', KAFKA_CLUSTERS.full, 4],
  ['kafka-zookeeper', KAFKA_CLUSTERS.zookeeper, 7],
  ['kafka-tls', KAFKA_CLUSTERS.tls, 4],
  ['kafka-topic', KAFKA_TOPICS.full, 2],
  ['kafka-user', KAFKA_USERS.full, 3],
  ['spark-application', SPARK_APPLICATIONS.full, 4],
  ['spark-conf', SPARK_APPLICATIONS.conf, 2],
  ['spark-cluster', SPARK_CLUSTERS.full, 5],
])('each edit of %s has the same result as before', (name, manifest, depth, fields) =>
  expectFile(`edits-${name}.txt`, describeEdits(manifest, depth, fields)),
);
