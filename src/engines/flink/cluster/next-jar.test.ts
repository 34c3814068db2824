import { expect, test } from 'vitest';
import { modelOf, observationOf, parsedCluster } from '../../../../test/support/flink-cluster.ts';
import { storedCluster } from '../../../../test/support/manifests.ts';
import { TENURE_ANNOTATION } from '../../../contracts/handover.ts';
import { stalled } from '../../../schema/conditions.ts';
import { jarSourceOf } from '../lifecycle/inherited-jar.ts';
import { afterPreflight, chooseNextJar } from './next-jar.ts';
import { planPreflight, planStandbyCheck } from './preflight.ts';

const jarFile = 'oci://registry/job:1';
const guard = { store: 's3://bucket/job', image: 'spillway' };
const restart = { id: '1', from: 'Latest' };
const refused = stalled('JarUnauthorized', 'refused');

test.each([
  ['a cancelled job resumes with its kept jar', 'Cancelled', { restart }, guard, { jarDigest: 'kept' }],
  ['a running job waits for its source', 'Running', { restart }, guard, { blockedBy: refused }],
  [
    'another jar has no fallback',
    'Cancelled',
    { restart, jarFile: 'oci://registry/job:2' },
    guard,
    { blockedBy: refused },
  ],
  [
    'another store has no copy',
    'Cancelled',
    { restart },
    { ...guard, store: 's3://other' },
    { blockedBy: refused },
  ],
])('while the source refuses, %s', (_, state, change, nextGuard, expected) => {
  const status = { components: { job: { state, guard, jarDigest: 'kept' } } };
  const cluster = parsedCluster({ job: { jarFile, ...change } }, status);
  const next: any = { guard: nextGuard, jarSource: 'source' };
  const jar = chooseNextJar(cluster, modelOf({ job: { jarFile } }), next);
  expect(afterPreflight(jar, { blockedBy: refused })).toEqual(expected);
  expect(afterPreflight(jar, { jarDigest: 'moved' })).toEqual({ jarDigest: 'moved' });
});

test.each([
  [undefined, ['v2'], { isNew: false, digest: 'kept' }],
  [true, ['v1'], { isNew: false, digest: 'kept' }],
  [true, ['v2'], { isNew: true }],
])(
  'with fetchesJarOnEdit %s, a job that ran with v1 and is to run with %j gets %j',
  (fetchesJarOnEdit, args, jar) => {
    const status = { components: { job: { state: 'Running', jarDigest: 'kept' } } };
    const cluster = parsedCluster({ job: { jarFile, args } }, status);
    cluster.model.job!.fetchesJarOnEdit = fetchesJarOnEdit;
    expect(chooseNextJar(cluster, modelOf({ job: { jarFile, args: ['v1'] } }), {} as any)).toEqual(jar);
  },
);

test('the probe of a new store, and that of a standby, get the very jar that the launch will need', () => {
  const legacy = { jar: { source: jarSourceOf(jarFile), digest: 'kept' } };
  const tenure = { role: 'Standby', epoch: 1, lineage: 'a', legacy } as any;
  const cluster = storedCluster({ job: { jarFile, jarPullSecret: 'login' } });
  cluster.metadata.annotations = { [TENURE_ANNOTATION]: JSON.stringify(tenure) };
  const observation = observationOf(cluster);
  for (const preflight of [
    planPreflight(observation, { jar: { isNew: false, digest: 'kept' }, probe: guard }),
    planStandbyCheck(observation, guard, tenure),
  ]) {
    const { containers, volumes } = (preflight!.children.at(-1) as any).spec.template.spec;
    const ours = containers.filter(({ name }: any) => name.startsWith('spillway-'));
    expect(ours.map(({ args }: any) => args[1])).toEqual(['probe']);
    const env = Object.fromEntries(ours[0].env.map(({ name, value }: any) => [name, value]));
    expect(env.SPILLWAY_JAR).toBe(jarFile);
    expect(JSON.parse(env.SPILLWAY_JAR_ORDER)).toMatchObject({
      type: 'own',
      store: guard.store,
      digest: 'kept',
    });
    expect(ours[0].volumeMounts.map(({ name }: any) => name)).toEqual(
      expect.arrayContaining(['spillway-jar', 'spillway-pull-secret']),
    );
    expect(volumes).toContainEqual({
      name: 'spillway-pull-secret',
      secret: { secretName: 'login', optional: true },
    });
  }
});
