// The hub's planners, pass after pass, against members that answer as each test says.
import { describe, expect, test } from 'vitest';
import { conditionOf } from '../../../test/support/conditions.ts';
import { flinkApplication, on, ONE_CLUSTER } from '../../../test/support/fleet-manifests.ts';
import { DOWN, flinkJob, LEAVING, planning, TAINTED } from '../../../test/support/fleet-planning.ts';
import { withDefaults } from '../../schema/defaults.ts';
import { specSchema } from '../../apis/flinkoperator/spec.ts';
import { ANNOTATIONS } from '../model/names.ts';
import { tenureIn } from './ledger.ts';
import { resumedWork } from './work-plan.ts';

const FAILOVER = { failover: { cluster: {} } };
const anywhere = { spreadConstraints: ONE_CLUSTER };
const SAVED = { hasRun: true, isHandedOver: true, state: { path: 's3://saved' } };

function placed(policy: object = FAILOVER, template = flinkApplication('app')) {
  if (template.kind === 'FlinkCluster') template.spec = withDefaults(specSchema, template.spec);
  const plan = planning(template, { placement: anywhere, ...policy }, ['a', 'b', 'c']);
  const told = (name: string) => tenureIn(plan.works.get(name))!;
  /** The copy answers its present order, and the hub makes a pass. */
  function says(name: string, phase: string, { legacy, ...more }: any = {}) {
    const { role, epoch, check, lineage, isFenced } = told(name);
    const tenure = {
      role,
      epoch,
      check,
      lineage,
      isFenced,
      phase,
      legacy: { epoch, hasRun: true, ...legacy },
      ...more,
    };
    const isStalled = phase === 'Blocked' || phase === 'Failed';
    const conditions = [
      {
        type: 'Ready',
        status: phase === 'Running' ? 'True' : 'False',
        reason: phase,
        message: `It is ${phase}`,
      },
      ...(isStalled ? [{ type: 'Stalled', status: 'True' }] : []),
    ];
    const health = phase === 'Running' ? 'Healthy' : 'Unhealthy';
    plan.report(name, { health, status: { observedGeneration: 1, tenure, conditions } });
    return plan.pass();
  }
  const roles = () =>
    [...plan.works.keys()]
      .sort()
      .map((name) => `${name}:${told(name).role}${told(name).epoch}`)
      .join(' ');
  const request = (to: string, id = to) => (
    plan.annotate(ANNOTATIONS.moveRequest, JSON.stringify({ id, to })),
    plan.pass()
  );
  const lose = (name: string) => (plan.setMember(name, DOWN), plan.pass());
  // The first answer changes the Work, and the second is to that.
  if (plan.works.has('a'))
    for (const phase of ['Started', 'Running']) says('a', phase, { legacy: { run: 'first' } });
  return { ...plan, told, says, roles, request, lose };
}

