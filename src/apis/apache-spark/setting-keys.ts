// The Apache Spark operator's configuration keys, and what each means here.
import type { ForeignKeys } from '../../runtime/settings/foreign-keys.ts';
import type { SettingEntry } from '../../runtime/settings/properties.ts';

const SPARK_PREFIX = 'spark.kubernetes.operator.';

const DYNAMIC = `${SPARK_PREFIX}dynamicConfig.`;
const DEFAULT_FILE = '/opt/spark-operator/dynamic-conf/spark-operator-dynamic.properties';
const MAX_CONCURRENCY = '1024';

/** The keys that no setting stands for, by what comes between the prefix and their last word. */
const WITHOUT_SETTING = {
  '': 'name terminateOnInformerFailureEnabled',
  'api.': `retryAttemptAfterSeconds retryMaxAttempts statusPatchMaxAttempts secondaryResourceCreateMaxAttempts
    secondaryResourceCreateBackoffJitterMillis secondaryResourceCreateBackoffMultiplier
    secondaryResourceCreateInitialBackoffMillis secondaryResourceCreateMaxBackoffMillis`,
  'dynamicConfig.': 'enabled reconcilerParallelism source',
  'health.': 'sentinelExecutorPoolSize sentinelResourceReconciliationDelaySeconds',
  'informer.': 'cacheSyncTimeoutSeconds terminateOnInformerFailureEnabled',
  'leaderElection.': 'renewDeadlineSeconds retryPeriodSeconds',
  'metrics.': `clientMetricsEnabled clientMetricsGroupByResponseCodeEnabled josdkMetricsEnabled path port
    prometheusTextBasedFormatEnabled sanitizePrometheusMetricsNameEnabled`,
  'periodicGC.': 'intervalSeconds',
  'reconciler.': `appStatusListenerClassNames clusterStatusListenerClassNames foregroundRequestTimeoutSeconds
    missingDriverGracePeriodSeconds missingDriverRequeueIntervalSeconds terminationTimeoutSeconds
    trimStateTransitionHistoryEnabled`,
  'reconciler.rateLimiter.': 'maxLoopForPeriod refreshPeriodSeconds',
  'reconciler.retry.': 'initialIntervalSeconds intervalMultiplier maxIntervalSeconds',
};

/** That operator chooses a live source with `enabled` and `source`. Spillway does so by naming a file or a selector. */
function withChosenSource(entries: SettingEntry[], warn: (message: string) => void): SettingEntry[] {
  const find = (key: string): SettingEntry | undefined => entries.find((entry) => entry.key === key);
  const choice = (key: string, values: [string, string]): string => {
    const { value = values[0], place } = find(DYNAMIC + key) ?? {};
    const chosen = values.find((each) => each.toLowerCase() === value.toLowerCase());
    if (!chosen)
      throw new Error(`${place}: ${DYNAMIC}${key} is "${value}", but must be ${values.join(' or ')}`);
    return chosen;
  };
  const group = ['enabled', 'source', 'filePath', 'selector'].map((key) => DYNAMIC + key);
  const others = entries.filter(({ key }) => !group.includes(key));
  if (choice('enabled', ['false', 'true']) === 'false') {
    for (const { key, place } of entries)
      if (group.includes(key) && key !== `${DYNAMIC}enabled`)
        warn(`${place}: ${key} is ignored, as ${DYNAMIC}enabled is not true`);
    return others;
  }

  const name = find(`${SPARK_PREFIX}name`)?.value ?? 'spark-kubernetes-operator';
  const selector = `app.kubernetes.io/name=${name},app.kubernetes.io/component=operator-dynamic-config-overrides`;
  const isFile = choice('source', ['configMap', 'file']) === 'file';
  const key = DYNAMIC + (isFile ? 'filePath' : 'selector');
  const place = find(`${DYNAMIC}enabled`)?.place ?? '';
  const chosen = find(key) ?? { key, value: isFile ? DEFAULT_FILE : selector, place };
  return [...others.filter((entry) => entry.key !== `${SPARK_PREFIX}name`), chosen];
}

export const SPARK_OPERATOR_KEYS: ForeignKeys = {
  prefix: SPARK_PREFIX,
  aliases: {
    dynamicConfigFile: 'dynamicConfig.filePath',
    dynamicConfigSelector: 'dynamicConfig.selector',
    dynamicConfigNamespace: 'namespace',
    dynamicConfigInterval: 'dynamicConfig.reloadIntervalSeconds',
    namespaces: 'watchedNamespaces',
    selector: 'reconciler.labelSelector',
    leaderElect: 'leaderElection.enabled',
    leaseName: 'leaderElection.leaseName',
    leaseNamespace: 'namespace',
    leaseSeconds: 'leaderElection.leaseDurationSeconds',
    httpPort: 'health.probePort',
    concurrency: 'reconciler.parallelism',
    pollSeconds: 'reconciler.intervalSeconds',
  },
  ignoredKeys: [
    'spark.logConf',
    'spark.redaction.regex',
    ...Object.entries(WITHOUT_SETTING).flatMap(([group, words]) =>
      words.split(/\s+/).map((word) => SPARK_PREFIX + group + word),
    ),
  ],
  ignoredPrefixes: ['spark.metrics.conf.'],
  // That operator's selector is empty by default, and selects everything. An empty `watchedNamespaces` does not.
  keysThatMayBeEmpty: [`${SPARK_PREFIX}reconciler.labelSelector`],
  translateAtStart: withChosenSource,
  // To that operator, a parallelism of 0 or less has no bound.
  translateValue: ({ key, value }) =>
    key === `${SPARK_PREFIX}reconciler.parallelism` && /^(0|-\d+)$/.test(value) ? MAX_CONCURRENCY : value,
};
