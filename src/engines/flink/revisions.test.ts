// Users' clusters hold these records. A change of hash would restart their jobs: never edit the fixtures.
import { expect, test } from 'vitest';
import { modelOf, parsedCluster } from '../../../test/support/flink-cluster.ts';
import { textIn } from '../../../test/support/flink-secrets.ts';
import { storedCluster } from '../../../test/support/manifests.ts';
import { flinkJob } from '../../../test/support/session-job.ts';
import { flinkJobAdapter } from '../../apis/spillway/adapter.ts';
import { nameClusterRevision, needsRestart, openRevision, recordRevision } from './cluster/revision.ts';
import { findRevision, isRevisionKept, packRevision } from './revisions.ts';
import { readSessionJob } from './session-job/adapter.ts';
import { JOB_REVISIONS, programOf, revisionNameOf as jobRevisionNameOf } from './session-job/program.ts';

const CLUSTER_REVISION = `{
  "apiVersion": "apps/v1", "kind": "ControllerRevision", "revision": 3,
  "metadata": { "name": "wc-f0ce78ec27-3", "ownerReferences": [
    { "apiVersion": "flinkoperator.k8s.io/v1beta1", "kind": "FlinkCluster", "name": "wc", "uid": "uid-1", "controller": true }
  ] },
  "data": {
    "format": 1,
    "spec": {
      "image": { "name": "flink:1.20.0" },
      "flinkProperties": { "state.backend.type": "rocksdb" },
      "taskManager": { "replicas": 2 },
      "job": { "jarFile": "a.jar", "args": ["--rate", "5"], "savepointsDir": "s3://saved" }
    },
    "objects": {
      "configMap": { "apiVersion": "v1", "kind": "ConfigMap", "metadata": { "name": "wc-configmap" }, "data": { "config.yaml": "as: then" } }
    }
  }
}`;

const JOB_REVISION = `{
  "apiVersion": "apps/v1", "kind": "ControllerRevision", "revision": 3,
  "metadata": { "name": "wc-855d8dfc36-3", "ownerReferences": [
    { "apiVersion": "spillway.dev/v1", "kind": "FlinkJob", "name": "wc", "uid": "uid-1", "controller": true }
  ] },
  "data": {
    "format": 1,
    "program": {
      "flinkCluster": "session", "key": "wc", "jarRef": "example.com/a:1", "jarPullSecret": "login", "jarDigest": "sha256:abc",
      "entryClass": "Main", "args": ["--rate", "5"], "parallelism": 2, "allowNonRestoredState": false
    }
  }
}`;

const stored = JSON.parse(CLUSTER_REVISION);
const { name } = stored.metadata;
const cluster = parsedCluster(stored.data.spec);

function opened(children: any[]) {
  const { model, ...record } = openRevision(cluster, children, name)!;
  return { ...record, spec: model.source.spec };
}

test("a FlinkCluster's format-1 revision is read, written alike, and still has its spec's name", () => {
  for (const form of [stored, packRevision(stored)])
    expect(opened([form])).toEqual({ spec: cluster.spec, objects: stored.data.objects, isExact: true });
  expect(`${nameClusterRevision(cluster)}-3`).toBe(name);
  expect(recordRevision(cluster, name, { model: cluster.model, objects: stored.data.objects })).toMatchObject(
    [
      {
        revision: 3,
        data: stored.data,
      },
    ],
  );
});

test("a FlinkJob's format-1 revision is read, and still has its spec's name", () => {
  const record = JSON.parse(JOB_REVISION);
  const spec = {
    flinkCluster: 'session',
    jarRef: 'example.com/a:1',
    jarPullSecret: 'login',
    entryClass: 'Main',
    args: { rate: 5 },
    parallelism: 2,
    allowNonRestoredState: false,
  };
  const job = readSessionJob(flinkJobAdapter, flinkJob('wc', spec, { uid: 'uid-1' }) as any);
  const program = programOf(job, 'sha256:abc');
  expect(findRevision(job, [record], record.metadata.name)?.content).toEqual({ program });
  expect(`${jobRevisionNameOf(job, program)}-3`).toBe(record.metadata.name);
});

test("a later format stalls, and an earlier resource's record is not read", () => {
  expect(() => openRevision(cluster, [{ ...stored, data: { format: 3 } }], name)).toThrow('later Spillway');
  expect(
    openRevision({ ...cluster, metadata: { name: 'wc', uid: 'uid-2' } }, [stored], name),
  ).toBeUndefined();
});

