package dev.plinth.examples;

import static dev.plinth.Expr.col;
import static dev.plinth.Expr.lit;
import static dev.plinth.SortKey.ascending;
import static dev.plinth.SortKey.descending;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import dev.plinth.Batch;
import dev.plinth.BatchReader;
import dev.plinth.Column;
import dev.plinth.DataType;
import dev.plinth.Device;
import dev.plinth.DeviceStream;
import dev.plinth.Execution;
import dev.plinth.Expr;
import dev.plinth.Field;
import dev.plinth.GroupBy;
import dev.plinth.Groups;
import dev.plinth.Join;
import dev.plinth.JoinTable;
import dev.plinth.ParquetFile;
import dev.plinth.PlinthException;
import dev.plinth.Reduction;
import dev.plinth.Scalar;
import dev.plinth.Scan;
import dev.plinth.Schema;
import dev.plinth.SortKey;
import dev.plinth.Source;
import dev.plinth.Split;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Runs TPC-H queries 1 and 6 on a lineitem table, and query 3 too if it is given the orders and the customers. It first
 * reads the tables to the device. The answers go to standard output. Each query's time, from device columns to a
 * finished result on the device, goes to standard error.
 */
public final class Tpch implements AutoCloseable {
  private static final int TIMED_RUNS = 7;

  private final DeviceStream stream;
  /** Those that it has made, and closes. */
  private final List<Batch> batches = new ArrayList<>();

  private Tpch(DeviceStream stream) {
    this.stream = stream;
  }

  public static void main(String[] arguments) {
    boolean namesDevice = arguments.length > 2 && arguments[arguments.length - 2].equals("--device");
    List<Path> paths =
        Arrays.stream(arguments, 0, arguments.length - (namesDevice ? 2 : 0)).map(Path::of).collect(toList());
    if (paths.size() != 1 && paths.size() != 3) {
      System.err.println(
          "usage: Tpch LINEITEM.parquet [ORDERS.parquet CUSTOMER.parquet] [--device auto|cpu|cuda|cuda:N]");
      System.exit(2);
    }
    try (Device device = Device.builder().choice(namesDevice ? arguments[arguments.length - 1] : "auto").open()) {
      System.err.println("Device: " + device + device.fallbackReason().map(reason -> ", since " + reason).orElse(""));
      run(device, paths, System.out, System.err);
    } catch (PlinthException failure) {
      System.err.println(failure.getMessage());
      System.exit(1);
    }
  }

  static void run(Device device, List<Path> paths, PrintStream answers, PrintStream times) {
    try (DeviceStream stream = device.newStream();
        Tpch tables = new Tpch(stream)) {
      Table lines = tables.read(paths.get(0), "l_returnflag", "l_linestatus", "l_shipdate", "l_quantity",
          "l_extendedprice", "l_discount", "l_tax");
      Map<String, Function<Tpch, Batch>> queries = new TreeMap<>();
      SortKey[] byStatus = {ascending(col("l_returnflag")), ascending(col("l_linestatus"))};
      queries.put("Q1", run -> run.keep(stream.sort(run.group(pricingSummary(), lines), byStatus)));
      queries.put("Q6", run -> run.group(forecastRevenueChange(), lines));
      if (paths.size() > 1) {
        Table items = tables.read(paths.get(0), "l_orderkey", "l_shipdate", "l_extendedprice", "l_discount");
        Table orders = tables.read(paths.get(1), "o_orderkey", "o_custkey", "o_orderdate", "o_shippriority");
        Table customers = tables.read(paths.get(2), "c_custkey", "c_mktsegment");
        queries.put("Q3", run -> run.shippingPriority(customers, orders, items));
      }
      queries.forEach((name, query) -> tables.report(name, query, answers, times));
    }
  }

  /** Query 1: totals for each status of the items that were shipped by a date. */
  private static GroupBy pricingSummary() {
    Expr quantity = col("l_quantity");
    Expr price = col("l_extendedprice");
    Expr discounted = price.multiply(lit(1).subtract(col("l_discount")));
    return GroupBy.builder()
        .filter(col("l_shipdate").le(lit(LocalDate.of(1998, 12, 1).minusDays(90))))
        .key("l_returnflag", col("l_returnflag"))
        .key("l_linestatus", col("l_linestatus"))
        .aggregate("sum_qty", Reduction.sum(), quantity)
        .aggregate("sum_base_price", Reduction.sum(), price)
        .aggregate("sum_disc_price", Reduction.sum(), discounted)
        .aggregate("sum_charge", Reduction.sum(), discounted.multiply(lit(1).add(col("l_tax"))))
        .aggregate("avg_qty", Reduction.mean(), quantity)
        .aggregate("avg_price", Reduction.mean(), price)
        .aggregate("avg_disc", Reduction.mean(), col("l_discount"))
        .countRows("count_order")
        .build();
  }

