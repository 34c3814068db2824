const MAX_LENGTH = 500;
const EXCEPTION_LINE =
  /^(?:Caused by: |Exception in thread "[^"]*" )?((?:[\w$]+\.)+[\w$]*(?:Exception|Error|Throwable)\b.*)$/;

/** The one line of a Java stack trace, or of a log that ends in one, that says what went wrong. */
export function rootCause(text: string): string {
  const lines = text.split('\n').map((line) => line.trim().slice(0, MAX_LENGTH * 4));
  const thrown = lines.flatMap((line) => EXCEPTION_LINE.exec(line)?.[1] ?? []).at(-1);
  const plain = lines.findLast((line) => line !== '' && !/^(at |\.\.\. \d)/.test(line));
  const cause = (thrown ?? plain ?? 'no cause was given').replace(
    /^org\.apache\.flink\.util\.SerializedThrowable: /,
    '',
  );
  return Array.from(cause).slice(0, MAX_LENGTH).join('');
}
