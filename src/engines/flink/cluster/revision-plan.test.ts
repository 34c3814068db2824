// Somebody deletes the Secret that holds a running revision's record.
import { expect, test } from 'vitest';
import { parsedCluster, planOf } from '../../../../test/support/flink-cluster.ts';
import { textIn } from '../../../../test/support/flink-secrets.ts';
import { storedCluster } from '../../../../test/support/manifests.ts';
import { flinkClusterAdapter } from '../../../apis/flinkoperator/adapter.ts';
import { asChildOf, kindAndName } from '../../../runtime/children/ownership.ts';
import { DEFAULT_SETTINGS as settings } from '../../../runtime/settings/settings.ts';
import { digest } from '../../../schema/json.ts';
import { renderChildren } from '../render/children.ts';
import { renderPinned } from '../render/workloads.ts';
import { storeRevision } from '../revisions.ts';
import { readCluster } from './adapter.ts';
import { buildRenderInput, revisionRulesOf } from './revision.ts';

const SPEC = {
  flinkProperties: { 's3.secret-key': 'canary' },
  envVars: [{ name: 'DB_PASSWORD', value: 'canary' }],
};

/** Plays passes against children in memory. */
function stage(spec: object) {
  const children = new Map<string, any>();
  const cluster = storedCluster(spec);
  function settle() {
    for (let pass = 0; pass < 6; pass++) {
      const plan = planOf(cluster, [...children.values()], { now: 0 });
      cluster.status = plan.status;
      for (const { wanted, live } of plan.childActions as any[]) {
        if (wanted) children.set(kindAndName(wanted), wanted);
        else children.delete(kindAndName(live));
      }
    }
  }
  function edit(change: object) {
    cluster.spec = storedCluster({ ...spec, ...change }).spec;
    cluster.metadata.generation++;
  }
  const pods = () =>
    JSON.stringify([
      children.get('ConfigMap wc-configmap').data,
      ...['jobmanager', 'taskmanager'].map((role) => children.get(`StatefulSet wc-${role}`).spec.template),
    ]);
  return { children, cluster, settle, edit, pods };
}

test.each([
  ['session', {}],
  ['Application', { job: { mode: 'Application' } }],
])('%s: what an earlier release launched keeps its pods, and is still repaired and scaled', (_, mode) => {
  const { children, cluster, settle, edit, pods } = stage({ ...SPEC, ...mode });
  settle();
  const { currentRevision: revision, launchId: id } = cluster.status.revision;
  const launch = { revision, id, job: cluster.status.components?.job };
  const parsed = readCluster(flinkClusterAdapter, cluster);
  const objects = renderPinned(buildRenderInput(parsed, launch, settings));
  objects.configMap.data['config.yaml'] += 'as: then\n';
  children.clear();
  const record = storeRevision(revision, {}, { spec: cluster.spec, objects });
  for (const child of [record, ...renderChildren(parsed.model, objects)])
    children.set(kindAndName(child), asChildOf(cluster, child));
  const before = pods();
  settle();

  expect(children.delete(`Secret ${revision}`)).toBe(true);
  settle();
  expect(pods()).toBe(before);
  children.delete('ConfigMap wc-configmap');
  edit({ taskManager: { replicas: 7 } });
  settle();
  expect(pods()).toBe(before);
  expect(children.get('StatefulSet wc-taskmanager').spec.replicas).toBe(7);
  expect(cluster.status.revision.currentRevision).toBe(revision);
});

test.each([
  ['an edit that no pass has seen', { observedGeneration: 1 }],
  ['a failed pass', { observedGeneration: 2, conditions: [{ type: 'Ready', reason: 'Retrying' }] }],
  ['a stall', { observedGeneration: 2, conditions: [{ type: 'Stalled', reason: 'JobFailed' }] }],
])('the Secret is made again after %s, and only a real change is an upgrade', (_, report) => {
  const { children, cluster, settle, edit, pods } = stage(SPEC);
  settle();
  const { revision } = cluster.status;
  const [secret, before] = [`Secret ${revision.currentRevision}`, pods()];
  edit({ taskManager: { replicas: 7 } });
  Object.assign(cluster.status, report);
  children.delete(secret);
  settle();
  expect([cluster.status.revision, pods()]).toEqual([revision, before]);
  expect(textIn(children.get(secret), 'config.yaml')).toContain('s3.secret-key: canary');

  children.delete(secret);
  edit({ image: { name: 'flink:2.1.0' } });
  settle();
  expect(cluster.status.revision.currentRevision).not.toBe(revision.currentRevision);
});

test('what the ControllerRevision keeps does not depend on any secret', () => {
  const [one, other] = ['canary', 'another'].map((word) => {
    const sidecars = [{ name: 'side', image: 'a', command: ['mysql', `-p${word}`] }];
    const cluster = parsedCluster({
      flinkProperties: { 's3.secret-key': word, url: `jdbc://me:${word}@db` },
      envVars: [{ name: 'TOKEN', value: word }],
      job: { jarFile: 'a.jar', args: ['--password', word] },
      jobManager: { sidecars },
    });
    return digest(revisionRulesOf(cluster).publicPartOf({ spec: cluster.spec, objects: {} }), 32);
  });
  expect(one).toBe(other);
});
