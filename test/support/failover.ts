// The counter job on a hub and two real members.
import { readdirSync, statSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, expect, onTestFinished } from 'vitest';
import { formatVerdict } from '../../sandbox/counter/checker.ts';
import { asList, counterWithFailover } from '../../sandbox/counter/manifests.ts';
import { readOutput, settledVerdict } from '../../sandbox/counter/output.ts';
import { startFaultProxy } from '../../sandbox/fault-proxy.ts';
import { MEMBER_NAMES, startRealFleet, type MemberName } from '../../sandbox/fleet.ts';
import { spillwayImage } from '../../sandbox/images/spillway.ts';
import { kubectl } from '../../sandbox/kubectl.ts';
import { startOperator, type Operator } from '../../sandbox/operator.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { jobOf, makeSession } from './counter.ts';
import { allowHub, spillway } from './fleet.ts';
import { openNamespace } from './namespace.ts';
import { pidIn, watchProcess, type Program } from './processes.ts';

export const PATIENCE = { timeoutMs: Number(process.env.SPILLWAY_TEST_PATIENCE_MS ?? 300_000) };
type Site = MemberName | 'hub';
type FleetTestbed = Awaited<ReturnType<typeof startFleetTestbed>>;

async function startFleetTestbed(images: string[], api: string | undefined) {
  const fleet = await startRealFleet([...images, spillwayImage.name]);
  const apiFlags = api ? ['--apis', api] : [];
  for (const { kubeconfig } of api ? [fleet.hub, ...Object.values(fleet.members)] : [])
    await spillway('install-crds', ...apiFlags, '--kubeconfig', kubeconfig);
  const proxy = await startFaultProxy(fleet.hub.kubeconfig);
  const operators = new Map<Site, Operator>();
  const log: string[] = [];
  const start = (site: Site) => {
    const flags =
      site === 'hub'
        ? ['--role', 'hub', '--probe-seconds', '1']
        : ['--poll-seconds', '1', '--jar-hosts', '*,127.0.0.1'];
    const onLog = ({ time, reason, msg, error }: any) => log.push([time, site, reason, msg, error].join(' '));
    if (!operators.has(site))
      operators.set(
        site,
        startOperator((site === 'hub' ? proxy : fleet.members[site]).kubeconfig, {
          flags: [...flags, ...apiFlags],
          onLog,
        }),
      );
  };
  const kill = async (site: Site) => {
    const operator = operators.get(site);
    operators.delete(site);
    await operator?.stop('SIGKILL');
  };
  /** Restarts whatever was killed, restores every link, and waits until the hub has seen that. */
  async function restoreAll() {
    for (const name of MEMBER_NAMES) {
      await fleet.members[name].inflict('revive');
      fleet.members[name].link.set('up');
      start(name);
    }
    start('hub');
    await waitFor('both members to be untainted', async () => {
      const { items } = JSON.parse(await kubectl(fleet.hub.kubeconfig, ['get', 'clusters', '-o', 'json']));
      return items.every(({ spec, status }: any) => !spec.taints && status?.apiEnablements);
    });
  }
  await restoreAll();
  const stop = async () => {
    await Promise.all([...operators.keys()].map(kill));
    await proxy.stop();
    await fleet.stop();
  };
  return { ...fleet, proxy, log, start, kill, restoreAll, stop };
}

/** `api` names one that is off by default. */
export function useFleetTestbed(images = ['flink:1.20.0'], api?: string): FleetTestbed {
  const testbed = {} as FleetTestbed;
  beforeAll(async () => void Object.assign(testbed, await startFleetTestbed(images, api)));
  afterEach(({ task }) => {
    const log = testbed.log.splice(0);
    if (task.result?.state === 'fail') console.error(log.join('\n'));
  });
  afterAll(() => testbed.stop?.());
  return testbed;
}

export const overrideIn = (cluster: string, ...plaintext: object[]) => ({
  apiVersion: 'policy.karmada.io/v1alpha1',
  kind: 'OverridePolicy',
  metadata: { name: cluster },
  spec: {
    resourceSelectors: [{ apiVersion: 'flinkoperator.k8s.io/v1beta1', kind: 'FlinkCluster' }],
    overrideRules: [{ targetCluster: { clusterNames: [cluster] }, overriders: { plaintext } }],
  },
});

