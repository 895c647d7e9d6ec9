package dev.plinth;

import static dev.plinth.Expr.col;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.plinth.DataType.Kind;
import java.util.List;
import java.util.stream.Collectors;

class GroupTest {
  private static String types(Schema schema) {
    return schema.fields().stream().map(field -> field.type().toString()).collect(Collectors.joining("; "));
  }

  @OnEachDevice
  void groupsAccumulateOverBatches(Rig rig) {
    Batch orders = rig.firstBatch(rig.open("orders"));
    GroupBy query = GroupBy.builder()
        .filter(col("paid"))
        .key("city", col("city"))
        .aggregate("revenue", Reduction.sum(), col("price"))
        .aggregate("usual", Reduction.mean(), col("price"))
        .countRows("orders")
        .build();
    Groups groups = rig.keep(rig.stream.groupBy(query, orders.schema()));
    assertEquals("string; decimal(19, 2); decimal(13, 6); int64", types(groups.schema()));
    groups.add(orders);
    groups.add(orders);

    Batch result = rig.keep(groups.result());
    assertEquals(OffHeap.longs(50, 50, 50, 50), rig.valuesOf(result.column("orders")));
    Column isOslo = rig.keep(rig.stream.evaluate(result, Expr.parse("city = 'Oslo'")));
    Batch oslo = rig.keep(rig.stream.filter(result, isOslo));
    assertEquals(OffHeap.longs(55_000, 0), rig.valuesOf(oslo.column("revenue")));
    assertEquals(OffHeap.longs(11_000_000), rig.valuesOf(oslo.column("usual")));
  }

  @OnEachDevice
  void everyFilterApplies(Rig rig) {
    Batch orders = rig.firstBatch(rig.open("orders"));
    GroupBy query = GroupBy.builder().filter(Expr.parse("id < 10")).filter(Expr.parse("id > 6")).countRows("n").build();
    Groups groups = rig.keep(rig.stream.groupBy(query, orders.schema()));
    groups.add(orders);
    assertEquals(OffHeap.longs(3), rig.valuesOf(rig.keep(groups.result()).column("n")));
  }

  @OnEachDevice
  void overflowsAndWrongQueriesAreInvalidArguments(Rig rig) {
    Batch batch = rig.keep(Batch.of(List.of("x"), List.of(rig.column(Kind.INT64, OffHeap.longs(Long.MAX_VALUE, 1)))));
    GroupBy sum = GroupBy.builder().aggregate("total", Reduction.sum(), col("x")).build();
    Groups groups = rig.keep(rig.stream.groupBy(sum, batch.schema()));
    groups.add(batch);
    Expect.invalid("\"total\": the Sum of a group overflows int64", groups::result);
    groups.close();
    Expect.invalid("is not open", () -> groups.add(batch));
    Expect.invalid("key \"y\"", () -> rig.stream.groupBy(GroupBy.builder().key("y", col("y")).build(), batch.schema()));
  }
}
