// Pod fields whose values differ by `role`, so that a value that reaches the wrong pod shows.
export const affinity = (role: string) => ({
  nodeAffinity: {
    preferredDuringSchedulingIgnoredDuringExecution: [
      { weight: 10, preference: { matchExpressions: [{ key: 'disk', operator: 'In', values: [role] }] } },
    ],
  },
  podAntiAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: [
      { topologyKey: 'zone', labelSelector: { matchLabels: { role } } },
    ],
  },
});

export const tolerations = (role: string) => [{ key: role, operator: 'Exists', effect: 'NoSchedule' }];

export const container = (name: string) => ({
  name,
  image: `example/${name}:1`,
  env: [{ name: 'OWN', value: name }],
});

export const claim = (storage: string) => ({
  accessModes: ['ReadWriteOnce'],
  storageClassName: 'fast',
  resources: { requests: { storage } },
});

export const fromSecret = (name: string) => [{ name, secretKeyRef: { name: 'vault', key: 'key' } }];

export const networkPolicy = {
  enabled: true,
  from: [{ podSelector: { matchLabels: { team: 'a' } } }, { ipBlock: { cidr: '192.0.2.0/24' } }],
};

export const memoryMetric = {
  type: 'Resource',
  resource: { name: 'memory', target: { type: 'AverageValue', averageValue: '1024Mi' } },
};

/** Manifests of one kind, each named by its key. */
export const manifests = (apiVersion: string, kind: string, name: string, specs: Record<string, object>) =>
  Object.fromEntries<any>(
    Object.entries(specs).map(([title, spec]) => [
      title,
      JSON.parse(
        JSON.stringify({
          apiVersion,
          kind,
          metadata: { name, namespace: 'data', labels: { owner: 'me' } },
          spec,
        }),
      ),
    ]),
  );
