// Where kubectl's parser departs from the YAML standard, which the library follows. Each rule is compared
// with the real kubectl in test/api/offline-parity.test.ts.
import { CST, Lexer } from 'yaml';
import { UnreadableInput } from './diagnostic.ts';

// oxlint-disable-next-line no-control-regex
const UNPRINTABLE = /[\0-\x08\v\f\x0e-\x1f\x7f-\x84\x86-\x9f\uFFFE\uFFFF]/;
/** Lexemes that steer the parser and take up no room in the text. */
const MARKERS: string[] = [CST.DOCUMENT, CST.FLOW_END, CST.SCALAR];
const TAB = 'kubectl does not take a tab here; use spaces';

interface LexerInternals {
  indentNext: number;
  parseFlowCollection: () => Generator<string, unknown>;
  parseQuotedScalar: () => Generator<string, unknown>;
}

/** kubectl does not mind how lines inside brackets or quotes are indented. The library has no such option. */
export function lexerIgnoringInnerIndents(): Lexer {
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

function refuse(text: string, pattern: RegExp, offset: number, message: string): void {
  const index = text.search(pattern);
  if (index >= 0) throw new UnreadableInput(message, offset + index);
}

function checkPlain(lexeme: string, offset: number, inBrackets: boolean): void {
  refuse(lexeme, /[\x85\u2028\u2029]/, offset, 'kubectl takes this character for a line break; remove it');
  if (inBrackets) refuse(lexeme, /^:|\?/, offset, 'inside brackets, kubectl needs this value in quotes');
}

/** kubectl knows `\'`, but neither `\/` nor surrogate pairs. Padding keeps later offsets right. */
function* rewriteEscapes(lexeme: string, offset: number): Generator<string> {
  const rewritten = lexeme.replace(/\\(u[dD][89a-fA-F]|.)/gs, (escape, _, index: number) => {
    if (escape !== '\\/' && escape.length === 2) return escape === "\\'" ? "'" : escape;
    throw new UnreadableInput('kubectl refuses this escape; write the character itself', offset + index);
  });
  yield rewritten;
  if (rewritten.length < lexeme.length) yield ' '.repeat(lexeme.length - rewritten.length);
}

interface Lexeme {
  source: string;
  type: CST.TokenType | 'plain' | 'block' | null;
  offset: number;
  inBrackets: boolean;
}

function* lexemesOf(text: string, lexer: Lexer): Generator<Lexeme> {
  let [offset, depth, previous, inBlock] = [0, 0, '', false];
  for (const source of lexer.lex(text)) {
    const type = previous === CST.SCALAR ? (inBlock ? 'block' : 'plain') : CST.tokenType(source);
    if (type === 'flow-map-start' || type === 'flow-seq-start') depth++;
    if (type === 'flow-map-end' || type === 'flow-seq-end') depth--;
    if (type === 'block-scalar-header' || type === 'block') inBlock = type !== 'block';
    yield { source, type, offset, inBrackets: depth > 0 };
    if (!MARKERS.includes(source)) offset += source.length;
    previous = source;
  }
}

/** kubectl allows a tab between two things on a line, but not before the first, even on a blank line. */
function* refusingTabs(lexemes: Iterable<Lexeme>): Generator<Lexeme> {
  let [isIndenting, followsPlain, hasStatedIndent] = [true, false, false];
  for (const lexeme of lexemes) {
    const { source, type, offset, inBrackets } = lexeme;
    // A plain scalar might go on, so the blank lines after one only need to start with a space.
    if (type === 'space' && isIndenting && !inBrackets)
      refuse(source, followsPlain ? /^\t/ : /\t/, offset, TAB);
    if (type === 'block-scalar-header') hasStatedIndent = /\d/.test(source);
    if (type === 'block' && !hasStatedIndent)
      refuse(/^[ \r\n]*\t?/.exec(source)?.[0] ?? '', /\t/, offset, TAB);
    yield lexeme;

    if (MARKERS.includes(source)) continue;
    if (type === 'space') isIndenting &&= !followsPlain;
    else if (type !== 'seq-item-ind') isIndenting = source.endsWith('\n');
    if (type !== 'space' && type !== 'newline') followsPlain = type === 'plain';
  }
}

/** The lexemes of `text`, changed so that the library takes what kubectl takes. Throws for what it refuses. */
export function* asKubectlLexes(text: string, lexer: Lexer): Generator<string> {
  refuse(text, UNPRINTABLE, 0, 'a control character is not allowed in YAML; remove it');
  // The file was cut at every other such line.
  refuse(
    text,
    /(?<=^|\n)---[ \t]*[#\n]/,
    0,
    'kubectl sees no separator in a line that ends in CR alone; end lines with LF or CRLF',
  );
  refuse(text, /(?<=^|\n)---/, 0, 'only a comment may follow ---; move the rest to the next line');
  refuse(text, /^%/, 0, 'kubectl does not read directives; remove this line');

  for (const { source, type, offset, inBrackets } of refusingTabs(lexemesOf(text, lexer))) {
    if (type === 'plain') checkPlain(source, offset, inBrackets);
    if (type === 'double-quoted-scalar') yield* rewriteEscapes(source, offset);
    else if (type === 'seq-item-ind' && inBrackets && /\S/.test(text.charAt(offset + 1))) {
      // In `[cat, -]` the dash is text. Before a comma, the lexer adds an empty scalar for it to fill.
      if (text[offset + 1] !== ',') yield* [CST.SCALAR, '-'];
    } else yield source === '' && inBrackets && text[offset - 1] === '-' ? '-' : source;
  }
}
