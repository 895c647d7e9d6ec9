package dev.plinth;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * What to group by, and what to compute for each group. It belongs to no device, needs no closing, and may be given to
 * {@link DeviceStream#groupBy} any number of times. With no keys there is always exactly one group, even of no rows.
 */
public final class GroupBy {
  final byte[] request;

  private GroupBy(Builder builder) {
    request = new WireWriter()
        .list(builder.filters, (out, filter) -> filter.write(out))
        .list(builder.keys, (out, key) -> key.getValue().write(out.text(key.getKey())))
        .list(builder.aggregates, (out, aggregate) -> aggregate.write(out))
        .finish();
  }

  /** An empty description, to fill and then build. */
  public static Builder builder() {
    return new Builder();
  }

  /** The parts of a query that is not built yet. */
  public static final class Builder {
    private final List<Map.Entry<String, Expr>> keys = new ArrayList<>();
    private final List<Aggregate> aggregates = new ArrayList<>();
    private final List<Expr> filters = new ArrayList<>();

    private Builder() {}

    /**
     * Leaves out the rows for which a predicate is false or null. Keys and values are not computed for those rows, so
     * they cannot overflow there. A second call adds its condition with {@code and}.
     */
    public Builder filter(Expr predicate) {
      filters.add(Objects.requireNonNull(predicate, "predicate"));
      return this;
    }

    /** Adds a key of any type that is not nested. Nulls make a group, so do all NaNs, and -0.0 groups with 0.0. */
    public Builder key(String name, Expr key) {
      keys.add(Map.entry(name, key));
      return this;
    }

    /** Adds the count, min, max, sum or mean of each group's values that are not null. */
    public Builder aggregate(String name, Reduction reduction, Expr values) {
      aggregates.add(new Aggregate(name, Map.entry(reduction, values)));
      return this;
    }

    /** Adds the number of each group's rows. */
    public Builder countRows(String name) {
      aggregates.add(new Aggregate(name, null));
      return this;
    }

    /** The query. It is checked when it meets a schema. */
    public GroupBy build() {
      return new GroupBy(this);
    }
  }

  private static final class Aggregate {
    private final String name;
    /** Null where rows are counted. */
    private final Map.Entry<Reduction, Expr> values;

    Aggregate(String name, Map.Entry<Reduction, Expr> values) {
      this.name = Objects.requireNonNull(name, "name");
      this.values = values;
    }

    void write(WireWriter out) {
      out.text(name).option(values, (to, each) -> each.getValue().write(to.number(each.getKey().code)));
    }
  }
}
