import { afterAll, beforeAll, expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { type Sandbox, startSandbox } from '../../sandbox/cluster.ts';
import { spillwayImage } from '../../sandbox/images/spillway.ts';
import { s3Manifests } from '../../sandbox/s3.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { type Namespace, openNamespace } from '../support/namespace.ts';

const s3 = s3Manifests();
let sandbox: Sandbox;
let space: Namespace;

beforeAll(async () => {
  const images = [spillwayImage.name, s3.image, 'flink-s3:1.20.0', 'pyflink:1.20.0'];
  sandbox = await startSandbox({ images, progress: console.log });
  space = await openNamespace(sandbox.clusters[0]!.kubeconfig);
  await waitFor('a service account', () => space.kubectl(['get', 'serviceaccount', 'default']));
  for (const object of s3.manifests) await space.create(object);
});

afterAll(async () => {
  await space?.close();
  await sandbox?.stop();
});

async function outputOf(name: string, container: object): Promise<string> {
  const spec = { restartPolicy: 'Never', containers: [{ name, ...container }] };
  await space.create({ apiVersion: 'v1', kind: 'Pod', metadata: { name }, spec });
  const hasEnded = (pod: any) => ['Succeeded', 'Failed'].includes(pod.status.phase);
  const { status } = await space.until('Pod', name, hasEnded, 180_000);
  const output = await space.kubectl(['logs', name]);
  expect(status.phase, output).toBe('Succeeded');
  return output;
}

test('Spillway runs under any user, with a read-only root', async () => {
  const securityContext = { runAsUser: 12345, readOnlyRootFilesystem: true };
  const container = { image: spillwayImage.name, command: ['spillway', '--version'], securityContext };
  expect(await outputOf('spillway', container)).toBe(`${manifest.version}\n`);
});

test('PyFlink submits a Table API job, which saves its state through both S3 plugins', async () => {
  const properties = Object.entries(s3.properties).map((entry) => entry.join(': '));
  const flink = {
    name: 'flink',
    image: 'flink-s3:1.20.0',
    env: [
      { name: 'AWS_EC2_METADATA_DISABLED', value: 'true' },
      {
        name: 'ENABLE_BUILT_IN_PLUGINS',
        value: 'flink-s3-fs-presto-1.20.0.jar;flink-s3-fs-hadoop-1.20.0.jar',
      },
      { name: 'FLINK_PROPERTIES', value: properties.join('\n') },
    ],
    args: ['sh', '-c', 'taskmanager.sh start; exec jobmanager.sh start-foreground'],
    readinessProbe: { httpGet: { port: 8081, path: '/overview' }, periodSeconds: 1 },
  };
  await space.create({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'flink' },
    spec: { containers: [flink] },
  });
  await space.kubectl(['wait', '--for=condition=Ready', 'pod/s3', 'pod/flink', '--timeout=180s']);
  const { podIP } = (await space.get('Pod', 'flink')).status;

  const job = `
from pyflink.table import EnvironmentSettings, TableEnvironment
tables = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
tables.execute_sql("CREATE TABLE numbers (n INT) WITH ('connector'='datagen', 'rows-per-second'='5')")
tables.execute_sql("CREATE TABLE nowhere (n INT) WITH ('connector'='blackhole')")
tables.from_path('numbers').execute_insert('nowhere')`;
  const output = await outputOf('python', {
    image: 'pyflink:1.20.0',
    env: [{ name: 'JOB', value: job }],
    args: ['sh', '-c', `printenv JOB >/tmp/job.py; flink run -d -m ${podIP}:8081 --python /tmp/job.py`],
  });
  const id = /JobID (\w{32})/.exec(output)?.[1];
  expect(id, output).toBeDefined();

  for (const scheme of ['s3a', 's3p']) {
    const target = `${scheme}://${s3.bucket}/savepoints`;
    const save = () => space.kubectl(['exec', 'flink', '--', 'flink', 'savepoint', id!, target]);
    expect(await waitFor(`a savepoint in ${target}`, save)).toContain(`Path: ${target}/savepoint-`);
  }
});
