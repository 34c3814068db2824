package dev.spillway.examples;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * The numbers from 1 to a limit, as a single split. The rate and the limit are not part of the state,
 * so either may change at a restore.
 */
final class NumberSource implements Source<Long, NumberSource.Position, List<NumberSource.Position>> {
    private static final long serialVersionUID = 1;

    private final long perSecond;
    private final long limit;

    NumberSource(long perSecond, long limit) {
        this.perSecond = perSecond;
        this.limit = limit;
    }

    @Override
    public Boundedness getBoundedness() {
        return limit == Long.MAX_VALUE ? Boundedness.CONTINUOUS_UNBOUNDED : Boundedness.BOUNDED;
    }

    @Override
    public SourceReader<Long, Position> createReader(SourceReaderContext context) {
        return new NumberReader(perSecond, limit);
    }

    @Override
    public SplitEnumerator<Position, List<Position>> createEnumerator(SplitEnumeratorContext<Position> context) {
        return new Enumerator(context, List.of(new Position(1)));
    }

    @Override
    public SplitEnumerator<Position, List<Position>> restoreEnumerator(
            SplitEnumeratorContext<Position> context, List<Position> unassigned) {
        return new Enumerator(context, unassigned);
    }

    @Override
    public SimpleVersionedSerializer<Position> getSplitSerializer() {
        return new PositionSerializer();
    }

    @Override
    public SimpleVersionedSerializer<List<Position>> getEnumeratorCheckpointSerializer() {
        return new UnassignedSerializer();
    }

    static final class Position implements SourceSplit {
        final long next;

        Position(long next) {
            this.next = next;
        }

        @Override
        public String splitId() {
            return "numbers";
        }
    }

    /** Holds the split until the reader appears. From then on, the split is in the reader's state. */
    private static final class Enumerator implements SplitEnumerator<Position, List<Position>> {
        private final SplitEnumeratorContext<Position> context;
        private final List<Position> unassigned;

        Enumerator(SplitEnumeratorContext<Position> context, List<Position> unassigned) {
            this.context = context;
            this.unassigned = new ArrayList<>(unassigned);
        }

        @Override
        public void addReader(int subtask) {
            for (Position position : unassigned) {
                context.assignSplit(position, subtask);
            }
            unassigned.clear();
        }

        @Override
        public void addSplitsBack(List<Position> positions, int subtask) {
            unassigned.addAll(positions);
        }

        @Override
        public List<Position> snapshotState(long checkpointId) {
            return List.copyOf(unassigned);
        }

        @Override
        public void handleSplitRequest(int subtask, String host) {}

        @Override
        public void start() {}

        @Override
        public void close() {}
    }

    private static final class PositionSerializer implements SimpleVersionedSerializer<Position> {
        @Override
        public int getVersion() {
            return 1;
        }

        @Override
        public byte[] serialize(Position position) {
            return ByteBuffer.allocate(Long.BYTES).putLong(position.next).array();
        }

        @Override
        public Position deserialize(int version, byte[] bytes) {
            return new Position(ByteBuffer.wrap(bytes).getLong());
        }
    }

    /** The one split, or no bytes once it is assigned. */
    private static final class UnassignedSerializer implements SimpleVersionedSerializer<List<Position>> {
        private final PositionSerializer positions = new PositionSerializer();

        @Override
        public int getVersion() {
            return positions.getVersion();
        }

        @Override
        public byte[] serialize(List<Position> unassigned) {
            return unassigned.isEmpty() ? new byte[0] : positions.serialize(unassigned.get(0));
        }

        @Override
        public List<Position> deserialize(int version, byte[] bytes) {
            return bytes.length == 0 ? List.of() : List.of(positions.deserialize(version, bytes));
        }
    }
}
