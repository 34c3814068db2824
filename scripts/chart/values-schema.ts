// The chart's values.schema.json. What each value means is said in values.yaml.
import { SITE_FILES } from '../../src/apis/apache-flink/read-site-defaults.ts';
import { APIS } from '../../src/apis/index.ts';
import { enginesOf } from '../../src/operator/api-selection.ts';
import { DNS_LABEL_PATTERN as LABEL } from '../../src/runtime/settings/setting-types.ts';
import { SETTINGS, type Settings } from '../../src/runtime/settings/settings.ts';

type JsonSchema = Record<string, unknown>;

/** Other values decide these, so that the roles, ports and volumes agree with them. */
const SET_BY_CHART: (keyof Settings)[] = [
  'role',
  'engines',
  'apis',
  'flinkDefaults',
  'namespaces',
  'kubeconfig',
  'context',
  'leaderElect',
  'operatorPodLabels',
  'leaseName',
  'leaseNamespace',
  'httpPort',
  'httpHost',
  'dynamicConfigFile',
  'dynamicConfigSelector',
  'dynamicConfigNamespace',
];

const NAME = `${LABEL}(\\.${LABEL})*`;

const text = { type: 'string' };
const toggle = { type: 'boolean' };
const anyObject = { type: 'object' };
const textMap = { type: 'object', additionalProperties: text };
const matching = (pattern: string): JsonSchema => ({ type: 'string', pattern: `^(${pattern})$` });
const listOf = (items: JsonSchema): JsonSchema => ({ type: 'array', items, uniqueItems: true });
const anyOfThese = (properties: Record<string, JsonSchema>): JsonSchema => ({
  type: 'object',
  additionalProperties: false,
  properties,
});
/** Helm drops a key that is set to null, and the templates count on each of these. */
const allOfThese = (properties: Record<string, JsonSchema>): JsonSchema => ({
  ...anyOfThese(properties),
  required: Object.keys(properties),
});

const namespaces = listOf(matching(LABEL));
const jobAccount = allOfThese({ create: toggle, name: matching(NAME), annotations: textMap });

function schemaOf({
  key,
  range,
  choices,
  pattern,
  default: fallback,
}: (typeof SETTINGS)[number]): JsonSchema {
  if (range) return { type: 'integer', minimum: range[0], maximum: range[1] };
  if (choices) return { enum: choices };
  if (key === 'namespaces') return { anyOf: [{ ...namespaces, minItems: 1 }, { const: ['*'] }] };
  if (Array.isArray(fallback)) return { ...listOf(matching(pattern ?? '[^,]+')), minItems: 1 };
  if (typeof fallback === 'number') return { type: 'number', exclusiveMinimum: 0 };
  // One with no argument is a switch, which the Deployment has no way to pass.
  if (typeof fallback === 'boolean') throw new Error(`The chart cannot pass the switch ${key}.`);
  return pattern ? matching(pattern) : { type: 'string', minLength: 1 };
}

const settingsAmong = (settings: typeof SETTINGS): JsonSchema =>
  anyOfThese(
    Object.fromEntries(
      settings.map((setting) => [setting.name, { description: setting.description, ...schemaOf(setting) }]),
    ),
  );

export function valuesSchema(): JsonSchema {
  const own = {
    role: { enum: ['member', 'hub'] },
    engines: allOfThese(Object.fromEntries(enginesOf(APIS).map((name) => [name, toggle]))),
    apis: listOf(matching(NAME)),
    flinkDefaults: anyOfThese(Object.fromEntries(SITE_FILES.map((name) => [name, text]))),
    namespaces,
    replicas: { type: 'integer', minimum: 0 },
    image: allOfThese({
      repository: matching('[A-Za-z0-9][-A-Za-z0-9._:]*/[-a-z0-9._/]+|[-a-z0-9._]+'),
      tag: matching('|\\w[-\\w.]{0,127}'),
      digest: matching('|sha256:[0-9a-f]{64}'),
      pullPolicy: { enum: ['Always', 'IfNotPresent', 'Never'] },
      pullSecrets: listOf(matching(NAME)),
    }),
    settings: settingsAmong(SETTINGS.filter(({ key }) => !SET_BY_CHART.includes(key))),
    liveConfig: allOfThese({
      settings: settingsAmong(SETTINGS.filter(({ isLive }) => isLive)),
      selector: matching(`|${SETTINGS.find(({ key }) => key === 'dynamicConfigSelector')?.pattern}`),
    }),
    crds: allOfThese({ install: toggle, takeOver: toggle }),
    rbac: allOfThese({
      create: toggle,
      readNodes: toggle,
      aggregate: toggle,
      extraSubjects: listOf({
        ...anyOfThese({ kind: { enum: ['User', 'Group', 'ServiceAccount'] }, name: text, namespace: text }),
        required: ['kind', 'name'],
      }),
    }),
    serviceAccount: allOfThese({ create: toggle, name: matching(`|${NAME}`), annotations: textMap }),
    jobAccounts: allOfThese({ namespaces, flink: jobAccount, spark: jobAccount }),
    hub: allOfThese({
      propagate: listOf(matching(NAME)),
      apiOnly: toggle,
      kubeconfigSecret: matching(`|${NAME}`),
    }),
    serviceMonitor: allOfThese({
      enabled: toggle,
      labels: textMap,
      interval: matching('([0-9]+(ms|s|m|h))+'),
    }),
    prometheusRule: allOfThese({ enabled: toggle, labels: textMap }),
    podLabels: textMap,
  };
  const passedOn = {
    resources: anyOfThese({ requests: anyObject, limits: anyObject, claims: listOf(anyObject) }),
    podSecurityContext: anyObject,
    securityContext: anyObject,
    podAnnotations: textMap,
    priorityClassName: text,
    nodeSelector: textMap,
    tolerations: listOf(anyObject),
    affinity: anyObject,
    topologySpreadConstraints: listOf(anyObject),
    env: listOf(anyObject),
    volumes: listOf(anyObject),
    volumeMounts: listOf(anyObject),
  };
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    // Helm gives `global` to every chart that another one depends on.
    ...anyOfThese({ ...own, ...passedOn, global: anyObject }),
    // `helm upgrade --reuse-values` from the first release brings neither of these.
    required: Object.keys(own).filter((key) => key !== 'apis' && key !== 'flinkDefaults'),
  };
}
