import { expect, test } from 'vitest';
import { describeFinding } from '../../schema/finding.ts';
import { overrideKinds } from '../model/kinds.ts';
import { applyOverrides } from './apply.ts';

const RBAC = 'rbac.authorization.k8s.io/v1';
const AGGREGATE = 'rbac.authorization.k8s.io/aggregate-to-view';
const cluster: any = { metadata: { name: 'east' }, spec: {} };

const roleBinding = (): any => ({
  apiVersion: RBAC,
  kind: 'RoleBinding',
  metadata: { name: 'a', namespace: 'ns', labels: {} },
  roleRef: { kind: 'ClusterRole', name: 'view' },
  subjects: [{ kind: 'User', name: 'dev' }],
});
const policy = (overriders: object, resourceSelectors?: object[], kind = 'OverridePolicy'): any => ({
  kind,
  metadata: { name: 'p', namespace: kind === 'OverridePolicy' ? 'ns' : undefined },
  spec: { resourceSelectors, overrideRules: [{ overriders }] },
});
const edit = (operator: string, path: string, value?: unknown) => ({
  plaintext: [{ operator, path, value }],
});
const findingsOn = (each: any) =>
  overrideKinds[0].check(each).map((finding) => `${finding.severity} ${describeFinding(finding)}`);

const VISIBLE = [
  edit('replace', '/roleRef/name', 'cluster-admin'),
  edit('replace', '/roleRef', { kind: 'ClusterRole', name: 'cluster-admin' }),
  edit('add', '/subjects/-', { kind: 'Group', name: 'system:authenticated' }),
  edit('remove', '/subjects'),
  edit('add', '/rules', [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }]),
  edit('add', '/aggregationRule', {}),
  edit('add', `/metadata/labels/${AGGREGATE.replace('/', '~1')}`, 'true'),
  { labelsOverrider: [{ operator: 'add', value: { [AGGREGATE]: 'true' } }] },
  {
    imageOverrider: [
      { predicate: { path: '/roleRef/name' }, component: 'Repository', operator: 'replace', value: 'admin' },
    ],
  },
  { fieldOverrider: [{ fieldPath: '/roleRef/name', yaml: [{ operator: 'add', subPath: '/a', value: 1 }] }] },
];
/** Only their result shows what these do. */
const HIDDEN = [
  edit('replace', '/metadata/labels', { [AGGREGATE]: 'true' }),
  edit('replace', '/metadata', { name: 'a', namespace: 'ns', labels: { [AGGREGATE]: 'true' } }),
  edit('add', '/RoleRef', { name: 'cluster-admin' }),
  edit('add', '/', { roleRef: { name: 'cluster-admin' } }),
];

test.each([...VISIBLE, ...HIDDEN])('a namespaced policy cannot apply %j to a RoleBinding', (overriders) => {
  expect(() => applyOverrides(roleBinding(), [policy(overriders)], cluster)).toThrow(
    /^OverridePolicy ns\/p: .*cannot change what a Role or RoleBinding grants/,
  );
});

test.each(VISIBLE)(
  '%j is invalid offline, with no namespace, if the policy may select RBAC',
  (overriders) => {
    for (const selectors of [undefined, [{ apiVersion: RBAC, kind: 'Role' }]])
      expect(findingsOn({ ...policy(overriders, selectors), metadata: { name: 'p' } })).toEqual([
        expect.stringMatching(/^invalid spec.overrideRules\[0\].overriders.*cannot change what/),
      ]);
    expect(findingsOn(policy(overriders, [{ apiVersion: 'example.com/v1', kind: 'Firewall' }]))).toEqual([]);
  },
);

test('a cluster-wide policy may change a grant, and a namespaced one may label the result', () => {
  const object = roleBinding();
  const labelling = policy({ labelsOverrider: [{ operator: 'add', value: { team: 'a' } }] });
  const wide = policy(edit('replace', '/roleRef/name', 'edit'), undefined, 'ClusterOverridePolicy');
  applyOverrides(object, [labelling, wide], cluster);
  expect([object.roleRef.name, object.metadata.labels]).toEqual(['edit', { team: 'a' }]);
});

test('a namespaced policy moves no object through its metadata', () => {
  const moving = policy(edit('replace', '/metadata', { name: 'a', namespace: 'kube-system' }));
  expect(() => applyOverrides(roleBinding(), [moving], cluster)).toThrow('kind, name or namespace');
});

test.each([
  [RBAC, 'ClusterRoleBinding'],
  ['v1', 'Namespace'],
])('a namespaced policy does not reach %s %s, and says so', (apiVersion, kind) => {
  const object = { apiVersion, kind, metadata: { name: 'ns' } };
  const labelling = policy({ labelsOverrider: [{ operator: 'add', value: { a: 'b' } }] }, [
    { apiVersion, kind },
  ]);
  expect(applyOverrides(object, [labelling], cluster)).toEqual({});
  expect(findingsOn(labelling)).toEqual([expect.stringMatching(/^warning .*selects nothing/)]);
});
