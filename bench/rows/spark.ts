// A burst of SparkApplications, against a bare client that makes the same writes.
import { Pool } from 'undici';
import { startApiServer } from '../../sandbox/api-server.ts';
import { startFaultProxy, type ProxiedRequest } from '../../sandbox/fault-proxy.ts';
import { installCrds, startOperator } from '../../sandbox/operator.ts';
import { toolPath } from '../../sandbox/tools.ts';
import { waitFor } from '../../sandbox/wait.ts';
import type { KubeObject, Metadata } from '../../src/schema/object.ts';
import { SPARK_APPLICATIONS, type SparkApplication } from '../../src/apis/apache-spark/application/schema.ts';
import { APPLICATION_LABEL } from '../../src/apis/apache-spark/names.ts';
import type { SparkPod } from '../../src/engines/spark/pod-state.ts';
import { KubeClient } from '../../src/kube/client.ts';
import { accessFromKubeconfig } from '../../src/kube/kubeconfig.ts';
import { PODS } from '../../src/kube/resources.ts';
import { follow, IN_FLIGHT, inParallel, NAMESPACE, type Rig } from '../rig.ts';
import { median, type Row } from '../row.ts';
import { untilIdle } from '../settled.ts';
import { processUsage } from '../usage.ts';

type Site = Pick<Rig, 'server' | 'client'>;

interface Sample {
  seconds: number;
  floorSeconds: number;
  /** The longest wait for each kind of news to reach a status. */
  lagSeconds: { created: number; requested: number; running: number };
  cpuSeconds: number;
  peakMib: number;
}

const SAMPLE = 'spark-sample';
const DEADLINE = { timeoutMs: 600_000, intervalMs: 100 };
const RUNNING = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };

async function onFreshServer<T>(work: (site: Site) => Promise<T>): Promise<T> {
  const server = await startApiServer();
  const client = new KubeClient(await accessFromKubeconfig(server.kubeconfig, undefined), {
    timeoutMs: 60_000,
  });
  try {
    await installCrds(server.kubeconfig);
    await waitFor("Spark's CRD", () => client.list(SPARK_APPLICATIONS, NAMESPACE, {}));
    return await work({ server, client });
  } finally {
    await client.close();
    await server.stop();
  }
}

async function createApplication(client: KubeClient, name: string): Promise<Metadata> {
  const { apiVersion, kind } = SPARK_APPLICATIONS;
  const spec = {
    runtimeVersions: { sparkVersion: '4.1.2' },
    mainClass: 'org.apache.spark.examples.SparkPi',
    jars: 'local:///opt/spark/examples/jars/spark-examples.jar',
    sparkConf: { 'spark.kubernetes.container.image': 'apache/spark:{{SPARK_VERSION}}' },
  };
  const application = { apiVersion, kind, metadata: { namespace: NAMESPACE, name }, spec };
  return (await client.create<KubeObject>(SPARK_APPLICATIONS, application)).metadata;
}

/** When each thing was first seen of each application, by watches that are the same for both sides. */
async function watchTimes(
  site: Site,
): Promise<{ of: (what: string) => Map<string, number>; close: () => Promise<unknown> }> {
  const times = new Map<string, Map<string, number>>();
  const of = (what: string): Map<string, number> => times.get(what) ?? times.set(what, new Map()).get(what)!;
  const note = (name: string, ...news: (string | false | undefined)[]): void => {
    for (const what of news) if (what && !of(what).has(name)) of(what).set(name, performance.now());
  };
  const watches = [
    await follow<SparkApplication>(site, SPARK_APPLICATIONS, ({ metadata, status }) =>
      note(metadata.name, 'application', status?.currentState?.currentStateSummary),
    ),
    await follow<SparkPod>(site, PODS, ({ metadata, spec, status }) =>
      note(
        metadata.labels?.[APPLICATION_LABEL] ?? '',
        'pod',
        !spec?.schedulingGates && 'schedulable',
        status?.phase,
      ),
    ),
  ];
  return { of, close: () => Promise.all(watches.map((watch) => watch.close())) };
}

const latest = (times: Map<string, number>): number => Math.max(...times.values());

const firstUidIn = (json = ''): string => /"uid":"([^"]+)"/.exec(json)?.[1] ?? '';

/** The operator's writes for one application, without Events. */
async function record({
  server,
  client,
}: Site): Promise<{ uid: string; podUid: string; writes: ProxiedRequest[] }> {
  const { uid = '' } = await createApplication(client, SAMPLE);
  const proxy = await startFaultProxy(server.kubeconfig);
  const operator = startOperator(proxy.kubeconfig, { flags: ['--engines', 'spark'] });
  try {
    await waitFor('a driver', () =>
      proxy.requests.some(({ method, status }) => method === 'PATCH' && status),
    );
  } finally {
    await operator.stop();
    await proxy.stop();
  }
  const writes = proxy.requests.filter(({ method, path }) => method !== 'GET' && !path.includes('/events'));
  return { uid, podUid: firstUidIn(writes.at(-1)?.body), writes };
}

