import { expect, test } from 'vitest';
import { application, merged, sparkCluster, textIn } from '../../../test/support/spark.ts';
import { asChildOf, kindAndName } from '../../runtime/children/ownership.ts';
import { isEdited } from '../../engines/spark/application/secrets.ts';
import { findPlaintextSecrets } from '../../engines/spark/cluster/conf-files.ts';
import { planCluster } from '../../engines/spark/cluster/plan.ts';
import { isStatefulSet, renderCluster, renderStatefulSet } from '../../engines/spark/cluster/render.ts';
import { renderDriver } from '../../engines/spark/driver/render.ts';
import { INTERPRETERS } from '../../operator/kinds.ts';
import { toApplicationModel } from './application/to-model.ts';
import { toClusterModel } from './cluster/to-model.ts';
import { projectPod } from '../../engines/spark/pod-state.ts';

const templateWith = (password: string, variable = 'AWS_SECRET_ACCESS_KEY') => ({
  spec: {
    initContainers: [{ name: 'init', image: 'x', command: ['login'], args: ['--password', password] }],
    containers: [
      { name: 'worker', env: [{ name: variable, value: `${password}$$` }] },
      {
        name: 'side',
        image: 'x',
        env: [
          { name: 'HOST', value: 'db' },
          { name: 'URL', value: `db://me:${password}@$(HOST)/x` },
        ],
      },
    ],
  },
});

const appWith = (spec: object) =>
  toApplicationModel(merged(application('pi', spec), { metadata: { uid: 'pi' } }));
const clusterWith = (template?: object) =>
  toClusterModel(
    merged(sparkCluster('c', { workerSpec: { statefulSetSpec: { template } } }), { metadata: { uid: 'c' } }),
  );
const isSecret = ({ kind }: any) => kind === 'Secret';
const visible = (objects: object[]) => JSON.stringify(objects.filter((each) => !isSecret(each)));

/** Every variable and argument of a pod, as the kubelet resolves them. */
function resolved({ initContainers, containers }: any, secret: any): string[] {
  return [...initContainers, ...containers].flatMap(({ env = [], args = [] }) => {
    const known: Record<string, string> = {};
    const expand = (text: string) => text.replace(/\$\((\w+)\)/g, (match, name) => known[name] ?? match);
    for (const { name, value = '', valueFrom } of env) {
      const reference = valueFrom?.secretKeyRef;
      known[name] = reference?.name === secret.metadata.name ? textIn(secret, reference.key) : expand(value);
    }
    return [...Object.entries(known).map((each) => each.join('=')), ...args.map(expand)];
  });
}
const ARRIVED = expect.arrayContaining([
  'CANARY',
  'AWS_SECRET_ACCESS_KEY=CANARY$',
  'URL=db://me:CANARY@db/x',
]);

test.each(['driverSpec', 'executorSpec'])("only the attempt's Secret depends on a secret in %s", (field) => {
  const make = (password: string) => appWith({ [field]: { podTemplateSpec: templateWith(password) } });
  const [app, edited] = [make('CANARY'), make('CANARY-2')];
  const [objects, others] = [app, edited].map((each): any[] => {
    const { pod, driverResources } = renderDriver(each, 0);
    return [pod, ...driverResources];
  }) as [any[], any[]];
  expect(visible(objects)).toBe(visible(others));
  const secret = objects.find(isSecret);
  const file = objects.find(({ data }) => data?.['podspec-configmap-key'])?.data['podspec-configmap-key'];
  expect(resolved((file ? JSON.parse(file) : objects[0]).spec, secret)).toEqual(ARRIVED);
  // Otherwise it would follow from the UID, which is public.
  expect(secret.data['auth-secret']).not.toBe(others.find(isSecret).data['auth-secret']);

  const children = [asChildOf(app.owner, secret)];
  expect(isEdited({ application: app, children }, app.digests().public)).toBe(false);
  expect(isEdited({ application: edited, children }, app.digests().public)).toBe(true);
  expect(isEdited({ application: app, children: [] }, app.digests().whole)).toBe(false);
});

test('a template without secrets needs no Secret, keeps its digest and causes no warning', () => {
  const env = [
    { name: 'A', value: '$$' },
    { name: 'DB_PASSWORD', value: '$(A)' },
  ];
  const app = appWith({
    driverSpec: { podTemplateSpec: { spec: { containers: [{ name: 'c', env }] } } },
    driverArgs: ['--password', 'CANARY'],
    sparkConf: {
      'spark.kubernetes.kerberos.tokenSecret.name': 'a',
      'spark.kubernetes.kerberos.tokenSecret.itemKey': 'b',
    },
  });
  const { pod, driverResources } = renderDriver(app, 0);
  expect(app.digests().public).toBe(app.digests().whole);
  expect([driverResources.find(isSecret), projectPod(pod).plaintextKeys]).toEqual([undefined, undefined]);
});

