// How a cluster's pods reach a checkpoint store: with which credentials, and whether only through Flink's plugins.
import { needsBridge } from '../../../guard/bridge/needs-bridge.ts';
import { qualified, tryParseLocation } from '../../../guard/storage/schemes.ts';
import { sameJson } from '../../../schema/json.ts';
import { mainContainerOf, type ClusterModel, type SharedVolume } from './cluster.ts';
import { checkpointDirectoryOf, writtenProperties } from './properties.ts';

export const HADOOP_VARIABLE = 'HADOOP_CONF_DIR';

const FILE_SYSTEM_PROPERTY =
  /^(s3a?|presto|fs|gs|azure|containerized\.master\.env|flink\.hadoop|security\.kerberos)\./;

export const isHadoopVolume = ({ variable }: SharedVolume): boolean => variable?.name === HADOOP_VARIABLE;

/** The keys of the user's properties, and the names of the JobManager's variables. */
function listSettingNames(model: ClusterModel): string[] {
  const { secretProperties = [], jobManager, sharedVolumes } = model;
  return [
    ...Object.keys(writtenProperties(model)),
    ...[...secretProperties, ...(mainContainerOf(jobManager).env ?? [])].map(({ name }) => name),
    ...(sharedVolumes.some(isHadoopVolume) ? [HADOOP_VARIABLE] : []),
  ];
}

/** Whether this cluster's guard needs a bridge to reach any of these locations. */
export function takesBridge(model: ClusterModel, locations: (string | undefined)[]): boolean {
  const [names, properties] = [listSettingNames(model), writtenProperties(model)];
  return locations.some((location = '') => {
    const place = tryParseLocation(qualified(location, properties));
    return place !== undefined && needsBridge(place.scheme, names);
  });
}

function describeAccess(model: ClusterModel): unknown {
  const { secretProperties, sharedVolumes, jobManager } = model;
  const { serviceAccountName, securityContext } = jobManager.template.spec;
  const { env, envFrom } = mainContainerOf(jobManager);
  const properties = Object.entries(writtenProperties(model)).filter(([key]) =>
    FILE_SYSTEM_PROPERTY.test(key),
  );
  return {
    properties: Object.fromEntries(properties),
    // The image holds the plugin, whose jar has another name in each version of Flink.
    image: takesBridge(model, [checkpointDirectoryOf(model)]) ? model.image.name : undefined,
    serviceAccountName,
    securityContext,
    env,
    envFrom,
    secretProperties,
    sharedVolumes,
  };
}

/** Whether the pods of both models come to a checkpoint store as the same user, with the same keys and address. */
export function hasSameStoreAccess(a: ClusterModel, b: ClusterModel): boolean {
  return sameJson(describeAccess(a), describeAccess(b));
}
