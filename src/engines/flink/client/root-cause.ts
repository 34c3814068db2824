// Reduces a Java stack trace to the line that says what went wrong.
const MAX_LENGTH = 500;
const EXCEPTION_LINE =
  /^(?:Caused by: |Exception in thread "[^"]*" )?((?:[\w$]+\.)+[\w$]*(?:Exception|Error|Throwable)\b.*)$/;
/** What failed while cleaning up after the exception, with its own indented causes. */
const SUPPRESSED = /^\t+Suppressed: .*(?:\n\t.*)*/gm;

const classOf = (line = ''): string | undefined => line.split(':')[0];

const linesOf = (text: string): string[] =>
  text
    .replace(SUPPRESSED, '')
    .split('\n')
    .map((line) => line.trim().slice(0, MAX_LENGTH * 4));

export const shortened = (cause: string): string => Array.from(cause).slice(0, MAX_LENGTH).join('');

/** Each exception's line, outermost first, down to the root cause. */
export function exceptionsIn(text: string): string[] {
  const chain = linesOf(text)
    .flatMap((line) => EXCEPTION_LINE.exec(line)?.[1] ?? [])
    .map((line) => line.replace(/^org\.apache\.flink\.util\.SerializedThrowable: /, ''));
  // Where one class is thrown again, the outer message names the subject and the inner only a detail.
  return chain.slice(0, chain.findLastIndex((line) => classOf(line) !== classOf(chain.at(-1))) + 2);
}

/** With no exception in the text, its last line. */
export function rootCause(text: string): string {
  const plain = linesOf(text).findLast((line) => line !== '' && !/^(at |\.\.\. \d)/.test(line));
  return shortened(exceptionsIn(text).at(-1) ?? plain ?? 'no cause was given');
}
