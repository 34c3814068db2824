package dev.spillway.examples;

import java.nio.charset.StandardCharsets;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.java.utils.ParameterTool;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * Reads {@code order,customer,cents} from one topic, and writes {@code order,customer,cents,total} to
 * another, where the total is all that the customer has spent so far. Output is committed with each
 * checkpoint, so a {@code read_committed} consumer sees every order once.
 */
public final class OrderTotals {
    public static void main(String[] args) throws Exception {
        ParameterTool options = ParameterTool.fromArgs(args);
        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        // State is found again by these uids, so they must never change.
        env.fromSource(source(options), WatermarkStrategy.noWatermarks(), "orders")
                .uid("orders")
                .keyBy(order -> order.customer)
                .map(new CustomerTotal())
                .name("totals")
                .uid("totals")
                .sinkTo(sink(options))
                .name("output")
                .uid("output");
        env.execute();
    }

    private static KafkaSource<Order> source(ParameterTool options) {
        return KafkaSource.<Order>builder()
                .setBootstrapServers(options.getRequired("brokers"))
                .setTopics(options.getRequired("input"))
                // Only for tools that show lag. A restored job takes its offsets from its state.
                .setGroupId(options.getRequired("group"))
                .setStartingOffsets(OffsetsInitializer.earliest())
                .setProperty(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_committed")
                .setValueOnlyDeserializer(new OrderReader())
                .build();
    }

    private static KafkaSink<Order> sink(ParameterTool options) {
        String topic = options.getRequired("output");
        return KafkaSink.<Order>builder()
                .setBootstrapServers(options.getRequired("brokers"))
                .setDeliveryGuarantee(DeliveryGuarantee.EXACTLY_ONCE)
                .setTransactionalIdPrefix(options.getRequired("transactional-id-prefix"))
                .setProperty(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG, options.getRequired("transaction-timeout-ms"))
                .setRecordSerializer((order, context, timestamp) ->
                        new ProducerRecord<>(topic, bytes(order.customer), bytes(order.toString())))
                .build();
    }

    private static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }
}
