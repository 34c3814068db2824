// A user as the engine sees it, whichever API describes it. Its principal is User:CN=<the resource's name>.
import type { ManagedObject } from '../../../runtime/status/status.ts';
import type { FieldPath } from '../../../schema/finding.ts';
import type { Acl } from '../admin/types.ts';

export const DEFAULT_CERTIFICATE_SECONDS = 90 * 86_400;
/** A certificate cannot be revoked, so its expiry is the only limit on it. */
export const MAX_CERTIFICATE_SECONDS = 365 * 86_400;

export interface KafkaUserState {
  /** The user has been given its certificate and ACLs, by this operator or the one before. */
  isProvisioned: boolean;
  /** The cluster that holds its ACLs, as namespace/name. Only this operator stores it. */
  cluster?: string;
  acls?: Acl[];
  /** The name of the ConfigMap that records its ACLs. */
  record?: string;
  certificateExpiry?: string;
}

/** Where an API keeps what findings and messages mention. */
export interface UserFields extends Record<
  'cluster' | 'grants' | 'certificate' | 'secretName' | 'dnsNames',
  FieldPath
> {
  clusterKind: string;
  /** What to write in the spec, worded to end a message. */
  remedies: Record<'dropCertificate' | 'grantPrefix', string>;
}

/** A certificate from the cluster's CA. */
export interface DesiredCertificate {
  secretName: string;
  dnsNames: string[];
  /** As the user gave it, since a change of it issues a new certificate. */
  lifetimeSeconds?: number;
  /** Whether the Secret also gets Java's keystores. */
  hasKeystores: boolean;
}

export interface KafkaUserModel {
  owner: ManagedObject;
  fields: UserFields;
  state: KafkaUserState;
  /** As namespace/name. */
  cluster: string;
  certificate?: DesiredCertificate;
  /** The ACLs that each entry of the spec asks for. */
  grants: { field: FieldPath; acls: Acl[] }[];
}

/** The cluster that the user belongs to, which an edit of the spec cannot change. */
export const boundClusterOf = ({ state, cluster }: KafkaUserModel): string => state.cluster ?? cluster;
