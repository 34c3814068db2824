import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { parsedCluster } from '../../../../test/support/flink-cluster.ts';
import { DEFAULT_SETTINGS } from '../../../runtime/settings/settings.ts';
import { isHighlyAvailable } from '../model/properties.ts';
import { stateFormatOf } from '../model/state-format.ts';
import { launchLabels } from '../render/input.ts';
import { slotsOf } from '../render/sizing.ts';
import { firstRenderInput } from './first-launch.ts';
import { asLaunched } from './launched-config.ts';
import { renderRevision } from './revision-plan.ts';
import { needsRestart, openRevision, recordRevision } from './revision.ts';

const configMapOf = (file: string, labels = {}): any => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'wc-configmap', labels },
  data: { 'flink-conf.yaml': file },
});

/** The properties of a launch that follows one with this file. */
function propertiesAfter(file: string, spec: object, isSameSpec = true) {
  const input = firstRenderInput(parsedCluster(spec), DEFAULT_SETTINGS);
  const children = [configMapOf(file, isSameSpec ? launchLabels(input) : {})];
  const revision = renderRevision(input, { children } as any);
  expect(revision.model).toBe(input.model);
  return parse(revision.objects.configMap!.data['config.yaml']!);
}

test.each([
  ['high-availability.type: kubernetes\n', '/default'],
  ['high-availability: kubernetes\nhigh-availability.cluster-id: /default\n', '/default'],
  ['high-availability.type: kubernetes\nhigh-availability.cluster-id: /jobs.wc\n', '/jobs.wc'],
  ['rest.port: 8081\n', '/jobs.wc'],
])('a session cluster that ran with %j goes on as %s', (file, id) => {
  const spec = { flinkProperties: { 'high-availability.type': 'kubernetes' } };
  expect(propertiesAfter(file, spec, false)['high-availability.cluster-id']).toBe(id);
});

test.each([
  ['a recovery', true, 'hashmap', 2],
  ['an edit', false, 'rocksdb', 1],
])('after a launch that ignored its variables, %s (%s) gets %s and %i slots', (_, isSame, backend, slots) => {
  const value = 'state.backend.type: rocksdb\ntaskmanager.numberOfTaskSlots: 1\nother: 1';
  const spec = { job: { mode: 'Application' }, envVars: [{ name: 'FLINK_PROPERTIES', value }] };
  expect(propertiesAfter('taskmanager.numberOfTaskSlots: 2\n', spec, isSame)).toMatchObject({
    'state.backend.type': backend,
    'taskmanager.numberOfTaskSlots': slots,
    other: 1,
  });
});

test.each([
  ['1.16', 'high-availability.type: kubernetes\n', false],
  ['1.16', 'high-availability: kubernetes\nhigh-availability.type: kubernetes\n', true],
  ['1.17', 'high-availability.type: kubernetes\n', true],
])('Flink %s that was launched with %j is highly available: %s', (flinkVersion, file, expected) => {
  const cluster = parsedCluster({
    flinkVersion,
    flinkProperties: { 'high-availability.type': 'kubernetes' },
  });
  const ownerReferences = [{ uid: cluster.metadata.uid, controller: true }];
  const stored = recordRevision(cluster, 'wc-a-1', {
    model: cluster.model,
    objects: { configMap: configMapOf(file) },
  });
  const children: any[] = stored.map((each) => ({
    ...each,
    metadata: { ...each.metadata, ownerReferences },
  }));
  const { model } = openRevision(cluster, children, 'wc-a-1')!;
  expect([isHighlyAvailable(model), needsRestart(model, cluster.model)]).toEqual([expected, false]);
});

test('a launch that ignored its variables is judged by what it got, and a rollback gives it the same', () => {
  const value = 'state.backend.type: rocksdb\ntaskmanager.numberOfTaskSlots: 1';
  const cluster = parsedCluster({
    job: { mode: 'Application' },
    envVars: [{ name: 'FLINK_PROPERTIES', value }],
  });
  const model = asLaunched(cluster.model, configMapOf('taskmanager.numberOfTaskSlots: 2\n'));
  expect([stateFormatOf(model).backend, slotsOf(model)]).toEqual(['hashmap', 2]);
  const children = [configMapOf('state.backend.type: rocksdb\ntaskmanager.numberOfTaskSlots: 1\n')];
  const { objects } = renderRevision(firstRenderInput({ ...cluster, model }, DEFAULT_SETTINGS), {
    children,
  } as any);
  expect(parse(objects.configMap!.data['config.yaml']!)).toMatchObject({
    'state.backend.type': 'hashmap',
    'taskmanager.numberOfTaskSlots': 2,
  });
  expect(stateFormatOf(asLaunched(cluster.model, objects.configMap)).backend).toBe('hashmap');
});

test("a plain variable under a password's key stays out of the ConfigMap", () => {
  const spec = { flinkProperties: { 's3.secret-key': '${SK}' }, envVars: [{ name: 'SK', value: 'canary' }] };
  const { objects } = renderRevision(firstRenderInput(parsedCluster(spec), DEFAULT_SETTINGS), {
    children: [],
  } as any);
  expect(JSON.stringify(objects.configMap)).not.toContain('canary');
  expect(JSON.stringify(objects)).toContain('${SK}');
});
