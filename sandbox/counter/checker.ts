// The counter job writes each number from 1 exactly once, as `number,total,label`, where `total` is the
// sum of the numbers so far that share its key. So a line is judged by arithmetic, in any order:
//   - a source that went back, or started empty, doubles numbers;
//   - a source that skipped ahead, or a commit that was dropped, leaves a gap;
//   - keyed state that does not match the source's position gives wrong totals.
// Records lost after the highest one leave no gap. So a verdict on an event, such as an upgrade, counts
// only once `byLabel` or `records` shows output from after it.

export interface Verdict {
  /** Lines read, doubles included. */
  records: number;
  /** Numbers missing below the highest one. */
  lost: number;
  /** Lines whose number another line has too; two copies count as one. */
  duplicated: number;
  wrongTotals: number;
  /** Lines written under each `--label`. */
  byLabel: Record<string, number>;
}

/** As in Counter.java. */
const keys = 8n;

export function checkOutput(lines: Iterable<string>): Verdict {
  const seen = new Set<number>();
  const byLabel = new Map<string, number>();
  let records = 0;
  let highest = 0;
  let wrongTotals = 0;
  for (const line of lines) {
    const { number, total, label } = parseLine(line);
    records += 1;
    seen.add(number);
    highest = Math.max(highest, number);
    if (total !== expectedTotal(BigInt(number))) wrongTotals += 1;
    byLabel.set(label, (byLabel.get(label) ?? 0) + 1);
  }
  return {
    records,
    lost: highest - seen.size,
    duplicated: records - seen.size,
    wrongTotals,
    byLabel: Object.fromEntries(byLabel),
  };
}

export function formatVerdict({ lost, duplicated, wrongTotals, records }: Verdict): string {
  return `lost=${lost} duplicated=${duplicated} wrongTotals=${wrongTotals} records=${records}`;
}

function parseLine(line: string): { number: number; total: bigint; label: string } {
  const [, number, total, label] = /^([1-9]\d{0,14}),(\d+),(.*)$/.exec(line) ?? [];
  if (number === undefined || total === undefined || label === undefined) {
    throw new Error(
      `The counter job's output has a line that is not number,total,label: ${JSON.stringify(line)}`,
    );
  }
  return { number: Number(number), total: BigInt(total), label };
}

/** The sum of `number`, `number - keys`, and so on down to zero. */
function expectedTotal(number: bigint): bigint {
  const terms = number / keys + 1n;
  return (terms * (number + (number % keys))) / 2n;
}
