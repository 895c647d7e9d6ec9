package dev.plinth.spark;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class OverflowTest extends Differential {
  private static final String ANSI = "spark.sql.ansi.enabled";
  private static final String NINES = "9".repeat(38) + "BD";

  @Test
  @Tag("sample")
  void aRunningSumOfLongsOverflowsThoughTheTotalFits() {
    values("longs", "k, x", "(1, 9223372036854775807), (1, 1), (1, -5), (2, 9223372036854775807), (2, -5), (2, 1)");
    assertFails("select sum(x) from longs where k = 1", "ARITHMETIC_OVERFLOW");
    assertFallsBack("select sum(x) from longs where k = 2");
    assertFallsBack("select k, try_sum(x) from longs group by k");
    assertRuns("select k, sum(x) from longs where x <> 1 group by k");
    set(ANSI, false);
    assertFallsBack("select k, sum(x), sum(x + 1) from longs group by k");
  }

  @Test
  void aRunningSumOfDecimalsDependsOnThePlan() {
    values("wide", "k, x", "(1, %1$s), (1, %1$s), (1, -%1$s)".formatted(NINES));
    assertFallsBack("select sum(x) from wide");
    assertFails("select k, sum(x) from wide group by k", "ARITHMETIC_OVERFLOW");
    set(ANSI, false);
    assertFallsBack("select k, sum(x), avg(x) from wide group by k");
  }

  @Test
  void anAverageInADoubleIsExactOnlyUpTo53Bits() {
    values("large", "x", "(9007199254740992), (1), (1), (-9007199254740990)");
    set(Settings.FLOAT_SUMS, false);
    assertFallsBack("select avg(x) from large");
    assertRuns("select avg(x) from large where x <> 1");
  }

  @Test
  void anExpressionOverflowsJustWhereSparksDoes() {
    values("ints", "x, y, z", "(2147483647, cast(null as int), 1e30), (3, 1, double('nan')), (-2147483648, 2, 1D)");
    assertFails("select max(x * x) from ints", "ARITHMETIC_OVERFLOW");
    assertFails("select max(abs(x)) from ints", "ARITHMETIC_OVERFLOW");
    assertFails("select max(cast(z as int)) from ints where y = 1", "CAST_OVERFLOW");
    assertFails("select max(cast(x as decimal(5, 0))) from ints", "NUMERIC_VALUE_OUT_OF_RANGE");
    assertFails("select count(*) from ints where y is not null and x + 1 > 0", "ARITHMETIC_OVERFLOW");
    assertRuns("select max(x * x) from ints where y = 1");
    assertRuns("select max(if(y = 1, x * x, 0)), max(x * x) filter (where y = 1) from ints");
    assertFallsBack("select max(try_add(x, 1)), count(try_cast(z as int)) from ints");
    set(ANSI, false);
    assertFallsBack("select max(x * x), min(cast(z as int)), count(cast(x as decimal(5, 0))) from ints");
  }
}
