package dev.spillway.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.UUID;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.RecoverableFsDataOutputStream;
import org.apache.flink.core.fs.RecoverableWriter;
import org.apache.flink.core.fs.RecoverableWriter.CommitRecoverable;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.util.Collector;

/**
 * Writes lines to files in two phases. A checkpoint closes the open file, still hidden, and records it
 * in state. It becomes visible as {@code part-*} when the checkpoint completes, or is restored.
 *
 * <p>This is FileSink's protocol, on the same RecoverableWriter. FileSink itself cannot be used, because
 * Flink 2.1 does not restore the state of a Sink V2 committer from 1.20.0: the older version keeps a
 * batch that it has committed, and the newer one fails on it as an "incomplete batch of committables".
 */
final class CommittingSink extends RichFlatMapFunction<String, Void>
        implements CheckpointedFunction, CheckpointListener {
    private static final long serialVersionUID = 1;

    private final String directory;
    private transient RecoverableWriter writer;
    private transient RecoverableFsDataOutputStream openFile;
    private transient NavigableMap<Long, CommitRecoverable> closedByCheckpoint;
    private transient ListState<byte[]> uncommitted;

    CommittingSink(String directory) {
        this.directory = directory;
    }

    @Override
    public void initializeState(FunctionInitializationContext context) throws Exception {
        writer = new Path(directory).getFileSystem().createRecoverableWriter();
        closedByCheckpoint = new TreeMap<>();
        uncommitted =
                context.getOperatorStateStore()
                        .getListState(
                                new ListStateDescriptor<>(
                                        "uncommitted", PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO));
        for (byte[] file : uncommitted.get()) {
            commit(
                    SimpleVersionedSerialization.readVersionAndDeSerialize(
                            writer.getCommitRecoverableSerializer(), file));
        }
    }

    @Override
    public void flatMap(String line, Collector<Void> nothing) throws IOException {
        if (openFile == null) {
            openFile = writer.open(new Path(directory, "part-" + UUID.randomUUID()));
        }
        openFile.write((line + "\n").getBytes(UTF_8));
    }

    @Override
    public void snapshotState(FunctionSnapshotContext context) throws Exception {
        if (openFile != null) {
            closedByCheckpoint.put(context.getCheckpointId(), openFile.closeForCommit().getRecoverable());
            openFile = null;
        }
        uncommitted.clear();
        for (CommitRecoverable file : closedByCheckpoint.values()) {
            uncommitted.add(
                    SimpleVersionedSerialization.writeVersionAndSerialize(
                            writer.getCommitRecoverableSerializer(), file));
        }
    }

    @Override
    public void notifyCheckpointComplete(long checkpointId) throws IOException {
        // Earlier ones too: a checkpoint can fail, and a savepoint that does not stop the job is not notified.
        Map<Long, CommitRecoverable> covered = closedByCheckpoint.headMap(checkpointId, true);
        for (CommitRecoverable file : covered.values()) {
            commit(file);
        }
        covered.clear();
    }

    @Override
    public void close() throws IOException {
        if (openFile != null) {
            openFile.close();
        }
    }

    /** Does nothing if the file is committed already. */
    private void commit(CommitRecoverable file) throws IOException {
        writer.recoverForCommit(file).commitAfterRecovery();
    }
}
