// examples/pipeline on a hub and three real members, set up as docs/pipeline.md says.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { PutObjectCommand } from '@aws-sdk/client-s3';
import { checkOutput } from '../../sandbox/counter/checker.ts';
import { startFleetOf } from '../../sandbox/fleet.ts';
import { jmxExporterImage } from '../../sandbox/images/kafka.ts';
import { spillwayImage } from '../../sandbox/images/spillway.ts';
import { outlet } from '../../sandbox/inside/protocol.ts';
import { startOperator, type Operator } from '../../sandbox/operator.ts';
import { buildPipelineJar } from '../../sandbox/pipeline-jar.ts';
import { startS3, type S3Access } from '../../sandbox/s3.ts';
import { PATIENCE } from './failover.ts';
import { attachKcat, consume, kcat, outside } from './kafka-stage.ts';
import { openNamespace, type Namespace } from './namespace.ts';
import { startStoreGate } from './store-gate.ts';

export const JOB = 'order-totals';
/** The sandbox's `flink:1.20.0` lacks the S3 plugins that the official image has. */
const FLINK = 'flink-s3:1.20.0';
const IMAGES = {
  east: [FLINK, spillwayImage.name],
  west: [FLINK, spillwayImage.name],
  central: ['apache/kafka:4.1.1', jmxExporterImage.name],
};
const MEMBERS = ['east', 'west', 'central'] as const;
type Site = (typeof MEMBERS)[number] | 'hub';
/** As many as the checker has keys. */
const CUSTOMERS = 8;

/** The example, with no edits but those that its reader makes, and the image's name. */
function jobFor({ bucket }: S3Access, brokers: string): string {
  return readFileSync('examples/pipeline/job.yaml', 'utf8')
    .replaceAll('my-bucket', bucket)
    .replace('pipeline-headless:29092', brokers)
    .replaceAll('# s3.', 's3.')
    .replace('my-store:9000', `${outlet.host}:${outlet.port}`)
    .replace('name: flink:1.20.0', `name: ${FLINK}`);
}

export type Pipeline = Awaited<ReturnType<typeof startPipeline>>;

/** Returns once Kafka and its topics are ready, and the job has been applied. */
export async function startPipeline(
  atEnd: (cleanup: () => unknown) => void,
  sites: Partial<Record<Site, Namespace>>,
) {
  const [jar, s3] = await Promise.all([buildPipelineJar(), startS3()]);
  atEnd(() => s3.stop());
  const fleet = await startFleetOf(MEMBERS, []);
  atEnd(() => fleet.stop());
  await s3.client.send(
    new PutObjectCommand({ Bucket: s3.bucket, Key: `${JOB}.jar`, Body: readFileSync(jar) }),
  );
  await attachKcat(fleet.members.central.kubeconfig);

  const operators = {} as Record<Site, Operator>;
  for (const site of ['hub', ...MEMBERS] as const) {
    const { kubeconfig } = site === 'hub' ? fleet.hub : fleet.members[site];
    const flags = site === 'hub' ? ['--role', 'hub'] : ['--poll-seconds', '2'];
    const onLog = ({ time, reason, msg, error }: any) =>
      process.env.VERBOSE && console.log([time, site, reason, msg, error].join(' '));
    const operator = (operators[site] = startOperator(kubeconfig, {
      flags: [...flags, '--http-port=0'],
      onLog,
    }));
    const namespace = (sites[site] = await openNamespace(kubeconfig, 'pipeline'));
    atEnd(() => Promise.all([operator.stop('SIGKILL'), namespace.close()]));
  }
  const { hub } = sites as Record<Site, Namespace>;

  const load = async (name: (typeof MEMBERS)[number]) => {
    for (const image of IMAGES[name]) await fleet.members[name].loadImage(image);
  };
  await load('central');
  await hub.kubectl(['apply', '-f', 'examples/pipeline/policies.yaml', '-f', 'examples/pipeline/kafka.yaml']);
  for (const name of ['east', 'west'] as const) {
    await load(name);
    const gate = await startStoreGate(fleet.members[name].outletSocket, s3.endpoint);
    atEnd(() => gate.stop());
  }
  for (const topic of ['pipeline-orders', 'pipeline-totals'])
    await hub.reaches(topic, 'TopicReady', PATIENCE.timeoutMs, 'KafkaTopic');
  const client = outside(
    await hub.reaches('pipeline', 'ClusterRunning', PATIENCE.timeoutMs, 'KafkaCluster'),
    'fleet',
  );

  const secret = {
    AWS_ACCESS_KEY_ID: s3.accessKey,
    AWS_SECRET_ACCESS_KEY: s3.secretKey,
    AWS_EC2_METADATA_DISABLED: 'true',
  };
  const literals = Object.entries(secret).map(([key, value]) => `--from-literal=${key}=${value}`);
  await hub.kubectl(['create', 'secret', 'generic', 'pipeline-s3', ...literals]);
  await hub.kubectl(['apply', '-f', '-'], jobFor(s3, client[1]!));
  return { ...(sites as Record<Site, Namespace>), members: fleet.members, operators, client };
}

/** Keyed, so that each customer's orders stay in order. An empty value is a tombstone. */
export const placeOrders = (client: string[], lines: string[]) =>
  kcat(
    [...client, '-P', '-t', 'orders', '-K:', '-Z', '-X', 'enable.idempotence=true'],
    `${lines.join('\n')}\n`,
  );

/** Places orders until it is stopped. Order N is for N cents, so the counter job's checker can judge the totals. */
export function startOrdering(client: string[]) {
  let placed = 0;
  const stopping = new AbortController();
  const finished = (async () => {
    while (!stopping.signal.aborted) {
      const numbers = Array.from({ length: 25 }, (_, index) => placed + index + 1);
      await placeOrders(
        client,
        numbers.map((n) => `c${n % CUSTOMERS}:${n},c${n % CUSTOMERS},${n}`),
      );
      placed += numbers.length;
      await sleep(250);
    }
  })();
  // A failure is reported by `stop`.
  finished.catch(() => undefined);
  return {
    /** Returns how many there were. */
    async stop() {
      stopping.abort();
      await finished;
      return placed;
    },
  };
}

/** What a consumer with this isolation level makes of the whole output. */
export async function judgeTotals(client: string[], level: 'read_committed' | 'read_uncommitted') {
  const lines = await consume([...client, '-X', `isolation.level=${level}`], 'totals');
  return checkOutput(lines.map((line) => line.replace(/^(\d+),(c\d),\1,(\d+)$/, '$1,$3,$2')));
}

export async function describeSites(sites: Partial<Record<Site, Namespace>>) {
  for (const [name, site] of Object.entries(sites)) {
    console.error(`--- ${name}`);
    for (const args of [
      ['get', 'spillway,pods', '-o', 'wide'],
      ['get', 'events', '--field-selector=type=Warning'],
      [
        'logs',
        '-l',
        'spillway.dev/owner-kind',
        '--tail=40',
        '--prefix',
        '--all-containers',
        '--ignore-errors',
      ],
    ])
      console.error(await site.kubectl(args).catch(String));
  }
}
