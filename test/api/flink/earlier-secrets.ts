// Resources whose secrets release 0.1 stored in ControllerRevisions. The revisions' names are that release's.
import { expect, test } from 'vitest';
import { waitFor } from '../../../sandbox/wait.ts';
import { flinkClusterAdapter } from '../../../src/apis/flinkoperator/adapter.ts';
import { readCluster } from '../../../src/engines/flink/cluster/adapter.ts';
import { buildRenderInput } from '../../../src/engines/flink/cluster/revision.ts';
import { renderChildren } from '../../../src/engines/flink/render/children.ts';
import { renderPinned } from '../../../src/engines/flink/render/workloads.ts';
import { storeRevision } from '../../../src/engines/flink/revisions.ts';
import { asChildOf } from '../../../src/runtime/children/ownership.ts';
import { DEFAULT_SETTINGS } from '../../../src/runtime/settings/settings.ts';
import { conditionOf } from '../../support/conditions.ts';
import { leaksOf, textIn } from '../../support/flink-secrets.ts';
import { flinkCluster } from '../../support/manifests.ts';
import { catchUp, ns, operator, start } from '../../support/operator-per-test.ts';
import { flinkJob } from '../../support/session-job.ts';

const LAUNCH_ID = '0'.repeat(32);
const SPEC = {
  image: { name: 'flink:1.20.0' },
  flinkProperties: { 's3.secret-key': 'canary-old' },
  envVars: [{ name: 'DB_PASSWORD', value: 'canary-variable' }],
  recreateOnUpdate: false,
};
const statusAt = (name: string) => ({ currentRevision: name, nextRevision: name, launchId: LAUNCH_ID });

/** By this, Spillway knows a status for its own. */
const REPORTED = {
  observedGeneration: 1,
  lastUpdateTime: '2026-01-01T00:00:00Z',
  conditions: [
    {
      type: 'Ready',
      status: 'False',
      reason: 'WaitingForPods',
      message: '',
      lastTransitionTime: '2026-01-01T00:00:00Z',
      observedGeneration: 1,
    },
  ],
};

/** The operator must be stopped. */
async function launchedEarlier(name: string, written: object = SPEC) {
  const cluster = await ns.create(flinkCluster('wc', written));
  const parsed = readCluster(flinkClusterAdapter, cluster);
  const launch = { revision: name, id: LAUNCH_ID, job: undefined };
  const objects = renderPinned(buildRenderInput(parsed, launch, DEFAULT_SETTINGS));
  const content = { spec: written, objects };
  const records = ['wc-0123456789-1', name].map((each) =>
    storeRevision(each, { app: 'flink', cluster: 'wc' }, content),
  );
  for (const child of [...records, ...renderChildren(parsed.model, objects)])
    await ns.create(asChildOf(cluster, child));
  await ns.patch('FlinkCluster', 'wc', { status: { ...REPORTED, revision: statusAt(name) } }, 'status');
  return JSON.parse(JSON.stringify(content));
}

const scrubbed = (name: string) => ns.until('ControllerRevision', name, ({ data }) => data.format === 2);

