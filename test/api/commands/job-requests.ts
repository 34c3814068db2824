import { expect, test } from 'vitest';
import { commandIn } from '../../support/command-line.ts';
import { flinkCluster } from '../../support/manifests.ts';
import { ns, operator } from '../../support/operator-per-test.ts';
import { flinkJob } from '../../support/session-job.ts';

const JOB = { job: { mode: 'Application', className: 'a.B' } };

/** A flag in `args` beats this one. */
const PATIENT = ['--answer-seconds', '150'];

async function expectFailure(args: string, message: RegExp) {
  const [verb = '', ...rest] = args.split(' ');
  expect(await commandIn(ns, [verb, ...PATIENT, ...rest])).toEqual({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(message),
  });
}

const specOf = async (kind: string, name: string) => (await ns.get(kind, name)).spec;

export function jobRequests() {
  test('one that cannot work says why, and edits nothing', async () => {
    await ns.create(flinkCluster('session'));
    await ns.create(flinkCluster('starting', JOB));
    await ns.create(flinkCluster('paused', JOB, { annotations: { 'spillway.dev/paused': 'true' } }));
    await ns.create(flinkJob('homeless', { jarRef: 'registry.invalid/a:1' }));
    await Promise.all([
      expectFailure('savepoint kafkacluster/a', /A KafkaCluster has no savepoints/),
      expectFailure('resume orders', /"orders" names no job/),
      expectFailure('suspend fc/absent', /none in namespace/),
      expectFailure('suspend fc/session', /session cluster/),
      expectFailure('savepoint fc/paused', /It is paused/),
      expectFailure('savepoint fc/starting', /Only a running job/),
      expectFailure('suspend fc/starting', /would be cancelled with no savepoint/),
      expectFailure('resume fj/homeless', /stalled with ClusterNotFound/),
      expectFailure('restore fc/starting', /say what to restore/),
      expectFailure('restore fc/starting --from savepoint-1 --yes', /must be a location/),
      expectFailure(
        'restore fc/starting --from s3://u:hunter2@b/s --yes',
        /^(?!.*hunter2).*cannot hold a password/s,
      ),
      expectFailure('restore fc/starting --empty', /EMPTY state.*add --yes/s),
    ]);
    expect((await commandIn(ns, ['restore', 'fc/starting', '--empty', '--yes', '--dry-run'])).code).toBe(0);
    const all = [...(await ns.list('FlinkCluster')), ...(await ns.list('FlinkJob'))];
    expect(all.map(({ metadata }) => metadata.generation)).toEqual([1, 1, 1, 1]);
  });

  test('one that stalls the job, or that no operator hears, is withdrawn', async () => {
    await ns.create(flinkJob('idle', { jarRef: 'registry.invalid/a:1', suspend: true }));
    await ns.create(flinkCluster('starting', JOB));
    await expectFailure('resume fj/idle', /ClusterNotFound.*has been withdrawn/s);
    expect((await specOf('FlinkJob', 'idle')).suspend).toBe(true);

    await ns.reaches('starting', 'WaitingForPods');
    await operator.stop();
    await expectFailure(
      'restore fc/starting --empty -y --answer-seconds 1',
      /No operator has reported.*has been withdrawn/s,
    );
    expect((await specOf('FlinkCluster', 'starting')).job.restart).toBeUndefined();
  });

  test('a restore outlasts its command, and a repeat only waits for it', async () => {
    await ns.create(flinkCluster('starting', JOB));
    const restore = ['restore', 'fc/starting', '--from', 's3://saved/one', '-y', '-o', 'json', ...PATIENT];
    const { id } = (await ns.reaches('starting', 'WaitingForPods')).status.components.job;
    const interrupted = await commandIn(ns, restore, {
      onProgress: (said, child) => said.includes('Waiting for pods') && !child.killed && child.kill('SIGINT'),
    });
    expect([interrupted.code, JSON.parse(interrupted.stdout).outcome]).toEqual([130, 'Pending']);
    const { metadata, status } = await ns.get('FlinkCluster', 'starting');
    expect(status.components.job).toMatchObject({
      fromSavepoint: 's3://saved/one',
      id: expect.not.stringMatching(id),
    });

    const repeated = await commandIn(ns, [...restore, '--wait-seconds', '1']);
    expect([repeated.code, repeated.stderr]).toEqual([
      2,
      expect.stringMatching(/earlier request.*The request stands/s),
    ]);
    expect((await ns.get('FlinkCluster', 'starting')).metadata.generation).toBe(metadata.generation);
  });
}
