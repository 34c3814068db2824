package dev.spillway.examples;

import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * A job whose output shows whether its state survived. It counts from 1, keeps a running total for each
 * of eight keys, and writes {@code number,total,label}. Every line can be checked by arithmetic alone.
 *
 * <p>It uses only what Flink 1.20 and 2.x have in common, and keeps only longs and bytes in state, so one
 * jar runs on both and restores from one to the other.
 */
public final class Counter {
    /** The checker, in sandbox/counter/checker.ts, assumes the same number. */
    private static final long KEYS = 8;

    public static void main(String[] args) throws Exception {
        for (String arg : args) {
            System.out.println(arg);
        }
        Arguments arguments = new Arguments(args);
        if (arguments.has("--fail-in-main")) {
            throw new IllegalStateException("Failing in main, as --fail-in-main asks");
        }

        NumberSource numbers =
                new NumberSource(arguments.positive("--rate", 100), arguments.positive("--limit", Long.MAX_VALUE));
        RunningTotal totals =
                new RunningTotal(arguments.text("--label", "v1"), arguments.positive("--fail-at", Long.MAX_VALUE));
        CommittingSink files = new CommittingSink(arguments.text("--output", "/data/output"));

        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        env.fromSource(numbers, WatermarkStrategy.noWatermarks(), "numbers", Types.LONG)
                .uid("numbers")
                // One reader keeps each key's numbers in order, whatever the job's parallelism.
                .setParallelism(1)
                .keyBy(number -> number % KEYS, Types.LONG)
                .map(totals, Types.STRING)
                .name("totals")
                .uid("totals")
                .flatMap(files, Types.VOID)
                .name("files")
                .uid("files");
        env.execute();
    }
}
