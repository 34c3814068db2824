// Makes the `yaml` library accept what kubectl accepts beyond the YAML standard. What kubectl refuses, it reports
// itself. Each rule is compared with the real kubectl in test/api/offline-parity.test.ts.
import { CST, Lexer } from 'yaml';

/** Lexemes that steer the parser and take up no room in the text. */
const MARKERS: string[] = [CST.DOCUMENT, CST.FLOW_END, CST.SCALAR];

interface LexerInternals {
  indentNext: number;
  parseFlowCollection: () => Generator<string, unknown>;
  parseQuotedScalar: () => Generator<string, unknown>;
}

/**
 * kubectl does not mind how lines inside brackets or quotes are indented. The library has no such option, so this
 * replaces two of its private methods, and package.json pins its version.
 */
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

/** kubectl knows the escape `\'`. Padding keeps later offsets right. */
function* unescapeApostrophes(lexeme: string): Generator<string> {
  const rewritten = lexeme.replace(/\\./gs, (escape) => (escape === "\\'" ? "'" : escape));
  yield rewritten;
  if (rewritten.length < lexeme.length) yield ' '.repeat(lexeme.length - rewritten.length);
}

/** The lexemes of `text`, changed so that the library takes what kubectl takes. */
export function* asKubectlLexes(text: string, lexer: Lexer): Generator<string> {
  let [offset, depth, previous] = [0, 0, ''];
  for (const source of lexer.lex(text)) {
    const type = previous === CST.SCALAR ? 'scalar' : CST.tokenType(source);
    if (type === 'flow-map-start' || type === 'flow-seq-start') depth++;
    if (type === 'flow-map-end' || type === 'flow-seq-end') depth--;
    if (type === 'double-quoted-scalar') yield* unescapeApostrophes(source);
    else if (type === 'seq-item-ind' && depth > 0 && /\S/.test(text.charAt(offset + 1))) {
      // In `[cat, -]` the dash is text. Before a comma, the lexer adds an empty scalar for it to fill.
      if (text[offset + 1] !== ',') yield* [CST.SCALAR, '-'];
    } else yield source === '' && depth > 0 && text[offset - 1] === '-' ? '-' : source;
    if (!MARKERS.includes(source)) offset += source.length;
    previous = source;
  }
}
