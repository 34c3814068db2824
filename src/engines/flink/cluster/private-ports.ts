// Flink's REST, RPC, blob and data ports. Whoever reaches one can cancel a job, read its data or run code.
import type { PrivatePorts } from '../../../schema/private-ports.ts';
import { COMPONENTS, isNative, managerOf, type ClusterModel, type Component } from '../model/cluster.ts';
import { servesJars } from '../model/jar.ts';
import { podSelector } from '../model/naming.ts';
import { JAR_PORT, METRICS_RPC_PORT, usesPort } from '../model/ports.ts';
import { checkpointDirectoryOf, propertyOf } from '../model/properties.ts';

const NATIVE_EXPOSURE_KEY = 'kubernetes.rest-service.exposed.type';
const REST_BIND_KEY = 'rest.bind-port';
/** These properties make Flink listen on other ports than the model's. */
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
function portsUnder(model: ClusterModel, key: string): number[] {
  const ranges = [...(propertyOf(model, key) ?? '').matchAll(/(\d+)(?:\s*-\s*(\d+))?/g)];
  return ranges
    .slice(0, PORTS_OF_A_RANGE)
    .flatMap(([, first, last = first]) =>
      Array.from(
        { length: Math.min(Number(last) - Number(first) + 1, PORTS_OF_A_RANGE) },
        (_, offset) => Number(first) + offset,
      ),
    );
}

function isRestExposed(model: ClusterModel): boolean {
  const { type, ingress } = model.exposure;
  const nativeType = propertyOf(model, NATIVE_EXPOSURE_KEY) ?? model.impliedProperties?.[NATIVE_EXPOSURE_KEY];
  return (
    ingress !== undefined ||
    !['ClusterIP', 'Headless'].includes(type) ||
    (isNative(model) && /^(NodePort|LoadBalancer)$/i.test(nativeType ?? ''))
  );
}

export function listPrivatePorts(model: ClusterModel): PrivatePorts {
  const { owner, naming, jobManager, taskManager } = model;
  return {
    name: `${owner.name}-flink-ports`,
    // The other labels differ between the pods of a native cluster and of a standalone one.
    workload: { [naming.clusterLabel]: owner.name },
    roles: { label: 'component', values: COMPONENTS },
    labelsOf: (role) => ({
      ...managerOf(model, role as Component).template.metadata.labels,
      ...podSelector(model),
    }),
    ports: [
      ...Object.values(jobManager.ports),
      ...Object.values(taskManager.ports),
      ...(usesPort(model, METRICS_RPC_PORT) ? [] : [METRICS_RPC_PORT]),
      ...(servesJars(model) && checkpointDirectoryOf(model) ? [JAR_PORT] : []),
      ...PORT_KEYS.flatMap((key) => portsUnder(model, key)),
    ],
    exposed: isRestExposed(model) ? [jobManager.ports.rest, ...portsUnder(model, REST_BIND_KEY)] : [],
    field: model.networkPolicy,
  };
}
