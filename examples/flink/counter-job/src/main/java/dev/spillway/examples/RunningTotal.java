package dev.spillway.examples;

import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;

/** Adds each number to its key's total, and writes the output line. */
final class RunningTotal extends RichMapFunction<Long, String> {
    private static final long serialVersionUID = 1;

    private final String label;
    private final long failAt;
    private transient ValueState<Long> total;

    RunningTotal(String label, long failAt) {
        this.label = label;
        this.failAt = failAt;
    }

    @Override
    public void open(OpenContext context) {
        total = getRuntimeContext().getState(new ValueStateDescriptor<>("total", Types.LONG));
    }

    @Override
    public String map(Long number) throws Exception {
        if (number == failAt) {
            throw new IllegalStateException("Failing at record " + number + ", as --fail-at asks");
        }
        Long before = total.value();
        long after = before == null ? number : before + number;
        total.update(after);
        return number + "," + after + "," + label;
    }
}
