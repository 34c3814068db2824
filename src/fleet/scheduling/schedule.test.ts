import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { fnv1a } from '../model/names.ts';
import { apportion } from './apportion.ts';
import { decide } from './decide.ts';
import { schedule } from './schedule.ts';

const resource = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'app' };
const sum = (numbers: Iterable<number>) => [...numbers].reduce((all, each) => all + each, 0);

function member(name: string, free = 100, spec: object = {}, more: object = {}): any {
  const apiEnablements = [
    { groupVersion: 'apps/v1', resources: [{ name: 'deployments', kind: 'Deployment' }] },
  ];
  const status = { apiEnablements, resourceSummary: { allocatable: { pods: free } } };
  return { name, isReady: true, cluster: { metadata: { name, labels: { name } }, spec, status }, ...more };
}
const input = (spec: object, members: any[], more: object = {}): any => ({
  spec: { resource, ...spec },
  members,
  finished: new Set(),
  copies: new Map(),
  now: 0,
  ...more,
});
const targets = (shares: Record<string, number | undefined>) =>
  Object.entries(shares).map(([name, replicas]) => ({ name, replicas }));
function place(spec: object, members: any[], more?: object) {
  const result = schedule(input(spec, members, more));
  return 'reason' in result
    ? result.reason
    : Object.fromEntries(result.clusters.map(({ name, replicas }) => [name, replicas]));
}
const divided = (more: object = {}) => ({ replicaScheduling: { replicaSchedulingType: 'Divided', ...more } });
const DYNAMIC = divided({ weightPreference: { dynamicWeight: 'AvailableReplicas' } });
const AGGREGATED = divided({ replicaDivisionPreference: 'Aggregated' });
const by = (spreadByField: string, minGroups: number, maxGroups?: number) => ({
  spreadByField,
  minGroups,
  maxGroups,
});

describe("Webster's rule", () => {
  const parties = fc
    .array(fc.nat(40), { minLength: 1, maxLength: 7 })
    .map((weights) => weights.map((weight, index) => ({ name: `c${index}`, weight })));

  test('gives what handing out one seat at a time gives', () => {
    fc.assert(
      fc.property(parties, fc.nat(200), fc.uuid(), (all, total, uid) => {
        const tallies = all.filter(({ weight }) => weight > 0).map((party) => ({ ...party, seats: 0 }));
        const direction = fnv1a(uid) % 2 ? -1 : 1;
        for (let seat = 0; seat < total && tallies.length > 0; seat++) {
          tallies.sort(
            (a, b) =>
              b.weight / (2 * b.seats + 1) - a.weight / (2 * a.seats + 1) ||
              a.seats - b.seats ||
              direction * a.name.localeCompare(b.name),
          );
          tallies[0]!.seats++;
        }
        expect(Object.fromEntries(apportion(total, all, uid))).toEqual(
          Object.fromEntries(tallies.map(({ name, seats }) => [name, seats])),
        );
      }),
      { numRuns: 1000 },
    );
  });

  test('copes with the largest count', () => {
    expect(
      sum(
        apportion(2 ** 31 - 1, [
          { name: 'a', weight: 2 ** 31 - 1 },
          { name: 'b', weight: 7 },
        ]).values(),
      ),
    ).toBe(2 ** 31 - 1);
  });
});

describe('any division', () => {
  const cluster = fc.record({
    free: fc.nat(30),
    current: fc.nat(10),
    region: fc.constantFrom('north', 'south', 'west'),
    order: fc.nat(),
  });
  const spreads = fc.constantFrom(
    undefined,
    [by('cluster', 1, 2)],
    [by('cluster', 2, 3), by('region', 1, 2)],
  );
  const cases = fc.record({
    clusters: fc.array(cluster, { minLength: 1, maxLength: 6 }),
    replicas: fc.integer({ min: 1, max: 80 }),
    isFresh: fc.boolean(),
    spreadConstraints: spreads,
    uid: fc.uuid(),
  });

  test.each([
    ['static', divided()],
    ['dynamic', DYNAMIC],
    ['aggregated', AGGREGATED],
  ])('by %s weight adds up, fits, and ignores the order of the input', (mode, placement) => {
    let placed = 0;
    fc.assert(
      fc.property(cases, ({ clusters, replicas, isFresh, spreadConstraints, uid }) => {
        const named = clusters.map((each, index) => ({ ...each, name: `c${index}` }));
        const run = (some: typeof named) =>
          place(
            {
              resource: { ...resource, uid },
              replicas,
              placement: { ...placement, spreadConstraints },
              clusters: some
                .filter(({ current }) => current)
                .map(({ name, current }) => ({ name, replicas: current })),
            },
            some.map(({ name, free, region }) => member(name, free, { region })),
            { isFresh },
          );
        const shares = run(named);
        expect(run(named.toSorted((a, b) => a.order - b.order))).toEqual(shares);
        if (!spreadConstraints)
          expect(shares === 'Unschedulable').toBe(
            mode !== 'static' && sum(named.map(({ free, current }) => free + current)) < replicas,
          );
        if (typeof shares === 'string') return;
        placed++;
        expect(sum(Object.values(shares) as number[])).toBe(replicas);
        expect(Object.keys(shares).length).toBeLessThanOrEqual(spreadConstraints?.[0]?.maxGroups ?? Infinity);
        if (mode !== 'static')
          for (const { name, free, current } of named)
            expect(shares[name] ?? 0).toBeLessThanOrEqual(free + current);
      }),
      { numRuns: 500 },
    );
    expect(placed).toBeGreaterThan(50);
  });
});

