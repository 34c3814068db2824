// Reads kubeconfig files as kubectl does, into an API server's address and credentials.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import type { RequestOptions } from 'node:https';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { parseDocument } from 'yaml';
import { isRecord } from '../schema/object.ts';
import type { Access, Credentials } from './access.ts';

interface ConfigFile {
  path: string;
  content: Record<string, unknown>;
}

/** A cluster, user or context, with the file that its relative paths start from. */
interface Entry {
  name: string;
  path: string;
  fields: Record<string, unknown>;
}

// Skipping any of these would reach the server by another route, or as somebody else.
const UNSUPPORTED = ['proxy-url', 'as', 'as-uid', 'as-groups', 'username'];

async function readConfig(path: string): Promise<ConfigFile> {
  const source = await readFile(path, 'utf8').catch((cause: NodeJS.ErrnoException) => {
    throw new Error(`cannot read kubeconfig ${path} (${cause.code}); name one with --kubeconfig`, { cause });
  });
  const document = parseDocument(source, { uniqueKeys: false });
  const [error] = document.errors;
  // The parser's own message quotes the source, which holds credentials.
  if (error) throw new Error(`kubeconfig ${path} is not valid YAML at line ${error.linePos?.[0].line}`);
  const content: unknown = document.toJS();
  return { path, content: isRecord(content) ? content : {} };
}

/** The first file that defines a name wins, as in kubectl. */
function findEntry(files: ConfigFile[], section: string, name: string): Entry {
  for (const { path, content } of files) {
    const entries = content[`${section}s`];
    for (const entry of Array.isArray(entries) ? entries : []) {
      if (!isRecord(entry) || entry.name !== name) continue;
      const fields = isRecord(entry[section]) ? entry[section] : {};
      const unsupported = UNSUPPORTED.find((field) => fields[field]);
      if (unsupported) {
        throw new Error(
          `kubeconfig ${path}: ${section} ${name} sets ${unsupported}, which Spillway does not support; remove it`,
        );
      }
      return { name, path, fields };
    }
  }
  throw new Error(
    `kubeconfig ${files.map((file) => file.path).join(', ')} has no ${section} named "${name}"`,
  );
}

function textOf(entry: Entry | undefined, field: string): string | undefined {
  const value = entry?.fields[field];
  return typeof value === 'string' && value !== '' ? value : undefined;
}

async function fileOf(entry: Entry | undefined, field: string): Promise<string | undefined> {
  const inline = textOf(entry, `${field}-data`);
  if (inline) return Buffer.from(inline, 'base64').toString();
  const file = textOf(entry, field);
  return entry && file ? readFile(resolve(dirname(entry.path), file), 'utf8') : undefined;
}

async function staticCredentials(cluster: Entry, user: Entry | undefined): Promise<Credentials> {
  const token = (await fileOf(user, 'tokenFile'))?.trim() ?? textOf(user, 'token');
  return {
    headers: token ? { authorization: `Bearer ${token}` } : {},
    tls: {
      ca: await fileOf(cluster, 'certificate-authority'),
      cert: await fileOf(user, 'client-certificate'),
      key: await fileOf(user, 'client-key'),
      servername: textOf(cluster, 'tls-server-name'),
      rejectUnauthorized: cluster.fields['insecure-skip-tls-verify'] !== true,
    },
  };
}

/** Exec and OIDC plugins need the official client, which is too heavy to load for a plain token. */
async function pluginCredentials(cluster: Entry, user: Entry): Promise<Access['credentials']> {
  // The package's main entry would bring every generated API class into the bundle.
  const { KubeConfig } = await import('@kubernetes/client-node/dist/config.js');
  const config = new KubeConfig();
  const { exec } = user.fields;
  const command = isRecord(exec) && typeof exec.command === 'string' ? exec.command : '';
  config.loadFromClusterAndUser(
    { name: cluster.name, server: textOf(cluster, 'server') ?? '', skipTLSVerify: false },
    {
      name: user.name,
      exec: isRecord(exec)
        ? { ...exec, command: command.includes('/') ? resolve(dirname(user.path), command) : command }
        : undefined,
      authProvider: user.fields['auth-provider'],
    },
  );
  return async () => {
    const options: RequestOptions = {};
    await config.applyToHTTPSOptions(options);
    const { headers, tls } = await staticCredentials(cluster, user);
    const authorization = isRecord(options.headers) ? options.headers.Authorization : undefined;
    const { cert = tls.cert, key = tls.key } = options as Pick<Credentials['tls'], 'cert' | 'key'>;
    return {
      headers: typeof authorization === 'string' ? { authorization } : headers,
      tls: { ...tls, cert, key },
    };
  };
}

export async function accessFromKubeconfig(
  file: string | undefined,
  contextName: string | undefined,
): Promise<Access> {
  const listed = file ? [file] : (process.env.KUBECONFIG ?? '').split(delimiter).filter(Boolean);
  const present = listed.filter((path) => existsSync(path));
  const paths = present.length > 0 ? present : [listed[0] ?? join(homedir(), '.kube', 'config')];
  const files = await Promise.all(paths.map(readConfig));

  const name = contextName ?? files.map(({ content }) => content['current-context']).find(Boolean);
  if (typeof name !== 'string')
    throw new Error(`kubeconfig ${paths.join(', ')} has no current context; choose one with --context`);
  const context = findEntry(files, 'context', name);
  const cluster = findEntry(files, 'cluster', textOf(context, 'cluster') ?? '');
  const userName = textOf(context, 'user');
  const user = userName ? findEntry(files, 'user', userName) : undefined;
  const server = textOf(cluster, 'server') ?? '';
  if (!/^https?:\/\//.test(server) || !URL.canParse(server)) {
    throw new Error(
      `kubeconfig ${cluster.path}: the server of cluster ${cluster.name} must be an https:// address`,
    );
  }
  return {
    server,
    context: name,
    namespace: textOf(context, 'namespace') ?? 'default',
    inCluster: false,
    credentials:
      user && (user.fields.exec || user.fields['auth-provider'])
        ? await pluginCredentials(cluster, user)
        : () => staticCredentials(cluster, user),
  };
}
