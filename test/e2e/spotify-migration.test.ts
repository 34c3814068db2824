// Migration from Spotify's own operator, and back. SPILLWAY_SPOTIFY_OPERATOR names a folder that holds that
// operator's static program as `flink-operator`, and its CRD as `crd.yaml`.
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { startSandbox, type Sandbox } from '../../sandbox/cluster.ts';
import { run } from '../../sandbox/command.ts';
import { spillwayImage } from '../../sandbox/images/spillway.ts';
import { kubectl } from '../../sandbox/kubectl.ts';
import { startOperator, type Operator } from '../../sandbox/operator.ts';
import { StopWaiting, waitFor } from '../../sandbox/wait.ts';
import { commandIn } from '../support/command-line.ts';
import { counterArgs, jobOf, setMode, startCounter, type Counter } from '../support/counter.ts';
import { JAVA_MODULES } from '../support/foreign.ts';
import { applyAll, imageWith, migrate, operatorObjects, webhookObjects } from '../support/former-operator.ts';

const BUILT = process.env.SPILLWAY_SPOTIFY_OPERATOR ?? '';
const NAME = 'flink-operator';
const IMAGE = `${NAME}:built`;

let sandbox: Sandbox;
let kubeconfig: string;
let directory: string;

/** As its chart installs it: with both admission webhooks, and a conversion webhook on the CRD. */
async function spotifyObjects() {
  const subject = ['-subj', `/CN=${NAME}`, '-addext', `subjectAltName=DNS:${NAME}.${NAME}.svc`];
  const files = ['-keyout', 'tls.key', '-out', 'tls.crt'];
  await run('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', ...files, ...subject], {
    cwd: directory,
  });
  const [key, caBundle] = await Promise.all(
    ['tls.key', 'tls.crt'].map((file) => readFile(join(directory, file), 'base64')),
  );
  const clientConfig = (path: string) => ({ caBundle, service: { name: NAME, namespace: NAME, path } });
  const crd = parse(await readFile(join(BUILT, 'crd.yaml'), 'utf8'));
  crd.metadata.annotations['api-approved.kubernetes.io'] = 'unapproved';
  crd.spec.conversion = {
    strategy: 'Webhook',
    webhook: { clientConfig: clientConfig('/convert'), conversionReviewVersions: ['v1'] },
  };
  const container = {
    name: 'manager',
    image: IMAGE,
    args: ['--metrics-addr=0', '--secure-metrics=false', '--zap-devel=false'],
    readinessProbe: { tcpSocket: { port: 9443 }, periodSeconds: 1 },
    volumeMounts: [{ name: 'cert', mountPath: '/tmp/k8s-webhook-server/serving-certs' }],
  };
  return [
    crd,
    ...operatorObjects(NAME, {
      containers: [container],
      volumes: [{ name: 'cert', secret: { secretName: NAME } }],
    }),
    {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: NAME, namespace: NAME },
      data: { 'tls.key': key, 'tls.crt': caBundle },
    },
    ...webhookObjects(NAME, 'flinkoperator.k8s.io', (verb) =>
      clientConfig(`/${verb}-flinkoperator-k8s-io-v1beta1-flinkcluster`),
    ),
  ];
}

/** Waits until the operator is up, and the API server reaches its webhooks. */
const spotifyAnswers = (counter: Pick<Counter, 'kubectl'>) =>
  waitFor(
    "Spotify's webhooks",
    () => {
      const spec = { flinkVersion: '1.20', image: { name: 'flink:1.20.0' } };
      const probe = {
        apiVersion: 'flinkoperator.k8s.io/v1beta1',
        kind: 'FlinkCluster',
        metadata: { name: 'probe' },
        spec,
      };
      return counter.kubectl(['create', '--dry-run=server', '-f', '-'], JSON.stringify(probe));
    },
    { timeoutMs: 120_000, intervalMs: 1000 },
  );

async function expectRunningUnderSpotify(counter: Counter, label: string) {
  await waitFor(
    `Spotify's operator to run ${label}`,
    async () => {
      const { status } = await counter.get('FlinkCluster', 'counter');
      const { state, id } = status.components.job;
      if (/Failed|Lost/.test(state) || status.state === 'Stopped')
        throw new StopWaiting(JSON.stringify(status));
      const isSettled =
        status.revision.currentRevision === status.revision.nextRevision && status.state === 'Running';
      return isSettled && state === 'Running' && (await counter.activeJobs())[0].jid === id;
    },
    { timeoutMs: 240_000, intervalMs: 1000 },
  );
  const seen = (await counter.verdictAfter(label, 0)).byLabel[label] ?? 0;
  console.log(`under Spotify's operator, ${label}:`, await counter.expectExactlyOnce(label, seen + 100));
  return counter.get('FlinkCluster', 'counter');
}