  /** Query 6: the revenue that some discounts cost in one year. With no keys there is one group. */
  private static GroupBy forecastRevenueChange() {
    return GroupBy.builder()
        .filter(col("l_shipdate").ge(lit(LocalDate.of(1994, 1, 1)))
            .and(col("l_shipdate").lt(lit(LocalDate.of(1995, 1, 1))))
            .and(col("l_discount").between(lit(new BigDecimal("0.05")), lit(new BigDecimal("0.07"))))
            .and(col("l_quantity").lt(lit(24))))
        .aggregate("revenue", Reduction.sum(), col("l_extendedprice").multiply(col("l_discount")))
        .build();
  }

  /** Query 3: the ten orders from one segment that had the most revenue still to ship on a date. */
  private Batch shippingPriority(Table customers, Table orders, Table items) {
    Expr day = lit(LocalDate.of(1995, 3, 15));
    Join toCustomers = Join.builder(Join.Kind.SEMI).on(col("o_custkey"), col("c_custkey")).build();
    Table open = join(filter(orders, col("o_orderdate").lt(day)), toCustomers,
        filter(customers, col("c_mktsegment").eq(lit("BUILDING"))));
    Join toOrders = Join.builder(Join.Kind.INNER)
        .on(col("l_orderkey"), col("o_orderkey"))
        .columns("l_orderkey", "l_extendedprice", "l_discount", "o_orderdate", "o_shippriority")
        .build();
    GroupBy revenue = GroupBy.builder()
        .key("l_orderkey", col("l_orderkey"))
        .key("o_orderdate", col("o_orderdate"))
        .key("o_shippriority", col("o_shippriority"))
        .aggregate("revenue", Reduction.sum(), col("l_extendedprice").multiply(lit(1).subtract(col("l_discount"))))
        .build();
    Batch totals = group(revenue, join(filter(items, col("l_shipdate").gt(day)), toOrders, open));
    return keep(stream.top(totals, 10, descending(col("revenue")), ascending(col("o_orderdate"))));
  }

  private Table read(Path path, String... columns) {
    try (ParquetFile file = ParquetFile.open(Source.of(path));
        BatchReader reader = stream.read(Scan.builder().add(file, Split.all()).columns(columns).build())) {
      Table table = new Table(reader.schema());
      drain(reader::next, table);
      return table;
    }
  }

  private Table filter(Table table, Expr condition) {
    Table kept = new Table(table.schema);
    for (Batch batch : table.batches) {
      try (Column mask = stream.evaluate(batch, condition)) {
        kept.batches.add(keep(stream.filter(batch, mask)));
      }
    }
    return kept;
  }

  private Table join(Table left, Join join, Table right) {
    Batch rows = keep(right.batches.isEmpty() ? stream.emptyBatch(right.schema) : stream.concatBatches(right.batches));
    try (JoinTable built = stream.joinTable(join, rows, left.schema)) {
      Table joined = new Table(built.schema());
      for (Batch batch : left.batches) {
        try (Execution matches = stream.probe(built, batch)) {
          drain(matches::next, joined);
        }
      }
      return joined;
    }
  }

  private Batch group(GroupBy query, Table table) {
    try (Groups groups = stream.groupBy(query, table.schema)) {
      table.batches.forEach(groups::add);
      return keep(groups.result());
    }
  }

  private void drain(Supplier<Batch> next, Table to) {
    Stream.generate(next).takeWhile(Objects::nonNull).map(this::keep).forEach(to.batches::add);
  }

  private Batch keep(Batch batch) {
    batches.add(batch);
    return batch;
  }

  private void report(String name, Function<Tpch, Batch> query, PrintStream answers, PrintStream times) {
    // This run is also the warm-up.
    try (Tpch run = new Tpch(stream)) {
      Batch answer = query.apply(run);
      answers.println(name);
      answers.println(answer.schema().fields().stream().map(Field::name).collect(joining("|")));
      LongStream.range(0, answer.rows()).mapToObj(row -> line(answer, row)).forEach(answers::println);
    }
    times.printf(Locale.ROOT, "%s: %.3f ms, the median of %d runs%n", name, medianNanos(query) / 1e6, TIMED_RUNS);
  }

  private long medianNanos(Function<Tpch, Batch> query) {
    long[] nanos = new long[TIMED_RUNS];
    for (int index = 0; index < TIMED_RUNS; index++) {
      long start = System.nanoTime();
      try (Tpch run = new Tpch(stream)) {
        query.apply(run);
        stream.synchronize();
      }
      nanos[index] = System.nanoTime() - start;
    }
    Arrays.sort(nanos);
    return nanos[TIMED_RUNS / 2];
  }

  private String line(Batch answer, long row) {
    return IntStream.range(0, answer.schema().fields().size())
        .mapToObj(index -> cell(answer.column(index), row))
        .collect(joining("|"));
  }

  /** The least of one row is its value, whatever its type. */
  private String cell(Column column, long row) {
    try (Column one = column.slice(row, 1)) {
      Scalar value = stream.reduce(one, Reduction.min()).get(0);
      return (column.type().kind() == DataType.Kind.DATE ? LocalDate.ofEpochDay(value.asLong()) : value).toString();
    }
  }

  @Override
  public void close() {
    batches.forEach(Batch::close);
  }

  private static final class Table {
    final Schema schema;
    final List<Batch> batches = new ArrayList<>();

    Table(Schema schema) {
      this.schema = schema;
    }
  }
}
