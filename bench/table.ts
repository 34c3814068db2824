import type { Figure } from './row.ts';

const round = (value: number): number => Number(value >= 100 ? value.toFixed(0) : value.toPrecision(3));

function cellsOf(work: string, { name, value, unit, atMost }: Figure): string[] {
  const amount = (number: number): string => `${round(number)} ${unit}`.trim();
  const target = atMost === undefined ? '' : `${amount(atMost)}: ${value <= atMost ? 'met' : 'MISSED'}`;
  return [work, name, amount(value), target];
}

/** Markdown, ready for docs/performance.md. */
export function formatTable(rows: { name: string; figures: Figure[] }[]): string {
  const head = ['Work', 'Figure', 'Measured', 'Target'];
  const body = rows.flatMap(({ name, figures }) => figures.map((figure) => cellsOf(name, figure)));
  const widths = head.map((_, i) => Math.max(...[head, ...body].map((cells) => cells[i]?.length ?? 0)));
  return [head, widths.map((width) => '-'.repeat(width)), ...body]
    .map((cells) => `| ${cells.map((cell, i) => cell.padEnd(widths[i] ?? 0)).join(' | ')} |`)
    .join('\n');
}