test('the last good revision outlives the history limit', () => {
  expect(isRevisionKept(stored, { currentRevision: 'wc-x-9' }, 1)).toBe(false);
  expect(isRevisionKept(stored, { currentRevision: 'wc-x-9', stableRevision: name }, 1)).toBe(true);
});

const job = (change: object) => ({ job: { ...stored.data.spec.job, ...change } });

test.each([
  [{ taskManager: { replicas: 9 } }, false],
  [{ jobManager: { accessScope: 'NodePort', ingress: {} } }, false],
  [
    job({ restartPolicy: 'FromSavepointOnFailure', cleanupPolicy: { afterJobFails: 'DeleteCluster' } }),
    false,
  ],
  [
    job({
      savepointGeneration: 2,
      savepointFormatType: 'NATIVE',
      savepointsDir: 's3://b',
      cancelRequested: true,
    }),
    false,
  ],
  [job({ args: ['5', '--rate'] }), true],
  [{ image: { name: 'flink:2.1.0' } }, true],
  [{ flinkProperties: {} }, true],
])('%j restarts the pods: %s', (change, expected) => {
  expect(needsRestart(cluster.model, modelOf({ ...stored.data.spec, ...change }))).toBe(expected);
});

const SECRET_RECORD = `{
  "format": 2,
  "spec": { "image": { "name": "flink:1.20.0" }, "flinkProperties": { "s3.secret-key": "canary" } },
  "objects": {
    "configMap": { "apiVersion": "v1", "kind": "ConfigMap", "metadata": { "name": "wc-configmap" }, "data": { "config.yaml": "as: then\\n" } }
  },
  "secrets": { "properties": { "s3.secret-key": "canary" }, "files": {}, "variables": { "jobManager.jobmanager.TOKEN": "canary" } }
}`;

test('a format-2 revision is read from its Secret, and written alike', () => {
  const { format, spec, objects, secrets } = JSON.parse(SECRET_RECORD);
  const secret = {
    apiVersion: 'v1',
    kind: 'Secret',
    type: 'spillway.dev/revision',
    metadata: stored.metadata,
    data: { 'revision.json': Buffer.from(SECRET_RECORD).toString('base64') },
  };
  const revision = { model: modelOf(spec), objects, secrets };
  const rest = { ...stored, data: { format, publicHash: '571d6b7143dc8f88', objects } };
  expect(opened([rest, secret])).toEqual({ spec: storedCluster(spec).spec, objects, secrets, isExact: true });
  expect(openRevision(cluster, [rest], name)).toBeUndefined();

  const [written, beside]: any[] = recordRevision(cluster, name, revision);
  expect(JSON.parse(textIn(written, 'revision.json'))).toEqual(JSON.parse(SECRET_RECORD));
  expect([written.type, beside.data]).toEqual([secret.type, rest.data]);
});

test("a FlinkJob's name is no hash of a password, and follows its recorded programs", () => {
  const at = (generation: number, password: string, revision?: object): any =>
    readSessionJob(flinkJobAdapter, {
      ...flinkJob('wc', { jarRef: 'example.com/a:1', args: { password } }, { uid: 'uid-1', generation }),
      status: { revision },
    } as any);
  const nameOf = (resource: any, recorded?: object) =>
    jobRevisionNameOf(resource, programOf(resource, 'sha256:abc'), recorded);
  const first = nameOf(at(1, 'canary'));
  expect(nameOf(at(1, 'another'))).toBe(first);

  const revision = { currentRevision: `${first}-1` };
  const recorded = { running: programOf(at(1, 'canary'), 'sha256:abc') };
  expect(nameOf(at(2, 'canary', revision), recorded)).toBe(first);
  expect(nameOf(at(2, 'another', revision), recorded)).not.toBe(first);

  const { publicHash } = JOB_REVISIONS.publicPartOf({ program: recorded.running }) as any;
  const settled = { ...revision, nextRevision: revision.currentRevision };
  expect(nameOf(at(2, 'canary', settled), { publicHash })).toBe(first);
  expect(nameOf(at(2, 'another', { ...settled, nextRevision: 'wc-other-2' }), { publicHash })).not.toBe(
    first,
  );
});
