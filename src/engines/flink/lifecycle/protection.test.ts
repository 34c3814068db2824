import { expect, test } from 'vitest';
import { modelOf } from '../../../../test/support/flink-cluster.ts';
import { GUARD } from '../../../../test/support/lifecycle-fixtures.ts';
import { HAZARDS, protectionCondition, protectionIn } from '../../../schema/protection.ts';
import { jobWordingAt } from '../model/job-fields.ts';
import { assessProtection } from './protection.ts';

const INTERVAL = { 'execution.checkpointing.interval': '10s' };
const at = (directory: string, more: object = {}) => ({
  flinkProperties: { ...INTERVAL, 'execution.checkpointing.dir': directory, ...more },
});
const ON_S3 = at('s3://bucket/cp');
const HA = { 'high-availability.type': 'kubernetes', 'high-availability.storageDir': 's3://b/ha' };
const mounting = (source: object) => {
  const manager = { volumes: [{ name: 'v', ...source }], volumeMounts: [{ name: 'v', mountPath: '/data' }] };
  return { ...at('file:///data/cp'), jobManager: manager, taskManager: manager };
};
const ON_CLAIM = mounting({ persistentVolumeClaim: { claimName: 'data' } });
const LEASED = { guard: { ...GUARD, leaseSeconds: 60 } };

const specOf = (spec: object) => modelOf({ job: { jarFile: 'a.jar' }, ...spec });

function judge(written: object, { job, ran, ...more }: any = {}) {
  const cluster = specOf(written);
  const revision = { currentRevision: 'wc-abc-1' };
  const launch = job && { job, revision, cluster: specOf(ran ?? written), isOutdated: ran !== undefined };
  return assessProtection({
    cluster,
    policy: cluster.job!.policy,
    wording: jobWordingAt(more.isSessionJob ? 'spec' : 'spec.job', ''),
    guardImage: 'spillway:1',
    launch,
    ...more,
  });
}

const witnessIn = (directory: string) => ({ type: 'First', since: 1, witness: { launch: 1, directory } });
const SET_BOTH =
  /^In spec.flinkProperties, set execution.checkpointing.interval, .* and execution.checkpointing.dir to [^.]*\.$/;

