// What both tests of examples/pipeline need.
import { readFileSync } from 'node:fs';
import { PutObjectCommand } from '@aws-sdk/client-s3';
import { afterAll, afterEach, beforeAll, beforeEach } from 'vitest';
import type { Cluster } from '../../sandbox/cluster.ts';
import { jmxExporterImage } from '../../sandbox/images/kafka.ts';
import { spillwayImage } from '../../sandbox/images/spillway.ts';
import { outlet } from '../../sandbox/inside/protocol.ts';
import { startOperator, type Operator } from '../../sandbox/operator.ts';
import { buildPipelineJar } from '../../sandbox/pipeline-jar.ts';
import { startS3, type S3Server } from '../../sandbox/s3.ts';
import { PATIENCE } from './failover.ts';
import { openNamespace, type Namespace } from './namespace.ts';
import { scrape } from './scrape.ts';
import { startStoreGate } from './store-gate.ts';

export const JOB = 'order-totals';
export const POLL = { timeout: PATIENCE.timeoutMs, interval: 500 };
/** The sandbox's `flink:1.20.0` lacks the S3 plugins that the official image has. */
const FLINK = 'flink-s3:1.20.0';
export const FLINK_IMAGES = [FLINK, spillwayImage.name];
export const KAFKA_IMAGES = ['apache/kafka:4.1.1', jmxExporterImage.name];

type Site = Namespace & { metrics(): Promise<Record<string, any>> };

interface PipelineContext {
  atEnd: (cleanup: () => unknown) => void;
  /** Starts an operator for the cluster, and opens a namespace. */
  operate: (name: string, kubeconfig: string, namespace?: string) => Promise<Site>;
  /** Lets the cluster's pods reach the bucket, which has the jar. */
  connect: (cluster: Cluster) => Promise<void>;
  /** The example, with no edits but those that its reader makes, and the image's name. */
  job: string;
  /** The entries of the Secret, as flags for kubectl. */
  credentials: string[];
}

function jobFor({ bucket }: S3Server): string {
  return readFileSync('examples/pipeline/job.yaml', 'utf8')
    .replaceAll('my-bucket', bucket)
    .replaceAll('# s3.', 's3.')
    .replace('my-store:9000', `${outlet.host}:${outlet.port}`)
    .replace('name: flink:1.20.0', `name: ${FLINK}`);
}

/** By name, less `spillway_` and the labels. The job's state stands in for the value of its series. */
async function workloadMetricsOf(operator: Operator): Promise<Record<string, any>> {
  const found = Object.entries(await scrape(operator, /^spillway_(flink|kafka)_/));
  return Object.fromEntries(
    found.map(([series, value]) => [
      series.replaceAll(/^spillway_|\{.*/g, ''),
      /state="(\w+)"/.exec(series)?.[1] ?? value,
    ]),
  );
}

async function describeSites(sites: Record<string, Site>) {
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

/** The file's tests are the steps of one scenario, which ends at the first that fails. */
export function usePipeline<T extends object>(setUp: (props: PipelineContext) => Promise<T>): T {
  const cleanups: (() => unknown)[] = [];
  const atEnd = (cleanup: () => unknown) => void cleanups.unshift(cleanup);
  const sites: Record<string, Site> = {};
  const scene = {} as T;
  let hasFailed = false;

  async function operate(name: string, kubeconfig: string, space = 'pipeline') {
    const flags = ['--http-port=0', name === 'hub' ? '--role=hub' : '--poll-seconds=2'];
    const onLog = ({ time, reason, msg, error }: any) =>
      process.env.VERBOSE && console.log([time, name, reason, msg, error].join(' '));
    const operator = startOperator(kubeconfig, { flags, onLog });
    const namespace = await openNamespace(kubeconfig, space);
    atEnd(() => Promise.all([operator.stop('SIGKILL'), namespace.close()]));
    return (sites[name] = { ...namespace, metrics: () => workloadMetricsOf(operator) });
  }

  beforeAll(async () => {
    const [jar, s3] = await Promise.all([buildPipelineJar(), startS3()]);
    atEnd(() => s3.stop());
    await s3.client.send(
      new PutObjectCommand({ Bucket: s3.bucket, Key: `${JOB}.jar`, Body: readFileSync(jar) }),
    );
    const connect = async ({ outletSocket }: Cluster) =>
      atEnd((await startStoreGate(outletSocket, s3.endpoint)).stop);
    const credentials = [
      `AWS_ACCESS_KEY_ID=${s3.accessKey}`,
      `AWS_SECRET_ACCESS_KEY=${s3.secretKey}`,
      'AWS_EC2_METADATA_DISABLED=true',
    ].map((entry) => `--from-literal=${entry}`);
    try {
      Object.assign(scene, await setUp({ atEnd, operate, connect, job: jobFor(s3), credentials }));
    } catch (error) {
      await describeSites(sites);
      throw error;
    }
  });
  beforeEach(({ skip }) => skip(hasFailed, 'an earlier step failed'));
  afterEach(async ({ task }) => {
    if (task.result?.state !== 'fail') return;
    hasFailed = true;
    await describeSites(sites);
  });
  afterAll(async () => {
    for (const cleanup of cleanups) await cleanup();
  });
  return scene;
}
