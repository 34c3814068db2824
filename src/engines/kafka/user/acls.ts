// Sets of ACLs, and the part of one that a tenant may have.
import type { Acl } from '../admin/types.ts';
import { hasPrefix } from '../model/allowed-namespaces.ts';
import { isInternalTopic, startsInternalTopic } from '../model/topic.ts';
import type { KafkaUserModel } from '../model/user.ts';

export const userPrincipal = (name: string): string => `User:CN=${name}`;

const aclKeyOf = ({ principal, resource, pattern, name, operation }: Acl): string =>
  `${principal},${resource},${pattern},${name},${operation},Allow,*`;

/** Each ACL once, in a fixed order, which status and records keep. */
export function distinct(acls: Acl[]): Acl[] {
  const byEntry = new Map(acls.map((acl) => [aclKeyOf(acl), acl]));
  return [...byEntry].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, acl]) => acl);
}

export function subtract(acls: Acl[], others: Acl[]): Acl[] {
  const known = new Set(others.map(aclKeyOf));
  return acls.filter((acl) => !known.has(aclKeyOf(acl)));
}

/** What the spec asks for. */
export const aclsFor = ({ grants }: KafkaUserModel): Acl[] => distinct(grants.flatMap(({ acls }) => acls));

/** Whether a tenant with these prefixes may be granted a topic, or all topics that start with the name. */
export function mayGrant({ name, pattern }: Acl, prefixes: string[]): boolean {
  return (
    hasPrefix(name, prefixes) && !(pattern === 'PREFIXED' ? startsInternalTopic(name) : isInternalTopic(name))
  );
}

/** What a tenant with these prefixes may have of these ACLs. Groups are narrowed, and other topics dropped. */
export function withinPrefixes(acls: Acl[], prefixes: string[]): Acl[] {
  const onTopics = acls.filter((acl) => acl.resource === 'Topic' && mayGrant(acl, prefixes));
  const onGroups = acls
    .filter(({ resource }) => resource === 'Group')
    .flatMap((acl): Acl[] =>
      hasPrefix(acl.name, prefixes)
        ? [acl]
        : prefixes
            .filter((name) => acl.name === '*' || name.startsWith(acl.name))
            .map((name) => ({ ...acl, pattern: 'PREFIXED', name })),
    );
  return distinct([...onTopics, ...onGroups]);
}
