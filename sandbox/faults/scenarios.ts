// What a user does with each kind, from its creation to its deletion.
import { CONTROL_ANNOTATION } from '../../src/apis/flinkoperator/naming.ts';
import { aclsIn } from '../../src/apis/koperator/user/acl-entries.ts';
import { batcherFor } from '../../src/engines/kafka/topic/topic-batcher.ts';
import { presentedCluster } from '../kafka.ts';
import { podStatus } from './kubelet.ts';
import type { Snapshot } from './snapshot.ts';
import type { Scenario, Step, Trial } from './trial.ts';
import * as make from './manifests.ts';

type Until = Step['until'];

/** `target` is a snapshot's key, where ID stands for the trial's id. */
const at = (target: string, { id }: Trial): [string, string] =>
  target.replace('ID', id).split(' ') as [string, string];

const editing = (title: string, target: string, spec: object, until: Until | string): Step => ({
  title,
  act: (trial) => trial.patch(...at(target, trial), { spec }),
  until: typeof until === 'string' ? { [target]: until } : until,
});

const deleting = (target: string, until?: Until): Step => ({
  title: `delete ${target}`,
  isDeletion: true,
  act: (trial) => trial.remove(...at(target, trial)),
  until: { [target]: false, ...until },
});

const creating = (manifests: (trial: Trial) => Parameters<Trial['create']>, until: Until): Step => ({
  title: `create ${Object.keys(until ?? {})[0]}`,
  act: (trial) => trial.create(...manifests(trial)),
  until,
});

const FLINK = 'FlinkCluster flink';

export const sessionUp = creating(() => [make.flinkCluster()], { [FLINK]: 'ClusterReady' });

const flinkSession: Scenario = {
  name: 'FlinkCluster, session',
  steps: [
    sessionUp,
    editing(
      'scale and expose',
      FLINK,
      { taskManager: { replicas: 2 }, jobManager: { ingress: { hostFormat: 'flink.example.com' } } },
      'ClusterReady',
    ),
    editing(
      'upgrade',
      FLINK,
      { image: { name: 'flink:2.1.0' }, jobManager: { ingress: null } },
      'ClusterReady',
    ),
    deleting(FLINK),
  ],
};

