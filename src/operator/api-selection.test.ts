import { expect, test } from 'vitest';
import { chartParts } from '../../scripts/chart/parts.ts';
import { chartPermissions } from '../../scripts/chart/rules.ts';
import { APIS } from '../apis/index.ts';
import { koperatorApi } from '../apis/koperator/index.ts';
import type { Api } from '../contracts/api.ts';
import { apisToInstall, flagsFor, isOptIn, selectApis, type ApiSettings } from './api-selection.ts';

const EXTRA = 'kafka.example.com';
const NAME = 'other-kafka';
/** Koperator's kinds again, in another group. */
const extra: Api = {
  ...koperatorApi,
  name: NAME,
  group: EXTRA,
  activation: 'opt-in',
  permissions: [],
  kinds: koperatorApi.kinds.map(({ definition, ...kind }) => ({
    ...kind,
    definition: { ...definition, resource: { ...definition.resource, apiVersion: `${EXTRA}/v1` } },
  })),
};
const ALL = [...APIS.filter((api) => !isOptIn(api)), extra];
const FLINK = 'flinkoperator.k8s.io spillway.dev';

const settings = (given: Partial<ApiSettings>): ApiSettings => ({
  role: 'member',
  engines: [],
  apis: [],
  ...given,
});
const groupsOf = (apis: Api[]) => apis.map(({ group }) => group).join(' ');

test.each<[Partial<ApiSettings>, string, string]>([
  [{}, FLINK, 'kafka.banzaicloud.io spark.apache.org'],
  [{ apis: ['koperator'] }, `${FLINK} kafka.banzaicloud.io`, 'spark.apache.org'],
  [{ apis: [NAME] }, `${FLINK} ${EXTRA}`, 'kafka.banzaicloud.io spark.apache.org'],
  [{ engines: ['flink'] }, FLINK, ''],
  [{ engines: ['kafka'] }, 'kafka.banzaicloud.io', ''],
  [{ engines: ['kafka'], apis: [NAME] }, `kafka.banzaicloud.io ${EXTRA}`, ''],
  [{ role: 'hub' }, '', `${FLINK} kafka.banzaicloud.io spark.apache.org`],
  [{ role: 'hub', engines: ['kafka'], apis: [NAME] }, `kafka.banzaicloud.io ${EXTRA}`, ''],
])('%j requires "%s", and looks for "%s"', (given, required, detected) => {
  const selected = selectApis(settings(given), ALL);
  const among = (isRequired: boolean) =>
    groupsOf(selected.filter((each) => each.isRequired === isRequired).map(({ api }) => api));
  expect([among(true), among(false)]).toEqual([required, detected]);
});

test.each<[Partial<ApiSettings>, string]>([
  [{ engines: ['storm'] }, '--engines names "storm", but the engines are flink, kafka, spark'],
  [{ apis: [EXTRA] }, `but the APIs are spotify-flink, spillway, koperator, apache-spark, ${NAME}`],
  [{ engines: ['flink'], apis: [NAME] }, 'needs kafka; add that to --engines'],
])('%j is refused', (given, message) => {
  expect(() => selectApis(settings(given), ALL)).toThrow(message);
});

test("an opt-in API's CRDs are installed only on request, with the flags that messages name", () => {
  expect(apisToInstall(settings({}), ALL)).not.toContain(extra);
  expect(apisToInstall(settings({ engines: ['kafka'] }), ALL)).toEqual([koperatorApi]);
  expect(apisToInstall(settings({ apis: [NAME] }), ALL)).toEqual(ALL);
  expect(flagsFor([extra])).toBe(`--engines kafka --apis ${NAME}`);
});

test("the chart keeps an opt-in API's CRDs and permissions apart from its engine's", () => {
  expect(chartParts(ALL).slice(1)).toMatchObject([
    { name: 'kafka', apis: [koperatorApi] },
    { name: 'spark' },
    { name: NAME, apis: [extra] },
  ]);
  const { sets, engineOfApi } = chartPermissions(ALL) as any;
  const groupsIn = (set: string) => new Set(sets[set].flatMap(({ apiGroups }: any) => apiGroups));
  expect(engineOfApi).toEqual({ [NAME]: 'kafka' });
  expect([groupsIn(NAME), groupsIn(`${NAME}Templates`)]).toEqual([new Set([EXTRA]), new Set([EXTRA])]);
  expect(groupsIn('kafka')).not.toContain(EXTRA);
  expect(groupsIn('kafka')).toContain('kafka.banzaicloud.io');
});
