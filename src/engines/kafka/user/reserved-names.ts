// The principals that a KafkaUser may not become, since they have rights that no grant gave them.
import type { ConfigMap } from '../../../kube/objects.ts';
import { CONFIG_MAPS } from '../../../kube/resources.ts';
import type { ReconcileContext } from '../../../runtime/controller/reconciler.ts';
import { ConditionError } from '../../../runtime/status/condition-error.ts';
import { stalled, type Readiness } from '../../../schema/conditions.ts';
import { formatPath } from '../../../schema/finding.ts';
import { readUsersKeystores } from '../cluster/certificates.ts';
import { describeCluster, type KafkaClusterModel } from '../model/cluster.ts';
import { readProperties } from '../model/properties.ts';
import type { KafkaUserModel } from '../model/user.ts';
import { CONFIG_FILE } from '../render/pod.ts';
import { mapSubject } from './principal-mapping.ts';

/** What decides who is privileged in a cluster. */
export interface Privileges {
  superUsers: string[];
  /** Each value of `ssl.principal.mapping.rules`, which nodes and listeners can set apart. */
  mappings: string[];
}

export function privilegesIn(
  settings: (string | undefined)[],
  keystorePrincipals: string[] = [],
): Privileges {
  const entries = [...new Set(settings)].flatMap((text) => Object.entries(readProperties(text)));
  const valuesOf = (suffix: string): string[] => [
    ...new Set(entries.flatMap(([key, value]) => (key.endsWith(suffix) ? [value] : []))),
  ];
  return {
    superUsers: [...valuesOf('super.users').flatMap((list) => list.split(';')), ...keystorePrincipals],
    mappings: valuesOf('ssl.principal.mapping.rules'),
  };
}

/** Reads both what the spec asks for and what nodes run with, since they differ until a roll ends. */
async function lookUp(cluster: KafkaClusterModel, read: ReconcileContext['read']): Promise<Privileges> {
  const { metadata } = cluster.owner;
  const labelSelector = cluster.naming.nodeLabelSelector;
  const [running, keystores] = await Promise.all([
    read.list<ConfigMap>(CONFIG_MAPS, metadata.namespace, { labelSelector }),
    readUsersKeystores(cluster, read).catch((error: unknown) => {
      // No node can start with keystores that are unusable.
      if (error instanceof ConditionError) return undefined;
      throw error;
    }),
  ]);
  return privilegesIn(
    [...cluster.staticConfigs, ...running.items.map(({ data }) => data?.[CONFIG_FILE])],
    keystores?.principals,
  );
}

const lookUps = new WeakMap<KafkaClusterModel, Promise<Privileges>>();

/** Users that share one lookup of their cluster also share one read of its privileges. */
export function readPrivileges(
  cluster: KafkaClusterModel,
  read: ReconcileContext['read'],
): Promise<Privileges> {
  const looking = lookUps.get(cluster) ?? lookUp(cluster, read);
  lookUps.set(cluster, looking);
  return looking;
}

/** Each name that Kafka may know the user by, with undefined for rules that cannot be worked out. */
export function namesOf(name: string, { mappings }: Privileges): (string | undefined)[] {
  const subject = `CN=${name}`;
  const names: (string | undefined)[] = [subject];
  for (const rules of mappings) if (!names.includes(undefined)) names.push(mapSubject(rules, subject));
  return [...new Set(names)];
}

export const reserved = (problem: string): Readiness =>
  stalled('PrincipalReserved', `metadata.name: ${problem}`);

const plain = (principal: string): string =>
  principal
    .replace(/^\s*User:/i, '')
    .replace(/\s/g, '')
    .toLowerCase();

export function includesSuperUser(names: (string | undefined)[], { superUsers }: Privileges): boolean {
  return names.some((name) => name !== undefined && superUsers.map(plain).includes(plain(name)));
}

export function refuseName(
  user: KafkaUserModel,
  cluster: KafkaClusterModel,
  privileges: Privileges,
): Readiness | undefined {
  const { name, namespace } = user.owner.metadata;
  const named = describeCluster(cluster);
  if (['broker', 'operator'].some((role) => name === `${cluster.owner.metadata.name}-${role}`))
    return reserved(`${named} keeps this name for itself; choose another`);
  const names = namesOf(name, privileges);
  const superUsers = privileges.superUsers.map(plain);
  const isSuperUser = includesSuperUser(names, privileges);
  if (namespace === cluster.owner.metadata.namespace)
    return isSuperUser && !cluster.allowedSuperUsers.includes(name)
      ? reserved(
          `this is a super user of ${named}; choose another name, or list it in the cluster's ${formatPath(cluster.fields.allowedSuperUsers)}`,
        )
      : undefined;

  // A principal builder, or rules that are added later, may keep only the common name.
  const commonNames = superUsers.map((each) => /(?:^|,)cn=([^,]*)/.exec(each)?.[1] ?? each);
  if (isSuperUser || commonNames.includes(name))
    return reserved(`${named} keeps this name for itself; choose another`);
  if (superUsers.some((each) => each.includes('${')))
    return reserved(
      `${named} takes super.users from a config provider, so no name is known to be free; ask its owner to write them out`,
    );
  // A name that the rules shorten may come out as another user's.
  return names.every((each) => each?.toLowerCase().includes(name))
    ? undefined
    : reserved(
        `the ssl.principal.mapping.rules of ${named} may turn this name into another principal's; choose another, or ask its owner for rules that keep the whole name`,
      );
}

/** A user's Secret with one of these names would keep the cluster from writing its own. */
export function refuseSecretName(
  { owner, certificate, fields }: KafkaUserModel,
  cluster: KafkaClusterModel,
): Readiness | undefined {
  if (!certificate || owner.metadata.namespace !== cluster.owner.metadata.namespace) return undefined;
  const { caSecret, serverSecret, operatorSecret, config } = cluster.naming;
  const id = Number(/\d+$/.exec(certificate.secretName)?.[0]);
  return [caSecret, serverSecret, operatorSecret, config(id)].includes(certificate.secretName)
    ? stalled(
        'InvalidSpec',
        `${formatPath(fields.secretName)}: ${cluster.fields.kind} ${cluster.owner.metadata.name} uses this Secret; choose another`,
      )
    : undefined;
}
