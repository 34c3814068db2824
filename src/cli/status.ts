// `spillway status`: shows workloads once, or as they change.
import { childStop } from '../kube/backoff.ts';
import { ENGINE_KINDS } from '../operator/kinds.ts';
import { kindLabelOf } from '../schema/group-kind.ts';
import { outageIn } from '../view/listing.ts';
import { readReport } from '../view/live/read-report.ts';
import type { ReportUpdate } from '../view/live/report-watcher.ts';
import type { ReportSource } from '../view/live/source.ts';
import { idOf } from '../contracts/report.ts';
import { parseReference } from './connection.ts';
import type { OutputFormat } from './output.ts';
import { say, showOnce, startDisplay, type DisplayOptions } from './status-output.ts';
import { withViewClients, type ViewFlags } from './view-clients.ts';

export interface StatusFlags extends ViewFlags {
  output?: OutputFormat;
  watch?: boolean;
  exitCode?: boolean;
}

const EXIT = { shown: 0, failed: 1, notReady: 2 };
const FRAME_MS = 500;

function selectionOf(reference: string | undefined): Pick<ReportSource, 'kinds' | 'name'> {
  if (reference === undefined) return { kinds: ENGINE_KINDS.map(({ resource }) => resource) };
  const { kind, name } = parseReference(reference, ENGINE_KINDS) ?? {};
  const known = ENGINE_KINDS.map(({ resource }) => kindLabelOf(resource).toLowerCase()).join(', ');
  if (!kind) throw new Error(`"${reference}" is not KIND or KIND/NAME; the kinds are ${known}`);
  if (name !== undefined && !/^[a-z0-9][-a-z0-9.]*$/.test(name))
    throw new Error(`"${name}" is not a name that a ${kind.resource.kind} can have`);
  return { kinds: [kind.resource], name };
}

async function reportOnce(
  source: ReportSource,
  display: DisplayOptions,
  { server, exitCode }: { server: string; exitCode?: boolean },
): Promise<number> {
  const { report, listings } = await readReport(source);
  const fail = (...messages: string[]): number => {
    for (const message of messages) say(`error: ${message}`);
    return EXIT.failed;
  };
  const outage = outageIn(listings);
  if (outage !== undefined) return fail(`cannot read from ${server}: ${outage}`);
  if (listings.workloads.every(({ failure }) => failure)) return fail(...report.warnings);
  if (display.isDetail && report.workloads.length === 0) return fail(display.emptyMessage);

  showOnce(report, display);
  const all = [...listings.workloads, listings.bindings, listings.clusters];
  if (all.some(({ failure }) => failure?.type === 'failed')) return EXIT.failed;
  const shown = [...(display.isDetail ? [] : report.members), ...report.workloads];
  return exitCode && shown.some(({ health }) => health !== 'Ready') ? EXIT.notReady : EXIT.shown;
}

async function watch(source: ReportSource, display: DisplayOptions, signal: AbortSignal): Promise<number> {
  const { ReportWatcher } = await import('../view/live/report-watcher.ts');
  const stop = childStop(signal);
  // A closed pipe, as after `head`, ends the watch.
  process.stdout.once('error', () => stop.abort());
  const { kinds, namespace = '', name } = source;
  const watcher = new ReportWatcher(source);
  let latest: ReportUpdate | undefined;
  const id = name && kinds[0] && idOf({ kind: kindLabelOf(kinds[0]), namespace, name });
  watcher.listen(id, stop.signal, (update) => (latest = update));
  const show = startDisplay(display);
  const frames = setInterval(() => latest && show(latest), FRAME_MS);
  await watcher.run(stop.signal).finally(() => clearInterval(frames));
  return EXIT.shown;
}

/** Returns the exit code. Only a watch takes over Ctrl-C. */
export function statusCommand(
  reference: string | undefined,
  flags: StatusFlags,
  stopSignal: () => AbortSignal,
): Promise<number> {
  const selection = selectionOf(reference);
  if (selection.name && flags.allNamespaces)
    throw new Error(`${reference} cannot be found by name in all namespaces; name its own with -n`);
  return withViewClients(flags, (clients, connection) => {
    const namespace = flags.allNamespaces ? undefined : connection.namespace;
    const source = { ...clients, ...selection, namespace };
    const where = namespace ? `namespace ${namespace}` : 'any namespace';
    const what = reference === undefined ? 'workloads' : selection.kinds[0]?.plural;
    const display = {
      format: flags.output,
      isDetail: selection.name !== undefined,
      hasNamespaces: namespace === undefined,
      emptyMessage: selection.name
        ? `${selection.kinds[0]?.kind} ${selection.name} is not in ${where}`
        : `No ${what} in ${where}${namespace ? '; -A looks in all' : ''}`,
    };
    return flags.watch
      ? watch(source, display, stopSignal())
      : reportOnce(source, display, { server: connection.access.server, exitCode: flags.exitCode });
  });
}
