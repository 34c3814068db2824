// The probes of a JobManager's or a TaskManager's container.
import type { IContainer, IProbe } from 'kubernetes-models/v1';
import type { Settings } from '../../../runtime/settings/settings.ts';
import { mainContainerOf, type ManagerModel } from '../model/cluster.ts';

/** The time that a start may take, with a slow node and a guard that waits for its store or an earlier JobManager. */
const START_SECONDS = 1800;
/** The startup probe's period. Readiness is not probed until the start is over, so a longer one delays every launch. */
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

/** The startup probe holds the liveness probe off until Flink is up, and never gives up sooner than that would. */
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

export function renderProbes(
  manager: ManagerModel & { leaseSeconds?: number },
  { jarSeconds }: Settings,
): Partial<IContainer> {
  const { ports, leaseSeconds = 0 } = manager;
  const own = mainContainerOf(manager);
  const livenessProbe = probe(ports.rpc, { periodSeconds: 60, failureThreshold: 5 }, own.livenessProbe);
  return {
    startupProbe: own.startupProbe ?? startupProbe(livenessProbe, START_SECONDS + jarSeconds + leaseSeconds),
    livenessProbe,
    readinessProbe: probe(ports.rpc, { periodSeconds: 5, failureThreshold: 60 }, own.readinessProbe),
  };
}
