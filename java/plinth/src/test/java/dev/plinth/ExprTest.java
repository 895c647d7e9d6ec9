package dev.plinth;

import static dev.plinth.Expr.col;
import static dev.plinth.Expr.lit;
import static dev.plinth.Expr.nullOf;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plinth.DataType.Kind;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ExprTest {
  private static final Expr A = col("a");
  private static final Expr B = col("b");

  @Test
  void eachOperatorIsWhatItsNameSays() {
    assertEquals(
        "a = b or a <> b or a < b or a <= b or a > b or a >= b",
        A.eq(B).or(A.ne(B)).or(A.lt(B)).or(A.le(B)).or(A.gt(B)).or(A.ge(B)).toString());
    assertEquals(
        "a in (b, a) and a between b and a and not startswith(a, b) and a is null and b is not null",
        A.in(B, A).and(A.between(B, A)).and(A.startsWith(B).not()).and(A.isNull()).and(B.isNotNull()).toString());
    assertEquals(
        "if(a, (a + b) * a - b, cast(b as int8))",
        A.ifElse(A.add(B).multiply(A).subtract(B), B.cast(DataType.of(Kind.INT8))).toString());
  }

  @Test
  void constantsKeepTheirTypes() {
    assertEquals(
        "true in (-1Y, 2S, 3, -4L, -0.1F, 0.1D, '😀', x'ff', cast(null as date))",
        lit(true)
            .in(lit((byte) -1), lit((short) 2), lit(3), lit(-4L), lit(-0.1f), lit(0.1), lit("😀"),
                lit(new byte[] {-1}), nullOf(DataType.of(Kind.DATE)))
            .toString());
    assertEquals("-0.05", lit(new BigDecimal("-0.05")).toString());
    assertEquals("500BD", lit(new BigDecimal("5E+2")).toString());
    assertEquals("cast(1.00 as decimal(22, 2))", lit(BigDecimal.ONE, DataType.decimal(22, 2)).toString());
    assertEquals("date '1969-12-31'", lit(LocalDate.of(1969, 12, 31)).toString());
    assertEquals("timestamp '1969-12-31 23:59:59.999000Z'", lit(Instant.ofEpochMilli(-1)).toString());
    assertEquals(
        "timestamp '2024-02-29 01:02:03.000000004'", lit(LocalDateTime.of(2024, 2, 29, 1, 2, 3, 4)).toString());
    Expect.invalid("does not fit date", () -> lit(LocalDate.MAX));
    Expect.invalid("not a constant", () -> lit(new BigDecimal("0.001"), DataType.decimal(9, 2)));
  }

  @OnEachDevice
  void aFilterAndAProductGiveRevenue(Rig rig) {
    Batch orders = rig.firstBatch(rig.open("orders"));
    Expr wanted = col("day").lt(lit(LocalDate.of(2024, 1, 9))).and(Expr.parse("city = 'Zürich'"));
    Batch chosen = rig.keep(rig.stream.filter(orders, rig.keep(rig.stream.evaluate(orders, wanted))));
    Expr revenue = col("price").multiply(col("quantity"));
    assertEquals(DataType.decimal(15, 2), revenue.type(orders.schema()));
    Scalar total = rig.reduce(rig.keep(rig.stream.evaluate(chosen, revenue)), Reduction.sum());
    assertEquals(new BigDecimal("-143.50"), total.asBigDecimal());
  }

  @OnEachDevice
  void mistakesAreNamed(Rig rig) {
    Batch orders = rig.firstBatch(rig.open("orders"));
    Expect.invalid("expected a value", () -> Expr.parse("id +"));
    Expect.invalid("string and int32 have no common type", () -> col("city").eq(lit(1)).type(orders.schema()));
    Expect.invalid("overflow in row 2", () -> rig.stream.evaluate(orders, col("id").multiply(lit(Long.MAX_VALUE))));
  }

  @OnEachDevice
  void aTreeOfAnyDepthOrSizeIsRefusedSafely(Rig rig) {
    Batch orders = rig.firstBatch(rig.open("orders"));
    Expr one = lit(1);
    Expr deep = one;
    Expr doubled = one;
    for (int level = 0; level < 20_000; level++) {
      deep = deep.add(one);
      doubled = doubled.add(doubled);
    }
    Map.of("at most 10000 levels deep", deep, "parts", doubled)
        .forEach((limit, expr) -> Expect.invalid(limit, () -> rig.stream.evaluate(orders, expr)));
  }

  /** Only this thread's own time counts, so other work on the machine does not matter. */
  @Test
  void aLongChainTakesLinearTime() {
    Schema schema = Schema.of(Field.of("paid", DataType.of(Kind.BOOLEAN), true));
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    long start = threads.getCurrentThreadCpuTime();
    Expr chain = col("paid");
    for (int terms = 1; terms < 65_000; terms++) {
      chain = chain.or(col("paid"));
    }
    assertEquals(Kind.BOOLEAN, chain.type(schema).kind());
    Duration taken = Duration.ofNanos(threads.getCurrentThreadCpuTime() - start);
    assertTrue(taken.toSeconds() < 5, taken::toString);
  }
}
