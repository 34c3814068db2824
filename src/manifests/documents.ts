// kubectl cuts a file into documents before it parses any, so one broken document hides no other.

export interface DocumentText {
  format: 'yaml' | 'json';
  /** Where the document starts in its file. */
  offset: number;
  text: string;
}

/** The end of the string whose opening quote is at `start`. */
function endOfString(text: string, start: number): number {
  let index = start + 1;
  while (index < text.length && text[index] !== '"') index += text[index] === '\\' ? 2 : 1;
  return index;
}

/** Cuts after each bracket that closes a top-level value. */
function splitJson(text: string): DocumentText[] {
  const documents: DocumentText[] = [];
  const add = (start: number, end: number): void => {
    const piece = text.slice(start, end).trimStart();
    if (piece !== '') documents.push({ format: 'json', offset: end - piece.length, text: piece });
  };
  let [start, depth] = [0, 0];
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (character === '"') index = endOfString(text, index);
    else if (character === '{' || character === '[') depth++;
    else if ((character === '}' || character === ']') && --depth === 0) {
      add(start, index + 1);
      start = index + 1;
    }
  }
  add(start, text.length);
  return documents;
}

/** Cuts at each line that is `---`, alone or with a comment. */
function splitYaml(text: string): DocumentText[] {
  const documents: DocumentText[] = [];
  let offset = 0;
  for (const separator of text.matchAll(/(?<=^|\n)---[ \t\r]*(#[^\n]*)?(\n|$)/g)) {
    documents.push({ format: 'yaml', offset, text: text.slice(offset, separator.index) });
    offset = separator.index + separator[0].length;
  }
  documents.push({ format: 'yaml', offset, text: text.slice(offset) });
  return documents.filter((document) => document.text.trim() !== '');
}

/** Where `text` stops being JSON, or undefined if all of it is. */
export function findJsonError(text: string): number | undefined {
  try {
    JSON.parse(text);
    return undefined;
  } catch (error) {
    return Number(/ at position (\d+)/.exec(String(error))?.[1] ?? 0);
  }
}

export function startsLikeJson(text: string): boolean {
  return text.trimStart().startsWith('{');
}

/** A file is a stream of JSON values if it starts as one, and YAML otherwise. */
export function splitDocuments(text: string): DocumentText[] {
  if (!startsLikeJson(text)) return splitYaml(text);
  const documents = splitJson(text);
  const [first, second] = documents;
  const isJson = second ? startsLikeJson(second.text) : findJsonError(first?.text ?? '') === undefined;
  return isJson ? documents : splitYaml(text);
}
