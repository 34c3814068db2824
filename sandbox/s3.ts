// A real S3 server (SeaweedFS), on loopback or as a pod.
import { randomBytes } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CreateBucketCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { startDaemon } from './daemon.ts';
import { seaweedfsImage } from './images/seaweedfs.ts';
import { freePorts } from './ports.ts';
import { toolPath } from './tools.ts';
import { waitFor } from './wait.ts';

interface S3Access {
  endpoint: string;
  bucket: string;
  accessKey: string;
  secretKey: string;
  /** All that Flink, or a guard, needs to reach the bucket. */
  properties: Record<string, string>;
}

export interface S3Server extends S3Access {
  client: S3Client;
  stop(): Promise<void>;
}

const bucket = 'state';
const podPort = 8333;
// This key is written twice to tell readiness: a new server takes one write, then holds the next for some 15 s.
const probeKey = '.ready';

function newAccess(endpoint: string): S3Access {
  const accessKey = `key${randomBytes(8).toString('hex')}`;
  const secretKey = `secret${randomBytes(16).toString('hex')}`;
  const properties = {
    's3.endpoint': endpoint,
    's3.path.style.access': 'true',
    's3.access-key': accessKey,
    's3.secret-key': secretKey,
  };
  return { endpoint, bucket, accessKey, secretKey, properties };
}

/** With an identity defined, SeaweedFS refuses anonymous requests. */
function identities({ accessKey, secretKey }: S3Access): string {
  const actions = ['Admin', 'Read', 'Write', 'List', 'Tagging'];
  return JSON.stringify({
    identities: [{ name: 'flink', credentials: [{ accessKey, secretKey }], actions }],
  });
}

function serverArguments(directory: string): string[] {
  return [
    'server',
    `-dir=${directory}`,
    '-ip=127.0.0.1',
    '-ip.bind=127.0.0.1',
    '-master.telemetry=false',
    // A lone master need not wait for an election.
    '-master.peers=none',
    '-master.volumeSizeLimitMB=256',
    '-volume.max=64',
    '-volume.minFreeSpace=64MiB',
    '-volume.preStopSeconds=0',
    `-filer.localSocket=${directory}/filer.sock`,
    '-s3',
    `-s3.config=${directory}/identities.json`,
    `-s3.localSocket=${directory}/s3.sock`,
    '-s3.port.iceberg=0',
  ];
}

/** A real S3 server on loopback, with a bucket. It ends with `stop`, or with this process. */
export async function startS3(): Promise<S3Server> {
  const weed = await toolPath('weed');
  const parts = ['s3', 'master', 'volume', 'filer'];
  const flags = parts.flatMap((part) => [`-${part}.port`, `-${part}.port.grpc`]);
  const ports = await freePorts(flags.length);
  const access = newAccess(`http://127.0.0.1:${ports[0]}`);
  const directory = await mkdtemp(join(tmpdir(), 'spillway-s3-'));
  await writeFile(join(directory, 'identities.json'), identities(access));
  const command = [weed, ...serverArguments(directory), ...flags.map((flag, at) => `${flag}=${ports[at]}`)];
  const daemon = startDaemon('seaweedfs', command, directory);
  const client = new S3Client({
    endpoint: access.endpoint,
    region: 'us-east-1',
    forcePathStyle: true,
    credentials: { accessKeyId: access.accessKey, secretAccessKey: access.secretKey },
  });
  const stop = async (): Promise<void> => {
    client.destroy();
    await daemon.kill();
    await rm(directory, { recursive: true, force: true });
    // No flag moves these sockets.
    for (const [at, part] of parts.entries()) {
      await rm(`/tmp/seaweedfs-${part}-grpc-${ports[2 * at + 1]}.sock`, { force: true });
    }
  };
  const accepts = (what: string, request: () => Promise<unknown>): Promise<unknown> =>
    waitFor(`SeaweedFS to accept ${what}`, () => {
      daemon.assertRunning();
      return request();
    });
  try {
    await accepts('a bucket', () => client.send(new CreateBucketCommand({ Bucket: bucket })));
    for (const what of ['data', 'more data']) {
      await accepts(what, () =>
        client.send(new PutObjectCommand({ Bucket: bucket, Key: probeKey, Body: 'yes' })),
      );
    }
  } catch (error) {
    await stop();
    throw error;
  }
  return { ...access, client, stop };
}

/** The same server as a Pod and a Service, both named `s3`. Once the Pod is Ready, the bucket exists. */
export function s3Manifests(): S3Access & {
  image: string;
  manifests: object[];
  putCommand(key: string): string;
} {
  const access = newAccess(`http://s3:${podPort}`);
  const labels = { app: 's3' };
  const put = `curl -sS -m 5 -X PUT --aws-sigv4 aws:amz:us-east-1:s3 -u ${access.accessKey}:${access.secretKey} -H x-amz-content-sha256:UNSIGNED-PAYLOAD`;
  const url = `http://127.0.0.1:${podPort}/${bucket}`;
  const write = `${put} --fail -d yes ${url}/${probeKey}`;
  const container = {
    name: 's3',
    image: seaweedfsImage.name,
    command: ['sh', '-ec', 'printenv IDENTITIES >/data/identities.json; exec weed "$@"', 'weed'],
    args: [...serverArguments('/data'), '-s3.ip.bind=0.0.0.0', `-s3.port=${podPort}`],
    env: [{ name: 'IDENTITIES', value: identities(access) }],
    ports: [{ containerPort: podPort }],
    volumeMounts: [{ name: 'data', mountPath: '/data' }],
    startupProbe: {
      exec: { command: ['sh', '-c', `${put} ${url}; ${write} && ${write}`] },
      periodSeconds: 1,
      timeoutSeconds: 20,
      failureThreshold: 180,
    },
  };
  const manifests = [
    {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 's3', labels },
      spec: {
        terminationGracePeriodSeconds: 1,
        containers: [container],
        volumes: [{ name: 'data', emptyDir: {} }],
      },
    },
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: 's3' },
      spec: { selector: labels, ports: [{ port: podPort }] },
    },
  ];
  /** For the pod's shell: stores a jar that comes on the standard input, in base64. */
  const putCommand = (key: string): string =>
    `base64 -d | ${put} --fail -H content-type:application/java-archive --data-binary @- ${url}/${key}`;
  return { ...access, image: seaweedfsImage.name, manifests, putCommand };
}
