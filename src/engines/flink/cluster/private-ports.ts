// Flink's REST, RPC, blob and data ports. Whoever reaches one can cancel a job, read its data or run code.
import { withDefaults } from '../../../schema/defaults.ts';
import type { PrivatePorts } from '../../../schema/private-ports.ts';
import type { FlinkCluster } from '../model/cluster.ts';
import { JAR_PORT, servesJars } from '../model/jar.ts';
import { isNative } from '../model/mode.ts';
import { podSelector } from '../model/naming.ts';
import { METRICS_RPC_PORT, usesPort } from '../model/ports.ts';
import { checkpointDirectoryOf, propertyOf } from '../model/properties.ts';
import { specSchema, type ClusterSpec } from '../model/spec.ts';

const REST_BIND_KEY = 'rest.bind-port';
/** With these, flinkProperties make Flink listen elsewhere than the spec's ports say. */
const PORT_KEYS = [
  REST_BIND_KEY,
  'jobmanager.rpc.bind-port',
  'taskmanager.rpc.port',
  'taskmanager.rpc.bind-port',
  'taskmanager.data.port',
  'taskmanager.data.bind-port',
  'taskmanager.collect-sink.port',
  'metrics.internal.query-service.port',
];
/** Flink takes the first free port of a range, and in a pod that is one of the first few. */
const PORTS_OF_A_RANGE = 10;

/** Reads a port, a range such as `6200-6300`, or a list of these. */
function portsUnder(spec: ClusterSpec, key: string): number[] {
  const ranges = [...(propertyOf(spec, key) ?? '').matchAll(/(\d+)(?:\s*-\s*(\d+))?/g)];
  return ranges
    .slice(0, PORTS_OF_A_RANGE)
    .flatMap(([, first, last = first]) =>
      Array.from(
        { length: Math.min(Number(last) - Number(first) + 1, PORTS_OF_A_RANGE) },
        (_, offset) => Number(first) + offset,
      ),
    );
}

function isRestExposed(spec: ClusterSpec): boolean {
  const { accessScope, ingress } = spec.jobManager;
  const nativeType =
    propertyOf(spec, 'kubernetes.rest-service.exposed.type') ??
    spec.nativeSessionClusterJob?.flinkRestServiceType;
  return (
    ingress !== undefined ||
    !['Cluster', 'Headless'].includes(accessScope) ||
    (isNative(spec) && /^(NodePort|LoadBalancer)$/i.test(nativeType ?? ''))
  );
}

export function flinkPrivatePorts({ metadata: { name }, spec: written }: FlinkCluster): PrivatePorts {
  const spec = withDefaults(specSchema, written);
  const { jobManager, taskManager } = spec;
  return {
    name: `${name}-flink-ports`,
    // Without `app`, whose value differs between the native modes and the others.
    workload: { cluster: name },
    roles: { label: 'component', values: ['jobmanager', 'taskmanager'] },
    labelsOf: (role) => ({
      ...(role === 'jobmanager' ? jobManager : taskManager).podLabels,
      ...podSelector(name, isNative(spec)),
    }),
    ports: [
      ...Object.values(jobManager.ports),
      ...Object.values(taskManager.ports),
      ...(usesPort(spec, METRICS_RPC_PORT) ? [] : [METRICS_RPC_PORT]),
      ...(servesJars(spec) && checkpointDirectoryOf(spec) ? [JAR_PORT] : []),
      ...PORT_KEYS.flatMap((key) => portsUnder(spec, key)),
    ],
    exposed: isRestExposed(spec) ? [jobManager.ports.ui, ...portsUnder(spec, REST_BIND_KEY)] : [],
    field: spec.networkPolicy,
  };
}
