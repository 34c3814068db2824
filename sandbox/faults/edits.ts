// Seeded sequences of edits, good and bad, some awaited and some not. Each must end as its last spec does alone.
import { isRecord } from '../../src/schema/object.ts';
import { merged } from '../merged.ts';
import type { SeededRandom } from './seeded-random.ts';
import * as make from './manifests.ts';
import type { Snapshot } from './snapshot.ts';
import { inRound } from './round.ts';
import type { Testbed } from './testbed.ts';
import { brokerUp, copiedTo, grants, observeAcls, observeTopic, sessionUp } from './scenarios.ts';
import type { Step, Scenario, Trial } from './trial.ts';

interface Editable extends Pick<Scenario, 'name' | 'observe'> {
  /** The edited object's key in a snapshot. */
  target: string;
  before?: Step[];
  manifest(trial: Trial): make.Manifest;
  /** Merge patches. A good spec has at most one from each list. */
  options: object[][];
  /** Merge patches that each stall the resource. */
  mistakes: object[];
  /** The condition or reason that a good spec reaches. */
  ready: string;
  /** Part of every spec but the last, for what an edit cannot take back. */
  draft?: { patch: object; ready: string };
  last?: { patch: object; until?: Step['until'] };
}

const EDITS = 5;

const claim = (storage: string): object => ({
  metadata: { name: 'state' },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } },
});

const FLINK_OPTIONS = [
  [{ image: { name: 'flink:2.1.0' } }, { image: { pullPolicy: 'Never' } }],
  [{ taskManager: { replicas: 2 } }, { taskManager: { horizontalPodAutoscaler: { maxReplicas: 3 } } }],
  [{ jobManager: { accessScope: 'NodePort' } }, { jobManager: { accessScope: 'Headless' } }],
  [
    { jobManager: { ingress: { hostFormat: 'flink.example.com' } } },
    { jobManager: { ServiceLabels: { a: 'b' } } },
  ],
  [{ podDisruptionBudget: { maxUnavailable: 1 } }, { envVars: [{ name: 'REGION', value: 'north' }] }],
  [{ taskManager: { volumeClaimTemplates: [claim('1Gi')] } }, { taskManager: { podLabels: { team: 'a' } } }],
  [{ flinkProperties: { 'state.backend.type': 'rocksdb' } }, { recreateOnUpdate: false }],
];
const FLINK_MISTAKES = [
  { jobManager: { ports: { ui: 6123 } } },
  { taskManager: { podLabels: { 'not a label': 'x' } } },
  { taskManager: { volumeMounts: [{ name: 'missing', mountPath: '/missing' }] } },
  { jobManager: { ServiceLabels: { 'not a label': 'x' } } },
];

const workerPod = (spec: object): object => ({ workerSpec: { statefulSetSpec: { template: { spec } } } });
const brokers = (small: object): object => ({ brokerConfigGroups: { small } });

