import type { Finding } from '../../../schema/finding.ts';
import { secretArgumentsIn } from '../../../schema/secrets/secrets.ts';
import { warning } from '../../../schema/spec-findings.ts';
import type { DriverRenderInput } from '../driver/render-input.ts';
import { EXECUTOR_JAVA_OPTIONS, isExecutorVariableName, isStartupKey } from '../driver/executor-secrets.ts';
import { hasExecutorPods } from '../driver/properties.ts';
import { atKey } from '../model/conf-rules.ts';
import { K8S } from '../model/conf.ts';
import { checkConfFrom, READ_BY_OPERATOR } from '../model/secret-checks.ts';
import { DRIVER_ENV, EXECUTOR_ENV, secretKeysOf } from '../model/secret-conf.ts';

/** Besides the keys under `spark.kubernetes`, by what follows `spark.`. */
const OPERATOR_KEYS = [
  /^(master(\.url\.prefix)?|app\.(id|name)|authenticate|local\.dir|kerberos\.keytab|ui\.prometheus\.enabled|.*\.port)$/,
  /^(jars|files|archives|submit\.pyFiles|pyspark\.(driver\.)?python)$/,
  /^(driver|executor)\.(cores|instances|host|bindAddress|memory(Overhead(Factor)?)?|minMemoryOverhead)$/,
  /^((driver|executor)\.resource\.|dynamicAllocation\.|memory\.offHeap\.|executor\.pyspark\.memory$)/,
];

const IN_EXECUTOR_PODS =
  "Spark writes this key's value into its executors' pods, where the view role can read it";

function whyNotFromSecret(key: string, { conf }: DriverRenderInput): string | undefined {
  if (OPERATOR_KEYS.some((pattern) => pattern.test(key.slice('spark.'.length)))) return READ_BY_OPERATOR;
  if (key === `${K8S}.authenticate.driver.oauthToken`)
    return `only spark-submit reads it; use ${K8S}.authenticate.oauthToken, or a service account`;
  if (!hasExecutorPods(conf)) return undefined;
  if (EXECUTOR_JAVA_OPTIONS.includes(key))
    return `${IN_EXECUTOR_PODS}; take ${EXECUTOR_ENV}NAME from the Secret, and write $(NAME) in the options in sparkConf`;
  if (isStartupKey(key) || key === 'spark.executor.extraClassPath')
    return `${IN_EXECUTOR_PODS}; set it in sparkConf, or choose another key`;
  return key.startsWith(EXECUTOR_ENV) && !isExecutorVariableName(key.slice(EXECUTOR_ENV.length))
    ? 'an executor\'s variable has letters, digits, "_", "-" and "." in its name, and no digit first'
    : undefined;
}

export function checkSecrets(input: DriverRenderInput): Finding[] {
  const { spec, conf } = input;
  const remedy = `take ${DRIVER_ENV}NAME from a Secret with spec.sparkConfFrom, and write $(NAME) here`;
  return [
    ...checkConfFrom(spec, (key) =>
      key === DRIVER_ENV ? "add the variable's name to the key" : whyNotFromSecret(key, input),
    ),
    ...secretArgumentsIn(spec.driverArgs ?? []).map((index) =>
      warning(
        ['driverArgs', index],
        `this looks like a password, and the view role can read it in the driver's pod; ${remedy}`,
      ),
    ),
    ...secretKeysOf(spec.sparkConf)
      .filter((key) => hasExecutorPods(conf) && isStartupKey(key))
      .map((key) =>
        warning(
          atKey(key),
          `${IN_EXECUTOR_PODS}; use a key that does not start with spark.auth, spark.network, spark.rpc or spark.ssl`,
        ),
      ),
  ];
}