export function earlierSecrets() {
  test("a cluster's revisions are scrubbed, nothing restarts, and a warning lasts until the next launch", async () => {
    const name = 'wc-68a070326d-2';
    await operator.stop();
    const content = await launchedEarlier(name);
    const running = () => ns.kubectl(['get', 'statefulsets,configmaps', '-l', 'cluster=wc', '-o', 'json']);
    const before = await running();
    start();

    for (const each of ['wc-0123456789-1', name]) {
      await scrubbed(each);
      expect(JSON.parse(textIn(await ns.get('Secret', each), 'revision.json'))).toEqual({
        format: 2,
        ...content,
      });
    }
    await catchUp();
    const cluster = await ns.reaches('wc', 'WaitingForPods');
    expect(cluster.status.revision).toEqual(statusAt(name));
    expect(conditionOf(cluster, 'SpecWarnings').message).toContain('ConfigMap wc-configmap');
    expect(await running()).toBe(before);
    expect(await leaksOf(ns, 'canary')).toEqual([
      'ConfigMap wc-configmap',
      'StatefulSet wc-jobmanager',
      'StatefulSet wc-taskmanager',
    ]);

    // A child is still repaired from what that release rendered.
    await ns.remove('ConfigMap', 'wc-configmap');
    expect((await ns.until('ConfigMap', 'wc-configmap', Boolean)).data).toEqual(
      content.objects.configMap.data,
    );

    const specs = async () => (await ns.list('StatefulSet', 'cluster=wc')).map(({ spec }) => spec);
    const workloads = await specs();
    await ns.remove('Secret', name);
    await ns.until('Secret', name, Boolean);
    await catchUp();
    expect(await specs()).toEqual(workloads);
    expect((await ns.get('ConfigMap', 'wc-configmap')).data).toEqual(content.objects.configMap.data);

    const { uid } = (await ns.get('StatefulSet', 'wc-jobmanager')).metadata;
    await ns.patch('FlinkCluster', 'wc', { spec: { flinkProperties: { 's3.secret-key': 'canary-new' } } });
    // An edit in place would leave the old template in the StatefulSet's own ControllerRevisions.
    await ns.until('StatefulSet', 'wc-jobmanager', (found) => found.metadata.uid !== uid);
    await ns.until('FlinkCluster', 'wc', (found) => !conditionOf(found, 'SpecWarnings'));
    expect(await leaksOf(ns, 'canary')).toEqual([]);
  });

  test("a FlinkJob's revision is scrubbed, and its guard and its status show none of its session's secrets", async () => {
    const name = 'job-a7a01aa4ed-1';
    const jarUri = 'https://example.com/a.jar';
    const args = ['--password', 'canary-argument'];
    const program = {
      flinkCluster: 'wc',
      key: 'job',
      jarUri,
      jarDigest: 'sha256:1',
      args,
      allowNonRestoredState: false,
    };
    await operator.stop();
    const flinkProperties = {
      ...SPEC.flinkProperties,
      'execution.checkpointing.dir': 's3://bucket/checkpoints',
    };
    await ns.create(flinkCluster('wc', { ...SPEC, flinkProperties }));
    const job = await ns.create(flinkJob('job', { flinkCluster: 'wc', jarUri, args }));
    const labels = {
      'spillway.dev/flink-job': 'job',
      'spillway.dev/owner-kind': 'FlinkJob',
      'spillway.dev/launch': LAUNCH_ID,
    };
    await ns.create(asChildOf(job, storeRevision(name, { 'spillway.dev/flink-job': 'job' }, { program })));
    const guard = { image: 'spillway:0.1.0', store: 's3://bucket/checkpoints/job' };
    const status = {
      ...REPORTED,
      revision: statusAt(name),
      runningJarURI: jarUri,
      session: { name: 'wc', port: 8081, flinkVersion: '1.20' },
      job: {
        id: LAUNCH_ID,
        state: 'Pending',
        jarDigest: 'sha256:1',
        guard,
        origin: { type: 'First', since: 1 },
      },
    };
    await ns.patch('FlinkJob', 'job', { status }, 'status');
    await ns.kubectl(['create', 'serviceaccount', 'default']).catch(() => undefined);
    const containers = [{ name: 'spillway-guard', image: guard.image }];
    await ns.create({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'guard', labels },
      spec: { containers },
    });
    start();

    await scrubbed(name);
    expect(JSON.parse(textIn(await ns.get('Secret', name), 'revision.json')).program).toEqual(program);
    const quoted = 'cannot log in with canary-old, canary-variable or canary-argument';
    const refusal = JSON.stringify({ type: 'refused', reason: 'StoreUnreachable', message: quoted });
    for (const [message, reason] of [
      [quoted, 'PodTrouble'],
      [refusal, 'StoreUnreachable'],
    ]) {
      const state = { terminated: { exitCode: 1, message } };
      const containerStatuses = [{ ...containers[0], imageID: '', ready: false, restartCount: 0, state }];
      await ns.patch('Pod', 'guard', { status: { containerStatuses } }, 'status');
      const found = await ns.reaches('job', reason, 60_000, 'FlinkJob');
      expect(conditionOf(found, 'Ready').message).toContain('cannot log in with ***, *** or ***');
      expect(found.status.revision).toEqual(statusAt(name));
    }
    await ns.events('job', 'StoreUnreachable');
    await waitFor(
      'only the pod to quote them',
      async () => String(await leaksOf(ns, 'canary')) === 'Pod guard',
    );
    expect(JSON.stringify(operator.log)).not.toContain('canary');
  });
}