export const MEMBER_EDITABLES: Editable[] = [
  {
    name: 'FlinkCluster, session',
    target: 'FlinkCluster flink',
    manifest: () => make.flinkCluster(),
    options: FLINK_OPTIONS,
    mistakes: FLINK_MISTAKES,
    ready: 'ClusterReady',
  },
  {
    name: 'FlinkCluster, with a job',
    target: 'FlinkCluster flink',
    manifest: () => make.flinkWithJob('Application'),
    options: [...FLINK_OPTIONS, [{ job: { args: ['v2'] } }, { job: { parallelism: 1 } }]],
    mistakes: FLINK_MISTAKES,
    ready: 'JobRunning',
  },
  {
    name: 'FlinkJob',
    target: 'FlinkJob job',
    before: [sessionUp],
    manifest: ({ testbed }) => make.flinkJob(testbed.engines?.jarUri),
    options: [
      [{ args: ['v2'] }, { args: ['v3'] }],
      [{ parallelism: 2 }, { entryClass: 'a.Job' }],
      [{ savepointsDir: 's3://state/own' }],
    ],
    mistakes: [{ flinkCluster: 'nowhere' }, { jarUri: null }, { savepointInterval: 'often' }],
    ready: 'JobRunning',
  },
  {
    name: 'KafkaCluster',
    target: 'KafkaCluster kafka',
    manifest: make.kafkaCluster,
    options: [
      [{ readOnlyConfig: 'num.io.threads=4\n' }, brokers({ kafkaHeapOpts: '-Xmx1g' })],
      [{ headlessServiceEnabled: false }, { disruptionBudget: { create: false } }],
      [brokers({ brokerLabels: { team: 'a' } }), brokers({ brokerAnnotations: { note: 'b' } })],
      [{ oneBrokerPerNode: true }],
    ],
    mistakes: [
      { brokers: [{ id: 0, brokerConfigGroup: 'missing' }] },
      { kRaft: false },
      brokers({ brokerLabels: { 'not a label': 'x' } }),
      brokers({ volumeMounts: [{ name: 'missing', mountPath: '/missing' }] }),
    ],
    ready: 'Ready',
  },
  {
    name: 'KafkaTopic',
    target: 'KafkaTopic ID',
    before: [brokerUp],
    observe: observeTopic,
    manifest: ({ id }) => make.kafkaTopic(id),
    options: [
      [{ config: { 'retention.ms': '60000' } }, { config: { 'retention.ms': '-1' } }],
      [{ config: { 'cleanup.policy': 'compact' } }],
    ],
    mistakes: [
      { replicationFactor: 3 },
      { config: { 'retention.mss': '1' } },
      { clusterRef: { name: 'nowhere' } },
    ],
    ready: 'TopicReady',
    last: { patch: { partitions: 2 } },
  },
  {
    name: 'KafkaUser',
    target: 'KafkaUser ID',
    before: [brokerUp],
    observe: observeAcls,
    manifest: ({ id }) => make.kafkaUser(id),
    options: [[grants('read'), grants('write'), grants('read', 'write')]],
    mistakes: [{ clusterRef: { name: 'nowhere' } }, { createCert: true }],
    ready: 'UserReady',
  },
  {
    name: 'SparkApplication',
    target: 'SparkApplication pi',
    manifest: () => make.sparkApplication(),
    options: [
      [{ sparkConf: { 'spark.driver.memory': '1g' } }, { driverArgs: ['100'] }],
      [{ sparkConf: { 'spark.kubernetes.driver.label.team': 'a' } }],
    ],
    mistakes: [
      { sparkConf: { 'spark.driver.memory': 'plenty' } },
      { sparkConf: { 'spark.driver.cores': 'all' } },
    ],
    ready: 'RunningHealthy',
    // A driver keeps the spec that it was made from.
    draft: { patch: { suspend: true }, ready: 'Suspended' },
  },
  {
    name: 'SparkCluster',
    target: 'SparkCluster spark',
    manifest: make.sparkCluster,
    options: [
      [
        { clusterTolerations: { instanceConfig: { maxWorkers: 3 } } },
        { clusterTolerations: { instanceConfig: { initWorkers: 2, minWorkers: 2, maxWorkers: 2 } } },
      ],
      [{ sparkConf: { 'spark.worker.timeout': '90' } }, { runtimeVersions: { sparkVersion: '4.0.1' } }],
      [{ workerSpec: { statefulSetSpec: { volumeClaimTemplates: [claim('1Gi')] } } }],
      [workerPod({ nodeSelector: { pool: 'spark' } })],
    ],
    mistakes: [
      { clusterTolerations: { instanceConfig: { minWorkers: 5 } } },
      workerPod({ nodeSelector: { 'not a label': 'x' } }),
    ],
    ready: 'Ready',
  },
];

const templates = (...more: ((id: string) => make.Manifest)[]): Step => ({
  title: 'create the rest',
  act: (trial) => trial.create(make.configMap(trial.id), ...more.map((each) => each(trial.id))),
});

export const HUB_EDITABLES: Editable[] = [
  {
    name: 'PropagationPolicy',
    target: 'PropagationPolicy ID',
    before: [templates(make.deployment)],
    manifest: ({ id }) => make.propagationPolicy(id, 'east'),
    options: [
      [make.placedOn('west'), make.placedOn('east', 'west')],
      [{ propagateDeps: false }],
      [
        {
          placement: {
            replicaScheduling: { replicaSchedulingType: 'Divided', replicaDivisionPreference: 'Weighted' },
          },
        },
      ],
    ],
    mistakes: [
      { placement: { spreadConstraints: [{ spreadByField: 'cluster', minGroups: 2, maxGroups: 1 }] } },
    ],
    ready: 'Ready',
    last: { patch: { propagateDeps: true, ...make.placedOn('west') }, until: copiedTo('west') },
  },
  {
    name: 'OverridePolicy',
    target: 'OverridePolicy ID',
    before: [templates(make.deployment, (id) => make.propagationPolicy(id, 'east', 'west'))],
    manifest: ({ id }) => make.overridePolicy(id),
    options: [[make.taggedIn('east', '3'), make.taggedIn('west', '4')]],
    mistakes: [
      { overrideRules: [{ overriders: { plaintext: [{ path: '/metadata/name', operator: 'remove' }] } }] },
    ],
    ready: 'Ready',
    last: {
      patch: make.taggedIn('west', '5'),
      until: { ...copiedTo('east', 'west'), 'west Deployment ID': /web:5/ },
    },
  },
];

