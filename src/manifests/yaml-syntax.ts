// Text to a syntax tree. Every scalar stays a string here; `yaml-values.ts` gives it a meaning.
import {
  Composer,
  type CST,
  type Document,
  type ErrorCode,
  Lexer,
  type ParsedNode,
  Parser,
  visit,
  type YAMLError,
} from 'yaml';
import { UnreadableInput } from './diagnostic.ts';
import { asKubectlLexes, lexerIgnoringInnerIndents } from './kubectl-dialect.ts';
import { MAX_DEPTH, MAX_DOCUMENT_TOKENS } from './limits.ts';

export const TOO_DEEP = `nested more than ${MAX_DEPTH} levels deep; check for unclosed brackets`;
const MISALIGNED = 'line it up with its neighbours, and put a value that holds ": " in quotes';

// The parser's own messages can quote the file, and so a secret in it.
const EXPLANATIONS: Partial<Record<ErrorCode, string>> = {
  BAD_DQ_ESCAPE: 'unknown escape in double quotes; double the backslash, or use single quotes',
  BAD_INDENT: 'wrong indentation, or a bracket that is not closed; line it up with its neighbours',
  BAD_SCALAR_START: 'a value cannot start with this character; put it in quotes',
  BLOCK_AS_IMPLICIT_KEY: `a map cannot start here; check this line and the next: ${MISALIGNED}`,
  BLOCK_IN_FLOW: 'indented YAML cannot stand inside brackets; check for a missing comma or bracket',
  MISSING_CHAR: 'a comma, a dash, a bracket, or a colon and a space is missing here',
  MULTILINE_IMPLICIT_KEY: `this line has no "key: "; add the colon and a space, or ${MISALIGNED}`,
  TAB_AS_INDENT: 'a tab is used as indentation; use spaces',
};

/**
 * What pasting from a web page or another language leaves behind. Such a mistake best explains an error on its
 * line.
 */
const PASTE_MISTAKES: [RegExp, string][] = [
  [/^\s*```/, 'this line is a Markdown fence; remove it'],
  [/^\s*\/[/*]/, 'comments start with #, and JSON has none; remove this one'],
  [
    /(^ *|[:-])[^\S \t\r\n\uFEFF]/,
    'this line has a no-break space, which YAML takes for text; type a plain space',
  ],
];

function* tokensOf(lexemes: Iterable<string>): Generator<CST.Token> {
  const parser = new Parser();
  let count = 0;
  for (const lexeme of lexemes) {
    yield* parser.next(lexeme);
    // Besides the collections, the stack holds the document and a scalar.
    if (parser.stack.length > MAX_DEPTH + 2) throw new UnreadableInput(TOO_DEEP, parser.offset - 1);
    if (++count > MAX_DOCUMENT_TOKENS) {
      throw new UnreadableInput('the document is too large to check; split it into several documents');
    }
  }
  yield* parser.end();
}

function compose(lexemes: Iterable<string>): Document.Parsed[] {
  const composer = new Composer({ schema: 'failsafe', resolveKnownTags: false, uniqueKeys: false });
  const documents: Document.Parsed[] = [];
  for (const document of composer.compose(tokensOf(lexemes))) {
    // kubectl lets a comment follow a quote or a bracket with no space between.
    document.errors = document.errors.filter(({ message }) => !message.startsWith('Comments must be sep'));
    if (documents.push(document) > 1) break;
  }
  return documents;
}

function explain(text: string, document: Document.Parsed, error: YAMLError): UnreadableInput {
  const [offset] = error.pos;
  if (!/^Missing closing .quote/.test(error.message)) {
    const [line = ''] = text.slice(text.lastIndexOf('\n', offset) + 1).split('\n', 1);
    const cause = PASTE_MISTAKES.find(([pattern]) => pattern.test(line))?.[1] ?? EXPLANATIONS[error.code];
    return new UnreadableInput(`not valid YAML: ${cause ?? `unexpected text; ${MISALIGNED}`}`, offset);
  }
  // The parser points to where it gave up, which may be the end of the file.
  let opening = offset;
  visit(document, {
    Scalar(_, { range }) {
      if (range?.[1] === offset) opening = Math.min(opening, range[0]);
    },
  });
  return new UnreadableInput('not valid YAML: this quote is never closed; close it', opening);
}

/** The tree of one document whose lines end in LF or CRLF. Only the first syntax error is of any use. */
export function parseSyntax(text: string, format: 'yaml' | 'json'): ParsedNode | null {
  let documents = compose(format === 'json' ? new Lexer().lex(text) : asKubectlLexes(text, new Lexer()));
  const [strict] = documents;
  if (strict?.errors[0]) {
    documents = compose(asKubectlLexes(text, lexerIgnoringInnerIndents()));
    // The strict pass has the better error: the lenient one notices an open bracket only much later.
    if (documents[0]?.errors.length !== 0) throw explain(text, strict, strict.errors[0]);
  }
  const [document, dropped] = documents;
  if (dropped) {
    throw new UnreadableInput(
      'kubectl would drop or refuse this document; put --- alone on a line before it, and end lines with LF or CRLF',
      dropped.range[0],
    );
  }
  return document?.contents ?? null;
}
