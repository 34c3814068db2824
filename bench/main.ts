// `make bench`: runs the rows in bench/rows, and prints the table of docs/performance.md.
import { availableParallelism, cpus, loadavg } from 'node:os';
import { Command, InvalidArgumentError } from 'commander';
import type { Row } from './row.ts';
import { bystanders } from './rows/bystanders.ts';
import { editLatency } from './rows/edit-latency.ts';
import { failover } from './rows/failover.ts';
import { hub } from './rows/hub.ts';
import { hubTenfold } from './rows/hub-tenfold.ts';
import { kafkaTopics } from './rows/kafka-topics.ts';
import { memory } from './rows/memory.ts';
import { restart } from './rows/restart.ts';
import { spark } from './rows/spark.ts';
import { startup } from './rows/startup.ts';
import { tenfold } from './rows/tenfold.ts';
import { upgrade } from './rows/upgrade.ts';
import { settle, type Settled } from './settled.ts';
import { formatTable } from './table.ts';

const ROWS: Row[] = [
  startup,
  memory,
  editLatency,
  restart,
  tenfold,
  bystanders,
  hub,
  hubTenfold,
  kafkaTopics,
  spark,
  upgrade,
  failover,
];

function count(text: string): number {
  if (!/^[1-9]\d{0,4}$/.test(text)) throw new InvalidArgumentError('It must be from 1 to 99999.');
  return Number(text);
}

const program = new Command('make bench ARGS=')
  .option('--clusters <N>', 'Session clusters, and templates on the hub', count, 1000)
  .option('--runs <N>', 'Repetitions, each on fresh API servers', count, 3)
  .option('--only <A,B>', 'Only the rows whose name has one of these texts')
  .parse();
const { clusters, runs, only = '' } = program.opts<{ clusters: number; runs: number; only?: string }>();
if (process.platform !== 'linux') program.error('The benchmark needs Linux: it reads /proc.');

const machine = { cpu: cpus()[0]?.model, cores: availableParallelism(), loadAtStart: loadavg()[0] };
const chosen = ROWS.filter(({ name }) =>
  only
    .toLowerCase()
    .split(',')
    .some((text) => name.toLowerCase().includes(text)),
);
if (chosen.length === 0)
  program.error(`--only must be part of one of: ${ROWS.map(({ name }) => name).join(', ')}`);
const results = chosen.map((row) => ({ row, samples: [] as unknown[] }));
for (let run = 1; run <= runs; run++) {
  let settled: Settled | undefined;
  try {
    for (const { row, samples } of results) {
      console.error(`Run ${run} of ${runs}: ${row.name}`);
      samples.push(
        await row.measure({ clusters, settled: async () => (settled ??= await settle(clusters)) }),
      );
    }
  } finally {
    await settled?.stop();
  }
}

const rows = results.map(({ row, samples }) => ({
  name: row.name,
  figures: row.summarize(samples),
  samples,
}));
console.log(`\n${formatTable(rows)}\n`);
console.log(JSON.stringify({ clusters, runs, machine, rows }));