function writing(editable: Editable, patches: object[], isFirst: boolean, until: Step['until']): Step {
  return {
    title: JSON.stringify(patches),
    act(trial) {
      const manifest = editable.manifest(trial);
      const spec = patches.reduce(merged, manifest.spec);
      const patch = [{ op: 'replace', path: '/spec', value: spec }];
      const created = { ...manifest, spec };
      return isFirst ? trial.create(created) : trial.patch(manifest.kind, manifest.metadata.name, patch);
    },
    until,
  };
}

function sequenceOf(editable: Editable, random: SeededRandom): { edited: Scenario; direct: Scenario } {
  const { name, observe, target, before = [], options, mistakes, ready, draft, last } = editable;
  const good = (): object[] => options.flatMap((choices) => (random.below(2) ? [random.pick(choices)] : []));
  const badOne = random.below(EDITS);
  const drafts = Array.from({ length: EDITS }, (_, index) => {
    const isBad = index === badOne || random.below(4) === 0;
    const patches = [...good(), draft?.patch ?? {}, ...(isBad ? [random.pick(mistakes)] : [])];
    const isAwaited = index === badOne || random.below(2) === 0;
    const until = { [target]: isBad ? 'Stalled' : (draft?.ready ?? ready) };
    return writing(editable, patches, index === 0, isAwaited ? until : undefined);
  });
  const final = [...good(), last?.patch ?? {}];
  const until = { [target]: ready, ...last?.until };
  return {
    edited: { name, observe, steps: [...before, ...drafts, writing(editable, final, false, until)] },
    direct: { name, observe, steps: [...before, writing(editable, final, true, until)] },
  };
}

const RECORDS = /^(creations|journal|ControllerRevision |PersistentVolumeClaim state-)/;
const COUNTERS = ['generation', 'observedGeneration', 'schedulerObservedGeneration', 'resourceVersion'];

/**
 * The journal's lines in which a job started from anything but the newest state. Jobs here have no guard, so a job
 * that is replaced before the operator could ask its JobManager about it starts again from where it began.
 */
function rewindsIn(journal: string[]): string[] {
  let newest: string | undefined = 'nothing';
  return journal.filter((line) => {
    if (line === 'job seen') newest = undefined;
    newest = /stopped with (.*)/.exec(line)?.[1] ?? newest;
    return line.includes(' started from ') && !line.endsWith(` started from ${newest}`);
  });
}

/** Drops what records the edits' history: counters, revisions, and the state that a job resumed from. */
function withoutHistory(snapshot: Snapshot): Snapshot {
  const entries = Object.entries(snapshot).filter(([key]) => !RECORDS.test(key));
  const text = JSON.stringify(Object.fromEntries(entries), (key, value: unknown) => {
    if (key === 'status' && isRecord(value)) return { conditions: value.conditions };
    return COUNTERS.includes(key) ? undefined : value;
  });
  const journal = (snapshot.journal ?? []) as string[];
  const starts = journal.filter((line) => line.includes(' started from '));
  return {
    ...(JSON.parse(text.replace(/HEX-\d+/g, 'HEX').replace(/"--fromSavepoint","[^"]*",/g, '')) as Snapshot),
    lastJob: starts.at(-1)?.replace(/ started from .*/, ''),
    rewinds: rewindsIn(journal),
  };
}

/** Resolves to the number of sequences. */
export function runEdits(
  testbed: Testbed,
  editables: Editable[],
  random: SeededRandom,
  repeats: number,
): Promise<number> {
  const sequences = editables.flatMap((editable) =>
    Array.from({ length: repeats }, (_, run) => sequenceOf(editable, random.for(`${editable.name} ${run}`))),
  );
  return inRound(testbed, {}, async (round) => {
    const direct = await round.run(
      sequences.map(({ direct: scenario }) => ({ scenario, variation: 'unedited' })),
    );
    await round.run(
      sequences.map(({ edited: scenario }, index) => ({
        scenario,
        variation: `edited: ${scenario.steps.map(({ title, until }) => title + (until ? '' : ' (not awaited)')).join(' → ')}`,
        expected: scenario.steps.map((step) =>
          step === scenario.steps.at(-1) ? direct[index]?.snapshots.at(-1) : undefined,
        ),
        normalize: withoutHistory,
      })),
    );
    await round.expectNothingLeft();
    return sequences.length;
  });
}