/** Of each answer, it reads only the version or the UID that a later write needs. */
async function measureFloor(site: Site, names: string[]): Promise<number> {
  const sample = await record(site);
  const { url, ca, token } = site.server;
  const pool = new Pool(url, { connect: { ca }, connections: IN_FLIGHT, headersTimeout: 60_000 });
  async function replay(name: string): Promise<void> {
    const created = await createApplication(site.client, name);
    let { resourceVersion } = created;
    let podUid = '';
    for (const { method, path, body = '' } of sample.writes) {
      const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
      const reply = await pool.request({
        method,
        path: path.replace(SAMPLE, name),
        headers: { authorization: `Bearer ${token}`, 'content-type': type },
        body: body
          .replaceAll(SAMPLE, name)
          .replaceAll(sample.uid, `${created.uid}`)
          .replaceAll(sample.podUid, podUid)
          .replace(/(?<="resourceVersion":")\d+/, `${resourceVersion}`),
      });
      const text = await reply.body.text();
      if (reply.statusCode >= 300) throw new Error(`${path} answered ${reply.statusCode}: ${text}`);
      if (method === 'PUT') resourceVersion = /"resourceVersion":"(\d+)"/.exec(text)?.[1];
      if (path.includes('/pods?')) podUid = firstUidIn(text);
    }
  }
  const times = await watchTimes(site);
  try {
    const startedAt = performance.now();
    await inParallel(names, replay);
    await waitFor('every driver', () => times.of('schedulable').size === names.length, DEADLINE);
    return (latest(times.of('schedulable')) - startedAt) / 1000;
  } finally {
    await times.close();
    await pool.destroy();
  }
}

async function measureOperator(site: Site, names: string[]): Promise<Omit<Sample, 'floorSeconds'>> {
  const { server, client } = site;
  const flags = ['--engines', 'spark', '--http-port', '0'];
  const operator = startOperator(server.kubeconfig, { node: await toolPath('node'), flags });
  await untilIdle(operator);
  const times = await watchTimes(site);
  const untilAll = (what: string): Promise<unknown> =>
    waitFor(what, () => times.of(what).size === names.length, DEADLINE);
  const lag = (cause: string, state: string): number =>
    Math.max(
      ...names.map((name) => (times.of(state).get(name) ?? NaN) - (times.of(cause).get(name) ?? NaN)),
    ) / 1000;
  try {
    const before = processUsage(operator.pid).cpuSeconds;
    const startedAt = performance.now();
    await inParallel(names, (name) => createApplication(client, name));
    await untilAll('schedulable');
    const cpuSeconds = processUsage(operator.pid).cpuSeconds - before;
    // In place of kubelets, which would never start a thousand drivers as fast as this.
    await inParallel(names, (name) =>
      client.patch(
        PODS,
        { namespace: NAMESPACE, name: `${name}-0-driver`, subresource: 'status' },
        { status: RUNNING },
      ),
    );
    await Promise.all([untilAll('Running'), untilAll('RunningHealthy')]);
    return {
      seconds: (latest(times.of('schedulable')) - startedAt) / 1000,
      lagSeconds: {
        created: lag('application', 'Submitted'),
        requested: lag('pod', 'DriverRequested'),
        running: lag('Running', 'RunningHealthy'),
      },
      cpuSeconds,
      peakMib: processUsage(operator.pid).peakMib,
    };
  } finally {
    await times.close();
    await operator.stop();
  }
}

export const spark: Row<Sample> = {
  name: 'Spark',
  async measure({ clusters }) {
    const names = Array.from({ length: clusters }, (_, i) => `bench-${String(i).padStart(6, '0')}`);
    const floorSeconds = await onFreshServer((site) => measureFloor(site, names));
    return { ...(await onFreshServer((site) => measureOperator(site, names))), floorSeconds };
  },
  summarize(samples) {
    const floor = Math.min(...samples.map((sample) => sample.floorSeconds));
    const seconds = median(samples, (sample) => sample.seconds);
    const lags = { created: 'a new application', requested: 'a new driver', running: 'a running driver' };
    return [
      { name: 'operator', value: seconds, unit: 's' },
      { name: 'floor', value: floor, unit: 's' },
      { name: 'operator over floor', value: seconds / floor, unit: '×', atMost: 1.5 },
      ...Object.entries(lags).map(([key, cause]) => ({
        name: `status behind ${cause}, at worst`,
        value: Math.max(...samples.map(({ lagSeconds }) => lagSeconds[key as keyof typeof lags])),
        unit: 's',
        atMost: 5,
      })),
      { name: 'operator CPU', value: median(samples, (sample) => sample.cpuSeconds), unit: 's' },
      { name: 'peak memory', value: median(samples, (sample) => sample.peakMib), unit: 'MiB' },
    ];
  },
};
