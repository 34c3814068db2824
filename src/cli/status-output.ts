// The ways in which `status` shows a report, once or as it changes.
import { toYaml } from '../manifests/yaml-output.ts';
import type { ReportUpdate } from '../view/live/report-watcher.ts';
import { idOf, type StatusReport, type WorkloadSummary } from '../contracts/report.ts';
import { summaryCell, clustersCell } from '../view/format.ts';
import { print, type OutputFormat } from './output.ts';
import { detailLines, overviewLines, workloadTable, type Layout } from './status-text.ts';
import { draw, escapeControls, escapeControlsByLine, hasColour, type Line } from './terminal.ts';

export interface DisplayOptions {
  format: OutputFormat | undefined;
  /** One workload was asked for by name. */
  isDetail: boolean;
  hasNamespaces: boolean;
  /** What to say if there are no workloads. */
  emptyMessage: string;
}

const { stdout, stderr } = process;
const HOME = '\x1b[H';
const CLEAR_LINE = '\x1b[K';
const CLEAR_BELOW = '\x1b[J';

export const say = (line: string): void => print(stderr, `${escapeControls(line)}\n`);

const layoutOf = ({ hasNamespaces }: DisplayOptions): Layout => ({
  now: Date.now(),
  hasNamespaces,
  // In a pipe, a message stays on one line for grep.
  width: (stdout.isTTY && stdout.columns) || Infinity,
});

function linesOf(report: StatusReport, display: DisplayOptions): Line[] {
  const [first] = report.workloads;
  if (!display.isDetail) return overviewLines(report, layoutOf(display));
  return first ? detailLines(first, layoutOf(display)) : [];
}

const printLines = (lines: Line[]): void => print(stdout, draw(lines, { hasColour: hasColour(stdout) }));

const warningsOf = ({ report, outage }: ReportUpdate): string[] =>
  outage === undefined ? report.warnings : [`Cannot reach the cluster, and will keep trying: ${outage}`];

export function showOnce(report: StatusReport, display: DisplayOptions): void {
  if (display.format)
    print(
      stdout,
      escapeControlsByLine(
        display.format === 'yaml' ? toYaml([report]) : `${JSON.stringify(report, null, 2)}\n`,
      ),
    );
  else printLines(linesOf(report, display));
  for (const warning of report.warnings) say(`warning: ${warning}`);
  if (!display.format && report.workloads.length === 0) say(display.emptyMessage);
}

/** Redraws the screen in place, cut to the window's size. */
function redraw(update: ReportUpdate, display: DisplayOptions): void {
  const { report } = update;
  const lines: Line[] = [
    ...warningsOf(update).map((text): Line => [{ text, tone: 'bad' }]),
    ...linesOf(report, display),
    ...(report.workloads.length === 0 && update.outage === undefined
      ? [[{ text: display.emptyMessage }]]
      : []),
  ];
  const room = (stdout.rows || Infinity) - 1;
  const more: Line = [{ text: `… and ${lines.length - room + 1} more lines`, tone: 'quiet' }];
  const shown = lines.length > room ? [...lines.slice(0, room - 1), more] : lines;
  const text = draw(shown, { hasColour: hasColour(stdout), columns: (stdout.columns || Infinity) - 1 });
  print(stdout, HOME + text.replaceAll('\n', `${CLEAR_LINE}\n`) + CLEAR_BELOW);
}

/** A workload's line is printed again when this key changes. Ages are left out, since they always change. */
const changeKeyOf = (workload: WorkloadSummary): string =>
  JSON.stringify([
    workload.health,
    workload.reason,
    clustersCell(workload),
    summaryCell(workload),
    workload.job?.checkpoint?.state,
  ]);

/** As `kubectl get --watch`: the table, then a line for each change. */
function changePrinter(display: DisplayOptions): (report: StatusReport) => void {
  let known = new Map<string, WorkloadSummary>();
  let hasHeading = false;
  return (report) => {
    const present = new Map(report.workloads.map((workload) => [idOf(workload), workload]));
    const gone = [...known]
      .filter(([id]) => !present.has(id))
      .map(([, { kind, namespace, name }]): WorkloadSummary => ({
        kind,
        namespace,
        name,
        health: 'Unknown',
        reason: 'Deleted',
        message: '',
      }));
    const workloads = [...report.workloads, ...gone];
    const [heading = [], ...rows] = workloadTable({ ...report, workloads }, layoutOf(display));
    const changed = rows.filter((_, index) => {
      const workload = workloads[index] as WorkloadSummary;
      const before = known.get(idOf(workload));
      return !before || changeKeyOf(before) !== changeKeyOf(workload);
    });
    known = present;
    if (changed.length === 0) return;
    printLines(hasHeading ? changed : [heading, ...changed]);
    hasHeading = true;
  };
}

function documentPrinter(format: OutputFormat): (report: StatusReport) => void {
  let last = '';
  return (report) => {
    const text = format === 'yaml' ? `---\n${toYaml([report])}` : `${JSON.stringify(report)}\n`;
    if (text !== last) print(stdout, escapeControlsByLine(text));
    last = text;
  };
}

/** Returns what to call with each update, and again as time passes. */
export function startDisplay(display: DisplayOptions): (update: ReportUpdate) => void {
  if (!display.format && stdout.isTTY && process.env.TERM !== 'dumb') {
    // Scrolls what is on the screen away, in place of erasing it.
    print(stdout, '\n'.repeat(stdout.rows || 1));
    return (update) => redraw(update, display);
  }
  const printReport = display.format ? documentPrinter(display.format) : changePrinter(display);
  let last: ReportUpdate | undefined;
  return (update) => {
    // A slow reader gets the newest state when it is ready, and no backlog.
    if (update === last || stdout.writableNeedDrain) return;
    const warnings = warningsOf(update);
    for (const warning of warnings)
      if (!last || !warningsOf(last).includes(warning)) say(`warning: ${warning}`);
    if (last?.outage !== undefined && update.outage === undefined) say('The cluster answers again');
    last = update;
    printReport({ ...update.report, warnings });
  };
}
