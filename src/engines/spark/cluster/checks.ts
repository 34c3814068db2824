// The rules for a standalone cluster's properties.
import { formatPath, type Finding } from '../../../schema/finding.ts';
import { unused } from '../../../schema/spec-findings.ts';
import { ROLES, type SparkClusterModel } from '../model/cluster.ts';
import { checkConf, portRule } from '../model/conf-rules.ts';
import { K8S, under } from '../model/conf.ts';
import { checkConfFromSecrets, readByOperator } from '../model/secret-checks.ts';

const PORTS = portRule(1, ['spark.master.ui.port', 'spark.worker.ui.port', 'spark.master.rest.port']);

/** A standalone Spark reads no key under `spark.kubernetes`. The operator reads these. */
const READ_KEYS = [
  'container.image',
  'container.image.pullPolicy',
  'container.image.pullSecrets',
  'scheduler.name',
];

export function checkClusterConf(cluster: SparkClusterModel): Finding[] {
  const { conf, fields } = cluster;
  const roles = ROLES.map((role) => formatPath(fields.roles[role])).join(' and ');
  function whyNotFromSecret(key: string): string | undefined {
    if (key.startsWith(`${K8S}.`)) return 'a standalone Spark does not read this key; remove it';
    const isOurs = PORTS.keys.includes(key) || /^spark\.worker\.(initial|max)RegistrationRetries$/.test(key);
    return isOurs ? readByOperator(fields) : undefined;
  }
  return [
    ...checkConf(cluster, [PORTS]),
    ...under(conf, K8S)
      .filter(([key]) => !READ_KEYS.includes(key))
      .map(([key]) =>
        unused(fields.property(`${K8S}.${key}`), `it does not shape a cluster's pods; use ${roles}`),
      ),
    ...checkConfFromSecrets(cluster, whyNotFromSecret),
  ];
}
