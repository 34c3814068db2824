import { expect, test } from 'vitest';
import { kafkaCluster } from '../../../../test/support/kafka-manifests.ts';
import { modelOf } from '../../../../test/support/kafka-planning.ts';
import { kafkaPrivatePorts } from './private-ports.ts';

const [internal, controller] = kafkaCluster().spec.listenersConfig.internalListeners;

test.each([
  [true, false, true],
  [true, true, true],
  [false, false, true],
  [false, true, false],
])(
  "with kRaft %s, the controllers' listener, marked for brokers too: %s, is closed: %s",
  (kRaft, usedForInnerBrokerCommunication, isClosed) => {
    const internalListeners = [internal, { ...controller, usedForInnerBrokerCommunication }];
    const { cluster } = modelOf(kafkaCluster({ kRaft, listenersConfig: { internalListeners } }));
    expect(kafkaPrivatePorts(cluster).ports).toEqual(isClosed ? [controller.containerPort] : []);
  },
);
