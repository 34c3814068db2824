// Where a FlinkCluster's secrets are kept, on an API server with no nodes.
import { expect, test } from 'vitest';
import { waitFor } from '../../../sandbox/wait.ts';
import { planIn } from '../../support/command-line.ts';
import { conditionOf } from '../../support/conditions.ts';
import { leaksOf, putSecret, secretKey, textIn } from '../../support/flink-secrets.ts';
import { flinkCluster } from '../../support/manifests.ts';
import { catchUp, created, ns, writesTo } from '../../support/operator-per-test.ts';

const inline = (value: string) => ({ flinkProperties: { 's3.secret-key': value } });
const FROM_STORE = { flinkPropertiesFrom: [secretKey('s3.secret-key', 'store', 'key')] };
const edit = (spec: object) => ns.patch('FlinkCluster', 'wc', { spec });
const namesOf = async (kind: string) =>
  (await ns.list(kind, 'cluster=wc')).map(({ metadata }) => metadata.name);

/** Waits until the JobManager's pod would read this secret key, and returns its StatefulSet. */
const mounts = (value: string) =>
  waitFor(`the JobManager to mount ${value}`, async () => {
    const workload = await ns.get('StatefulSet', 'wc-jobmanager');
    const [, { secret }] = workload.spec.template.spec.volumes[0].projected.sources;
    const file = textIn(await ns.get('Secret', secret.name), 'config.yaml');
    return file.includes(`s3.secret-key: ${value}\n`) && workload;
  });

