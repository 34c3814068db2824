// Lays out a status report as lines for a terminal.
import type { MemberSummary, StatusReport, WorkloadSummary } from '../contracts/report.ts';
import { sectionsOf, type Section } from '../view/sections.ts';
import {
  age,
  ago,
  CHECKPOINT_ADVICE,
  checkpointPhrase,
  fraction,
  summaryCell,
  HEALTH_TONES,
  isBehindOnCheckpoints,
  isOn,
  isUnprotected,
  memberPhrase,
  referenceTo,
  clustersCell,
  type Phrase,
} from '../view/format.ts';
import { aligned, wrap, type Line, type Span } from './terminal.ts';

export interface Layout {
  now: number;
  hasNamespaces: boolean;
  /** The column at which messages are wrapped. */
  width: number;
}

interface Remark {
  subject: string;
  heading: Phrase;
  message: string;
  advice?: string;
}

/** These conditions are shown in the overview, even for a workload that is ready. */
const URGENT_NOTES = ['DataLost', 'EvictionHeld'];
const NAMES_IN_A_REMARK = 3;

const cell = (text: string | undefined): Span => ({ text: text || '-' });
const title = (text: string): Span => ({ text, isBold: true });
const healthOf = ({ health }: WorkloadSummary): Span => ({ text: health, tone: HEALTH_TONES[health] });

/** Joins the blocks that are not empty, with a blank line between them. */
const blocks = (...all: Line[][]): Line[] =>
  all.filter((lines) => lines.length > 0).flatMap((lines, index) => (index > 0 ? [[], ...lines] : lines));

function paragraph(label: string, text: string, width: number): Line[] {
  return wrap(text, width - label.length).map((line, index) => [
    { text: index === 0 ? label : ' '.repeat(label.length), tone: 'quiet' },
    { text: line },
  ]);
}

function memberTable({ members, workloads }: StatusReport): Line[] {
  if (members.length === 0) return [];
  const row = (member: MemberSummary): Span[] => [
    cell(member.name),
    memberPhrase(member),
    cell(
      workloads.filter((workload) => isOn(workload, member.name)).length +
        (member.leftovers ? ` (+${member.leftovers.count} left behind)` : ''),
    ),
    cell(fraction(member.nodes)),
    cell(member.kubernetesVersion),
    cell(member.taints?.join(',')),
  ];
  return aligned([
    ['MEMBER', 'HEALTH', 'WORKLOADS', 'NODES', 'VERSION', 'TAINTS'].map(title),
    ...members.map(row),
  ]);
}

/** The heading, then a line for each workload. */
export function workloadTable({ members, workloads }: StatusReport, { now, hasNamespaces }: Layout): Line[] {
  const isHub = members.length > 0 || workloads.some(({ placement }) => placement);
  const checkpoint = ({ job }: WorkloadSummary): Span => {
    const phrase = checkpointPhrase(job?.checkpoint);
    return { ...phrase, ...cell(phrase.text) };
  };
  const all: [string, boolean, (workload: WorkloadSummary) => Span][] = [
    ['NAMESPACE', hasNamespaces, ({ namespace }) => cell(namespace)],
    ['NAME', true, (workload) => cell(referenceTo(workload))],
    ['MEMBER', isHub, (workload) => cell(clustersCell(workload))],
    ['HEALTH', true, healthOf],
    ['REASON', true, ({ reason }) => cell(reason)],
    ['CHECKPOINT', true, checkpoint],
    ['AGE', true, ({ creationTime }) => cell(age(creationTime, now))],
    ['DETAIL', true, (workload) => cell(summaryCell(workload))],
  ];
  const columns = all.filter(([, isShown]) => isShown);
  return aligned([
    columns.map(([heading]) => title(heading)),
    ...workloads.map((workload) => columns.map(([, , cellOf]) => cellOf(workload))),
  ]);
}

function leftoversRemark(member: string, { count, names }: NonNullable<MemberSummary['leftovers']>): Remark {
  const more = count > names.length ? ` and ${count - names.length} more` : '';
  return {
    subject: `member ${member}`,
    heading: { text: 'DataLeftBehind', tone: 'busy' },
    message: `The hub has left data here: ${names.join(', ')}${more}`,
    advice: 'Delete it in that member once it is no longer needed.',
  };
}

