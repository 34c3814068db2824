package dev.spillway.examples;

import java.util.List;

/** Looks options up by name, and so ignores any that it is not asked for. */
final class Arguments {
    private final List<String> args;

    Arguments(String[] args) {
        this.args = List.of(args);
    }

    boolean has(String option) {
        return args.contains(option);
    }

    String text(String option, String fallback) {
        int at = args.lastIndexOf(option);
        if (at < 0) {
            return fallback;
        }
        if (at == args.size() - 1) {
            throw new IllegalArgumentException(option + " needs a value");
        }
        return args.get(at + 1);
    }

    long positive(String option, long fallback) {
        if (!has(option)) {
            return fallback;
        }
        String value = text(option, "");
        if (!value.matches("[1-9][0-9]{0,17}")) {
            throw new IllegalArgumentException(option + " needs a positive whole number, not " + value);
        }
        return Long.parseLong(value);
    }
}