describe('a failover', () => {
  test.each(['Gracefully', 'Directly'])(
    'under %s places the new copy at once, and retires the old once that has started',
    (purgeMode) => {
      const job = placed({ failover: { cluster: { purgeMode } } });
      expect(job.lose('a').readiness.reason).toBe('FailingOver');
      expect(job.roles()).toBe('a:Run1 b:Run2');
      expect(job.told('b')).toMatchObject({
        isFenced: true,
        lineage: 'u',
        legacy: { run: 'first', hasRun: true },
      });
      job.says('b', 'Pending');
      job.clock.elapsedMs += 20_000;
      job.says('b', 'Started', {
        fencingSeconds: 12,
        restoredFrom: 'chk',
        stateTime: '2025-12-31T23:59:50Z',
      });
      expect(job.roles()).toBe('a:Retire2 b:Run2');
      expect(job.says('b', 'Running', { restoredFrom: 'chk' }).binding.status.move).toMatchObject({
        stage: 'Done',
        restorePoint: 'chk',
        restorePointAgeSeconds: 30,
        stages: [60, 0, 12, 8, 0].map((seconds) => ({ seconds })),
      });
      expect(job.pass().readiness.type).toBe('Ready');

      job.setMember('a');
      expect(job.pass().works).toBe('a,b');
      expect(job.says('a', 'Stopped')).toMatchObject({ works: 'b', clusters: 'b' });
    },
  );

  test('is not called off by a member that returns while the new copy is starting', () => {
    const job = placed();
    job.lose('a');
    job.says('b', 'Pending');
    job.setMember('a');
    expect(job.pass().clusters).toBe('b');
  });

  test('that stalls leaves the old copy alone, and gives it the job back in a new epoch', () => {
    const job = placed();
    job.lose('a');
    expect(job.says('b', 'Failed').readiness).toMatchObject({ type: 'Stalled', message: 'b: It is Failed' });
    expect(job.roles()).toBe('a:Run1 b:Run2');
    job.setMember('a');
    expect(job.pass().binding.status.move).toMatchObject({ type: 'Return', to: 'a' });
    job.says('a', 'Running');
    expect(job.roles()).toBe('a:Run3 b:Retire3');
  });

  test('can be followed by another before the job has started anywhere', () => {
    const job = placed();
    job.lose('a');
    job.lose('b');
    expect(job.roles()).toBe('a:Run1 b:Run2 c:Run3');
    expect(job.told('c').legacy).toEqual({ epoch: 2, hasRun: true, run: 'first' });
  });

  test('waits for a job that an earlier release launched, and says how to fence it', () => {
    const job = placed();
    job.says('a', 'Running', { isFenced: false, lineage: 'its-own' });
    expect(conditionOf(job.template, 'FailoverReady')).toMatchObject({
      status: 'False',
      reason: 'NotFenced',
    });
    expect(job.told('a').lineage).toBe('its-own');
    job.lose('a');
    expect(job.says('b', 'Checked').readiness.message).toContain('not fenced');
    expect(job.roles()).toBe('a:Run1 b:Standby1');
  });

  test('that is called off twice leaves the old copy nothing to inherit', () => {
    const job = placed({ ...FAILOVER, placement: { ...on('a', 'b'), ...anywhere } });
    for (let round = 0; round < 2; round++) {
      job.lose('a');
      job.says('b', 'Failed');
      job.setMember('a');
      job.pass();
      job.says('a', 'Running', { legacy: { epoch: 1 } });
      job.says('b', 'Stopped');
    }
    expect(job.told('a')).toMatchObject({ epoch: 5, legacy: { epoch: 0, hasRun: true } });
  });

  test('from an unhealthy copy to one that fails goes back in the end', () => {
    const application = { decisionConditions: { tolerationSeconds: 0 } };
    const job = placed({ failover: { application }, placement: { ...on('a', 'b'), ...anywhere } });
    job.unhealthySince.set('a', 0);
    job.says('a', 'Started');
    job.unhealthySince.clear();
    job.says('b', 'Failed');
    job.says('a', 'Superseded');
    expect(job.roles()).toBe('a:Run1 b:Run2');
    job.clock.elapsedMs += 600_000;
    job.pass();
    expect(job.told('a').epoch).toBe(3);
  });

  test('takes an epoch above any that the store has', () => {
    const job = placed();
    job.says('a', 'Superseded', { highestEpoch: 7 });
    expect(job.roles()).toBe('a:Run8');
  });

  const edited = (edit: (spec: any) => unknown) => {
    const app = flinkApplication('app');
    edit(app.spec);
    return app;
  };
  test.each([
    [
      'execution.checkpointing.dir',
      edited((spec) => (spec.flinkProperties['execution.checkpointing.dir'] = 'oss://bucket')),
    ],
    [
      'execution.checkpointing.interval',
      edited((spec) => delete spec.flinkProperties['execution.checkpointing.interval']),
    ],
    [
      'high-availability.type',
      edited((spec) => (spec.flinkProperties['high-availability.type'] = 'kubernetes')),
    ],
    ['spec.job.savepointsDir', edited((spec) => (spec.job.savepointsDir = 'oss://bucket/saved'))],
    ['spec.flinkCluster', flinkJob()],
  ])('that cannot be had stalls the first pass, naming %s', (field, template) => {
    const { first } = placed(FAILOVER, template);
    expect(first).toMatchObject({
      works: '',
      readiness: { type: 'Stalled', reason: 'FailoverUnsupported', message: expect.stringContaining(field) },
    });
  });
});

