package dev.spillway.examples;

import java.nio.charset.StandardCharsets;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.api.common.serialization.AbstractDeserializationSchema;
import org.apache.flink.metrics.Counter;

/** Counts and skips a record that is no order. To throw would fail the job on it at every restart. */
final class OrderReader extends AbstractDeserializationSchema<Order> {
    private static final long serialVersionUID = 1;
    private static final Pattern ORDER = Pattern.compile("([^,]+),([^,]+),(-?[0-9]{1,12})");

    private transient Counter malformed;

    @Override
    public void open(InitializationContext context) {
        malformed = context.getMetricGroup().counter("malformedOrders");
    }

    @Override
    public Order deserialize(byte[] value) {
        Matcher fields = ORDER.matcher(value == null ? "" : new String(value, StandardCharsets.UTF_8));
        if (!fields.matches()) {
            malformed.inc();
            return null;
        }
        Order order = new Order();
        order.id = fields.group(1);
        order.customer = fields.group(2);
        order.cents = Long.parseLong(fields.group(3));
        return order;
    }
}
