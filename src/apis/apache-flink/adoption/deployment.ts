// How a FlinkDeployment that Apache's operator has launched is taken over.
import type { ClusterAdoption } from '../../../engines/flink/cluster/adapter.ts';
import type { Properties } from '../../../engines/flink/model/cluster.ts';
import { LAUNCH_LABEL } from '../../../engines/flink/model/naming.ts';
import {
  checkpointDirectoryOf,
  isHighlyAvailable,
  mutualTlsKeyOf,
} from '../../../engines/flink/model/properties.ts';
import { AVAILABILITY_KEY, CHECKPOINTS_KEY } from '../../../engines/flink/model/property-names.ts';
import type { ConfigMap } from '../../../engines/flink/render/objects.ts';
import { CONFIG_MAPS, SECRETS } from '../../../kube/resources.ts';
import type { KubeObject, Resource } from '../../../schema/object.ts';
import { effectiveConfiguration, flattenConfiguration } from '../configuration.ts';
import type { DeploymentSpec, FlinkDeployment } from '../deployment/schema.ts';
import { toModel } from '../deployment/to-model.ts';
import { isForeign } from '../status/write.ts';
import { readJob, readLaunch, whyUnsettled } from './recorded-launch.ts';
import { recordedSpecsIn } from './recorded-spec.ts';
import { unexplainedIn, valueIn, withRestartBarred } from './running-config.ts';

const HADOOP_KEY = 'kubernetes.hadoop.conf.config-map.name';
const hadoopMapOf = ({ metadata }: KubeObject): string => `hadoop-config-${metadata.name}`;

/** Apache's operator has copied these from its own disk. */
const listKept = (resource: KubeObject): { resource: Resource; name: string }[] => [
  { resource: CONFIG_MAPS, name: hadoopMapOf(resource) },
  { resource: CONFIG_MAPS, name: `kerberos-krb5conf-${resource.metadata.name}` },
  { resource: SECRETS, name: `kerberos-keytab-${resource.metadata.name}` },
];

const isOwnerOf = (child: KubeObject, { metadata }: KubeObject): boolean =>
  child.metadata.ownerReferences?.some(({ uid }) => uid === metadata.uid) ?? false;

/** The Deployments belong to the resource, though not as their controller, and the rest to the JobManager's. */
function findChildren(resource: KubeObject, found: KubeObject[]): KubeObject[] {
  const owners = [
    resource,
    ...found.filter((each) => each.kind === 'Deployment' && isOwnerOf(each, resource)),
  ];
  const others = [`autoscaler-${resource.metadata.name}`, ...listKept(resource).map(({ name }) => name)];
  return found.filter(
    (each) => !others.includes(each.metadata.name) && owners.some((owner) => isOwnerOf(each, owner)),
  );
}

export const configMapIn = ({ metadata }: KubeObject, found: KubeObject[]): ConfigMap | undefined =>
  found.find(
    (each): each is ConfigMap =>
      each.kind === 'ConfigMap' && each.metadata.name === `flink-config-${metadata.name}`,
  );

/** Flink deletes a job's ConfigMap once the job has ended for good. */
function hasHaData({ metadata, status }: FlinkDeployment, found: KubeObject[]): boolean {
  const name = `${metadata.name}-${status?.jobStatus?.jobId}-config-map`;
  return found.some((each) => each.metadata.name === name && !each.metadata.deletionTimestamp);
}

/** The keys that the cluster was launched with, and that neither its spec at the time nor the defaults give. */
function findUnexplained(resource: FlinkDeployment, found: KubeObject[]): Properties {
  const { running = resource.spec } = recordedSpecsIn<DeploymentSpec>(resource.status);
  const explained = effectiveConfiguration(resource, {
    ...running,
    flinkConfiguration: running.flinkConfiguration ?? {},
  });
  const configMap = configMapIn(resource, found);
  // Spillway has launched it, and it has been with Apache's operator since.
  if (configMap?.metadata.labels?.[LAUNCH_LABEL]) return {};
  const hadoop =
    !explained[HADOOP_KEY] && found.find(({ metadata }) => metadata.name === hadoopMapOf(resource));
  if (configMap?.data)
    return {
      ...unexplainedIn(configMap.data, explained),
      ...(hadoop && { [HADOOP_KEY]: hadoopMapOf(resource) }),
    };
  // The pods have gone, and their ConfigMap with them. Without these two keys, the job's state could not be found.
  const present = effectiveConfiguration(resource, resource.spec);
  const needed = hasHaData(resource, found) ? [AVAILABILITY_KEY, CHECKPOINTS_KEY] : [];
  return Object.fromEntries(
    needed.filter((key) => !valueIn(explained, key)).map((key) => [key, valueIn(present, key) ?? '']),
  );
}

export function launchOf(
  resource: FlinkDeployment,
  found: KubeObject[],
): ReturnType<typeof readLaunch<DeploymentSpec>> {
  return readLaunch(
    resource,
    effectiveConfiguration(resource, resource.spec),
    findUnexplained(resource, found),
  );
}

/** `found` is everything that has the resource's `app` label. */
export function whyNotAdoptable(resource: FlinkDeployment, found: KubeObject[]): string | undefined {
  const unsettled = whyUnsettled(resource);
  if (unsettled) return unsettled;
  const tlsKey = mutualTlsKeyOf(toModel(resource, launchOf(resource, found).spec));
  if (tlsKey)
    return `It runs with ${tlsKey}, and Spillway has no client certificate; turn that off under Apache's operator first`;
  const written = flattenConfiguration(resource.spec.flinkConfiguration);
  const lacking = Object.keys(findUnexplained(resource, found)).filter(
    (key) => valueIn(written, key) === undefined,
  );
  return lacking.length > 0
    ? `It runs with defaults of Apache's operator that its next launch would lack: ${lacking.sort().join(', ')}. Give Spillway that operator's configuration with --flink-defaults, or set these keys in spec.flinkConfiguration`
    : undefined;
}

export const deploymentAdoption: ClusterAdoption<FlinkDeployment> = {
  podSelector: 'app,type in (flink-native-kubernetes,flink-standalone-kubernetes)',
  isForeign: ({ state, status }) => isForeign(state, status),
  whyNot: whyNotAdoptable,
  findChildren,
  listKept,
  readForeign(cluster, found, now, launch) {
    const { last, ...foreign } = launchOf(cluster, found);
    const policy = toModel(cluster, last).job?.policy;
    const running = toModel(cluster, foreign.spec);
    const facts = {
      launch,
      now,
      hasHaData: hasHaData(cluster, found),
      checkpoints: checkpointDirectoryOf(running),
    };
    const job = policy && readJob(cluster, { policy, ...facts });
    const files = configMapIn(cluster, found)?.data;
    const wouldRewind = job && files && !isHighlyAvailable(running);
    return {
      ...foreign,
      state: { job },
      configFiles: wouldRewind ? withRestartBarred(files, true) : undefined,
    };
  },
};
