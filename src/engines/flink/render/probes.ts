// The probes of a JobManager's or a TaskManager's container.
import type { IContainer, IProbe } from 'kubernetes-models/v1';
import type { Settings } from '../../../runtime/settings/settings.ts';
import type { ManagerSpec } from '../model/spec.ts';

/** For a slow node, and a guard that waits for its store or for an earlier JobManager. */
const START_SECONDS = 1800;
/** Readiness is not probed until the start is over, so this delays every launch. */
const START_PERIOD_SECONDS = 2;

function probe(port: number, defaults: IProbe, own: IProbe = {}): IProbe {
  const hasHandler = own.exec ?? own.httpGet ?? own.grpc ?? own.tcpSocket;
  return {
    ...(!hasHandler && { tcpSocket: { port } }),
    initialDelaySeconds: 5,
    timeoutSeconds: 10,
    ...defaults,
    ...own,
  };
}

/** It holds the liveness probe off until that would first pass, and never gives up sooner than that would. */
function startupProbe(liveness: IProbe, seconds: number): IProbe {
  const { initialDelaySeconds = 0, periodSeconds, failureThreshold, ...check } = liveness;
  // Kubernetes reads a zero as its default.
  const patience = Math.max(seconds, initialDelaySeconds + (periodSeconds || 10) * (failureThreshold || 3));
  return {
    ...check,
    periodSeconds: START_PERIOD_SECONDS,
    failureThreshold: Math.min(Math.ceil(patience / START_PERIOD_SECONDS), 2 ** 31 - 1),
  };
}

export function renderProbes(manager: ManagerSpec, { jarSeconds }: Settings): Partial<IContainer> {
  const { ports, readinessProbe, leaseSeconds = 0 } = manager as ManagerSpec & { leaseSeconds?: number };
  const livenessProbe = probe(ports.rpc, { periodSeconds: 60, failureThreshold: 5 }, manager.livenessProbe);
  return {
    startupProbe: startupProbe(livenessProbe, START_SECONDS + jarSeconds + leaseSeconds),
    livenessProbe,
    readinessProbe: probe(ports.rpc, { periodSeconds: 5, failureThreshold: 60 }, readinessProbe),
  };
}
