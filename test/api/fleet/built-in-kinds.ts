import { expect, test } from 'vitest';
import { deployment, job, on, policyFor } from '../../support/fleet-manifests.ts';
import { holds, type Fleet } from '../../support/fleet.ts';

const TIME = '2026-01-01T00:00:00Z';
const { selector, template } = deployment('a').spec;
const address = (ip: string) => ({ loadBalancer: { ingress: [{ ip }] } });
const addresses = { loadBalancer: { ingress: [{ ip: '192.0.2.1' }, { ip: '192.0.2.2' }] } };
const replicas = (count: number) => ({ replicas: count, readyReplicas: count, availableReplicas: count });
const daemons = (count: number) => ({
  desiredNumberScheduled: count,
  updatedNumberScheduled: count,
  numberReady: count,
  numberAvailable: count,
});

/** The API version, kind and spec; what the member of each number reports; and what the hub then shows. */
const CASES: [string, string, object, (member: number) => object, object][] = [
  [
    'apps/v1',
    'StatefulSet',
    { selector, template },
    () => ({ ...replicas(1), updatedReplicas: 1 }),
    replicas(2),
  ],
  ['apps/v1', 'ReplicaSet', { selector, template }, () => replicas(1), replicas(2)],
  ['apps/v1', 'DaemonSet', { selector, template }, daemons, daemons(3)],
  [
    'batch/v1',
    'CronJob',
    { schedule: '@daily', jobTemplate: { spec: job('a').spec } },
    () => ({ lastScheduleTime: TIME }),
    { lastScheduleTime: TIME },
  ],
  [
    'v1',
    'Pod',
    template.spec,
    () => ({ phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] }),
    { phase: 'Running' },
  ],
  [
    'v1',
    'Service',
    { type: 'LoadBalancer', allocateLoadBalancerNodePorts: false, ports: [{ port: 80 }] },
    (n) => address(`192.0.2.${n}`),
    addresses,
  ],
  [
    'networking.k8s.io/v1',
    'Ingress',
    { defaultBackend: { service: { name: 'a', port: { number: 80 } } } },
    (n) => address(`192.0.2.${n}`),
    addresses,
  ],
  [
    'v1',
    'PersistentVolumeClaim',
    { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
    () => ({ phase: 'Bound' }),
    { phase: 'Bound' },
  ],
  [
    'policy/v1',
    'PodDisruptionBudget',
    { selector, minAvailable: 1 },
    (n) => ({ currentHealthy: n, desiredHealthy: 1 }),
    { currentHealthy: 3, desiredHealthy: 2 },
  ],
];

export function builtInKinds(fleet: Fleet) {
  test.for(CASES)(
    '%s %s is healthy, shows the status of both copies, and takes an edit',
    async ([apiVersion, kind, spec, reported, shown]) => {
      const ns = await fleet.namespace();
      const object = { apiVersion, kind, metadata: { name: 'a' }, spec };
      await ns.hub.create(object, policyFor(object, on('m1', 'm2')));
      await Promise.all([ns.m1, ns.m2].map((member, index) => member.report(kind, 'a', reported(index + 1))));
      await ns.binding(object, holds('Ready'));
      await ns.hub.until(kind, 'a', ({ status }) => expect(status).toMatchObject(shown) ?? true);
      await ns.hub.patch(kind, 'a', { metadata: { labels: { edited: 'yes' } } });
      await ns.m1.until(kind, 'a', ({ metadata }) => metadata.labels.edited);
    },
  );
}
