// Where the Spark operator's keys differ from ours by more than their name.
import type { SettingEntry } from './properties.ts';

export const SPARK_PREFIX = 'spark.kubernetes.operator.';

const DYNAMIC = `${SPARK_PREFIX}dynamicConfig.`;
const DEFAULT_FILE = '/opt/spark-operator/dynamic-conf/spark-operator-dynamic.properties';
const MAX_CONCURRENCY = '1024';

/** Its keys that no setting of ours stands for, by what comes between the prefix and their last word. */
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

export const IGNORED_SPARK_KEYS = [
  'spark.logConf',
  'spark.redaction.regex',
  ...Object.entries(WITHOUT_SETTING).flatMap(([group, words]) =>
    words.split(/\s+/).map((word) => SPARK_PREFIX + group + word),
  ),
];

export function isIgnoredSparkKey(key: string): boolean {
  return IGNORED_SPARK_KEYS.includes(key) || key.startsWith('spark.metrics.conf.');
}

/** There, an empty selector is the default, and selects everything. An empty `watchedNamespaces` does not. */
export function isEmptyByDefault(key: string): boolean {
  return key === `${SPARK_PREFIX}reconciler.labelSelector`;
}

/** There, `enabled` and `source` choose a live source. Here, naming a file or a selector does. */
export function withChosenSource(entries: SettingEntry[], warn: (message: string) => void): SettingEntry[] {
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

/** There, a parallelism of 0 or less has no bound. */
export function valueOf({ key, value }: SettingEntry): string {
  return key === `${SPARK_PREFIX}reconciler.parallelism` && /^(0|-\d+)$/.test(value)
    ? MAX_CONCURRENCY
    : value;
}