describe('a planned move', () => {
  function stopped(job: ReturnType<typeof placed>) {
    job.says('b', 'Checked');
    return job.says('a', 'Stopped', { legacy: SAVED });
  }

  test('checks the destination, stops the job, hands its state over, and only then lets the source go', () => {
    const job = placed({});
    job.request('b');
    expect(job.roles()).toBe('a:Run1 b:Standby1');
    expect(job.works.get('b').spec.workload.manifests[0].spec.job.cancelRequested).toBe(true);
    expect(job.says('b', 'Blocked').readiness.type).toBe('Stalled');
    job.says('b', 'Checked');
    expect(job.roles()).toBe('a:Leave1 b:Standby1');
    job.says('a', 'Stopped', { legacy: SAVED });
    expect(job.told('b')).toMatchObject({ role: 'Run', epoch: 2, legacy: SAVED });
    job.says('b', 'Started');
    expect(job.roles()).toBe('a:Leave1 b:Run2');
    expect(job.told('b').legacy?.state).toBeUndefined();
    job.says('b', 'Running');
    expect(job.says('a', 'Stopped')).toMatchObject({ works: 'b', clusters: 'b' });
  });

  test.each<[string, (job: any) => unknown, string]>([
    ['a request', (job) => job.request('b'), 'Ready'],
    ['a placement edit', (job) => ((job.policy.placement = on('b')), job.pass()), 'Stalled'],
    ['a taint', (job) => (job.setMember('a', TAINTED), job.pass()), 'Stalled'],
  ])(
    'for %s goes back if the destination cannot start the job, and is not tried again',
    (_, cause, outcome) => {
      const job = placed();
      cause(job);
      stopped(job);
      job.says('b', 'Failed');
      expect(job.roles()).toBe('a:Leave1 b:Leave2');
      job.says('b', 'Stopped', { legacy: SAVED });
      expect(job.told('a')).toMatchObject({ role: 'Run', epoch: 3, legacy: { epoch: 2, ...SAVED } });
      job.says('a', 'Running');
      job.says('b', 'Stopped');
      expect(job.says('a', 'Running')).toMatchObject({ works: 'a', readiness: { type: outcome } });
    },
  );

  test('that is called off resumes the job, and an old answer does not pass for the next', () => {
    const job = placed({});
    job.request('b');
    job.says('b', 'Checked');
    job.setMember('b', DOWN);
    job.says('a', 'Stopped', { legacy: SAVED });
    expect(job.told('a')).toMatchObject({ role: 'Run', epoch: 2 });
    job.setMember('b');
    job.pass();
    job.says('b', 'Checked');
    job.pass();
    expect(job.told('a').role).toBe('Leave');
    expect(job.told('b').role).toBe('Standby');
  });

  test('does not become a failover when the hub loses every member, or to a destination that failed its check', () => {
    const job = placed();
    job.request('b');
    job.says('b', 'Blocked');
    job.lose('a');
    expect(job.roles()).toBe('a:Run1 b:Standby1');
    job.says('b', 'Blocked');
    for (const name of ['b', 'c']) job.setMember(name, DOWN);
    job.pass();
    expect(job.roles()).toBe('a:Run1 b:Standby1');
  });

  test('goes back even to a member that is being unjoined', () => {
    const job = placed({});
    job.setMember('a', LEAVING);
    job.pass();
    stopped(job);
    job.says('b', 'Failed');
    job.says('b', 'Stopped', { legacy: SAVED });
    expect(job.told('a')).toMatchObject({ role: 'Run', epoch: 3 });
  });

  test('tells the next copy that a stop which it never heard the end of was its own', () => {
    const job = placed();
    job.request('b');
    job.says('b', 'Checked');
    job.lose('a');
    expect(job.told('b')).toMatchObject({ role: 'Run', legacy: { isHandedOver: true } });
  });

  test('deletes a copy that no operator has reported on, and only then starts the next', () => {
    const job = placed({});
    job.report('a', { health: 'Unknown', status: undefined });
    expect(job.request('b').works).toBe('');
    job.pass();
    expect(job.roles()).toBe('b:Run2');
  });

  test('is recalled if its template is deleted and the copy is to stay', () => {
    const job = placed({ preserveResourcesOnDeletion: true });
    job.request('b');
    const { binding } = job.says('b', 'Checked');
    expect(tenureIn(resumedWork(binding, job.works))).toMatchObject({ role: 'Run', epoch: 2 });
  });

  test('to a member that the placement does not allow is refused', () => {
    const job = placed({ placement: on('a') });
    const { binding, works } = job.request('b');
    expect(JSON.parse(binding.metadata.annotations[ANNOTATIONS.ledger]).request.refusal).toContain(
      'b cannot take it',
    );
    expect(works).toBe('a');
  });
});

test('a check asks every other member, and leaves nothing behind', () => {
  const job = placed();
  job.setMember('c', DOWN);
  job.annotate(ANNOTATIONS.check, '2026-01-01T00:00:00Z');
  job.pass();
  expect(job.told('b')).toMatchObject({ role: 'Standby', legacy: { run: 'first' } });
  const { binding, readiness } = job.says('b', 'Checked');
  expect(binding.status.check.standbys).toMatchObject([
    { cluster: 'b', result: 'Passed' },
    { cluster: 'c', result: 'Failed' },
  ]);
  expect(readiness.type).toBe('Ready');
  job.clock.elapsedMs += 3_600_000;
  expect(job.pass().works).toBe('a');
});