function* remarksOn({ members, workloads }: StatusReport, { hasNamespaces }: Layout): Generator<Remark> {
  for (const member of members) {
    const { name, health, reason, message, advice } = member;
    if (health !== 'Ready')
      yield { subject: `member ${name}`, heading: { text: reason, tone: 'bad' }, message, advice };
    if (member.leftovers) yield leftoversRemark(name, member.leftovers);
  }
  for (const workload of workloads) {
    const { namespace, health, reason, message, advice, job } = workload;
    const subject = referenceTo(workload) + (hasNamespaces ? ` in ${namespace}` : '');
    if (health !== 'Ready')
      yield { subject, heading: { text: reason, tone: HEALTH_TONES[health] }, message, advice };
    for (const note of workload.notes ?? [])
      if (URGENT_NOTES.includes(note.type))
        yield { subject, heading: { text: note.reason, tone: 'bad' }, message: note.message };
    if (workload.protection && isUnprotected(workload))
      yield {
        subject,
        heading: { text: 'its state would not survive a crash', tone: 'busy' },
        message: workload.protection.crash.message,
        advice: workload.protection.advice,
      };
    const { state, message: cause = 'No checkpoint has completed for several intervals' } =
      job?.checkpoint ?? {};
    if (isBehindOnCheckpoints(workload))
      yield {
        subject,
        heading: { text: 'checkpoints are behind', tone: 'bad' },
        message: cause,
        advice: CHECKPOINT_ADVICE,
      };
    else if (state === 'Unknown')
      yield { subject, heading: { text: 'checkpoint unknown', tone: 'quiet' }, message: cause };
  }
}

/** Workloads with the same remark share one paragraph. */
function remarks(report: StatusReport, layout: Layout): Line[] {
  const groups = new Map<string, Remark & { subjects: string[] }>();
  for (const remark of remarksOn(report, layout)) {
    const key = `${remark.heading.text}\n${remark.message}\n${remark.advice}`;
    const group = groups.get(key) ?? { ...remark, subjects: [] };
    groups.set(key, group);
    group.subjects.push(remark.subject);
  }
  return blocks(
    ...[...groups.values()].map(({ subjects, heading, message, advice }) => {
      const more = subjects.length - NAMES_IN_A_REMARK;
      const names = subjects.slice(0, NAMES_IN_A_REMARK).join(', ') + (more > 0 ? ` and ${more} more` : '');
      return [
        [title(names), { text: ': ' }, heading],
        ...paragraph('  Why:    ', message, layout.width),
        ...(advice ? paragraph('  To do:  ', advice, layout.width) : []),
      ];
    }),
  );
}

export function overviewLines(report: StatusReport, layout: Layout): Line[] {
  const table = report.workloads.length > 0 ? workloadTable(report, layout) : [];
  return blocks(memberTable(report), table, remarks(report, layout));
}

/** Aligns rows, and wraps each last cell with a hanging indent. */
function hanging(rows: Span[][], width: number): Line[] {
  const leads = aligned(
    rows.map((row) => row.slice(0, -1)),
    '  ',
  );
  return leads.flatMap((lead, index) => {
    const last = rows[index]?.at(-1) ?? { text: '' };
    const indent = lead.reduce((sum, { text }) => sum + text.length, 0);
    return wrap(last.text, Math.max(40, width - indent)).map((text, line) => [
      ...(line === 0 ? lead : [{ text: ' '.repeat(indent) }]),
      { ...last, text },
    ]);
  });
}

function sectionLines({ title: heading, progress, facts = [], table }: Section, width: number): Line[] {
  const quiet = (text: string): Span => ({ text, tone: 'quiet' });
  const rows = table
    ? [table.columns.map((column) => quiet(column.toUpperCase())), ...table.rows]
    : facts.map(([label, value]) => [quiet(`${label}:`), value]);
  return [[title(heading), { text: progress ? `: ${progress.label}` : '' }], ...hanging(rows, width)];
}

export function detailLines(workload: WorkloadSummary, { now, width }: Layout): Line[] {
  const { kind, namespace, name, health, reason, message, since, timeline = [] } = workload;
  const advice = workload.advice ?? (isBehindOnCheckpoints(workload) ? CHECKPOINT_ADVICE : undefined);
  const eventRows = timeline.map((each): Span[] => [
    { text: ago(each.time, now), tone: 'quiet' },
    {
      text: each.reason + (each.count ? ` (x${each.count})` : ''),
      tone: each.type === 'Warning' ? 'busy' : undefined,
    },
    { text: each.message },
  ]);
  return blocks(
    [
      [title(`${kind} ${namespace}/${name}`)],
      [
        { text: '  Health: ', tone: 'quiet' },
        healthOf(workload),
        { text: ` (${reason})${since ? `, for ${age(since, now)}` : ''}` },
      ],
      ...paragraph(health === 'Ready' ? '          ' : '  Why:    ', message, width),
      ...(advice ? paragraph('  To do:  ', advice, width) : []),
    ],
    ...sectionsOf(workload, now).map((section) => sectionLines(section, width)),
    eventRows.length > 0 ? [[title('Timeline')], ...hanging(eventRows, width)] : [],
  );
}