test.each<[string, object, object, string, RegExp?]>([
  ['nothing is set', {}, {}, 'no no no', SET_BOTH],
  ['S3', ON_S3, {}, 'yes yes yes'],
  ['GCS', at('gs://bucket/cp'), {}, 'yes yes yes'],
  ['an unknown store', at('cos://bucket/cp'), {}, 'yes unknown partly', /on S3, GCS, Azure/],
  ['a launch with a lease', ON_S3, { job: LEASED }, 'yes yes yes'],
  [
    'a native application',
    { ...ON_S3, nativeJobClusterJob: { jarFile: 'local:///a.jar' } },
    {},
    'yes yes yes',
  ],
  ['savepoints alone', { job: { savepointsDir: 's3://b/sp' } }, {}, 'yes no no', SET_BOTH],
  [
    'savepoints in the pods',
    { ...ON_S3, job: { savepointsDir: '/tmp/sp' } },
    {},
    'no yes yes',
    /^Set spec.job.savepointsDir/,
  ],
  [
    'no savepoints wanted',
    { ...ON_S3, job: { savepointsDir: '/tmp', takeSavepointOnUpdate: false } },
    {},
    'yes yes yes',
  ],
  ['checkpoints in the pods', at('file:///tmp/cp'), {}, 'no no no', /set execution.checkpointing.dir/],
  ['an emptyDir', mounting({ emptyDir: {} }), {}, 'no no no', /set execution.checkpointing.dir/],
  ['a claim', ON_CLAIM, {}, 'yes yes no', /outside the cluster/],
  ['a claim, with failover', ON_CLAIM, { hasFailover: true }, 'yes yes unknown', /spillway failover check/],
  ['an NFS export', mounting({ nfs: { server: 'nfs.example.com', path: '/' } }), {}, 'yes yes yes'],
  [
    'S3 in the cluster',
    at('s3://b/cp', { 's3.endpoint': 'http://minio.store.svc:9000' }),
    {},
    'yes yes no',
    /outside/,
  ],
  ['S3 beside it', at('s3://b/cp', { 's3.endpoint': 'https://s3.example.com' }), {}, 'yes yes yes'],
  [
    'no guard image',
    ON_S3,
    { guardImage: 'none' },
    'yes partly partly',
    /^Run the operator with a --guard-image.$/,
  ],
  ['an old Flink', { ...ON_S3, flinkVersion: '1.14' }, {}, 'yes partly partly', /^Use Flink 1.15 or later.$/],
  ["Flink's high availability", at('s3://b/cp', HA), {}, 'yes yes partly', /remove high-availability.type/],
  [
    'that alone',
    { flinkProperties: { ...INTERVAL, ...HA } },
    {},
    'no yes no',
    /set execution.checkpointing.dir/,
  ],
  ['ZooKeeper', at('s3://b/cp', { ...HA, 'high-availability.type': 'zookeeper' }), {}, 'yes yes yes'],
  ['a batch job', at('s3://b/cp', { 'execution.runtime-mode': 'batch' }), {}, 'no no no'],
  [
    'a launch from before leases',
    ON_S3,
    { job: { guard: GUARD } },
    'yes partly partly',
    /next launch.*spec.job.restart to/,
  ],
  [
    'a launch from before its store had a guard',
    at('gs://b/cp'),
    { job: {} },
    'yes partly partly',
    /next launch/,
  ],
  [
    'an edit that is not launched yet',
    ON_S3,
    { job: {}, ran: {} },
    'yes no no',
    /^[^.]*once its edited spec is launched.$/,
  ],
  [
    'a job whose main() stores checkpoints in memory',
    ON_S3,
    { job: { ...LEASED, origin: witnessIn('') } },
    'yes no no',
    /^Have main\(\) leave the checkpoint storage/,
  ],
  ['or in another bucket', ON_S3, { job: { ...LEASED, origin: witnessIn('s3://other/id') } }, 'yes yes yes'],
  [
    'or turns them off',
    ON_S3,
    { job: { ...LEASED, checkpointing: false } },
    'yes no no',
    /^Have main\(\) leave checkpoints on.$/,
  ],
  ['a FlinkJob', ON_S3, { isSessionJob: true }, 'yes yes partly', /run it as a FlinkCluster/],
  [
    'one with no guard and no savepoints',
    ON_S3,
    { isSessionJob: true, guardImage: 'none', policy: { upgradeFrom: 'checkpoint' } },
    'no partly partly',
    /RETAIN_ON_CANCELLATION/,
  ],
  [
    'high availability over checkpoints in the pods',
    at('file:///tmp/cp', HA),
    {},
    'no no no',
    /set execution.checkpointing.dir/,
  ],
  [
    'or with its own data there',
    at('s3://b/cp', { ...HA, 'high-availability.storageDir': '/tmp/ha' }),
    {},
    'yes partly partly',
    /storageDir/,
  ],
  [
    'at least once',
    at('s3://b/cp', { 'execution.checkpointing.mode': 'AT_LEAST_ONCE' }),
    {},
    'yes partly partly',
    /EXACTLY_ONCE/,
  ],
  [
    "Hadoop's name for the endpoint",
    at('s3a://b/cp', { 'fs.s3a.endpoint': 'minio.store.svc' }),
    {},
    'yes yes no',
    /outside/,
  ],
  [
    'one on a bare session',
    {},
    { isSessionJob: true },
    'no no no',
    /^In spec.flinkProperties of FlinkCluster wc, set/,
  ],
  [
    'one on Flink 1.16',
    { ...ON_S3, flinkVersion: '1.16' },
    { isSessionJob: true },
    'yes partly partly',
    /1.17 or later in FlinkCluster wc/,
  ],
  [
    'one whose session has no lease',
    ON_S3,
    { isSessionJob: true, isSessionUnfenced: true, job: { guard: GUARD } },
    'yes partly partly',
    /when FlinkCluster wc is next launched/,
  ],
])('%s', (_, spec, circumstances, answers, advice) => {
  const protection = judge(spec, circumstances);
  expect(HAZARDS.map((hazard) => protection[hazard].answer).join(' ')).toBe(answers);
  expect(protection.advice).toEqual(advice && expect.stringMatching(advice));
  expect(protectionIn([protectionCondition(protection)])).toEqual(protection);
});

test.each([
  [undefined, 'Unknown', 'ProtectionUnknown'],
  [LEASED, 'Unknown', 'ProtectionUnknown'],
  [{ ...LEASED, checkpointing: true }, 'True', 'Protected'],
  [{ ...LEASED, checkpointing: false }, 'False', 'Unprotected'],
  [{ ...LEASED, healthy: true }, 'False', 'Unprotected'],
  [{ guard: GUARD, checkpointing: true }, 'False', 'PartlyProtected'],
])('with no interval in the spec, it is for the running job to show (%#)', (job, status, reason) => {
  const spec = { flinkProperties: { 'state.checkpoints.dir': 's3://bucket/cp' } };
  expect(protectionCondition(judge(spec, { job }))).toMatchObject({ status, reason });
});

test('a message in words of another release is not misread', () => {
  expect(protectionIn([{ type: 'StateProtected', message: 'Upgrade: perhaps. Who knows' }])).toBeUndefined();
});
