// A cluster's and a user's certificates from pass to pass, with Secrets in memory.
import { duplexPair } from 'node:stream';
import { connect, createServer, type ConnectionOptions } from 'node:tls';
import { clusterAdapter } from '../../src/apis/koperator/cluster/adapter.ts';
import { userAdapter } from '../../src/apis/koperator/user/adapter.ts';
import { prepareCredentials } from '../../src/engines/kafka/cluster/certificates.ts';
import { groupChildren } from '../../src/engines/kafka/cluster/children.ts';
import { ANNOTATIONS } from '../../src/engines/kafka/model/names.ts';
import type { KeyPair } from '../../src/engines/kafka/pki/pem.ts';
import { buildUserSecret } from '../../src/engines/kafka/user/certificate.ts';
import { secretData, textIn, type Secret } from '../../src/kube/objects.ts';
import { example, kafkaUser } from './kafka-manifests.ts';

export const SERVER = 'secure-server-certificate';
export const OPERATOR = 'secure-controller';

/** The example with TLS, whose CA is the user's, in the Secret `secure-ca`. */
export function clusterWithGivenCa() {
  const [cluster] = example('tls');
  cluster.spec.listenersConfig.sslSecrets.create = false;
  return cluster;
}

export class CertificateFixture {
  readonly cluster = { ...clusterWithGivenCa(), metadata: { name: 'secure', namespace: 'n' } };
  readonly secrets = new Map<string, Secret>();
  readonly #client: any = { get: async (_: unknown, { name }: any) => this.secrets.get(name) };
  #loaded: string | undefined;

  put(name: string, data: Record<string, string | Buffer>) {
    const old = this.secrets.get(name) ?? ({ metadata: { name } } as Secret);
    this.secrets.set(name, { ...old, data: { ...old.data, ...secretData(data) } });
  }

  giveCa({ cert, key }: KeyPair, ...above: KeyPair[]) {
    this.put('secure-ca', { caCert: cert + above.map((each) => each.cert).join(''), caKey: key });
  }

  text = (name: string, key: string) => textIn(this.secrets.get(name), key);

  /** One pass, in which no pod restarts. */
  async pass() {
    const pods: any = [{ metadata: { annotations: { [ANNOTATIONS.certificates]: this.#loaded } } }];
    const cluster = clusterAdapter.toModel(this.cluster);
    const children = { ...groupChildren(cluster, []), pods, secrets: [...this.secrets.values()] };
    const prepared = await prepareCredentials(cluster, children, [], this.#client);
    for (const secret of prepared.secrets) this.secrets.set(secret.metadata.name, secret);
    return prepared;
  }

  /** A pass, and the roll that it asks for. Returns whether it asked for one. */
  async roll() {
    const before = this.#loaded;
    this.#loaded = (await this.pass()).credentials.generation;
    return this.#loaded !== before;
  }

  /** Returns how many rolls that took. */
  async settle() {
    let rolls = 0;
    while (await this.roll()) rolls++;
    return rolls;
  }

  async user(spec: object = {}) {
    const user = userAdapter.toModel({
      ...kafkaUser('app', spec),
      metadata: { name: 'app', namespace: 'n' },
    });
    const { secret } = await buildUserSecret(
      { ...user, certificate: user.certificate! },
      clusterAdapter.toModel(this.cluster),
      this.secrets.get('app-tls'),
      this.#client,
    );
    this.secrets.set('app-tls', secret);
  }

  filesOf = (name: string) => ({
    cert: this.text(name, 'tls.crt'),
    key: this.text(name, 'tls.key'),
    ca: this.text(name, 'ca.crt'),
  });

  /** What OpenSSL, as a client with these options, says of a broker that has just started. */
  handshake(options: ConnectionOptions): Promise<string> {
    const [near, socket] = duplexPair();
    createServer(this.filesOf(SERVER)).emit('connection', near);
    return new Promise<string>((resolve) => {
      const client = connect({ ...options, socket, servername: 'secure-headless' }, () => resolve('ok'));
      client.on('error', ({ message }) => resolve(message));
    }).finally(() => [near, socket].forEach((end) => end.destroy()));
  }
}
