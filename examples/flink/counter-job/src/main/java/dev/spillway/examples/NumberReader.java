package dev.spillway.examples;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.spillway.examples.NumberSource.Position;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.core.io.InputStatus;

/** Emits numbers at a steady pace. It never sleeps, since checkpoints run on the same thread. */
final class NumberReader implements SourceReader<Long, Position> {
    /** Enough to make up for late timers, but not to flood the job after a pause. */
    private static final long MAX_CATCH_UP_NANOS = MILLISECONDS.toNanos(100);

    private final long intervalNanos;
    private final long limit;
    private final CompletableFuture<Void> assigned = new CompletableFuture<>();
    private long next;
    private long dueAtNanos = System.nanoTime();

    NumberReader(long perSecond, long limit) {
        this.intervalNanos = SECONDS.toNanos(1) / perSecond;
        this.limit = limit;
    }

    @Override
    public void addSplits(List<Position> positions) {
        next = positions.get(0).next;
        assigned.complete(null);
    }

    @Override
    public InputStatus pollNext(ReaderOutput<Long> output) {
        long now = System.nanoTime();
        if (!assigned.isDone() || now < dueAtNanos) {
            return InputStatus.NOTHING_AVAILABLE;
        }
        if (next > limit) {
            return InputStatus.END_OF_INPUT;
        }
        output.collect(next++);
        dueAtNanos = Math.max(dueAtNanos, now - MAX_CATCH_UP_NANOS) + intervalNanos;
        return InputStatus.MORE_AVAILABLE;
    }

    @Override
    public CompletableFuture<Void> isAvailable() {
        if (!assigned.isDone()) {
            return assigned;
        }
        return new CompletableFuture<Void>().completeOnTimeout(null, dueAtNanos - System.nanoTime(), NANOSECONDS);
    }

    @Override
    public List<Position> snapshotState(long checkpointId) {
        return assigned.isDone() ? List.of(new Position(next)) : List.of();
    }

    @Override
    public void notifyNoMoreSplits() {}

    @Override
    public void start() {}

    @Override
    public void close() {}
}
