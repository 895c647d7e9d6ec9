package dev.plinth;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.plinth.DataType.Kind;
import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.List;

class PlanTest {
  private static final String SQUARES = "{'project': {'input': 0, 'columns': [['square', 1]]}}";

  /** Operators over an input of longs, x. Expression 0 is x, and 1 is its square. */
  private static Plan plan(Rig rig, String... operators) {
    String message = "{'expressions': [{'column': 'x'}, {'call': ['*', [0, 0]]}], "
        + "'operators': [{'input': {'fields': [['x', 'int64']]}}, " + String.join(", ", operators) + "]}";
    return rig.keep(Plan.fromMessage(message.replace('\'', '"')));
  }

  private static Input.Rows batches(Rig rig, ByteBuffer... values) {
    Iterator<ByteBuffer> left = List.of(values).iterator();
    return bytes -> left.hasNext() ? Batch.of(List.of("x"), List.of(rig.column(Kind.INT64, left.next()))) : null;
  }

  private static ByteBuffer nextValues(Rig rig, Execution run) {
    return rig.valuesOf(rig.keep(run.next()).column(0));
  }

  @OnEachDevice
  void aPlanPullsItsInputAndCountsItsRows(Rig rig) {
    Plan plan = plan(rig, SQUARES, "{'metered': {'input': 1, 'place': 0}}");
    Execution run = rig.keep(rig.stream.execute(plan, List.of(batches(rig, OffHeap.longs(2, 3), OffHeap.longs(4)))));
    assertEquals(OffHeap.longs(4, 9), nextValues(rig, run));
    assertEquals(OffHeap.longs(16), nextValues(rig, run));
    assertNull(run.next());
    assertEquals(3, run.metrics().get(0).rows());
  }

  @OnEachDevice
  void anOverflowFollowsTheRowsBeforeItAndNamesItsOwn(Rig rig) {
    Input rows = batches(rig, OffHeap.longs(5, 1L << 40, 6));
    Execution run = rig.keep(rig.stream.execute(plan(rig, SQUARES), List.of(rows)));
    assertEquals(OffHeap.longs(25), nextValues(rig, run));
    Expect.invalid("x * x does not fit int64", run::next);
    assertEquals(OffHeap.longs(1L << 40), rig.valuesOf(rig.keep(run.takeFailedRow().orElseThrow()).column(0)));
  }

  @OnEachDevice
  void whatAnInputThrowsIsTheCauseOfTheFailure(Rig rig) {
    RuntimeException thrown = new IllegalStateException("no rows today");
    Input.Rows broken = bytes -> {
      throw thrown;
    };
    Execution run = rig.keep(rig.stream.execute(plan(rig, SQUARES), List.of(broken)));
    assertSame(thrown, assertThrows(InputOutputException.class, run::next).getCause());
  }

  @OnEachDevice
  void wrongMessagesAndInputsAreInvalidArguments(Rig rig) {
    Expect.invalid("malformed", () -> Plan.fromMessage("{"));
    Expect.invalid("no earlier item 7", () -> plan(rig, "{'limit': {'input': 7, 'start': 0, 'end': 1}}"));
    Expect.invalid("input", () -> rig.stream.execute(plan(rig, SQUARES), List.of()));
  }

  @OnEachDevice
  void aReaderSaysWhereAnotherWouldGoOn(Rig rig) {
    BatchReader reader = rig.read(Scan.builder().add(rig.open("orders"), Split.all()).batchBytes(1024));
    long rows = rig.keep(reader.next()).rows();
    BatchReader.Position position = reader.position().orElseThrow();
    assertEquals(List.of(0L, rows), List.of((long) position.part(), position.row()));
  }
}
