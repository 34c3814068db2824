import { expect, test } from 'vitest';
import { formatPath } from '../schema/finding.ts';
import { KINDS } from '../operator/kinds.ts';
import { wholeSchema } from './admit.ts';
import { parseManifests } from './read.ts';
import { findCoercedScalars } from './coerced-scalars.ts';

function findingsIn(text: string) {
  return [...parseManifests({ file: 'f', text }, () => {})].flatMap((manifest) => {
    const kind = KINDS.find(({ resource }) => resource.kind === manifest.object.kind);
    return findCoercedScalars(manifest, kind && wholeSchema(kind));
  });
}
const check = (kind: string, fields: string) =>
  findingsIn(`apiVersion: v1\nkind: ${kind}\n${fields}`).map(
    ({ severity, path }) => `${severity} ${formatPath(path)}`,
  );

test.each([
  ['FlinkJob', 'spec: {args: [--zip, VALUE]}', 'spec.args[1]'],
  ['FlinkJob', 'spec: {args: {a: VALUE}}', 'spec.args.a'],
  ['FlinkJob', 'metadata: {labels: {a: VALUE}}', 'metadata.labels.a'],
  ['FlinkCluster', 'spec: {flinkProperties: {a: VALUE}}', 'spec.flinkProperties.a'],
  ['FlinkCluster', 'spec: {jobManager: {nodeSelector: {a: VALUE}}}', 'spec.jobManager.nodeSelector.a'],
  ['SparkApplication', 'spec: {sparkConf: {a: VALUE}}', 'spec.sparkConf.a'],
  ['KafkaTopic', 'spec: {config: {a: VALUE}}', 'spec.config.a'],
  [
    'OverridePolicy',
    'spec: {overriders: {plaintext: [{value: VALUE}]}}',
    'spec.overriders.plaintext[0].value',
  ],
  [
    'OverridePolicy',
    'spec: {overriders: {plaintext: [{value: {a: [VALUE]}}]}}',
    'spec.overriders.plaintext[0].value.a[0]',
  ],
  ['ConfigMap', 'data: {a: VALUE}', 'data.a'],
  ['Secret', 'stringData: {a: VALUE}', 'stringData.a'],
  ['Service', 'metadata: {annotations: {a: VALUE}}', 'metadata.annotations.a'],
  ['Deployment', 'spec: {template: {metadata: {labels: {a: VALUE}}}}', 'spec.template.metadata.labels.a'],
  ['Pod', 'spec: {containers: [{env: [{value: VALUE}]}]}', 'spec.containers[0].env[0].value'],
  ['Pod', 'spec: {containers: [{args: [VALUE]}]}', 'spec.containers[0].args[0]'],
])('a %s with %s needs quotes around what kubectl changes', (kind, fields, path) => {
  for (const value of ['01234', 'NO', '1.10', '1e3', '0x1F', '12345678901234567890', '~', '1_000', '!x y']) {
    expect(check(kind, fields.replace('VALUE', value)), value).toEqual([`invalid ${path}`]);
    expect(check(kind, fields.replace('VALUE', `"${value}"`)), value).toEqual([]);
  }
});

test.each([
  ['FlinkJob', 'spec: {args: {a: true, b: 8, c: -1.5, d: 2020-01-01, e: !!str 010}, suspend: yes, key: ~}'],
  ['FlinkJob', 'spec: {args: {<<: {a: 010}, a: "010"}}'],
  ['FlinkJob', 'metadata: {labels: ~, creationTimestamp: null}\nstatus: {a: {on: 010}}'],
  ['FlinkCluster', 'spec: {taskManager: {replicas: 0x2, resources: {limits: {cpu: 0.50}}}}'],
  ['OverridePolicy', 'spec: {overriders: {plaintext: [{value: null}, {value: {resources: }}]}}'],
  ['Pod', 'spec: {volumes: [{secret: {defaultMode: 0644}}], hostPID: no, containers: [{env: [{value: }]}]}'],
])('a %s may have %s', (kind, fields) => expect(check(kind, fields)).toEqual([]));

test.each([
  ['FlinkJob', 'x: &zip 010\nspec: {args: {a: *zip}}', 'invalid spec.args.a'],
  ['FlinkJob', 'x: &all {a: 010}\nspec: {args: {<<: *all}}', 'invalid spec.args.a'],
  ['FlinkJob', 'spec: {args: {n: 1}}', 'invalid spec.args.false'],
  ['FlinkCluster', 'spec:\n  flinkProperties:\n    a: #fff', 'invalid spec.flinkProperties.a'],
  ['KafkaTopic', 'spec: {config: {a: null}}', 'invalid spec.config.a'],
  ['ConfigMap', 'data: {on: a}', 'invalid data.true'],
  ['List', 'items: [{apiVersion: v1, kind: ConfigMap, data: {a: 010}}]', 'invalid data.a'],
  ['Workflow', 'on: push', 'warning true'],
])('a %s with %j is %s', (kind, fields, found) => expect(check(kind, fields)).toEqual([found]));

test('a number in JSON is changed too, and no message shows it', () => {
  const [finding] = findingsIn('{"kind": "FlinkJob", "spec": {"args": {"pin": 1234.50}}}');
  expect(finding?.message).toMatch(/^(?!.*1234).*does not arrive as typed; put it in quotes/);
});

test("a FlinkDeployment's configuration takes numbers, so one that is changed is only a warning", () => {
  expect(check('FlinkDeployment', 'spec: {flinkConfiguration: {a: {b: 0.50}, c: 0.5}}')).toEqual([
    'warning spec.flinkConfiguration.a.b',
  ]);
});
