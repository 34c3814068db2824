// Reads the server's stream of updates, and reconnects when it ends.
import { useEffect, useState } from 'preact/hooks';
import { idOf, type MemberSummary, type WorkloadSummary } from '../../contracts/report.ts';
import { FOCUS_PARAMETER, HEARTBEAT_MS, STREAM_PATH, type Message, type ClusterScope } from '../protocol.ts';
import { fetchWithToken } from './token.ts';

export interface Feed {
  scope?: ClusterScope;
  /** Undefined until the first update. */
  workloads?: ReadonlyMap<string, WorkloadSummary>;
  members: MemberSummary[];
  warnings: string[];
  /** The server cannot reach the cluster. */
  outage?: string;
  /** The page gets nothing from the server. */
  isDisconnected: boolean;
  /** The server has refused the page's token. */
  isUnauthorized?: boolean;
}

const NOTHING: Feed = { members: [], warnings: [], isDisconnected: false };
const RETRY_MS = 2000;
const SILENCE_MS = 2.5 * HEARTBEAT_MS;
/** A delay before a workload's stream opens, so that holding down an arrow key does not open one for each row. */
const SETTLE_MS = 120;

/** Resolves to the HTTP status when the stream ends. An EventSource could neither send the token nor tell that. */
async function readStream(
  url: string,
  signal: AbortSignal,
  receive: (message: Message) => void,
): Promise<number> {
  const { ok, status, body } = await fetchWithToken(url, signal);
  if (!ok || !body) return status;
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let chunk = await reader.read(); !chunk.done && !signal.aborted; chunk = await reader.read()) {
    const events = (rest + chunk.value).split('\n\n');
    rest = events.pop() ?? '';
    for (const event of events) receive(JSON.parse(event.slice('data: '.length)) as Message);
  }
  return status;
}

/** Keeps a stream open while the page can be seen, as a browser has only six connections for all its tabs. */
function connect(url: string, change: (next: (feed: Feed) => Feed) => void, delayMs: number): () => void {
  let stream: AbortController | undefined;
  let timer: number | undefined;
  const later = (work: () => void, ms: number): void => {
    clearTimeout(timer);
    timer = setTimeout(work, ms);
  };
  function close(): void {
    clearTimeout(timer);
    stream?.abort();
  }
  function fail(status?: number): void {
    close();
    change((feed) => ({ ...feed, isDisconnected: true, isUnauthorized: status === 401 }));
    later(open, RETRY_MS);
  }
  function open(): void {
    close();
    if (document.hidden) return;
    let known = new Map<string, WorkloadSummary>();
    later(fail, SILENCE_MS);
    const { signal } = (stream = new AbortController());
    void readStream(url, signal, receive)
      .catch(() => undefined)
      .then((status) => signal.aborted || fail(status));

    function receive(message: Message): void {
      later(fail, SILENCE_MS);
      // What is shown stays marked as old until an update replaces it.
      if (message.type === 'heartbeat')
        return change((feed) => ({
          ...feed,
          scope: message.scope,
          isDisconnected: feed.isDisconnected && !!feed.workloads,
          isUnauthorized: false,
        }));
      const { changed, removed, members, warnings, outage } = message;
      const workloads = (known = new Map(known));
      for (const id of removed) workloads.delete(id);
      for (const workload of changed) workloads.set(idOf(workload), workload);
      change(({ scope }) => ({ scope, workloads, members, warnings, outage, isDisconnected: false }));
    }
  }
  later(open, delayMs);
  document.addEventListener('visibilitychange', open);
  return () => {
    document.removeEventListener('visibilitychange', open);
    close();
  };
}

/** Follows every workload, or with an id that one in full. A component must not change its id. */
export function useFeed(id?: string): Feed {
  const [feed, setFeed] = useState(NOTHING);
  useEffect(() => {
    if (id === undefined) return connect(STREAM_PATH, setFeed, 0);
    return connect(`${STREAM_PATH}?${FOCUS_PARAMETER}=${encodeURIComponent(id)}`, setFeed, SETTLE_MS);
  }, [id]);
  return feed;
}

export function useNow(): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return now;
}