export function secrets() {
  test('a cluster with none writes no Secret', async () => {
    await created('plain', { envVars: [{ name: 'REGION', value: 'north' }] });
    expect(writesTo('plain').filter(({ path }) => path.includes('/secrets'))).toEqual([]);
  });

  test('only Secrets hold them; a new value is an upgrade, and scaling is not', async () => {
    const spec = {
      envVars: [{ name: 'DB_PASS', value: 'canary-variable' }],
      recreateOnUpdate: false,
      revisionHistoryLimit: 1,
    };
    await created('wc', { ...spec, envVars: undefined });
    await edit({ ...spec, ...inline('canary-one') });
    const first = await mounts('canary-one');
    const { revision } = (await ns.reaches('wc', 'WaitingForPods')).status;

    const scaled = flinkCluster('wc', { ...spec, ...inline('canary-one'), taskManager: { replicas: 5 } });
    const plans = [
      ...(await planIn(ns, scaled)),
      ...(await planIn(ns, flinkCluster('wc', { ...spec, ...inline('canary-two') }))),
    ];
    expect(plans.map((plan) => JSON.stringify(plan).includes('Replace the JobManager'))).toEqual([
      false,
      true,
    ]);
    expect(JSON.stringify(plans)).not.toContain('canary');
    await edit(scaled.spec);
    await ns.until('StatefulSet', 'wc-taskmanager', (found) => found.spec.replicas === 5);
    expect((await ns.reaches('wc', 'WaitingForPods')).status.revision).toEqual(revision);

    for (const value of ['canary-two', 'canary-three']) {
      await edit({ ...inline(value), recreateOnUpdate: true });
      expect((await mounts(value)).spec.template.metadata).not.toEqual(first.spec.template.metadata);
    }
    await waitFor('old Secrets to go', async () => (await namesOf('Secret')).length === 2);
    expect(await namesOf('ControllerRevision')).toEqual(await namesOf('Secret'));
    expect(await leaksOf(ns, 'canary')).toEqual([]);

    await edit({ flinkProperties: null, envVars: null });
    await ns.until('StatefulSet', 'wc-jobmanager', (found) => found.spec.template.spec.volumes[0].configMap);
  });

  test("a revision's Secret and ControllerRevision are put back, and no pod changes", async () => {
    await created('wc', inline('canary-one'));
    // The revision's name now comes from an earlier generation.
    await edit({ taskManager: { replicas: 1 } });
    const { revision } = (await ns.reaches('wc', 'WaitingForPods')).status;
    const name = revision.currentRevision;
    const workload = await mounts('canary-one');

    for (const kind of ['Secret', 'ControllerRevision']) {
      const { uid } = (await ns.get(kind, name)).metadata;
      await ns.remove(kind, name);
      await ns.until(kind, name, (found) => found.metadata.uid !== uid);
    }
    for (const key of ['config.yaml', 'revision.json']) {
      await ns.patch('Secret', name, { data: { [key]: btoa('spoiled') } });
      await ns.until('Secret', name, (found) => textIn(found, key).includes('canary-one'));
    }
    await catchUp();
    const settled = writesTo('wc-').length;
    await ns.kubectl(['annotate', 'flinkcluster/wc', 'example.com/touched=yes']);
    await catchUp();
    expect(writesTo('wc-')).toHaveLength(settled);
    expect(await mounts('canary-one')).toEqual(workload);
    expect((await ns.get('FlinkCluster', 'wc')).status.revision).toEqual(revision);
  });

  test("a rollback returns to that revision's values, and is not undone by a live edit", async () => {
    const { status } = await created('wc', {
      ...inline('canary-good'),
      job: { mode: 'Application', rollbackAfterSeconds: 600 },
    });
    const stableRevision = status.revision.currentRevision;
    await ns.patch('FlinkCluster', 'wc', { status: { revision: { stableRevision } } }, 'status');
    await edit(inline('canary-bad'));
    await mounts('canary-bad');
    await edit({ job: { rollbackAfterSeconds: 1 } });
    const { revision } = (
      await ns.until('FlinkCluster', 'wc', (found) => found.status.revision.currentRevision.endsWith('-3'))
    ).status;
    expect(revision.currentRevision).toBe(stableRevision.replace(/1$/, '3'));
    await ns.until('StatefulSet', 'wc-jobmanager', (found) =>
      JSON.stringify(found).includes(revision.currentRevision),
    );
    await mounts('canary-good');

    await edit({ revisionHistoryLimit: 0 });
    await ns.until(
      'FlinkCluster',
      'wc',
      (found) => found.status.observedGeneration === found.metadata.generation,
    );
    await catchUp();
    expect((await ns.get('FlinkCluster', 'wc')).status.revision).toMatchObject({
      currentRevision: revision.currentRevision,
      rolledBack: revision.rolledBack,
    });
    expect(await leaksOf(ns, 'canary')).toEqual([]);
  });

  test('a value from a Secret is waited for, follows the Secret, and outlasts it', async () => {
    const stall = async () => conditionOf(await ns.reaches('wc', 'SecretUnusable'), 'Stalled').message;
    const touch = (n: number) =>
      ns.kubectl(['annotate', '--overwrite', 'flinkcluster/wc', `example.com/touched=${n}`]);
    await ns.create(flinkCluster('wc', FROM_STORE));
    expect(await stall()).toBe(
      'spec.flinkPropertiesFrom[0]: for s3.secret-key, Secret store does not exist; create it in this namespace',
    );
    expect(await namesOf('StatefulSet')).toEqual([]);
    await putSecret(ns, 'store', { key: 'canary-one\n' });
    const workload = await mounts('canary-one');

    await putSecret(ns, 'store', { key: 'canary-two' });
    await touch(1);
    await mounts('canary-two');
    await ns.remove('Secret', 'store');
    await touch(2);
    const warned = await ns.until('FlinkCluster', 'wc', (found) => conditionOf(found, 'SpecWarnings'));
    expect(conditionOf(warned, 'SpecWarnings').message).toContain('keep the last value');

    await putSecret(ns, 'store', { other: 'canary-three' });
    await edit({ image: { name: 'flink:2.1.0' } });
    expect(await stall()).toContain('Secret store has no key key');
    expect(await mounts('canary-two')).toEqual(workload);
    expect(await leaksOf(ns, 'canary')).toEqual([]);
  });

  test('the check before an upgrade gets them from a Secret of its own', async () => {
    await putSecret(ns, 'store', { key: 'canary-stored' });
    await created('wc', { job: { mode: 'Application' } });
    await edit({
      ...FROM_STORE,
      flinkProperties: { 'execution.checkpointing.dir': 's3://bucket/checkpoints' },
      envVars: [{ name: 'AWS_SESSION_TOKEN', value: 'canary-variable' }],
    });
    await ns.until('Job', 'wc-preflight', Boolean);
    expect(textIn(await ns.get('Secret', 'wc-preflight'), 'config.yaml')).toContain('canary-stored');
    expect(await leaksOf(ns, 'canary')).toEqual([]);

    await edit({ flinkVersion: 'invalid' });
    await ns.gone('Secret', 'wc-preflight');
  });
}
