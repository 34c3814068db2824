// Freezes what manifests become offline: findings, children and CRDs. CONTRIBUTING.md says when a file may change.
import { readFileSync } from 'node:fs';
import { test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { FLINK_CLUSTERS, FLINK_JOBS } from './cases/flink.ts';
import { KAFKA_CLUSTERS, KAFKA_TOPICS, KAFKA_USERS } from './cases/kafka.ts';
import { SPARK_APPLICATIONS, SPARK_CLUSTERS } from './cases/spark.ts';
import { canonical, compactYaml, expectFile, hash } from './expected-file.ts';
import { crds, evaluate, isServed } from './offline.ts';

const CASES = {
  'flink-clusters': FLINK_CLUSTERS,
  'flink-jobs': FLINK_JOBS,
  'kafka-clusters': KAFKA_CLUSTERS,
  'kafka-topics': KAFKA_TOPICS,
  'kafka-users': KAFKA_USERS,
  'spark-applications': SPARK_APPLICATIONS,
  'spark-clusters': SPARK_CLUSTERS,
};
const EXAMPLES = [
  'flink/counter',
  'flink/session-job',
  'kafka/cluster',
  'kafka/tls',
  'pipeline/job',
  'pipeline/kafka',
  'spark/cluster',
  'spark/pi',
  'spark/pi-python',
  'spark/secrets',
];

/** The fullest case of each mode is written out. Of other Flink clusters, each child is one line. */
function frozen(cases: Record<string, any>) {
  const results = Object.entries(cases).map(([title, manifest]) => {
    const result = evaluate(manifest);
    if (manifest.kind === 'FlinkCluster' && !title.startsWith('full-'))
      result.children &&= result.children.map(
        (child) => `${child.kind}/${child.metadata.name} ${hash(child)}`,
      );
    return [title, canonical(result)];
  });
  return compactYaml(Object.fromEntries(results));
}

test.each(Object.entries(CASES))('the findings and children of %s are unchanged', (name, cases) =>
  expectFile(`${name}.yaml`, frozen(cases)),
);

test('the findings and children of the examples are unchanged', () => {
  const cases = EXAMPLES.flatMap((file) =>
    parseAllDocuments(readFileSync(new URL(`../../examples/${file}.yaml`, import.meta.url), 'utf8'))
      .map((document) => document.toJS())
      .filter((manifest) => manifest.apiVersion.includes('.') && isServed(manifest))
      .map((manifest) => [`${file} ${manifest.kind} ${manifest.metadata.name}`, manifest]),
  );
  expectFile('examples.yaml', frozen(Object.fromEntries(cases)));
});

test('the CRDs are unchanged', () => {
  const groups =
    /\.(flinkoperator\.k8s\.io|spillway\.dev|kafka\.banzaicloud\.io|spark\.apache\.org|karmada\.io)$/;
  const lines = crds().map((crd) => `${crd.metadata.name} ${hash(crd)}\n`);
  expectFile(
    'crds.txt',
    lines
      .filter((line) => groups.test(line.split(' ')[0]!))
      .sort()
      .join(''),
  );
});
