// Which of an application's properties may come from a Secret, and warnings of secrets that would show in pods.
import { formatPath, type Finding } from '../../../schema/finding.ts';
import { secretArgumentsIn } from '../../../schema/secrets/secrets.ts';
import { warning } from '../../../schema/spec-findings.ts';
import { EXECUTOR_JAVA_OPTIONS, isExecutorVariableName, isStartupKey } from '../driver/executor-secrets.ts';
import { hasExecutorPods } from '../driver/properties.ts';
import type { SparkApplicationModel } from '../model/application.ts';
import { K8S } from '../model/conf.ts';
import { checkConfFromSecrets, readByOperator } from '../model/secret-checks.ts';
import { DRIVER_ENV, EXECUTOR_ENV, secretKeysOf } from '../model/secret-conf.ts';
import { fullName } from '../model/workload.ts';

/** The keys that the operator reads besides those under `spark.kubernetes`, by what follows `spark.`. */
const OPERATOR_KEYS = [
  /^(master(\.url\.prefix)?|app\.(id|name)|authenticate|local\.dir|kerberos\.keytab|ui\.prometheus\.enabled|.*\.port)$/,
  /^(jars|files|archives|submit\.pyFiles|pyspark\.(driver\.)?python)$/,
  /^(driver|executor)\.(cores|instances|host|bindAddress|memory(Overhead(Factor)?)?|minMemoryOverhead)$/,
  /^((driver|executor)\.resource\.|dynamicAllocation\.|memory\.offHeap\.|executor\.pyspark\.memory$)/,
];

const IN_EXECUTOR_PODS =
  "Spark writes this key's value into its executors' pods, where the view role can read it";

function whyNotFromSecret(key: string, { conf, fields }: SparkApplicationModel): string | undefined {
  const confField = formatPath(fields.conf);
  if (OPERATOR_KEYS.some((pattern) => pattern.test(key.slice('spark.'.length))))
    return readByOperator(fields);
  if (key === `${K8S}.authenticate.driver.oauthToken`)
    return `only spark-submit reads it; use ${K8S}.authenticate.oauthToken, or a service account`;
  if (!hasExecutorPods(conf)) return undefined;
  if (EXECUTOR_JAVA_OPTIONS.includes(key))
    return `${IN_EXECUTOR_PODS}; take ${EXECUTOR_ENV}NAME from the Secret, and write $(NAME) in the options in ${confField}`;
  if (isStartupKey(key) || key === 'spark.executor.extraClassPath')
    return `${IN_EXECUTOR_PODS}; set it in ${confField}, or choose another key`;
  return key.startsWith(EXECUTOR_ENV) && !isExecutorVariableName(key.slice(EXECUTOR_ENV.length))
    ? 'an executor\'s variable has letters, digits, "_", "-" and "." in its name, and no digit first'
    : undefined;
}

export function checkSecrets(application: SparkApplicationModel): Finding[] {
  const { conf, rawConf, main, fields } = application;
  const remedy = `take ${DRIVER_ENV}NAME from a Secret with ${fullName(fields.confFromSecrets)}, and write $(NAME) here`;
  return [
    ...checkConfFromSecrets(application, (key) =>
      key === DRIVER_ENV ? "add the variable's name to the key" : whyNotFromSecret(key, application),
    ),
    ...secretArgumentsIn(main.args).map((index) =>
      warning(
        [...fields.args, index],
        `this looks like a password, and the view role can read it in the driver's pod; ${remedy}`,
      ),
    ),
    ...secretKeysOf(rawConf)
      .filter((key) => hasExecutorPods(conf) && isStartupKey(key))
      .map((key) =>
        warning(
          fields.property(key),
          `${IN_EXECUTOR_PODS}; use a key that does not start with spark.auth, spark.network, spark.rpc or spark.ssl`,
        ),
      ),
  ];
}
