// The part of the model, and the checks, that come from the fields which both kinds have.
import type { Finding } from '../../schema/finding.ts';
import type { KubeObject } from '../../schema/object.ts';
import { checkSparkVersion } from '../../engines/spark/model/conf-rules.ts';
import type { SparkFieldPaths, SparkModel } from '../../engines/spark/model/workload.ts';
import { SENTINEL_LABEL } from './names.ts';
import type { CommonSparkSpec } from './schema.ts';

export const COMMON_FIELDS: SparkFieldPaths = {
  sparkVersion: ['runtimeVersions', 'sparkVersion'],
  conf: ['sparkConf'],
  property: (key) => ['sparkConf', key],
  confFromSecrets: ['sparkConfFrom'],
  suspend: ['suspend'],
};

const IMAGE_KEY = /^spark\.kubernetes\..*container\.image$/;

export function toCommonModel(
  owner: KubeObject,
  spec: CommonSparkSpec,
): Omit<SparkModel, 'naming' | 'fields'> {
  const { runtimeVersions, sparkConf = {}, sparkConfFrom = [], networkPolicy, suspend } = spec;
  const { sparkVersion } = runtimeVersions;
  const conf = Object.entries(sparkConf).map(([key, value]): [string, string] => [
    key,
    IMAGE_KEY.test(key) ? value.trim().replaceAll('{{SPARK_VERSION}}', () => sparkVersion) : value.trim(),
  ]);
  return {
    owner,
    sparkVersion,
    rawConf: sparkConf,
    conf: Object.fromEntries(conf),
    confFromSecrets: sparkConfFrom,
    networkPolicy,
    isSuspended: suspend,
  };
}

export function checkCommon(model: SparkModel): Finding[] {
  const findings = checkSparkVersion(model);
  if (model.owner.metadata.labels?.[SENTINEL_LABEL] === 'true') {
    const message = 'Spillway needs no sentinel, since /healthz covers its watches; delete this resource';
    findings.push({ severity: 'refused', path: ['metadata', 'labels', SENTINEL_LABEL], message });
  }
  return findings;
}
