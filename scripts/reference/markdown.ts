export const code = (text: string): string => `\`${text}\``;

/** Plain text, kept from being read as emphasis, a link or HTML. */
export const prose = (text: string): string => text.replace(/[\\*<[`]|(?<!\w)_/g, '\\$&');

export function table(head: string[], rows: string[][]): string {
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll('|', '\\|').replaceAll('\n', ' ')).join(' | ')} |`;
  return [head, head.map(() => '---'), ...rows].map(line).join('\n');
}

/** As GitHub makes it from a heading's text. */
export const anchorOf = (heading: string): string =>
  heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N}\p{M} _-]/gu, '')
    .replaceAll(' ', '-');
