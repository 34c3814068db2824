// The ways in which `status` shows a report, once or as it changes.
import { toYaml } from '../manifests/yaml-output.ts';
import type { Sighting } from '../view/live/lookout.ts';
import { idOf, type Report, type Workload } from '../view/model.ts';
import { gist, whereabouts } from '../view/words.ts';
import { print, type OutputFormat } from './output.ts';
import { detailLines, overviewLines, workloadTable, type Layout } from './status-text.ts';
import { draw, harmless, harmlessLines, hasColour, type Line } from './terminal.ts';

export interface Showing {
  format: OutputFormat | undefined;
  /** One workload was asked for by name. */
  isDetail: boolean;
  hasNamespaces: boolean;
  /** What to say if there are no workloads. */
  nothing: string;
}

const { stdout, stderr } = process;
const HOME = '\x1b[H';
const CLEAR_LINE = '\x1b[K';
const CLEAR_BELOW = '\x1b[J';

export const say = (line: string): void => print(stderr, `${harmless(line)}\n`);

const layoutOf = ({ hasNamespaces }: Showing): Layout => ({
  now: Date.now(),
  hasNamespaces,
  // In a pipe, a message stays on one line for grep.
  width: (stdout.isTTY && stdout.columns) || Infinity,
});

function linesOf(report: Report, showing: Showing): Line[] {
  const [first] = report.workloads;
  if (!showing.isDetail) return overviewLines(report, layoutOf(showing));
  return first ? detailLines(first, layoutOf(showing)) : [];
}

const printLines = (lines: Line[]): void => print(stdout, draw(lines, { hasColour: hasColour(stdout) }));

const warningsOf = ({ report, outage }: Sighting): string[] =>
  outage === undefined ? report.warnings : [`Cannot reach the cluster, and will keep trying: ${outage}`];

export function showOnce(report: Report, showing: Showing): void {
  if (showing.format)
    print(
      stdout,
      harmlessLines(showing.format === 'yaml' ? toYaml([report]) : `${JSON.stringify(report, null, 2)}\n`),
    );
  else printLines(linesOf(report, showing));
  for (const warning of report.warnings) say(`warning: ${warning}`);
  if (!showing.format && report.workloads.length === 0) say(showing.nothing);
}

/** Draws over what was there, and no further than the window goes. */
function redraw(sighting: Sighting, showing: Showing): void {
  const { report } = sighting;
  const lines: Line[] = [
    ...warningsOf(sighting).map((text): Line => [{ text, tone: 'bad' }]),
    ...linesOf(report, showing),
    ...(report.workloads.length === 0 && sighting.outage === undefined ? [[{ text: showing.nothing }]] : []),
  ];
  const room = (stdout.rows || Infinity) - 1;
  const more: Line = [{ text: `… and ${lines.length - room + 1} more lines`, tone: 'quiet' }];
  const shown = lines.length > room ? [...lines.slice(0, room - 1), more] : lines;
  const text = draw(shown, { hasColour: hasColour(stdout), columns: (stdout.columns || Infinity) - 1 });
  print(stdout, HOME + text.replaceAll('\n', `${CLEAR_LINE}\n`) + CLEAR_BELOW);
}

/** What makes a line worth printing again. Ages alone do not. */
const essenceOf = (workload: Workload): string =>
  JSON.stringify([
    workload.health,
    workload.reason,
    whereabouts(workload),
    gist(workload),
    workload.job?.checkpoint?.state,
  ]);

/** As `kubectl get --watch`: the table, then a line for each change. */
function changePrinter(showing: Showing): (report: Report) => void {
  let known = new Map<string, Workload>();
  let hasHeading = false;
  return (report) => {
    const present = new Map(report.workloads.map((workload) => [idOf(workload), workload]));
    const gone = [...known]
      .filter(([id]) => !present.has(id))
      .map(([, { kind, namespace, name }]): Workload => ({
        kind,
        namespace,
        name,
        health: 'Unknown',
        reason: 'Deleted',
        message: '',
      }));
    const workloads = [...report.workloads, ...gone];
    const [heading = [], ...rows] = workloadTable({ ...report, workloads }, layoutOf(showing));
    const changed = rows.filter((_, index) => {
      const workload = workloads[index] as Workload;
      const before = known.get(idOf(workload));
      return !before || essenceOf(before) !== essenceOf(workload);
    });
    known = present;
    if (changed.length === 0) return;
    printLines(hasHeading ? changed : [heading, ...changed]);
    hasHeading = true;
  };
}

function documentPrinter(format: OutputFormat): (report: Report) => void {
  let last = '';
  return (report) => {
    const text = format === 'yaml' ? `---\n${toYaml([report])}` : `${JSON.stringify(report)}\n`;
    if (text !== last) print(stdout, harmlessLines(text));
    last = text;
  };
}

/** Returns what to call with each sighting, and again as time passes. */
export function startShowing(showing: Showing): (sighting: Sighting) => void {
  if (!showing.format && stdout.isTTY && process.env.TERM !== 'dumb') {
    // Scrolls what is on the screen away, in place of erasing it.
    print(stdout, '\n'.repeat(stdout.rows || 1));
    return (sighting) => redraw(sighting, showing);
  }
  const printReport = showing.format ? documentPrinter(showing.format) : changePrinter(showing);
  let last: Sighting | undefined;
  return (sighting) => {
    // A slow reader gets the newest state when it is ready, and no backlog.
    if (sighting === last || stdout.writableNeedDrain) return;
    const warnings = warningsOf(sighting);
    for (const warning of warnings)
      if (!last || !warningsOf(last).includes(warning)) say(`warning: ${warning}`);
    if (last?.outage !== undefined && sighting.outage === undefined) say('The cluster answers again');
    last = sighting;
    printReport({ ...sighting.report, warnings });
  };
}
