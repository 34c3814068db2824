// Some kinds have no children. Their text goes to Flink, Kafka or a member in requests, and must arrive whole.
import { expect, onTestFinished, test } from 'vitest';
import * as make from '../../../sandbox/faults/manifests.ts';
import { inRound } from '../../../sandbox/faults/round.ts';
import { startHubTestbed, startMemberTestbed, type Testbed } from '../../../sandbox/faults/testbed.ts';
import { brokerUp, copiedTo, sessionUp } from '../../../sandbox/faults/scenarios.ts';
import type { Step, Trial } from '../../../sandbox/faults/trial.ts';
import { merged } from '../../../sandbox/merged.ts';
import { AWKWARD } from './text.ts';

const creating = (until: Step['until'], ...manifests: ((trial: Trial) => any)[]): Step => ({
  title: 'create',
  act: (trial) => trial.create(...manifests.map((each) => each(trial))),
  until,
});

async function runScenarios(starting: Promise<Testbed>, ...scenarios: Step[][]) {
  const testbed = await starting;
  onTestFinished(() => testbed.stop());
  return inRound(testbed, {}, (round) =>
    round.run(scenarios.map((steps) => ({ scenario: { name: 'text', steps } }))),
  );
}

export function requests() {
  test("a FlinkJob's reaches its JobManager, and a topic's reaches Kafka", { timeout: 600_000 }, async () => {
    const spec = {
      name: AWKWARD,
      entryClass: AWKWARD,
      args: [AWKWARD],
      savepointsDir: `s3://state/${AWKWARD}`,
    };
    const [job, topic] = await runScenarios(
      startMemberTestbed(),
      [
        sessionUp,
        creating({ 'FlinkJob job': 'JobRunning' }, ({ testbed }) =>
          merged(make.flinkJob(testbed.engines!.jarUri), { spec }),
        ),
        {
          title: 'delete',
          act: (trial) => trial.remove('FlinkJob', 'job'),
          until: { 'FlinkJob job': false },
        },
      ],
      [
        brokerUp,
        creating({ 'KafkaTopic ID': 'TopicRejected' }, ({ id }) =>
          merged(make.kafkaTopic(id), { spec: { config: { 'retention.ms': AWKWARD } } }),
        ),
      ],
    );
    const sent = (verb: string) => JSON.parse(job!.writes.find(({ path }) => path.endsWith(verb))!.body!);
    expect(sent('/run')).toMatchObject({
      entryClass: AWKWARD,
      programArgsList: [AWKWARD],
      flinkConfiguration: { 'pipeline.name': AWKWARD },
    });
    expect(sent('/stop').targetDirectory).toBe(spec.savepointsDir);
    // Kafka quotes the value that it was given.
    const { status } = topic!.objects.find(({ kind }) => kind === 'KafkaTopic') as any;
    expect(status.conditions[0].message).toContain(AWKWARD);
  });

  test("a template's and an override's reach the member", { timeout: 600_000 }, async () => {
    const overriders = {
      annotationsOverrider: [{ operator: 'add', value: { note: AWKWARD } }],
      argsOverrider: [{ containerName: 'main', operator: 'add', value: [AWKWARD] }],
      plaintext: [{ path: '/spec/template/spec/containers/0/workingDir', operator: 'add', value: AWKWARD }],
    };
    const [trial] = await runScenarios(startHubTestbed(), [
      creating(
        { ...copiedTo('east'), 'east Deployment ID': /workingDir/ },
        ({ id }) => ({ ...make.configMap(id), data: { key: AWKWARD } }),
        ({ id }) => merged(make.overridePolicy(id), { spec: { overrideRules: [{ overriders }] } }),
        ({ id }) => make.propagationPolicy(id, 'east'),
        ({ id }) => make.deployment(id),
      ),
    ]);
    const copies = Object.fromEntries(
      trial!.testbed.members.east!.objectsOf(trial!.id).map((each) => [each.kind, each]),
    );
    expect(copies).toMatchObject({
      ConfigMap: { data: { key: AWKWARD } },
      Deployment: {
        metadata: { annotations: { note: AWKWARD } },
        spec: { template: { spec: { containers: [{ args: [AWKWARD], workingDir: AWKWARD }] } } },
      },
    });
  });
}