async function startUnderSpotify(mode: 'Application' | 'Detached', ...args: string[]) {
  const counter = await startCounter(kubeconfig, async (spec, ns) => {
    setMode(spec, mode);
    spec.job.args.push(...args);
    spec.flinkVersion = '1.20';
    spec.flinkProperties['env.java.opts.all'] += ` ${JAVA_MODULES}`;
    await spotifyAnswers(ns);
  });
  let spillway: Operator | undefined;
  onTestFinished(async ({ task }) => {
    await spillway?.stop();
    if (task.result?.state !== 'fail') return;
    console.error(
      spillway?.log.map(({ time, reason, msg, error }) => [time, reason, msg, error].join(' ')).join('\n'),
    );
    console.error(
      await kubectl(kubeconfig, ['logs', '-n', NAME, `deployment/${NAME}`, '--tail=25']).catch(String),
    );
  });
  async function moveToSpillway() {
    console.log(await migrate(kubeconfig, directory, 'flinkcluster'));
    expect(await kubectl(kubeconfig, ['get', 'pods', '-n', NAME, '-o', 'name'])).toBe('');
    spillway = startOperator(kubeconfig, { flags: ['--poll-seconds', '1'] });
  }
  async function moveBack() {
    await spillway?.stop();
    console.log(await migrate(kubeconfig, directory, 'flinkcluster', '--undo'));
    await spotifyAnswers(counter);
  }

  return { counter, moveToSpillway, moveBack, stopSpillway: () => spillway?.stop() };
}

describe.skipIf(!BUILT)("Spotify's operator", () => {
  beforeAll(async () => {
    directory = await mkdtemp(join(tmpdir(), 'spillway-migration-'));
    sandbox = await startSandbox({ images: ['flink:1.20.0', spillwayImage.name], progress: console.log });
    const [cluster] = sandbox.clusters;
    kubeconfig = cluster.kubeconfig;
    const config = { Entrypoint: [`/${NAME}`] };
    await cluster.loadImage(await imageWith(IMAGE, { from: join(BUILT, NAME), to: `/${NAME}`, config }));
    await applyAll(kubeconfig, await spotifyObjects());
  });
  // The test before has left the cluster with Spillway.
  beforeEach(() => migrate(kubeconfig, directory, 'flinkcluster', '--undo').then(() => undefined));
  afterAll(async () => {
    await sandbox?.stop();
    await rm(directory, { recursive: true, force: true });
  });

  test.each(['Application', 'Detached'] as const)(
    'hands over a job in %s mode, and takes it back',
    async (mode) => {
      const { counter, moveToSpillway, moveBack, stopSpillway } = await startUnderSpotify(mode);
      let upgraded = await expectRunningUnderSpotify(counter, 'v1');
      // In Detached mode, Spotify's own upgrade can leave the job cancelled.
      const label = mode === 'Application' ? 'v2' : 'v1';
      if (label === 'v2') {
        const { nextRevision } = upgraded.status.revision;
        await counter.edit({ job: { args: counterArgs(label) } });
        await counter.until(
          'FlinkCluster',
          'counter',
          ({ status }) => status.revision.nextRevision !== nextRevision,
        );
        upgraded = await expectRunningUnderSpotify(counter, label);
      }
      // The pods that the upgrade replaced take 30 s to go.
      await waitFor('the old pods to go', async () =>
        (await counter.list('Pod')).every(({ metadata }) => !metadata.deletionTimestamp),
      );
      const pods = await counter.podIdentities();
      const expectUndisturbed = async (resource: any) => {
        expect(jobOf(resource).id).toBe(jobOf(upgraded).id);
        expect(await counter.podIdentities()).toEqual(pods);
      };

      await moveToSpillway();
      await expectUndisturbed(await counter.expectRunning(label));
      await moveBack();
      await expectUndisturbed(await expectRunningUnderSpotify(counter, label));
      await moveToSpillway();
      const adopted = await counter.expectRunning(label);
      await expectUndisturbed(adopted);

      await counter.edit({ job: { args: counterArgs('v3') } });
      await counter.expectRunning('v3');
      console.log('under Spillway, v3:', await counter.expectExactlyOnce('v3'));

      await expect(migrate(kubeconfig, directory, 'flinkcluster', '--undo')).rejects.toThrow(
        'run spillway suspend',
      );
      expect(await commandIn(counter, ['suspend', 'flinkcluster/counter'])).toMatchObject({ code: 0 });
      await stopSpillway();
      await counter.edit({ job: { cancelRequested: null, args: counterArgs('v4') } });
      await moveBack();
      await expectRunningUnderSpotify(counter, 'v4');

      // The store still holds the guard's records of v3, which must not be taken for the newest.
      await moveToSpillway();
      await counter.expectRunning('v4');
      await counter.edit({ job: { args: counterArgs('v5') } });
      await counter.expectRunning('v5');
      console.log('under Spillway, v5:', await counter.expectExactlyOnce('v5'));
    },
  );

  test('a job that finishes after the hand-over, and takes its JobManager along, is not run again', async () => {
    const { counter, moveToSpillway } = await startUnderSpotify('Application', '--limit', '4000');
    await expectRunningUnderSpotify(counter, 'v1');
    await moveToSpillway();
    const { status } = await counter.reaches('JobSucceeded');
    expect(status.revision.launchId).toBe(status.revision.adopted);
    await counter.expectExactlyOnce('v1', 4000);
  });
});
