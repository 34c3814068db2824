import { expect, test } from 'vitest';
import { kafkaCluster, kafkaUser } from '../../../../test/support/kafka-manifests.ts';
import { clusterAdapter } from '../../../apis/koperator/cluster/adapter.ts';
import { userAdapter } from '../../../apis/koperator/user/adapter.ts';
import { mapSubject } from './principal-mapping.ts';
import { privilegesIn, refuseName, refuseSecretName } from './reserved-names.ts';

const cluster = clusterAdapter.toModel({
  ...kafkaCluster(),
  metadata: { name: 'kafka', namespace: 'platform' },
});
const userIn = (namespace: string, name: string, spec = {}) =>
  userAdapter.toModel({ ...kafkaUser(name, spec), metadata: { namespace, name } });
const RULES = 'ssl.principal.mapping.rules';

test.each([
  ['app', 'super.users=User:CN=admin', []],
  ['admin', 'super.users=User:CN=other; User:CN=admin', ['platform', 'team']],
  ['admin', 'super.users=User:cn=Admin', ['platform', 'team']],
  ['admin', 'super.users=User:admin', ['team']],
  ['admin', 'super.users=User:CN=admin,O=corp', ['team']],
  ['kafka-broker', '', ['platform', 'team']],
  ['kafka-operator', '', ['platform', 'team']],
  ['admin', `super.users=User:ADMIN@corp\n${RULES}=RULE:^CN=(.*)$/$1@corp/U`, ['platform', 'team']],
  [
    'x.admin',
    `super.users=User:admin\nlistener.name.a.${RULES}=RULE:^CN=.*[.](.*)$/$1/`,
    ['platform', 'team'],
  ],
  ['x.billing', `${RULES}=RULE:^CN=.*[.](.*)$/$1/,DEFAULT`, ['team']],
  ['app', `${RULES}=RULE:^CN=(.*)$/$1/L,DEFAULT`, []],
  ['app', `${RULES}=RULE:^CN=(.*+)$/$1/`, ['team']],
  ['app', 'super.users=${env:ADMINS}', ['team']],
])('%s, with %j, is refused in %j', (name, settings, namespaces) => {
  const isRefused = (namespace: string) =>
    refuseName(userIn(namespace, name), cluster, privilegesIn([settings]));
  expect(['platform', 'team'].filter(isRefused)).toEqual(namespaces);
});

test("the subject of the brokers' own keystore is a super user's", () => {
  expect(refuseName(userIn('team', 'node'), cluster, privilegesIn([], ['User:CN=node']))).toBeDefined();
});

test.each([
  ['', 'CN=app'],
  ['DEFAULT, RULE:.*/x/', 'CN=app'],
  ['RULE:^CN=(.*),OU=(.*)$/$2/L, RULE:^CN=([^,]*)(,.*|$)/$1\\/x/U', 'APP/X'],
  ['RULE:^CN=(\\p{Alpha}+)$/$1/', undefined],
  ['nonsense', undefined],
])('the rules %j turn CN=app into %j', (rules, name) => {
  expect(mapSubject(rules, 'CN=app')).toBe(name);
});

test('a pattern that backtracks without end is given up', () => {
  expect(mapSubject('RULE:^CN=(a+)+b$/$1/', `CN=${'a'.repeat(200)}`)).toBeUndefined();
});

test("a user beside the cluster takes none of the cluster's Secrets", () => {
  const names = ['kafka-ca-certificate', 'kafka-controller', 'kafka-config-7', 'kafka-client-7'];
  const refusedIn = (namespace: string) =>
    names.filter((secretName) => refuseSecretName(userIn(namespace, 'app', { secretName }), cluster));
  expect([refusedIn('platform'), refusedIn('team')]).toEqual([names.slice(0, 3), []]);
});
