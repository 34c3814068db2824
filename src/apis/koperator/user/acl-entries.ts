// ACLs as `status.acls` lists them, in Koperator's form. DescribeConfigs is not listed, and goes with Describe.
import type { Acl } from '../../../engines/kafka/admin/types.ts';

const ENTRY = /^(.+),(Topic|Group),(LITERAL|PREFIXED),([^,]+),(Read|Write|Create|Describe),Allow,\*$/;

export const entriesOf = (acls: Acl[]): string[] =>
  acls
    .filter(({ operation }) => operation !== 'DescribeConfigs')
    .map(
      ({ principal, resource, pattern, name, operation }) =>
        `${principal},${resource},${pattern},${name},${operation},Allow,*`,
    );

export function aclsIn(entries: string[]): Acl[] {
  return entries.flatMap((entry) => {
    const [, principal, resource, pattern, name, operation] = ENTRY.exec(entry) ?? [];
    if (!principal) return [];
    const acl = { principal, resource, pattern, name, operation } as Acl;
    return operation === 'Describe' ? [acl, { ...acl, operation: 'DescribeConfigs' as const }] : [acl];
  });
}