export type FleetCounter = Awaited<ReturnType<typeof placeCounter>>;

/** Applies the example on the hub, and returns once it commits output in east. */
export async function placeCounter(
  testbed: FleetTestbed,
  edit: (spec: any, items: any[]) => unknown = () => undefined,
  kind = 'FlinkCluster',
) {
  const hub = await openNamespace(testbed.hub.kubeconfig);
  const sites = {
    east: await openNamespace(testbed.members.east.kubeconfig, hub.name),
    west: await openNamespace(testbed.members.west.kubeconfig, hub.name),
  };
  for (const name of MEMBER_NAMES)
    await allowHub(testbed.hub.kubeconfig, testbed.members[name].kubeconfig, hub.name);
  const volume = `${testbed.members.east.sharedDirectory}/${hub.name}/counter-data`;
  const runs = `${volume}/checkpoints/spillway/${hub.name}/${kind.toLowerCase()}/counter/runs`;
  const items = counterWithFailover();
  const kinds = [...new Set(['FlinkJob', 'FlinkCluster', kind])];
  const [service, podSelector] =
    kind === 'FlinkDeployment' ? ['counter-rest', 'app=counter'] : ['counter-jobmanager', 'cluster=counter'];
  const apply = (...objects: object[]) => hub.kubectl(['apply', '-f', '-'], asList(objects));

  onTestFinished(async ({ task }) => {
    testbed.proxy.intercept();
    await testbed.restoreAll();
    const logs = [
      'logs',
      '-l',
      'spillway.dev/owner-kind,component!=taskmanager',
      '--tail=8',
      '--prefix',
      '--all-containers',
      '--ignore-errors',
    ];
    for (const site of task.result?.state === 'fail' ? [hub, sites.east, sites.west] : [])
      for (const args of [['get', 'pods'], ['get', kinds.join(), '-o', 'jsonpath={.items[*].status}'], logs])
        console.error(await site.kubectl(args).catch(String));
    // The machine has no room for two jobs, and an orderly stop would only take time.
    await hub.kubectl(['delete', kinds.join(), '--all', '--wait=false']);
    for (const site of Object.values(sites)) {
      await waitFor('the pods to go', async () => {
        await site.kubectl(['delete', kinds.join(), '--all', '--wait=false']);
        for (const each of kinds)
          for (const { metadata } of await site.list(each))
            await site.patch(each, metadata.name, { metadata: { finalizers: null } });
        await site.kubectl(['delete', 'pods', '--all', '--grace-period=0', '--force']);
        return (
          (
            await Promise.all(['Pod', 'StatefulSet', 'Deployment', 'Job'].map((each) => site.list(each)))
          ).flat().length === 0
        );
      });
    }
    await Promise.all([hub, ...Object.values(sites)].map((site) => site.close()));
  });

  const output = `${volume}/output`;
  const records = async () => (await readOutput(output)).length;
  /** Judges all output, once there is this much more of it. */
  async function verdictAfter(more = 100) {
    const wanted = (await records()) + more;
    return settledVerdict(output, (verdict) => verdict.records >= wanted, {
      timeoutMs: PATIENCE.timeoutMs + more * 10,
    });
  }
  const expectExactlyOnce = async (more?: number) => {
    const verdict = await verdictAfter(more);
    console.log(formatVerdict(verdict));
    expect(formatVerdict(verdict)).toMatch(/^lost=0 duplicated=0 wrongTotals=0 /);
    return verdict;
  };
  const reaches = (reason: string | string[]) => hub.reaches('counter', reason, PATIENCE.timeoutMs, kind);
  const until = (test: (found: any) => unknown) => hub.until(kind, 'counter', test, PATIENCE.timeoutMs);
  const runsIn = (member: MemberName, test: (found: any) => unknown = () => true) =>
    until(
      (found) =>
        found.status?.observedGeneration === found.metadata.generation &&
        found.status.conditions.some(
          ({ reason, message }: any) => reason === 'JobRunning' && message.startsWith(`${member}: `),
        ) &&
        test(found),
    );
  const rest = (path: string) => `/api/v1/namespaces/${hub.name}/services/${service}:8081/proxy${path}`;
  const jobIdIn = async (member: MemberName) => jobOf(await sites[member].get(kind, 'counter')).id;

  await edit(items[0].spec, items);
  await apply(...items);
  return {
    ...sites,
    hub,
    items,
    volume,
    runs,
    apply,
    reaches,
    until,
    runsIn,
    records,
    verdictAfter,
    expectExactlyOnce,
    first: await runsIn('east'),
    edit: (job: object) => hub.patch('FlinkCluster', 'counter', { spec: { job } }),
    cli: (...args: string[]) =>
      spillway(
        ...args,
        '--kubeconfig',
        testbed.hub.kubeconfig,
        '--wait-seconds',
        String(PATIENCE.timeoutMs / 1000),
        ...(args[0] === 'drain' ? [] : ['-n', hub.name]),
      ),
    cut: (member: MemberName) => testbed.members[member].link.set('silent'),
    /** Lets the member return, and waits until its stale copy has gone. */
    async reconnect(member: MemberName) {
      await testbed.restoreAll();
      await sites[member].gone(kind, 'counter', PATIENCE.timeoutMs);
    },
    async expectRunningIn(member: MemberName, test?: (found: any) => unknown) {
      const found = await runsIn(member, test);
      await expectExactlyOnce();
      return found;
    },
    async callFlink(member: MemberName, path: string, body: object = {}) {
      const args = ['create', '--raw', rest(`/jobs/${await jobIdIn(member)}${path}`), '-f', '-'];
      return JSON.parse(await sites[member].kubectl(args, JSON.stringify(body)));
    },
    cancel: async (member: MemberName) =>
      sites[member].kubectl(['get', '--raw', rest(`/jobs/${await jobIdIn(member)}/yarn-cancel`)]),
    /** The process, as this machine sees it, of that program in the JobManager's pod. */
    pidOf: (member: MemberName, program: Program, pod = 'counter-jobmanager-0') =>
      waitFor(
        `${program} in ${member}`,
        async () => pidIn(await sites[member].get('Pod', pod), program),
        PATIENCE,
      ),
    /** When the newest run chose its restore point. */
    lastRestoreAt: () => Math.max(...filesIn(runs, /restore\.json$/).map((file) => statSync(file).mtimeMs)),
    /** The path of the newest checkpoint's `_metadata` file. */
    newestCheckpoint: () =>
      filesIn(runs, /_metadata$/)
        .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))
        .at(-1)!,
    async podIdentities(member: MemberName) {
      const pods = await sites[member].list('Pod', `${podSelector},component`);
      return pods.map(
        ({ metadata, status }) =>
          `${metadata.uid} ${status.containerStatuses?.map(({ restartCount }: any) => restartCount)}`,
      );
    },
  };
}

