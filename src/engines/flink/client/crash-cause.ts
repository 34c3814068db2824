// Finds why a Flink process ended in its log. The last error there is rarely the cause: as Flink stops, it
// closes the class loader of its RPC system under threads that still run, and they all fail too.
import { exceptionsIn, rootCause, shortened } from './root-cause.ts';

/** The start of a log entry: a time, a level, or what the JVM and Flink's client print without either. */
const ENTRY_START =
  /^(?=\W?(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d|\W?(?:DEBUG|INFO|WARN|ERROR|FATAL)\b|Exception in thread "| ?The program finished with)/m;
const SIGNAL = /RECEIVED SIGNAL \d+: (SIG[A-Z]+)/;
/** How Flink announces that it gives up. */
const FATAL =
  /application status FAILED|Could not (?:start cluster entrypoint|create application program)|Fatal error occurred|Terminating TaskManagerRunner with exit code|TaskManager initialization failed|FATAL: Thread|^Exception in thread "main"|The program finished with/;
const SHUTDOWN_THREAD = /[Tt]hread ['"][^'"]*shutdown.?hook/i;
const RPC_CLASS_GONE =
  /(?:ClassNotFoundException|NoClassDefFoundError): (?:org.apache.pekko|akka|scala|org.jboss.netty|io.netty|com.typesafe)\b/;
const RPC_FRAME = /ComponentClassLoader|flink-rpc-akka/;
/** Exceptions whose own message says nothing of what was being done. */
const VAGUE = /^[\w.]+\.(?:Timeout|Interrupted|NullPointer|EOF)Exception\b/;

const headOf = (entry: string): string => entry.split('\n', 1)[0] ?? '';

const isShutdownNoise = (entry: string): boolean =>
  SHUTDOWN_THREAD.test(headOf(entry)) ||
  /^\s+at .*\b(?:CoordinatedShutdown|ShutdownHookUtil)\b/m.test(entry) ||
  (RPC_CLASS_GONE.test(entry) && RPC_FRAME.test(entry));

function thrownIn(entry: string): string | undefined {
  const chain = exceptionsIn(entry.replace('. Diagnostics ', '\n'));
  const [root, outer] = chain.reverse();
  const doing = root && VAGUE.test(root) ? /: (.+)/.exec(outer ?? '')?.[1] : undefined;
  return root && shortened(doing && !doing.includes(root) ? `${doing}: ${root}` : root);
}

/** The first thing that Flink itself gave as its reason to stop. Whatever follows is a consequence. */
export function fatalErrorIn(log: string): string | undefined {
  for (const entry of log.split(ENTRY_START)) {
    const signal = SIGNAL.exec(headOf(entry))?.[1];
    if (signal) return `it was told to stop (${signal}), as happens when its liveness probe fails`;
    const thrown = FATAL.test(headOf(entry)) && !isShutdownNoise(entry) ? thrownIn(entry) : undefined;
    if (thrown) return thrown;
  }
  return undefined;
}

/** Finds the cause in the end of a log, which is all that the kubelet keeps, and which may begin in mid-entry. */
export function crashCauseIn(tail: string): string {
  const entries = tail.split(ENTRY_START);
  const telling = entries.filter((entry) => !isShutdownNoise(entry));
  const thrown = fatalErrorIn(tail) ?? telling.map(thrownIn).findLast(Boolean);
  if (thrown) return thrown;
  return telling.length < entries.length
    ? 'errors from Flink\'s shutdown hide the cause; "kubectl logs --previous" shows it, further up'
    : rootCause(tail);
}

/** The last that a native JobManager has logged of a TaskManager that it could not make, or that has crashed. */
export function taskManagerFailureIn(log: string): string | undefined {
  for (const entry of log.split(ENTRY_START).reverse()) {
    const refusal =
      /Could not create pod \S+, exception: (?:.*? Message: )?(.*?)(?:\. Received status|$)/.exec(
        headOf(entry),
      )?.[1];
    // Each attempt's pod has another name, which would change the status every time.
    if (refusal)
      return shortened(
        `Flink cannot create a TaskManager: ${refusal.replace(/ "[^"]*-taskmanager-\d+-\d+"/g, '')}`,
      );
    const exit = /Worker \S+ is terminated\. .*?([\w-]+)\(exitCode=([1-9]\d*), reason=(\w+)/.exec(
      headOf(entry),
    );
    if (!exit) continue;
    // Flink quotes the end of the container's log, whose entries read like its own.
    const [, tail = ''] =
      /, message=(.*?)\)(?:\], pod status|,[\w-]+\(exitCode|\]$)/ms.exec(log.slice(log.lastIndexOf(entry))) ??
      [];
    const cause = exit[3] === 'OOMKilled' ? 'it ran out of memory' : crashCauseIn(tail);
    return `a TaskManager's container ${exit[1]} exited with code ${exit[2]}: ${cause}`;
  }
  return undefined;
}
