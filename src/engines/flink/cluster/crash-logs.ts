// Reads the logs of containers that have crashed. A pod's status has only their last 2 KB, which is less than
// one of Flink's stack traces. A native JobManager deletes a TaskManager that has crashed, so its log is read for those.
import { pathOf, type KubeClient } from '../../../kube/client.ts';
import { lastExitOf, type ContainerStatus, type Pod } from '../../../kube/pods.ts';
import { PODS } from '../../../kube/resources.ts';
import { readText } from '../../../kube/transport.ts';
import type { YieldWorker } from '../../../runtime/controller/queue.ts';
import { keyOf, type KubeObject } from '../../../schema/object.ts';
import { fatalErrorIn, taskManagerFailureIn } from '../client/crash-cause.ts';
import { hasEnded, type JobManagerReport } from '../lifecycle/report.ts';
import { containerOf, flinkContainerOf, hasReport } from '../pod-state.ts';
import { SUBMITTER_CONTAINER } from '../render/client-pods.ts';
import { NATIVE_CONTAINER } from '../render/manager-pods.ts';

const TAIL_LINES = 2000;
const MAX_BYTES = 2 ** 20;
const TIMEOUT_MS = 5000;
/** The time between two looks at the log of a JobManager whose tasks do not run, and before the first. */
const REREAD_MS = 15_000;

interface Reading {
  yieldWorker: YieldWorker;
  redactor: (text: string) => string;
}

interface Crash {
  /** Stays the same for as long as this is the container's last exit. */
  id: string;
  pod: Pod;
  container: ContainerStatus;
}

function crashIn(pod: Pod): Crash | undefined {
  const container = flinkContainerOf(pod) ?? containerOf(pod, SUBMITTER_CONTAINER);
  const exit = lastExitOf(container);
  if (!container || container.ready || !exit?.exitCode || exit.reason === 'OOMKilled' || hasReport(container))
    return undefined;
  return { id: `${pod.metadata.uid}/${exit.containerID}/${exit.finishedAt}`, pod, container };
}

export class CrashLogs {
  readonly #client: Pick<KubeClient, 'exchange'>;
  /** By cluster, and then by crash. A crash whose log told nothing is there too, so that each log is read once. */
  readonly #causes = new Map<string, Map<string, string | undefined>>();
  /** By cluster, while its job's tasks are down: when its JobManager's log was last read, and what that told. */
  readonly #waits = new Map<string, { readMs: number; cause?: string }>();

  constructor(client: Pick<KubeClient, 'exchange'>) {
    this.#client = client;
  }

  /** Status names only the first pod of a component that is in trouble, so no other's log is read. This never throws. */
  async read({ metadata }: KubeObject, pods: Pod[], { yieldWorker, redactor }: Reading): Promise<void> {
    const known = this.#causes.get(keyOf(metadata));
    const crashes = pods.flatMap((pod) => crashIn(pod) ?? []);
    const causes = new Map<string, string | undefined>();
    for (const crash of crashes) {
      const isFirst = crashes.find(({ container }) => container.name === crash.container.name) === crash;
      if (known?.has(crash.id)) causes.set(crash.id, known.get(crash.id));
      else if (isFirst) {
        const { pod, container } = crash;
        const log = await yieldWorker(
          this.#logOf(pod, container.name, { previous: !container.state?.terminated }),
        );
        causes.set(crash.id, fatalErrorIn(redactor(log)));
      }
    }
    if (causes.size > 0) this.#causes.set(keyOf(metadata), causes);
    else this.#causes.delete(keyOf(metadata));
  }

  /** The report of a native JobManager, with why its job has no TaskManagers to run on, if its log says. */
  async withTaskManagerFailure(
    { metadata }: KubeObject,
    report: JobManagerReport,
    jobManagers: Pod[],
    { yieldWorker, redactor, now }: Reading & { now: number },
  ): Promise<JobManagerReport> {
    const key = keyOf(metadata);
    if (report.type !== 'answered' || !report.job || report.job.tasksRunning || hasEnded(report.job)) {
      this.#waits.delete(key);
      return report;
    }
    let wait = this.#waits.get(key) ?? { readMs: now };
    if (now - wait.readMs >= REREAD_MS) {
      // Only the leader has anything to tell, and nothing here says which that is.
      const reads = jobManagers.map((pod) => this.#logOf(pod, NATIVE_CONTAINER, { sinceSeconds: 120 }));
      const logs = await yieldWorker(Promise.all(reads));
      wait = { readMs: now, cause: logs.map((log) => taskManagerFailureIn(redactor(log))).find(Boolean) };
    }
    this.#waits.set(key, wait);
    return wait.cause ? { ...report, failure: wait.cause } : report;
  }

  /** The pod as if its container had reported that cause itself. */
  withCause({ metadata }: KubeObject, pod: Pod): Pod {
    const crash = crashIn(pod);
    const cause = crash && this.#causes.get(keyOf(metadata))?.get(crash.id);
    if (!cause) return pod;
    const { container } = crash;
    const terminated = { exitCode: 1, ...lastExitOf(container), message: JSON.stringify({ message: cause }) };
    const told = { ...container, [container.state?.terminated ? 'state' : 'lastState']: { terminated } };
    const containerStatuses = pod.status?.containerStatuses?.map((each) =>
      each === container ? told : each,
    );
    return { ...pod, status: { ...pod.status, containerStatuses } };
  }

  forget(key: string): void {
    this.#causes.delete(key);
    this.#waits.delete(key);
  }

  /** Empty if the log cannot be had: the right to read logs is optional, and the node may be away. */
  #logOf(
    pod: Pod,
    container: string,
    part: { previous: boolean } | { sinceSeconds: number },
  ): Promise<string> {
    const path = pathOf(
      PODS,
      { ...pod.metadata, subresource: 'log' },
      {
        container,
        ...part,
        tailLines: TAIL_LINES,
        limitBytes: MAX_BYTES,
      },
    );
    return this.#client
      .exchange({ method: 'GET', path, timeoutMs: TIMEOUT_MS }, async ({ statusCode, body }) => {
        const text = await readText(body, 2 * MAX_BYTES);
        return statusCode === 200 ? text : '';
      })
      .catch(() => '');
  }
}