/** Cuts east off, and requires that its JobManager dies before west restores from east's last checkpoint. */
export async function failOverToWest(counter: FleetCounter, pod?: string) {
  const old = watchProcess(await counter.pidOf('east', 'flink', pod));
  counter.cut('east');
  const { status } = await counter.expectRunningIn('west');
  expect(old.isAlive).toBe(false);
  expect(old.lastSeenAt).toBeLessThan(counter.lastRestoreAt());
  expect(status.move).toMatchObject({
    type: 'Failover',
    epoch: 2,
    from: 'east',
    to: 'west',
    message: 'east is unreachable',
    stage: 'Done',
    restorePoint: expect.stringMatching(/runs\/000001-.*\/chk-\d+$/),
  });
  return status.move;
}

export const filesIn = (directory: string, pattern: RegExp) =>
  readdirSync(directory, { recursive: true, encoding: 'utf8' })
    .filter((file) => pattern.test(file))
    .map((file) => `${directory}/${file}`);

/** Like `placeCounter`, with the counter as this FlinkJob. Its session cluster goes with it as a dependency. */
export function placeSessionJob(testbed: FleetTestbed, flinkJob: object) {
  const edit = (spec: any, items: any[]) => {
    makeSession(spec);
    items[3].spec = {
      resourceSelectors: [{ apiVersion: 'spillway.dev/v1', kind: 'FlinkJob' }],
      propagateDeps: true,
      placement: { clusterAffinity: { clusterNames: ['east'] } },
    };
    items.push(flinkJob);
  };
  return placeCounter(testbed, edit, 'FlinkJob');
}
