import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { run } from './command.ts';

export interface Credentials {
  /** An administrator's bearer token. */
  token: string;
  /** The API server's self-signed certificate, in PEM. */
  ca: string;
}

const serviceNames = ['kubernetes', 'kubernetes.default', 'kubernetes.default.svc'];

/** Writes `tls.crt`, `tls.key`, `service-accounts.key` and `tokens.csv` for an API server. */
export async function writeCredentials(directory: string, addresses: string[]): Promise<Credentials> {
  const token = randomBytes(24).toString('hex');
  const secrets = {
    'tls.key': newPrivateKey(),
    'service-accounts.key': newPrivateKey(),
    'tokens.csv': `${token},admin,admin,system:masters\n`,
  };
  for (const [name, text] of Object.entries(secrets)) {
    await writeFile(join(directory, name), text, { mode: 0o600 });
  }
  const names = [
    ...['localhost', ...serviceNames, 'kubernetes.default.svc.cluster.local'].map((name) => `DNS:${name}`),
    ...['127.0.0.1', ...addresses].map((address) => `IP:${address}`),
  ];
  const request = ['req', '-x509', '-key', 'tls.key', '-out', 'tls.crt', '-days', '365'];
  await run('openssl', [...request, '-subj', '/CN=sandbox', '-addext', `subjectAltName=${names.join(',')}`], {
    cwd: directory,
  });
  return { token, ca: await readFile(join(directory, 'tls.crt'), 'utf8') };
}

function newPrivateKey(): string {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  return privateKey.export({ type: 'sec1', format: 'pem' }).toString();
}

export async function writeKubeconfig(
  path: string,
  { name, url, token, ca }: Credentials & { name: string; url: string },
): Promise<void> {
  const cluster = { server: url, 'certificate-authority-data': Buffer.from(ca).toString('base64') };
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster }],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    'current-context': name,
  };
  await writeFile(path, stringify(config), { mode: 0o600 });
}
