import { expect, test } from 'vitest';
import {
  brokers,
  disk,
  kafkaCluster,
  listeners,
  NODE_PORT,
} from '../../../../test/support/kafka-manifests.ts';
import { describeFinding } from '../../../schema/finding.ts';
import { checkCluster } from './checks.ts';

const findingsOf = (spec: object) =>
  checkCluster(kafkaCluster(spec)).map((finding) => `${finding.severity} ${describeFinding(finding)}`);
const withConfig = (brokerConfig: object) => ({ brokers: [{ ...brokers(0)[0], brokerConfig }] });
const [internal, controller] = kafkaCluster().spec.listenersConfig.internalListeners;
const internals = (...internalListeners: object[]) => ({ listenersConfig: { internalListeners } });

test('the example is sound, also with the special starting port 0', () => {
  expect(findingsOf(listeners(NODE_PORT))).toEqual([]);
});

test.each([
  [{ brokers: brokers(0, 1, 1) }, 'invalid spec.brokers[2].id'],
  [{ brokers: [{ id: 0, brokerConfigGroup: 'constructor' }] }, 'invalid spec.brokers[0].brokerConfigGroup'],
  [{ brokers: [{ id: 0, brokerConfig: { processRoles: ['broker'] } }] }, 'invalid spec.brokers: KRaft needs'],
  [{ brokers: brokers(0) }, 'warning spec.readOnlyConfig: default.replication.factor'],
  [{ kRaft: false }, 'invalid spec.zkAddresses'],
  [{ kRaft: false, zkAddresses: ['zk:2181'] }, 'invalid spec.clusterImage'],
  [{ readOnlyConfig: 'zookeeper.metadata.migration.enable true' }, 'refused spec.readOnlyConfig'],
  [{ readOnlyConfig: 'log.dirs=/elsewhere' }, 'ignored spec.readOnlyConfig: the operator sets log.dirs'],
  [{ ingressController: 'contour' }, 'refused spec.ingressController'],
  [{ envoyConfig: { replicas: 2 } }, 'ignored spec.envoyConfig.replicas'],
  [withConfig({ storageConfigs: [{ mountPath: '/more' }] }), 'storageConfigs[0]: needs pvcSpec'],
  [withConfig({ storageConfigs: [disk('/a,b')] }), 'storageConfigs[0].mountPath'],
  [withConfig({ storageConfigs: [disk('/a', '{{ add 1 }}')] }), 'only the templates'],
  [
    withConfig({ storageConfigs: [{ mountPath: '/a', emptyDir: {} }] }),
    'warning spec.brokers[0]: node 0 loses data',
  ],
  [
    withConfig({ brokerAnnotations: { 'spillway.dev/force-restart': 'true' } }),
    'would restart every new pod',
  ],
  [
    { readOnlyConfig: 'authorizer.class.name=a\nallow.everyone.if.no.acl.found=true' },
    'cannot see a topic that has ACLs',
  ],
  [internals(internal), 'usedForControllerCommunication'],
  [internals({ ...internal, type: 'ssl' }, controller), 'internalListeners[0].type: TLS needs'],
  [internals({ ...internal, type: 'sasl_plaintext' }, controller), 'set clientSASLSecret'],
  [listeners({ ...NODE_PORT, containerPort: 29092 }), 'externalListeners[0].containerPort'],
  [listeners({ ...NODE_PORT, externalStartingPort: 65534 }), 'broker 2 the port 65536'],
  [
    listeners({ ...NODE_PORT, externalStartingPort: -1 }),
    'refused spec.listenersConfig.externalListeners[0]',
  ],
  [listeners({ ...NODE_PORT, hostnameOverride: '.a,EVIL://b' }), 'hostnameOverride: must be a host name'],
])('%j is reported as %s', (spec, finding) => {
  expect(findingsOf(spec)).toContainEqual(expect.stringContaining(finding));
});