const flinkJobCluster = (mode: 'Application' | 'Detached'): Scenario => ({
  name: `FlinkCluster, ${mode}`,
  steps: [
    creating(() => [make.flinkWithJob(mode)], { [FLINK]: 'JobRunning' }),
    editing('upgrade', FLINK, { job: { args: ['v2'] } }, 'JobRunning'),
    mode === 'Application'
      ? {
          title: 'ask for a savepoint',
          act: (trial) =>
            trial.patch('FlinkCluster', 'flink', {
              metadata: { annotations: { [CONTROL_ANNOTATION]: 'savepoint' } },
            }),
          until: {
            [FLINK]: /^(?!.*(user-control":|"spent")).*"control":.*?"state":"Succeeded"/,
            journal: /job took/,
          },
        }
      : editing(
          'cancel',
          FLINK,
          { job: { cancelRequested: true } },
          { [FLINK]: /JobCancelled.*"state":"Stopped"/ },
        ),
    deleting(FLINK),
  ],
});

const JOB = 'FlinkJob job';

const flinkJob: Scenario = {
  name: 'FlinkJob',
  steps: [
    sessionUp,
    creating(({ testbed }) => [make.flinkJob(testbed.engines?.jarUri)], { [JOB]: 'JobRunning' }),
    editing('upgrade', JOB, { args: ['v2'] }, 'JobRunning'),
    deleting(JOB),
    deleting(FLINK),
  ],
};

const KAFKA = 'KafkaCluster kafka';
const USER = 'KafkaUser ID';
const TOPIC = 'KafkaTopic ID';

const kafkaCluster: Scenario = {
  name: 'KafkaCluster',
  steps: [
    creating(() => [make.kafkaCluster()], { [KAFKA]: 'Ready' }),
    editing(
      'add a CA',
      KAFKA,
      { listenersConfig: { sslSecrets: { tlsSecretName: 'ca', create: true } } },
      'Ready',
    ),
    creating(({ id }) => [make.kafkaUser(id, { createCert: true })], { [USER]: 'UserReady' }),
    editing('roll', KAFKA, { readOnlyConfig: 'num.io.threads=4\n' }, 'Ready'),
    deleting(USER),
    deleting(KAFKA),
  ],
};

/** A paused cluster, whose one pod leads to the testbed's broker. */
export const brokerUp = creating(({ testbed }) => presentedCluster(testbed.engines?.kafkaPort ?? 0), {
  [KAFKA]: 'Paused',
});

export async function observeTopic({ testbed: { engines }, id }: Trial): Promise<Snapshot> {
  return { topic: engines && (await batcherFor(engines.kafka).describe(id)) };
}

const kafkaTopic: Scenario = {
  name: 'KafkaTopic',
  observe: observeTopic,
  steps: [
    brokerUp,
    creating(({ id }) => [make.kafkaTopic(id)], { [TOPIC]: 'TopicReady', topic: true }),
    editing(
      'grow and configure',
      TOPIC,
      { partitions: 2, config: { 'retention.ms': '60000' } },
      'TopicReady',
    ),
    deleting(TOPIC, { topic: false }),
  ],
};

export const grants = (...accessTypes: string[]): object => ({
  topicGrants: accessTypes.map((accessType) => ({ topicName: 'orders', accessType })),
});

export async function observeAcls({ testbed: { engines }, id }: Trial): Promise<Snapshot> {
  const principal = `User:CN=${id}`;
  const rights = ['Read', 'Write', 'Create', 'Describe', 'DescribeConfigs'].map(
    (right) => `Topic,LITERAL,orders,${right}`,
  );
  const all = aclsIn([...rights, 'Group,LITERAL,*,Read'].map((right) => `${principal},${right},Allow,*`));
  const missing = await engines?.kafka.missingAcls(principal, all);
  const held = all.filter((acl) => !missing?.includes(acl));
  return { acls: held.map(({ resource, operation }) => `${resource} ${operation}`).join() };
}

const kafkaUser: Scenario = {
  name: 'KafkaUser',
  observe: observeAcls,
  steps: [
    brokerUp,
    creating(({ id }) => [make.kafkaUser(id, grants('read'))], { [USER]: 'UserReady', acls: true }),
    editing('change its grants', USER, grants('write'), 'UserReady'),
    deleting(USER, { acls: false }),
  ],
};

const APPLICATION = 'SparkApplication pi';

const driverExits = (attempt: number, exitCode: number, until: Until): Step => ({
  title: `the driver exits with ${exitCode}`,
  act(trial) {
    const status = podStatus({ containers: [{ name: 'spark-kubernetes-driver' }] }, exitCode);
    return trial.patch('Pod', `pi-${attempt}-driver`, { status }, 'status');
  },
  until,
});

const restartConfig = { restartPolicy: 'OnFailure', restartBackoffMillis: 500 };

const sparkApplication: Scenario = {
  name: 'SparkApplication',
  steps: [
    creating(() => [make.sparkApplication({ applicationTolerations: { restartConfig } })], {
      [APPLICATION]: 'RunningHealthy',
    }),
    driverExits(0, 1, { [APPLICATION]: 'RunningHealthy', 'Pod pi-1-driver': true }),
    driverExits(1, 0, { [APPLICATION]: /ResourceReleased/, 'Pod pi-1-driver': false }),
    deleting(APPLICATION),
  ],
};

const SPARK = 'SparkCluster spark';

const sparkCluster: Scenario = {
  name: 'SparkCluster',
  steps: [
    creating(() => [make.sparkCluster()], { [SPARK]: 'Ready' }),
    editing('autoscale', SPARK, { clusterTolerations: { instanceConfig: { maxWorkers: 3 } } }, 'Ready'),
    editing('configure', SPARK, { sparkConf: { 'spark.worker.timeout': '90' } }, 'Ready'),
    deleting(SPARK),
  ],
};

export const MEMBER_SCENARIOS = [
  flinkSession,
  flinkJobCluster('Application'),
  flinkJobCluster('Detached'),
  flinkJob,
  kafkaCluster,
  kafkaTopic,
  kafkaUser,
  sparkApplication,
  sparkCluster,
];

export function copiedTo(...members: string[]): Until {
  const copies = ['east', 'west'].flatMap((member) =>
    ['Deployment', 'ConfigMap'].map((kind) => [`${member} ${kind} ID`, members.includes(member)] as const),
  );
  const bindings = ['deployment', 'configmap'].map(
    (kind) => [`ResourceBinding ID-${kind}`, members.length > 0 && 'FullyApplied'] as const,
  );
  return Object.fromEntries([...bindings, ...copies]);
}

const propagation: Scenario = {
  name: 'the hub',
  steps: [
    creating(
      ({ id }) => [
        make.configMap(id),
        make.overridePolicy(id),
        make.propagationPolicy(id, 'east'),
        make.deployment(id),
      ],
      copiedTo('east'),
    ),
    editing(
      'edit the template',
      'Deployment ID',
      { replicas: 3 },
      { ...copiedTo('east'), 'east Deployment ID': /"replicas":3/ },
    ),
    editing('move it', 'PropagationPolicy ID', make.placedOn('west'), copiedTo('west')),
    editing('edit the override', 'OverridePolicy ID', make.taggedIn('west', '3'), {
      ...copiedTo('west'),
      'west Deployment ID': /web:3/,
    }),
    deleting('Deployment ID', copiedTo()),
    {
      title: 'delete the rest',
      act: (trial) =>
        Promise.all(
          ['PropagationPolicy', 'OverridePolicy', 'ConfigMap'].map((kind) => trial.remove(kind, trial.id)),
        ),
      until: { 'PropagationPolicy ID': false, 'OverridePolicy ID': false },
    },
  ],
};

export const HUB_SCENARIOS = [propagation];
