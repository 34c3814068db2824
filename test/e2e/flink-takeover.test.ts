import { expect, test } from 'vitest';
import { waitFor } from '../../sandbox/wait.ts';
import { counterArgs, jobOf, setMode, startCounter } from '../support/counter.ts';
import { foreignChildren, foreignStatus } from '../support/foreign.ts';
import { useTestbed } from '../support/testbed.ts';

const testbed = useTestbed(['flink:1.20.0'], ['--selector', 'operator=spillway', '--adopt', 'all']);

test.each([
  { dialect: 'spotify', next: 'an upgrade' },
  { dialect: 'tkestack', next: 'a crash' },
] as any[])(
  'a takeover from $dialect keeps the pods and the job, whose state survives $next',
  async ({ dialect, next }) => {
    const counter = await startCounter(testbed.kubeconfig, (spec) => {
      setMode(spec, 'Detached');
      spec.job.fromSavepoint = 'file:///data/long-gone';
    });
    await counter.apply(foreignChildren(await counter.get('FlinkCluster', 'counter'), dialect));
    const hasSlots = async () => (await counter.flink('/overview'))['slots-total'] === 2;
    await waitFor('the cluster', hasSlots, { timeoutMs: 300_000 });
    await counter.kubectl([
      'exec',
      'service/counter-jobmanager',
      '--',
      'flink',
      'run',
      '-d',
      'usrlib/counter.jar',
      ...counterArgs('v1'),
    ]);
    await counter.expectExactlyOnce('v1');
    const [{ jid: id }] = await counter.activeJobs();
    await counter.patch(
      'FlinkCluster',
      'counter',
      { status: foreignStatus('counter', dialect, { id, state: 'Running' }) },
      'status',
    );
    const pods = await counter.podIdentities();

    await counter.kubectl(['label', 'flinkcluster/counter', 'operator=spillway']);
    const adopted = await counter.expectRunning('v1');
    expect(jobOf(adopted).id).toBe(id);
    expect(await counter.podIdentities()).toEqual(pods);

    if (next === 'a crash') await counter.killJobManager();
    else await counter.edit({ job: { args: counterArgs('v2') } });
    await counter.restarted(adopted);
    await counter.expectRunning(next === 'a crash' ? 'v1' : 'v2');
    expect(
      (await counter.list('StatefulSet')).map(({ spec }) => Object.keys(spec.selector.matchLabels).length),
    ).toEqual([3, 3]);
  },
);
