const MAX_LENGTH = 500;
const EXCEPTION_LINE =
  /^(?:Caused by: |Exception in thread "[^"]*" )?((?:[\w$]+\.)+[\w$]*(?:Exception|Error|Throwable)\b.*)$/;

const classOf = (line = ''): string | undefined => line.split(':')[0];

/** The one line of a Java stack trace, or of a log that ends in one, that says what went wrong. */
export function rootCause(text: string): string {
  const lines = text.split('\n').map((line) => line.trim().slice(0, MAX_LENGTH * 4));
  const chain = lines
    .flatMap((line) => EXCEPTION_LINE.exec(line)?.[1] ?? [])
    .map((line) => line.replace(/^org\.apache\.flink\.util\.SerializedThrowable: /, ''));
  // Where one class is thrown again, the outer message names the subject and the inner only a detail.
  const thrown = chain[chain.findLastIndex((line) => classOf(line) !== classOf(chain.at(-1))) + 1];
  const plain = lines.findLast((line) => line !== '' && !/^(at |\.\.\. \d)/.test(line));
  const cause = thrown ?? plain ?? 'no cause was given';
  return Array.from(cause).slice(0, MAX_LENGTH).join('');
}
