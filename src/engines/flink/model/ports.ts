// The ports that Spillway itself opens in Flink's pods.
import type { IContainerPort } from 'kubernetes-models/v1';
import { repeated } from '../../../schema/spec-findings.ts';
import type { ClusterModel } from './cluster.ts';

/** The port of Flink's internal metrics service. Flink would choose a random one, which no NetworkPolicy could close. */
export const METRICS_RPC_PORT = 6126;

/** Where the guard beside a JobManager serves kept jars. It is far from the ports that Flink's users choose. */
export const JAR_PORT = 26127;
export const JAR_PORT_NAME = 'spillway-jars';

/** Whether the user gives this port to anything in the JobManager's or the TaskManagers' pods. */
export function usesPort({ jobManager, taskManager }: ClusterModel, port: number): boolean {
  return [jobManager, taskManager].some(({ ports, template }) => {
    const declared = template.spec.containers.flatMap((container) => container.ports ?? []);
    return [...Object.values(ports), ...declared.map(({ containerPort }) => containerPort)].includes(port);
  });
}

/** The ports whose number and protocol an earlier one has too. */
export function repeatedPorts<Port extends IContainerPort>(ports: Port[]): Port[] {
  return repeated(ports, ({ containerPort, protocol = 'TCP' }) => `${containerPort}/${protocol}`);
}
