// The chart under real Helm. There are no nodes, so a test runs the pod's command itself, as the chart's account.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startApiServer, type ApiServer } from '../../sandbox/api-server.ts';
import { asList, readExample } from '../../sandbox/counter/manifests.ts';
import { kubectl } from '../../sandbox/kubectl.ts';
import { installCrds } from '../../sandbox/operator.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { toCrd } from '../../src/schema/crd.ts';
import { DEFAULT_KINDS } from '../../src/operator/kinds.ts';
import { writeAccountKubeconfig } from '../support/account.ts';
import { allowHub, spillway } from '../support/fleet.ts';
import { ALL_ENGINES, argumentsOf, helm, installChart, render } from '../support/helm.ts';
import { openNamespace, type Namespace } from '../support/namespace.ts';
import { createSettled, operatorForTest } from '../support/operators.ts';
import { application, inState } from '../support/spark.ts';

const TAKE_OVER = ['--take-ownership', '--server-side=true', '--force-conflicts'];

let member: ApiServer;
let hub: ApiServer;
let scratch: string;

beforeAll(async () => {
  [member, hub] = await Promise.all([startApiServer(), startApiServer()]);
  scratch = await mkdtemp(join(tmpdir(), 'spillway-chart-'));
});
afterAll(() => Promise.all([member?.stop(), hub?.stop(), rm(scratch, { recursive: true })]));

async function namespace(server: ApiServer, name: string) {
  const ns = await openNamespace(server.kubeconfig, name);
  onTestFinished(() => ns.close());
  return ns;
}

const crdOf = (kind: string) => toCrd(DEFAULT_KINDS.find(({ resource }) => resource.kind === kind)!);
const getJson = async (server: ApiServer, ...args: string[]) =>
  JSON.parse(await kubectl(server.kubeconfig, ['get', ...args, '-o', 'json']));

/** Only what depends on being in a pod differs. */
async function runPodOf(server: ApiServer, home: Namespace, values: object) {
  const kubeconfig = join(scratch, `${home.name}-${new URL(server.url).port}`);
  await writeAccountKubeconfig(home, 'spillway', kubeconfig);
  const flags = argumentsOf(await render(values, home.name))
    .slice(1)
    .filter((flag) => !/^--(http-port|kubeconfig|dynamic-config-file)=/.test(flag));
  const operator = await operatorForTest({ ...server, kubeconfig }, [
    ...flags,
    '--http-port=0',
    '--service-route=direct',
  ]);
  await operator.logged({ msg: 'started' });
  await operator.readiness(200);
  return {
    ...operator,
    async expectNothingForbidden() {
      await operator.logged({ msg: 'CRDs and permissions are in place' });
      expect(operator.log.filter((line) => line.features)).toEqual([]);
      expect(operator.proxy.requests.filter(({ status }) => status === 403)).toEqual([]);
    },
  };
}

