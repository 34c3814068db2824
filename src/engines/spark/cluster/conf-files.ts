// Pods read the properties from the cluster's ConfigMap, or from its Secret if the spec has secrets. They move
// to the other only when they restart for an edit, and the one that they leave stays as it is until they all have.
import type { ConfigMap, Secret } from '../../../kube/objects.ts';
import { formatPath, type Finding } from '../../../schema/finding.ts';
import { toJson } from '../../../schema/json.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { CONFIG_MAPS, SECRETS } from '../../../kube/resources.ts';
import { kindAndName } from '../../../runtime/children/ownership.ts';
import type { SparkClusterModel, StandaloneRole } from '../model/cluster.ts';
import { CONF_SECRET_ANNOTATION, ROLE_LABEL } from '../model/names.ts';
import { plaintextWarning } from '../model/secret-checks.ts';
import { hasSecretConf, PROPERTIES_FILE, secretKeysInFile, secretKeysOf } from '../model/secret-conf.ts';
import { secretsShownBy } from '../model/secret-templates.ts';
import { needsSecret } from './conf-version.ts';
import { CONF_VOLUME, type StatefulSet } from './render.ts';

const readsSecret = (metadata: Partial<KubeObject['metadata']> | undefined): boolean =>
  metadata?.annotations?.[CONF_SECRET_ANNOTATION] !== undefined;

/** Whether the set's next pod would read our ConfigMap. An adopted set's reads neither that nor the Secret. */
export const readsConfigMap = ({ spec: { template } }: StatefulSet): boolean =>
  !readsSecret(template?.metadata) &&
  (template?.spec?.volumes?.some(({ name }) => name === CONF_VOLUME) ?? false);

const isRolling = ({ status: { replicas = 0, updatedReplicas = 0 } = {} }: StatefulSet): boolean =>
  updatedReplicas < replicas;

const hasOlderPods = (set: StatefulSet): boolean =>
  set.status?.observedGeneration !== set.metadata.generation || isRolling(set);

/** The Secret's variables that pods may still refer to. A container cannot restart if one of its own has gone. */
function variablesStillRead({ data = {} }: Secret, live: StatefulSet[]): [string, string][] {
  return Object.entries(data).filter(([key]) =>
    live.some(
      (set) =>
        key.startsWith(`${set.metadata.labels?.[ROLE_LABEL]}.`) &&
        (hasOlderPods(set) || toJson(set.spec.template).includes(`"${key}"`)),
    ),
  );
}

export function withVariablesStillRead(
  wanted: Secret,
  secret: KubeObject | undefined,
  live: StatefulSet[],
): Secret {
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
  cluster: SparkClusterModel,
  object: KubeObject,
  { wanted, live, pods }: ConfReaders,
): boolean {
  if (object.kind === SECRETS.kind)
    return (
      !needsSecret(cluster) &&
      (variablesStillRead(object, live).length > 0 ||
        live.some((set) => readsSecret(set.spec.template?.metadata) || isRolling(set)) ||
        pods.some(({ metadata }) => readsSecret(metadata)))
    );
  return (
    object.kind === CONFIG_MAPS.kind &&
    object.metadata.name === cluster.naming.conf &&
    hasSecretConf(cluster) &&
    !wanted.some(readsConfigMap) &&
    (live.some((set) => readsConfigMap(set) || isRolling(set)) ||
      pods.some(({ metadata }) => !readsSecret(metadata)))
  );
}

/** Warns of secrets in what older pods need: our ConfigMap, or a pod template from before they were moved. */
export function findPlaintextSecrets(
  { rawConf, fields }: SparkClusterModel,
  children: KubeObject[],
  sets: StatefulSet[],
): Finding[] {
  const remedy = `they go once an edit of ${formatPath(fields.conf)}, such as moving them to ${formatPath(fields.confFromSecrets)}, has restarted every pod`;
  const inProperties = children.flatMap((child: ConfigMap) => {
    const isAdopted = sets.some(
      (set) => set === child && !readsSecret(set.spec.template?.metadata) && !readsConfigMap(set),
    );
    const file = child.kind === CONFIG_MAPS.kind ? child.data?.[PROPERTIES_FILE] : undefined;
    const keys = isAdopted ? secretKeysOf(rawConf) : secretKeysInFile(file);
    return plaintextWarning(kindAndName(child), keys, remedy, fields.conf);
  });
  const inTemplates = sets.flatMap((set) =>
    plaintextWarning(
      kindAndName(set),
      secretsShownBy(set.spec.template?.spec),
      'change them, since its ControllerRevisions keep the old values; that edit restarts its pods, and the new values go into a Secret',
      fields.roles[set.metadata.labels?.[ROLE_LABEL] as StandaloneRole] ?? [],
    ),
  );
  return [...inProperties, ...inTemplates];
}
