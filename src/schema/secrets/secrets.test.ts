import { expect, test } from 'vitest';
import { isSecretSetting, secretArgumentsIn } from './secrets.ts';

test.each([
  ['s3.access-key', 'AKIA'],
  ['s3.secret-key', 'abc'],
  ['presto.s3.sse.key', 'abc'],
  ['fs.azure.account.key.shop.blob.core.windows.net', 'abc'],
  ['fs.azure.sas.data.shop.blob.core.windows.net', 'sv=1'],
  ['security.ssl.internal.keystore-password', 'abc'],
  ['pulsar.client.authParams', 'abc'],
  ['metrics.reporter.otel.exporter.headers', 'x=abc'],
  ['containerized.master.env.DB_PASS', 'abc'],
  ['env.java.opts.all', '-Xss1m -Ddb.password=abc'],
  ['spark.authenticate.secret', 'abc'],
  ['spark.hadoop.fs.s3a.session.token', 'abc'],
  ['spark.sql.catalog.shop.url', 'jdbc:postgresql://db/shop?user=app&password=abc'],
])('%s: %s is a secret', (key, value) => expect(isSecretSetting(key, value)).toBe(true));

test.each([
  ['fs.s3a.aws.credentials.provider', 'com.example.Provider'],
  ['fs.azure.account.keyprovider.shop.blob.core.windows.net', 'com.example.Provider'],
  ['security.delegation.tokens.enabled', 'false'],
  ['kubernetes.secrets', 'tls:/etc/tls'],
  ['s3.secret-key', '${S3_SECRET}'],
  ['table.url', 'jdbc:postgresql://app:$(PASSWORD)@db/shop'],
  ['super.users', 'User:admin@example.com'],
  ['spark.authenticate', 'true'],
  ['spark.authenticate.secret.file', '/etc/spark/secret'],
  ['spark.kubernetes.driver.secretKeyRef.DB_PASSWORD', 'db:password'],
  ['spark.kubernetes.executor.secrets.tls', '/etc/tls'],
  ['spark.kubernetes.container.image.pullSecrets', 'registry'],
  ['spark.redaction.regex', '(?i)secret|password|token'],
])('%s: %s is none', (key, value) => expect(isSecretSetting(key, value)).toBe(false));

test('arguments that hold a secret are found, and those that only name one are not', () => {
  const args = ['--db-password', 'abc', '--secret-name', 'orders', '--token=$(TOKEN)', '--api-key=abc'];
  expect(secretArgumentsIn(args)).toEqual([1, 5]);
  expect(secretArgumentsIn(['mysql', '-uapp', '-pabc', 'orders'])).toEqual([2]);
});