// Each test goes on from the last.
describe('a member', () => {
  const values = {
    engines: { ...ALL_ENGINES, kafka: false },
    namespaces: ['a'],
    liveConfig: { selector: 'live in (yes)' },
  };

  test("installs beside another operator, with only its engines' CRDs and only Roles", async () => {
    const [home, a] = [await namespace(member, 'spillway'), await namespace(member, 'a')];
    const theirs = crdOf('KafkaTopic');
    theirs.spec.names.categories = [];
    theirs.spec.versions[0]!.schema.openAPIV3Schema = { type: 'object' };
    await home.kubectl(['apply', '-f', '-'], JSON.stringify(theirs));
    await expect(installChart(member.kubeconfig, { engines: ALL_ENGINES })).rejects.toThrow(
      /Another operator's CRDs are here: kafkatopics.kafka.banzaicloud.io\. To run beside it/,
    );
    await a.kubectl(['create', 'role', 'flink', '--verb=get', '--resource=secrets']);
    await expect(installChart(member.kubeconfig, values, { flags: TAKE_OVER })).rejects.toThrow(
      /Role a\/flink is there already.*jobAccounts.flink.create=false/,
    );
    await a.kubectl(['delete', 'role', 'flink']);

    await installChart(member.kubeconfig, values, { major: 3 });
    expect((await getJson(member, 'crds')).items.map(({ spec }: any) => spec.names.kind).sort()).toEqual([
      'FlinkCluster',
      'FlinkJob',
      'KafkaTopic',
      'SparkApplication',
      'SparkCluster',
    ]);
    const ours = ['-l', 'app.kubernetes.io/name=spillway'];
    expect((await getJson(member, 'clusterroles,clusterrolebindings', ...ours)).items).toEqual([]);

    const operator = await runPodOf(member, home, values);
    await createSettled(a, 'session');
    await a.create(application('pi'));
    await inState(a, 'pi', 'DriverRequested');
    await operator.expectNothingForbidden();
  });

  test('an upgrade takes over a CRD when told to, and brings an old one up to date', async () => {
    const description = '/spec/versions/0/schema/openAPIV3Schema/description';
    const older = JSON.stringify([{ op: 'add', path: description, value: 'Of an older release.' }]);
    await kubectl(member.kubeconfig, ['patch', 'crd/flinkjobs.spillway.dev', '--type=json', '-p', older]);
    await installChart(
      member.kubeconfig,
      { ...values, engines: ALL_ENGINES, crds: { takeOver: true } },
      { flags: TAKE_OVER },
    );
    for (const crd of ['FlinkJob', 'KafkaTopic'].map(crdOf)) {
      const { spec } = await getJson(member, 'crd', crd.metadata.name);
      expect(spec.names).toEqual(crd.spec.names);
      expect(spec.versions[0].schema).toEqual(crd.spec.versions[0]!.schema);
    }
  });

  test("each engine's role allows the watches that it makes, and no others", async () => {
    const [home, a] = [await namespace(member, 'spillway'), await namespace(member, 'a')];
    await a.kubectl(['apply', '-f', '-'], asList(readExample('kafka/tls.yaml')));
    for (const engine of Object.keys(ALL_ENGINES)) {
      const alone = { namespaces: ['a'], engines: { flink: false, [engine]: true } };
      const operator = await runPodOf(member, home, alone);
      if (engine === 'kafka') await a.until('Pod', 'secure-0', Boolean);
      const granted = (await render(alone))
        .find(({ kind, metadata }) => kind === 'Role' && metadata.name === 'spillway:spillway')
        .rules.flatMap(({ resources, verbs }: any) => (verbs.includes('watch') ? resources : []));
      const asked = operator.proxy.requests.flatMap(
        ({ method, path }) => (method === 'GET' && /\/namespaces\/a\/(\w+)\?/.exec(path)?.[1]) || [],
      );
      expect(new Set(asked)).toEqual(new Set(granted));
      await operator.expectNothingForbidden();
      await operator.stop();
    }
  });

  test("uninstalling keeps CRDs, workloads and jobs' accounts, and only the same release adopts them", async () => {
    const [home, a] = [await namespace(member, 'spillway'), await namespace(member, 'a')];
    const names = async (kinds: string) => (await a.kubectl(['get', kinds, '-o', 'name'])).trim().split('\n');
    const kept = 'crds,flinkclusters,sparkapplications,kafkaclusters,statefulsets,pods,pvc,serviceaccounts';
    const before = await names(kept);
    // Switching an engine off must delete no more than uninstalling does.
    await installChart(member.kubeconfig, { namespaces: ['a'] });
    await helm(member.kubeconfig, ['uninstall', 'spillway', '--namespace', home.name]);
    expect(await names(kept)).toEqual(before);
    expect((await names('roles,rolebindings')).map((name) => name.replace(/\..*\//, ' '))).toEqual([
      'role flink',
      'role spark',
      'rolebinding flink',
      'rolebinding spark',
    ]);
    expect(await home.kubectl(['get', 'deployments,serviceaccounts,roles', '-o', 'name'])).toBe('');

    await expect(installChart(member.kubeconfig, {}, { namespace: 'other' })).rejects.toThrow(
      /Spillway's CRDs are here, but not from this release: flinkclusters.*crds.install=false/,
    );
    await installChart(member.kubeconfig, { namespaces: ['a'] });
  });
});

describe('a hub', () => {
  const values = { role: 'hub', engines: ALL_ENGINES };

  test('takes over the CRDs of `spillway install-crds`, and its release has room to grow', async () => {
    await installCrds(hub.kubeconfig);
    await installChart(
      hub.kubeconfig,
      { ...values, hub: { apiOnly: true }, crds: { takeOver: true } },
      { flags: TAKE_OVER },
    );
    expect((await getJson(hub, 'crds')).items).toHaveLength(DEFAULT_KINDS.length);
    expect(
      (await getJson(hub, 'validatingadmissionpolicybindings')).items.map(
        ({ metadata }: any) => metadata.name,
      ),
    ).toEqual(['spillway-deletion-protection', 'spillway-namespace-deletion-protection']);
    expect((await getJson(hub, 'deployments', '-A')).items).toEqual([]);
    const { data } = await getJson(hub, '-n', 'spillway', 'secret', 'sh.helm.release.v1.spillway.v1');
    const bytes = Buffer.from(data.release, 'base64').length;
    expect(bytes / 2 ** 20, "the share of a Secret's limit that the largest release uses").toBeLessThan(0.8);
  });

  test('has its pod elsewhere, and needs no more than its roles to send a job to a member and let it go', async () => {
    const elsewhere = { ...values, hub: { kubeconfigSecret: 'hub' } };
    expect((await render(elsewhere)).map(({ kind }): string => kind).sort()).toEqual([
      'ConfigMap',
      'Deployment',
      'PodDisruptionBudget',
      'Service',
      'ServiceAccount',
    ]);
    const operator = await runPodOf(hub, await namespace(hub, 'spillway'), elsewhere);
    const sites = ['--kubeconfig', hub.kubeconfig, '--member-kubeconfig', member.kubeconfig];
    await spillway('join', 'east', ...sites);

    const [templates, copies] = [await namespace(hub, 'jobs'), await namespace(member, 'jobs')];
    await allowHub(hub.kubeconfig, member.kubeconfig, 'jobs');
    const objects = asList(['flink/counter.yaml', 'fleet/counter-policy.yaml'].flatMap(readExample));
    await templates.kubectl(['apply', '-f', '-'], objects);
    await copies.until('ConfigMap', 'counter-job', Boolean);
    await copies.until('FlinkCluster', 'counter', Boolean);
    await templates.until('FlinkCluster', 'counter', ({ status }) => status);
    await templates.kubectl(['delete', '-f', '-', '--wait=false'], objects);
    await waitFor('the binding to go', async () => (await templates.list('ResourceBinding')).length === 0);
    await spillway('unjoin', 'east', ...sites);
    await operator.expectNothingForbidden();
  });
});
