// Aligns, colours and wraps text for a terminal. Anybody may have written it, so control characters are escaped.
import type { Phrase, Tone } from '../view/format.ts';

export interface Span extends Phrase {
  isBold?: boolean;
}

/** Text that is not yet escaped or coloured, so that it can still be measured and cut. */
export type Line = Span[];

interface Screen {
  hasColour: boolean;
  /** Longer lines are cut. */
  columns?: number;
}

/** Control characters, and those that break or reorder a line. */
const UNSAFE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;
const COLOURS: Record<Tone, number> = { good: 32, busy: 33, bad: 31, quiet: 2 };
const GAP = 3;

const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

export const escapeControls = (text: string): string => text.replace(UNSAFE, escape);

/** JSON and YAML have such characters only inside quotes, where an escape stands for the same text. */
export const escapeControlsByLine = (text: string): string => text.split('\n').map(escapeControls).join('\n');

export function hasColour(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
}

/** Pads every cell but the last of its row. */
export function aligned(rows: Span[][], indent = ''): Line[] {
  const widths: number[] = [];
  for (const row of rows)
    row.forEach(
      ({ text }, index) => (widths[index] = Math.max(widths[index] ?? 0, escapeControls(text).length)),
    );
  return rows.map((row) => [
    { text: indent },
    ...row.flatMap((cell, index) => [
      cell,
      { text: ' '.repeat((widths[index] ?? 0) - escapeControls(cell.text).length + GAP) },
    ]),
  ]);
}

function drawLine(line: Line, { hasColour, columns = Infinity }: Screen): string {
  let room = columns;
  const spans = line.map(({ text, tone, isBold }) => {
    const characters = Array.from(escapeControls(text));
    const shown = characters.slice(0, Math.max(0, room)).join('');
    room -= characters.length;
    const codes = [...(isBold ? [1] : []), ...(tone ? [COLOURS[tone]] : [])];
    return hasColour && shown && codes.length > 0 ? `\x1b[${codes.join(';')}m${shown}\x1b[0m` : shown;
  });
  return spans.join('').trimEnd();
}

export const draw = (lines: Line[], screen: Screen): string =>
  lines.map((line) => `${drawLine(line, screen)}\n`).join('');

/** The same text on lines of at most this width, broken at spaces. A path is never broken, so it can be copied. */
export function wrap(text: string, width: number): string[] {
  return text.split('\n').flatMap((paragraph) => {
    const lines: string[] = [];
    for (const word of paragraph.split(' ')) {
      const last = lines.at(-1);
      if (last === undefined || last.length + 1 + word.length > width) lines.push(word);
      else lines[lines.length - 1] = `${last} ${word}`;
    }
    return lines;
  });
}
