// What Flink's `kubernetes.*`, `containerized.*` and Kerberos keys add to a pod. Under Apache's operator Flink's own
// client applies them, in standalone mode too.
import { posix } from 'node:path';
import type { IEnvVar, IToleration, IVolume, IVolumeMount } from 'kubernetes-models/v1';
import type { Properties } from '../../../engines/flink/model/cluster.ts';
import { fieldName, type PodReference } from '../../../engines/flink/model/fields.ts';
import {
  entriesUnder,
  parseFlinkList,
  parseFlinkMaps,
  readFlinkMap,
} from '../../../engines/flink/model/flink-values.ts';
import { HADOOP_VARIABLE } from '../../../engines/flink/model/store-access.ts';
import type { Labels } from '../../../schema/object.ts';
import type { Role } from './schema.ts';

const SECRETS_KEY = 'kubernetes.secrets';
export const SECRET_VARIABLES_KEY = 'kubernetes.env.secretKeyRef';
export const PULL_SECRETS_KEY = 'kubernetes.container.image.pull-secrets';
export const KERBEROS_MOUNT_KEY = 'kubernetes.decorator.kerberos-mount.enabled';
export const KEYTAB_KEY = 'security.kerberos.login.keytab';
export const KEYTAB_DIRECTORY = '/opt/kerberos/kerberos-keytab';
const KRB5_KEY = 'security.kerberos.krb5-conf.path';
const HADOOP_KEY = 'kubernetes.hadoop.conf.config-map.name';
const HADOOP_DIRECTORY = '/opt/hadoop/conf';

const POD_ADDRESS = {
  name: '_POD_IP_ADDRESS',
  valueFrom: { fieldRef: { apiVersion: 'v1', fieldPath: 'status.podIP' } },
};

export interface PodAdditions {
  labels?: Labels;
  annotations?: Labels;
  nodeSelector?: Labels;
  tolerations: IToleration[];
  imagePullSecrets: { name: string }[];
  volumes: IVolume[];
  /** These two are for Flink's container. */
  env: IEnvVar[];
  volumeMounts: IVolumeMount[];
  references: PodReference[];
}

/** A volume that a key asks for. */
interface Mount {
  key: string;
  source: Omit<PodReference, 'field'>;
  mount: IVolumeMount;
}

export const isEnabled = (value: string | undefined, usual: boolean): boolean =>
  value === undefined ? usual : /^true$/i.test(value.trim());

function toToleration(written: Labels): IToleration {
  const { key, operator, value, effect, tolerationseconds } = Object.fromEntries(
    Object.entries(written).map(([name, text]) => [name.toLowerCase(), text]),
  );
  const tolerationSeconds = tolerationseconds === undefined ? undefined : Number(tolerationseconds);
  return { key, operator, value, effect, tolerationSeconds } as IToleration;
}

/** The keys that name Kerberos' files, which Flink's client would copy from its own disk into these objects. */
export function kerberosMounts(cluster: string, properties: Properties): Mount[] {
  const [keytab, krb5] = [properties[KEYTAB_KEY]?.trim(), properties[KRB5_KEY]?.trim()];
  const mounts: Mount[] = [];
  if (keytab && properties['security.kerberos.login.principal']?.trim())
    mounts.push({
      key: KEYTAB_KEY,
      source: { kind: 'Secret', name: `kerberos-keytab-${cluster}`, key: posix.basename(keytab) },
      mount: { name: 'kerberos-keytab-volume', mountPath: KEYTAB_DIRECTORY },
    });
  if (krb5)
    mounts.push({
      key: KRB5_KEY,
      source: { kind: 'ConfigMap', name: `kerberos-krb5conf-${cluster}`, key: posix.basename(krb5) },
      mount: { name: 'kerberos-krb5conf-volume', mountPath: '/etc/krb5.conf', subPath: 'krb5.conf' },
    });
  return isEnabled(properties[KERBEROS_MOUNT_KEY], true) ? mounts : [];
}

function hadoopMount(properties: Properties): Mount | undefined {
  const name = properties[HADOOP_KEY]?.trim();
  if (!name || !isEnabled(properties['kubernetes.decorator.hadoop-conf-mount.enabled'], true))
    return undefined;
  const mount = { name: 'hadoop-config-volume', mountPath: HADOOP_DIRECTORY };
  return { key: HADOOP_KEY, source: { kind: 'ConfigMap', name }, mount };
}

function toVolume({ source: { kind, name, key = '' }, mount }: Mount): IVolume {
  if (kind === 'Secret') return { name: mount.name, secret: { secretName: name } };
  return {
    name: mount.name,
    configMap: { name, items: mount.subPath ? [{ key, path: mount.subPath }] : undefined },
  };
}

export function podAdditionsOf(cluster: string, role: Role, properties: Properties): PodAdditions {
  const prefix = `kubernetes.${role.toLowerCase()}`;
  const hadoop = hadoopMount(properties);
  const mounts = [
    ...Object.entries(readFlinkMap(properties, SECRETS_KEY) ?? {}).map(([name, mountPath]): Mount => ({
      key: SECRETS_KEY,
      source: { kind: 'Secret', name },
      mount: { name: `${name}-volume`, mountPath },
    })),
    ...(hadoop ? [hadoop] : []),
    ...kerberosMounts(cluster, properties),
  ];
  const fromSecrets = (parseFlinkMaps(properties[SECRET_VARIABLES_KEY]) ?? []).map(
    ({ env = '', secret = '', key = '' }) => ({
      name: env,
      valueFrom: { secretKeyRef: { name: secret, key } },
    }),
  );
  const variables = entriesUnder(
    properties,
    `containerized.${role === 'jobManager' ? 'master' : 'taskmanager'}.env.`,
  );
  const logDirectory = properties['kubernetes.flink.log.dir'];
  const fieldOf = (key: string): string => fieldName(['flinkConfiguration', key]);
  return {
    labels: readFlinkMap(properties, `${prefix}.labels`),
    annotations: readFlinkMap(properties, `${prefix}.annotations`),
    nodeSelector: readFlinkMap(properties, `${prefix}.node-selector`),
    tolerations: (parseFlinkMaps(properties[`${prefix}.tolerations`]) ?? []).map(toToleration),
    imagePullSecrets: (parseFlinkList(properties[PULL_SECRETS_KEY]) ?? []).flatMap((name) =>
      name ? { name } : [],
    ),
    volumes: mounts.map(toVolume),
    env: [
      ...variables.map(([name, value]) => ({ name, value })),
      ...(role === 'jobManager' ? [POD_ADDRESS] : []),
      ...(logDirectory ? [{ name: 'FLINK_LOG_DIR', value: logDirectory }] : []),
      ...fromSecrets,
      ...(hadoop ? [{ name: HADOOP_VARIABLE, value: HADOOP_DIRECTORY }] : []),
    ],
    volumeMounts: mounts.map(({ mount }) => mount),
    references: [
      ...mounts.map(({ key, source }) => ({ ...source, field: fieldOf(key) })),
      ...fromSecrets.map(({ valueFrom }) => ({
        kind: 'Secret' as const,
        ...valueFrom.secretKeyRef,
        field: fieldOf(SECRET_VARIABLES_KEY),
      })),
    ],
  };
}