test.each([['x'], [[null]], [[{ env: 'x' }]], [[{ env: [{ name: 'TOKEN', value: 1 }] }]], [[{ args: [1] }]]])(
  'a spec with the init containers %j still has a digest',
  (initContainers) => {
    const { digests } = appWith({ driverSpec: { podTemplateSpec: { spec: { initContainers } } } });
    expect(digests().public).toBe(digests().whole);
  },
);

const made = (cluster: any) => planCluster(cluster, []).actions.map(({ wanted }: any) => wanted);
const writesOf = (cluster: any, children: any[]): Record<string, any> =>
  Object.fromEntries(
    planCluster(cluster, children).actions.map(({ wanted, live }: any) => [
      kindAndName(wanted ?? live),
      wanted,
    ]),
  );
const [SECRET, WORKERS] = ['Secret c-cluster-properties', 'StatefulSet c-worker'];

test("only a cluster's Secret depends on a secret in a template", () => {
  const cluster = clusterWith(templateWith('CANARY'));
  const objects = made(cluster);
  expect(visible(objects)).toBe(visible(made(clusterWith(templateWith('CANARY-2')))));
  const sets = objects.filter(isStatefulSet);
  expect(resolved(sets[1]!.spec.template!.spec, objects.find(isSecret))).toEqual(ARRIVED);
  expect(findPlaintextSecrets(cluster, objects, sets)).toEqual([]);
  const interpreter = INTERPRETERS.find(({ kind }) => kind === cluster.owner.kind)!;
  expect(interpreter.dependencies!(cluster.owner).filter(isSecret)).toEqual([]);
});

test("an edit of a template's secret restarts only its role, and a lost Secret nothing", () => {
  const cluster = clusterWith(templateWith('CANARY'));
  const children = made(cluster);
  expect(writesOf(cluster, children)).toEqual({});
  const edited = clusterWith(templateWith('CANARY-2'));
  const writes = writesOf(edited, children);
  expect(Object.keys(writes)).toEqual([SECRET, WORKERS]);
  expect(writes[WORKERS].spec.template).not.toEqual(children.findLast(isStatefulSet)!.spec.template);
  const rest = children.filter((each) => !isSecret(each)).map((each) => writes[kindAndName(each)] ?? each);
  expect(Object.keys(writesOf(edited, rest))).toEqual([SECRET]);
});

test.each([
  ['renamed', templateWith('CANARY', 'API_TOKEN')],
  ['removed', undefined],
])('a variable that is %s stays in the Secret until its pods have gone', (_, template) => {
  const key = 'worker.worker.AWS_SECRET_ACCESS_KEY';
  const edited = clusterWith(template);
  const before = made(clusterWith(templateWith('CANARY')));
  const after = (children: any[], updatedReplicas: number) => {
    const writes = writesOf(edited, children);
    return children
      .flatMap((each) => (kindAndName(each) in writes ? (writes[kindAndName(each)] ?? []) : each))
      .map((each) => (isStatefulSet(each) ? { ...each, status: { replicas: 1, updatedReplicas } } : each));
  };
  const rolled = after(after(before, 0), 1);
  expect(rolled.find(isSecret).data[key]).toBeDefined();
  expect(after(rolled, 1).find(isSecret)?.data[key]).toBeUndefined();
});

test("an earlier release's StatefulSet keeps its template, with a warning, until it is edited", () => {
  const cluster = clusterWith(templateWith('CANARY'));
  const former = asChildOf(cluster.owner, renderStatefulSet(cluster, 'worker')) as any;
  expect(former.metadata.annotations['spillway.dev/spec']).toBe('a9bf6649c55213ec');
  expect(writesOf(cluster, [former])[WORKERS].spec.template).toEqual(former.spec.template);
  expect(findPlaintextSecrets(cluster, [former], [former]).map(({ message }) => message)).toEqual([
    expect.stringContaining('shows a password in the command of init, AWS_SECRET_ACCESS_KEY, URL;'),
  ]);
  const edited = clusterWith(templateWith('CANARY-2'));
  expect(JSON.stringify(writesOf(edited, [former])[WORKERS])).not.toContain('CANARY');
  expect(renderCluster(clusterWith()).find(isSecret)).toBeUndefined();
});
