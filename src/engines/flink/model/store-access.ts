import { sameJson } from '../../../schema/json.ts';
import { needsBridge } from '../../../guard/bridge/needs-bridge.ts';
import { tryParseLocation, qualified } from '../../../guard/storage/schemes.ts';
import { serviceAccountOf } from './mode.ts';
import { checkpointDirectoryOf, writtenProperties } from './properties.ts';
import type { ClusterSpec } from './spec.ts';

const FILE_SYSTEM_PROPERTY =
  /^(s3a?|presto|fs|gs|azure|containerized\.master\.env|flink\.hadoop|security\.kerberos)\./;

function settingNamesOf(spec: ClusterSpec): string[] {
  const { flinkPropertiesFrom = [], envVars = [], hadoopConfig } = spec;
  return [
    ...Object.keys(writtenProperties(spec)),
    ...[...flinkPropertiesFrom, ...envVars].map(({ name }) => name),
    ...(hadoopConfig ? ['HADOOP_CONF_DIR'] : []),
  ];
}

/** Whether a guard of this spec needs a bridge to reach any of these. */
export function takesBridge(spec: ClusterSpec, locations: (string | undefined)[]): boolean {
  const [names, properties] = [settingNamesOf(spec), writtenProperties(spec)];
  return locations.some((location = '') => {
    const place = tryParseLocation(qualified(location, properties));
    return place !== undefined && needsBridge(place.scheme, names);
  });
}

function accessOf(spec: ClusterSpec): unknown {
  const { envVars, envFrom, flinkPropertiesFrom, hadoopConfig, gcpConfig, jobManager } = spec;
  const properties = Object.entries(writtenProperties(spec)).filter(([key]) =>
    FILE_SYSTEM_PROPERTY.test(key),
  );
  return {
    properties: Object.fromEntries(properties),
    // It holds the plugin, whose jar has another name in each version of Flink.
    image: takesBridge(spec, [checkpointDirectoryOf(spec)]) ? spec.image.name : undefined,
    serviceAccount: serviceAccountOf(spec),
    securityContext: jobManager.securityContext,
    envVars,
    envFrom,
    flinkPropertiesFrom,
    hadoopConfig,
    gcpConfig,
  };
}

/** Whether the pods of both specs come to a checkpoint store as the same user, with the same keys and address. */
export function hasSameStoreAccess(a: ClusterSpec, b: ClusterSpec): boolean {
  return sameJson(accessOf(a), accessOf(b));
}
