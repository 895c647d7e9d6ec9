package dev.plinth;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.plinth.DataType.Kind;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.stream.LongStream;

class HistogramTest {
  private static long[] count(Rig rig, Column column, Bins bins) {
    try (Histogram histogram = Histogram.of(rig.stream, column.type(), bins)) {
      histogram.add(rig.stream, column);
      return histogram.counts(rig.stream);
    }
  }

  @OnEachDevice
  void integersFallInExactBins(Rig rig) {
    Column ints = rig.column(Kind.INT32, OffHeap.ints(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10));
    assertArrayEquals(new long[] {3, 2, 3, 2}, count(rig, ints, Bins.even(4, 0, 10)));
    assertArrayEquals(new long[] {3, 2, 3, 3}, count(rig, ints, Bins.even(4, 0, 10).includingUpper()));

    Column longs = rig.column(Kind.INT64, OffHeap.longs(Long.MIN_VALUE, -1, 0, Long.MAX_VALUE));
    BigInteger far = BigInteger.ONE.shiftLeft(65);
    assertArrayEquals(new long[] {0, 2, 2, 0}, count(rig, longs, Bins.even(4, far.negate(), far)));
  }

  @OnEachDevice
  void anEdgeIsTheLeastValueOfItsBin(Rig rig) {
    Histogram histogram = rig.keep(Histogram.of(rig.stream, DataType.of(Kind.INT32), Bins.even(4, 0, 10)));
    long[] edges = LongStream.rangeClosed(0, histogram.bins()).map(bin -> histogram.edge(bin).asLong()).toArray();
    assertArrayEquals(new long[] {0, 3, 5, 8, 10}, edges);
    Expect.invalid("no edge 5 of 4 bins", () -> histogram.edge(5));
  }

  @OnEachDevice
  void edgesMayBeInfinite(Rig rig) {
    Column doubles = rig.column(Kind.FLOAT64, OffHeap.doubles(-7, -0.0, 0.5, Double.NaN, 1e300));
    Bins bins = Bins.edges(Double.NEGATIVE_INFINITY, 0, new BigDecimal("0.75"), Double.POSITIVE_INFINITY);
    assertArrayEquals(new long[] {1, 2, 1}, count(rig, doubles, bins));
  }

  @OnEachDevice
  void countsAccumulate(Rig rig) {
    Column price = rig.firstBatch(rig.open("orders")).column("price");
    Column first = rig.keep(price.slice(0, 10));
    Bins bins = Bins.edges(-25, new BigDecimal("-24.25"), 0);
    Histogram histogram = rig.keep(Histogram.of(rig.stream, price.type(), bins));
    histogram.add(rig.stream, first);
    Column before = rig.keep(histogram.toColumn(rig.stream));
    histogram.add(rig.stream, first);
    assertArrayEquals(new long[] {6, 14}, histogram.counts(rig.stream));
    assertEquals(OffHeap.longs(3, 7), rig.valuesOf(before));
  }

  @OnEachDevice
  void mistakesSayWhich(Rig rig) {
    Column ints = rig.column(Kind.INT32, OffHeap.ints(1));
    Expect.invalid("zero bins", () -> count(rig, ints, Bins.even(0, 0, 1)));
    Expect.invalid("number of bins cannot be -1", () -> count(rig, ints, Bins.even(-1, 0, 1)));
    Expect.invalid("unordered", () -> count(rig, ints, Bins.edges(0, 2, 1)));
    Expect.invalid("upper bound is NaN", () -> count(rig, ints, Bins.even(1, 0, Double.NaN)));
    Expect.invalid("too many digits", () -> count(rig, ints, Bins.even(1, 0, BigInteger.TEN.pow(90))));
    Expect.invalid("boolean", () -> Histogram.of(rig.stream, DataType.of(Kind.BOOLEAN), Bins.even(1, 0, 1)));
  }
}
