// Pods read `sparkConf` from one of three objects: the ConfigMap, the Secret if the spec has secrets, or the
// immutable ConfigMap of an earlier release. They move to another only when they restart for an edit, and the
// one that they leave stays as it is until they all have.
import type { Finding } from '../../../schema/finding.ts';
import { toJson } from '../../../schema/json.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { CONFIG_MAPS, SECRETS } from '../../../kube/resources.ts';
import { kindAndName } from '../../../runtime/children/ownership.ts';
import type { SparkCluster } from '../model/cluster.ts';
import { CONF_SECRET_ANNOTATION, ROLE_LABEL } from '../model/names.ts';
import { plaintextWarning } from '../model/secret-checks.ts';
import { hasSecretConf, PROPERTIES_FILE, secretKeysInFile, secretKeysOf } from '../model/secret-conf.ts';
import { secretsShownBy } from '../model/secret-templates.ts';
import { needsSecret } from './conf-version.ts';
import { CONF_VOLUME, configMapNameOf, renderConfigMap, type StatefulSet } from './render.ts';

const formerNameOf = ({ metadata }: SparkCluster): string => `${metadata.name}-cluster-conf-map`;

const readsSecret = (metadata: Partial<KubeObject['metadata']> | undefined): boolean =>
  metadata?.annotations?.[CONF_SECRET_ANNOTATION] !== undefined;

/** The ConfigMap that the set's next pod would read, if it is not the Secret. */
function configMapReadBy({ spec: { template } }: StatefulSet): string | undefined {
  if (readsSecret(template?.metadata)) return undefined;
  return template?.spec?.volumes?.find(({ name }) => name === CONF_VOLUME)?.configMap?.name;
}

const isRolling = ({ status: { replicas = 0, updatedReplicas = 0 } = {} }: StatefulSet): boolean =>
  updatedReplicas < replicas;

const hasOlderPods = (set: StatefulSet): boolean =>
  set.status?.observedGeneration !== set.metadata.generation || isRolling(set);

/** The ConfigMaps that these templates read, each with all the properties. */
export function configMapsReadBy(cluster: SparkCluster, wanted: StatefulSet[]): KubeObject[] {
  return [formerNameOf(cluster), configMapNameOf(cluster)]
    .filter((name) => wanted.some((set) => configMapReadBy(set) === name))
    .map((name) => renderConfigMap(cluster, { name, isWhole: true }));
}

type DataHolder = KubeObject & { data?: Record<string, string> };

/** The Secret's variables that pods may still refer to. A container cannot restart if one of its own has gone. */
function variablesStillRead({ data = {} }: DataHolder, live: StatefulSet[]): [string, string][] {
  return Object.entries(data).filter(([key]) =>
    live.some(
      (set) =>
        key.startsWith(`${set.metadata.labels?.[ROLE_LABEL]}.`) &&
        (hasOlderPods(set) || toJson(set.spec.template).includes(`"${key}"`)),
    ),
  );
}

export function withVariablesStillRead(
  wanted: DataHolder,
  secret: KubeObject | undefined,
  live: StatefulSet[],
): DataHolder {
  const kept = secret ? variablesStillRead(secret, live) : [];
  return { ...wanted, data: { ...Object.fromEntries(kept), ...wanted.data } };
}

export interface ConfReaders {
  wanted: StatefulSet[];
  live: StatefulSet[];
  pods: KubeObject[];
}

/** Whether pods may still read this object, though the spec would have it changed or deleted. */
export function isStillRead(
  cluster: SparkCluster,
  object: KubeObject,
  { wanted, live, pods }: ConfReaders,
): boolean {
  const { name } = object.metadata;
  if (object.kind === SECRETS.kind)
    return (
      !needsSecret(cluster.spec) &&
      (variablesStillRead(object, live).length > 0 ||
        live.some((set) => readsSecret(set.spec.template?.metadata) || isRolling(set)) ||
        pods.some(({ metadata }) => readsSecret(metadata)))
    );
  if (object.kind !== CONFIG_MAPS.kind) return false;
  const readsIt = (set: StatefulSet): boolean => configMapReadBy(set) === name;
  if (name === formerNameOf(cluster)) return live.some((set) => readsIt(set) || hasOlderPods(set));
  return (
    hasSecretConf(cluster.spec) &&
    !wanted.some(readsIt) &&
    (live.some((set) => readsIt(set) || isRolling(set)) ||
      pods.some(({ metadata }) => !readsSecret(metadata)))
  );
}

/** Warns of secrets in what older pods need: our ConfigMap, or a pod template from before they were moved. */
export function findPlaintextSecrets(
  { spec }: SparkCluster,
  children: KubeObject[],
  sets: StatefulSet[],
): Finding[] {
  const remedy =
    'they go once an edit of sparkConf, such as moving them to sparkConfFrom, has restarted every pod';
  const inProperties = children.flatMap((child: DataHolder) => {
    const isAdopted = sets.some(
      (set) => set === child && !readsSecret(set.spec.template?.metadata) && !configMapReadBy(set),
    );
    const file = child.kind === CONFIG_MAPS.kind ? child.data?.[PROPERTIES_FILE] : undefined;
    const keys = isAdopted ? secretKeysOf(spec.sparkConf) : secretKeysInFile(file);
    return plaintextWarning(kindAndName(child), keys, remedy);
  });
  const inTemplates = sets.flatMap((set) =>
    plaintextWarning(
      kindAndName(set),
      secretsShownBy(set.spec.template?.spec),
      'change them, since its ControllerRevisions keep the old values; that edit restarts its pods, and the new values go into a Secret',
      `${set.metadata.labels?.[ROLE_LABEL]}Spec`,
    ),
  );
  return [...inProperties, ...inTemplates];
}
