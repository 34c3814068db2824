import { expect, test } from 'vitest';
import { storedCluster } from '../../../test/support/manifests.ts';
import { rendered } from '../../../test/support/rendering.ts';
import { referencesOf } from '../../engines/flink/model/pod-needs.ts';
import { formatPath } from '../../schema/finding.ts';
import { flinkClusterDefinition } from './definition.ts';
import { toModel } from './to-model.ts';

const withFlink = (container: object, spec: object = {}) => ({
  podTemplate: { spec: { containers: [{ name: 'flink-main-container', ...container }], ...spec } },
});

test('a template is merged over the pod of its own role', () => {
  const flink = {
    env: [{ name: 'A', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }],
    volumeMounts: [{ name: 'data', mountPath: '/again' }],
    securityContext: { readOnlyRootFilesystem: true },
  };
  const { child } = rendered({
    envVars: ['A', 'B'].map((name) => ({ name, value: 'shared' })),
    taskManager: {
      volumes: [{ name: 'data', emptyDir: {} }],
      volumeMounts: [{ name: 'data', mountPath: '/data' }],
      tolerations: [{ key: 'a' }],
      sidecars: [{ name: 'agent', image: 'agent:1' }],
      ...withFlink(flink, { priorityClassName: 'high', tolerations: [{ key: 'b' }] }),
    },
  });
  const { spec } = child('StatefulSet', 'taskmanager').spec.template;
  expect(spec).toMatchObject({ priorityClassName: 'high', tolerations: [{ key: 'a' }, { key: 'b' }] });
  expect(spec.containers).toMatchObject([
    { name: 'taskmanager', securityContext: flink.securityContext },
    { name: 'agent' },
  ]);
  expect(spec.containers[0].env.slice(-2)).toEqual([...flink.env, { name: 'B', value: 'shared' }]);
  expect(spec.containers[0].volumeMounts.map(({ mountPath }: any) => mountPath)).toEqual([
    '/data',
    '/again',
    '/opt/flink/conf',
  ]);
  expect(child('StatefulSet', 'jobmanager').spec.template.spec.priorityClassName).toBeUndefined();
});

test("a submitter has a template, and a native cluster's roles too", () => {
  const role = withFlink({}, { priorityClassName: 'high' });
  const { child } = rendered({ job: { jarFile: 'a.jar', ...role } });
  expect(child('Job').spec.template.spec).toMatchObject({
    priorityClassName: 'high',
    containers: [{ name: 'main' }],
  });
  const { files } = rendered({ nativeSessionClusterJob: {}, taskManager: role });
  expect(JSON.parse(files['taskmanager-pod-template.yaml']).spec.priorityClassName).toBe('high');
});

test.each([
  [withFlink({ image: 'other' }), 'ignored', 'spec.containers[0].image'],
  [withFlink({}, { restartPolicy: 'Never' }), 'ignored', 'spec.restartPolicy'],
  [withFlink({}, { priorityClass: 'high' }), 'invalid', 'spec.priorityClass'],
  [{ podTemplate: { spec: { containers: 'flink' } } }, 'invalid', 'spec.containers'],
  [{ podTemplate: { spec: { containers: [{ name: 'agent' }] } } }, 'invalid', 'spec.containers[0]'],
  [
    withFlink({ volumeMounts: [{ name: 'none', mountPath: '/a' }] }),
    'invalid',
    'spec.containers[0].volumeMounts[0].name',
  ],
  [withFlink({ env: [{ name: 'FLINK_PROPERTIES', value: '' }] }), 'invalid', 'spec.containers[0].env[0]'],
])('%j is %s at %s', (taskManager, severity, field) => {
  const findings = [...flinkClusterDefinition.check(storedCluster({ taskManager }))];
  expect(findings.map((each) => `${each.severity} ${formatPath(each.path)}`)).toEqual([
    `${severity} spec.taskManager.podTemplate.${field}`,
  ]);
});

test('what a template refers to is looked up before a launch', () => {
  const cluster = storedCluster({ taskManager: withFlink({ envFrom: [{ secretRef: { name: 'login' } }] }) });
  expect(referencesOf(toModel(cluster, cluster.spec))).toMatchObject([
    { kind: 'Secret', name: 'login', field: 'spec.taskManager.podTemplate.spec.containers[0].envFrom[0]' },
  ]);
});
