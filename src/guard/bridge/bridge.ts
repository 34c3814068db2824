// The bridge is a JVM in a container beside the guard, through which the guard uses Flink's own file systems. This is
// the guard's end: it asks for a JVM, and for another when that one dies, hangs or keeps failing.
import { renameSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { childStop, pause } from '../../kube/backoff.ts';
import { CLASS_FILE } from './class-file.ts';
import { BridgeConnection, type BridgeField } from './connection.ts';
import { printable, reasonOf } from './failures.ts';
import { BRIDGE_CONTAINER, launchSettings, NO_CALL, RUN_SCRIPT } from './launch.ts';
import { bridgeProperties } from './settings.ts';

const EXIT_POLL_MS = 100;

const PATIENCE = {
  /** How long to wait for a JVM to connect and be configured. */
  startMs: 120_000,
  /** How long to wait for the answer to a call that has been given up on. Calls cannot be cancelled, and some spin. */
  stuckMs: 30_000,
  /**
   * How long to wait for any call to succeed. A plugin reads its key file only once, and that may have been put
   * right.
   */
  failingMs: 120_000,
  /** The pause between JVMs that cannot start. */
  retryMs: 5000,
};

export interface BridgeOptions {
  directory: string;
  properties: Record<string, string>;
  env: NodeJS.ProcessEnv;
  /** Where the guard's records are. */
  store: string;
  log?: (fields: object, message: string) => void;
  patience?: Partial<typeof PATIENCE>;
}

/** One JVM. `ready` fails if it cannot start. */
interface Attempt {
  connection: BridgeConnection;
  ready: Promise<void>;
  failingSince?: number;
}

export class Bridge {
  readonly #options: BridgeOptions;
  readonly #patience: typeof PATIENCE;
  readonly #secrets: object[];
  readonly #stop = new AbortController();
  #attempt: Attempt;

  constructor(options: BridgeOptions) {
    this.#options = options;
    this.#patience = { ...PATIENCE, ...options.patience };
    this.#secrets = [options.properties, { ...options.env }];
    this.#publish('StoreBridge.class', Buffer.from(CLASS_FILE, 'base64'));
    this.#publish('settings', launchSettings(options.properties));
    this.#publish('call', `${NO_CALL}\n`);
    this.#publish('run.sh', RUN_SCRIPT);
    this.#attempt = this.#summon();
  }

  /** Waits until the JVM is up, or is known not to come, so that no call's deadline is spent on its start. */
  warm(): Promise<void> {
    return this.#attempt.ready.catch(() => undefined);
  }

  /** The reply's fields, or undefined if the file system says "not found". */
  async call(verb: string, fields: BridgeField[], signal: AbortSignal): Promise<Buffer[] | undefined> {
    const attempt = this.#attempt;
    const { connection } = attempt;
    await attempt.ready;
    // A write that was given up on must not be sent late.
    signal.throwIfAborted();
    let timer: NodeJS.Timeout | undefined;
    const abandon = (): void => {
      const stuck = new Error("the bridge's JVM was restarted, because a call to the store hung");
      timer = setTimeout(() => connection.close(stuck), this.#patience.stuckMs);
    };
    signal.addEventListener('abort', abandon);
    const reply = await connection.send(verb, fields).finally(() => {
      signal.removeEventListener('abort', abandon);
      clearTimeout(timer);
    });
    if (reply.outcome !== 'failed') {
      attempt.failingSince = undefined;
      return reply.outcome === 'ok' ? reply.fields : undefined;
    }
    const failure = new Error(reasonOf(reply.fields.map(String), this.#secrets));
    attempt.failingSince ??= performance.now();
    if (performance.now() - attempt.failingSince > this.#patience.failingMs) connection.close(failure);
    throw failure;
  }

  /** Ends the JVM. Its container stays until it is told to stop, since the guard may be restarted. */
  close(): void {
    this.#stop.abort();
    this.#attempt.connection.close(new Error('the guard is stopping'));
    this.#publish('call', `${NO_CALL}\n`);
  }

  /** Ends the JVM's container, so that a helper Job can finish. */
  dismiss(result: string): void {
    this.#publish('dismissed', result);
  }

  /** Writes a file whole. Synchronous, because a hung volume can fill Node's thread pool. */
  #publish(name: string, content: string | Buffer): void {
    const file = join(this.#options.directory, name);
    writeFileSync(`${file}.draft`, content);
    renameSync(`${file}.draft`, file);
  }

  #summon(): Attempt {
    const connection = new BridgeConnection();
    const ready = this.#start(connection);
    void (async () => {
      let hasStarted = true;
      await ready.catch((error: Error) => {
        hasStarted = false;
        connection.close(error);
      });
      const { message } = await connection.ended;
      if (this.#stop.signal.aborted) return;
      this.#options.log?.({ error: message }, 'starting the bridge again');
      if (!hasStarted) await pause(this.#patience.retryMs, this.#stop.signal);
      if (!this.#stop.signal.aborted) this.#attempt = this.#summon();
    })();
    return { connection, ready };
  }

  async #start(connection: BridgeConnection): Promise<void> {
    const { properties, store } = this.#options;
    const port = await connection.listen();
    this.#stop.signal.throwIfAborted();
    this.#publish('call', `${port} ${connection.token}\n`);
    const starting = childStop(this.#stop.signal);
    void this.#watchStart(connection, starting.signal);
    const { outcome, fields } = await connection
      .send('configure', Object.entries(bridgeProperties(properties, store)).flat())
      .finally(() => starting.abort());
    if (outcome !== 'ok')
      throw new Error(
        `Flink's file systems cannot be set up: ${reasonOf(fields.map(String), this.#secrets)}`,
      );
  }

  async #watchStart(connection: BridgeConnection, started: AbortSignal): Promise<void> {
    const giveUpAt = performance.now() + this.#patience.startMs;
    for (; !started.aborted; await pause(EXIT_POLL_MS, started)) {
      const exit = await readFile(join(this.#options.directory, 'exit'), 'utf8').catch(() => '');
      const [, token, code, words = ''] = /^(\w+) (\d+)\n(.*)$/s.exec(exit) ?? [];
      if (token === connection.token) {
        const reason = printable(words, this.#secrets) || 'it said nothing';
        connection.close(
          new Error(`the JVM in container ${BRIDGE_CONTAINER} exited with code ${code}: ${reason}`),
        );
      } else if (performance.now() > giveUpAt) {
        connection.close(
          new Error(`container ${BRIDGE_CONTAINER} has not started; see its state and its log`),
        );
      }
    }
  }
}

/** The result of a helper Job whose guard was restarted after it had sent the bridge away. */
export function resultBeforeDismissal(directory: string): Promise<string | undefined> {
  return readFile(join(directory, 'dismissed'), 'utf8').catch(() => undefined);
}
