// `spillway plan`: reads the manifests, has `src/preview` plan them, and prints the result.
import { APIS } from '../apis/index.ts';
import { toJson } from '../schema/json.ts';
import { isNamespaceName, NAMESPACE_RULE } from '../manifests/metadata.ts';
import type { Difference } from '../preview/difference.ts';
import type { ApplyMode } from '../preview/dry-apply.ts';
import type { PlanItem } from '../preview/item.ts';
import { planAll } from '../preview/plan.ts';
import type { Tone } from '../view/format.ts';
import { connected, type ClusterFlags } from './connection.ts';
import { print, printResult, type OutputFormat } from './output.ts';
import { validateManifests } from './validate-manifests.ts';
import { draw, hasColour, type Line } from './terminal.ts';

export interface PlanFlags extends ClusterFlags, ApplyMode {
  filename?: string[];
  flinkDefaults?: string;
  output?: OutputFormat;
  exitCode?: boolean;
  serviceRoute: 'auto' | 'direct' | 'proxy';
}

const TALLIES: Record<PlanItem['action'], string> = {
  Create: 'to create',
  Update: 'to update',
  None: 'unchanged',
  Refused: 'refused',
  Unknown: 'unknown',
};

function toneOf({ action, isDisruptive }: PlanItem): Tone {
  if (action === 'Refused' || action === 'Unknown') return 'bad';
  return isDisruptive ? 'busy' : action === 'None' ? 'quiet' : 'good';
}

function diffLines({ path, before, after }: Difference): Line[] {
  const side = (sign: string, value: unknown, tone: Tone): Line[] => {
    if (value === undefined) return [];
    const isText = typeof value === 'string' && value.includes('\n');
    const texts = isText ? value.replace(/\n$/, '').split('\n') : [toJson(value)];
    return texts.map((text) => [{ text: `    ${sign} ${path}: ${text}`, tone }]);
  };
  return [...side('-', before, 'bad'), ...side('+', after, 'good')];
}

function section(title: string, lines: Line[]): Line[] {
  return lines.length > 0 ? [[{ text: `  ${title}:` }], ...lines] : [];
}

function itemLines(item: PlanItem): Line[] {
  const { kind, namespace, name, summary, steps, diff, children, notes } = item;
  const [headline = '', ...more] = summary.split('\n');
  const indented = (text: string): Line[] => text.split('\n').map((line) => [{ text: `    ${line}` }]);
  const changes = children.map(({ action, kind: childKind, name: childName, fields = [] }) =>
    indented(
      `${action.padEnd(7)} ${childKind} ${childName}${fields.length > 0 ? ` (${fields.join(', ')})` : ''}`,
    ),
  );
  return [
    [
      { text: `${kind} ${namespace ? `${namespace}/` : ''}${name}: `, isBold: true },
      { text: headline, tone: toneOf(item) },
    ],
    ...more.flatMap(indented),
    ...section(
      'Steps',
      steps.flatMap((step, index) => indented(`${index + 1}. ${step}`)),
    ),
    ...section('Diff', diff.flatMap(diffLines)),
    ...section('Children', changes.flat()),
    ...section('Notes', notes.flatMap(indented)),
  ];
}

function planLines(items: PlanItem[]): Line[] {
  const counts = Object.entries(TALLIES).flatMap(([action, words]) => {
    const { length } = items.filter((item) => item.action === action);
    return length > 0 ? `${length} ${words}` : [];
  });
  const disrupted = items.filter((item) => item.isDisruptive).length;
  const total = `${counts.join(', ') || "none of Spillway's kinds"}${disrupted ? `; ${disrupted} with a restart or a stop` : ''}`;
  const blocks = items.map(itemLines).flatMap((lines) => (lines.length > 1 ? [...lines, []] : lines));
  return [...blocks, [{ text: `Plan: ${total}. Nothing was changed.` }]];
}

/** Returns the exit code. */
export async function planCommand(operands: string[], flags: PlanFlags): Promise<number> {
  const files = [...(flags.filename ?? []), ...operands];
  if (files.length === 0) throw new Error('name the manifests, with -f FILE');
  if (flags.namespace !== undefined && !isNamespaceName(flags.namespace))
    throw new Error(`--namespace ${NAMESPACE_RULE}`);
  if (!flags.serverSide && (flags.forceConflicts || flags.fieldManager !== 'kubectl'))
    throw new Error('--field-manager and --force-conflicts go with --server-side; add that');
  const { errors, entries } = await validateManifests(files, process.stderr, flags);
  if (entries.length === 0) return 1;

  const items = await connected(flags, (connection) => {
    const isDirect =
      flags.serviceRoute === 'auto' ? connection.access.inCluster : flags.serviceRoute === 'direct';
    return planAll(entries, { ...flags, ...connection, apis: APIS, isDirect });
  });
  if (flags.output) printResult({ items }, flags.output);
  else print(process.stdout, draw(planLines(items), { hasColour: hasColour(process.stdout) }));
  const has = (...actions: PlanItem['action'][]): boolean =>
    items.some(({ action }) => actions.includes(action));
  if (errors > 0 || has('Refused', 'Unknown')) return 1;
  return flags.exitCode && has('Create', 'Update') ? 2 : 0;
}
