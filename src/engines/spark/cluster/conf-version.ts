// Pods restart when the digest in their template changes, but a reader of a digest of secrets could test guesses
// against it. So a cluster with secrets has a version instead: a count of the edits to its properties, and a
// digest of those that are not secret. Only the cluster's Secret has a digest of them all.
// A pod template with secrets has a version of its own, so that an edit of it restarts only its role.
import { digest } from '../../../schema/json.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { SECRETS } from '../../../kube/resources.ts';
import { isOwnedBy } from '../../../runtime/children/ownership.ts';
import { ROLES, type StandaloneRole, type SparkClusterModel } from '../model/cluster.ts';
import { verbatimIn } from '../model/conf.ts';
import { SPEC_ANNOTATION } from '../model/names.ts';
import { hasSecretConf, withoutSecrets } from '../model/secret-conf.ts';
import { hasTemplateSecrets, moveSecrets } from '../model/secret-templates.ts';

/** On the Secret, and on the StatefulSets that use it. */
export const CONF_VERSION_ANNOTATION = 'spillway.dev/conf-version';

/** On the Secret, and on the role's StatefulSet. */
export const templateVersionAnnotation = (role: StandaloneRole): string =>
  `spillway.dev/${role}-template-version`;

export const needsSecret = (cluster: SparkClusterModel): boolean =>
  hasSecretConf(cluster) || ROLES.some((role) => hasTemplateSecrets(cluster.roles[role].podTemplate));

/** The user's properties, as they go into the cluster's file. */
export const fileConfOf = ({ conf, rawConf }: SparkClusterModel): Record<string, string> => ({
  ...conf,
  ...verbatimIn(rawConf),
});

function digestWith(conf: Record<string, string>, { confFromSecrets }: SparkClusterModel): string {
  return digest(
    [conf, Object.fromEntries(confFromSecrets.map((each) => [each.name, each.secretKeyRef]))],
    16,
  );
}

/** A part of the spec that has secrets. */
interface Versioned {
  versionAnnotation: string;
  /** Only the Secret has this annotation. */
  digestAnnotation: string;
  wholeDigest: string;
  publicDigest: string;
}

export interface SecretVersion {
  version: string;
  /** The Secret's annotations for this version. */
  annotations: Record<string, string>;
}

function versionOf(cluster: SparkClusterModel, children: KubeObject[], part: Versioned): SecretVersion {
  const { versionAnnotation, digestAnnotation, wholeDigest, publicDigest } = part;
  const recordedIn = ({ metadata }: KubeObject): string | undefined =>
    metadata.annotations?.[versionAnnotation];
  const own = children.filter((each) => isOwnedBy(each, cluster.owner) && recordedIn(each));
  const secret = own.find(({ kind }) => kind === SECRETS.kind);
  const versions = (secret ? [secret] : own).flatMap((each) => recordedIn(each) ?? []);
  const [last = '0'] = versions.toSorted((a, b) => Number.parseInt(b) - Number.parseInt(a));
  // A Secret that was lost is put back under the StatefulSets' version, and restarts nothing.
  const isSame = secret
    ? secret.metadata.annotations?.[digestAnnotation] === wholeDigest
    : last.endsWith(`-${publicDigest}`);
  const version = isSame ? last : `${(Number.parseInt(last) || 0) + 1}-${publicDigest}`;
  return { version, annotations: { [versionAnnotation]: version, [digestAnnotation]: wholeDigest } };
}

/** The version of the properties, if any of them is secret. */
export function confVersionOf(cluster: SparkClusterModel, children: KubeObject[]): SecretVersion | undefined {
  if (!hasSecretConf(cluster)) return undefined;
  return versionOf(cluster, children, {
    versionAnnotation: CONF_VERSION_ANNOTATION,
    digestAnnotation: SPEC_ANNOTATION,
    wholeDigest: digestWith(fileConfOf(cluster), cluster),
    publicDigest: digestWith(withoutSecrets(fileConfOf(cluster)), cluster),
  });
}

/** The version of the role's pod template, if that has secrets. */
export function templateVersionOf(
  cluster: SparkClusterModel,
  role: StandaloneRole,
  children: KubeObject[],
): SecretVersion | undefined {
  const written = cluster.roles[role].podTemplate;
  const { template } = moveSecrets(written, role);
  if (template === written) return undefined;
  return versionOf(cluster, children, {
    versionAnnotation: templateVersionAnnotation(role),
    digestAnnotation: `spillway.dev/${role}-template`,
    wholeDigest: digest(written, 16),
    publicDigest: digest(template, 16),
  });
}
