// The page's end of a stream.
import { useEffect, useState } from 'preact/hooks';
import { idOf, type Member, type Workload } from '../../view/model.ts';
import { FOCUS_PARAMETER, HEARTBEAT_MS, STREAM_PATH, type Message, type Origin } from '../protocol.ts';

export interface Feed {
  origin?: Origin;
  /** Undefined until the first update. */
  workloads?: ReadonlyMap<string, Workload>;
  members: Member[];
  warnings: string[];
  /** The server cannot reach the cluster. */
  outage?: string;
  /** The page cannot reach the server. */
  isDisconnected: boolean;
}

const NOTHING: Feed = { members: [], warnings: [], isDisconnected: false };
const RETRY_MS = 2000;
const SILENCE_MS = 2.5 * HEARTBEAT_MS;
/** So that holding down an arrow key opens no stream for each row. */
const SETTLE_MS = 120;

/** Keeps a stream open while the page can be seen, as a browser has only six connections for all its tabs. */
function connect(url: string, change: (next: (feed: Feed) => Feed) => void, delayMs: number): () => void {
  let source: EventSource | undefined;
  let timer: number | undefined;
  const later = (work: () => void, ms: number): void => {
    clearTimeout(timer);
    timer = setTimeout(work, ms);
  };
  function close(): void {
    clearTimeout(timer);
    source?.close();
  }
  function fail(): void {
    close();
    change((feed) => ({ ...feed, isDisconnected: true }));
    later(open, RETRY_MS);
  }
  function open(): void {
    close();
    if (document.hidden) return;
    let known = new Map<string, Workload>();
    later(fail, SILENCE_MS);
    source = new EventSource(url);
    source.addEventListener('error', fail);
    source.addEventListener('message', ({ data }: MessageEvent<string>) => {
      later(fail, SILENCE_MS);
      const message = JSON.parse(data) as Message;
      // What is shown stays marked as old until an update replaces it.
      if (message.type === 'heartbeat')
        return change((feed) => ({
          ...feed,
          origin: message.origin,
          isDisconnected: feed.isDisconnected && !!feed.workloads,
        }));
      const { changed, removed, members, warnings, outage } = message;
      const workloads = (known = new Map(known));
      for (const id of removed) workloads.delete(id);
      for (const workload of changed) workloads.set(idOf(workload), workload);
      change(({ origin }) => ({ origin, workloads, members, warnings, outage, isDisconnected: false }));
    });
  }
  later(open, delayMs);
  document.addEventListener('visibilitychange', open);
  return () => {
    document.removeEventListener('visibilitychange', open);
    close();
  };
}

/** Of every workload, or of this one in full. A component keeps to one id. */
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