const trio = [member('a', 10), member('b', 30), member('c', 20)];
const regional = [
  member('a', 10, { region: 'north' }),
  member('b', 30, { region: 'north' }),
  member('c', 5, { region: 'south', zone: 'z' }),
  member('d', 99),
];
const tainted = [
  member('a', 1, { taints: [{ key: 'gpu', effect: 'NoSchedule' }] }),
  member('b', 1, {}, { isReady: false }),
  member('c'),
];

test.each<[string, object, any[], unknown]>([
  [
    'exclude wins',
    { placement: { clusterAffinity: { clusterNames: ['a', 'b'], exclude: ['b'] } } },
    trio,
    { a: 6 },
  ],
  [
    'labels',
    {
      placement: {
        clusterAffinity: {
          labelSelector: { matchExpressions: [{ key: 'name', operator: 'NotIn', values: ['a'] }] },
        },
      },
    },
    trio,
    { b: 6, c: 6 },
  ],
  [
    'fields',
    {
      placement: {
        clusterAffinity: {
          fieldSelector: { matchExpressions: [{ key: 'zone', operator: 'In', values: ['z'] }] },
        },
      },
    },
    regional,
    { c: 6 },
  ],
  ['taints and outages repel', { placement: {} }, tainted, { c: 6 }],
  [
    'unless tolerated',
    { placement: { clusterTolerations: [{ key: 'gpu', operator: 'Exists' }] } },
    tainted,
    { a: 6, c: 6 },
  ],
  ['or already in use', { placement: {}, clusters: targets({ a: 6, b: 6 }) }, tainted, { a: 6, b: 6, c: 6 }],
  [
    'a kind that is not served',
    { resource: { ...resource, kind: 'Pump' }, placement: {} },
    trio,
    'NoClusterFit',
  ],
  [
    'a spread takes the roomiest',
    { placement: { spreadConstraints: [by('cluster', 1, 2)] } },
    trio,
    { b: 6, c: 6 },
  ],
  [
    'but stays where it is',
    { placement: { spreadConstraints: [by('cluster', 1, 1)] }, clusters: targets({ a: 6 }) },
    trio,
    { a: 6 },
  ],
  [
    'unless that is too small',
    {
      replicas: 25,
      placement: { ...DYNAMIC, spreadConstraints: [by('cluster', 1, 1)] },
      clusters: targets({ a: 6 }),
    },
    trio,
    { b: 25 },
  ],
  ['too few clusters', { placement: { spreadConstraints: [by('cluster', 4)] } }, trio, 'NoClusterFit'],
  [
    'one from each region',
    { placement: { spreadConstraints: [by('cluster', 2, 2), by('region', 2, 2)] } },
    regional,
    { b: 6, c: 6 },
  ],
  [
    'too few regions',
    { placement: { spreadConstraints: [by('cluster', 1), by('region', 3)] } },
    regional,
    'NoClusterFit',
  ],
  [
    'equal weights keep to the spread',
    { placement: { ...divided(), spreadConstraints: [by('cluster', 1, 1)] } },
    trio,
    { b: 6 },
  ],
  [
    'growth moves nothing',
    { replicas: 12, placement: DYNAMIC, clusters: targets({ a: 6 }) },
    trio,
    { a: 7, b: 3, c: 2 },
  ],
  [
    'shrinking is in proportion',
    { replicas: 3, placement: DYNAMIC, clusters: targets({ a: 4, c: 2 }) },
    trio,
    { a: 2, c: 1 },
  ],
  ['aggregated fills the largest', { placement: AGGREGATED }, trio, { b: 6 }],
  ['or what is in use', { placement: AGGREGATED, clusters: targets({ a: 2 }) }, trio, { a: 6 }],
])('%s', (_, spec, members, expected) => {
  expect(place({ replicas: 6, ...spec }, members)).toEqual(expected);
});

