// Text to a syntax tree. Every scalar stays a string here; `yaml-values.ts` gives it a meaning.
import { Composer, type CST, type Document, type ErrorCode, Lexer, type ParsedNode, Parser } from 'yaml';
import { UnreadableInput } from './diagnostic.ts';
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
  MISSING_CHAR: 'a closing quote, a comma, a dash, or a colon and a space is missing here',
  MULTILINE_IMPLICIT_KEY: `this line has no "key: "; add the colon and a space, or ${MISALIGNED}`,
  TAB_AS_INDENT: 'a tab is used as indentation; use spaces',
};

// eslint-disable-next-line no-control-regex
const UNPRINTABLE = /[\0-\x08\v\f\x0e-\x1f\x7f-\x84\x86-\x9f\uFFFE\uFFFF]/;

interface LexerInternals {
  indentNext: number;
  parseFlowCollection: () => Generator<string, unknown>;
  parseQuotedScalar: () => Generator<string, unknown>;
}

/** kubectl does not mind how lines inside brackets or quotes are indented. The library has no such option. */
function lexerIgnoringInnerIndents(): Lexer {
  const lexer = new Lexer();
  const internals = lexer as unknown as LexerInternals;
  for (const name of ['parseFlowCollection', 'parseQuotedScalar'] as const) {
    const original = internals[name];
    internals[name] = function* () {
      const { indentNext } = internals;
      internals.indentNext = 0;
      const next = yield* original.call(lexer);
      internals.indentNext = indentNext;
      return next;
    };
  }
  return lexer;
}

function* tokensOf(text: string, lexer: Lexer): Generator<CST.Token> {
  const parser = new Parser();
  let count = 0;
  for (const lexeme of lexer.lex(text)) {
    yield* parser.next(lexeme);
    // Besides the collections, the stack holds the document and a scalar.
    if (parser.stack.length > MAX_DEPTH + 2) throw new UnreadableInput(TOO_DEEP, parser.offset - 1);
    if (++count > MAX_DOCUMENT_TOKENS) {
      throw new UnreadableInput('the document is too large to check; split it into several documents');
    }
  }
  yield* parser.end();
}

function compose(text: string, lexer: Lexer): Document.Parsed[] {
  const composer = new Composer({ schema: 'failsafe', resolveKnownTags: false, uniqueKeys: false });
  const documents: Document.Parsed[] = [];
  for (const document of composer.compose(tokensOf(text, lexer), true, text.length)) {
    // kubectl lets a comment follow a quote or a bracket with no space between.
    document.errors = document.errors.filter(({ message }) => !message.startsWith('Comments must be sep'));
    if (documents.push(document) > 1) break;
  }
  return documents;
}

/** What kubectl refuses before it parses. */
function checkCharacters(text: string): void {
  const unprintable = text.search(UNPRINTABLE);
  if (unprintable >= 0) {
    throw new UnreadableInput('a control character is not allowed in YAML; remove it', unprintable);
  }
  const separator = text.search(/(?<=^|\n)---/);
  if (separator >= 0) {
    throw new UnreadableInput('only a comment may follow ---; move the rest to the next line', separator);
  }
}

/** The tree of one document whose lines end in LF or CRLF. Only the first syntax error is of any use. */
export function parseSyntax(text: string, format: 'yaml' | 'json'): ParsedNode | null {
  if (format === 'yaml') checkCharacters(text);
  let documents = compose(text, new Lexer());
  const error = documents[0]?.errors[0];
  if (error) {
    // The strict pass is the better witness: the lenient one notices an open quote only much later.
    documents = compose(text, lexerIgnoringInnerIndents());
    if (documents[0]?.errors.length !== 0) {
      const explanation = text.startsWith('%')
        ? 'kubectl does not read directives; remove this line'
        : EXPLANATIONS[error.code];
      throw new UnreadableInput(
        `not valid YAML: ${explanation ?? `unexpected text; ${MISALIGNED}`}`,
        text.startsWith('%') ? 0 : error.pos[0],
      );
    }
  }
  const [document, dropped] = documents;
  if (dropped) {
    throw new UnreadableInput(
      'kubectl would silently drop this document; put a line with --- before it, and end lines with LF or CRLF',
      dropped.range[0],
    );
  }
  return document?.contents ?? null;
}
