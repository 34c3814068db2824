// Restores of state that does not fit in `_metadata`: RocksDB's files, and the records in flight of an
// unaligned checkpoint.
import { expect, test } from 'vitest';
import { s3Manifests } from '../../sandbox/s3.ts';
import { seaweedfsImage } from '../../sandbox/images/seaweedfs.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { folderOf } from '../../src/guard/location.ts';
import { counterArgs, jobOf, setMode, startCounter, type Counter } from '../support/counter.ts';
import { setLoadJob } from '../support/load-job.ts';
import { useTestbed } from '../support/testbed.ts';

const IMAGE = 'flink-s3:1.20.0';
// The pods that read output and kill a JobManager run the plain image.
const testbed = useTestbed([IMAGE, 'flink:1.20.0', seaweedfsImage.name]);

const MIB = 1024 * 1024;
const LARGE = 200 * MIB;
const argsFor = (label: string) =>
  counterArgs(label, '--ballast-mib', '201', '--rate', '100000', '--delay-ms', '2');

function startOnS3(plugin: string, mode: 'Application' | 'Detached', savepointFormatType: string) {
  return startCounter(testbed.kubeconfig, async (spec, ns) => {
    const s3 = s3Manifests();
    for (const manifest of s3.manifests) await waitFor('the store to be accepted', () => ns.create(manifest));
    setMode(spec, mode);
    spec.jobManager.leaseSeconds = 15;
    await setLoadJob(spec);
    Object.assign(spec, {
      image: { ...spec.image, name: IMAGE },
      flinkVersion: '1.20',
      envVars: [
        { name: 'ENABLE_BUILT_IN_PLUGINS', value: `flink-s3-fs-${plugin}-1.20.0.jar` },
        { name: 'AWS_EC2_METADATA_DISABLED', value: 'true' },
      ],
    });
    Object.assign(spec.job, {
      args: argsFor('v1'),
      savepointsDir: `s3://${s3.bucket}/savepoints`,
      savepointFormatType,
    });
    Object.assign(spec.flinkProperties, s3.properties, {
      'execution.checkpointing.dir': `s3://${s3.bucket}/checkpoints`,
      'state.backend.type': 'rocksdb',
      'execution.checkpointing.incremental': 'true',
      'execution.checkpointing.unaligned.enabled': 'true',
      // A savepoint waits behind the backlog, so that is kept to some ten seconds of work.
      'taskmanager.memory.segment-size': '8kb',
      // The kill may follow a checkpoint with a short backlog, which by default would go inside `_metadata`.
      'execution.checkpointing.data-inline-threshold': '1kb',
    });
    await ns.kubectl(['wait', '--for=condition=Ready', 'pod/s3', '--timeout=180s']);
  });
}

/** The sizes of the files beside a snapshot's `_metadata`, from SeaweedFS's own listing. */
async function sizesBeside(counter: Counter, snapshot: string): Promise<number[]> {
  const url = `${folderOf(snapshot).replace('s3://', 'http://127.0.0.1:8888/buckets/')}/`;
  const curl = ['curl', '-sS', '--fail', '-H', 'Accept: application/json', url];
  const { Entries } = JSON.parse(await counter.kubectl(['exec', 's3', '--', ...curl]));
  return Entries.filter(({ FullPath }) => !FullPath.endsWith('/_metadata')).map(({ FileSize }) => FileSize);
}

const latestOf = async (counter: Counter, resource: any) =>
  (await counter.flink(`/jobs/${jobOf(resource).id}/checkpoints`)).latest;

/** Waits for a checkpoint that is large, holds a backlog, and uploaded only a small part of its state. */
async function loadedCheckpoint(counter: Counter, resource: any) {
  const probe = async () => {
    const { completed } = await latestOf(counter, resource);
    const { id, checkpoint_type, state_size, checkpointed_size, persisted_data } = completed;
    const facts = { id, checkpoint_type, state_size, checkpointed_size, persisted_data };
    expect(facts).toMatchObject({ checkpoint_type: 'UNALIGNED_CHECKPOINT' });
    expect(state_size).toBeGreaterThanOrEqual(LARGE);
    expect(checkpointed_size).toBeLessThan(LARGE / 10);
    expect(persisted_data).toBeGreaterThan(20 * 1024);
    return facts;
  };
  return waitFor('a large, incremental checkpoint with a backlog', probe, { timeoutMs: 120_000 });
}

/** The job writes no line until it has compared all of that key's ballast with what it should be. */
async function expectRestored(counter: Counter, label: string) {
  const resource = await counter.expectRunning(label);
  const { restored } = await latestOf(counter, resource);
  return { resource, restored, sizes: await sizesBeside(counter, restored.external_path) };
}

test.each([
  { plugin: 'presto', mode: 'Application', format: 'CANONICAL' },
  { plugin: 'hadoop', mode: 'Detached', format: 'NATIVE' },
] as const)(
  '$plugin, $mode: 200 MiB and a backlog outlive the JobManager, and an upgrade with a $format savepoint',
  async ({ plugin, mode, format }) => {
    const counter = await startOnS3(plugin, mode, format);
    const first = await counter.expectRunning('v1');
    const checkpoint = await loadedCheckpoint(counter, first);

    await counter.killJobManager();
    await counter.restarted(first);
    const recovery = await expectRestored(counter, 'v1');
    expect(recovery.restored.external_path).toMatch(/\/chk-\d+(\/_metadata)?$/);
    expect(recovery.restored.id).toBeGreaterThanOrEqual(checkpoint.id);
    expect(recovery.sizes).not.toEqual([]);
    await loadedCheckpoint(counter, recovery.resource);

    await counter.edit({ job: { args: argsFor('v2') } });
    const upgrade = await expectRestored(counter, 'v2');
    expect(upgrade.restored.external_path).toContain('/savepoints/savepoint-');
    const savepointSize = upgrade.sizes.reduce((sum, size) => sum + size, 0);
    expect(savepointSize).toBeGreaterThanOrEqual(LARGE);
    console.log(plugin, { checkpoint, besideCheckpoint: recovery.sizes, savepointSize });
  },
);