test('a share that has finished stays where it ran', () => {
  const spec = {
    replicas: 6,
    clusters: targets({ a: 2, b: 4 }),
    placement: { ...divided(), clusterAffinity: { clusterNames: ['c'] } },
  };
  expect(place(spec, trio, { finished: new Set(['a']) })).toEqual({ a: 2, c: 4 });
});

describe('eviction', () => {
  const placement = {
    clusterAffinities: ['a', 'b'].map((name) => ({ affinityName: name, clusterNames: [name] })),
  };
  const running = { placement, clusters: targets({ a: undefined }), failover: { cluster: {} } };
  const down = member('a', 1, {}, { isReady: false, downSince: 1000 });
  const healthy = { isApplied: true, health: 'Healthy' };
  function at(now: number, spec: object, members: any[], copies: object = { a: healthy }, more: object = {}) {
    const step = decide(
      input(spec, members, { now, copies: new Map(Object.entries(copies)), ...more }),
      placement,
    );
    return {
      ...step,
      spec: step.input.spec,
      where: step.input.spec.clusters?.map(({ name }) => name).join(),
    };
  }

  test('is due 30 s after the last good probe, unless a toleration says never', () => {
    expect(at(30_999, running, [down, member('b')])).toMatchObject({ where: 'a', wakeAt: 31_000 });
    expect(at(31_000, running, [down, member('b')]).where).toBe('b');
    const forEver = { ...running, placement: { ...placement, clusterTolerations: [{ operator: 'Exists' }] } };
    expect(at(1e9, forEver, [down, member('b')])).toMatchObject({
      where: 'a',
      holds: [{ reason: 'Tolerated' }],
    });
  });

  test('waits while members come back one by one, and never picks a suspended one', () => {
    expect(at(99_000, running, [down, member('b', 1, {}, { steadyAt: 100_000 })])).toMatchObject({
      where: 'a',
      wakeAt: 100_000,
    });
    expect(at(99_000, { ...running, suspension: { dispatching: true } }, [down, member('b')]).where).toBe(
      'a',
    );
  });

  test('outlasts its grace period until there is a new copy', () => {
    const { spec } = at(31_000, running, [down, member('b')]);
    const tasksWith = (now: number, b: object) =>
      at(now, spec, [down, member('b')], { a: healthy, b }).spec.gracefulEvictionTasks?.length;
    expect(tasksWith(630_999, { isApplied: true, health: 'Unhealthy' })).toBe(1);
    expect(tasksWith(631_000, { isApplied: true, health: 'Unhealthy' })).toBe(0);
    expect(tasksWith(1e9, { isApplied: false, health: 'Unknown' })).toBe(1);
  });

  test('a fresh schedule returns to the first group, and nothing else does', () => {
    const onBackup = { ...running, clusters: targets({ b: undefined }) };
    expect(at(0, onBackup, trio, {}, { affinityName: 'b' }).where).toBe('b');
    expect(at(0, onBackup, trio, {}, { affinityName: 'b', isFresh: true }).where).toBe('a');
  });
});

test.each([
  ['one member of any', { spreadConstraints: [by('cluster', 1, 1)] }, 'b'],
  ['two members of any', { spreadConstraints: [by('cluster', 2, 2)] }, 'b,c'],
  ['up to three', { spreadConstraints: [by('cluster', 1, 3)] }, 'a,b,c'],
  ['every member', {}, 'a,b,c'],
  ['another member', { clusterAffinity: { clusterNames: ['a'] } }, 'a'],
])('a topic whose Kafka is in b and c, and whose policy asks for %s', (_, placement, expected) => {
  const members = [member('a', 300), member('b', 200), member('c', 100)];
  expect(Object.keys(place({ placement }, members, { preferred: ['b', 'c'] })).join()).toBe(expected);
});

test('a part that is in two members gives up one of them to follow its parent', () => {
  const spec = {
    clusters: targets({ a: undefined, b: undefined }),
    placement: { spreadConstraints: [by('cluster', 1, 2)] },
  };
  expect(Object.keys(place(spec, [member('a'), member('b'), member('c')], { preferred: ['c'] }))).toEqual([
    'a',
    'c',
  ]);
});
