import type { ServerResponse } from 'node:http';
import { sameJson } from '../schema/json.ts';
import type { ReportWatcher, ReportUpdate } from '../view/live/report-watcher.ts';
import { idOf, type WorkloadSummary } from '../contracts/report.ts';
import { HEARTBEAT_MS, type Message, type ClusterScope } from './protocol.ts';

/** Sends server-sent events until the page goes. */
export function streamTo(
  response: ServerResponse,
  { watcher, scope, focus }: { watcher: ReportWatcher; scope: ClusterScope; focus: string | undefined },
): void {
  let sent = new Map<string, WorkloadSummary>();
  let sentRest: object | undefined;
  let unsent: ReportUpdate | undefined;
  const send = (message: Message): unknown => response.write(`data: ${JSON.stringify(message)}\n\n`);

  // A page that has stopped reading gets one update when it goes on, and no backlog is kept for it.
  function flush(): void {
    if (!unsent || response.writableNeedDrain) return;
    const { workloads, members, warnings } = unsent.report;
    const rest = { members, warnings, outage: unsent.outage };
    const present = new Map(workloads.map((workload) => [idOf(workload), workload]));
    const changed = workloads.filter((workload) => !sameJson(sent.get(idOf(workload)), workload));
    const removed = [...sent.keys()].filter((id) => !present.has(id));
    if (changed.length + removed.length > 0 || !sameJson(rest, sentRest))
      send({ type: 'update', ...rest, changed, removed });
    [sent, sentRest, unsent] = [present, rest, undefined];
  }
  const beat = (): unknown => response.writableNeedDrain || send({ type: 'heartbeat', scope });

  response.writeHead(200, { 'content-type': 'text/event-stream' });
  beat();
  const heart = setInterval(beat, HEARTBEAT_MS);
  const gone = new AbortController();
  response.on('drain', flush).once('close', () => {
    clearInterval(heart);
    gone.abort();
  });
  watcher.listen(focus, gone.signal, (update) => {
    unsent = update;
    flush();
  });
}
