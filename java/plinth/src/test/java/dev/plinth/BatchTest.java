package dev.plinth;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.plinth.DataType.Kind;
import java.util.List;

class BatchTest {
  @OnEachDevice
  void aBatchHasTheSchemaThatItIsGiven(Rig rig) {
    Schema schema = Schema.of(Field.of("legs", DataType.of(Kind.INT32), false).withId(7));
    List<Column> columns = List.of(rig.column(Kind.INT32, OffHeap.ints(6, 4, 2)));
    assertEquals(schema, rig.keep(Batch.of(schema, 3, columns)).schema());
    assertEquals(5, rig.keep(Batch.of(Schema.of(), 5, List.of())).rows());
    Expect.invalid("is 3 of int32, not 4", () -> Batch.of(schema, 4, columns));
    Expect.invalid("0 names for 1 columns", () -> Batch.of(List.of(), columns));
  }

  @OnEachDevice
  void slicesOutliveTheirBatch(Rig rig) {
    Batch orders = rig.firstBatch(rig.open("orders"));
    Batch slice = rig.keep(orders.slice(7, 2));
    Batch retained = rig.keep(orders.retain());
    Expect.invalid("not inside", () -> orders.slice(299, 2));
    orders.close();
    assertEquals(OffHeap.longs(7, 8), rig.valuesOf(slice.column("id")));
    assertEquals(44_850, rig.reduce(retained.column("id"), Reduction.sum()).asLong());
  }

  @OnEachDevice
  void aNameThatTwoColumnsHaveIsAmbiguous(Rig rig) {
    Column legs = rig.column(Kind.INT32, OffHeap.ints(6));
    Batch batch = rig.keep(Batch.of(List.of("x", "y", "x"), List.of(legs, legs, legs)));
    Expect.invalid("column \"x\" is ambiguous: 2 have that name", () -> batch.column("x"));
    Expect.invalid("column \"x\" is ambiguous: 2 have that name", () -> rig.stream.evaluate(batch, Expr.col("x")));
    assertEquals(1, batch.column("y").length());
  }
}
