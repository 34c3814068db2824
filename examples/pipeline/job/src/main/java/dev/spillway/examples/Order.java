package dev.spillway.examples;

/** Public fields and a default constructor let Flink serialize it without Kryo. */
public final class Order {
    public String id;
    public String customer;
    public long cents;
    /** The customer's, with this order. */
    public long total;

    @Override
    public String toString() {
        return id + "," + customer + "," + cents + "," + total;
    }
}
