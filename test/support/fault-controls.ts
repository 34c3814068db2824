// Controls for the fault tests: each spoils a run on purpose, and requires that the comparison catches it.
import { test } from 'vitest';
import { isWrite } from '../../sandbox/fault-proxy.ts';
import { inRound } from '../../sandbox/faults/round.ts';
import type { Testbed } from '../../sandbox/faults/testbed.ts';
import { MEMBER_SCENARIOS } from '../../sandbox/faults/scenarios.ts';
import type { TrialSpec } from '../../sandbox/faults/trial.ts';

export function controls(testbed: () => Testbed) {
  test('control: a changed field, a second savepoint and endless writes are each caught', ({ expect }) =>
    inRound(testbed(), {}, async (round) => {
      const { name, steps } = MEMBER_SCENARIOS.find((each) => each.name === 'FlinkCluster, Application')!;
      const scenario = { name, steps: steps.filter(({ title }) => /create|savepoint/.test(title)) };
      const [undisturbed] = await round.run([{ scenario }]);
      const failureWith = (rule: TrialSpec['rule']) =>
        round
          .run([{ scenario, expected: undisturbed!.snapshots, rule, patienceMs: 5000 }])
          .then(() => '', String);

      const [changed, doubled, endless] = await Promise.all([
        failureWith((request) => {
          if (request.method === 'POST' && request.path.includes('/services?'))
            request.body = request.body!.replace('"labels":{', '"labels":{"extra":"label",');
          return undefined;
        }),
        failureWith(async (request, trial) => {
          const body = request.body?.replace(/("triggerId":")\w+/, '$1another');
          if (request.path.endsWith('/savepoints'))
            await trial.testbed.engines!.kubelet.answer({ ...request, body }, undefined as never);
          return undefined;
        }),
        failureWith((request, trial) => {
          if (!isWrite(request) || !/\/services(\?|\/flink-jobmanager\?)/.test(request.path))
            return undefined;
          const run = () => trial.remove('Service', 'flink-jobmanager');
          return { type: 'before-reply', run };
        }),
      ]);
      expect(changed).toContain('Service flink-jobmanager.metadata.labels.extra: expected nothing');
      expect(doubled).toMatch(/journal: expected .*, found .*savepoint-2.*savepoint-3/);
      expect(endless).toContain('writes do not stop');
    }));
}
