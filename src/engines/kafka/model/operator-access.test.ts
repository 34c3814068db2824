import { expect, test } from 'vitest';
import { kafkaCluster } from '../../../../test/support/kafka-manifests.ts';
import { modelOf } from '../../../../test/support/kafka-planning.ts';
import { isOperatorRestricted } from './operator-access.ts';

const AUTHORIZER = 'authorizer.class.name=a\n';
const LOGIN = 'listener.name.internal.plain.sasl.jaas.config=M required username="admin" password="p";\n';
const secret = { clientSASLSecret: { name: 'login' } };

test.each([
  [{ type: 'plaintext' }, '', {}, false],
  [{ type: 'plaintext' }, AUTHORIZER, {}, true],
  [{ type: 'plaintext' }, `${AUTHORIZER}super.users=User:a; User:ANONYMOUS`, {}, false],
  [{ type: 'ssl' }, AUTHORIZER, {}, false],
  [{ type: 'ssl', sslClientAuth: 'none' }, AUTHORIZER, {}, true],
  [{ type: 'sasl_ssl' }, `${AUTHORIZER}${LOGIN}super.users=User:administrator`, {}, true],
  [{ type: 'sasl_ssl' }, `${AUTHORIZER}${LOGIN}super.users=User:admin`, {}, false],
  [{ type: 'sasl_ssl' }, AUTHORIZER, secret, true],
  [{ type: 'sasl_ssl' }, `${AUTHORIZER}super.users=User:a`, secret, false],
])(
  'on %j, with %j and %j, the operator is restricted: %s',
  (listener, readOnlyConfig, more, isRestricted) => {
    const internalListeners = [{ name: 'internal', usedForInnerBrokerCommunication: true, ...listener }];
    const { cluster, nodes } = modelOf(
      kafkaCluster({ readOnlyConfig, listenersConfig: { internalListeners }, ...more }),
    );
    expect(isOperatorRestricted(cluster, nodes)).toBe(isRestricted);
  },
);
