// Each KafkaUser has a record: a ConfigMap in its cluster's namespace, with the ACLs that Spillway granted it.
// A tenant can pause its resource or strip the finalizer, but cannot touch the record. Like the volumes that
// hold the ACLs, the record has no owner, and so outlives both the user and the cluster.
import type { KubeClient } from '../../../kube/client.ts';
import type { ConfigMap } from '../../../kube/objects.ts';
import { CONFIG_MAPS } from '../../../kube/resources.ts';
import { digest, sameJson } from '../../../schema/json.ts';
import type { Labels, Metadata } from '../../../schema/object.ts';
import type { Acl } from '../admin/types.ts';
import { namespaceOf } from '../model/allowed-namespaces.ts';
import { distinct, userPrincipal } from './acls.ts';

export const USER_NAMESPACE_LABEL = 'spillway.dev/user-namespace';
/** On the record of a user that was adopted with ACLs from an unlisted namespace. Removing the label revokes them. */
export const UNLISTED_LABEL = 'spillway.dev/unlisted';

const LINE =
  /^(Topic|Group) (LITERAL|PREFIXED) (\S+) ((?:(?:Read|Write|Create|Describe|DescribeConfigs),?)+)$/;

export interface UserRecord {
  /** As namespace/name. */
  cluster: string;
  /** The namespace and name of the user's resource. */
  namespace: string;
  name: string;
  /** Listed before they are granted, and until they are revoked. Those that Kafka already had are not ours. */
  acls: Acl[];
  /** Kafka's id of the cluster that holds them. */
  clusterId?: string;
  /** No certificate that was issued to the user is valid after this. */
  certificateExpiry?: string;
  isDeleted: boolean;
  isUnlisted: boolean;
  /** The ConfigMap as it was read, if there is one. */
  stored?: ConfigMap;
}

/** A principal has one record's name, so the API server itself lets only one resource hold the principal. */
export function locationOf({ cluster, name }: Pick<UserRecord, 'cluster' | 'name'>): Metadata {
  const [namespace, clusterName] = cluster.split('/');
  return { namespace, name: `${clusterName}-user-${digest(name, 16)}` };
}

/** One line for each topic or group, so that thousands of grants fit. */
function formatAcls(acls: Acl[]): string {
  const lines = new Map<string, string[]>();
  for (const { resource, pattern, name, operation } of acls) {
    const target = `${resource} ${pattern} ${name}`;
    lines.set(target, [...(lines.get(target) ?? []), operation]);
  }
  return [...lines].map(([target, operations]) => `${target} ${operations.join()}\n`).join('');
}

function parseAcls(text: string, principal: string): Acl[] {
  return text.split('\n').flatMap((line) => {
    const [, resource, pattern, name, operations] = LINE.exec(line) ?? [];
    return (operations?.split(',') ?? []).map(
      (operation) => ({ principal, resource, pattern, name, operation }) as Acl,
    );
  });
}

function contentOf(record: UserRecord, clusterLabel: string): { labels: Labels; data: Labels } {
  return {
    labels: {
      [clusterLabel]: record.cluster.slice(namespaceOf(record.cluster).length + 1),
      [USER_NAMESPACE_LABEL]: record.namespace,
      ...(record.isUnlisted && { [UNLISTED_LABEL]: 'true' }),
    },
    data: {
      user: record.name,
      acls: formatAcls(distinct(record.acls)),
      clusterId: record.clusterId ?? '',
      certificateExpiry: record.certificateExpiry ?? '',
      deleted: String(record.isDeleted),
    },
  };
}

export class UserRecords {
  readonly #client: KubeClient;
  readonly #clusterLabel: string;
  readonly #locks = new Map<string, Promise<void>>();

  constructor(client: KubeClient, clusterLabel: string) {
    this.#client = client;
    this.#clusterLabel = clusterLabel;
  }

  parse(stored: ConfigMap): UserRecord {
    const { metadata, data = {} } = stored;
    const { user: name = '', acls = '', clusterId, certificateExpiry } = data;
    return {
      cluster: `${metadata.namespace}/${metadata.labels?.[this.#clusterLabel]}`,
      namespace: metadata.labels?.[USER_NAMESPACE_LABEL] ?? '',
      name,
      acls: distinct(parseAcls(acls, userPrincipal(name))),
      clusterId: clusterId || undefined,
      certificateExpiry: certificateExpiry || undefined,
      isDeleted: data.deleted === 'true',
      isUnlisted: metadata.labels?.[UNLISTED_LABEL] === 'true',
      stored,
    };
  }

  /** Locks a principal, so that no revocation overtakes a grant. Resolves to the function that unlocks it. */
  async lock({ cluster, name }: Pick<UserRecord, 'cluster' | 'name'>): Promise<() => void> {
    const key = `${cluster}/${name}`;
    const earlier = this.#locks.get(key);
    let release = (): void => undefined;
    const held = new Promise<void>((resolve) => (release = resolve));
    this.#locks.set(key, held);
    await earlier;
    return () => {
      if (this.#locks.get(key) === held) this.#locks.delete(key);
      release();
    };
  }

  async read(subject: Pick<UserRecord, 'cluster' | 'name'>): Promise<UserRecord | undefined> {
    const stored = await this.#client.get<ConfigMap>(CONFIG_MAPS, locationOf(subject));
    return stored && { ...this.parse(stored), cluster: subject.cluster, name: subject.name };
  }

  /** Writes only a change, and only over the version that was read. */
  async save(record: UserRecord): Promise<UserRecord> {
    const { stored } = record;
    const { labels, data } = contentOf(record, this.#clusterLabel);
    if (!stored) {
      const { apiVersion, kind } = CONFIG_MAPS;
      const created = { apiVersion, kind, metadata: { ...locationOf(record), labels }, data };
      return { ...record, stored: await this.#client.create(CONFIG_MAPS, created) };
    }
    if (sameJson(contentOf(this.parse(stored), this.#clusterLabel), { labels, data })) return record;
    const { resourceVersion } = stored.metadata;
    const patch = { metadata: { resourceVersion, labels: { [UNLISTED_LABEL]: null, ...labels } }, data };
    return { ...record, stored: await this.#client.patch<ConfigMap>(CONFIG_MAPS, stored.metadata, patch) };
  }

  async remove({ stored }: UserRecord): Promise<void> {
    if (stored) await this.#client.delete(CONFIG_MAPS, stored.metadata);
  }
}
