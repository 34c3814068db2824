/** A file, or a line and column in it, both counted from 1. */
export interface FilePosition {
  file: string;
  line?: number;
  column?: number;
}

/** One line of a report on manifests. Only an error fails the command. */
export interface Diagnostic {
  level: 'error' | 'warning' | 'note';
  place: FilePosition;
  message: string;
}

export type DiagnosticSink = (diagnostic: Diagnostic) => void;

/** Ends the reading of one file or document; the others are still read. The message includes the remedy. */
export class UnreadableInput extends Error {
  /** From the start of the document, in UTF-16 units. */
  readonly offset: number;

  constructor(message: string, offset = 0) {
    super(message);
    this.offset = offset;
  }
}

export function formatPosition({ file, line, column }: FilePosition): string {
  return line === undefined ? file : `${file}:${line}:${column}`;
}

/** Finds the line and column of an offset in `text`. */
export function positionFinder(file: string, text: string): (offset: number) => FilePosition {
  const lineStarts = [0];
  for (const { index } of text.matchAll(/\n|\r(?!\n)/g)) lineStarts.push(index + 1);
  return (offset) => {
    let [low, high] = [0, lineStarts.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((lineStarts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return { file, line: low + 1, column: offset - (lineStarts[low] ?? 0) + 1 };
  };
}
