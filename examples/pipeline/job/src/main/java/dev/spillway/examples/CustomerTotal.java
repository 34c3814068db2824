package dev.spillway.examples;

import java.io.IOException;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;

final class CustomerTotal extends RichMapFunction<Order, Order> {
    private static final long serialVersionUID = 1;

    private transient ValueState<Long> spent;

    @Override
    public void open(OpenContext context) {
        spent = getRuntimeContext().getState(new ValueStateDescriptor<>("spent", Types.LONG));
    }

    @Override
    public Order map(Order order) throws IOException {
        Long before = spent.value();
        order.total = (before == null ? 0 : before) + order.cents;
        spent.update(order.total);
        return order;
    }
}
