// A FlinkDeployment whose directories and TLS come from the site's defaults, on real pods and real Flink.
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { waitFor } from '../../sandbox/wait.ts';
import { issue, issueCa } from '../../src/engines/kafka/pki/certificates.ts';
import { DAY_MS } from '../../src/engines/kafka/pki/pem.ts';
import { keystoreOf, truststoreOf } from '../../src/engines/kafka/pki/pkcs12.ts';
import { serveApacheApi, startCounterDeployment } from '../support/counter-deployment.ts';
import { counterArgs, jobOf } from '../support/counter.ts';
import { useTestbed } from '../support/testbed.ts';

const PASSWORD = 'correct-horse-battery';

const testbed = useTestbed(['flink:1.20.0']);

const defaultsWith = (savepoints: string) => `
execution.checkpointing.savepoint-dir: file:///data/${savepoints}
site.savepoints: ${savepoints}
kubernetes.secrets: stores:/stores
security.ssl.enabled: true
# The image's Java has turned Flink's default cipher off.
security.ssl.algorithms: TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
security.ssl.keystore: /stores/keystore
security.ssl.truststore: /stores/truststore
${['keystore', 'truststore', 'key'].map((name) => `security.ssl.${name}-password: ${PASSWORD}`).join('\n')}
`;

test('a job with TLS is followed and upgraded, and takes new defaults only at that upgrade', async () => {
  const folder = await mkdtemp(join(tmpdir(), 'spillway-defaults-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  async function useDefaults(savepoints: string) {
    await writeFile(join(folder, 'flink-conf.yaml'), defaultsWith(savepoints));
    await serveApacheApi(testbed, ['--flink-defaults', folder]);
  }
  const ca = await issueCa({ subject: { CN: 'site' }, lifetimeMs: DAY_MS });
  const pair = await issue(ca, { subject: { CN: 'flink' }, hosts: ['flink'], lifetimeMs: DAY_MS });
  const data = {
    keystore: keystoreOf(pair, PASSWORD).toString('base64'),
    truststore: truststoreOf(ca.cert).toString('base64'),
  };

  const counter = await startCounterDeployment(testbed, {}, async (spec, ns) => {
    delete spec.flinkConfiguration['execution.checkpointing'];
    await ns.create({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'stores' }, data });
    await useDefaults('first');
  });
  const first = await counter.reaches(['JobRunning', 'DeployFailed']);
  expect(jobOf(first).state).toBe('Running');
  await counter.expectExactlyOnce('v1');
  // The guard writes this once it has asked the JobManager.
  await waitFor('the first checkpoint to be recorded', () =>
    counter.onVolume('find /data -name first-checkpoint.json'),
  );
  expect
    .soft(await counter.kubectl(['logs', 'deployment/counter', '-c', 'flink-main-container']))
    .toContain('listening at https://');
  expect
    .soft(
      await counter.kubectl([
        'get',
        'pods,configmaps,deployments,controllerrevisions,flinkdeployments',
        '-o',
        'json',
      ]),
    )
    .not.toContain(PASSWORD);

  const pods = await counter.podIdentities();
  const configured = async () =>
    (await counter.get('ConfigMap', 'flink-config-counter')).data['flink-conf.yaml'];
  await useDefaults('second');
  await counter.edit({ job: { savepointTriggerNonce: 1 } });
  await counter.until('FlinkDeployment', 'counter', (found) => jobOf(found).savepointLocation, 120_000);
  expect.soft(await counter.podIdentities()).toEqual(pods);
  expect.soft(await configured()).toContain('site.savepoints: first');

  await counter.edit({ job: { args: counterArgs('v2') } });
  await counter.until('FlinkDeployment', 'counter', (found) => jobOf(found).id !== jobOf(first).id, 120_000);
  const second = await counter.reaches('JobRunning');
  await counter.expectExactlyOnce('v2');
  expect.soft(jobOf(second).fromSavepoint).toMatch(/^file:\/data\/second\/savepoint-/);
  expect.soft(await configured()).toContain('site.savepoints: second');
});
