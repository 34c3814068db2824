// JobManagers and brokers that misbehave, all at once, beside a sound one, under an operator with one worker.
import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import type { Writable } from 'node:stream';
import { test } from 'vitest';
import { merged } from '../../sandbox/merged.ts';
import * as make from '../../sandbox/faults/manifests.ts';
import { inRound, type Round } from '../../sandbox/faults/round.ts';
import type { Testbed } from '../../sandbox/faults/testbed.ts';
import { grants, MEMBER_SCENARIOS } from '../../sandbox/faults/scenarios.ts';
import type { TrialSpec, Step, Trial } from '../../sandbox/faults/trial.ts';

const MIB = 2 ** 20;
/** The operator's limits, and what sockets hold besides. */
const MOST_BYTES = 64 * MIB;

/** What the endpoints of one test have seen of the operator. */
class EndpointLog {
  mostWaiting = 0;
  mostBytes = 0;
  #waiting = 0;

  hang(stream: Writable) {
    this.mostWaiting = Math.max(this.mostWaiting, ++this.#waiting);
    stream.once('close', () => this.#waiting--);
  }

  /** Gives up well past the limit, so that a failing test spares the machine. */
  pour(stream: Writable) {
    let bytes = 0;
    const more = () => {
      this.mostBytes = Math.max(this.mostBytes, (bytes += MIB));
      if (bytes > 2 * MOST_BYTES) stream.destroy();
      else stream.write(Buffer.alloc(MIB, ' '));
    };
    stream.on('drain', more);
    more();
  }

  drip(stream: Writable) {
    const timer = setInterval(() => stream.write(' '), 200);
    stream.once('close', () => clearInterval(timer));
    this.hang(stream);
  }
}

const jobs = (jid: string, fields: object) =>
  JSON.stringify({ jobs: [{ jid, state: 'RUNNING', ...fields }] });

const JOB_MANAGERS: Record<
  string,
  (response: ServerResponse, endpointLog: EndpointLog, jobId: string) => unknown
> = {
  hangs: (response, endpointLog) => endpointLog.hang(response),
  drips: (response, endpointLog) => endpointLog.drip(response),
  'never ends': (response, endpointLog) => endpointLog.pour(response),
  'is not HTTP': (response) => response.socket!.end(Buffer.alloc(999, 0xfe)),
  'is not JSON': (response) => response.end('<html>'),
  'has the wrong shape': (response) => response.end('{"jobs":[null,7]}'),
  'nests deeply': (response) => response.end(`{"jobs":${'['.repeat(200_000)}${']'.repeat(200_000)}}`),
  'has an absurd time': (response, _, id) => response.end(jobs(id, { 'start-time': 1e300 })),
  'has a huge state': (response, _, id) => response.end(jobs(id, { state: 'X'.repeat(2 * MIB) })),
  'has a huge error': (response) =>
    response.writeHead(500).end(JSON.stringify({ errors: ['://a:b'.repeat(MIB / 2)] })),
};

const int32 = (...values: number[]) => Buffer.from(new Int32Array(values).buffer).swap32();
const framed = (...parts: Buffer[]) => Buffer.concat([int32(Buffer.concat(parts).length), ...parts]);

const BROKERS: Record<string, (socket: Socket, endpointLog: EndpointLog, correlationId: Buffer) => unknown> =
  {
    hangs: (socket, endpointLog) => endpointLog.hang(socket),
    drips: (socket, endpointLog) => (socket.write(int32(MIB)), endpointLog.drip(socket)),
    'never ends': (socket, endpointLog) => (socket.write(int32(2 ** 31 - 1)), endpointLog.pour(socket)),
    'speaks HTTP': (socket) => socket.end('HTTP/1.1 400 Bad Request\r\n\r\n'),
    'has an empty frame': (socket) => socket.write(Buffer.alloc(5)),
    'has a negative length': (socket, _, id) => socket.write(Buffer.concat([int32(-9), id, Buffer.alloc(9)])),
    'answers another question': (socket) => socket.write(framed(int32(-1, 0, 0))),
    'counts billions of items': (socket, _, id) =>
      socket.write(framed(id, Buffer.alloc(5), Buffer.from('ffffffff07', 'hex'), Buffer.alloc(64, 1))),
  };

const storyNamed = (name: string) => MEMBER_SCENARIOS.find((scenario) => scenario.name === name)!;
const waiting = (title: string, until: Step['until'], act: Step['act'] = async () => undefined): Step => ({
  title,
  act,
  until,
});

/**
 * Once every victim has stalled on its endpoint, a sound resource's whole scenario must go as it does undisturbed.
 * Only then do the endpoints recover, and the victims with them.
 */
async function beside(
  round: Round,
  bystander: string,
  victims: (recovery: () => Promise<void>) => TrialSpec[],
) {
  const scenario = storyNamed(bystander);
  const [undisturbed] = await round.run([{ scenario }]);
  let recover!: () => void;
  const recovered = new Promise<void>((resolve) => (recover = resolve));
  let stricken = 0;
  const trialSpecs = victims(() => (stricken++, recovered));
  return round.run(trialSpecs, async (trials) => {
    while (stricken + trials.filter(({ isOver }) => isOver).length < trials.length)
      await new Promise((resolve) => setTimeout(resolve, 100));
    await round
      .run([{ scenario, variation: 'a bystander', expected: undisturbed!.snapshots }])
      .finally(recover);
  });
}

function flinkVictim(variation: string, endpointLog: EndpointLog, recovery: () => Promise<void>): TrialSpec {
  const target = 'FlinkCluster flink';
  let jobId: string | undefined;
  const steps = [
    storyNamed('FlinkCluster, Application').steps[0]!,
    waiting('it misbehaves', { [target]: 'Reconciling' }, async ({ objects }: Trial) => {
      jobId = (objects.find(({ kind }) => kind === 'FlinkCluster') as any).status.components.job.id;
    }),
    waiting('it recovers', { [target]: 'JobRunning' }, () => recovery().then(() => (jobId = undefined))),
  ];
  return {
    scenario: { name: 'a JobManager', steps },
    variation,
    rule: ({ path }) =>
      jobId && path.includes('/proxy/')
        ? { type: 'custom', write: (response) => JOB_MANAGERS[variation]!(response, endpointLog, jobId!) }
        : undefined,
  };
}

async function startBroker(variation: string, endpointLog: EndpointLog, realPort: number) {
  const sockets = new Set<Socket>();
  let isSound = false;
  const server = createServer((socket) => {
    sockets.add(socket.on('error', () => undefined).on('close', () => sockets.delete(socket)));
    if (!isSound)
      return void socket.once('data', (data) =>
        BROKERS[variation]!(socket, endpointLog, data.subarray(8, 12)),
      );
    const real = connect(realPort, '127.0.0.1').on('error', () => socket.destroy());
    socket
      .on('close', () => real.destroy())
      .pipe(real)
      .pipe(socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const hangUp = () => sockets.forEach((socket) => socket.destroy());
  return {
    variation,
    port: (server.address() as AddressInfo).port,
    recover: () => ((isSound = true), hangUp()),
    stop: () => (server.close(), hangUp()),
  };
}

function kafkaVictim(
  broker: Awaited<ReturnType<typeof startBroker>>,
  recovery: () => Promise<void>,
): TrialSpec {
  const cluster: any = make.kafkaCluster();
  const [internal, controller] = cluster.spec.listenersConfig.internalListeners;
  const internalListeners = [{ ...internal, containerPort: broker.port }, controller];
  const manifest = merged(cluster, { spec: { listenersConfig: { internalListeners } } });
  const all = (word: string) => ({ 'KafkaCluster kafka': word, 'KafkaTopic ID': word, 'KafkaUser ID': word });
  const steps = [
    waiting('it misbehaves', { ...all('Retrying'), 'KafkaCluster kafka': 'Reconciling' }, (trial) =>
      trial.create(manifest, make.kafkaTopic(trial.id), make.kafkaUser(trial.id, grants('read'))),
    ),
    waiting('it recovers', all('Ready'), () => recovery().then(broker.recover)),
  ];
  return { scenario: { name: 'a broker', steps }, variation: broker.variation };
}

export function hostileEndpoints(testbed: () => Testbed) {
  // A pass that kept the one worker while it waited would leave no second request waiting.
  const oneWorker = ['--concurrency', '1'];

  test('a JobManager that hangs, or answers with garbage or without end, costs only its own job', ({
    expect,
  }) =>
    inRound(testbed(), { flags: oneWorker }, async (round) => {
      const endpointLog = new EndpointLog();
      const victims = await beside(round, 'FlinkCluster, session', (recovery) =>
        Object.keys(JOB_MANAGERS).map((variation) => flinkVictim(variation, endpointLog, recovery)),
      );
      for (const { snapshots, trialSpec } of victims)
        expect(snapshots[2]!.journal, trialSpec.variation).toEqual([
          'job v1 started from nothing',
          'job seen',
        ]);
      expect(endpointLog.mostWaiting).toBeGreaterThan(1);
      expect(endpointLog.mostBytes).toBeLessThan(MOST_BYTES);
    }));

  test('a broker that hangs, or answers with garbage or without end, costs only its own cluster', async ({
    expect,
    onTestFinished,
  }) => {
    const endpointLog = new EndpointLog();
    const { kafkaPort } = testbed().engines!;
    const brokers = await Promise.all(
      Object.keys(BROKERS).map((name) => startBroker(name, endpointLog, kafkaPort)),
    );
    onTestFinished(() => brokers.forEach((broker) => broker.stop()));
    // Pods' addresses are loopback, and their ports are these brokers'.
    const flags = [...oneWorker, '--engines', 'kafka', '--service-route', 'direct'];
    await inRound(testbed(), { flags }, (round) =>
      beside(round, 'KafkaTopic', (recovery) => brokers.map((broker) => kafkaVictim(broker, recovery))),
    );
    expect(endpointLog.mostWaiting).toBeGreaterThan(1);
    expect(endpointLog.mostBytes).toBeLessThan(MOST_BYTES);
  });
}
